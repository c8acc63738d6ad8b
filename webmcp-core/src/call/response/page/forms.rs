//! Finds out what each form of a page does, before its controls are shown.

use std::collections::HashSet;

use super::targets::{PagePlace, Target, is_secret};
use crate::http::html::{self, Tag, Token};

#[derive(Default)]
pub(super) struct Form<'a> {
    pub(super) target: Option<Target<'a>>,
    /// Whether a call of the target can send all that the form does.
    pub(super) is_usable: bool,
    pub(super) id: Option<String>,
    method: String,
    action: String,
    /// The names of the controls that a reader can see and change.
    names: Vec<String>,
}

/// Returns the page's forms in their order.
pub(super) fn read_forms<'a>(page: &str, place: Option<&PagePlace<'a>>) -> Vec<Form<'a>> {
    let (mut forms, mut open) = (Vec::new(), None::<Form<'a>>);
    let mut with_outside_controls = HashSet::new();
    html::read(page, |token, is_hidden| match token {
        Token::Start(tag) if tag.name == "form" => {
            open = Some(Form {
                is_usable: true,
                id: tag.get("id").map(str::to_owned),
                method: if tag
                    .get("method")
                    .is_some_and(|method| method.eq_ignore_ascii_case("post"))
                {
                    "POST"
                } else {
                    "GET"
                }
                .to_owned(),
                action: tag.get("action").unwrap_or_default().to_owned(),
                ..Form::default()
            });
        }
        Token::End("form") => forms.extend(open.take()),
        Token::Control(control) if !is_button(&control.tag) => {
            match (control.tag.get("form"), &mut open) {
                (Some(id), _) => drop(with_outside_controls.insert(id.to_owned())),
                (None, Some(form)) => form.add(&control.tag, is_hidden),
                (None, None) => {}
            }
        }
        _ => {}
    });
    for form in &mut forms {
        form.target = place.and_then(|place| Form::find(place, &form.method, &form.action));
        form.is_usable &= form
            .id
            .as_ref()
            .is_none_or(|id| !with_outside_controls.contains(id));
    }
    forms
}

pub(super) fn is_button(tag: &Tag) -> bool {
    tag.name == "button"
        || (tag.name == "input" && matches!(&*tag.kind(), "submit" | "button" | "reset" | "image"))
}

/// Returns true for a button that sends its form.
pub(super) fn submits(tag: &Tag) -> bool {
    is_button(tag) && !matches!(&*tag.kind(), "button" | "reset")
}

impl<'a> Form<'a> {
    fn add(&mut self, tag: &Tag, is_hidden: bool) {
        self.is_usable &= !matches!(&*tag.kind(), "password" | "file");
        match tag.get("name") {
            // Middleware turns such a POST into another method.
            Some("_method") => {
                self.method = tag.get("value").unwrap_or_default().to_ascii_uppercase()
            }
            Some(name) if !is_hidden && !tag.has("disabled") => self.names.push(name.to_owned()),
            _ => {}
        }
    }

    fn find(place: &PagePlace<'a>, method: &str, action: &str) -> Option<Target<'a>> {
        let mut url = place.resolve(action)?;
        if method == "GET" {
            url.set_query(None);
        }
        place.find(method, &url)
    }

    /// Returns the target of a button that sends this form elsewhere. The outer `None` means that it does not.
    pub(super) fn target_of(
        &self,
        button: &Tag,
        place: Option<&PagePlace<'a>>,
    ) -> Option<Option<Target<'a>>> {
        let (method, action) = (
            button.get("formmethod").map(str::to_ascii_uppercase),
            button.get("formaction"),
        );
        (method.is_some() || action.is_some()).then(|| {
            Self::find(
                place?,
                method.as_deref().unwrap_or(&self.method),
                action.unwrap_or(&self.action),
            )
        })
    }

    /// Returns true if a call of `target` can send every control that the user fills in.
    pub(super) fn fits(&self, target: &Target<'_>) -> bool {
        let is_sent = |name: &String| {
            target.is_bound(name)
                || (target.field(name).is_some() && !target.withholds(name) && !is_secret(name))
        };
        self.is_usable
            && target.is_callable
            && (target.reads_no_form() || self.names.iter().all(is_sent))
    }
}

/// Returns true if agents and views may see a control's value. `form` is the form that the control is in.
pub(super) fn may_show(tag: &Tag, is_hidden: bool, form: Option<&Form<'_>>) -> bool {
    let name = tag.get("name").unwrap_or_default();
    let autocomplete = tag.get("autocomplete").unwrap_or_default();
    if tag.kind() == "password"
        || is_secret(name)
        || is_secret(autocomplete)
        || tag.get("id").is_some_and(is_secret)
    {
        return false;
    }
    match form
        .and_then(|form| form.target.as_ref())
        .filter(|_| !tag.has("form"))
    {
        Some(target) => {
            !target.withholds(name)
                && (!is_hidden || (target.is_callable && target.field(name).is_some()))
        }
        None => !is_hidden,
    }
}
