//! How MCP clients authenticate: the metadata that names their issuer, the challenges that point to
//! that metadata, and the app's own issuer, which is sign-in.
//!
//! The rest of the crate reaches sign-in only through [`Auth`] and the trait
//! [`SignIn`](crate::call::sign_in::SignIn).

#[cfg(feature = "sign-in")]
pub mod sign_in;

mod challenge;
mod resource;

pub(crate) use self::challenge::{Challenger, names_only_other_schemes, set_challenges};
use self::resource::Metadata;
pub use self::resource::ProtectedResource;
use crate::call::{Config, Context, Exchange};
use crate::http::template::Template;

/// How the app's callers authenticate. It is the same for every tenant.
#[derive(Debug, Default)]
pub(crate) struct Auth {
    metadata: Option<Metadata>,
    /// Each route is under the MCP endpoint, or under `/.well-known/`.
    routes: Vec<(Template, AuthRoute)>,
}

#[derive(Debug, Clone)]
pub(crate) enum AuthRoute {
    ResourceMetadata {
        ends_with_slash: bool,
    },
    #[cfg(feature = "sign-in")]
    SignIn(sign_in::Route),
}

impl Auth {
    /// Creates the auth of an endpoint that publishes this metadata.
    pub(crate) fn new(metadata: Metadata) -> Result<Self, String> {
        let [own_path, root_path] = metadata.well_known_paths();
        let has_tenant = own_path.contains('{');
        let mut auth = Self {
            metadata: Some(metadata),
            routes: Vec::new(),
        };
        auth.add_metadata_route(&own_path)?;
        if !has_tenant {
            auth.add_route(
                &root_path,
                AuthRoute::ResourceMetadata {
                    ends_with_slash: false,
                },
            )?;
        }
        Ok(auth)
    }

    fn add_metadata_route(&mut self, path: &str) -> Result<(), String> {
        self.add_route(
            path,
            AuthRoute::ResourceMetadata {
                ends_with_slash: false,
            },
        )?;
        self.add_route(
            &format!("{path}/"),
            AuthRoute::ResourceMetadata {
                ends_with_slash: true,
            },
        )
    }

    fn add_route(&mut self, path: &str, route: AuthRoute) -> Result<(), String> {
        self.routes.push((Template::parse(path)?, route));
        Ok(())
    }

    pub(crate) fn has_oauth(&self) -> bool {
        self.metadata.is_some()
    }

    pub(crate) fn challenger(&self, config: &Config, request: &impl Exchange) -> Challenger<'_> {
        Challenger::new(self.metadata.as_ref(), config, request)
    }

    /// Returns the route for a request, with the template that its tenant can be read from.
    pub(crate) fn route(&self, method: &str, path: &str) -> Option<&(Template, AuthRoute)> {
        self.routes.iter().find(|(template, route)| {
            template.match_start(path, |_, _| {}) == Some("")
                && (matches!(method, "GET" | "HEAD" | "OPTIONS")
                    || !matches!(route, AuthRoute::ResourceMetadata { .. }))
        })
    }

    pub(crate) async fn serve<E: Exchange>(
        &self,
        route: &AuthRoute,
        context: Context,
        request: E,
    ) -> E::Response {
        match route {
            AuthRoute::ResourceMetadata { ends_with_slash } => {
                let metadata = self
                    .metadata
                    .as_ref()
                    .expect("only an app with metadata has this route");
                metadata.serve(request.method(), &context.tenant, *ends_with_slash)
            }
            #[cfg(feature = "sign-in")]
            AuthRoute::SignIn(route) => route.serve(context, request).await,
        }
    }
}
