//! The tests that every store must pass.

use futures_util::future::try_join_all;

use super::{Record, Selection, Store, StoreError};
use crate::auth::sign_in::secret::random_id;

/// How many calls compete in each test of atomicity.
const RIVALS: usize = 8;

/// Tests that a [`Store`] behaves as sign-in needs it to. Call it from a test of your own store.
///
/// The test works only on records that it creates, and removes them when it passes.
///
/// ```
/// # use webmcp_axum::sign_in::{MemoryStore, test_store};
/// # #[tokio::main] async fn main() {
/// test_store(&MemoryStore::new()).await.unwrap();
/// # }
/// ```
///
/// # Panics
///
/// Panics with a description of the first rule that the store breaks.
pub async fn test_store(store: &impl Store) -> Result<(), StoreError> {
    let id = random_id();
    let record = Record {
        key: format!("test:a{id}"),
        user: format!("O'Brien é {id}"),
        value: format!(r#"{{"z": "\u0000 ' 𝄞",  "a": "{}"}}"#, "x".repeat(1 << 20)),
        expires_at: i64::MAX,
    };
    stores_records_exactly(store, &record).await?;
    lists_a_page_at_a_time(store, &record).await?;
    lets_one_rival_win(store, &record).await?;
    removes_only_expired_records(store, &record).await
}

fn of_user(user: &str) -> Selection<'_> {
    Selection {
        key_prefix: "",
        user: Some(user),
        after_key: "",
        limit: 10,
    }
}

async fn stores_records_exactly(store: &impl Store, record: &Record) -> Result<(), StoreError> {
    let key = &record.key;
    assert!(
        store.get(key).await?.is_none(),
        "`get` must not find an unknown key"
    );
    assert!(
        !store.replace(record, &record.value).await?,
        "`replace` must not add a record"
    );
    assert!(
        store.insert(record).await?,
        "`insert` must accept a new key"
    );

    let changed = Record {
        value: "{}".to_owned(),
        expires_at: i64::MAX - 1,
        ..record.clone()
    };
    assert!(
        !store.insert(&changed).await?,
        "`insert` must refuse an existing key"
    );
    assert!(
        !store
            .replace(&changed, &record.value.to_uppercase())
            .await?,
        "`replace` must compare the old value, and be case-sensitive"
    );
    assert!(
        store.get(key).await?.as_ref() == Some(record),
        "`get` must return the record as it was inserted"
    );
    assert!(
        store.get(&key.to_uppercase()).await?.is_none(),
        "keys must be case-sensitive"
    );
    assert!(
        store.list(of_user(&record.user)).await? == [record.clone()],
        "`list` must return the user's records"
    );
    assert!(
        store
            .list(of_user(&record.user.to_uppercase()))
            .await?
            .is_empty(),
        "user ids must be case-sensitive"
    );

    assert!(
        store.replace(&changed, &record.value).await?,
        "`replace` must accept the right old value"
    );
    assert!(
        store.get(key).await? == Some(changed),
        "`replace` must set `value` and `expires_at`"
    );
    assert!(
        store.remove(key).await?,
        "`remove` must return true for an existing key"
    );
    assert!(
        store.get(key).await?.is_none(),
        "`remove` must remove the record"
    );
    Ok(())
}

async fn lists_a_page_at_a_time(store: &impl Store, record: &Record) -> Result<(), StoreError> {
    let with_key = |end: &str| Record {
        key: format!("{}{end}", record.key),
        value: "{}".to_owned(),
        ..record.clone()
    };
    // SQL's `LIKE` would take the last two for keys that start with `a_`.
    let mut records = ["a_3", "a_1", "a_2", "A_4", "ab5"].map(with_key);
    records[0].user.push('2');
    for record in &records {
        store.insert(record).await?;
    }
    let [third, first, second, ..] = records.clone();
    let all_users = Selection {
        key_prefix: &format!("{}a_", record.key),
        user: None,
        after_key: "",
        limit: 2,
    };
    let next_page = Selection {
        after_key: &second.key,
        ..all_users
    };
    assert!(
        store.list(all_users).await? == [first.clone(), second.clone()],
        "`list` must return at most `limit` records, in the order of their keys"
    );
    assert!(
        store.list(next_page).await? == [third],
        "`list` must return only keys that sort after `after_key` and start with exactly `key_prefix`"
    );
    assert!(
        store
            .list(Selection {
                user: Some(&record.user),
                ..next_page
            })
            .await?
            .is_empty(),
        "`list` must apply `user` together with the other conditions"
    );
    for record in &records {
        store.remove(&record.key).await?;
    }
    Ok(())
}

async fn lets_one_rival_win(store: &impl Store, record: &Record) -> Result<(), StoreError> {
    let winners = |outcomes: Vec<bool>| outcomes.into_iter().filter(|won| *won).count();
    let inserts = try_join_all((0..RIVALS).map(|_| store.insert(record))).await?;
    assert_eq!(winners(inserts), 1, "`insert` must be atomic");

    let replacements = (0..RIVALS).map(|rival| async move {
        let changed = Record {
            value: rival.to_string(),
            ..record.clone()
        };
        store.replace(&changed, &record.value).await
    });
    assert_eq!(
        winners(try_join_all(replacements).await?),
        1,
        "`replace` must be atomic"
    );

    let removals = try_join_all((0..RIVALS).map(|_| store.remove(&record.key))).await?;
    assert_eq!(winners(removals), 1, "`remove` must be atomic");
    Ok(())
}

async fn removes_only_expired_records(
    store: &impl Store,
    record: &Record,
) -> Result<(), StoreError> {
    let [old, new] = [99, 100].map(|expires_at| Record {
        key: format!("{}{expires_at}", record.key),
        expires_at,
        ..record.clone()
    });
    store.insert(&old).await?;
    store.insert(&new).await?;
    store.remove_expired(100).await?;
    let left = store.list(of_user(&record.user)).await?;
    store.remove(&new.key).await?;
    assert!(
        left == [new],
        "`remove_expired` must remove exactly the records that expire before `now`"
    );
    Ok(())
}
