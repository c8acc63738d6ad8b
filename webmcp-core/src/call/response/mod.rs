//! Turns a route's response into a result, for both surfaces.

mod binary;
mod blocks;
mod budget;
mod credentials;
mod events;
mod failure;
mod fields;
mod hidden;
#[cfg_attr(not(feature = "html"), path = "without_pages.rs")]
mod page;
mod success;

use bytes::Bytes;
use mime::Mime;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) use self::binary::file_name_of;
pub use self::blocks::BlockList;
pub(crate) use self::failure::MAX_ERROR_BYTES;
pub(super) use self::fields::parse_selection;
pub(super) use self::page::PagePlace;
use super::exchange::{Exchange, Response};
use crate::call::config::Limits;
use crate::http::body::{End, gunzip, read_body};
use crate::http::cache::Freshness;
use crate::http::events::Framing;
use crate::http::header::retry_after;
use crate::http::link::is_paging;
use crate::http::media::{content_encoding, is_json, media_type, without_charset};
use crate::http::{header_text, joined_header};
use crate::tool::Cause;
use crate::tool::{Plan, ProgressReporter, ResponseInfo, ResultRules, Surface, Tool, ToolResult};

/// The options from a call's arguments that affect how its response is read. A page carries these
/// from `prepare.json` to its own request.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ReadOptions {
    /// The fields that the agent has selected, if any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) fields: Vec<String>,
    /// The arguments that have another type than the schema says. They are named if the route
    /// refuses the request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) type_errors: Vec<String>,
    /// Whether the body is read as a resource, and so is left as it is but for hidden fields.
    #[serde(skip)]
    pub(crate) is_resource: bool,
    /// Whether the response reports on a task, whose state must be read before the body is shaped.
    #[serde(skip)]
    pub(crate) is_task_status: bool,
    /// Whether the client shows views, and so gets a page as HTML too.
    #[serde(skip)]
    pub(crate) is_for_view: bool,
}

/// Reads the response to one request.
pub(super) struct Reader<'a> {
    /// This is `None` for the response with which the app has turned a caller away.
    pub(super) tool: Option<&'a Tool>,
    pub(super) options: &'a ReadOptions,
    /// Each event of a streamed response is reported here.
    pub(super) reporter: &'a ProgressReporter,
    pub(super) surface: Surface,
    pub(super) limits: &'a Limits,
    pub(super) place: Option<&'a PagePlace<'a>>,
}

/// How much of the response's body a result's text is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    /// The text is our own.
    Nothing,
    Start,
    Whole,
}

impl Reader<'_> {
    pub(super) async fn read<E: Exchange>(&self, response: &mut E::Response) -> ToolResult {
        let (status, media) = (response.status(), media_type(response));
        let (mut result, extent) = match status {
            200..300 => self
                .success::<E>(response, media.as_ref())
                .await
                .unwrap_or_else(|error| {
                    (
                        ToolResult::error(format!("HTTP {status}, but the response {error}")),
                        Extent::Nothing,
                    )
                }),
            300..400 => (
                self.redirect(status, header_text(response, "location")),
                Extent::Nothing,
            ),
            _ => (
                self.failure::<E>(response, media.as_ref()).await,
                Extent::Nothing,
            ),
        };
        self.remove_credentials(&mut result, extent);
        let mut info = ResponseInfo {
            status,
            // The events of a stream are collected into a JSON array, if they are JSON.
            is_json: media.as_ref().is_some_and(|media| {
                is_json(media)
                    || (self.result_rules().stream.is_some() && Framing::of(media).is_some())
            }),
            shown_headers: self.shown_headers(response, result.is_error()),
            ..ResponseInfo::default()
        };
        if self.options.is_resource {
            info.media_type = media.as_ref().map(without_charset);
            info.freshness = Freshness::of(response);
        }
        if self.options.is_task_status {
            info.unshaped_json = serde_json::from_str(result.text()).ok();
            info.retry_after = retry_after(response);
        }
        result.set_response(info);
        if let (300..400, Some(place), Some(location)) =
            (status, self.place, header_text(response, "location"))
            && let Some((note, call)) = place.follow(location)
        {
            result.note(note);
            result.for_view = call
                .filter(|_| self.options.is_for_view)
                .map(|call| Box::new(json!({ "next": call })));
        }
        if let Some(tool) = self.tool {
            self.shape(&mut result, tool, extent);
        }
        if (400..500).contains(&status) {
            result.add_lines(&self.options.type_errors);
        }
        result
    }

    fn remove_credentials(&self, result: &mut ToolResult, extent: Extent) {
        let text = result.text();
        // An error's body follows its status.
        let is_failure = extent == Extent::Nothing && result.is_error();
        let body_start = if is_failure {
            text.find(": ").map_or(0, |colon| colon + 2)
        } else {
            0
        };
        let (status, body) = text.split_at(body_start);
        let mut remover = credentials::Remover::new(self.result_rules(), is_failure);
        if (is_failure || credentials::starts_like_json(body))
            && let Some(cleaned) = remover.clean(body)
        {
            result.set_text(format!("{status}{cleaned}"));
            remover.report(self.tool, result);
        }
    }

    /// Applies the author's rewrite, the agent's selection and the budget, in that order.
    fn shape(&self, result: &mut ToolResult, tool: &Tool, extent: Extent) {
        let result_rules = self.result_rules();
        if let Some(rewriter) = &result_rules.rewriter {
            rewriter.apply(result);
        }
        if extent != Extent::Nothing && !result.is_error() {
            fields::select(result, tool, &self.options.fields, extent == Extent::Whole);
        }
        if let Some(budget) = result_rules.budget.filter(|_| !self.options.is_resource) {
            budget::spend(
                result,
                budget,
                tool,
                (extent == Extent::Start).then_some(self.limits.result_bytes),
            );
        }
    }

    /// Reads at most `limit` bytes of the body. The error says why the body cannot be read at all.
    ///
    /// The request asks for no compression, so only a body that is stored compressed has a content
    /// encoding.
    async fn body<E: Exchange>(
        &self,
        response: &mut E::Response,
        limit: usize,
    ) -> Result<(Bytes, End), Cause> {
        let (body, end) = read_body(response, limit, self.limits.result_timeout, E::sleep).await;
        match content_encoding(response).filter(|_| !body.is_empty()) {
            None => Ok((body, end)),
            Some(coding) if coding.eq_ignore_ascii_case("gzip") => {
                let (unpacked, unpacked_end) = gunzip(&body, limit);
                Ok((
                    unpacked,
                    if end == End::Complete {
                        unpacked_end
                    } else {
                        end
                    },
                ))
            }
            Some(coding) => Err(format!(
                "has the content encoding `{coding}`, which was not asked for and cannot be read"
            )
            .into()),
        }
    }

    /// Returns a page's text, and what a view needs to show the page. A rewrite may hide something, and knows only the text.
    fn read_page(&self, page: &str) -> (String, Option<Box<Value>>) {
        let rules = self.result_rules();
        let place = self.place.filter(|_| {
            self.options.is_for_view && rules.rewriter.is_none() && !rules.hides_fields()
        });
        (
            page::readable_text(page, self.place),
            place
                .and_then(|place| page::page_for_view(page, place))
                .map(Box::new),
        )
    }

    fn redirect(&self, status: u16, location: Option<&str>) -> ToolResult {
        if let Some(plan) = self.plan().filter(|plan| plan.redirect_is_success) {
            if !location
                .is_some_and(|location| is_sent_to_login(&plan.template.to_string(), location))
            {
                return ToolResult::of_text(format!("HTTP {status}"));
            }
            let unapplied = self.if_write(" The change may not have been made.");
            return ToolResult::error(format!(
                "HTTP {status}: the route answered with a redirect to a login page.{unapplied}"
            ));
        }
        let applied = self.if_write(" The write may have been applied.");
        ToolResult::error(format!(
            "HTTP {status}: the route answered with a redirect, which is not followed.{applied}"
        ))
    }

    /// Returns the headers that the tool names, and after a success those that an agent needs in
    /// order to go on.
    fn shown_headers(&self, response: &impl Response, is_error: bool) -> Vec<(String, String)> {
        // A caller who is turned away must not learn from this that the tool exists.
        let Some(plan) = self
            .plan()
            .filter(|_| !matches!(response.status(), 401 | 403))
        else {
            return Vec::new();
        };
        let named = plan.shown_headers.iter().map(|name| (&**name, true));
        let mut shown = Vec::<(String, String)>::new();
        for (name, is_named) in named.chain([("Location", false), ("Link", false)]) {
            let Some(value) = joined_header(response, name) else {
                continue;
            };
            let is_useful = !is_error && (name == "Location" || is_paging(&value));
            let is_wanted = is_named
                || (is_useful
                    && !credentials::is_in_url(&value)
                    && !hidden::assigns_name(&value, &plan.result_rules.hidden_names));
            if is_wanted
                && !shown
                    .iter()
                    .any(|(other, _)| other.eq_ignore_ascii_case(name))
            {
                shown.push((name.to_owned(), value));
            }
        }
        shown
    }

    fn plan(&self) -> Option<&Plan> {
        self.tool.and_then(Tool::plan)
    }

    fn result_rules(&self) -> &ResultRules {
        static PLAIN: ResultRules = ResultRules::PLAIN;
        self.plan().map_or(&PLAIN, |plan| &plan.result_rules)
    }

    /// Returns `remark` if the tool may change something, and otherwise nothing.
    fn if_write(&self, remark: &'static str) -> &'static str {
        if self.tool.is_some_and(|tool| !tool.hints().read_only) {
            remark
        } else {
            ""
        }
    }
}

/// Returns true for a redirect to a login page, unless the route is one that leads there when it succeeds, such as a logout.
fn is_sent_to_login(route: &str, location: &str) -> bool {
    let has = |address: &str, words: &[&str]| {
        let path = address.split(['?', '#']).next().unwrap_or_default();
        path.split(['/', '.'])
            .any(|segment| words.contains(&&*segment.replace(['-', '_'], "").to_ascii_lowercase()))
    };
    let account_routes = [
        "login", "signin", "logout", "signout", "signup", "register", "password", "session",
    ];
    has(location, &["login", "signin"]) && !has(route, &account_routes)
}

fn is_html(media: Option<&Mime>) -> bool {
    media.is_some_and(|media| matches!(media.essence_str(), "text/html" | "application/xhtml+xml"))
}

#[cfg(test)]
mod tests {
    use super::is_sent_to_login;

    #[test]
    fn a_redirect_to_a_login_page_is_no_success() {
        for (route, location, expected) in [
            ("/posts/{id}", "/users/sign_in?next=/posts/1", true),
            ("/posts/{id}", "https://app.example/Login.php", true),
            ("/posts/{id}", "/posts/how-to-login?from=/login", false),
            ("/log-out", "/login", false),
        ] {
            assert_eq!(is_sent_to_login(route, location), expected, "{location}");
        }
    }
}
