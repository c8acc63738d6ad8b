//! Reads and writes typed values in the app's store.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};
use std::{fmt, io};

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::secret::random_secret;
use super::store::{Record, Selection, Store, StoreError};
use crate::error::log_error;
use crate::seal::Key;

/// The version of the JSON in a record's value. Each release must read every earlier version.
const FORMAT_VERSION: u32 = 2;
/// claude.ai waits ten seconds for an answer, so a store that hangs must fail sooner.
pub(super) const STORE_TIMEOUT: Duration = Duration::from_secs(5);
/// How many seconds pass, at least, between two removals of expired records.
const CLEAN_UP_INTERVAL: i64 = 600;
/// How often a request tries to change a record that other requests keep changing.
pub(super) const MAX_ATTEMPTS: usize = 64;
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long after its failure a write is still watched for.
const UNDO_TIMEOUT: Duration = Duration::from_secs(60);

/// A value that is stored as one record.
pub(super) trait Stored: Serialize + DeserializeOwned {
    /// The start of the keys of this type's records.
    const KEY_PREFIX: &str;
    /// How many records of this type are read at once.
    const PAGE_LENGTH: u32 = 256;

    fn id(&self) -> &str;

    fn user(&self) -> &str;

    fn expires_at(&self) -> i64;

    /// Returns the id of a record of this type, whatever its format is.
    fn id_of(record: &Record) -> &str {
        record
            .key
            .strip_prefix(Self::KEY_PREFIX)
            .unwrap_or(&record.key)
    }

    /// Reads a value of format 1. Only a type whose JSON has changed since then overrides this.
    fn from_format_1(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json)
    }
}

/// A value, together with the text that it was read from.
pub(super) struct Loaded<T> {
    pub(super) value: T,
    stored_text: String,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    data: T,
}

/// The app's store. Expired records are treated as missing.
#[derive(Clone)]
pub(super) struct Records {
    store: Arc<dyn DynStore>,
    next_clean_up: Arc<AtomicI64>,
    /// The first sealing key that this process has read.
    first_key: Arc<OnceLock<Key>>,
}

impl Records {
    pub(super) fn new(store: impl Store) -> Self {
        Self {
            store: Arc::new(store),
            next_clean_up: Arc::default(),
            first_key: Arc::default(),
        }
    }

    pub(super) async fn load<T: Stored>(&self, id: &str) -> io::Result<Option<Loaded<T>>> {
        let loaded = self.load_even_expired::<T>(id).await?;
        Ok(loaded.filter(|loaded| loaded.value.expires_at() > now()))
    }

    pub(super) async fn load_even_expired<T: Stored>(
        &self,
        id: &str,
    ) -> io::Result<Option<Loaded<T>>> {
        let Some(record) = self.store.get(&key_of::<T>(id)).await? else {
            return Ok(None);
        };
        Ok(Some(Loaded {
            value: decode(&record)?,
            stored_text: record.value,
        }))
    }

    /// Like [`load`](Self::load), but first waits up to `timeout` while `is_unfinished` says that
    /// another request is still working on the value.
    pub(super) async fn load_when_finished<T: Stored>(
        &self,
        id: &str,
        timeout: Duration,
        is_unfinished: impl Fn(&T) -> bool,
    ) -> io::Result<Option<Loaded<T>>> {
        let started = Instant::now();
        loop {
            match self.load(id).await? {
                Some(loaded) if is_unfinished(&loaded.value) && started.elapsed() < timeout => {}
                loaded => return Ok(loaded),
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Visits each of the user's records of one type, including expired ones. Only one page of them
    /// is in memory at a time.
    pub(super) async fn for_each<T: Stored>(
        &self,
        user: &str,
        visit: impl FnMut(&Record),
    ) -> io::Result<()> {
        self.for_each_with_prefix::<T>(user, "", visit).await
    }

    /// Like [`for_each`](Self::for_each), but only for the records whose ids start with `id_prefix`.
    pub(super) async fn for_each_with_prefix<T: Stored>(
        &self,
        user: &str,
        id_prefix: &str,
        mut visit: impl FnMut(&Record),
    ) -> io::Result<()> {
        let mut next = Some(String::new());
        while let Some(after_key) = next {
            let page;
            (page, next) = self.page::<T>(Some(user), id_prefix, &after_key).await?;
            page.iter().for_each(&mut visit);
        }
        Ok(())
    }

    /// Returns all of the user's records of one type, including expired ones.
    pub(super) async fn all_of<T: Stored>(&self, user: &str) -> io::Result<Vec<Record>> {
        let mut all = Vec::new();
        self.for_each::<T>(user, |record| all.push(record.clone()))
            .await?;
        Ok(all)
    }

    /// Returns one page of the records of one type, and the key that the next page comes after.
    pub(super) async fn page<T: Stored>(
        &self,
        user: Option<&str>,
        id_prefix: &str,
        after_key: &str,
    ) -> io::Result<(Vec<Record>, Option<String>)> {
        let page = self
            .store
            .list(Selection {
                key_prefix: &key_of::<T>(id_prefix),
                user,
                after_key,
                limit: T::PAGE_LENGTH,
            })
            .await?;
        let next = page
            .last()
            .filter(|_| page.len() >= T::PAGE_LENGTH as usize)
            .map(|last| last.key.clone());
        Ok((page, next))
    }

    pub(super) async fn remove_all(&self, records: &[Record]) -> io::Result<()> {
        for record in records {
            self.store.remove(&record.key).await?;
        }
        Ok(())
    }

    /// Adds a value. Returns false if its id is taken.
    ///
    /// Only this method makes the store grow, so it also removes expired records now and then.
    pub(super) async fn insert(&self, value: &impl Stored) -> io::Result<bool> {
        let now = now();
        if now >= self.next_clean_up.load(Ordering::Relaxed) {
            self.next_clean_up
                .store(now + CLEAN_UP_INTERVAL, Ordering::Relaxed);
            if let Err(error) = self.store.remove_expired(now).await {
                tracing::warn!(target: "webmcp", cause = %error, "the sign-in store could not remove expired records");
            }
        }
        self.store.insert(&encode(value)?).await
    }

    /// Writes a changed value back. Returns false if another request has changed or removed it
    /// since it was loaded.
    pub(super) async fn save<T: Stored>(&self, loaded: &mut Loaded<T>) -> io::Result<bool> {
        let record = encode(&loaded.value)?;
        let is_saved = self.store.replace(&record, &loaded.stored_text).await?;
        if is_saved {
            loaded.stored_text = record.value;
        }
        Ok(is_saved)
    }

    /// Like [`save`](Self::save). A write that fails may still commit, and this method then undoes it
    /// in the background. The new value must therefore differ from any that another request writes.
    pub(super) async fn save_or_undo<T: Stored>(&self, loaded: &mut Loaded<T>) -> io::Result<bool> {
        let failure = match self.save(loaded).await {
            Err(failure) => failure,
            saved => return saved,
        };
        let written = encode(&loaded.value)?;
        let original = Record {
            value: loaded.stored_text.clone(),
            ..written.clone()
        };
        let store = Arc::clone(&self.store);
        tokio::spawn(tokio::time::timeout(UNDO_TIMEOUT, async move {
            while !matches!(store.replace(&original, &written.value).await, Ok(true)) {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        }));
        Err(failure)
    }

    /// Changes a value and saves it, unless `change` has left it as it was. Returns what `change`
    /// returns, or `None` if the value has been removed.
    ///
    /// If another request has changed the value meanwhile, this loads it and starts again. Two
    /// requests at the same moment therefore have the same effect as one after the other.
    pub(super) async fn update<T: Stored, R>(
        &self,
        loaded: &mut Loaded<T>,
        mut change: impl FnMut(&mut T) -> R,
    ) -> io::Result<Option<R>> {
        for _ in 0..MAX_ATTEMPTS {
            let before = encode(&loaded.value)?;
            let outcome = change(&mut loaded.value);
            if encode(&loaded.value)? == before || self.save(loaded).await? {
                return Ok(Some(outcome));
            }
            match self.load(loaded.value.id()).await? {
                Some(newer) => *loaded = newer,
                None => return Ok(None),
            }
        }
        Err(keeps_changing())
    }

    /// Removes a value. Returns true if this call removed it.
    pub(super) async fn remove<T: Stored>(&self, id: &str) -> io::Result<bool> {
        self.store.remove(&key_of::<T>(id)).await
    }

    /// Returns the key that seals client ids and form tokens. It is kept in the store, so that all
    /// replicas share it with no further setting.
    pub(super) async fn sealing_key(&self) -> io::Result<Key> {
        let mut stored = self.load::<SealingSecret>("").await?;
        if stored.is_none() {
            // If another replica inserts its secret first, both read that one.
            self.insert(&SealingSecret(random_secret())).await?;
            stored = self.load("").await?;
        }
        let stored = stored.ok_or_else(|| {
            io::Error::other("the store has lost a record that it has just accepted")
        })?;
        let key = Key::from_secret(stored.value.0.as_bytes());
        self.first_key.get_or_init(|| key.clone());
        Ok(key)
    }

    /// Like [`sealing_key`](Self::sealing_key), but asks the store only if this process never has.
    pub(super) async fn cached_sealing_key(&self) -> io::Result<Key> {
        match self.first_key.get() {
            Some(key) => Ok(key.clone()),
            None => self.sealing_key().await,
        }
    }
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Records").finish_non_exhaustive()
    }
}

#[derive(Serialize, Deserialize)]
struct SealingSecret(String);

impl Stored for SealingSecret {
    const KEY_PREFIX: &str = "sealing-secret";

    fn id(&self) -> &str {
        ""
    }

    fn user(&self) -> &str {
        ""
    }

    fn expires_at(&self) -> i64 {
        i64::MAX
    }
}

/// Returns the time in seconds since the Unix epoch.
pub(super) fn now() -> i64 {
    seconds(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

/// Returns the time in milliseconds since the Unix epoch.
pub(super) fn now_ms() -> i64 {
    let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    elapsed.as_millis().try_into().unwrap_or(i64::MAX)
}

pub(super) fn keeps_changing() -> io::Error {
    io::Error::other(format!(
        "other requests have changed a record {MAX_ATTEMPTS} times while this one tried to"
    ))
}

/// Logs the cause of a failure, which the client is never told.
pub(super) fn log_store_error(error: &io::Error) {
    log_error(&format!("the sign-in store failed: {error}"));
}

pub(super) fn seconds(duration: Duration) -> i64 {
    duration.as_secs().try_into().unwrap_or(i64::MAX)
}

fn key_of<T: Stored>(id: &str) -> String {
    format!("{}{id}", T::KEY_PREFIX)
}

fn encode<T: Stored>(value: &T) -> io::Result<Record> {
    Ok(Record {
        key: key_of::<T>(value.id()),
        user: value.user().to_owned(),
        value: serde_json::to_string(&Versioned {
            version: FORMAT_VERSION,
            data: value,
        })?,
        expires_at: value.expires_at(),
    })
}

pub(super) fn decode<T: Stored>(record: &Record) -> io::Result<T> {
    let Versioned::<&serde_json::value::RawValue> { version, data } =
        serde_json::from_str(&record.value)?;
    match version {
        1 => Ok(T::from_format_1(data.get())?),
        FORMAT_VERSION => Ok(serde_json::from_str(data.get())?),
        _ => Err(io::Error::other(format!(
            "the record `{}` has format version {version}, which this release of webmcp cannot read; update webmcp",
            record.key
        ))),
    }
}

/// Reads some members of a record of any format, even a newer one. Every later format must keep the
/// members that are read in this way, so that a revocation works during a rolling deploy.
pub(super) fn peek<T: DeserializeOwned>(record: &Record) -> Option<T> {
    let versioned: Versioned<T> = serde_json::from_str(&record.value).ok()?;
    Some(versioned.data)
}

type StoreFuture<'a, T> = BoxFuture<'a, io::Result<T>>;

/// [`Store`] as a trait object, with a time limit on every method.
trait DynStore: Send + Sync {
    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Record>>;
    fn list<'a>(&'a self, selection: Selection<'a>) -> StoreFuture<'a, Vec<Record>>;
    fn insert<'a>(&'a self, record: &'a Record) -> StoreFuture<'a, bool>;
    fn replace<'a>(&'a self, record: &'a Record, old_value: &'a str) -> StoreFuture<'a, bool>;
    fn remove<'a>(&'a self, key: &'a str) -> StoreFuture<'a, bool>;
    fn remove_expired(&self, now: i64) -> StoreFuture<'_, ()>;
}

impl<S: Store> DynStore for S {
    fn get<'a>(&'a self, key: &'a str) -> StoreFuture<'a, Option<Record>> {
        with_timeout(Store::get(self, key))
    }

    fn list<'a>(&'a self, selection: Selection<'a>) -> StoreFuture<'a, Vec<Record>> {
        with_timeout(Store::list(self, selection))
    }

    fn insert<'a>(&'a self, record: &'a Record) -> StoreFuture<'a, bool> {
        with_timeout(Store::insert(self, record))
    }

    fn replace<'a>(&'a self, record: &'a Record, old_value: &'a str) -> StoreFuture<'a, bool> {
        with_timeout(Store::replace(self, record, old_value))
    }

    fn remove<'a>(&'a self, key: &'a str) -> StoreFuture<'a, bool> {
        with_timeout(Store::remove(self, key))
    }

    fn remove_expired(&self, now: i64) -> StoreFuture<'_, ()> {
        with_timeout(Store::remove_expired(self, now))
    }
}

fn with_timeout<'a, T>(
    operation: impl Future<Output = Result<T, StoreError>> + Send + 'a,
) -> StoreFuture<'a, T> {
    Box::pin(async {
        match tokio::time::timeout(STORE_TIMEOUT, operation).await {
            Ok(outcome) => outcome.map_err(io::Error::other),
            Err(_) => Err(io::Error::other(format!(
                "the store did not answer within {STORE_TIMEOUT:?}"
            ))),
        }
    })
}
