//! Turns an HTML page into the text that a reader would see.
//!
//! The page is read as a stream of tokens and no tree is built, so time and memory are linear in
//! its size, however it is nested.

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, State, Tokenizer};

/// Lists that are nested deeper than this are not indented any further.
const MAX_INDENT_LEVELS: usize = 4;

/// Returns the page's text, with headings and lists as in Markdown and each link's target after its
/// text.
pub(crate) fn readable_text(html: &str) -> String {
    let mut renderer = Renderer::default();
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| -> Option<()> {
        let is_self_closing = matches!(event, CallbackEvent::CloseStartTag { self_closing: true });
        renderer.handle(event);
        is_self_closing.then_some(())
    });
    // This makes the tokenizer read the contents of elements such as `<script>` as plain text.
    emitter.naively_switch_states(true);
    let mut tokenizer = Tokenizer::new_with_emitter(html, emitter);
    // The tokenizer pauses after a tag such as `<title/>`, which in SVG and XHTML has no contents.
    while tokenizer.next().is_some() {
        tokenizer.set_state(State::Data);
    }
    drop(tokenizer);
    renderer.end_link();
    renderer.output.trim().to_owned()
}

#[derive(Default)]
struct Renderer {
    output: String,
    /// The start tag that is being read.
    tag: StartTag,
    /// The name of the invisible element that the tokenizer is in, and its nesting depth.
    hidden: Option<(String, usize)>,
    /// How many `<pre>` elements are open.
    preformatted: usize,
    /// The open lists. An ordered list has the number of its next item.
    lists: Vec<Option<i32>>,
    link_target: Option<String>,
    is_row_started: bool,
    /// What goes before the next word: line breaks or a space, and then a marker such as `- `.
    pending_breaks: usize,
    pending_space: bool,
    pending_marker: String,
}

#[derive(Default)]
struct StartTag {
    name: String,
    /// The value of the one attribute that matters for this tag.
    attribute: Option<String>,
    is_in_attribute: bool,
}

impl Renderer {
    fn handle(&mut self, event: CallbackEvent<'_>) {
        let text = String::from_utf8_lossy;
        match event {
            CallbackEvent::OpenStartTag { name } => {
                self.tag = StartTag {
                    name: text(name).into_owned(),
                    ..StartTag::default()
                };
            }
            CallbackEvent::AttributeName { name } => {
                let wanted = matches!(
                    (&*self.tag.name, name),
                    ("a", b"href") | ("img", b"alt") | ("ol", b"start")
                );
                self.tag.is_in_attribute = wanted && self.tag.attribute.is_none();
            }
            CallbackEvent::AttributeValue { value } if self.tag.is_in_attribute => {
                self.tag.attribute = Some(text(value).into_owned());
            }
            CallbackEvent::CloseStartTag { self_closing } => self.start_element(self_closing),
            CallbackEvent::EndTag { name } => self.end_element(&text(name)),
            CallbackEvent::String { value } if self.hidden.is_none() => {
                self.write_text(&text(value));
            }
            _ => {}
        }
    }

    fn start_element(&mut self, is_self_closing: bool) {
        let StartTag {
            name, attribute, ..
        } = std::mem::take(&mut self.tag);
        if let Some((hidden, depth)) = &mut self.hidden {
            *depth += usize::from(*hidden == name && !is_self_closing);
            return;
        }
        self.break_lines(self.breaks_around(&name));
        match &*name {
            "script" | "style" | "title" | "template" | "noscript" | "noembed" | "iframe" => {
                self.hidden = (!is_self_closing).then_some((name, 1));
            }
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.pending_marker = "#".repeat(name[1..].parse().unwrap_or(1)) + " ";
            }
            "br" => self.pending_breaks = (self.pending_breaks + 1).min(2),
            "pre" => self.preformatted += 1,
            "ul" => self.lists.push(None),
            "ol" => self.lists.push(Some(
                attribute
                    .and_then(|start| start.trim().parse().ok())
                    .unwrap_or(1),
            )),
            "li" => self.start_list_item(),
            "tr" => self.is_row_started = false,
            "td" | "th" => self.start_cell(),
            "img" => self.write_text(&format!(" {} ", attribute.unwrap_or_default())),
            "a" => {
                self.end_link();
                self.link_target =
                    attribute.filter(|target| !target.is_empty() && !target.starts_with('#'));
            }
            _ => {}
        }
    }

    fn end_element(&mut self, name: &str) {
        if let Some((hidden, depth)) = &mut self.hidden {
            *depth -= usize::from(hidden == name);
            self.hidden.take_if(|(_, depth)| *depth == 0);
            return;
        }
        match name {
            "pre" => self.preformatted = self.preformatted.saturating_sub(1),
            "ul" | "ol" => drop(self.lists.pop()),
            "a" => self.end_link(),
            "li" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self.pending_marker.clear(),
            _ => {}
        }
        self.break_lines(self.breaks_around(name));
    }

    /// Returns how many line breaks separate an element from its neighbours.
    fn breaks_around(&self, name: &str) -> usize {
        match name {
            "ul" | "ol" if !self.lists.is_empty() => 1,
            "p" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "ul" | "ol" | "dl" | "pre"
            | "table" | "blockquote" | "hr" => 2,
            "div" | "li" | "tr" | "dt" | "dd" | "address" | "article" | "aside" | "caption"
            | "center" | "details" | "fieldset" | "figcaption" | "figure" | "footer" | "form"
            | "header" | "legend" | "main" | "nav" | "option" | "section" | "summary" => 1,
            _ => 0,
        }
    }

    fn start_list_item(&mut self) {
        let indent = "  ".repeat(self.lists.len().saturating_sub(1).min(MAX_INDENT_LEVELS));
        self.pending_marker = match self.lists.last_mut() {
            Some(Some(number)) => {
                let marker = format!("{indent}{number}. ");
                *number = number.saturating_add(1);
                marker
            }
            _ => format!("{indent}- "),
        };
    }

    fn start_cell(&mut self) {
        if self.is_row_started {
            self.write_text(" | ");
        }
        self.is_row_started = true;
    }

    fn end_link(&mut self) {
        if let Some(target) = self.link_target.take() {
            self.write_text(&format!(" ({target})"));
        }
    }

    fn break_lines(&mut self, count: usize) {
        self.pending_breaks = self.pending_breaks.max(count);
    }

    fn write_text(&mut self, text: &str) {
        if self.preformatted > 0 {
            return self.write_word(text);
        }
        for (index, word) in text.split(|c: char| c.is_ascii_whitespace()).enumerate() {
            self.pending_space |= index > 0;
            if !word.is_empty() {
                self.write_word(word);
            }
        }
    }

    fn write_word(&mut self, word: &str) {
        if self.pending_breaks > 0 {
            self.output
                .extend(std::iter::repeat_n('\n', self.pending_breaks));
        } else if self.pending_space {
            self.output.push(' ');
        }
        self.output.extend([&self.pending_marker, word]);
        self.pending_breaks = 0;
        self.pending_space = false;
        self.pending_marker.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::readable_text;

    #[test]
    fn structure_is_kept_and_markup_is_not() {
        let cases = [
            (
                "<title>T</title><script>a<b</script><h2>A &amp; B</h2><p>one\n <b>tw</b>o",
                "## A & B\n\none two",
            ),
            (
                "<ol start=4><li>a<ul><li>b</ul><li><p>c</ol>d",
                "4. a\n  - b\n\n5. c\n\nd",
            ),
            (
                "<table><tr><th>a<th>b<th>c<tr><td>1<td><td>3</table>",
                "a | b | c\n1 | | 3",
            ),
            (
                "<a href='/a?b&amp;c'>Log in</a>, <a href=#top>up</a><img alt=Logo>",
                "Log in (/a?b&c), up Logo",
            ),
            ("<script src='x'/><p>a<svg><title/></svg><p>b", "a\n\nb"),
            ("a<br>b<pre>x\n  y</pre>", "a\nb\n\nx\n  y"),
            (
                "<template><template></template>no</template>yes<!-- no -->",
                "yes",
            ),
        ];
        for (html, text) in cases {
            assert_eq!(readable_text(html), text, "{html}");
        }
    }

    #[test]
    fn the_text_of_a_deeply_nested_page_is_whole_and_in_proportion() {
        for piece in [
            "<p><font color=\"#000001\">line</p>",
            "<ul><li>line",
            "<table><tr><td>line",
        ] {
            let html = piece.repeat(50_000);
            let text = readable_text(&html);
            assert_eq!(text.matches("line").count(), 50_000);
            assert!(text.len() < 2 * html.len());
        }
    }
}
