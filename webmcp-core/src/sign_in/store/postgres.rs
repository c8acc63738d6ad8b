//! The store for PostgreSQL.

use std::io;

use super::sql::{MIGRATIONS, sql_store, to_record};
use super::{Record, Selection, Store, StoreError};

/// A [`Store`] in a PostgreSQL database. Clones share one connection pool.
#[derive(Debug, Clone)]
pub struct PostgresStore(sqlx::PgPool);

impl PostgresStore {
    /// Connects to a URL such as `postgres://user:password@host/database`, and creates the tables
    /// if they are missing.
    pub async fn connect(url: &str) -> io::Result<Self> {
        Self::new(sqlx::PgPool::connect(url).await.map_err(io::Error::other)?).await
    }
}

// The lock's number is "webmcp" in ASCII.
sql_store!(
    PostgresStore,
    sqlx::PgPool,
    begin = "BEGIN; SELECT pg_advisory_xact_lock(131277326738288)"
);
