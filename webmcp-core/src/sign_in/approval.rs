//! Approval by link, for an agent whose host cannot ask the user to confirm a call.
//!
//! The first call stores an approval and gets its link. Once the user has allowed it, the same call
//! uses the approval up and runs.

use std::io;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::page::{ApprovalState, Argument};
use super::records::{Stored, log_store_error, now, seconds};
use super::server::AuthorizationServer;
use crate::call::{Call, DECLINED};
use crate::http::json::to_vec;
use crate::http::tenant::Tenant;
use crate::tool::{SignedIn, ToolResult, ToolSet};

const MAX_ARGUMENT_BYTES: usize = 256 << 10;
/// How many approvals of one grant may wait for the user, so that an agent cannot fill the store.
const MAX_WAITING: usize = 20;
/// How often a call tries to change an approval that other requests keep changing.
const MAX_ATTEMPTS: usize = 16;

#[derive(Serialize, Deserialize)]
pub(super) struct Approval {
    /// A digest of the grant and the call, by which a repeated call finds its approval.
    id: String,
    /// A random id for this one request. It becomes the call's `Idempotency-Key`.
    pub(super) request_id: String,
    pub(super) user: String,
    #[serde(default, skip_serializing_if = "Tenant::is_empty")]
    pub(super) tenant: Tenant,
    grant_id: String,
    pub(super) client: String,
    pub(super) tool: String,
    pub(super) title: String,
    pub(super) question: String,
    pub(super) arguments: Vec<Argument>,
    pub(super) state: ApprovalState,
    /// How many seconds the user has to decide, and the agent then has to call again.
    pub(super) timeout: i64,
    pub(super) expires_at: i64,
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
}

enum Verdict {
    Allowed(String),
    Denied,
    Waiting,
    TooManyWaiting,
}

impl AuthorizationServer {
    /// Uses up the user's approval of this call, and returns its id. The error is the result for a
    /// call that has none, and usually holds the link.
    pub(crate) async fn take_approval(
        &self,
        signed_in: &SignedIn,
        call: &mut Call<'_>,
        tools: &ToolSet,
    ) -> Result<String, ToolResult> {
        let refuse = |cause: &str| {
            ToolResult::error(format!(
                "This call needs the user's approval, so nothing was run. {cause}"
            ))
        };
        let Some(approval) = Approval::new(signed_in, call, tools) else {
            return Err(refuse(&format!(
                "Its arguments are over the limit of {MAX_ARGUMENT_BYTES} bytes for an approval by link."
            )));
        };
        let link = format!("{}?id={}", self.url_of("/approve"), approval.id);
        match self.consult(approval).await {
            Ok(Verdict::Allowed(request_id)) => Ok(request_id),
            Ok(Verdict::Denied) => Err(ToolResult::error(DECLINED.to_owned())),
            Ok(Verdict::Waiting) => {
                call.log.set_outcome("asked");
                Err(refuse(&format!(
                    "Show the user this link: {link} \nOnce they say that they have allowed it, make the same call again with the same arguments."
                )))
            }
            Ok(Verdict::TooManyWaiting) => Err(refuse(
                "Too many other calls are waiting for approval; try again later.",
            )),
            Err(error) => {
                log_store_error(&error);
                Err(refuse(
                    "Approvals are not available at the moment; try again later.",
                ))
            }
        }
    }

    /// Takes the user's decision if there is one, and otherwise makes sure that an approval waits.
    async fn consult(&self, new: Approval) -> io::Result<Verdict> {
        for _ in 0..MAX_ATTEMPTS {
            let loaded = self.records.load_even_expired::<Approval>(&new.id).await?;
            let state = loaded
                .as_ref()
                .filter(|loaded| now() < loaded.value.expires_at)
                .map(|loaded| loaded.value.state);
            match (loaded, state) {
                (_, Some(ApprovalState::Waiting)) => return Ok(Verdict::Waiting),
                (
                    Some(mut loaded),
                    Some(decision @ (ApprovalState::Allowed | ApprovalState::Denied)),
                ) => {
                    // The record is changed and not removed, because only a change can tell that it
                    // is still the one that was read.
                    loaded.value.state = ApprovalState::Used;
                    loaded.value.arguments.clear();
                    if self.records.save(&loaded).await? {
                        return Ok(match decision {
                            ApprovalState::Allowed => Verdict::Allowed(loaded.value.request_id),
                            _ => Verdict::Denied,
                        });
                    }
                }
                (loaded, _) => {
                    let others = self.records.list::<Approval>(&new.user).await?;
                    let is_waiting = |other: &&Approval| {
                        other.grant_id == new.grant_id && other.state == ApprovalState::Waiting
                    };
                    if others.iter().filter(is_waiting).count() >= MAX_WAITING {
                        return Ok(Verdict::TooManyWaiting);
                    }
                    let is_stored = match &loaded {
                        Some(loaded) => self.records.replace(loaded, &new).await?,
                        None => self.records.insert(&new).await?,
                    };
                    if is_stored {
                        return Ok(Verdict::Waiting);
                    }
                }
            }
        }
        Err(io::Error::other("an approval keeps changing"))
    }
}

impl Approval {
    /// Returns `None` if the call's arguments are too large to store.
    fn new(signed_in: &SignedIn, call: &Call<'_>, tools: &ToolSet) -> Option<Self> {
        let (confirmation, asking) = (call.confirmation.as_ref()?, &tools.config().asking);
        if call.fingerprint.len() > MAX_ARGUMENT_BYTES {
            return None;
        }
        // The grant's id is random, so nobody else can work the link out.
        let context = to_vec(&(&signed_in.grant_id, call.tool.name(), &tools.bound), 128);
        let digest = Sha256::digest([&context[..], &call.fingerprint].concat());
        let arguments = confirmation.arguments.iter().map(|(name, json)| Argument {
            name: name.clone(),
            json: make_visible(json),
        });
        let timeout = seconds(asking.timeout).max(1);
        Some(Self {
            id: BASE64_URL_SAFE_NO_PAD.encode(&digest[..16]),
            request_id: asking.key.as_ref()?.random_id(),
            user: signed_in.user.clone(),
            tenant: tools.tenant.clone(),
            grant_id: signed_in.grant_id.clone(),
            client: signed_in.client.clone(),
            tool: call.tool.name().to_owned(),
            title: call.tool.title().to_owned(),
            question: confirmation.question.clone(),
            arguments: arguments.collect(),
            state: ApprovalState::Waiting,
            timeout,
            expires_at: now().saturating_add(timeout),
        })
    }
}

/// Writes the characters that a page would hide, or that would reorder its text, as escapes.
fn make_visible(json: &str) -> String {
    let is_invisible = |character: char| {
        character.is_control()
            || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
    };
    let mut visible = String::with_capacity(json.len());
    for character in json.chars() {
        if is_invisible(character) {
            visible.extend(character.escape_unicode());
        } else {
            visible.push(character);
        }
    }
    visible
}
