//! Connects tools to their views.

use std::collections::HashMap;

use serde_json::json;

use super::settings::Settings;
use crate::declare::{PAGE_VIEW_URI, ToolBuilder};
use crate::tool::with_version;

pub(super) struct Views {
    /// The hash of each view's content, by its URI.
    versions: HashMap<String, String>,
    domain: Option<String>,
    has_page_views: bool,
}

impl Views {
    pub(super) fn of(settings: &Settings) -> Self {
        let versions = settings.tools.iter().filter_map(|tool| {
            tool.roles
                .uri
                .clone()
                .zip(tool.roles.chosen.version.clone())
        });
        Self {
            versions: versions.collect(),
            domain: settings.view_domain.clone(),
            has_page_views: settings.has_page_views,
        }
    }

    /// Gives a tool its view's whole URI, and a view its domain.
    pub(super) fn connect(&self, tool: &mut ToolBuilder) {
        let is_page = self.has_page_views && tool.results.rules.html_success;
        // A host lets a view call only the tools in its list.
        tool.listing.pinned |= is_page || (self.has_page_views && tool.calls.redirect_is_success);
        let roles = &mut tool.roles;
        let with_version = |uri: &str| Some(with_version(uri, self.versions.get(uri)?));
        match roles.chosen.view() {
            Some(view) => with_version(view)
                .into_iter()
                .for_each(|uri| roles.chosen.set_view(uri)),
            None => roles.page_view = with_version(PAGE_VIEW_URI).filter(|_| is_page),
        }
        if let Some(domain) = self.domain.as_ref().filter(|_| {
            roles
                .uri
                .as_ref()
                .is_some_and(|uri| uri.starts_with("ui://"))
        }) {
            roles
                .chosen
                .meta
                .insert("openai/widgetDomain".to_owned(), json!(domain));
        }
    }
}
