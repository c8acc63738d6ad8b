//! Ranks tools by BM25, with English stemming.

use bm25::{Embedder, EmbedderBuilder, Language, Scorer};

use super::Tool;
use super::search::Ranking;

pub(crate) fn index(tools: &[Tool]) -> Ranking {
    let texts: Vec<_> = tools.iter().map(text).collect();
    let corpus: Vec<_> = texts.iter().map(String::as_str).collect();
    let embedder: Embedder =
        EmbedderBuilder::with_fit_to_corpus(Language::English, &corpus).build();
    let mut scorer = Scorer::new();
    corpus
        .iter()
        .enumerate()
        .for_each(|(position, text)| scorer.upsert(&position, embedder.embed(text)));
    Box::new(move |query| {
        let mut matches = scorer.matches(&embedder.embed(&words(query)));
        // The scorer returns ties in hash order, so they are sorted by position.
        matches.sort_by(|one, other| {
            other
                .score
                .total_cmp(&one.score)
                .then(one.id.cmp(&other.id))
        });
        matches.into_iter().map(|found| found.id).collect()
    })
}

/// Returns the text to index for a tool. The name and the title say what a tool is for, while a
/// long description covers much else, so the name is included twice in addition to the title.
fn text(tool: &Tool) -> String {
    let (name, route) = (tool.name(), tool.route().map_or("", |(_, path)| path));
    let arguments = tool
        .plan()
        .into_iter()
        .flat_map(|plan| &plan.arguments)
        .filter(|argument| !argument.hidden);
    let arguments = arguments.map(|argument| &*argument.name);
    let pieces = [name, name, tool.title(), tool.description(), route].into_iter();
    words(
        &pieces
            .chain(tool.0.tags.iter().map(String::as_str))
            .chain(arguments)
            .collect::<Vec<_>>()
            .join(" "),
    )
}

/// Splits text such as `listPets`, `list_pets` and `/pets/{id}` into words.
fn words(text: &str) -> String {
    let mut parted = String::with_capacity(text.len());
    for mark in text.chars() {
        if mark.is_uppercase() && parted.ends_with(char::is_lowercase) {
            parted.push(' ');
        }
        parted.push(if mark.is_alphanumeric() || mark == '\'' {
            mark
        } else {
            ' '
        });
    }
    parted
}
