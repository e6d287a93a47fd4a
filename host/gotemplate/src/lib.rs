//! Go's text/template with Sprig's hermetic functions, as Cluster API runs them.
