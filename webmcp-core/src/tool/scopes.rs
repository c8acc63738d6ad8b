//! The OAuth scope that each tool needs.

use super::Tool;

/// The scopes of the tools that do not name their own.
#[derive(Debug, Clone)]
pub(crate) struct DefaultScopes {
    pub(crate) read: String,
    pub(crate) write: String,
    /// Whether the app's tokens have these scopes, so that clients are told about them.
    pub(crate) are_published: bool,
}

impl Default for DefaultScopes {
    fn default() -> Self {
        Self {
            read: "read".to_owned(),
            write: "write".to_owned(),
            are_published: false,
        }
    }
}

impl DefaultScopes {
    pub(crate) fn of<'a>(&'a self, tool: &'a Tool) -> &'a str {
        match &tool.0.scope {
            Some(scope) => scope,
            None if tool.hints().read_only => &self.read,
            None => &self.write,
        }
    }
}

/// Returns an error if `name` cannot stand in a list of scopes or in a challenge.
pub(crate) fn check_scope(name: &str) -> Result<(), String> {
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !b"\"\\,".contains(&byte);
    if name.is_empty() || !name.bytes().all(is_allowed) {
        return Err(format!(
            "invalid scope {name:?}; write one name in ASCII with no spaces, commas, quotes or backslashes, such as \"notes:admin\""
        ));
    }
    Ok(())
}
