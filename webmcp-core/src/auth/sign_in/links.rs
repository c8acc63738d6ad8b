//! Stores the calls that upload and download links stand for.
//!
//! A link's id is its grant's id and a secret. The store has only the secret's hash, and the call is encrypted with
//! the secret, so a copy of the store gives neither a link nor an agent's headers.

use std::io;

use serde::{Deserialize, Serialize};

use super::records::{Records, Stored, now_ms, peek, seconds};
use super::secret::{ID_LENGTH, hash, is_id, random_id};
use crate::call::sign_in::{Direction, GivenUser, LinkedCall, NewLink};
use crate::http::tenant::Tenant;
use crate::json;
use crate::seal::Key;

/// A further link ends the grant's oldest.
const MAX_FOR_GRANT: usize = 100;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredLink {
    id: String,
    user: String,
    grant_id: String,
    resource: String,
    #[serde(default, skip_serializing_if = "Tenant::is_empty")]
    tenant: Tenant,
    pub(super) client_name: String,
    pub(super) client_host: Option<String>,
    /// The scopes of the token that has asked for the link.
    scopes: Vec<String>,
    direction: Direction,
    sealed_call: String,
    expires_at_ms: i64,
}

impl Stored for StoredLink {
    const KEY_PREFIX: &str = "file-link:";
    const PAGE_LENGTH: u32 = 16;

    fn id(&self) -> &str {
        &self.id
    }

    fn user(&self) -> &str {
        &self.user
    }

    fn expires_at(&self) -> i64 {
        self.expires_at_ms / 1000 + 1
    }
}

impl StoredLink {
    pub(super) fn given_user(&self) -> GivenUser {
        GivenUser {
            id: self.user.clone(),
            scopes: self.scopes.clone(),
            grant_id: Some(self.grant_id.clone()),
        }
    }
}

/// Stores a link, and returns its id.
pub(super) async fn add(
    records: &Records,
    link: &NewLink<'_>,
    resource: String,
) -> io::Result<String> {
    let (agent, secret) = (link.agent, random_id());
    let grant_id = agent.grant_id.clone().unwrap_or_default();
    let sealed_call = Key::from_secret(secret.as_bytes())
        .seal(&json::to_vec(link.call, 1024), grant_id.as_bytes());
    let stored = StoredLink {
        id: format!("{grant_id}:{}", hash(&secret)),
        user: agent.user.clone(),
        grant_id: grant_id.clone(),
        resource,
        tenant: link.tenant.clone(),
        client_name: agent.client.clone(),
        client_host: agent.client_host.clone(),
        scopes: agent.scopes.clone(),
        direction: link.direction,
        sealed_call: sealed_call
            .ok_or_else(|| io::Error::other("a link's call could not be encrypted"))?,
        expires_at_ms: now_ms().saturating_add(seconds(link.lifetime).max(1).saturating_mul(1000)),
    };
    records.insert(&stored).await?;
    keep_newest(records, &agent.user, &grant_id, MAX_FOR_GRANT).await?;
    Ok(grant_id + &secret)
}

/// Returns a link of this endpoint that has not expired, with its call.
pub(super) async fn find(
    records: &Records,
    id: &str,
    direction: Direction,
    resource: &str,
) -> io::Result<Option<(StoredLink, LinkedCall)>> {
    let Some((grant_id, secret)) = id
        .split_at_checked(ID_LENGTH)
        .filter(|(grant_id, _)| is_id(grant_id))
    else {
        return Ok(None);
    };
    let loaded = records
        .load::<StoredLink>(&format!("{grant_id}:{}", hash(secret)))
        .await?;
    let link = loaded.map(|loaded| loaded.value).filter(|link| {
        link.direction == direction && link.resource == resource && link.expires_at_ms > now_ms()
    });
    Ok(link.and_then(|link| {
        let json =
            Key::from_secret(secret.as_bytes()).open(&link.sealed_call, grant_id.as_bytes())?;
        Some((link, serde_json::from_slice(&json).ok()?))
    }))
}

/// Removes all of a grant's links but the newest `count`.
pub(super) async fn keep_newest(
    records: &Records,
    user: &str,
    grant_id: &str,
    count: usize,
) -> io::Result<()> {
    #[derive(Deserialize)]
    struct AnyLink {
        expires_at_ms: i64,
    }

    let mut links = Vec::new();
    let collect = |record: &_| {
        links.push((
            peek::<AnyLink>(record).map(|link| link.expires_at_ms),
            StoredLink::id_of(record).to_owned(),
        ));
    };
    records
        .for_each_with_prefix::<StoredLink>(user, grant_id, collect)
        .await?;
    links.sort();
    for (_, id) in links.iter().rev().skip(count) {
        records.remove::<StoredLink>(id).await?;
    }
    Ok(())
}
