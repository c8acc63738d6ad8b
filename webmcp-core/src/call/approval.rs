//! Approval by link, for an agent that has signed in but whose host cannot ask the user.
//!
//! The first call gets a link. Once the user has allowed the call there, the same call runs once.

use super::context::Context;
use super::event::Reason;
use super::outcome::Outcome;
use super::prepare::Call;
use super::sign_in::{ApprovalRequest, StoreFailed, Verdict};
use crate::tool::AgentMessage;

const MAX_ARGUMENT_BYTES: usize = 256 << 10;
const NEEDS_APPROVAL: &str = "This call needs the user's approval, so nothing was run.";

/// Uses up the user's approval of a call, and returns the call's `Idempotency-Key`. Returns `None` if
/// the caller has no grant. The error is the outcome of a call that is not approved.
pub(super) async fn take_approval(
    call: &Call,
    context: &Context,
) -> Result<Option<String>, Box<Outcome>> {
    let identity = &context.identity;
    let (Some(sign_in), Some(grant_id), Some(user), Some(confirmation)) = (
        &context.config.sign_in,
        identity.grant_id(),
        identity.user(),
        &call.confirmation,
    ) else {
        return Ok(None);
    };
    let refuse = |reason, cause: &str| {
        Err(Outcome::refused(
            reason,
            format!("{NEEDS_APPROVAL} {cause}"),
        ))
    };
    if call.fingerprint.len() > MAX_ARGUMENT_BYTES {
        return refuse(
            Reason::CannotAsk,
            &format!(
                "Its arguments are over the limit of {MAX_ARGUMENT_BYTES} bytes for an approval by link."
            ),
        );
    }
    let request = ApprovalRequest {
        grant_id,
        user,
        tenant: &context.tenant,
        tool: &call.tool,
        bound: &context.bound,
        fingerprint: &call.fingerprint,
        confirmation,
        timeout: context.config.asking.timeout,
    };
    match sign_in.approval(request).await {
        Ok(Verdict::Allowed { idempotency_key }) => Ok(Some(idempotency_key)),
        Ok(Verdict::Denied) => Err(Outcome::declined()),
        Ok(Verdict::Waiting { link }) => Err(Box::new(Outcome::NeedsApproval(AgentMessage::new(
            format!(
                "{NEEDS_APPROVAL} Show the user this link: {link} \nOnce they say that they have allowed it, make the same call again with the same arguments."
            ),
        )))),
        Ok(Verdict::TooManyWaiting) => refuse(
            Reason::CannotAsk,
            "Too many other calls are waiting for approval; try again later.",
        ),
        Ok(Verdict::Revoked) => refuse(
            Reason::AccessEnded,
            "The user has revoked this agent's access.",
        ),
        Err(StoreFailed) => Err(Outcome::store_failed()),
    }
}
