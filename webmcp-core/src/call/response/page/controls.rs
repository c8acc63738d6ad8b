//! Describes a form's control in words.

use super::forms::{Form, is_button, may_show};
use crate::http::html::{Control, Tag};
use crate::json::Json;

/// The most options that are listed beside the selected ones.
const MAX_OPTIONS: usize = 50;

/// Returns a text such as `[title: "Hello"]`, or `None` for a control that a model should not know of.
pub(super) fn describe(
    control: &Control,
    is_hidden: bool,
    form: Option<&Form<'_>>,
) -> Option<String> {
    let (tag, kind) = (&control.tag, control.tag.kind());
    let name = argument_name(tag, form)
        .map(|name| format!("{name}: "))
        .unwrap_or_default();
    if !may_show(tag, is_hidden, form) {
        return (!is_hidden).then(|| format!("[{name}not shown]"));
    }
    let value = tag.get("value");
    let mut state = match (&*tag.name, &*kind) {
        ("textarea", _) => quote(text_of(control)),
        ("select", _) => selection(control),
        (_, "checkbox" | "radio") => {
            format!(
                "{}, {}",
                quote(value.unwrap_or("on")),
                if tag.has("checked") {
                    "checked"
                } else {
                    "not checked"
                }
            )
        }
        (_, "file") => "a file".to_owned(),
        _ if is_button(tag) && name.is_empty() => {
            value.or(tag.get("alt")).unwrap_or(&kind).to_owned()
        }
        _ if is_button(tag) => format!("{}, a button", quote(value.unwrap_or_default())),
        _ => quote(value.unwrap_or_default()),
    };
    if let Some(placeholder) = tag.get("placeholder").filter(|_| state == "\"\"") {
        state += &format!(", placeholder {}", quote(placeholder));
    }
    for (applies, remark) in [
        (tag.has("required"), ", required"),
        (is_hidden, ", hidden"),
        (tag.has("disabled"), ", disabled"),
        (tag.has("readonly"), ", read-only"),
    ] {
        if applies {
            state += remark;
        }
    }
    Some(format!("[{name}{state}]"))
}

/// Returns a control's name as the form's tool knows it.
pub(super) fn argument_name<'a>(tag: &'a Tag, form: Option<&Form<'a>>) -> Option<&'a str> {
    let wire = tag.get("name").filter(|name| !name.is_empty())?;
    let argument = form.and_then(|form| form.target.as_ref()?.field(wire));
    Some(argument.map_or(wire, |argument| &argument.name))
}

/// Returns the value of a `textarea`. HTML drops a line break right after the start tag.
pub(super) fn text_of(control: &Control) -> &str {
    control.text.strip_prefix('\n').unwrap_or(&control.text)
}

pub(super) fn quote(text: &str) -> String {
    Json::of(&text).to_string()
}

fn selection(Control { tag, options, .. }: &Control) -> String {
    let in_words = |(option, label): &(Tag, String)| {
        let label = label.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        match option.get("value") {
            Some(value) if value != label => format!("{} ({label})", quote(value)),
            _ => quote(&label),
        }
    };
    let is_selected = |index: &usize| options[*index].0.has("selected");
    let is_enabled = |index: &usize| !options[*index].0.has("disabled");
    let all = 0..options.len();
    let selected: Vec<_> = if tag.has("multiple") {
        all.clone().filter(is_selected).collect()
    } else {
        all.clone()
            .rfind(is_selected)
            .or_else(|| all.clone().find(is_enabled))
            .into_iter()
            .collect()
    };
    let others: Vec<_> = all
        .filter(|index| is_enabled(index) && selected.binary_search(index).is_err())
        .collect();
    let list = |indexes: &[usize]| {
        indexes
            .iter()
            .map(|index| in_words(&options[*index]))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut text = if selected.is_empty() {
        "nothing".to_owned()
    } else {
        list(&selected)
    } + " selected";
    if !others.is_empty() {
        text += &format!(
            "; other options: {}",
            list(&others[..others.len().min(MAX_OPTIONS)])
        );
    }
    if others.len() > MAX_OPTIONS {
        text += &format!(" and {} more", others.len() - MAX_OPTIONS);
    }
    text
}
