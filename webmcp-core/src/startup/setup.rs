//! The steps of start-up, in their order.

use std::sync::Arc;

use super::collect::{MountedHandler, ToolCollector};
use super::directories;
use super::routes::Routes;
use super::settings::Settings;
use super::{auth, validate};
use crate::auth::Auth;
use crate::browser::{Page, expired_trial};
use crate::call::Config;
use crate::call::sign_in::SignIn;
use crate::catalogue::Catalogue;
use crate::declare::handler::Descriptor;
use crate::declare::{self, Framework};
use crate::error::{Problem, SetupError};
use crate::http::header::{is_header_name, is_sendable};
use crate::http::path::is_literal_path;
use crate::http::template::Template;
use crate::http::tenant::{is_mount_path, parameter_names};
use crate::mcp::{About, Endpoint, Origins, Server};
use crate::seal::Key;
use crate::site::{Mount, Site};
use crate::tool::{AllTools, Plan, Search, Tool, is_icon};

const MOUNT_SYNTAX: &str =
    "use letters, digits and `/ - . _ ~`, or a whole segment such as `{org}`";

/// Collects the mounts, handlers and errors that an adapter finds in an app.
#[derive(Debug)]
pub struct Setup {
    framework: Framework,
    mounts: Vec<(String, Settings)>,
    handlers: Vec<MountedHandler>,
    #[cfg(feature = "openapi")]
    other_handlers: Vec<super::drift::RecordedRoute>,
    errors: Vec<String>,
    warnings: Vec<String>,
}

impl Setup {
    /// Creates an empty setup for a framework.
    pub fn new(framework: Framework) -> Self {
        Self {
            framework,
            mounts: Vec::new(),
            handlers: Vec::new(),
            #[cfg(feature = "openapi")]
            other_handlers: Vec::new(),
            errors: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Records that the routes of `settings` are mounted under `prefix`.
    pub fn mount(&mut self, prefix: &str, settings: Settings) {
        self.mounts
            .push((prefix.trim_end_matches('/').to_owned(), settings));
    }

    /// Records that an annotated handler serves `method` on the full `path`.
    #[doc(hidden)]
    pub fn handler(&mut self, descriptor: &'static Descriptor, method: &str, path: &str) {
        match Template::parse(path) {
            Ok(template) => self.handlers.push(MountedHandler {
                descriptor,
                method: method.to_owned(),
                template,
            }),
            Err(cause) => self.problem(format!(
                "`{}` cannot be a tool: {cause}",
                descriptor.handler_name()
            )),
        }
    }

    /// Records that a handler without `#[webmcp_tool]` serves `method` on the full `path`, so that
    /// OpenAPI documents can be checked against it.
    #[cfg(feature = "openapi")]
    #[doc(hidden)]
    pub fn other_handler(&mut self, type_name: &str, method: &str, path: &str) {
        let function = type_name
            .split('<')
            .next()
            .and_then(|name| name.rsplit("::").next());
        if let (Some(function), Ok(template)) = (function, Template::parse(path)) {
            self.other_handlers.push(super::drift::RecordedRoute {
                id: function.to_owned(),
                method: method.to_owned(),
                template,
            });
        }
    }

    /// Records an error that stops the app from starting. The message should state the cause and
    /// then the fix.
    pub fn problem(&mut self, message: impl Into<String>) {
        self.errors.push(message.into());
    }

    /// Records an error for an app route that conflicts with a `WebMcp` route at `path`.
    pub fn path_is_taken(&mut self, path: &str) {
        self.problem(format!(
            "the app has its own route at `{path}`, which `WebMcp` needs; give `mcp` or `page` another path"
        ));
    }

    /// Records a warning, which does not stop the app from starting.
    pub fn warning(&mut self, message: impl Into<String>) {
        self.warnings.push(message.into());
    }

    /// Builds every tool, and logs the warnings.
    pub fn finish(mut self, routes: &impl Routes) -> Result<Site, SetupError> {
        let (prefix, mut settings) = self.take_mount();
        let page = settings.page.as_ref().map(|page| format!("{prefix}{page}"));
        let mcp_path = settings.mcp.as_ref().map(|mcp| format!("{prefix}{mcp}"));
        self.check_settings(&settings, page.as_deref(), mcp_path.as_deref(), routes);
        let name = settings.name_for_console();
        let origins = Origins::new(&settings.origins, &mut self.errors);

        let has_page_views = settings.has_page_views;
        let mount_path = mcp_path.as_deref().or(page.as_deref()).unwrap_or_default();
        let mut collector = ToolCollector::new(self.framework, routes, &settings, mount_path);
        collector
            .errors
            .extend(self.errors.into_iter().map(Problem::of_app));
        collector
            .catalogue
            .warnings
            .extend(self.warnings.into_iter().map(Problem::of_app));
        #[cfg(feature = "openapi")]
        let kept = collector.add_with_documents(self.handlers, self.other_handlers, &mut settings);
        #[cfg(not(feature = "openapi"))]
        collector.add_all(self.handlers, &mut settings, &Default::default());
        collector.add_completers();
        let ToolCollector {
            mut catalogue,
            mut errors,
            ..
        } = collector;
        let tools: Vec<_> = catalogue.tools().cloned().collect();
        let search = settings
            .indexer
            .map(|indexer| declare::search(indexer, &tools));
        catalogue
            .search
            .extend(search.iter().flat_map(Search::tools).cloned());
        catalogue.warnings.extend(
            settings
                .origin_trial
                .as_deref()
                .and_then(expired_trial)
                .map(Problem::of_app),
        );
        validate::review(&mut catalogue, &settings, self.framework.name, &mut errors);
        errors.extend(super::tenants::errors(&catalogue, &settings, mount_path));
        let scopes = auth::assign_scopes(&settings, &mut catalogue);
        let auth = build_auth(&settings, &catalogue, mcp_path.as_deref(), routes);
        let auth = auth.map_err(|error| errors.push(Problem::of_app(error)));
        let (Ok((auth, sign_in)), true) = (auth, errors.is_empty()) else {
            return Err(SetupError::new(errors));
        };
        catalogue.endpoints = mcp_path.iter().chain(&page).cloned().collect();
        catalogue.unlistable = directories::problems_of_app(&settings, auth.has_oauth(), routes);
        let origins = origins.with(sign_in.as_ref().map(|sign_in| sign_in.origin().to_owned()));
        let endpoint = Endpoint {
            server: Server::new(
                settings.server.take(),
                settings.instructions.take(),
                About {
                    description: settings.description.take(),
                    website: settings.website.take(),
                    icons: settings.icons.clone(),
                },
            ),
            origins,
        };
        validate::log(&catalogue, &settings, self.framework.name);

        let Settings {
            base_path,
            credentials,
            limits,
            asking,
            api_key_headers,
            hooks,
            trace_parent,
            ..
        } = settings;
        let needs_key = |plan: &Plan| plan.asks() || plan.task.is_some();
        let uses_stored_key =
            sign_in.is_some() && tools.iter().filter_map(Tool::plan).any(needs_key);
        if let (false, Some(key)) = (uses_stored_key, Key::of_process()) {
            asking.key.get_or_init(|| key);
        }
        let manifest_path = page.as_ref().map(|page| format!("{page}/manifest.json"));
        let config = Config {
            name,
            base_path,
            manifest_path,
            mcp_path: mcp_path.clone(),
            credentials,
            limits,
            asking,
            scopes,
            api_key_headers,
            routes: if tools.iter().filter_map(Tool::plan).any(Plan::has_pages) {
                routes.paths()
            } else {
                Vec::new()
            },
            has_page_views,
            hooks,
            trace_parent,
            has_oauth: auth.has_oauth(),
            sign_in,
            has_refused_stranger: false.into(),
        };
        let template =
            |path: &str| Template::parse_any(path).expect("the mount's paths have been checked");
        let mount = Mount {
            page: page.map(|path| {
                (
                    template(&path),
                    Page::new(&path, !settings.hide_console, settings.origin_trial),
                )
            }),
            mcp: mcp_path.as_deref().map(template),
            auth,
        };
        Ok(Site {
            config: Arc::new(config),
            tools: AllTools::new(tools, search),
            mount,
            endpoint,
            catalogue,
            #[cfg(feature = "openapi")]
            _shared_work: Arc::new(kept),
        })
    }

    fn take_mount(&mut self) -> (String, Settings) {
        if self.mounts.len() > 1 {
            self.problem(
                "`WebMcp` is mounted more than once; keep one, and vary its tools with a provider",
            );
        }
        let Some((prefix, settings)) = self.mounts.drain(..).next() else {
            self.problem("`WebMcp` is not mounted; add `WebMcp::new().page(\"/agent\").mcp(\"/mcp\")` to the app");
            return (String::new(), Settings::default().public_tool_list());
        };
        if settings.page.is_none() && settings.mcp.is_none() {
            self.problem(
                "`WebMcp` serves nothing; call `.page(\"/agent\")`, `.mcp(\"/mcp\")` or both",
            );
        }
        if !is_mount_path(&prefix) {
            self.problem(format!(
                "`WebMcp` is mounted under `{prefix}`, which has special characters; {MOUNT_SYNTAX}"
            ));
        }
        (prefix, settings)
    }

    fn check_parameters(&mut self, page: Option<&str>, mcp: Option<&str>) {
        for path in page.into_iter().chain(mcp) {
            if parameter_names(path)
                .windows(2)
                .any(|pair| pair[0] == pair[1])
            {
                self.problem(format!(
                    "`{path}` has two parameters with one name; rename one"
                ));
            }
        }
        if let Some((page, mcp)) = page.zip(mcp)
            && parameter_names(page) != parameter_names(mcp)
        {
            self.problem(format!(
                "`{page}` and `{mcp}` have different parameters, so one of them would not bind the tenant; give both the same"
            ));
        }
        if let Some(page) = page.filter(|page| page.ends_with('}')) {
            self.problem(format!(
                "the page's path ends with a parameter; add a fixed segment, as in `{page}/agent`"
            ));
        }
    }

    fn check_settings(
        &mut self,
        settings: &Settings,
        page: Option<&str>,
        mcp: Option<&str>,
        routes: &impl Routes,
    ) {
        for (option, path) in [("page", &settings.page), ("mcp", &settings.mcp)] {
            if let Some(path) = path.as_ref().filter(|path| !is_mount_path(path)) {
                self.problem(format!(
                    "`{option}(\"{path}\")` has special characters; {MOUNT_SYNTAX}"
                ));
            }
        }
        if let Some(path) = settings
            .base_path
            .as_ref()
            .filter(|path| !is_literal_path(path))
        {
            self.problem(format!(
                "`base_path(\"{path}\")` is not a fixed path; use letters, digits and `/ - . _ ~`"
            ));
        }
        self.check_parameters(page, mcp);
        if !settings.icons.iter().all(|icon| is_icon(icon)) {
            self.problem("an icon must be a `data:image/..` or `https://` URI");
        }
        if settings.is_secret_weak {
            self.problem(
                "the `state_secret` has under 32 bytes; make one with `openssl rand -hex 32`",
            );
        }
        if page == Some("") {
            self.problem(
                "the page cannot be at `/`, where its files would hide the app's; use a path such as `/agent`",
            );
        } else if settings.page.is_some() && settings.page == settings.mcp {
            self.problem("the page and the MCP endpoint have the same path; move one");
        } else if let Some(page) = page.and_then(|page| Template::parse(page).ok())
            && ["GET", "POST"]
                .iter()
                .any(|method| routes.locate(method, &page).is_some())
        {
            self.problem(format!(
                "the page would hide the app's own route `{page}`; give `page` another path"
            ));
        }
        for (option, path) in [("page", page), ("mcp", mcp)] {
            if let Some(path) = path.filter(|path| is_literal_path(path))
                && let Some(route) = routes.taking(path)
            {
                self.warning(format!(
                    "webmcp's `{path}` hides that one path of the app's route `{route}`; if the app needs it, \
                     give `{option}` another path"
                ));
            }
        }
        if settings.providers > 1 {
            self.problem("`provider` is called more than once; keep one provider, and give it each extractor");
        }
        for name in settings
            .api_key_headers
            .iter()
            .filter(|name| !is_header_name(name))
        {
            self.problem(format!(
                "`api_key_header(\"{name}\")` is not a header name; use letters, digits and `-`"
            ));
        }
        if settings
            .origin_trial
            .as_deref()
            .is_some_and(|token| !is_sendable(token))
        {
            self.problem(
                "the `origin_trial` token is not one line of ASCII; paste it as it was issued",
            );
        }
    }
}

/// Returns how the app's callers authenticate, with the app's own authorization server if it has one.
fn build_auth(
    settings: &Settings,
    catalogue: &Catalogue,
    mcp_path: Option<&str>,
    _routes: &impl Routes,
) -> Result<(Auth, Option<Arc<dyn SignIn>>), String> {
    #[cfg(feature = "sign-in")]
    if let Some(server) = super::sign_in::build(settings, catalogue, mcp_path, _routes)? {
        return Ok((server.auth()?, Some(Arc::new(server))));
    }
    Ok((auth::build(settings, catalogue, mcp_path)?, None))
}
