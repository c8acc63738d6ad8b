//! The same tool in the official SDK, set up as cheaply as it allows: stateless, answering in
//! plain JSON with text results as ours does, and with one tool router that every request shares.

use std::sync::Arc;

use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler, tool, tool_handler, tool_router};

use crate::{Item, STEPS, others};

#[derive(Clone)]
pub(crate) struct Server(Arc<ToolRouter<Self>>);

#[tool_router]
impl Server {
    /// Create an item.
    #[tool]
    async fn create_item(Parameters(item): Parameters<Item>) -> String {
        rmcp::serde_json::to_string(&item).expect("an item is JSON")
    }

    /// Pack an item.
    #[tool]
    async fn pack_item(
        context: RequestContext<RoleServer>,
        Parameters(item): Parameters<Item>,
    ) -> String {
        let token = context
            .meta
            .get_progress_token()
            .expect("the driver sends one");
        for done in 1..=STEPS {
            let report =
                ProgressNotificationParam::new(token.clone(), done.into()).with_total(STEPS.into());
            context
                .peer
                .notify_progress(report)
                .await
                .expect("the driver reads to the end");
        }
        rmcp::serde_json::to_string(&item).expect("an item is JSON")
    }

    /// Measure an item's name.
    #[tool]
    async fn measure(Parameters(item): Parameters<Item>) -> String {
        item.name.len().to_string()
    }
}

#[tool_handler(router = self.0)]
impl ServerHandler for Server {}

pub(crate) fn service(tools: usize) -> StreamableHttpService<Server, NeverSessionManager> {
    let mut router = Server::tool_router();
    for (_, name) in others(tools) {
        let mut tool = Server::create_item_tool_attr();
        tool.name = name.into();
        router = router.with_route((tool, Server::create_item));
    }
    let server = Server(Arc::new(router));
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    StreamableHttpService::new(move || Ok(server.clone()), Arc::default(), config)
}
