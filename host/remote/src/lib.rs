//! Calls another Runtime Extension over HTTPS, as Cluster API does.
