//! SQLite, on a thread of its own.
//!
//! The statements that queue up during one commit all go into the next, so many tasks share each
//! wait for the disk. Nobody hears of a result before its commit.

use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, TransactionBehavior, params_from_iter};
use tokio::sync::oneshot;

use super::{Cell, Database, Phrases, Row, TIMEOUT, schema};
use crate::store::StoreError;
use crate::store::backend::StoreFuture;

const MAX_BATCH: usize = 256;

const PHRASES: Phrases = Phrases {
    now: "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
    // A transaction has the whole file to itself.
    skip_locked: "",
    listed: "SELECT value FROM json_each($1)",
    serial: "INTEGER PRIMARY KEY",
};

pub(super) struct Sqlite(mpsc::Sender<Job>);

struct Job {
    sql: String,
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
}

impl Database for Sqlite {
    fn phrases(&self) -> &'static Phrases {
        &PHRASES
    }

    fn query(&self, sql: String, parameters: Vec<Cell>) -> StoreFuture<'_, Vec<Row>> {
        Box::pin(async move {
            let (reply, replied) = oneshot::channel();
            // To SQLite `$2` is a name, and `?2` a position.
            _ = self.0.send(Job { sql: sql.replace('$', "?"), parameters, reply });
            replied.await.map_err(|_| StoreError::failed("its thread has ended"))?
        })
    }
}

fn connect(path: &Path) -> Result<Connection, StoreError> {
    // An absolute path is always a file, and never `:memory:` or a URI.
    let path = std::path::absolute(path).map_err(StoreError::failed)?;
    create_private(&path).map_err(StoreError::failed)?;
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
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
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
    // `table_exists` reads a cached schema, which may date from before another replica's migration.
    let lookup = "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'modis_format')";
    let has_tables: bool = transaction.query_row(lookup, [], |row| row.get(0)).map_err(failed)?;
    let version = match has_tables {
        true => {
            transaction.query_row(schema::READ_VERSION, [], |row| row.get(0)).map_err(failed)?
        }
        false => 0,
    };
    transaction.execute_batch(&schema::migration(version, &PHRASES)?).map_err(failed)?;
    transaction.commit().map_err(failed)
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
        match run(&transaction, job) {
            // Some failures, such as a full disk, undo the statements before them too.
            Err(error) if transaction.is_autocommit() => return Err(error),
            result => results.push(result.map_err(failed)),
        }
    }
    transaction.commit()?;
    Ok(results)
}

fn run(connection: &Connection, job: &Job) -> rusqlite::Result<Vec<Row>> {
    let mut statement = connection.prepare_cached(&job.sql)?;
    let width = statement.column_count();
    let cell = |row: &rusqlite::Row<'_>, at| match row.get_ref(at)? {
        ValueRef::Integer(number) => Ok(Cell::Integer(number)),
        _ => row.get(at).map(Cell::Text),
    };
    let read = |row: &rusqlite::Row<'_>| (0..width).map(|at| cell(row, at)).collect();
    statement.query_map(params_from_iter(&job.parameters), read)?.collect()
}

impl ToSql for Cell {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Integer(number) => number.to_sql(parameter),
            Self::Text(text) => text.to_sql(parameter),
        }
    }
}
