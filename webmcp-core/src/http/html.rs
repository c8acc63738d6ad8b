//! Reads an HTML page as a series of well-nested tokens.
//!
//! No tree is built, so time and memory are linear in the page's size, however it is nested. Only the names of the open
//! elements are kept, to find the end tags that HTML lets a page leave out.

use std::collections::HashMap;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};

pub(crate) enum Token<'a> {
    Start(&'a Tag),
    /// Every start has its end, even that of a void element.
    End(&'a str),
    Text(&'a str),
    Control(&'a Control),
    /// No later control belongs to the last form. In a misnested page, this comes after the end of the form's element.
    EndOfForm,
}

#[derive(Clone, Default)]
pub(crate) struct Tag {
    pub(crate) name: String,
    pub(crate) attributes: Vec<(String, String)>,
}

/// An `input`, or a `textarea` or `select` with all that is in it.
pub(crate) struct Control {
    pub(crate) tag: Tag,
    pub(crate) text: String,
    /// Each option, with its text.
    pub(crate) options: Vec<(Tag, String)>,
}

impl Tag {
    pub(crate) fn get(&self, attribute: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(name, _)| name == attribute)
            .map(|(_, value)| value.as_str())
    }

    pub(crate) fn has(&self, attribute: &str) -> bool {
        self.get(attribute).is_some()
    }

    /// Returns the attribute `type` in lower case.
    pub(crate) fn kind(&self) -> String {
        self.get("type")
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase()
    }

    fn is_hidden(&self) -> bool {
        let hides = |declaration: &str| {
            let compact: String = declaration.split_ascii_whitespace().collect();
            matches!(
                compact.to_ascii_lowercase().trim_end_matches("!important"),
                "display:none" | "visibility:hidden"
            )
        };
        self.has("hidden")
            || (self.name == "dialog" && !self.has("open"))
            || (self.name == "input" && self.kind() == "hidden")
            || self
                .get("style")
                .is_some_and(|style| style.split(';').any(hides))
    }
}

/// Calls `visit` with each token, and with whether it is hidden from a reader. Scripts, styles and the like give no tokens.
pub(crate) fn read(html: &str, visit: impl FnMut(Token<'_>, bool)) {
    let mut reader = Reader {
        visit,
        open: Vec::new(),
        positions: HashMap::new(),
        hidden_from: None,
        inert_from: None,
        control: None,
        awaits_form_end: false,
    };
    let mut tag = Tag::default();
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| -> Option<()> {
        let text = String::from_utf8_lossy;
        match event {
            CallbackEvent::OpenStartTag { name } => {
                tag = Tag {
                    name: text(name).into_owned(),
                    attributes: Vec::new(),
                }
            }
            CallbackEvent::AttributeName { name } => tag
                .attributes
                .push((text(name).into_owned(), String::new())),
            CallbackEvent::AttributeValue { value } => {
                tag.attributes.last_mut()?.1 = text(value).into_owned();
            }
            CallbackEvent::CloseStartTag { self_closing } => {
                let name = tag.name.clone();
                reader.start(std::mem::take(&mut tag), self_closing);
                let has_markup = name == "noscript" && reader.inert_from.is_none();
                return (has_markup || (self_closing && is_inert(&name))).then_some(());
            }
            CallbackEvent::EndTag { name } => reader.end(&text(name)),
            CallbackEvent::String { value } => reader.text(&text(value)),
            _ => {}
        }
        None
    });
    // This makes the tokenizer read the contents of elements such as `<script>` as plain text.
    emitter.naively_switch_states(true);
    let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
    // The tokenizer pauses after a tag such as `<title/>`, which in SVG and XHTML has no contents, and in a form's `<noscript>`.
    while tokenizer.next().is_some() {
        tokenizer.set_state(State::Data);
    }
    drop(tokenizer);
    reader.close_from(0);
}

/// These stand in `positions` for all elements of a kind. No tag can have such a name.
const ANY_BLOCK: &str = "<block>";
const ANY_SCOPE: &str = "<scope>";

struct Reader<V> {
    visit: V,
    open: Vec<String>,
    /// For each name, where its elements are in `open`.
    positions: HashMap<String, Vec<usize>>,
    /// The position of the outermost open element that is hidden, and of the one whose contents are never shown.
    hidden_from: Option<usize>,
    inert_from: Option<usize>,
    /// The open `select` or `textarea`, with its position.
    control: Option<(usize, Control)>,
    /// Whether a form has started, and the tag `</form>` has not come yet.
    awaits_form_end: bool,
}

impl<V: FnMut(Token<'_>, bool)> Reader<V> {
    fn start(&mut self, tag: Tag, is_self_closing: bool) {
        let is_in_form = self.awaits_form_end || self.last("form").is_some();
        if tag.name == "form" && is_in_form {
            return;
        }
        self.awaits_form_end |= tag.name == "form" && self.inert_from.is_none();
        self.close_implied_by(&tag.name);
        let position = self.open.len();
        // A slash closes nothing in HTML, but does in SVG.
        let is_empty = is_void(&tag.name)
            || (is_self_closing
                && (is_inert(&tag.name) || tag.name == "svg" || self.last("svg").is_some()));
        for name in names_of(&tag.name) {
            match self.positions.get_mut(name) {
                Some(positions) => positions.push(position),
                None => drop(self.positions.insert(name.to_owned(), vec![position])),
            }
        }
        self.open.push(tag.name.clone());
        // A form's `<noscript>` has the controls that work without the page's scripts.
        if is_inert(&tag.name) && !(tag.name == "noscript" && is_in_form) {
            self.inert_from.get_or_insert(position);
        }
        if tag.is_hidden() {
            self.hidden_from.get_or_insert(position);
        }
        match &mut self.control {
            _ if self.inert_from.is_some() => {}
            Some((_, control)) if tag.name == "option" => {
                control.options.push((tag, String::new()));
            }
            Some(_) => {}
            None if matches!(&*tag.name, "input" | "select" | "textarea") => {
                self.control = Some((
                    position,
                    Control {
                        tag,
                        text: String::new(),
                        options: Vec::new(),
                    },
                ));
            }
            None => (self.visit)(Token::Start(&tag), self.hidden_from.is_some()),
        }
        if is_empty {
            self.close_from(position);
        }
    }

    fn close_implied_by(&mut self, name: &str) {
        match name {
            "li" => self.close(&["li"], &["ul", "ol", "menu", ANY_SCOPE]),
            "dt" | "dd" => self.close(&["dt", "dd"], &["dl", ANY_SCOPE]),
            "td" | "th" => self.close(&["td", "th"], &["table"]),
            "tr" => {
                self.close(&["td", "th"], &["table"]);
                self.close(&["tr"], &["table"]);
            }
            "thead" | "tbody" | "tfoot" => {
                self.close(&["tr"], &["table"]);
                self.close(&["thead", "tbody", "tfoot", "caption"], &["table"]);
            }
            "option" | "optgroup" => self.close(&["option"], &["select", "datalist"]),
            "input" | "textarea" => self.close(&["select"], &[ANY_SCOPE]),
            "a" | "button" => self.close(&[name], &[ANY_SCOPE]),
            "body" => self.close(&["head"], &[]),
            _ => {}
        }
        if is_block(name) {
            self.close(&["p"], &["button", ANY_SCOPE]);
        }
    }

    fn end(&mut self, name: &str) {
        match name {
            "body" | "html" => {}
            "form" => {
                self.awaits_form_end &= self.inert_from.is_some();
                self.close(&[name], &[ANY_SCOPE]);
                self.end_form();
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.close(&["h1", "h2", "h3", "h4", "h5", "h6"], &[ANY_SCOPE]);
            }
            "table" | "template" => self.close(&[name], &[]),
            "tr" | "td" | "th" | "thead" | "tbody" | "tfoot" | "caption" => {
                self.close(&[name], &["table"]);
            }
            "li" => self.close(&[name], &["ul", "ol", ANY_SCOPE]),
            _ if is_block(name)
                || is_inert(name)
                || matches!(name, "a" | "button" | "select" | "svg") =>
            {
                self.close(&[name], &[ANY_SCOPE]);
            }
            _ => self.close(&[name], &[ANY_BLOCK, ANY_SCOPE]),
        }
    }

    fn end_form(&mut self) {
        if !self.awaits_form_end && self.last("form").is_none() {
            (self.visit)(Token::EndOfForm, false);
        }
    }

    fn text(&mut self, text: &str) {
        match &mut self.control {
            _ if self.inert_from.is_some() => {}
            Some((_, control)) => control
                .options
                .last_mut()
                .map_or(&mut control.text, |(_, label)| label)
                .push_str(text),
            None => (self.visit)(Token::Text(text), self.hidden_from.is_some()),
        }
    }

    fn last(&self, name: &str) -> Option<usize> {
        self.positions.get(name)?.last().copied()
    }

    /// Closes the innermost of the elements `names`, unless one of `limits` has been opened within it.
    fn close(&mut self, names: &[&str], limits: &[&str]) {
        if let Some(position) = names.iter().filter_map(|name| self.last(name)).max()
            && limits
                .iter()
                .all(|limit| self.last(limit) <= Some(position))
        {
            self.close_from(position);
        }
    }

    fn close_from(&mut self, outermost: usize) {
        while self.open.len() > outermost {
            let Some(name) = self.open.pop() else { return };
            let (position, is_hidden) = (self.open.len(), self.hidden_from.is_some());
            for name in names_of(&name) {
                self.positions.get_mut(name).and_then(Vec::pop);
            }
            if let Some((_, control)) = self.control.take_if(|(own, _)| *own == position) {
                (self.visit)(Token::Control(&control), is_hidden);
            } else if self.control.is_none() && self.inert_from.is_none() {
                (self.visit)(Token::End(&name), is_hidden);
            }
            if name == "form" {
                self.end_form();
            }
            self.hidden_from.take_if(|from| *from == position);
            self.inert_from.take_if(|from| *from == position);
        }
    }
}

fn names_of(name: &str) -> impl Iterator<Item = &str> {
    let is_scope = matches!(
        name,
        "table" | "td" | "th" | "caption" | "template" | "object"
    );
    [
        Some(name),
        is_block(name).then_some(ANY_BLOCK),
        is_scope.then_some(ANY_SCOPE),
    ]
    .into_iter()
    .flatten()
}

pub(crate) fn is_void(name: &str) -> bool {
    matches!(
        name,
        "area"
            | "base"
            | "br"
            | "col"
            | "embed"
            | "hr"
            | "img"
            | "input"
            | "link"
            | "meta"
            | "source"
            | "track"
            | "wbr"
    )
}

fn is_inert(name: &str) -> bool {
    matches!(
        name,
        "script"
            | "style"
            | "title"
            | "template"
            | "noscript"
            | "noembed"
            | "noframes"
            | "iframe"
            | "datalist"
    )
}

/// Returns true for an element that starts on a new line, and so ends an open paragraph.
pub(crate) fn is_block(name: &str) -> bool {
    matches!(
        name,
        "address"
            | "article"
            | "aside"
            | "blockquote"
            | "center"
            | "dd"
            | "details"
            | "dialog"
            | "div"
            | "dl"
            | "dt"
            | "fieldset"
            | "figcaption"
            | "figure"
            | "footer"
            | "form"
            | "h1"
            | "h2"
            | "h3"
            | "h4"
            | "h5"
            | "h6"
            | "header"
            | "hgroup"
            | "hr"
            | "legend"
            | "li"
            | "main"
            | "menu"
            | "nav"
            | "ol"
            | "p"
            | "pre"
            | "search"
            | "section"
            | "summary"
            | "table"
            | "ul"
    )
}
