//! The store for PostgreSQL.
//!
//! After a failover, the old server may never answer or reset its connections. sqlx would wait for
//! those without a time limit, and they would fill the pool.

use std::io;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use sqlx::pool::PoolConnection;
use sqlx::postgres::PgPoolOptions;
use sqlx::{Connection, PgConnection, PgPool, Postgres};
use tokio::time::timeout;

use super::sql::{MIGRATIONS, SELECT_VERSION, sql_store, to_record};
use super::{Endpoints, Record, Selection, Store, StoreError};

/// A connection that does not answer a ping within this time is closed.
const PING_TIMEOUT: Duration = Duration::from_secs(1);

/// A [`Store`] in a PostgreSQL database. Clones share one connection pool.
#[derive(Debug, Clone)]
pub struct PostgresStore {
    pool: PgPool,
    endpoints: Endpoints,
}

impl PostgresStore {
    /// Connects to a URL such as `postgres://user:password@host/database`, and creates the tables
    /// if they are missing.
    pub async fn connect(url: &str) -> io::Result<Self> {
        // If this test fails, the pool opens a new connection for the same request.
        let options = PgPoolOptions::new()
            .test_before_acquire(false)
            .before_acquire(|connection, _| {
                Box::pin(async {
                    timeout(PING_TIMEOUT, connection.ping())
                        .await
                        .map_err(io::Error::from)??;
                    Ok(true)
                })
            });
        Self::new(options.connect(url).await.map_err(io::Error::other)?).await
    }

    async fn connection(&self) -> sqlx::Result<BorrowedConnection> {
        Ok(BorrowedConnection(self.pool.acquire().await?))
    }
}

// The lock's number is "webmcp" in ASCII.
sql_store!(
    PostgresStore,
    PgPool,
    begin = "BEGIN; SELECT pg_advisory_xact_lock(131277326738288)"
);

/// A connection that gives up its place in the pool soon after it is dropped, even if its server
/// has stopped answering.
struct BorrowedConnection(PoolConnection<Postgres>);

impl Drop for BorrowedConnection {
    fn drop(&mut self) {
        // Dropping a `PoolConnection` spawns this same future, which pings with no time limit.
        // Dropping the future closes the connection.
        let returning = self.0.return_to_pool();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(timeout(PING_TIMEOUT, returning));
        }
    }
}

impl Deref for BorrowedConnection {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        &self.0
    }
}

impl DerefMut for BorrowedConnection {
    fn deref_mut(&mut self) -> &mut PgConnection {
        &mut self.0
    }
}
