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
    let text = pieces
        .chain(tool.0.tags.iter().map(String::as_str))
        .chain(arguments)
        .collect::<Vec<_>>()
        .join(" ");
    // Single characters are indexed too, so that a query of one character finds something.
    let singles = text.chars().filter(|mark| is_unspaced(*mark));
    words(&text)
        .chars()
        .chain(singles.flat_map(|mark| [' ', mark]))
        .collect()
}

/// Splits text such as `listPets`, `list_pets` and `/pets/{id}` into words.
fn words(text: &str) -> String {
    let mut words = Vec::<String>::new();
    for run in text.split(|mark: char| !mark.is_alphanumeric() && mark != '\'') {
        let marks: Vec<_> = run.chars().collect();
        let is_same_word = |one: &char, next: &char| {
            is_unspaced(*one) == is_unspaced(*next) && (one.is_uppercase() || !next.is_uppercase())
        };
        for word in marks.chunk_by(is_same_word) {
            if word.len() > 1 && is_unspaced(word[0]) {
                // Without a dictionary, any two neighbouring characters may be a word.
                words.extend(word.windows(2).map(String::from_iter));
                continue;
            }
            words.push(String::from_iter(word));
            // `HTTPProxy` is two words, but `OAuth` is one, so both readings are kept.
            let capitals = word.iter().take_while(|mark| mark.is_uppercase()).count();
            if capitals > 1 && word.get(capitals).is_some_and(|mark| mark.is_lowercase()) {
                let (acronym, rest) = word.split_at(capitals - 1);
                words.extend([acronym, rest].map(String::from_iter));
            }
        }
    }
    words.join(" ")
}

/// Returns true for Thai, Japanese, Chinese and Korean, where spaces do not set each word apart.
fn is_unspaced(mark: char) -> bool {
    matches!(mark, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}
