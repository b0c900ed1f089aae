//! Opening a database's file, and bringing it up to date.

use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

use super::{PHRASES, failed};
use crate::store::StoreError;
use crate::store::sql::{TIMEOUT, migration};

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
        crate::store::sql::row::COLUMNS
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

pub(super) fn connect(path: &Path) -> Result<Connection, StoreError> {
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
