//! The config file, plugin sources and rule levels; plugins as a Runtime Extension.
