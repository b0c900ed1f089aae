//! Tasks in an SQL database.
//!
//! `open` chooses a database by its location.
//! `storage` and `statements` implement the store once, for any [`Database`]; `sqlite` and `postgres`
//! each supply a connection and the few phrases that differ. `schema` has the tables, `migration` the
//! way to them from earlier ones, and `row` the values that go in and out. `libpq` reads the settings
//! of a connection to PostgreSQL, `tls` encrypts it, and `certificate` judges the server's.

#[cfg(feature = "postgres")]
mod certificate;
#[cfg(feature = "postgres")]
mod libpq;
mod migration;
mod open;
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
use super::backend::StoreFuture;
use super::{StoreError, TaskStore};

/// The longest wait for a connection, a lock or a statement.
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
struct SqlStore(Arc<dyn Database>);

type Rows<'a> = StoreFuture<'a, Vec<Row>>;

trait Database: Send + Sync + 'static {
    fn phrases(&self) -> &'static Phrases;

    /// Runs a statement, whose parameters are `$1`, `$2` and so on, and commits it. A `write` on the
    /// same parameters goes before it, in the same commit.
    fn run(&self, write: Option<String>, sql: String, values: Vec<Cell>) -> Rows<'_>;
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
    fn query(&self, sql: &str, values: Vec<Cell>) -> Rows<'_> {
        self.0.run(None, sql.to_owned(), values)
    }

    fn of(database: impl Database) -> TaskStore {
        TaskStore(Arc::new(Self(Arc::new(database))))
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
