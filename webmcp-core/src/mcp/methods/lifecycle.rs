//! How a client learns what the server offers: `server/discover`, or before it `initialize` and `ping`.

use serde::{Deserialize, Serialize};

use super::{Info, Server};
use crate::mcp::protocol::Revision;
use crate::mcp::protocol::message::Request;
use crate::mcp::protocol::reply::{Answer, Caching, Success};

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
}

fn offer(server: &Server) -> Offer<'_> {
    Offer { capabilities: Capabilities { tools: Empty {} }, instructions: server.instructions.as_deref() }
}

pub(super) fn discover(server: &Server) -> Answer<'_> {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Discovered<'a> {
        supported_versions: [&'static str; Revision::ALL.len()],
        #[serde(flatten)]
        offer: Offer<'a>,
        #[serde(flatten)]
        caching: Caching,
    }

    let supported_versions = Revision::ALL.map(Revision::as_str);
    Ok(Success::new(Discovered { supported_versions, offer: offer(server), caching: Caching::NEVER }))
}

pub(super) fn initialize<'a>(server: &'a Server, request: &Request<'_>) -> Answer<'a> {
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Params {
        protocol_version: Option<String>,
    }

    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Initialized<'a> {
        protocol_version: &'static str,
        server_info: &'a Info,
        #[serde(flatten)]
        offer: Offer<'a>,
    }

    let asked = request.params::<Params>()?.protocol_version.and_then(|version| Revision::parse(&version));
    let agreed = asked.filter(|asked| *asked != Revision::Modern).unwrap_or(Revision::November2025);
    Ok(Success::new(Initialized { protocol_version: agreed.as_str(), server_info: &server.info, offer: offer(server) }))
}

pub(super) fn ping() -> Answer<'static> {
    Ok(Success::new(Empty {}))
}
