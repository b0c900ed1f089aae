//! PostgreSQL, through a pool of connections.

use deadpool_postgres::{Manager, Object, Pool, PoolError, Runtime};
use tokio::time::timeout;
use tokio_postgres::Config;
use tokio_postgres::types::{ToSql, Type};
use url::Url;

use super::{Cell, Database, Phrases, Row, TIMEOUT, schema, tls};
use crate::store::StoreError;
use crate::store::backend::StoreFuture;

const MAX_CONNECTIONS: usize = 16;

/// Replicas that start together migrate one at a time. The key is "modis" in ASCII.
const LOCK_FOR_MIGRATION: &str = "SELECT pg_advisory_xact_lock(470020286835)";

const PHRASES: Phrases = Phrases {
    // The server's clock, so that replicas need not agree on the time.
    now: "(extract(epoch FROM now()) * 1000)::bigint",
    skip_locked: "FOR UPDATE SKIP LOCKED",
    listed: "SELECT json_array_elements_text($1::json)",
    serial: "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
};

pub(super) struct Postgres(Pool);

impl Postgres {
    pub(super) async fn open(url: &str) -> Result<Self, StoreError> {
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
        let version = async {
            transaction.batch_execute(LOCK_FOR_MIGRATION).await?;
            // Unlike a lookup by name, this sees a table that was made while we waited for the lock.
            let find = "SELECT 1 FROM pg_tables
                WHERE tablename = 'modis_format' AND schemaname = ANY (current_schemas(false))";
            match transaction.query(find, &[]).await?.is_empty() {
                true => Ok(0),
                false => transaction.query_one(schema::READ_VERSION, &[]).await?.try_get(0),
            }
        };
        let script = schema::migration(version.await.map_err(StoreError::failed)?, &PHRASES)?;
        transaction.batch_execute(&script).await.map_err(StoreError::failed)?;
        transaction.commit().await.map_err(StoreError::failed)
    }
}

impl Database for Postgres {
    fn phrases(&self) -> &'static Phrases {
        &PHRASES
    }

    fn query(&self, sql: String, parameters: Vec<Cell>) -> StoreFuture<'_, Vec<Row>> {
        Box::pin(async move {
            let connection = self.connection().await?;
            let Ok(rows) = timeout(TIMEOUT, run(&connection, &sql, &parameters)).await else {
                // Whatever came next on this connection would wait behind the statement.
                drop(Object::take(connection));
                return Err(StoreError::failed(format!("no answer within {TIMEOUT:?}")));
            };
            rows.map_err(|error| match error.as_db_error() {
                // The rest of the server's error may quote the row.
                Some(error) => StoreError::failed(error.message()),
                None => StoreError::failed(error),
            })
        })
    }
}

fn pool(url: &str) -> Result<Pool, StoreError> {
    let (url, tls) = tls::configure(url)?;
    let mut config: Config = url.parse().map_err(StoreError::failed)?;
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

/// The server and database of a URL. A password with an unescaped `/`, `?` or `#` would be taken for
/// those, so a URL with an `@` after its host is not shown.
fn location(url: &str) -> String {
    let is_plain = |url: &Url| !url[url::Position::BeforePath..].contains('@');
    match Url::parse(url).ok().filter(is_plain) {
        Some(url) => format!("`{}`", &url[url::Position::BeforeHost..url::Position::AfterPath]),
        None => "in PostgreSQL".to_owned(),
    }
}

async fn run(
    connection: &Object,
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
