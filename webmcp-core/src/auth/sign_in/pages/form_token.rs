//! The hidden field that ties a form to its page, its user and what the user was shown.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::visitor::Visitor;
use crate::auth::sign_in::page_content::ErrorPage;
use crate::auth::sign_in::parameters::Parameters;
use crate::auth::sign_in::records::now;
use crate::auth::sign_in::server::AuthorizationServer;
use crate::json::to_vec;

/// How many seconds a user has to send a form.
pub(super) const LIFETIME: i64 = 30 * 60;

/// What a form is about. It is sealed into the form's token.
pub(super) trait FormContent: Serialize + DeserializeOwned {
    /// The name that keeps one page's token from working on another page.
    const PURPOSE: &str;
}

#[derive(Serialize, Deserialize)]
struct Sealed<T> {
    expires_at: i64,
    content: T,
}

pub(super) async fn seal<T: FormContent>(
    server: &AuthorizationServer,
    visitor: &Visitor,
    content: &T,
) -> Result<String, ErrorPage> {
    let json = to_vec(
        &Sealed {
            expires_at: now() + LIFETIME,
            content,
        },
        512,
    );
    let key = server.records.sealing_key().await?;
    key.seal(&json, &binding::<T>(server, visitor))
        .ok_or_else(|| ErrorPage::new(500, "The form could not be created."))
}

/// Returns the content of a form that this server has shown to this user.
pub(super) async fn open<T: FormContent>(
    server: &AuthorizationServer,
    visitor: &Visitor,
    form: &Parameters,
) -> Result<T, ErrorPage> {
    open_token(
        server,
        visitor,
        form.required("form_token").unwrap_or_default(),
    )
    .await
}

pub(super) async fn open_token<T: FormContent>(
    server: &AuthorizationServer,
    visitor: &Visitor,
    token: &str,
) -> Result<T, ErrorPage> {
    let key = server.records.sealing_key().await?;
    let opened = key
        .open(token, &binding::<T>(server, visitor))
        .and_then(|json| serde_json::from_slice::<Sealed<T>>(&json).ok());
    match opened {
        Some(sealed) if now() < sealed.expires_at => Ok(sealed.content),
        Some(_) => Err(ErrorPage::new(
            400,
            "This form has expired, so nothing was changed. Go back and reload the page.",
        )),
        None => Err(visitor.wrong_user(
            403,
            "This form was altered or was shown to another user, so nothing was changed. Go back and reload the page.",
        )),
    }
}

fn binding<T: FormContent>(server: &AuthorizationServer, visitor: &Visitor) -> Vec<u8> {
    to_vec(&(T::PURPOSE, &server.resource, &visitor.account.id), 128)
}
