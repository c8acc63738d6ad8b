//! The methods, which know nothing of HTTP.
//!
//! A method is one function, with the types of its parameters and its result beside it, and one arm
//! in [`Server::dispatch`].

pub(super) mod tools;

mod lifecycle;

use serde::Serialize;

use self::tools::Listings;
use super::protocol::message::Request;
use super::protocol::reply::{Answer, Stamp};
use super::protocol::{Code, Fault, Revision};
use crate::call::{Call, Ended};
use crate::error::excerpt;
use crate::tool::ToolSet;

/// What the methods know of the app, whoever asks.
#[derive(Debug)]
pub(crate) struct Server {
    info: Info,
    instructions: Option<String>,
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

/// What a request comes to. It borrows nothing from the request, which need not be kept while a call runs.
pub(super) enum Outcome<'a> {
    Answered(Answer<'a>),
    /// The transport sends the call through the app, and the function then gives the answer.
    Call(Call<'a>, for<'e> fn(&'e mut Ended<'_>, Revision) -> Answer<'e>),
}

impl Server {
    /// `info` is the app's name and version.
    pub(crate) fn new(info: Option<(String, String)>, instructions: Option<String>) -> Self {
        let (name, version) = info.unwrap_or_else(|| ("webmcp".to_owned(), env!("CARGO_PKG_VERSION").to_owned()));
        let info = Info { name, version };
        Self {
            stamp: Stamp::new("complete", &info),
            asking_stamp: Stamp::new("input_required", &info),
            info,
            instructions,
            listings: Listings::default(),
        }
    }

    /// Runs the request's method, for the caller who has `tools`.
    pub(super) fn dispatch<'a>(&'a self, request: &Request<'_>, revision: Revision, tools: &'a ToolSet) -> Outcome<'a> {
        let is_modern = revision == Revision::Modern;
        Outcome::Answered(match &*request.method {
            "tools/call" => return tools::call(request, tools),
            "tools/list" => tools::list(self, request, revision, tools),
            "server/discover" if is_modern => lifecycle::discover(self),
            "initialize" if !is_modern => lifecycle::initialize(self, request),
            "ping" if !is_modern => lifecycle::ping(),
            method => Err(Fault::new(Code::UnknownMethod, format!("the method `{}` is not served", excerpt(method)))),
        })
    }

    /// What every result has in this revision.
    pub(super) fn stamp(&self, revision: Revision) -> Option<&Stamp> {
        (revision == Revision::Modern).then_some(&self.stamp)
    }
}
