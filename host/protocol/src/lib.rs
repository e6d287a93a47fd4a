//! The Runtime SDK's wire types, and the trait that an extension implements.
