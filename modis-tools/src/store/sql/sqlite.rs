//! SQLite, on a thread of its own.
//!
//! The statements that queue up during one commit all go into the next, so many tasks share each
//! wait for the disk. Nobody hears of a result before its commit.

use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, TransactionBehavior, params_from_iter};
use tokio::sync::oneshot;

use super::migration::{self, Transaction};
use super::{Cell, Database, Phrases, Row, TIMEOUT};
use crate::store::StoreError;
use crate::store::backend::StoreFuture;

const MAX_BATCH: usize = 256;

const PHRASES: Phrases = Phrases {
    now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
    // A transaction has the whole file to itself.
    skip_locked: "",
    listed: "SELECT value FROM json_each($1)",
    serial: "INTEGER PRIMARY KEY",
    // `table_exists` reads a cached schema, which may date from before another replica's migration.
    find_format: "SELECT 1 FROM sqlite_schema WHERE name = 'modis_format'",
};

pub(super) struct Sqlite(mpsc::Sender<Job>);

struct Job {
    /// The last one's rows are the result.
    statements: Vec<String>,
    parameters: Vec<Cell>,
    reply: oneshot::Sender<Result<Vec<Row>, StoreError>>,
}

impl Sqlite {
    pub(super) async fn open(path: PathBuf) -> Result<Self, StoreError> {
        let location = format!("`{}`", path.display());
        let (jobs, queue) = mpsc::channel();
        let (report, opened) = oneshot::channel();
        let work = move || match connect(&path) {
            Ok(connection) => {
                _ = report.send(Ok(()));
                serve(connection, &queue);
            }
            Err(error) => _ = report.send(Err(error)),
        };
        let thread = std::thread::Builder::new().name("modis-sqlite".to_owned());
        thread.spawn(work).map_err(StoreError::failed)?;
        opened.await.map_err(StoreError::failed)?.map_err(|error| error.opening(location))?;
        Ok(Self(jobs))
    }

    async fn submit(
        &self,
        statements: Vec<String>,
        parameters: Vec<Cell>,
    ) -> Result<Vec<Row>, StoreError> {
        let (reply, replied) = oneshot::channel();
        _ = self.0.send(Job { statements, parameters, reply });
        replied.await.map_err(|_| StoreError::failed("its thread has ended"))?
    }
}

impl Database for Sqlite {
    fn phrases(&self) -> &'static Phrases {
        &PHRASES
    }

    fn query(&self, sql: String, parameters: Vec<Cell>) -> StoreFuture<'_, Vec<Row>> {
        Box::pin(self.submit(vec![sql], parameters))
    }

    fn query_after(
        &self,
        write: String,
        sql: String,
        parameters: Vec<Cell>,
    ) -> StoreFuture<'_, Vec<Row>> {
        Box::pin(self.submit(vec![write, sql], parameters))
    }
}

impl Transaction for rusqlite::Transaction<'_> {
    async fn script(&self, sql: &str) -> Result<(), StoreError> {
        self.execute_batch(sql).map_err(failed)
    }

    async fn rows(&self, sql: &str, parameters: Vec<Cell>) -> Result<Vec<Row>, StoreError> {
        run(self, sql, &parameters).map_err(failed)
    }
}

/// A database's file, and those that SQLite keeps beside it.
pub(in crate::store) fn side_files(path: &Path) -> [PathBuf; 4] {
    ["", "-wal", "-shm", "-journal"].map(|ending| {
        let mut name = path.as_os_str().to_owned();
        name.push(ending);
        name.into()
    })
}

/// Migrates a file that nobody else uses, if it is a sound store of format 1, and says whether it was.
#[cfg(feature = "cli")]
pub(in crate::store) fn upgrade_copy(path: &Path) -> Result<bool, StoreError> {
    let inspection = format!(
        "SELECT (SELECT count(*) = 1 AND min(version) = 1 FROM modis_format)
             AND (SELECT count(*) >= 0 FROM (SELECT {}, lease_until, run FROM modis_tasks))
             AND NOT EXISTS (SELECT 1 FROM sqlite_schema WHERE type IN ('trigger', 'view'))
             AND (SELECT min(quick_check = 'ok') FROM pragma_quick_check)",
        super::row::COLUMNS
    );
    let inspected = configured(path).and_then(|connection| {
        let is_sound: bool = connection.query_row(&inspection, [], |row| row.get(0))?;
        Ok(is_sound.then_some(connection))
    });
    let mut connection = match inspected {
        Ok(Some(connection)) => connection,
        Ok(None) => return Ok(false),
        Err(error) => {
            use ErrorCode::{DatabaseCorrupt, NotADatabase, Unknown};
            // A missing table or column has no code of its own.
            return match error.sqlite_error_code() {
                None | Some(DatabaseCorrupt | NotADatabase | Unknown) => Ok(false),
                Some(_) => Err(failed(error)),
            };
        }
    };
    migrate(&mut connection)?;
    // Unlike closing, this fails if the log cannot be moved into the file.
    connection.execute_batch("PRAGMA journal_mode = DELETE").map_err(failed)?;
    Ok(true)
}

fn connect(path: &Path) -> Result<Connection, StoreError> {
    // An absolute path is always a file, and never `:memory:` or a URI.
    let path = std::path::absolute(path).map_err(StoreError::failed)?;
    create_private(&path).map_err(StoreError::failed)?;
    // SQLite keeps its other files beside the one that a link leads to.
    let real = fs::canonicalize(&path).map_err(StoreError::failed)?;
    side_files(&real).iter().for_each(crate::io::private::keep);
    let mut connection = configured(&path).map_err(failed)?;
    migrate(&mut connection)?;
    Ok(connection)
}

fn configured(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(32);
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    use_write_ahead_log(&connection)?;
    Ok(connection)
}

/// An existing file is not opened: closing it would drop this process's other locks on it.
fn create_private(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match private_file().open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Opens a new file, for its user alone to read.
pub(in crate::store) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true);
    options
}

/// Changing the journal mode ignores the busy timeout, and two processes may start together.
fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    let start = Instant::now();
    let is_busy =
        |error: &rusqlite::Error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
    loop {
        match connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;") {
            Err(error) if is_busy(&error) && start.elapsed() < TIMEOUT => {
                std::thread::sleep(Duration::from_millis(10));
            }
            outcome => return outcome,
        }
    }
}

fn migrate(connection: &mut Connection) -> Result<(), StoreError> {
    let transaction = connection.transaction().map_err(failed)?;
    let found = migration::migrate(&transaction, &PHRASES).now_or_never();
    let found = found.expect("this transaction's statements never wait")?;
    transaction.commit().map_err(failed)?;
    if found == 1 {
        // Most of the file is free now. If this fails, later tasks use the room.
        _ = connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);");
    }
    Ok(())
}

/// Leaves out the error's source, which only repeats it.
fn failed(error: rusqlite::Error) -> StoreError {
    StoreError::failed(error.to_string())
}

fn serve(mut connection: Connection, queue: &mpsc::Receiver<Job>) {
    while let Ok(first) = queue.recv() {
        let jobs: Vec<_> = [first].into_iter().chain(queue.try_iter()).take(MAX_BATCH).collect();
        match run_together(&mut connection, &jobs) {
            Ok(results) => {
                jobs.into_iter().zip(results).for_each(|(job, rows)| _ = job.reply.send(rows));
            }
            Err(error) => {
                let fail =
                    |job: Job| _ = job.reply.send(Err(StoreError::failed(error.to_string())));
                jobs.into_iter().for_each(fail);
            }
        }
    }
}

fn run_together(
    connection: &mut Connection,
    jobs: &[Job],
) -> rusqlite::Result<Vec<Result<Vec<Row>, StoreError>>> {
    let transaction = connection.transaction()?;
    let mut results = Vec::new();
    for job in jobs {
        let next = |_, sql: &String| run(&transaction, sql, &job.parameters);
        match job.statements.iter().try_fold(Vec::new(), next) {
            // Some failures, such as a full disk, undo the statements before them too.
            Err(error) if transaction.is_autocommit() => return Err(error),
            result => results.push(result.map_err(failed)),
        }
    }
    transaction.commit()?;
    Ok(results)
}

fn run(connection: &Connection, sql: &str, parameters: &[Cell]) -> rusqlite::Result<Vec<Row>> {
    // To SQLite `$2` is a name, and `?2` a position.
    let mut statement = connection.prepare_cached(&sql.replace('$', "?"))?;
    let parameters = parameters.iter().take(statement.parameter_count());
    let width = statement.column_count();
    let cell = |row: &rusqlite::Row<'_>, at| match row.get_ref(at)? {
        ValueRef::Integer(number) => Ok(Cell::Integer(number)),
        _ => row.get(at).map(Cell::Text),
    };
    let read = |row: &rusqlite::Row<'_>| (0..width).map(|at| cell(row, at)).collect();
    statement.query_map(params_from_iter(parameters), read)?.collect()
}

impl ToSql for Cell {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Integer(number) => number.to_sql(parameter),
            Self::Text(text) => text.to_sql(parameter),
        }
    }
}
