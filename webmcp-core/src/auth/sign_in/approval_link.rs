//! Approval by link, for an agent whose host cannot ask the user to confirm a call.
//!
//! The first call stores an approval and gets its link. Once the user has allowed it, the same call
//! uses the approval up and runs.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};

use super::approval::{Approval, MAX_ARGUMENT_BYTES, Verdict, consult};
use super::records::log_store_error;
use super::server::AuthorizationServer;
use crate::call::{Call, DECLINED};
use crate::json::to_vec;
use crate::tool::{SignedIn, ToolResult, ToolSet};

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
        match consult(
            &self.records,
            &call_digest(signed_in, call, tools),
            approval,
        )
        .await
        {
            Ok(Verdict::Allowed { request_id }) => Ok(request_id),
            Ok(Verdict::Revoked) => Err(refuse("The user has revoked this agent's access.")),
            Ok(Verdict::Denied) => Err(ToolResult::error(DECLINED.to_owned())),
            Ok(Verdict::Waiting { approval_id }) => {
                let link = format!("{}?id={approval_id}", self.url_of("/approve"));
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
}

/// Returns the digest by which a repeated call finds its approval. Approvals of format 1 are stored
/// under it, so it must stay as it is.
fn call_digest(signed_in: &SignedIn, call: &Call<'_>, tools: &ToolSet) -> String {
    let context = to_vec(&(&signed_in.grant_id, call.tool.name(), &tools.bound), 128);
    let digest = Sha256::new_with_prefix(context)
        .chain_update(&call.fingerprint)
        .finalize();
    BASE64_URL_SAFE_NO_PAD.encode(&digest[..16])
}
