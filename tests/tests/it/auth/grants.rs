//! What an app can do with `Grants` for all of its users.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::time::Duration;

use serde_json::json;
use webmcp_axum::routing::get;
use webmcp_axum::sign_in::{Account, Grant, Grants, MemoryStore, SignIn, UserCredentials};
use webmcp_axum::{Caller, Finished, Router, Tool, WebMcp};

const DAY: Duration = Duration::from_secs(86_400);

fn app(public_url: &str, store: MemoryStore) -> Finished {
    let sign_in = SignIn::new(public_url, store)
        .login_page("/login")
        .user(async || Account::new("ann"))
        .act_as(async |_| UserCredentials::new());
    let webmcp = WebMcp::new()
        .mcp("/{org}/mcp")
        .tenant_in_credentials()
        .behind_auth()
        .sign_in(sign_in)
        .tool(Tool::request("ping", "GET /api/v1/ping").description("Pings."));
    webmcp_axum::finish(
        Router::new()
            .route("/api/v1/ping", get("pong"))
            .webmcp(webmcp),
    )
    .unwrap()
}

async fn everyone(grants: &Grants) -> Vec<Grant> {
    let (mut all, mut next) = (Vec::new(), None::<String>);
    loop {
        let page = grants.list_everyone(next.as_deref()).await.unwrap();
        assert!(page.grants.len() <= 256);
        all.extend(page.grants);
        next = page.next;
        if next.is_none() {
            return all;
        }
    }
}

#[tokio::test]
async fn grants_are_listed_and_revoked_by_client_by_tenant_and_all_at_once() {
    let store = MemoryStore::new();
    let _apps = ["https://a.example", "https://b.example"].map(|url| app(url, store.clone()));
    let unsure = Grants::new(store);
    assert!(unsure.revoke_everyone().await.is_err());
    let [ours, theirs] = ["a", "b"].map(|host| {
        unsure
            .clone()
            .for_endpoint(&format!("https://{host}.example/{{org}}/mcp"))
    });
    let within = |grants: &Grants, org: &str| grants.clone().in_tenant("org", org);
    for number in 0..600 {
        let (org, name) = (
            ["acme", "big co"][number % 2],
            ["Backup", "Report", "Sync"][number % 3],
        );
        let user = format!("user-{}", number % 7);
        within(&ours, org)
            .issue(&user, name, ["read"], DAY)
            .await
            .unwrap();
    }
    within(&theirs, "acme")
        .issue("user-1", "Backup", ["read"], DAY)
        .await
        .unwrap();

    let misspelt = unsure.for_endpoint("https://a.example/mcp");
    assert_eq!(
        misspelt.erase("user-1").await.unwrap_err().kind(),
        ErrorKind::NotFound
    );
    assert!(misspelt.revoke_everyone().await.is_err());
    assert!(
        ours.clone()
            .in_tenant("tenant", "acme")
            .revoke_everyone()
            .await
            .is_err()
    );

    let ids: BTreeSet<_> = everyone(&ours)
        .await
        .into_iter()
        .map(|grant| grant.id)
        .collect();
    assert_eq!(ids.len(), 600);
    let backups = within(&ours, "big co").of_client("Backup");
    let listed = everyone(&backups).await;
    assert!(
        listed
            .iter()
            .all(|grant| grant.client == "Backup" && grant.tenant["org"] == "big co")
    );
    assert_eq!(
        (listed.len(), backups.revoke_everyone().await.unwrap()),
        (100, 100)
    );
    assert_eq!(within(&ours, "acme").revoke_everyone().await.unwrap(), 300);
    assert_eq!(ours.revoke_everyone().await.unwrap(), 200);
    assert_eq!(
        (everyone(&ours).await.len(), everyone(&theirs).await.len()),
        (0, 1)
    );
}

#[tokio::test]
async fn an_issued_token_holds_only_in_its_tenant_and_a_wrong_one_is_refused() {
    let store = MemoryStore::new();
    let app = app("https://a.example", store.clone());
    let grants = Grants::new(store);
    let in_acme = grants.clone().in_tenant("org", "acme");
    let token = in_acme.issue("ann", "Backup", ["read"], DAY).await.unwrap();
    for (org, is_error) in [("acme", false), ("globex", true)] {
        let caller = Caller::new()
            .path_parameter("org", org)
            .header("Authorization", format!("Bearer {token}"));
        assert_eq!(
            app.call_tool("ping", json!({}), &caller).await.is_error(),
            is_error
        );
    }
    for (issuing, cause) in [
        (grants.issue("ann", "Backup", ["read"], DAY), "in_tenant"),
        (
            in_acme.issue("ann", "Backup", ["raed"], DAY),
            "no scope `raed`",
        ),
        (in_acme.issue("ann", " ", ["read"], DAY), "name"),
        (in_acme.issue("", "Backup", ["read"], DAY), "a user"),
        (
            in_acme.issue("ann", "Backup", ["read"], Duration::ZERO),
            "lifetime",
        ),
    ] {
        let error = issuing.await.unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidInput && error.to_string().contains(cause),
            "{error}"
        );
    }
    in_acme
        .issue("ann", "For ever", ["read"], Duration::MAX)
        .await
        .unwrap();
}
