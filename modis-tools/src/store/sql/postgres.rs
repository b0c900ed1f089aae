//! PostgreSQL, through a pool of connections.

use deadpool_postgres::{GenericClient, Manager, Object, Pool, PoolError, Runtime};
use tokio::time::timeout;
use tokio_postgres::types::{ToSql, Type};

use super::libpq::{Settings, location};
use super::migration::{self, Transaction};
use super::{Cell, Database, Phrases, Row, Rows, TIMEOUT, tls};
use crate::store::StoreError;

const MAX_CONNECTIONS: usize = 16;

/// Replicas that start together migrate one at a time. The key is "modis" in ASCII.
const LOCK_FOR_MIGRATION: &str = "SELECT pg_advisory_xact_lock(470020286835)";

const PHRASES: Phrases = Phrases {
    // The server's clock, so that replicas need not agree on the time.
    now: "(extract(epoch FROM now()) * 1000)::bigint",
    skip_locked: "FOR UPDATE SKIP LOCKED",
    listed: "SELECT json_array_elements_text($1::json)",
    serial: "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
    // Unlike a lookup by name, this sees a table that was made while we waited for the lock.
    find_format: "SELECT 1::bigint FROM pg_tables
        WHERE tablename = 'modis_format' AND schemaname = ANY (current_schemas(false))",
};

pub(super) struct Postgres(Pool);

impl Postgres {
    pub(super) async fn open(url: &str) -> Result<Self, StoreError> {
        // A URL that comes from a file of secrets often ends with a line break.
        let url = url.trim_end();
        let opened = async {
            let database = Self(pool(url)?);
            database.migrate().await?;
            Ok(database)
        };
        opened.await.map_err(|error: StoreError| error.opening(location(url)))
    }

    async fn connection(&self) -> Result<Object, StoreError> {
        self.0.get().await.map_err(|error| match error {
            PoolError::Backend(error) => StoreError::failed(error),
            other => StoreError::failed(other),
        })
    }

    async fn migrate(&self) -> Result<(), StoreError> {
        let mut connection = self.connection().await?;
        let transaction = connection.transaction().await.map_err(StoreError::failed)?;
        transaction.script(LOCK_FOR_MIGRATION).await?;
        migration::migrate(&transaction, &PHRASES).await?;
        transaction.commit().await.map_err(StoreError::failed)
    }
}

impl Transaction for deadpool_postgres::Transaction<'_> {
    async fn script(&self, sql: &str) -> Result<(), StoreError> {
        self.batch_execute(sql).await.map_err(failed)
    }

    async fn rows(&self, sql: &str, parameters: Vec<Cell>) -> Result<Vec<Row>, StoreError> {
        run(self, sql, &parameters).await.map_err(failed)
    }
}

impl Database for Postgres {
    fn phrases(&self) -> &'static Phrases {
        &PHRASES
    }

    fn run(&self, write: Option<String>, sql: String, values: Vec<Cell>) -> Rows<'_> {
        let sql = write.map(|write| format!("WITH written AS ({write}) {sql}")).unwrap_or(sql);
        Box::pin(async move {
            let connection = self.connection().await?;
            let Ok(rows) = timeout(TIMEOUT, run(&connection, &sql, &values)).await else {
                // Whatever came next on this connection would wait behind the statement.
                drop(Object::take(connection));
                return Err(StoreError::failed(format!("no answer within {TIMEOUT:?}")));
            };
            rows.map_err(failed)
        })
    }
}

fn failed(error: tokio_postgres::Error) -> StoreError {
    match error.as_db_error() {
        // The rest of the server's error may quote the row.
        Some(error) => StoreError::failed(error.message()),
        None => StoreError::failed(error),
    }
}

fn pool(url: &str) -> Result<Pool, StoreError> {
    let settings = Settings::read(url)?;
    let (mut config, tls) = (settings.for_driver(), tls::connector(&settings)?);
    if config.get_application_name().is_none() {
        config.application_name("modis-tools");
    }
    Pool::builder(Manager::new(config, tls))
        .max_size(MAX_CONNECTIONS)
        .runtime(Runtime::Tokio1)
        .wait_timeout(Some(TIMEOUT))
        .create_timeout(Some(TIMEOUT))
        .build()
        .map_err(StoreError::failed)
}

async fn run(
    connection: &impl GenericClient,
    sql: &str,
    parameters: &[Cell],
) -> Result<Vec<Row>, tokio_postgres::Error> {
    let (types, values): (Vec<_>, Vec<_>) = parameters.iter().map(typed).unzip();
    let statement = connection.prepare_typed_cached(sql, &types).await?;
    connection.query(&statement, &values).await?.iter().map(read).collect()
}

fn typed(cell: &Cell) -> (Type, &(dyn ToSql + Sync)) {
    match cell {
        Cell::Integer(number) => (Type::INT8, number),
        Cell::Text(text) => (Type::TEXT, text),
    }
}

fn read(row: &tokio_postgres::Row) -> Result<Row, tokio_postgres::Error> {
    let cell = |at: usize| match *row.columns()[at].type_() == Type::INT8 {
        true => row.try_get(at).map(Cell::Integer),
        false => row.try_get(at).map(Cell::Text),
    };
    (0..row.len()).map(cell).collect()
}
