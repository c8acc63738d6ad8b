//! The first half of a call: from a tool and its arguments to an HTTP request.

use super::arguments::Arguments;
use super::confirmation::{self, Confirmation};
use super::context::Context;
use super::linking::Linking;
use super::log::CallLog;
use super::request::{self, ToolRequest};
use super::response::ReadOptions;
use super::search::{find, relayed_call};
use crate::tool::AgentMessage;
use crate::tool::{Tool, ToolKind, ToolResult};

/// The result of [`prepare()`].
pub(crate) enum Prepared<'a> {
    /// A request must be sent. [`run`](super::run()) does that.
    Call(Box<Call>),
    /// The call needs no request: it was refused, or it is a search or a fixed text.
    Finished(ToolResult),
    /// The caller lacks this scope, which the tool needs.
    MissingScope(&'a str),
}

/// Returns the error for a call that needs a scope which the caller lacks.
pub(crate) fn missing_scope_result(scope: &str) -> ToolResult {
    let text = format!(
        "This call needs the scope `{scope}`, which the user has not granted, so nothing was run. \
         The user can grant it by signing in again."
    );
    ToolResult::error(text).with_status(403)
}

/// A call that is ready to run. It does not borrow from its arguments, so a large message can be
/// freed.
pub(crate) struct Call {
    pub(crate) tool: Tool,
    /// The request to send. It is `None` when a page has sent the request itself.
    pub(crate) request: Option<ToolRequest>,
    pub(crate) read_options: ReadOptions,
    /// The question that the user must say yes to first.
    pub(crate) confirmation: Option<Confirmation>,
    /// If the tool asks the user, these bytes tell this call from one with other arguments.
    pub(crate) fingerprint: Vec<u8>,
    pub(crate) link: Linking,
    pub(crate) log: CallLog,
}

impl Call {
    /// Returns a copy whose log has not [started](CallLog::start).
    pub(crate) fn for_next_round(&self) -> Box<Self> {
        Box::new(Self {
            tool: self.tool.clone(),
            request: self.request.clone(),
            read_options: self.read_options.clone(),
            confirmation: self.confirmation.clone(),
            fingerprint: self.fingerprint.clone(),
            link: self.link.clone(),
            log: self.log.for_next_round(),
        })
    }
}

/// Checks a call's arguments, applies the caller's bindings, and builds the request.
pub(crate) fn prepare<'a>(
    context: &'a Context,
    tool: &'a Tool,
    arguments: &Arguments<'_>,
    mut log: CallLog,
) -> Prepared<'a> {
    if let Some(Ok((found, json))) = relayed_call(context, tool, arguments) {
        return match Arguments::parse(&json) {
            Ok(arguments) => prepare(context, found, &arguments, log),
            Err(message) => {
                log.set_tool(found);
                Prepared::Finished(log.refuse_arguments(message))
            }
        };
    }
    log.set_tool(tool);
    if let Some(scope) = context.missing_scope(tool) {
        log.refuse_scope();
        return Prepared::MissingScope(scope);
    }
    let ToolKind::Request(plan) = &tool.0.kind else {
        return Prepared::Finished(
            match local_text(context, tool, arguments).map(ToolResult::of_text) {
                Ok(result) => {
                    log.set_result(&result, &[]);
                    result
                }
                Err(message) => log.refuse_arguments(message),
            },
        );
    };
    let limit = context.config.limits.request_bytes;
    let (request, read_options) = match request::build(plan, &context.bound, arguments, limit) {
        Ok(built) => built,
        Err(message) => return Prepared::Finished(log.refuse_arguments(message)),
    };
    let link = match Linking::of(
        context,
        tool,
        &request,
        arguments,
        &read_options.type_errors,
        &log,
    ) {
        Ok(link) => link,
        Err(message) => return Prepared::Finished(log.refuse_arguments(message)),
    };
    let question = plan
        .confirmation
        .as_ref()
        .filter(|_| !context.tools.choices.waives_confirmation);
    Prepared::Call(Box::new(Call {
        tool: tool.clone(),
        request: Some(request),
        read_options,
        confirmation: question
            .map(|question| confirmation::build(tool, question, &context.bound, arguments)),
        fingerprint: if plan.asks() {
            arguments.canonical().into_bytes()
        } else {
            Vec::new()
        },
        link,
        log,
    }))
}

/// Returns the text of a tool that has no route, or why there is none.
fn local_text(
    context: &Context,
    tool: &Tool,
    arguments: &Arguments<'_>,
) -> Result<String, AgentMessage> {
    if let Some(search) = context
        .tools
        .search()
        .filter(|search| tool.is(&search.find))
    {
        return find(context, search, arguments);
    }
    if let Some(Err(message)) = relayed_call(context, tool, arguments) {
        return Err(message);
    }
    let ToolKind::Static { text, takes } = &tool.0.kind else {
        return Err(AgentMessage::new("This tool runs only in a page."));
    };
    if let Some(names) = takes {
        arguments.check(names.iter().map(String::as_str), &[])?;
    }
    Ok(text.clone())
}
