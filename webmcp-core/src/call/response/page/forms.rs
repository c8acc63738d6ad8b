//! Finds out what each form of a page does, before its controls are shown.

use std::collections::{HashMap, HashSet};

use super::targets::{PagePlace, Target, is_secret};
use crate::http::html::{self, Tag, Token};

/// A page's forms.
pub(super) struct Forms<'a> {
    in_order: Vec<Form<'a>>,
    by_id: HashMap<String, usize>,
}

#[derive(Default)]
pub(super) struct Form<'a> {
    pub(super) target: Option<Target<'a>>,
    /// The page's id for the form, or a new one. No two forms have the same.
    pub(super) id: String,
    /// Whether a call can send the form, to its own address or to that of one of its buttons.
    pub(super) is_usable: bool,
    has_password_or_file: bool,
    submit_buttons: Vec<Tag>,
    method: String,
    action: String,
    /// The names of the controls that a reader can see and change.
    editable_names: HashSet<String>,
    /// The names of the hidden controls and of the buttons.
    fixed_names: HashSet<String>,
}

impl<'a> Forms<'a> {
    pub(super) fn read(page: &str, place: Option<&PagePlace<'a>>) -> Self {
        let mut forms = Self {
            in_order: Vec::new(),
            by_id: HashMap::new(),
        };
        let (mut is_in_form, mut named_by_id) = (false, Vec::new());
        html::read(page, |token, is_hidden| {
            let control = match token {
                Token::Start(tag) if tag.name == "form" => {
                    is_in_form = true;
                    forms.start(tag);
                    return;
                }
                Token::EndOfForm => {
                    is_in_form = false;
                    return;
                }
                Token::Start(tag) if tag.name == "button" => tag,
                Token::Control(control) => &control.tag,
                _ => return,
            };
            if control.has("form") {
                named_by_id.push((control.clone(), is_hidden));
            } else if let Some(form) = forms.in_order.last_mut().filter(|_| is_in_form) {
                form.add(control, is_hidden);
            }
        });
        for (control, is_hidden) in named_by_id {
            if let Some(index) = control.get("form").and_then(|id| forms.by_id.get(id)) {
                forms.in_order[*index].add(&control, is_hidden);
            }
        }
        for form in &mut forms.in_order {
            form.target = place.and_then(|place| Form::find(place, &form.method, &form.action));
            let fits = |target: Option<&Target<'_>>| target.is_some_and(|target| form.fits(target));
            let mut others = form
                .submit_buttons
                .iter()
                .filter_map(|button| form.target_of(button, place));
            form.is_usable = fits(form.target.as_ref()) || others.any(|other| fits(other.as_ref()));
        }
        forms
    }

    fn start(&mut self, tag: &Tag) {
        let index = self.in_order.len();
        let own_id = tag.get("id").filter(|id| {
            !id.is_empty() && !id.starts_with("webmcp-") && !self.by_id.contains_key(*id)
        });
        self.by_id.extend(own_id.map(|id| (id.to_owned(), index)));
        let is_post = tag
            .get("method")
            .is_some_and(|method| method.eq_ignore_ascii_case("post"));
        self.in_order.push(Form {
            id: own_id.map_or_else(|| format!("webmcp-form-{index}"), str::to_owned),
            method: if is_post { "POST" } else { "GET" }.to_owned(),
            action: tag.get("action").unwrap_or_default().to_owned(),
            ..Form::default()
        });
    }

    pub(super) fn get(&self, index: usize) -> Option<&Form<'a>> {
        self.in_order.get(index)
    }

    /// Returns the form that a control belongs to. `around` is the form that it stands in.
    pub(super) fn owner<'f>(
        &'f self,
        control: &Tag,
        around: Option<&'f Form<'a>>,
    ) -> Option<&'f Form<'a>> {
        control
            .get("form")
            .map_or(around, |id| self.get(*self.by_id.get(id)?))
    }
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
        self.has_password_or_file |= matches!(&*tag.kind(), "password" | "file");
        if submits(tag) {
            self.submit_buttons.push(tag.clone());
        }
        let Some(name) = tag.get("name").filter(|_| !tag.has("disabled")) else {
            return;
        };
        if is_button(tag) || (is_hidden && name != "_method") {
            self.fixed_names.insert(name.to_owned());
        } else if name == "_method" {
            // Middleware turns such a POST into another method.
            self.method = tag.get("value").unwrap_or_default().to_ascii_uppercase();
        } else {
            self.editable_names.insert(name.to_owned());
        }
    }

    fn find(place: &PagePlace<'a>, method: &str, action: &str) -> Option<Target<'a>> {
        let mut url = place.resolve(action)?;
        if method == "GET" {
            url.set_query(None);
        }
        place.find(method, &url)
    }

    /// Returns `None` for a button that sends this form to the form's own address. For any other button, it returns the tool at the
    /// button's address, if there is one.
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

    /// Returns true if a call of `target` can send every control that the user fills in, and needs nothing else.
    pub(super) fn fits(&self, target: &Target<'_>) -> bool {
        let has_control = |wire: &str| {
            [wire, &format!("{wire}[]")]
                .iter()
                .any(|name| self.editable_names.contains(*name) || self.fixed_names.contains(*name))
        };
        !self.has_password_or_file
            && target.is_callable
            && target
                .missing_arguments()
                .all(|argument| has_control(&argument.wire))
            && (target.reads_no_form() || self.editable_names.iter().all(|name| target.sends(name)))
    }

    /// Returns false if a call could not say that this button was pressed, and the app may need to know.
    pub(super) fn fits_button(&self, button: &Tag, target: &Target<'_>) -> bool {
        button.get("name").is_none_or(|name| {
            let is_only_a_label = self.submit_buttons.len() == 1 && !target.withholds(name);
            name != "_method" && (target.sends(name) || target.reads_no_form() || is_only_a_label)
        })
    }
}

/// Returns true if agents and views may see a control's value. `form` is the form that the control belongs to.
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
    match form.and_then(|form| form.target.as_ref()) {
        Some(target) => {
            !target.withholds(name)
                && (!is_hidden || (target.is_callable && target.field(name).is_some()))
        }
        None => !is_hidden,
    }
}
