//! The builder that collects a tool's declaration. Each file has one group of options with its setters.

mod arguments;
mod calls;
mod constructors;
mod feature_stubs;
mod results;
mod roles;
mod tenant;
pub(super) mod views;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use self::arguments::ArgumentOptions;
use self::calls::CallOptions;
pub(super) use self::results::ResultOptions;
use self::roles::RoleOptions;
pub(crate) use self::roles::completing;
pub(super) use self::tenant::TenantOptions;
use super::handler::{Descriptor, Neighbour};
use super::inputs::Inputs;
use crate::tool::{HintOverrides, Surface};

/// A builder for a tool. Errors are reported together when the tool is built, usually at start-up.
///
/// A method with the same name as an option of `#[webmcp_tool]` has the same effect as that option.
///
/// Create a builder with one of the constructors of [`Tool`](crate::Tool), and pass it to
/// `WebMcp::tool`.
///
/// ```
/// # use webmcp_axum::{Tool, WebMcp, reads};
/// #[derive(schemars::JsonSchema)]
/// struct Note { text: String }
///
/// // Takes `{"id": 7, "text": "hi"}`, and sends `PUT /notes/7` with the body `{"text": "hi"}`.
/// let tool = Tool::request("replace_note", "PUT /notes/{id}")
///     .description("Replace a note's text.")
///     .reads::<(reads::Path<u64>, reads::Json<Note>)>()
///     .output::<Note>()
///     .consequential(true);
/// let webmcp: WebMcp = WebMcp::new().mcp("/mcp").tool(tool);
/// ```
#[derive(Debug, Clone, Hash)]
#[must_use]
pub struct ToolBuilder {
    pub(crate) name: String,
    pub(crate) kind: DeclaredKind,
    pub(crate) origin: Origin,
    pub(crate) listing: Listing,
    pub(crate) inputs: Inputs,
    pub(crate) arguments: ArgumentOptions,
    pub(crate) calls: CallOptions,
    pub(crate) results: ResultOptions,
    pub(crate) roles: RoleOptions,
    pub(crate) tenant: TenantOptions,
}

/// Where a declaration comes from, and what that says about its route.
#[derive(Debug, Clone, Default, Hash)]
pub(crate) struct Origin {
    /// The annotated handler that the builder was created from.
    pub(crate) descriptor: Option<&'static Descriptor>,
    pub(crate) neighbour: Neighbour,
    pub(crate) is_from_document: bool,
    /// The name of the handler's return type, if the macro can name it.
    pub(crate) return_type: Option<&'static str>,
    /// Whether the name is that of the handler's function, and not one that the app has chosen.
    pub(crate) has_default_name: bool,
    /// The route as `METHOD /path`, if the app specified it.
    pub(crate) route: Option<String>,
    /// The HTTP method that selects one of the handler's routes.
    pub(crate) method: Option<String>,
}

/// How a tool is listed, and for whom.
#[derive(Debug, Clone, Default, Hash)]
pub(crate) struct Listing {
    pub(crate) title: Option<String>,
    pub(crate) description: Option<String>,
    pub(crate) tags: Vec<String>,
    pub(crate) scope: Option<String>,
    pub(crate) hints: HintOverrides,
    pub(crate) only: Option<Surface>,
    pub(crate) pinned: bool,
}

impl Listing {
    pub(super) fn has_description(&self) -> bool {
        self.description
            .as_deref()
            .is_some_and(|text| !text.trim().is_empty())
    }
}

#[derive(Debug, Clone, Default, Hash)]
pub(crate) enum DeclaredKind {
    #[default]
    Request,
    Static {
        text: String,
    },
    Client {
        action: String,
    },
}

macro_rules! hint_methods {
    ($($hint:ident $meaning:literal $default:literal,)*) => {$(
        #[doc = concat!("Tells hosts whether ", $meaning, ". By default this is true ", $default, ".")]
        pub fn $hint(mut self, value: bool) -> Self {
            self.listing.hints.$hint = Some(value);
            self
        }
    )*};
}

impl ToolBuilder {
    pub(crate) fn named(name: String) -> Self {
        Self {
            name,
            kind: DeclaredKind::Request,
            origin: Origin::default(),
            listing: Listing::default(),
            inputs: Inputs::default(),
            arguments: ArgumentOptions::default(),
            calls: CallOptions::default(),
            results: ResultOptions::default(),
            roles: RoleOptions::default(),
            tenant: TenantOptions::default(),
        }
    }

    /// Returns a hash of the declaration, used to check whether two builders declare the same tool.
    pub(crate) fn digest(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(self)
    }

    /// Sets the tool's name, which must be 1 to 128 characters from `A-Z a-z 0-9 _ . -`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = name.into();
        self.origin.has_default_name = false;
        self
    }

    /// Sets a short, human-readable title. The default is the tool's name.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.listing.title = Some(title.into());
        self
    }

    /// Sets the description of what the tool does. Agents use it to choose between tools.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.listing.description = Some(description.into());
        self
    }

    /// Adds tags that a provider can use to filter tools.
    ///
    /// A provider checks for a tag with [`Tool::has_tag`](crate::Tool::has_tag). Agents never see
    /// tags.
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.listing.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Sets the OAuth scope that a caller needs for this tool. By default a read-only tool needs
    /// `read`, and any other tool needs `write`.
    ///
    /// Scopes apply to agents that have signed in, and to callers for whom a provider calls
    /// [`set_scopes`](crate::ToolSet::set_scopes).
    pub fn scope(mut self, scope: impl Into<String>) -> Self {
        self.listing.scope = Some(scope.into());
        self
    }

    hint_methods! {
        read_only "the tool changes nothing" "for GET, HEAD, OPTIONS and QUERY, unless the tool is named like a write",
        destructive "the tool may overwrite or remove data, instead of only adding data" "for every tool that is not read-only",
        idempotent "repeating a call has no further effect" "for PUT, DELETE and read-only tools",
        open_world "the tool interacts with systems outside this app" "for no tool",
        consequential "the tool's effect is hard to undo, so the user should confirm it" "for DELETE",
        untrusted_content "the tool's result may contain text that other people wrote" "for all tools except static tools",
    }

    /// Offers the tool on this surface only. By default it is offered in the browser and over MCP.
    pub fn surface(mut self, surface: Surface) -> Self {
        self.listing.only = Some(surface);
        self
    }

    /// Keeps the tool in the list when the app has turned on `tool_search`.
    pub fn pinned(mut self, value: bool) -> Self {
        self.listing.pinned = value;
        self
    }
}
