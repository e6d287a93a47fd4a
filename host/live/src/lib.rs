//! Reads a management cluster.
//!
//! A [`Reader`] gets and lists objects, and can do nothing else. It reaches only named API groups,
//! so no input can make it read a Secret. A [`Snapshot`] is all that a diff needs of one management
//! cluster, read through a reader or from the files of an [export](Snapshot::write).

mod access;
mod discovery;
mod error;
mod export;
mod inventory;
mod object;
mod parallel;
mod reader;
mod references;
mod resource;
mod snapshot;

pub use access::Access;
pub use error::{Failure, ReadError};
pub use inventory::Provider;
pub use object::document;
pub use parallel::in_parallel;
pub use reader::Reader;
pub use resource::{Query, Resource};
pub use snapshot::{Coverage, Snapshot};
