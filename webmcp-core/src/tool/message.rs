//! The text with which a call is refused. A model reads it, and corrects its call by it.

use std::borrow::Cow;
use std::fmt;

/// Whole sentences that tell an agent why nothing was run, and what to do about it.
#[derive(Debug)]
pub(crate) struct AgentMessage {
    text: Cow<'static, str>,
    /// The arguments at fault, or the places within them.
    locations: Vec<String>,
}

/// What is wrong with a value, worded to follow the value's name, as in "must be a string".
#[derive(Debug)]
pub(crate) struct Cause(Cow<'static, str>);

impl AgentMessage {
    pub(crate) fn new(text: impl Into<Cow<'static, str>>) -> Self {
        Self {
            text: text.into(),
            locations: Vec::new(),
        }
    }

    /// Names the arguments at fault, for the audit log.
    pub(crate) fn about(mut self, locations: impl IntoIterator<Item = impl fmt::Display>) -> Self {
        self.locations
            .extend(locations.into_iter().map(|location| location.to_string()));
        self
    }

    pub(crate) fn locations(&self) -> &[String] {
        &self.locations
    }

    pub(crate) fn invalid_argument(name: impl fmt::Display, cause: impl Into<Cause>) -> Self {
        Self::new(format!("The argument `{name}` {}.", cause.into())).about([name])
    }
}

impl From<AgentMessage> for String {
    fn from(message: AgentMessage) -> Self {
        message.text.into_owned()
    }
}

impl<T: Into<Cow<'static, str>>> From<T> for Cause {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
