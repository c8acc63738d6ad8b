//! The SQL that the stores for SQLite and PostgreSQL share.

use super::Record;

/// Each entry takes the tables from one version to the next, so entry 0 creates version 1. Never
/// change an entry that has been released; add another.
///
/// sqlx's own migrator is not used, because the app's migrations may be in the same database.
pub(super) const MIGRATIONS: &[&str] = &["
    CREATE TABLE webmcp_records (
        key TEXT PRIMARY KEY NOT NULL,
        user_id TEXT NOT NULL,
        value TEXT NOT NULL,
        expires_at BIGINT NOT NULL
    );
    CREATE INDEX webmcp_records_by_user ON webmcp_records (user_id);
    CREATE INDEX webmcp_records_by_expiry ON webmcp_records (expires_at);
"];

type Row = (String, String, String, i64);

pub(super) fn to_record((key, user, value, expires_at): Row) -> Record {
    Record {
        key,
        user,
        value,
        expires_at,
    }
}

pub(super) const SELECT_VERSION: &str = "SELECT COALESCE(MAX(version), 0) FROM webmcp_migrations";

/// Implements a store that has a `pool`, and a method `connection` that takes a connection from it.
/// `$begin` starts a transaction that waits for any other replica that is migrating the tables.
macro_rules! sql_store {
    ($store:ident, $pool:ty, begin = $begin:literal) => {
        impl $store {
            /// Creates a store on the app's own pool, and creates or migrates the tables
            /// `webmcp_records` and `webmcp_migrations`.
            pub async fn new(pool: $pool) -> io::Result<Self> {
                Self::migrate(&pool).await.map_err(|error| {
                    io::Error::other(format!("cannot set up the sign-in tables: {error}"))
                })?;
                Ok(Self {
                    pool,
                    endpoints: Endpoints::default(),
                })
            }

            async fn migrate(pool: &$pool) -> Result<(), StoreError> {
                // Tables that are up to date need neither a lock nor the right to create tables.
                let version = sqlx::query_scalar::<_, i64>(SELECT_VERSION).fetch_one(pool).await;
                if version.is_ok_and(|version| usize::try_from(version) == Ok(MIGRATIONS.len())) {
                    return Ok(());
                }
                let mut transaction = pool.begin_with($begin).await?;
                sqlx::query(
                    "CREATE TABLE IF NOT EXISTS webmcp_migrations (version BIGINT PRIMARY KEY)",
                )
                .execute(&mut *transaction)
                .await?;
                let stored_version: i64 = sqlx::query_scalar(SELECT_VERSION)
                    .fetch_one(&mut *transaction)
                    .await?;
                let Some(pending) = MIGRATIONS.get(usize::try_from(stored_version)?..) else {
                    let known = MIGRATIONS.len();
                    return Err(format!(
                        "the sign-in tables have version {stored_version}, but this release of \
                         webmcp knows only versions up to {known}; update webmcp"
                    )
                    .into());
                };
                for (migration, version) in pending.iter().zip(stored_version + 1..) {
                    sqlx::raw_sql(*migration).execute(&mut *transaction).await?;
                    sqlx::query("INSERT INTO webmcp_migrations (version) VALUES ($1)")
                        .bind(version)
                        .execute(&mut *transaction)
                        .await?;
                }
                Ok(transaction.commit().await?)
            }
        }

        impl Store for $store {
            async fn get(&self, key: &str) -> Result<Option<Record>, StoreError> {
                let sql =
                    "SELECT key, user_id, value, expires_at FROM webmcp_records WHERE key = $1";
                let row = sqlx::query_as(sql)
                    .bind(key)
                    .fetch_optional(&mut *self.connection().await?)
                    .await?;
                Ok(row.map(to_record))
            }

            async fn list(&self, selection: Selection<'_>) -> Result<Vec<Record>, StoreError> {
                // `LIKE` would ignore case in SQLite. One statement with an optional user would
                // keep the database from using the index of users.
                let sql = match selection.user {
                    Some(_) => {
                        "SELECT key, user_id, value, expires_at FROM webmcp_records \
                         WHERE substr(key, 1, length($1)) = $1 AND key > $2 AND user_id = $4 \
                         ORDER BY key LIMIT $3"
                    }
                    None => {
                        "SELECT key, user_id, value, expires_at FROM webmcp_records \
                         WHERE substr(key, 1, length($1)) = $1 AND key > $2 \
                         ORDER BY key LIMIT $3"
                    }
                };
                let mut query = sqlx::query_as(sql)
                    .bind(selection.key_prefix)
                    .bind(selection.after_key)
                    .bind(i64::from(selection.limit));
                if let Some(user) = selection.user {
                    query = query.bind(user);
                }
                let rows = query.fetch_all(&mut *self.connection().await?).await?;
                Ok(rows.into_iter().map(to_record).collect())
            }

            async fn insert(&self, record: &Record) -> Result<bool, StoreError> {
                let sql = "INSERT INTO webmcp_records (key, user_id, value, expires_at) \
                           VALUES ($1, $2, $3, $4) ON CONFLICT (key) DO NOTHING";
                let query = sqlx::query(sql)
                    .bind(&record.key)
                    .bind(&record.user)
                    .bind(&record.value)
                    .bind(record.expires_at);
                Ok(query.execute(&mut *self.connection().await?).await?.rows_affected() == 1)
            }

            async fn replace(&self, record: &Record, old_value: &str) -> Result<bool, StoreError> {
                let sql = "UPDATE webmcp_records SET value = $1, expires_at = $2 \
                           WHERE key = $3 AND value = $4";
                let query = sqlx::query(sql)
                    .bind(&record.value)
                    .bind(record.expires_at)
                    .bind(&record.key)
                    .bind(old_value);
                Ok(query.execute(&mut *self.connection().await?).await?.rows_affected() == 1)
            }

            async fn remove(&self, key: &str) -> Result<bool, StoreError> {
                let query = sqlx::query("DELETE FROM webmcp_records WHERE key = $1").bind(key);
                Ok(query.execute(&mut *self.connection().await?).await?.rows_affected() == 1)
            }

            async fn remove_expired(&self, now: i64) -> Result<(), StoreError> {
                let sql = "DELETE FROM webmcp_records WHERE expires_at < $1";
                sqlx::query(sql).bind(now).execute(&mut *self.connection().await?).await?;
                Ok(())
            }

            fn endpoints(&self) -> Endpoints {
                self.endpoints.clone()
            }
        }
    };
}

pub(super) use sql_store;
