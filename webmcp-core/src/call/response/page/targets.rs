//! Finds the tool that a page's link, form or redirect leads to.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Map, Value, json};
use url::Url;

use crate::call::context::Context;
use crate::call::exchange::Exchange;
use crate::http::header_text;
use crate::http::template::Template;
use crate::json::Json;
use crate::tool::{Argument, Place, Plan, Tool, is_credential};

/// Each lookup tries every tool, so a page with more links than this has the others left unmatched.
const MAX_LOOKUPS: usize = 5000;
/// Every form with no `action` would repeat a long address.
const MAX_URL_BYTES: usize = 2048;
/// The host of a page that has come through stdio or `call_tool`.
const NO_HOST: &str = "app.invalid";

/// Where a page is, and for whom.
pub(in crate::call) struct PagePlace<'a> {
    context: &'a Context,
    /// The page's address as its user's browser would have it.
    url: Url,
    lookups: AtomicUsize,
}

/// One of the app's tools, with the arguments that an address gives it.
pub(super) struct Target<'a> {
    pub(super) tool: &'a Tool,
    plan: &'a Plan,
    context: &'a Context,
    pub(super) arguments: Map<String, Value>,
    /// Whether this caller has the tool, and a call of it would do just what the address does.
    pub(super) is_callable: bool,
}

impl<'a> PagePlace<'a> {
    /// Returns `None` for a tool whose responses are never read as pages. `request` is the request to its route.
    pub(in crate::call) fn new(
        tool: &Tool,
        context: &'a Context,
        request: &impl Exchange,
    ) -> Option<Box<Self>> {
        tool.plan().filter(|plan| plan.has_pages())?;
        let origin = match &context.config.sign_in {
            Some(sign_in) => sign_in.origin().to_owned(),
            None => {
                let host = header_text(request, "host")
                    .or(request.authority())
                    .unwrap_or(NO_HOST);
                let is_local = ["localhost", "127.0.0.1", "[::1]"]
                    .iter()
                    .any(|local| host.starts_with(local));
                let scheme = header_text(request, "x-forwarded-proto").unwrap_or(if is_local {
                    "http"
                } else {
                    "https"
                });
                format!("{scheme}://{host}")
            }
        };
        let base_path = context.config.base_path.as_deref().unwrap_or_default();
        let address =
            |origin: &str| Url::parse(&format!("{origin}{base_path}{}", request.target())).ok();
        let url = address(&origin)
            .filter(Url::has_host)
            .or_else(|| address(&format!("https://{NO_HOST}")))?;
        Some(Box::new(Self {
            context,
            url,
            lookups: AtomicUsize::new(0),
        }))
    }

    pub(super) fn resolve(&self, reference: &str) -> Option<Url> {
        let is_short = reference.len() <= MAX_URL_BYTES && self.url.as_str().len() <= MAX_URL_BYTES;
        is_short.then(|| self.url.join(reference).ok())?
    }

    /// Returns the address with which a link opens outside the view.
    pub(super) fn outside_url(&self, reference: &str) -> Option<Url> {
        let url = self.resolve(&self.without_secrets(reference))?;
        (url.host_str() != Some(NO_HOST) && matches!(url.scheme(), "http" | "https" | "mailto"))
            .then_some(url)
    }

    /// Removes the credentials and the hidden arguments from a link's query, and a fragment that has a credential.
    pub(super) fn without_secrets(&self, reference: &str) -> String {
        let (address, fragment) =
            reference.split_at(reference.find('#').unwrap_or(reference.len()));
        let has_secret = fragment.split(['#', '?', '&']).any(|pair| {
            pair.split_once('=')
                .is_some_and(|(name, _)| is_secret(name))
        });
        let fragment = if has_secret { "" } else { fragment };
        let Some((path, query)) = address.split_once('?') else {
            return format!("{address}{fragment}");
        };
        let target = self.resolve(path).and_then(|url| self.find("GET", &url));
        let is_kept = |pair: &&str| {
            form_urlencoded::parse(pair.as_bytes()).all(|(name, _)| {
                !is_secret(&name)
                    && !target
                        .as_ref()
                        .is_some_and(|target| target.withholds(&name))
            })
        };
        let kept = query
            .split('&')
            .filter(is_kept)
            .collect::<Vec<_>>()
            .join("&");
        format!(
            "{path}{}{kept}{fragment}",
            if kept.is_empty() { "" } else { "?" }
        )
    }

    /// Returns the tool that a link or a redirect leads to, if the caller can call it with no further argument.
    pub(super) fn link_target(&self, reference: &str) -> Option<Target<'a>> {
        let target = self.find("GET", &self.resolve(reference)?)?;
        let is_complete = target.is_callable && target.missing_arguments().next().is_none();
        is_complete.then_some(target)
    }

    /// Returns the note for a model, and the call with which a view follows a redirect.
    pub(in crate::call::response) fn follow(
        &self,
        location: &str,
    ) -> Option<(String, Option<Value>)> {
        let target = self.link_target(location)?;
        let call = (target.shows_page() && target.tool.hints().read_only).then(|| target.call());
        Some((
            format!("The redirect leads to {}.", target.in_words()?),
            call,
        ))
    }

    /// Returns the tool for a request, even one that this caller lacks, because its hidden arguments are still secret.
    pub(super) fn find(&self, method: &str, url: &Url) -> Option<Target<'a>> {
        let is_own = (url.host(), url.port()) == (self.url.host(), self.url.port());
        if !is_own || self.lookups.fetch_add(1, Ordering::Relaxed) >= MAX_LOOKUPS {
            return None;
        }
        let (context, config) = (self.context, &self.context.config);
        let path = url
            .path()
            .strip_prefix(config.base_path.as_deref().unwrap_or_default())?;
        let matches = |route: &&Template| route.match_start(path, |_, _| {}) == Some("");
        // `/projects/new` is not a path of `/projects/{id}` if the app has a route for it.
        let best_route = config
            .routes
            .iter()
            .filter(matches)
            .map(fixed_segments)
            .max()
            .unwrap_or_default();
        let candidates = context
            .tools
            .iter()
            .chain(context.tools.of_app())
            .filter_map(|tool| {
                let plan = tool
                    .plan()
                    .filter(|plan| plan.method == method && tool.0.roles.is_callable)?;
                let values = plan
                    .template
                    .read(path)
                    .filter(|_| fixed_segments(&plan.template) >= best_route)?;
                Some(Target::new(tool, plan, context, &values, url))
            });
        candidates.min_by_key(|target| (!target.is_callable, !target.shows_page()))
    }
}

/// Returns a key by which a route that has fixed text sorts after one that has a parameter in that place.
fn fixed_segments(route: &Template) -> Vec<bool> {
    route
        .shape()
        .split('/')
        .map(|segment| !segment.contains('{'))
        .collect()
}

/// Returns true for the name of a credential or of a CSRF token.
pub(super) fn is_secret(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    [
        "csrf",
        "xsrf",
        "nonce",
        "password",
        "forgery",
        "sesskey",
        "sessid",
        "sessionid",
    ]
    .iter()
    .any(|word| lower.contains(word))
        || name.split(['[', ']']).any(is_credential)
}

impl<'a> Target<'a> {
    fn new(
        tool: &'a Tool,
        plan: &'a Plan,
        context: &'a Context,
        values: &[String],
        url: &Url,
    ) -> Self {
        let is_offered = context
            .tools
            .get(tool.name())
            .is_some_and(|own| own.is(tool))
            && tool.is_on(context.surface)
            && context.is_in_scope(tool);
        let mut target = Self {
            tool,
            plan,
            context,
            arguments: Map::new(),
            is_callable: is_offered,
        };
        for (parameter, value) in plan.template.parameters().iter().zip(values) {
            target.is_callable &= target.add(Place::Path, &parameter.name, value).is_some();
        }
        for (name, value) in url.query_pairs().filter(|(name, _)| !is_secret(name)) {
            target.is_callable &= target.add(Place::Query, &name, &value).is_some();
        }
        target
    }

    /// Returns `None` if no call could send this value.
    fn add(&mut self, place: Place, wire: &str, text: &str) -> Option<()> {
        let argument = self.argument(place, wire)?;
        if let Some(bound) = self.context.bound.text(argument) {
            return (bound == text).then_some(());
        }
        if self.withholds(wire) {
            return None;
        }
        let mut value = json!(text);
        if let Some(shape) = argument
            .shape
            .map(|field| self.plan.shapes.get(field.shape))
            .filter(|shape| !shape.accepts(&Json::of(&text)))
        {
            let is_scalar = serde_json::from_str::<Value>(text)
                .is_ok_and(|value| value.is_number() || value.is_boolean());
            if place == Place::Path && !(is_scalar && shape.accepts(text)) {
                return None;
            }
            // JavaScript would round a longer number, and a call accepts it as a string.
            if is_scalar && shape.accepts(text) && text.len() < 16 {
                value = serde_json::from_str(text).ok()?;
            }
        }
        if self.is_list(argument) {
            self.arguments
                .entry(&argument.name)
                .or_insert(json!([]))
                .as_array_mut()?
                .push(value);
        } else {
            self.arguments.insert(argument.name.clone(), value);
        }
        Some(())
    }

    fn argument(&self, place: Place, wire: &str) -> Option<&'a Argument> {
        let is_named = |argument: &&Argument| {
            argument.wire == wire || wire.strip_suffix("[]") == Some(&argument.wire)
        };
        self.plan
            .arguments
            .iter()
            .filter(|argument| argument.place == place)
            .find(is_named)
    }

    /// Returns the argument that a form's control with this name stands for.
    pub(super) fn field(&self, wire: &str) -> Option<&'a Argument> {
        self.argument(self.place_of_fields(), wire)
    }

    /// Returns the arguments that a form's controls may set.
    pub(super) fn fields(&self) -> impl Iterator<Item = &'a Argument> {
        self.plan.arguments.iter().filter(|argument| {
            argument.place == self.place_of_fields() && !self.withholds(&argument.wire)
        })
    }

    /// Returns true for a route that ignores a form's controls, as that of a Delete button does.
    pub(super) fn reads_no_form(&self) -> bool {
        self.plan.method != "GET" && self.plan.body.is_none()
    }

    fn place_of_fields(&self) -> Place {
        if self.plan.method == "GET" {
            Place::Query
        } else {
            Place::Field
        }
    }

    /// Returns the required arguments that the address does not give.
    pub(super) fn missing_arguments(&self) -> impl Iterator<Item = &Argument> {
        self.tool
            .open_arguments(&self.context.bound)
            .filter(|argument| argument.required && !self.arguments.contains_key(&argument.name))
    }

    /// Returns true if a call sends a value for the control with this name.
    pub(super) fn sends(&self, wire: &str) -> bool {
        self.is_bound(wire)
            || (self.field(wire).is_some() && !self.withholds(wire) && !is_secret(wire))
    }

    fn is_bound(&self, wire: &str) -> bool {
        self.field(wire)
            .is_some_and(|argument| self.context.bound.covers(argument))
    }

    /// Returns true if agents must not see the value of a control or a query key with this name.
    pub(super) fn withholds(&self, wire: &str) -> bool {
        let is_hidden = |step: &str| self.plan.keys.hidden.iter().any(|path| path.name() == step);
        wire.split(['[', ']']).any(is_hidden)
            || self.is_bound(wire)
            || self.field(wire).is_some_and(|argument| argument.hidden)
    }

    pub(super) fn is_list(&self, argument: &Argument) -> bool {
        argument
            .shape
            .is_some_and(|field| !self.plan.shapes.get(field.shape).arrays.is_empty())
    }

    pub(super) fn shows_page(&self) -> bool {
        self.plan.result_rules.html_success
    }

    /// Names the call for a model, which is not told of a tool that is only for views.
    pub(super) fn in_words(&self) -> Option<String> {
        let with = if self.arguments.is_empty() {
            String::new()
        } else {
            format!(" with {}", &*Json::of(&self.arguments))
        };
        (self.is_callable && self.tool.0.roles.is_for_model())
            .then(|| format!("the tool `{}`{with}", self.tool.name()))
    }

    /// Returns the call as a view makes it. The page's own "Are you sure?" was a script, so the view asks in its place.
    pub(super) fn call(&self) -> Value {
        let hints = self.tool.hints();
        let asks = self.plan.confirmation.is_some()
            || (!hints.read_only && (hints.destructive || self.plan.method == "GET"));
        json!({ "name": self.tool.name(), "arguments": self.arguments, "question": asks.then(|| self.tool.title()) })
    }
}
