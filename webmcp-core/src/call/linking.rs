//! Decides whether a call's file goes by link.

use super::arguments::Arguments;
use super::context::Context;
use super::log::CallLog;
use super::request::ToolRequest;
use crate::tool::{AgentMessage, Tool};

const MAX_ARGUMENT_BYTES: usize = 64 << 10;

/// What a call has to do with links. A text in here is the call's arguments.
#[derive(Clone)]
pub(crate) enum Linking {
    Never,
    /// The agent has asked for a link to upload a file to.
    Upload(String),
    DownloadIfLarge(String),
    /// The call is the use of a download link, so a file in its response is left unread.
    #[cfg_attr(not(feature = "sign-in"), expect(dead_code))]
    Downloading,
}

impl Linking {
    /// The error says why the agent cannot have the upload link that it asks for.
    pub(super) fn of(
        context: &Context,
        tool: &Tool,
        request: &ToolRequest,
        arguments: &Arguments<'_>,
        type_errors: &[String],
        log: &CallLog,
    ) -> Result<Self, AgentMessage> {
        let to_store = || Some(arguments.to_json()).filter(|json| json.len() <= MAX_ARGUMENT_BYTES);
        if let Some(argument) = request.upload_argument() {
            let refuse = |cause: String| AgentMessage::invalid_argument(&argument.name, cause);
            if !context.has_links() {
                return Err(refuse(
                    "cannot have `upload`, which works only if the app has `sign_in` and the agent has signed in. Give `text` or `base64`".to_owned(),
                ));
            }
            // The route would refuse these only after the whole file had been sent.
            if !type_errors.is_empty() {
                return Err(AgentMessage::new(type_errors.join(" ")).about(type_errors));
            }
            return to_store().map(Self::Upload).ok_or_else(|| {
                refuse(format!("cannot have `upload`, because the other arguments are over {MAX_ARGUMENT_BYTES} bytes"))
            });
        }
        let gives_files = |tool: &Tool| {
            tool.plan().is_some_and(|plan| {
                plan.result_rules.embeds_file
                    && !plan.result_rules.hides_fields()
                    && !plan.takes_answers
            })
        };
        let may_link = context.has_links()
            && tool.hints().read_only
            && gives_files(tool)
            && log.method() == "tools/call";
        Ok(may_link
            .then(to_store)
            .flatten()
            .map_or(Self::Never, Self::DownloadIfLarge))
    }
}
