//! Describes the route with which an app checks a name and a password.

use serde_json::{Value, json};

use crate::http::header::{is_header_name, is_sendable};
use crate::http::media::JSON;

/// The app's own login route, which takes a POST with a name and a password. Pass it to `SignIn::login_route`.
///
/// webmcp sends the route what the user has typed, through all of the app's middleware. It then gives the cookies and
/// the token from the route's response to the `user` handler, and the user is logged in only if that handler accepts them.
///
/// ```
/// use webmcp_axum::sign_in::LoginRoute;
///
/// // Sends `{"user": {"email": .., "password": ..}}`, and expects `{"user": {"token": ..}}`.
/// let route = LoginRoute::json("/api/users/login", "user.email", "user.password").token("user.token");
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct LoginRoute {
    pub(crate) path: String,
    is_json: bool,
    name_field: String,
    password_field: String,
    token_field: Option<String>,
    token_header: String,
    token_prefix: String,
}

impl LoginRoute {
    /// Describes a route that takes JSON with these two fields. A dot in a field's name means a nested object. `path`
    /// is the route's full path.
    pub fn json(
        path: impl Into<String>,
        name_field: impl Into<String>,
        password_field: impl Into<String>,
    ) -> Self {
        Self {
            path: path.into(),
            is_json: true,
            name_field: name_field.into(),
            password_field: password_field.into(),
            token_field: None,
            token_header: "authorization".to_owned(),
            token_prefix: "Bearer ".to_owned(),
        }
    }

    /// Describes a route that takes a URL-encoded form with these two fields.
    pub fn form(
        path: impl Into<String>,
        name_field: impl Into<String>,
        password_field: impl Into<String>,
    ) -> Self {
        Self {
            is_json: false,
            ..Self::json(path, name_field, password_field)
        }
    }

    /// Names the field of the route's JSON response that holds the user's token. Pass `""` if the whole body is the
    /// token. A route that sets a cookie needs no token.
    pub fn token(mut self, field: impl Into<String>) -> Self {
        self.token_field = Some(field.into());
        self
    }

    /// Sets the header in which the app expects that token, and the text in front of it. The default is
    /// `("Authorization", "Bearer ")`.
    pub fn token_header(mut self, name: impl AsRef<str>, prefix: impl Into<String>) -> Self {
        (self.token_header, self.token_prefix) =
            (name.as_ref().to_ascii_lowercase(), prefix.into());
        self
    }

    /// Returns an error if no request could be made from this description.
    pub(crate) fn check(&self) -> Result<(), String> {
        let is_within =
            |one: &str, other: &str| format!("{one}.").starts_with(&format!("{other}."));
        let (name, password) = (&self.name_field, &self.password_field);
        if name.is_empty()
            || password.is_empty()
            || is_within(name, password)
            || is_within(password, name)
        {
            return Err(
                "`LoginRoute` needs two different fields for the name and the password".to_owned(),
            );
        }
        if !is_header_name(&self.token_header) {
            return Err(format!(
                "`token_header(\"{}\", ..)` is not a header name",
                self.token_header
            ));
        }
        Ok(())
    }

    pub(super) fn wants_email(&self) -> bool {
        self.name_field.to_ascii_lowercase().contains("mail")
    }

    /// Returns the media type and the body of a request to the route.
    pub(super) fn body(&self, name: &str, password: &str) -> (&'static str, String) {
        let fields = [(&self.name_field, name), (&self.password_field, password)];
        if !self.is_json {
            let form = form_urlencoded::Serializer::new(String::new())
                .extend_pairs(fields)
                .finish();
            return ("application/x-www-form-urlencoded", form);
        }
        let mut body = json!({});
        for (path, value) in fields {
            *path
                .split('.')
                .fold(&mut body, |object, key| &mut object[key]) = value.into();
        }
        (JSON, body.to_string())
    }

    /// Returns the header with the token in a response's body, if there is one.
    pub(super) fn credential(&self, body: &[u8]) -> Option<(&str, String)> {
        let token = match (
            self.token_field.as_deref()?,
            serde_json::from_slice::<Value>(body),
        ) {
            ("", Ok(Value::String(token))) => token,
            ("", _) => str::from_utf8(body).ok()?.trim().to_owned(),
            (path, json) => path
                .split('.')
                .fold(&json.ok()?, |object, key| &object[key])
                .as_str()?
                .to_owned(),
        };
        is_sendable(&token).then(|| (&*self.token_header, format!("{}{token}", self.token_prefix)))
    }
}
