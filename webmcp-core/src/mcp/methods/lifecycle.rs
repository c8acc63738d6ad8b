//! Tells a client what the server offers, through `server/discover` or, in older protocol
//! revisions, `initialize`.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::completion::completes;
use super::metadata::{Icon, icons};
use super::resources::{VIEW_TYPE, has_ui_uri};
use super::tasks::starts_tasks;
use super::{Info, Server};
use crate::call::Context;
use crate::mcp::protocol::message::{Request, TASKS_EXTENSION, VIEWS_EXTENSION};
use crate::mcp::protocol::reply::{Caching, Replier, Reply, server_meta};
use crate::mcp::protocol::{Revision, RpcError};
use crate::tool::Tool;

#[derive(Serialize)]
struct Empty {}

#[derive(Serialize)]
struct Offer<'a> {
    capabilities: Capabilities,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<&'a str>,
}

#[derive(Serialize)]
struct Capabilities {
    tools: Empty,
    #[serde(skip_serializing_if = "Option::is_none")]
    resources: Option<Empty>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompts: Option<Empty>,
    #[serde(skip_serializing_if = "Option::is_none")]
    completions: Option<Empty>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    extensions: Map<String, Value>,
}

/// The server's name and version, plus what is too large to include in every result.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ServerInfo<'a> {
    #[serde(flatten)]
    info: &'a Info,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    website_url: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    icons: Vec<Icon<'a>>,
}

fn server_info(server: &Server, revision: Revision) -> ServerInfo<'_> {
    ServerInfo {
        info: &server.info,
        description: server.about.description.as_deref(),
        website_url: server.about.website.as_deref(),
        icons: icons(&server.about.icons, revision),
    }
}

/// Returns true if the app or its provider has any tool for which `is_of_kind` returns true. If
/// there is none, the methods for that kind are not served.
pub(super) fn offers(context: &Context, is_of_kind: fn(&Tool) -> bool) -> bool {
    context
        .tools
        .of_app()
        .chain(context.tools.iter())
        .any(is_of_kind)
}

fn offer<'a>(server: &'a Server, context: &Context, revision: Revision) -> Offer<'a> {
    let mut extensions = Map::new();
    if offers(context, |tool| {
        tool.0.roles.view().is_some() || has_ui_uri(tool)
    }) {
        extensions.insert(
            VIEWS_EXTENSION.to_owned(),
            json!({ "mimeTypes": [VIEW_TYPE] }),
        );
    }
    if revision == Revision::Modern && offers(context, starts_tasks) {
        extensions.insert(TASKS_EXTENSION.to_owned(), json!({}));
    }
    let [resources, prompts, completions] = [Tool::is_resource, Tool::is_prompt, completes]
        .map(|kind| offers(context, kind).then_some(Empty {}));
    Offer {
        capabilities: Capabilities {
            tools: Empty {},
            resources,
            prompts,
            completions,
            extensions,
        },
        instructions: server.instructions.as_deref(),
    }
}

pub(super) fn discover(server: &Server, replier: &Replier<'_>, context: &Context) -> Reply {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Discovered<'a> {
        supported_versions: [&'static str; Revision::ALL.len()],
        #[serde(flatten)]
        offer: Offer<'a>,
        #[serde(flatten)]
        caching: Option<Caching>,
    }

    let supported_versions = Revision::ALL.map(Revision::as_str);
    let meta = server_meta(&server_info(server, replier.revision));
    let replier = Replier {
        id: replier.id.clone(),
        revision: replier.revision,
        meta: &meta,
    };
    replier.result(&Discovered {
        supported_versions,
        offer: offer(server, context, replier.revision),
        caching: Caching::never(replier.revision),
    })
}

pub(super) fn initialize(
    server: &Server,
    request: &Request<'_>,
    replier: &Replier<'_>,
    context: &Context,
) -> Result<Reply, RpcError> {
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct InitializeParams {
        protocol_version: Option<String>,
    }

    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Initialized<'a> {
        protocol_version: &'static str,
        server_info: ServerInfo<'a>,
        #[serde(flatten)]
        offer: Offer<'a>,
    }

    let agreed = Revision::agreed(
        request
            .params::<InitializeParams>()?
            .protocol_version
            .as_deref(),
    );
    Ok(replier.result(&Initialized {
        protocol_version: agreed.as_str(),
        server_info: server_info(server, agreed),
        offer: offer(server, context, agreed),
    }))
}
