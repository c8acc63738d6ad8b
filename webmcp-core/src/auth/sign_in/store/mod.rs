//! Where sign-in keeps its records.

mod endpoints;
mod memory;
#[cfg(feature = "postgres")]
mod postgres;
#[cfg(any(feature = "sqlite", feature = "postgres"))]
mod sql;
#[cfg(feature = "sqlite")]
mod sqlite;
mod suite;

use std::error::Error;

pub(super) use self::endpoints::{App, Endpoints};
pub use self::memory::MemoryStore;
#[cfg(feature = "postgres")]
pub use self::postgres::PostgresStore;
#[cfg(feature = "sqlite")]
pub use self::sqlite::SqliteStore;
pub use self::suite::test_store;

/// Any error of a [`Store`]. It is logged, and the client gets `503 Service Unavailable`.
pub type StoreError = Box<dyn Error + Send + Sync>;

/// One row of a [`Store`]. It never contains a token or a code, only their hashes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// The primary key, which has at most 100 ASCII characters and is case-sensitive.
    pub key: String,
    /// The id of the user that the record belongs to. It is empty for the server's own records.
    pub user: String,
    /// The content, as JSON text. It usually has a kilobyte or two, and at most a few megabytes.
    /// It must be returned byte for byte.
    pub value: String,
    /// The time after which the record may be removed, in seconds since the Unix epoch.
    pub expires_at: i64,
}

/// The records that [`Store::list`] must return.
#[derive(Debug, Clone, Copy)]
pub struct Selection<'a> {
    /// Each record's key must start with this text.
    pub key_prefix: &'a str,
    /// Each record must belong to this user. `None` selects the records of all users.
    pub user: Option<&'a str>,
    /// Each record's key must sort after this one. It is empty for the first page, and the last key
    /// of the previous page after that.
    pub after_key: &'a str,
    /// The most records to return.
    pub limit: u32,
}

/// A table of [`Record`]s that all replicas of an app share.
///
/// The features `sqlite` and `postgres` provide stores. To use another database, implement this
/// trait with `async fn`, and run [`test_store`] in a test. Each method is one SQL statement, and
/// must be atomic.
pub trait Store: Send + Sync + 'static {
    /// Returns the record with this key. The record may have expired.
    fn get(&self, key: &str) -> impl Future<Output = Result<Option<Record>, StoreError>> + Send;

    /// Returns the first of the selected records, in the order of their keys. Any collation will
    /// do. The records may have expired.
    fn list(
        &self,
        selection: Selection<'_>,
    ) -> impl Future<Output = Result<Vec<Record>, StoreError>> + Send;

    /// Adds a record and returns true. If its key exists, changes nothing and returns false.
    fn insert(&self, record: &Record) -> impl Future<Output = Result<bool, StoreError>> + Send;

    /// Sets the `value` and `expires_at` of the record with this key, if its stored value is still
    /// `old_value`. Returns true if the record was changed.
    fn replace(
        &self,
        record: &Record,
        old_value: &str,
    ) -> impl Future<Output = Result<bool, StoreError>> + Send;

    /// Removes the record with this key. Returns true if this call removed it.
    fn remove(&self, key: &str) -> impl Future<Output = Result<bool, StoreError>> + Send;

    /// Removes every record whose `expires_at` is less than `now`.
    fn remove_expired(&self, now: i64) -> impl Future<Output = Result<(), StoreError>> + Send;

    /// Returns the apps that have been started with this store or a clone of it.
    #[doc(hidden)]
    fn endpoints(&self) -> Endpoints {
        Endpoints::of_process()
    }
}
