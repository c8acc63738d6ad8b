//! The authorization endpoint, which asks the user whether a client may connect.
//!
//! Everything here runs after the user has logged in. A stranger can therefore neither make the
//! server fetch a document nor have it redirect to a client.

use serde::{Deserialize, Serialize};
use url::Url;

use super::form_token::{self, FormContent};
use super::{PageOutcome, invalid_request};
use crate::sign_in::account::Account;
use crate::sign_in::client::{
    ClientMetadata, ReturnKind, document_host, document_url, return_address,
};
use crate::sign_in::grant::{Authorization, StoredGrant};
use crate::sign_in::page::{ConsentPage, ErrorPage, Page};
use crate::sign_in::parameters::Parameters;
use crate::sign_in::records::now;
use crate::sign_in::server::AuthorizationServer;

/// How many grants one user may have in one tenant, so that no user can fill the store.
const MAX_GRANTS: usize = 100;
const MAX_GRANTS_IN_ALL_TENANTS: usize = 1000;
const MAX_STATE_BYTES: usize = 4096;
/// The length of a SHA-256 hash in base64url.
const CHALLENGE_LENGTH: usize = 43;

#[derive(Serialize, Deserialize)]
struct ConsentForm {
    authorization: Authorization,
    state: Option<String>,
}

impl FormContent for ConsentForm {
    const PURPOSE: &str = "consent";
}

/// An error that the client can be told about (RFC 6749, section 4.1.2.1).
struct ClientError {
    code: &'static str,
    description: String,
}

pub(super) async fn show(
    server: &AuthorizationServer,
    account: &Account,
    query: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let client_id = query.required("client_id").map_err(invalid_request)?;
    let client = find_client(server, client_id).await?;
    let requested_uri = query.optional("redirect_uri").map_err(invalid_request)?;
    let redirect_uri = client
        .redirect_uri(requested_uri)
        .map_err(invalid_request)?;
    let state = query.optional("state").map_err(invalid_request)?;
    if state.is_some_and(|state| state.len() > MAX_STATE_BYTES) {
        return Err(invalid_request(format!(
            "the state is over {MAX_STATE_BYTES} bytes long"
        )));
    }
    let code_challenge = match check_request(server, query) {
        Ok(challenge) => challenge,
        Err(error) => return report(server, redirect_uri, state, &error),
    };

    let form = ConsentForm {
        authorization: Authorization {
            client_id: client_id.to_owned(),
            client_name: client.name(),
            redirect_uri: redirect_uri.to_owned(),
            code_challenge: code_challenge.to_owned(),
            resource: server.resource.clone(),
            tenant: server.tenant.clone(),
            scopes: requested_scopes(server, query),
        },
        state: state.map(str::to_owned),
    };
    let address = return_address(redirect_uri);
    Ok(PageOutcome::Show(Page::Consent(ConsentPage {
        app: server.app_name.clone(),
        user: account.name.clone(),
        tenant: server.tenant.decoded(),
        client: client.name(),
        client_host: document_host(client_id),
        return_host: address.host,
        returns_to_device: address.kind == ReturnKind::Loopback,
        has_private_scheme: address.kind == ReturnKind::PrivateScheme,
        scopes: server.describe(&form.authorization.scopes),
        agents_url: server.url_of("/agents"),
        form_token: form_token::seal(server, account, &form).await?,
    })))
}

pub(super) async fn submit(
    server: &AuthorizationServer,
    account: &Account,
    form: &Parameters,
) -> Result<PageOutcome, ErrorPage> {
    let ConsentForm {
        mut authorization,
        state,
    } = form_token::open(server, account, form).await?;
    let redirect_uri = authorization.redirect_uri.clone();
    let return_with = |parameters: &[(&str, &str)]| {
        response_url(server, &redirect_uri, state.as_deref(), parameters).map(PageOutcome::Redirect)
    };
    if form.required("decision").map_err(invalid_request)? != "allow" {
        return return_with(&[
            ("error", "access_denied"),
            ("error_description", "the user denied access"),
        ]);
    }
    authorization
        .scopes
        .retain(|scope| form.all("scope").any(|granted| granted == scope));
    if authorization.scopes.is_empty() {
        return return_with(&[
            ("error", "access_denied"),
            ("error_description", "the user granted no scope"),
        ]);
    }
    let grants = server.records.list::<StoredGrant>(&account.id).await?;
    let in_tenant = grants
        .iter()
        .filter(|grant| grant.authorization.tenant == server.tenant);
    if in_tenant.count() >= MAX_GRANTS || grants.len() >= MAX_GRANTS_IN_ALL_TENANTS {
        let message =
            "You have connected as many agents as you may. Revoke one, and then try again.";
        return Err(
            ErrorPage::new(409, message).with_link("Connected agents", server.url_of("/agents"))
        );
    }
    let (grant, code) = StoredGrant::new(account.id.clone(), authorization, now());
    server.records.insert(&grant).await?;
    return_with(&[("code", &code)])
}

async fn find_client(
    server: &AuthorizationServer,
    client_id: &str,
) -> Result<ClientMetadata, ErrorPage> {
    if let Some(url) = document_url(client_id) {
        return server.documents.get(&url).await.map_err(|cause| {
            tracing::warn!(target: "webmcp", client_id, cause, "a client's metadata document cannot be used; if you trust the client, use `pin_client`");
            ErrorPage::new(400, format!("The agent's metadata document at {url} cannot be used: {cause}."))
        });
    }
    ClientMetadata::from_client_id(client_id, &server.records.sealing_key().await?).ok_or_else(|| {
        ErrorPage::new(400, "This app does not know the agent's client_id. Remove the app from the agent, and add it again.")
    })
}

/// Checks the parameters that do not identify the client, and returns the PKCE challenge.
fn check_request<'a>(
    server: &AuthorizationServer,
    query: &'a Parameters,
) -> Result<&'a str, ClientError> {
    let error = |code, description: &str| ClientError {
        code,
        description: description.to_owned(),
    };
    let required = |name| {
        query
            .required(name)
            .map_err(|cause| error("invalid_request", &cause))
    };
    if required("response_type")? != "code" {
        return Err(error(
            "unsupported_response_type",
            "the response_type must be code",
        ));
    }
    let challenge = required("code_challenge")?.trim_end_matches('=');
    if required("code_challenge_method")? != "S256" || challenge.len() != CHALLENGE_LENGTH {
        return Err(error(
            "invalid_request",
            "the code_challenge must be made with the method S256",
        ));
    }
    if !query
        .all("resource")
        .all(|resource| server.is_own_resource(resource))
    {
        return Err(error(
            "invalid_target",
            &format!("the only resource is {}", server.resource),
        ));
    }
    Ok(challenge)
}

/// Returns the app's scopes that the client asks for, or all of them if it asks for none.
///
/// Other scopes are ignored, because clients add ones such as `offline_access` unasked.
fn requested_scopes(server: &AuthorizationServer, query: &Parameters) -> Vec<String> {
    let all = || server.scopes.iter().map(|scope| scope.name.clone());
    let is_requested = |name: &String| {
        query
            .all("scope")
            .flat_map(|list| list.split([' ', ',']))
            .any(|scope| scope == name)
    };
    let requested: Vec<_> = all().filter(is_requested).collect();
    if requested.is_empty() {
        all().collect()
    } else {
        requested
    }
}

/// Reports an error to a client. Anybody can register a redirect URI, so a redirect to a website
/// without a click would make this endpoint an open redirector (RFC 9700, section 4.11.2).
fn report(
    server: &AuthorizationServer,
    redirect_uri: &str,
    state: Option<&str>,
    error: &ClientError,
) -> Result<PageOutcome, ErrorPage> {
    let parameters = [
        ("error", error.code),
        ("error_description", &error.description),
    ];
    let url = response_url(server, redirect_uri, state, &parameters)?;
    // Only a loopback URI may use `http`.
    if url.starts_with("http:") {
        return Ok(PageOutcome::Redirect(url));
    }
    let text = format!("Return to {}", return_address(redirect_uri).host);
    Err(invalid_request(&error.description).with_link(text, url))
}

fn response_url(
    server: &AuthorizationServer,
    redirect_uri: &str,
    state: Option<&str>,
    parameters: &[(&str, &str)],
) -> Result<String, ErrorPage> {
    let mut url = Url::parse(redirect_uri).map_err(invalid_request)?;
    url.query_pairs_mut()
        .extend_pairs(parameters)
        .extend_pairs(state.map(|state| ("state", state)))
        .append_pair("iss", &server.issuer);
    Ok(url.into())
}
