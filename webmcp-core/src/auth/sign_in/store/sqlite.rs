//! The store for SQLite.

use std::fs::OpenOptions;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use sqlx::pool::PoolConnection;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};
use sqlx::{Sqlite, SqlitePool};

use super::sql::{MIGRATIONS, SELECT_VERSION, sql_store, to_record};
use super::{Endpoints, Record, Selection, Store, StoreError};

/// How long opening waits for another process that has locked the file.
const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
const SQLITE_BUSY: &str = "5";

/// A [`Store`] in a SQLite database. Clones share one connection pool.
#[derive(Debug, Clone)]
pub struct SqliteStore {
    pool: SqlitePool,
    endpoints: Endpoints,
}

impl SqliteStore {
    /// Opens the database in this file, and creates the file and the tables if they are missing.
    ///
    /// Only the owner can read a new file, because it holds the server's key. The database is put
    /// into WAL mode, so that a backup which reads it does not block sign-in.
    pub async fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let pool = connect(path).await.map_err(|error| {
            io::Error::other(format!(
                "cannot open the sign-in store `{}`: {error}",
                path.display()
            ))
        })?;
        Self::new(pool).await
    }

    async fn connection(&self) -> sqlx::Result<PoolConnection<Sqlite>> {
        self.pool.acquire().await
    }
}

sql_store!(SqliteStore, SqlitePool, begin = "BEGIN IMMEDIATE");

async fn connect(path: &Path) -> Result<SqlitePool, StoreError> {
    // For most of these names, SQLite would give each connection an empty database of its own.
    let name = path.to_string_lossy();
    if name.is_empty() || name.ends_with(":memory:") || name.starts_with("file:") {
        return Err(
            "that is not the path of a file; for a store in memory, use `MemoryStore`".into(),
        );
    }
    create_private_file(path)?;

    let options = SqliteConnectOptions::new()
        .filename(path)
        .journal_mode(SqliteJournalMode::Wal);
    // A connection to a file cannot be lost, so the pool need not test it before each query.
    let pool_options = SqlitePoolOptions::new().test_before_acquire(false);
    let started = Instant::now();
    loop {
        match pool_options.clone().connect_with(options.clone()).await {
            // SQLite does not wait for the lock that the change to WAL mode needs.
            Err(sqlx::Error::Database(error))
                if error.code().as_deref() == Some(SQLITE_BUSY)
                    && started.elapsed() < LOCK_TIMEOUT =>
            {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            connected => return Ok(connected?),
        }
    }
}

/// Creates an empty file that only its owner can use, unless the file exists. SQLite gives its
/// other files the same mode.
fn create_private_file(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
