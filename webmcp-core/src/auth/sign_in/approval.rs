//! The stored approvals of calls, and the rules by which they change.

use std::io;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::records::{
    Loaded, MAX_ATTEMPTS, Records, Stored, keeps_changing, log_store_error, now, peek, seconds,
};
use super::secret::random_id;
use super::stored_grant::StoredGrant;
use crate::call::sign_in::{ApprovalRequest, Verdict};
use crate::json::to_vec;
use crate::seal::random_uuid;

/// How many approvals of one grant may wait for the user, so that an agent cannot fill the store.
const MAX_WAITING: usize = 20;

/// One request for approval. Its grant says which app and which tenant it belongs to.
#[derive(Serialize, Deserialize)]
pub(super) struct Approval {
    /// The id in the link. It is random, except in format 1, where it is the digest of the call.
    pub(super) id: String,
    /// The call's `Idempotency-Key`.
    pub(super) request_id: String,
    pub(super) user: String,
    pub(super) grant_id: String,
    pub(super) tool: String,
    pub(super) title: String,
    pub(super) question: String,
    pub(super) arguments: Vec<Argument>,
    pub(super) state: ApprovalState,
    /// A random id of the repeated call that has got the decision.
    delivered_to: Option<String>,
    /// How many seconds the user has to decide, and the agent then has to call again.
    timeout: i64,
    expires_at: i64,
}

/// One argument on an [`ApprovalPage`](super::ApprovalPage).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Argument {
    /// The argument's name.
    pub name: String,
    /// The argument's value as JSON, with invisible characters written as escapes.
    pub json: String,
}

/// How far an approval has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum ApprovalState {
    /// The user has not decided yet.
    Waiting,
    /// The user has allowed the call, and the agent has yet to repeat it.
    Allowed,
    /// The user has denied the call or has withdrawn their approval, so it does not run.
    Denied,
    /// The user has allowed the call, and the agent has made it.
    Used,
}

impl Stored for Approval {
    const KEY_PREFIX: &str = "approval:";
    const PAGE_LENGTH: u32 = 8;

    fn id(&self) -> &str {
        &self.id
    }

    fn user(&self) -> &str {
        &self.user
    }

    fn expires_at(&self) -> i64 {
        self.expires_at
    }

    fn from_format_1(json: &str) -> serde_json::Result<Self> {
        let mut approval: Self = serde_json::from_str(json)?;
        // Format 1 has this state after a yes and after a no, so the page could not say which.
        if approval.state == ApprovalState::Used {
            approval.expires_at = 0;
        }
        Ok(approval)
    }
}

/// The links of one grant. They are in one record, so that parallel calls can neither exceed the
/// limit nor make two links for the same call.
#[derive(Serialize, Deserialize)]
struct LinkIndex {
    grant_id: String,
    user: String,
    links: Vec<IndexedLink>,
    expires_at: i64,
}

#[derive(Serialize, Deserialize)]
struct IndexedLink {
    call_digest: String,
    approval_id: String,
    /// The link counts towards the limit until this time, which is zero once the user has decided.
    waits_until: i64,
    /// The approval has expired by this time, even if the user decides at the last moment.
    expires_at: i64,
}

impl Stored for LinkIndex {
    const KEY_PREFIX: &str = "approval-index:";

    fn id(&self) -> &str {
        &self.grant_id
    }

    fn user(&self) -> &str {
        &self.user
    }

    fn expires_at(&self) -> i64 {
        self.expires_at
    }
}

impl LinkIndex {
    /// Adds a link, in place of any earlier one for the same call. Returns false if too many wait.
    fn add(&mut self, call_digest: &str, approval: &Approval) -> bool {
        let now = now();
        self.links
            .retain(|link| now < link.expires_at && link.call_digest != call_digest);
        if self
            .links
            .iter()
            .filter(|link| now < link.waits_until)
            .count()
            >= MAX_WAITING
        {
            return false;
        }
        let expires_at = approval.expires_at.saturating_add(approval.timeout);
        self.expires_at = self.expires_at.max(expires_at);
        self.links.push(IndexedLink {
            call_digest: call_digest.to_owned(),
            approval_id: approval.id.clone(),
            waits_until: approval.expires_at,
            expires_at,
        });
        true
    }
}

/// Takes the user's decision on a call if there is one, and otherwise makes sure that a link waits.
pub(super) async fn consult(
    records: &Records,
    request: &ApprovalRequest<'_>,
    page_url: &str,
) -> io::Result<Verdict> {
    let (call_digest, mut new) = (&*call_digest(request), Approval::new(request));
    for _ in 0..MAX_ATTEMPTS {
        let index = records
            .load_even_expired::<LinkIndex>(&new.grant_id)
            .await?;
        let link = index
            .iter()
            .flat_map(|index| &index.value.links)
            .find(|link| link.call_digest == call_digest);
        let id = link.map_or(call_digest, |link| &link.approval_id);
        if let Some(mut loaded) = records.load::<Approval>(id).await? {
            if loaded.value.state == ApprovalState::Waiting {
                return Ok(loaded.value.waiting(page_url));
            }
            if let Some(verdict) = loaded.value.deliver() {
                // If the write fails, the call does not run, so it must not use the approval up.
                if records.save_or_undo(&mut loaded).await? {
                    return Ok(verdict);
                }
                continue;
            }
        } else if let Some(link) = link.filter(|link| now() < link.waits_until) {
            // A parallel call has added this link, and has not stored its approval yet.
            new.id.clone_from(&link.approval_id);
            new.expires_at = link.waits_until;
            return store(records, &new, page_url).await;
        }

        let is_indexed = match index {
            Some(mut index) => {
                if !index.value.add(call_digest, &new) {
                    return Ok(Verdict::TooManyWaiting);
                }
                records.save(&mut index).await?
            }
            None => {
                let mut index = LinkIndex {
                    grant_id: new.grant_id.clone(),
                    user: new.user.clone(),
                    links: Vec::new(),
                    expires_at: 0,
                };
                index.add(call_digest, &new);
                records.insert(&index).await?
            }
        };
        if is_indexed {
            return store(records, &new, page_url).await;
        }
    }
    Err(keeps_changing())
}

async fn store(records: &Records, approval: &Approval, page_url: &str) -> io::Result<Verdict> {
    records.insert(approval).await?;
    // A revocation that came after this call was admitted has not seen the new record.
    if records
        .load::<StoredGrant>(&approval.grant_id)
        .await?
        .is_none()
    {
        remove_approvals(records, &approval.user, &[&approval.grant_id]).await?;
        return Ok(Verdict::Revoked);
    }
    Ok(approval.waiting(page_url))
}

/// Records the user's decision. Returns false if it comes too late or changes nothing.
pub(super) async fn decide(
    records: &Records,
    loaded: &mut Loaded<Approval>,
    is_allowed: bool,
) -> io::Result<bool> {
    if records
        .update(loaded, |approval| approval.decide(is_allowed))
        .await?
        != Some(true)
    {
        return Ok(false);
    }
    let stop_counting = |index: &mut LinkIndex| {
        for link in index
            .links
            .iter_mut()
            .filter(|link| link.approval_id == loaded.value.id)
        {
            link.waits_until = 0;
        }
    };
    let freeing = async {
        if let Some(mut index) = records.load(&loaded.value.grant_id).await? {
            records.update(&mut index, stop_counting).await?;
        }
        Ok(())
    };
    // The decision stands, and its link stops counting when it expires.
    if let Err(error) = freeing.await {
        log_store_error(&error);
    }
    Ok(true)
}

/// Removes the approvals of grants that have ended, in whatever format they are.
pub(super) async fn remove_approvals(
    records: &Records,
    user: &str,
    grant_ids: &[&str],
) -> io::Result<()> {
    #[derive(Deserialize)]
    struct AnyApproval {
        id: String,
        grant_id: String,
    }

    if grant_ids.is_empty() {
        return Ok(());
    }
    let mut ended = Vec::new();
    let collect = |record: &_| {
        ended.extend(
            peek::<AnyApproval>(record).filter(|approval| grant_ids.contains(&&*approval.grant_id)),
        );
    };
    records.for_each::<Approval>(user, collect).await?;
    for approval in ended {
        records.remove::<Approval>(&approval.id).await?;
    }
    for grant_id in grant_ids {
        records.remove::<LinkIndex>(grant_id).await?;
    }
    Ok(())
}

/// Returns the digest by which a repeated call finds its approval. Approvals of format 1 are stored
/// under it, so it must stay as it is.
fn call_digest(request: &ApprovalRequest<'_>) -> String {
    let circumstances = to_vec(&(request.grant_id, request.tool.name(), request.bound), 128);
    let digest = Sha256::new_with_prefix(circumstances)
        .chain_update(request.fingerprint)
        .finalize();
    BASE64_URL_SAFE_NO_PAD.encode(&digest[..16])
}

impl Approval {
    fn new(request: &ApprovalRequest<'_>) -> Self {
        let arguments = request.confirmation.arguments.iter().cloned();
        let timeout = seconds(request.timeout).max(1);
        Self {
            id: random_id(),
            request_id: random_uuid(),
            user: request.user.to_owned(),
            grant_id: request.grant_id.to_owned(),
            tool: request.tool.name().to_owned(),
            title: request.tool.title().to_owned(),
            question: request.confirmation.question.clone(),
            arguments: arguments
                .map(|(name, json)| Argument { name, json })
                .collect(),
            state: ApprovalState::Waiting,
            delivered_to: None,
            timeout,
            expires_at: now().saturating_add(timeout),
        }
    }

    fn waiting(&self, page_url: &str) -> Verdict {
        Verdict::Waiting {
            link: format!("{page_url}?id={}", self.id),
        }
    }

    /// Returns true if the decision changes the state. A yes can be withdrawn until the call runs.
    fn decide(&mut self, is_allowed: bool) -> bool {
        if self.state == ApprovalState::Waiting {
            self.expires_at = now().saturating_add(self.timeout);
        }
        self.state = match (self.state, is_allowed) {
            (ApprovalState::Waiting, true) => ApprovalState::Allowed,
            (ApprovalState::Waiting | ApprovalState::Allowed, false) => ApprovalState::Denied,
            _ => return false,
        };
        true
    }

    /// Gives the agent the decision, once. Returns `None` if the agent has had it, so that its call
    /// needs a new link.
    fn deliver(&mut self) -> Option<Verdict> {
        let verdict = match self.state {
            _ if self.delivered_to.is_some() => return None,
            ApprovalState::Denied => Verdict::Denied,
            ApprovalState::Allowed => {
                self.state = ApprovalState::Used;
                Verdict::Allowed {
                    idempotency_key: self.request_id.clone(),
                }
            }
            ApprovalState::Waiting | ApprovalState::Used => return None,
        };
        self.delivered_to = Some(random_id());
        self.arguments.clear();
        Some(verdict)
    }
}
