//! Tasks in an SQL database.
//!
//! `statements` implements the store once, for any [`Database`]; `sqlite` and `postgres` each supply
//! a connection and the few phrases that differ. `schema` has the tables and their migrations, `row`
//! the values that go in and out, and `tls` the encryption of connections to PostgreSQL.

#[cfg(feature = "postgres")]
mod postgres;
mod row;
mod schema;
#[cfg(feature = "sqlite")]
mod sqlite;
mod statements;
#[cfg(feature = "postgres")]
mod tls;

use std::error::Error;
use std::time::Duration;

use self::row::{Cell, Row};
use super::StoreError;
use super::backend::StoreFuture;

/// The longest wait for a connection, a lock or a statement.
const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) struct SqlStore(Box<dyn Database>);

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
    #[cfg(feature = "sqlite")]
    pub(super) async fn sqlite(path: std::path::PathBuf) -> Result<Self, StoreError> {
        Ok(Self(Box::new(sqlite::Sqlite::open(path).await?)))
    }

    #[cfg(feature = "postgres")]
    pub(super) async fn postgres(url: &str) -> Result<Self, StoreError> {
        Ok(Self(Box::new(postgres::Postgres::open(url).await?)))
    }
}

impl StoreError {
    fn failed(cause: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Failed { reason: crate::io::text::message_with_causes(&*cause.into()) }
    }

    /// The same failure, as one to open the store at `location`.
    fn opening(self, location: String) -> Self {
        match self {
            Self::Failed { reason } => Self::Open { location, reason },
            other => other,
        }
    }
}
