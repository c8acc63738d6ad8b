//! Turns an HTML page into the text that a reader would see.

use std::sync::OnceLock;

use super::controls::{argument_name, describe, quote};
use super::forms::{Form, Forms, may_show, submits};
use super::targets::{PagePlace, Target};
use crate::http::html::{self, Tag, Token, is_block};

/// Lists that are nested deeper than this are not indented any further.
const MAX_INDENT_LEVELS: usize = 4;
/// Cells beyond this column span nothing, which keeps the text in proportion to the page.
const MAX_SPANNED_COLUMNS: usize = 40;

/// Returns the page's text, with headings and lists as in Markdown, each link's target after its text, and the state of each
/// control. With a `place`, it also names the tool of each form.
pub(in crate::call::response) fn readable_text(
    page: &str,
    place: Option<&PagePlace<'_>>,
) -> String {
    // Only a page that has a form is read twice.
    let forms = OnceLock::new();
    let (mut renderer, mut forms_seen) = (
        Renderer {
            place,
            ..Renderer::default()
        },
        0,
    );
    let all_forms = || forms.get_or_init(|| Forms::read(page, place));
    let mut around = None;
    html::read(page, |token, is_hidden| {
        let owner = |control: &Tag| {
            if control.has("form") {
                all_forms().owner(control, around)
            } else {
                around
            }
        };
        match token {
            Token::Start(tag) if tag.name == "form" => {
                around = all_forms().get(forms_seen);
                renderer.form = around.filter(|_| !is_hidden);
                forms_seen += 1;
            }
            Token::Start(tag) if tag.name == "button" => renderer.form = owner(tag),
            Token::Control(control) => {
                renderer.form =
                    owner(&control.tag).filter(|_| !is_hidden || renderer.form.is_some());
            }
            Token::EndOfForm => (around, renderer.form) = (None, None),
            _ => {}
        }
        match token {
            Token::Control(control) => {
                if !is_hidden {
                    renderer.name_other_target(&control.tag);
                }
                if let Some(words) = describe(control, is_hidden, renderer.form) {
                    renderer.write_apart(&words);
                }
            }
            _ if is_hidden => {}
            Token::Start(tag) => renderer.start_element(tag),
            Token::End(name) => renderer.end_element(name),
            Token::Text(text) => renderer.write_text(text),
            Token::EndOfForm => {}
        }
    });
    renderer.output.trim().to_owned()
}

#[derive(Default)]
struct Renderer<'p, 'a> {
    place: Option<&'p PagePlace<'a>>,
    /// The form that has started, or that the last control belongs to.
    form: Option<&'p Form<'a>>,
    /// The label of the open link or button, which stands in for an icon, and the output's length at its start.
    icon_label: Option<(String, usize)>,
    output: String,
    /// How many `<pre>` elements are open.
    preformatted: usize,
    /// The open lists. An ordered list has the number of its next item.
    lists: Vec<Option<i32>>,
    tables: Vec<Table>,
    link_target: Option<String>,
    /// What goes before the next word: line breaks or a space, and then a marker such as `- `.
    pending_breaks: usize,
    pending_space: bool,
    pending_marker: String,
}

#[derive(Default)]
struct Table {
    row: usize,
    /// The columns of this row that have been written, and those that are taken.
    written: usize,
    taken: usize,
    /// For each column, the first row that no cell from above reaches into.
    free_from: Vec<usize>,
    is_in_cell: bool,
}

impl Renderer<'_, '_> {
    fn start_element(&mut self, tag: &Tag) {
        self.separate(&tag.name);
        match &*tag.name {
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.pending_marker = "#".repeat(tag.name[1..].parse().unwrap_or(1)) + " ";
            }
            "br" if self.is_in_cell() => self.pending_space = true,
            "br" => self.pending_breaks = (self.pending_breaks + 1).min(2),
            "pre" => self.preformatted += 1,
            "ul" => self.lists.push(None),
            "ol" => self.lists.push(Some(number(tag, "start").unwrap_or(1))),
            "li" => self.start_list_item(),
            "table" => self.tables.push(Table::default()),
            "tr" => {
                if let Some(table) = self.tables.last_mut() {
                    (table.row, table.written, table.taken) = (table.row + 1, 0, 0);
                }
            }
            "td" | "th" => self.start_cell(tag),
            "img" => self.write_text(&format!(" {} ", tag.get("alt").unwrap_or_default())),
            "sup" => self.write_word("^"),
            "sub" => self.write_word("_"),
            "del" | "s" | "strike" => self.write_text(" ~~"),
            "button" => self.start_button(tag),
            "form" => {
                if let Some(form) = self.form.filter(|_| self.place.is_some()) {
                    self.name_target("This form", form.target.as_ref());
                    self.separate("form");
                }
            }
            "a" => {
                let target = tag
                    .get("href")
                    .filter(|target| !target.is_empty() && !target.starts_with('#'));
                self.link_target = target.map(|target| {
                    self.place
                        .map_or_else(|| target.to_owned(), |place| place.without_secrets(target))
                });
            }
            _ => {}
        }
        if matches!(&*tag.name, "a" | "button") {
            let label = tag.get("aria-label").or(tag.get("title"));
            self.icon_label = label.map(|label| (label.to_owned(), self.output.len()));
        }
    }

    fn end_element(&mut self, name: &str) {
        if let Some((label, start)) = self.icon_label.take_if(|_| matches!(name, "a" | "button"))
            && start == self.output.len()
        {
            self.write_text(&label);
        }
        match name {
            "pre" => self.preformatted = self.preformatted.saturating_sub(1),
            "ul" | "ol" => drop(self.lists.pop()),
            "table" => drop(self.tables.pop()),
            "td" | "th" => self
                .tables
                .last_mut()
                .into_iter()
                .for_each(|table| table.is_in_cell = false),
            "a" => self
                .link_target
                .take()
                .into_iter()
                .for_each(|target| self.write_text(&format!(" ({target})"))),
            "del" | "s" | "strike" => self.write_closing("~~"),
            "button" => self.write_closing("]"),
            "sup" | "sub" => self.pending_space = true,
            "li" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => self.pending_marker.clear(),
            _ => {}
        }
        self.separate(name);
    }

    fn is_in_cell(&self) -> bool {
        self.tables.last().is_some_and(|table| table.is_in_cell)
    }

    /// Puts line breaks or a space between an element and its neighbours.
    fn separate(&mut self, name: &str) {
        match name {
            "ul" | "ol" if !self.lists.is_empty() => self.break_lines(1),
            // A line break would take a row apart.
            "div" | "form" | "p" if self.is_in_cell() => self.pending_space = true,
            "p" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "ul" | "ol" | "dl" | "pre"
            | "table" | "blockquote" | "hr" => self.break_lines(2),
            "tr" | "caption" => self.break_lines(1),
            "label" | "ins" => self.pending_space = true,
            _ if is_block(name) => self.break_lines(1),
            _ => {}
        }
    }

    fn start_button(&mut self, tag: &Tag) {
        self.name_other_target(tag);
        self.write_text(" [");
        if let Some(name) =
            argument_name(tag, self.form).filter(|_| may_show(tag, false, self.form))
        {
            self.write_word(&format!(
                "{name}: {}, the button",
                quote(tag.get("value").unwrap_or_default())
            ));
            self.pending_space = true;
        }
    }

    /// Says so if a button sends its form to another address than the form's own, or stands apart from its form.
    fn name_other_target(&mut self, button: &Tag) {
        let Some(form) = self
            .form
            .filter(|_| submits(button) && self.place.is_some())
        else {
            return;
        };
        match form.target_of(button, self.place) {
            Some(other) => self.name_target("The next button", other.as_ref()),
            None if button.has("form") => self.name_target("The next button", form.target.as_ref()),
            None => {}
        }
    }

    fn name_target(&mut self, subject: &str, target: Option<&Target<'_>>) {
        let call = target.and_then(Target::in_words);
        self.write_apart(&format!(
            "[{subject} calls {}]",
            call.as_deref().unwrap_or("no tool")
        ));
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

    /// Writes the bars before a cell, with one for each column that another cell spans.
    fn start_cell(&mut self, tag: &Tag) {
        let Some(table) = self.tables.last_mut() else {
            return;
        };
        while table
            .free_from
            .get(table.taken)
            .is_some_and(|row| *row > table.row)
        {
            table.taken += 1;
        }
        let bars = " | ".repeat(table.taken - table.written);
        let [columns, rows] =
            ["colspan", "rowspan"].map(|span| number::<usize>(tag, span).unwrap_or(1).max(1));
        let end = table.taken
            + columns
                .min(MAX_SPANNED_COLUMNS.saturating_sub(table.taken))
                .max(1);
        if rows > 1 && end <= MAX_SPANNED_COLUMNS {
            table.free_from.resize(table.free_from.len().max(end), 0);
            table.free_from[table.taken..end].fill(table.row.saturating_add(rows));
        }
        (table.written, table.taken, table.is_in_cell) = (table.taken, end, true);
        self.write_text(&bars);
    }

    fn write_apart(&mut self, words: &str) {
        self.pending_space = true;
        self.write_word(words);
        self.pending_space = true;
    }

    fn write_closing(&mut self, mark: &str) {
        self.output.push_str(mark);
        self.pending_space = true;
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

fn number<T: std::str::FromStr>(tag: &Tag, attribute: &str) -> Option<T> {
    tag.get(attribute)?.trim().parse().ok()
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
            (
                "<noscript>On!</noscript><a href=/x title=Close><svg/></a><button aria-label=Up></button>",
                "Close (/x) [Up]",
            ),
            (
                "<form><noscript><input name=a placeholder=Name required></noscript></form>",
                r#"[a: "", placeholder "Name", required]"#,
            ),
            ("a<br>b<pre>x\n  y</pre>", "a\nb\n\nx\n  y"),
            (
                "<template><template></template>no</template>yes<!-- no -->",
                "yes",
            ),
            (
                "<p>Order placed.<p hidden>Payment failed.<p>Bye<dialog>Sure?</dialog><dialog open>Hi</dialog>",
                "Order placed.\n\nBye\n\nHi",
            ),
            (
                "<ul><li hidden>a<ul><li>b</ul><li>c</ul><b><div style='DISPLAY: none'></b>d</div>e",
                "- c\n\ne",
            ),
            (
                "$19<sup>99</sup> H<sub>2</sub>O <del>5</del><ins>6</ins> <code>/a</code><button>Copy</button>",
                "$19^99 H_2 O ~~5~~ 6 /a [Copy]",
            ),
            (
                "<table><tr><td colspan=2>a<td>b<tr><td rowspan=2>c<td>d<td><div>e</div><div>f</div><tr hidden><td>no<tr><td>g<td>h</table>",
                "a | | b\nc | d | e f\n| g | h",
            ),
        ];
        for (html, text) in cases {
            assert_eq!(readable_text(html, None), text, "{html}");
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
            let text = readable_text(&html, None);
            assert_eq!(text.matches("line").count(), 50_000);
            assert!(text.len() < 2 * html.len());
        }
    }
}
