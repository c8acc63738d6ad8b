//! The builder options that change how a call runs.

use super::ToolBuilder;
use crate::tool::Task;

#[derive(Debug, Clone, Default, Hash)]
pub(crate) struct CallOptions {
    pub(crate) redirect_is_success: bool,
    pub(crate) sets_no_cookies: bool,
    pub(crate) confirmation: Option<String>,
    pub(crate) task: Option<Task>,
}

impl ToolBuilder {
    /// Treats a redirect as success, which is common after a form post. The redirect is not
    /// followed.
    ///
    /// The result contains the status and the `Location` header. Note that a redirect to your login
    /// page also counts as success.
    pub fn redirect_is_success(mut self, value: bool) -> Self {
        self.calls.redirect_is_success = value;
        self
    }

    /// Asks the user this question, and runs the route only if they agree. `{name}` in the question
    /// is replaced with the value of that argument.
    ///
    /// The user also sees the tool's title and arguments, so the question may be empty.
    /// Confirmation protects against a model's mistakes, not against a hostile client. It also
    /// makes the tool `consequential` by default.
    #[cfg(feature = "ask")]
    pub fn confirm(mut self, question: impl Into<String>) -> Self {
        self.calls.confirmation = Some(question.into());
        self.listing.hints.consequential.get_or_insert(true);
        self
    }

    /// Declares that the route starts a job and answers 202 with its `Location`.
    ///
    /// A client that supports MCP tasks then waits for the job. Any other agent is told which tool
    /// reports on it. The app needs a `state_secret`, and the tool has no output schema.
    #[cfg(feature = "ask")]
    pub fn task(mut self, task: Task) -> Self {
        self.calls.task = Some(task);
        self
    }

    /// Declares that the route never sets a cookie, so that its progress is sent at once even when
    /// cookies are enabled.
    ///
    /// Otherwise the response waits for the route's headers, because a cookie cannot be passed on
    /// once the response has started. It waits for at most five times `keep_alive`, which is 25
    /// seconds by default.
    pub fn sets_no_cookies(mut self, value: bool) -> Self {
        self.calls.sets_no_cookies = value;
        self
    }
}
