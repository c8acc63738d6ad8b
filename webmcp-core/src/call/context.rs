//! Everything that the server knows about one request's caller.
//!
//! The app's provider never gets this value. It edits a [`ToolSet`], from which the admission takes
//! only what a provider may decide.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::config::Config;
use super::exchange::Exchange;
use super::sign_in::GivenUser;
use super::trace::TraceContext;
use crate::declare::add_upload;
use crate::error::Problem;
use crate::http::Message;
use crate::http::tenant::{Tenant, is_general_name};
use crate::json::{Json, to_raw};
use crate::tool::{
    AgentKey, Bindings, Identity, LookupCache, Reach, Search, Style, Surface, Tool, ToolSet,
};

#[derive(Debug, Clone)]
pub(crate) struct Context {
    pub(crate) config: Arc<Config>,
    /// Standard input, `call_tool` and `mcp_request` count as MCP.
    pub(crate) surface: Surface,
    pub(crate) tenant: Tenant,
    pub(crate) identity: Identity,
    /// All of the app's tools, until the admission replaces them with the caller's.
    pub(crate) tools: ToolSet,
    /// The tenant's values, followed by those of the provider.
    pub(crate) bound: Bindings,
    /// The cache that the two passes of an MCP request share.
    pub(crate) lookups: Option<LookupCache>,
    pub(crate) given_user: Option<Arc<GivenUser>>,
    /// The trace context in the request's headers, if the app has `trace_parent`.
    pub(super) trace: Option<Arc<TraceContext>>,
    /// Whether the caller has sent cookies, which the app's `credentials` setting has removed.
    pub(super) has_lost_cookies: bool,
}

impl Context {
    pub(crate) fn new(config: &Arc<Config>, tools: ToolSet, surface: Surface) -> Self {
        Self {
            config: Arc::clone(config),
            surface,
            tenant: Tenant::default(),
            identity: Identity::default(),
            tools,
            bound: Bindings::default(),
            lookups: None,
            given_user: None,
            trace: None,
            has_lost_cookies: false,
        }
    }

    /// Sets the tenant, and binds each of its parameters in the inputs that take it.
    pub(crate) fn set_tenant(&mut self, tenant: Tenant) {
        for (name, value) in tenant.decoded() {
            let reach = if is_general_name(&name) {
                Reach::Tenant
            } else {
                Reach::Everywhere
            };
            self.bound.insert(reach, name, Json::of(&value).to_string());
        }
        self.tenant = tenant;
    }

    pub(crate) fn is_from_link(&self) -> bool {
        self.given_user
            .as_ref()
            .is_some_and(|user| user.grant_id.is_some())
    }

    /// Returns true if files can go to and from this caller by link.
    pub(crate) fn has_links(&self) -> bool {
        self.surface == Surface::Mcp && self.identity.grant_id().is_some()
    }

    /// Returns a tool's input schema as this caller gets it.
    pub(crate) fn input_schema<'t>(&self, tool: &'t Tool) -> Cow<'t, RawValue> {
        let schema = tool.input_schema(&self.bound);
        if !self.offers_upload(tool) {
            return schema;
        }
        let mut schema = serde_json::from_str(schema.get()).unwrap_or_default();
        add_upload(&mut schema);
        Cow::Owned(to_raw(&schema))
    }

    pub(crate) fn offers_upload(&self, tool: &Tool) -> bool {
        let mut arguments = tool.plan().into_iter().flat_map(|plan| &plan.arguments);
        self.has_links() && arguments.any(|argument| argument.style == Style::File)
    }

    pub(crate) fn read_trace(&mut self, request: &impl Message) {
        if self.config.trace_parent.is_some() {
            self.trace = TraceContext::of(request);
        }
    }

    /// Gives a request to the app the extensions of an agent that has signed in.
    pub(super) fn add_agent_extensions(&self, request: &mut impl Exchange) {
        let Some(signed_in) = &self.identity.signed_in else {
            return;
        };
        for insert in signed_in.extensions.iter() {
            request.with_extensions(insert);
        }
        // A test's caller has no grant.
        request.insert_extension(AgentKey(
            signed_in
                .grant_id
                .as_deref()
                .unwrap_or(&signed_in.user)
                .into(),
        ));
    }

    /// Logs the likely cause of a refusal, if the caller's cookies were not passed on.
    pub(crate) fn explain_refusal(&self, status: u16) {
        if self.has_lost_cookies && matches!(status, 302 | 303 | 307 | 401) {
            Problem::of_app(
                "the app has refused or redirected an MCP client whose cookies were not passed on; if it logs users in with a cookie, add \
                 `sign_in`, or `.credentials(Credentials::SameOrigin)`",
            )
            .warn_once();
        }
    }

    /// Returns the scope that a tool needs. The search tools need none, because the tool that they
    /// call is checked.
    pub(crate) fn scope_of<'a>(&'a self, tool: &'a Tool) -> Option<&'a str> {
        let mut search_tools = self.tools.search().into_iter().flat_map(Search::tools);
        (!search_tools.any(|own| own.is(tool))).then(|| self.config.scopes.of(tool))
    }

    /// Returns the scope that a tool needs, if the caller does not have it.
    pub(crate) fn missing_scope<'a>(&'a self, tool: &'a Tool) -> Option<&'a str> {
        if !self.identity.is_limited() {
            return None;
        }
        self.scope_of(tool)
            .filter(|scope| !self.identity.has_scope(scope))
    }

    pub(crate) fn is_in_scope(&self, tool: &Tool) -> bool {
        self.missing_scope(tool).is_none()
    }

    /// Returns the tools that are available on the caller's surface, and within their scopes.
    pub(crate) fn offered(&self) -> impl Iterator<Item = &Tool> {
        self.tools
            .iter()
            .filter(|tool| tool.is_on(self.surface) && self.is_in_scope(tool))
    }

    /// Returns the tools to list. With tool search, these are the offered tools that pass
    /// [`ToolSet::is_listed`], followed by those search tools that have something to call.
    pub(crate) fn listed(&self) -> impl Iterator<Item = &Tool> {
        let search_tools = self.tools.search().into_iter().flat_map(|search| {
            let is_used = |caller: &&Tool| {
                let mut unlisted = self.offered().filter(|tool| !self.tools.is_listed(tool));
                caller.is(&search.find) || unlisted.any(|tool| search.caller_of(tool).is(caller))
            };
            search.tools().into_iter().filter(is_used)
        });
        self.offered()
            .filter(|tool| self.tools.is_listed(tool))
            .chain(search_tools)
    }
}
