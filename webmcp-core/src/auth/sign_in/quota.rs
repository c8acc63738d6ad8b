//! Limits the number of one user's grants, so that no user can fill the store.
//!
//! A request first adds its grant, and then ends any that are too many. The last of several parallel
//! requests sees all of their grants, so the limits hold for those too.

use std::io;

use super::server::AuthorizationServer;
use super::stored_grant::StoredGrant;
use crate::call::event::SignInReason;

/// How many connected grants a user may have in one tenant, and in all tenants together.
const MAX_IN_TENANT: usize = 100;
const MAX_IN_ALL_TENANTS: usize = 1000;
/// How many of a user's grants may wait for their code to be exchanged.
const MAX_UNCONNECTED: usize = 100;

/// Ends the user's oldest unused codes if there are too many.
pub(super) async fn limit_codes(server: &AuthorizationServer, user: &str) -> io::Result<()> {
    let mut grants = server.grants.readable(user).await?;
    grants.retain(|grant| !grant.is_connected());
    grants.sort_by_key(|grant| std::cmp::Reverse(grant.created_at_ms));
    for grant in grants.iter().skip(MAX_UNCONNECTED) {
        server.grants.end(grant, SignInReason::Limit).await?;
    }
    Ok(())
}

/// Ends connected grants to make room for the user's newest ones.
pub(super) async fn limit_grants(server: &AuthorizationServer, user: &str) -> io::Result<()> {
    let mut grants = server.grants.readable(user).await?;
    // A token that the app has issued is never ended to make room.
    grants.retain(|grant| grant.is_connected() && !grant.is_issued);
    let (mut in_tenant, mut all): (Vec<_>, Vec<_>) = grants
        .into_iter()
        .partition(|grant| grant.authorization.tenant == server.tenant);
    let mut excess = take_excess(&mut in_tenant, MAX_IN_TENANT);
    all.extend(in_tenant);
    excess.extend(take_excess(&mut all, MAX_IN_ALL_TENANTS));
    for grant in &excess {
        server.grants.end(grant, SignInReason::Limit).await?;
    }
    Ok(())
}

/// Takes out one grant for each that has connected beyond the limit: the longest-unused grant of the
/// same client, or else of any client.
///
/// The choice does not depend on which request makes it, so parallel requests end the same grants.
fn take_excess(grants: &mut Vec<StoredGrant>, limit: usize) -> Vec<StoredGrant> {
    grants.sort_by(|a, b| (a.connected_at_ms, &a.id).cmp(&(b.connected_at_ms, &b.id)));
    let mut excess = Vec::new();
    for newcomer in grants.split_off(limit.min(grants.len())) {
        let longest_unused = grants.iter().enumerate().min_by_key(|(_, grant)| {
            let is_other_client = grant.authorization.client_id != newcomer.authorization.client_id;
            (
                is_other_client,
                grant.last_used_at_ms.or(grant.connected_at_ms),
            )
        });
        if let Some((position, _)) = longest_unused {
            excess.push(grants.remove(position));
        }
        grants.push(newcomer);
    }
    excess
}
