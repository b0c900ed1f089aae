//! Tasks in an SQL database.
//!
//! `statements` implements the store once, for any [`Database`]; `sqlite` and `postgres` each supply
//! a connection and the few phrases that differ. `schema` has the tables and their migrations.

#[cfg(feature = "postgres")]
mod postgres;
mod row;
mod schema;
#[cfg(feature = "sqlite")]
mod sqlite;
mod statements;
#[cfg(feature = "postgres")]
mod tls;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use self::row::{Cell, Row};
use super::{StoreError, StoreFuture};

/// The longest wait for a connection, a lock or a statement.
const TIMEOUT: Duration = Duration::from_secs(10);

/// A store in SQLite or PostgreSQL. Opening it creates or migrates its tables, whose names start
/// with `modis_`. Clones share their connections.
#[derive(Clone)]
pub struct SqlStore(Arc<dyn Database>);

trait Database: Send + Sync + 'static {
    fn phrases(&self) -> &'static Phrases;

    /// Runs one statement, whose parameters are `$1`, `$2` and so on, and commits it.
    fn query(&self, sql: String, parameters: Vec<Cell>) -> StoreFuture<'_, Vec<Row>>;
}

/// What each database says in its own way.
struct Phrases {
    /// The time in milliseconds since 1970.
    now: &'static str,
    /// Ends a `SELECT` of rows that nobody else may take meanwhile.
    skip_locked: &'static str,
    /// Selects the strings of the JSON list `$1`.
    listed: &'static str,
    /// The type of a primary key that numbers the rows.
    serial: &'static str,
}

impl SqlStore {
    /// Opens PostgreSQL for a `postgres://` or `postgresql://` URL, and SQLite for a file's path.
    ///
    /// # Errors
    /// The database cannot be reached, has a newer format, or needs a feature that is off. Or
    /// `location` is what other programs take for no file: `:memory:`, `sqlite:x`, `host=x` or `~/x`.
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
    ///
    /// # Errors
    /// The file cannot be written, is no database, or has a newer format.
    #[cfg(feature = "sqlite")]
    pub async fn sqlite(path: impl AsRef<std::path::Path>) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(sqlite::Sqlite::open(path.as_ref().to_owned()).await?)))
    }

    /// Connects to PostgreSQL 12 or later, at a URL such as
    /// `postgres://user:password@host/database?sslmode=verify-full`, with up to 16 connections.
    ///
    /// The server's certificate is checked under `sslmode=verify-full` or `verify-ca`, or when
    /// `sslrootcert` names a PEM file to trust in place of the system's authorities.
    ///
    /// # Errors
    /// The URL is malformed, the server cannot be reached or refuses, or it has a newer format.
    #[cfg(feature = "postgres")]
    pub async fn postgres(url: &str) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(postgres::Postgres::open(url).await?)))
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

impl StoreError {
    /// The same failure, as one to open the store at `location`.
    fn opening(self, location: String) -> Self {
        match self {
            Self::Failed(reason) => Self::Open { location, reason },
            other => other,
        }
    }
}

impl fmt::Debug for SqlStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SqlStore").finish_non_exhaustive()
    }
}
