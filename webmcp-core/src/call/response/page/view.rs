//! Turns a page into the HTML that a view shows.
//!
//! The first step removes what is secret, and marks the links and buttons that are calls. The second is ammonia, which alone
//! decides which elements and attributes are safe.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use ammonia::{Builder, clean_text};
use serde_json::{Map, Value, json};

use super::controls::text_of;
use super::forms::{Form, Forms, is_button, may_show, submits};
use super::targets::{PagePlace, Target};
use crate::http::html::{self, Control, Tag, Token, is_void};

/// Above these limits, a view shows the page's text. The depth bounds the time that ammonia takes.
const MAX_BYTES: usize = 256 << 10;
const MAX_DEPTH: usize = 100;
/// The attribute that holds a call. `page-view.js` reads it.
const MARK: &str = "data-webmcp-call";

static SANITIZER: LazyLock<Builder<'static>> = LazyLock::new(|| {
    let control = [
        "form",
        "name",
        "value",
        "type",
        "disabled",
        "required",
        "readonly",
        "placeholder",
        "minlength",
        "maxlength",
    ];
    let mut builder = Builder::default();
    builder
        .add_tags([
            "main", "section", "address", "dialog", "tfoot", "progress", "meter",
        ])
        .add_tags([
            "form", "fieldset", "legend", "label", "input", "button", "select", "option",
            "textarea",
        ])
        .add_generic_attributes([
            "class",
            "id",
            "style",
            "dir",
            "role",
            "hidden",
            "open",
            "aria-label",
            "aria-hidden",
            "aria-current",
            "aria-invalid",
        ])
        .add_tag_attributes("a", [MARK])
        .add_tag_attributes("form", [MARK, "novalidate"])
        .add_tag_attributes("label", ["for"])
        .add_tag_attributes("progress", ["value", "max"])
        .add_tag_attributes("meter", ["value", "min", "max"])
        .add_tag_attributes("option", ["value", "selected", "disabled"])
        .add_tag_attributes("fieldset", ["disabled"])
        .add_tag_attributes(
            "input",
            [
                MARK,
                "formnovalidate",
                "checked",
                "min",
                "max",
                "step",
                "pattern",
                "size",
            ],
        )
        .add_tag_attributes("button", [MARK, "formnovalidate"])
        .add_tag_attributes("select", ["multiple", "size"])
        .add_tag_attributes("textarea", ["rows", "cols"])
        .url_schemes(HashSet::from(["http", "https", "mailto", "data"]))
        .attribute_filter(|_, attribute, value| match attribute {
            // A view has no network.
            "src" => value.starts_with("data:image/").then_some(value.into()),
            "href" | "cite" if value.trim_start().starts_with("data:") => None,
            _ => Some(value.into()),
        });
    for tag in ["input", "button", "select", "textarea"] {
        builder.add_tag_attributes(tag, control);
    }
    builder
});

/// Returns what `page-view.js` needs to show a page, or `None` for a page that is over a limit.
pub(in crate::call::response) fn page_for_view(page: &str, place: &PagePlace<'_>) -> Option<Value> {
    if page.len() > MAX_BYTES {
        return None;
    }
    let forms = Forms::read(page, Some(place));
    let mut writer = Writer {
        place,
        forms: &forms,
        form: None,
        is_in_link: false,
        output: String::new(),
        root_class: String::new(),
        body_class: String::new(),
    };
    let (mut forms_seen, mut depth, mut deepest) = (0, 0, 0);
    html::read(page, |token, is_hidden| match token {
        _ if writer.output.len() > 16 * MAX_BYTES => {}
        Token::Start(tag) => {
            depth += 1;
            deepest = deepest.max(depth);
            if tag.name == "form" {
                writer.form = forms.get(forms_seen);
                forms_seen += 1;
            }
            writer.start_element(tag, is_hidden);
        }
        Token::End(name) => {
            depth -= 1;
            writer.is_in_link &= name != "a";
            writer.write_end(name);
        }
        Token::Text(text) if !is_hidden => writer.output += &clean_text(text),
        Token::Text(_) => {}
        Token::EndOfForm => writer.form = None,
        Token::Control(control) => writer.write_control(control, is_hidden),
    });
    let is_small = deepest <= MAX_DEPTH && writer.output.len() <= 16 * MAX_BYTES;
    let html = is_small
        .then(|| SANITIZER.clean(&writer.output).to_string())
        .filter(|html| html.len() <= MAX_BYTES)?;
    Some(json!({ "html": html, "rootClass": writer.root_class, "bodyClass": writer.body_class }))
}

struct Writer<'p, 'a> {
    place: &'p PagePlace<'a>,
    forms: &'p Forms<'a>,
    form: Option<&'p Form<'a>>,
    is_in_link: bool,
    output: String,
    root_class: String,
    body_class: String,
}

/// Attributes to set, or with `None` to remove.
type Changes<'c> = Vec<(&'static str, Option<Cow<'c, str>>)>;

impl Writer<'_, '_> {
    fn start_element(&mut self, tag: &Tag, is_hidden: bool) {
        let class = tag.get("class").unwrap_or_default();
        let mut changes = match &*tag.name {
            "form" => vec![
                ("id", self.form.map(|form| form.id.clone().into())),
                (
                    MARK,
                    self.form.and_then(|form| mark(form, form.target.as_ref()?)),
                ),
            ],
            _ if is_hidden => Vec::new(),
            "html" => return class.clone_into(&mut self.root_class),
            "body" => return class.clone_into(&mut self.body_class),
            "a" => {
                self.is_in_link = tag.has("href");
                self.link(tag)
            }
            "button" => self.button(tag),
            _ => Vec::new(),
        };
        if !is_hidden {
            return self.write_start(tag, changes);
        }
        // Nothing of a hidden element is needed but the controls in it.
        changes.push(("hidden", Some("".into())));
        self.write_start(
            &Tag {
                name: tag.name.clone(),
                attributes: Vec::new(),
            },
            changes,
        );
    }

    fn link(&self, tag: &Tag) -> Changes<'static> {
        let Some(href) = tag.get("href").filter(|href| !href.starts_with('#')) else {
            return Vec::new();
        };
        match self
            .place
            .link_target(href)
            .filter(|target| target.shows_page() || !target.tool.hints().read_only)
        {
            Some(target) => vec![
                ("href", Some("#".into())),
                (MARK, Some(target.call().to_string().into())),
            ],
            None => vec![(
                "href",
                self.place
                    .outside_url(href)
                    .map(|url| String::from(url).into()),
            )],
        }
    }

    fn button(&self, tag: &Tag) -> Changes<'static> {
        let form = self.forms.owner(tag, self.form);
        let call = form.filter(|_| submits(tag)).and_then(|form| {
            let other = form.target_of(tag, Some(self.place));
            let target = other.as_ref().unwrap_or(&form.target).as_ref()?;
            mark(form, target).filter(|_| form.fits_button(tag, target))
        });
        let mut changes = vec![belongs_to(form)];
        let is_look_of_link = self.is_in_link && (form.is_none() || !submits(tag));
        // Any other button had a script.
        if call.is_none() && tag.kind() != "reset" && !is_look_of_link {
            changes.push(("disabled", Some("".into())));
        }
        if !may_show(tag, false, form) {
            changes.extend([("name", None), ("value", None)]);
        }
        changes.push((MARK, call));
        changes
    }

    fn write_control(&mut self, control: &Control, is_hidden: bool) {
        let tag = &control.tag;
        let form = self.forms.owner(tag, self.form);
        let is_shown = may_show(tag, is_hidden, form);
        if is_hidden && !is_shown {
            return;
        }
        let is_dead = form.is_some_and(|form| !form.is_usable);
        let mut changes = if is_button(tag) {
            self.button(tag)
        } else {
            vec![belongs_to(form)]
        };
        if !is_shown {
            changes.extend([("value", None), ("checked", None), ("placeholder", None)]);
        }
        if !is_button(tag) && (!is_shown || is_dead) {
            changes.push(("disabled", Some("".into())));
        }
        self.write_start(tag, changes);
        if is_shown && tag.name == "textarea" {
            // A parser drops one line break after the start tag. The text is parsed twice, by ammonia and by the view.
            self.output += &clean_text(&format!("\n\n{}", text_of(control)));
        }
        for (option, label) in control.options.iter().filter(|_| is_shown) {
            self.write_start(option, Vec::new());
            self.output += &clean_text(label);
            self.write_end("option");
        }
        self.write_end(&tag.name);
    }

    fn write_start(&mut self, tag: &Tag, changes: Changes<'_>) {
        if !is_known(&tag.name) {
            return;
        }
        let is_kept = |name: &str| {
            is_plain(name) && name != MARK && changes.iter().all(|(changed, _)| *changed != name)
        };
        let kept = tag
            .attributes
            .iter()
            .filter(|(name, _)| is_kept(name))
            .map(|(name, value)| (&**name, &**value));
        let set = changes
            .iter()
            .filter_map(|(name, value)| Some((*name, value.as_deref()?)));
        self.output.extend(["<", &tag.name]);
        for (name, value) in kept.chain(set) {
            self.output
                .extend([" ", name, "=\"", &clean_text(value), "\""]);
        }
        self.output.push('>');
    }

    fn write_end(&mut self, name: &str) {
        if is_known(name) && !is_void(name) {
            self.output.extend(["</", name, ">"]);
        }
    }
}

/// Names a control's form, because the sanitizer may move the control out of it, as it does in a table.
fn belongs_to(form: Option<&Form<'_>>) -> (&'static str, Option<Cow<'static, str>>) {
    ("form", form.map(|form| form.id.clone().into()))
}

/// Returns the call for a form, with the argument that each of its controls stands for.
fn mark(form: &Form<'_>, target: &Target<'_>) -> Option<Cow<'static, str>> {
    if !form.fits(target) {
        return None;
    }
    let mut call = target.call();
    let fields = target.fields().map(|argument| {
        (
            argument.wire.clone(),
            json!({ "name": argument.name, "isList": target.is_list(argument) }),
        )
    });
    call["fields"] = Map::from_iter(fields).into();
    Some(call.to_string().into())
}

/// Elements that ammonia would remove are left out already, since some change how their contents are parsed.
fn is_known(element: &str) -> bool {
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| SANITIZER.clone_tags());
    KNOWN.contains(element)
}

fn is_plain(attribute: &str) -> bool {
    attribute
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte == b'-')
}
