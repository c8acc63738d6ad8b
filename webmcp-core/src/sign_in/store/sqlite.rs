//! The store for SQLite.

use std::io;

use super::sql::{MIGRATIONS, sql_store, to_record};
use super::{Record, Selection, Store, StoreError};

/// A [`Store`] in a SQLite database. Clones share one connection pool.
#[derive(Debug, Clone)]
pub struct SqliteStore(sqlx::SqlitePool);

impl SqliteStore {
    /// Opens the database in this file, and creates the file and the tables if they are missing.
    pub async fn open(path: impl AsRef<std::path::Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let options = sqlx::sqlite::SqliteConnectOptions::new()
            .filename(path)
            .create_if_missing(true);
        // A connection to a file cannot be lost, so the pool need not test it before each query.
        let pool = sqlx::sqlite::SqlitePoolOptions::new().test_before_acquire(false);
        let pool = pool.connect_with(options).await.map_err(|error| {
            io::Error::other(format!(
                "cannot open the sign-in store `{}`: {error}",
                path.display()
            ))
        })?;
        Self::new(pool).await
    }
}

sql_store!(SqliteStore, sqlx::SqlitePool, begin = "BEGIN IMMEDIATE");
