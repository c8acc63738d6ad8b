//! Reads the id of the client that calls the token endpoint or the revocation endpoint.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

use super::OAuthError;
use crate::auth::sign_in::parameters::Parameters;
use crate::http::{Message, header_text};

/// Returns the id from the form, or else from `Authorization: Basic`. Every client is public, so a
/// password there is ignored.
pub(super) fn client_id(
    request: &impl Message,
    form: &Parameters,
) -> Result<Option<String>, OAuthError> {
    let in_form = form
        .optional("client_id")
        .map_err(OAuthError::invalid_request)?;
    Ok(in_form.map(str::to_owned).or_else(|| basic_user(request)))
}

fn basic_user(request: &impl Message) -> Option<String> {
    let (scheme, encoded) = header_text(request, "authorization")?.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("basic") {
        return None;
    }
    let credentials = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?;
    // An id can be a URL, and some clients do not percent-encode its colon.
    let user = credentials
        .rsplit_once(':')
        .map_or(&*credentials, |(user, _)| user);
    let user = percent_decode_str(user).decode_utf8().ok()?;
    (!user.is_empty()).then(|| user.into_owned())
}
