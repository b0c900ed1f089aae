//! Opening a store in a database.

use super::SqlStore;
use crate::store::{StoreError, TaskStore};

impl TaskStore {
    /// Opens PostgreSQL for a `postgres://` or `postgresql://` URL, and SQLite for a file's path.
    ///
    /// # Errors
    /// The database cannot be reached, has a newer format, or needs a feature that is off. Or
    /// `location` is what other programs take for no file: `:memory:`, `sqlite:x`, `host=x` or `~/x`.
    /// Put `./` before a file's name that looks like one of those.
    pub async fn open(location: &str) -> Result<Self, StoreError> {
        // The location is left out, since it may hold a password.
        let refuse = |reason: &str| {
            Err(StoreError::Open {
                location: "that was named".to_owned(),
                reason: reason.to_owned(),
            })
        };
        if location.starts_with("~/") {
            return refuse("`~` is not expanded here: give the whole path");
        }
        match location.split_once("://") {
            #[cfg(feature = "postgres")]
            Some(("postgres" | "postgresql", _)) => Self::postgres(location).await,
            #[cfg(feature = "sqlite")]
            None if !is_connection_string(location) => Self::sqlite(location).await,
            _ => refuse(
                "it takes a file's path (with the feature `sqlite`) or a postgres:// URL (with the feature `postgres`)",
            ),
        }
    }

    /// Opens an SQLite file, or creates it for its user alone to read, with its folders.
    /// It runs in WAL mode and syncs each commit. From then on, the model's tools in this process
    /// are kept from it. Dropping the last clone waits until the file is closed, and so holds
    /// everything by itself.
    ///
    /// # Errors
    /// The file cannot be written, is no database, or has a newer format.
    #[cfg(feature = "sqlite")]
    pub async fn sqlite(path: impl AsRef<std::path::Path>) -> Result<Self, StoreError> {
        super::sqlite::Sqlite::open(path.as_ref().to_owned()).await.map(SqlStore::of)
    }

    /// Connects to PostgreSQL 12 or later, at a URL such as
    /// `postgres://user:password@host/database?sslmode=verify-full`, with up to 16 connections.
    /// Leases go by the database's clock.
    ///
    /// As in libpq, `sslmode`, `sslrootcert`, `sslcrl`, `sslcrldir`, `sslcert`, `sslkey`,
    /// `sslnegotiation`, `ssl_min_protocol_version`, `channel_binding` and the password come from the
    /// URL, or else from variables such as `PGSSLMODE` and `PGPASSWORD`. Certificates that neither
    /// names are looked for in `~/.postgresql`. The host, user and database come from the URL alone,
    /// and `~/.pgpass` is not read.
    ///
    /// | `sslmode` | TLS | The server's certificate |
    /// |---|---|---|
    /// | `disable` | never | |
    /// | `prefer`, which is the default, or `allow` | if offered | is checked if `sslrootcert` is named |
    /// | `require` | always | is checked if there is an `sslrootcert` |
    /// | `verify-ca` | always | is checked |
    /// | `verify-full` | always | is checked, and must name the host |
    ///
    /// Without an `sslrootcert`, the last two trust the system's authorities, and both check the host.
    /// `sslrootcert=system` means that too.
    ///
    /// # Errors
    /// The URL is malformed, the server cannot be reached or refuses, or it has a newer format.
    #[cfg(feature = "postgres")]
    pub async fn postgres(url: &str) -> Result<Self, StoreError> {
        super::postgres::Postgres::open(url).await.map(SqlStore::of)
    }
}

/// Taken for a path, one would give each replica a file of its own, perhaps named after a password.
#[cfg(feature = "sqlite")]
fn is_connection_string(location: &str) -> bool {
    let Some(end) = location.find([':', '=']) else { return false };
    let opening = location[..end].trim();
    let is_drive = opening.len() == 1 && location[end..].starts_with(':');
    !is_drive && opening.chars().all(|c| c.is_ascii_alphanumeric() || "_+ ".contains(c))
}
