//! Tasks in an SQL database.
//!
//! `storage` and `statements` implement the store once, for any [`Database`]; `sqlite` and `postgres`
//! each supply a connection and the few phrases that differ. `schema` has the tables, `migration` the
//! way to them from earlier ones, and `row` the values that go in and out. `libpq` reads the settings
//! of a connection to PostgreSQL, `tls` encrypts it, and `certificate` judges the server's.

#[cfg(feature = "postgres")]
mod certificate;
#[cfg(feature = "postgres")]
mod libpq;
mod migration;
#[cfg(feature = "postgres")]
mod postgres;
mod row;
mod schema;
#[cfg(feature = "sqlite")]
mod sqlite;
mod statements;
mod storage;
#[cfg(feature = "postgres")]
mod tls;

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

#[cfg(feature = "cli")]
pub use self::libpq::has_password;
use self::row::{Cell, Row};
#[cfg(feature = "cli")]
pub(super) use self::sqlite::file::{private_file, side_files, upgrade_copy};
use super::StoreError;
use super::backend::StoreFuture;

/// The longest wait for a connection, a lock or a statement.
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub(super) struct SqlStore(Arc<dyn Database>);

trait Database: Send + Sync + 'static {
    fn phrases(&self) -> &'static Phrases;

    /// Runs one statement, whose parameters are `$1`, `$2` and so on, and commits it.
    fn query(&self, sql: String, parameters: Vec<Cell>) -> StoreFuture<'_, Vec<Row>>;

    /// Runs a write and then a query on the same parameters, and commits them together.
    fn query_after(
        &self,
        write: String,
        sql: String,
        parameters: Vec<Cell>,
    ) -> StoreFuture<'_, Vec<Row>>;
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
    /// Gives a row if the table `modis_format` exists, even if it was made a moment ago.
    find_format: &'static str,
}

impl SqlStore {
    #[cfg(feature = "sqlite")]
    pub(super) async fn sqlite(path: std::path::PathBuf) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(sqlite::Sqlite::open(path).await?)))
    }

    #[cfg(feature = "postgres")]
    pub(super) async fn postgres(url: &str) -> Result<Self, StoreError> {
        Ok(Self(Arc::new(postgres::Postgres::open(url).await?)))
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
