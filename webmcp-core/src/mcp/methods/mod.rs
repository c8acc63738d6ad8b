//! The methods, which know nothing of HTTP.
//!
//! A method is one function, with the types of its parameters and its result beside it, and one arm
//! in [`Server::dispatch`].

pub(super) mod tools;

mod about;
mod completion;
mod lifecycle;
mod outcome;
mod prompts;
mod resources;

use serde::Serialize;

use self::lifecycle::offers;
pub(super) use self::outcome::Outcome;
use self::tools::Listings;
use super::protocol::message::Request;
use super::protocol::reply::Stamp;
use super::protocol::{Code, Fault, Revision};
use crate::error::excerpt;
use crate::tool::{Tool, ToolSet};

/// What the methods know of the app, whoever asks.
#[derive(Debug)]
pub(crate) struct Server {
    info: Info,
    instructions: Option<String>,
    icons: Vec<String>,
    stamp: Stamp,
    /// The same for an answer that is a question.
    pub(super) asking_stamp: Stamp,
    listings: Listings,
}

#[derive(Debug, Serialize)]
struct Info {
    name: String,
    version: String,
}

impl Server {
    /// `info` is the app's name and version.
    pub(crate) fn new(info: Option<(String, String)>, instructions: Option<String>, icons: Vec<String>) -> Self {
        let (name, version) = info.unwrap_or_else(|| ("webmcp".to_owned(), env!("CARGO_PKG_VERSION").to_owned()));
        let info = Info { name, version };
        let stamp = |result_type| Stamp::new(result_type, &info);
        Self {
            stamp: stamp("complete"),
            asking_stamp: stamp("input_required"),
            info,
            instructions,
            icons,
            listings: Listings::default(),
        }
    }

    /// Runs the request's method, for the caller who has `tools`.
    pub(super) fn dispatch<'a>(&'a self, request: &Request<'_>, revision: Revision, tools: &'a ToolSet) -> Outcome<'a> {
        let is_modern = revision == Revision::Modern;
        Outcome::Answered(match &*request.method {
            "tools/call" => return tools::call(request, tools),
            "tools/list" => tools::list(self, request, revision, tools),
            "resources/read" if offers(tools, Tool::is_resource) => return resources::read(request, revision, tools),
            "resources/list" if offers(tools, Tool::is_resource) => resources::list(request, revision, tools, false),
            "resources/templates/list" if offers(tools, Tool::is_resource) => {
                resources::list(request, revision, tools, true)
            }
            "prompts/get" if offers(tools, Tool::is_prompt) => return prompts::get(request, tools),
            "prompts/list" if offers(tools, Tool::is_prompt) => prompts::list(request, revision, tools),
            "completion/complete" if offers(tools, completion::completes) => {
                return completion::complete(request, tools);
            }
            "server/discover" if is_modern => lifecycle::discover(self, tools),
            "initialize" if !is_modern => lifecycle::initialize(self, request, tools),
            "ping" if !is_modern => lifecycle::ping(),
            method => Err(Fault::new(Code::UnknownMethod, format!("the method `{}` is not served", excerpt(method)))),
        })
    }

    /// What every result has in this revision.
    pub(super) fn stamp(&self, revision: Revision) -> Option<&Stamp> {
        (revision == Revision::Modern).then_some(&self.stamp)
    }
}
