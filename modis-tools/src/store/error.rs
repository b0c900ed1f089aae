//! Why a store failed.

/// A store could not be opened, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// A later release has migrated the store.
    #[error(
        "the task store has format version {found}; this release of modis-tools reads up to version {supported}"
    )]
    #[non_exhaustive]
    NewerFormat {
        /// The store's version.
        found: i64,
        /// The newest that this release knows.
        supported: i64,
    },
    /// The store could not be opened.
    #[error("cannot open the task store {location}: {reason}")]
    #[non_exhaustive]
    Open {
        /// Which store, without its password.
        location: String,
        /// Why not.
        reason: String,
    },
    /// An operation failed. If it was a write, it may still have been made.
    #[error("the task store failed: {reason}")]
    #[non_exhaustive]
    Failed {
        /// What the database said.
        reason: String,
    },
}
