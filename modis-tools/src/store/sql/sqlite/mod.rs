//! SQLite, on a thread of its own.
//!
//! The statements that queue up during one commit all go into the next, so many tasks share each
//! wait for the disk. Nobody hears of a result before its commit.

pub(super) mod file;

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread::JoinHandle;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ToSql, params_from_iter};
use tokio::sync::oneshot;

use super::migration::Transaction;
use super::{Cell, Database, Phrases, Row, Rows};
use crate::store::StoreError;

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

pub(super) struct Sqlite {
    jobs: mpsc::Sender<Job>,
    /// After `jobs`, whose end is what stops the thread.
    _thread: Joined,
}

/// The thread closes the file, which moves the log into it. A process that did not wait for that
/// would leave its latest tasks in the log alone, and a copy of the file would lack them.
struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        _ = self.0.take().map(JoinHandle::join);
    }
}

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
        let work = move || match file::connect(&path) {
            Ok(connection) => {
                _ = report.send(Ok(()));
                serve(connection, &queue);
            }
            Err(error) => _ = report.send(Err(error)),
        };
        let thread = std::thread::Builder::new().name("modis-sqlite".to_owned());
        let thread = thread.spawn(work).map_err(StoreError::failed)?;
        opened.await.map_err(StoreError::failed)?.map_err(|error| error.opening(location))?;
        Ok(Self { jobs, _thread: Joined(Some(thread)) })
    }
}

impl Database for Sqlite {
    fn phrases(&self) -> &'static Phrases {
        &PHRASES
    }

    fn run(&self, write: Option<String>, sql: String, parameters: Vec<Cell>) -> Rows<'_> {
        Box::pin(async move {
            let (reply, replied) = oneshot::channel();
            let statements = write.into_iter().chain([sql]).collect();
            _ = self.jobs.send(Job { statements, parameters, reply });
            replied.await.map_err(|_| StoreError::failed("its thread has ended"))?
        })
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

/// Leaves out the error's source, which only repeats it.
fn failed(error: impl ToString) -> StoreError {
    StoreError::failed(error.to_string())
}

fn serve(mut connection: Connection, queue: &mpsc::Receiver<Job>) {
    while let Ok(first) = queue.recv() {
        let jobs: Vec<_> = [first].into_iter().chain(queue.try_iter()).take(MAX_BATCH).collect();
        let results = run_together(&mut connection, &jobs)
            .unwrap_or_else(|error| jobs.iter().map(|_| Err(failed(&error))).collect());
        jobs.into_iter().zip(results).for_each(|(job, rows)| _ = job.reply.send(rows));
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
