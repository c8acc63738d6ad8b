//! Lists an app's routes. This is the one place that relies on Actix's internals.
//!
//! `ResourceMap` has no way to iterate, and `match_pattern` ignores guards, so it cannot say which
//! routes come before a tool's. Its `Debug` output can. If a later actix-web changes that output,
//! [`RouteMap::entries`] is `None`, start-up warns, and everything falls back to `match_pattern`.

use std::collections::HashMap;
use std::ops::Range;
use std::str::Chars;

use actix_web::HttpRequest;
use webmcp_core::adapter::{Routes, Template};

/// The path of the markers that show a scope's prefix. It is static, so passing it costs a request one comparison.
pub(crate) const MARKER: &str = "/.webmcp-marker";

/// A resource or a scope, with its full path.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) template: Template,
    pub(crate) name: Option<String>,
    pub(crate) is_scope: bool,
}

pub(crate) struct Scope {
    /// Its full prefix, in Actix's syntax.
    pub(crate) prefix: String,
    /// The positions of the entries within it.
    pub(crate) holds: Range<usize>,
}

/// What a walk through the map finds.
#[derive(Default)]
struct Found {
    entries: Vec<Entry>,
    scopes: Vec<Scope>,
    prefixes: HashMap<String, String>,
}

pub(crate) struct RouteMap {
    /// A request of the app's, which holds its `ResourceMap`.
    pub(crate) request: HttpRequest,
    /// In the order in which Actix tries them.
    pub(crate) entries: Option<Vec<Entry>>,
    /// Every scope, even one with no prefix, each after those within it.
    pub(crate) scopes: Vec<Scope>,
    prefixes: HashMap<String, String>,
    by_shape: HashMap<String, Vec<Template>>,
}

impl RouteMap {
    pub(crate) fn new(request: HttpRequest) -> Self {
        let debug = format!("{:?}", request.resource_map());
        Self::from_debug(request, &debug)
    }

    fn from_debug(request: HttpRequest, debug: &str) -> Self {
        let mut found = Found::default();
        let read = tokens(&mut debug.chars()).and_then(|tokens| walk(group(&tokens, "ResourceMap")?, "", &mut found));
        let Found { entries, mut scopes, prefixes } = found;
        // The last two are the scope that `finish` adds, and the app itself.
        scopes.truncate(scopes.len().saturating_sub(2));
        let mut by_shape = HashMap::<_, Vec<_>>::new();
        for entry in entries.iter().filter(|entry| !entry.is_scope) {
            by_shape.entry(entry.template.shape()).or_default().push(entry.template.clone());
        }
        Self { request, entries: read.map(|()| entries), scopes, prefixes, by_shape }
    }

    /// The prefix of the scope that holds the marker with this name.
    pub(crate) fn prefix(&self, marker: &str) -> Option<String> {
        if self.entries.is_some() {
            return self.prefixes.get(marker).cloned();
        }
        let url = self.request.url_for(marker, std::iter::repeat_n("1", 16)).ok()?;
        self.request.resource_map().match_pattern(url.path())?.strip_suffix(MARKER).map(str::to_owned)
    }

    pub(crate) fn with_shape(&self, path: &Template) -> &[Template] {
        self.by_shape.get(&path.shape()).map_or(&[], Vec::as_slice)
    }

    /// The first route that matches `path`, whatever its guards.
    pub(crate) fn first_match(&self, path: &str) -> Option<Template> {
        Template::parse(&self.request.resource_map().match_pattern(path)?).ok()
    }
}

impl Routes for RouteMap {
    fn taking(&self, path: &str) -> Option<Template> {
        self.first_match(path)
    }

    /// Methods are guards, which the map does not hold.
    fn locate(&self, _method: &str, path: &Template) -> Option<Template> {
        match self.entries {
            Some(_) => {
                // Routes of one shape may differ in their regexes. Then only the spelling can choose.
                let all = self.with_shape(path);
                let only = all.first().filter(|first| all.iter().all(|other| other.pattern() == first.pattern()));
                all.iter().find(|route| route.source() == path.source()).or(only).cloned()
            }
            None => self.first_match(&path.sample(1)).filter(|found| found.shape() == path.shape()),
        }
    }
}

fn walk(map: &[Token], prefix: &str, found: &mut Found) -> Option<()> {
    let definition = group(map, "ResourceDef")?;
    let patterns = match group(definition, "List") {
        Some([Token::Group(list)]) => list,
        _ => group(definition, "Single")?,
    };
    let name = match after(definition, "name")? {
        [Token::Word(_), Token::Group(some), ..] => match &some[..] {
            [Token::Text(name)] => Some(name),
            _ => return None,
        },
        _ => None,
    };
    found.prefixes.extend(name.map(|name| (name.clone(), prefix.to_owned())));
    let children = match after(map, "nodes")? {
        [Token::Word(_), Token::Group(some), ..] => match &some[..] {
            [Token::Group(children)] => Some(children),
            _ => return None,
        },
        _ => None,
    };
    for pattern in patterns {
        let Token::Text(pattern) = pattern else { return None };
        let path = format!("{prefix}{pattern}");
        let first = found.entries.len();
        for child in children.into_iter().flatten() {
            if let Token::Group(child) = child {
                walk(child, &path, found)?;
            }
        }
        if children.is_some() {
            let prefix = Template::parse(&path).map(|template| template.pattern()).unwrap_or_default();
            found.scopes.push(Scope { prefix, holds: first..found.entries.len() });
        }
        // A scope comes after what it holds, since it answers whatever none of those does.
        if let (Ok(template), false) = (Template::parse(&path), pattern == MARKER) {
            found.entries.push(Entry { template, name: name.cloned(), is_scope: children.is_some() });
        }
    }
    Some(())
}

enum Token {
    Word(String),
    Text(String),
    /// Whatever stands between a pair of brackets of any kind.
    Group(Vec<Token>),
}

fn after<'a>(tokens: &'a [Token], word: &str) -> Option<&'a [Token]> {
    let at = tokens.iter().position(|token| matches!(token, Token::Word(own) if own == word))?;
    Some(&tokens[at + 1..])
}

fn group<'a>(tokens: &'a [Token], word: &str) -> Option<&'a [Token]> {
    match after(tokens, word)? {
        [Token::Group(group), ..] => Some(group),
        _ => None,
    }
}

/// Reads up to the bracket that closes the current group.
fn tokens(chars: &mut Chars<'_>) -> Option<Vec<Token>> {
    let (mut found, mut word) = (Vec::new(), String::new());
    loop {
        let next = chars.next();
        if let Some(letter) = next.filter(|c| c.is_alphanumeric() || *c == '_') {
            word.push(letter);
            continue;
        }
        if !word.is_empty() {
            found.push(Token::Word(std::mem::take(&mut word)));
        }
        match next {
            None | Some(')' | ']' | '}') => return Some(found),
            Some('(' | '[' | '{') => found.push(Token::Group(tokens(chars)?)),
            Some('"') => found.push(Token::Text(text(chars)?)),
            Some(_) => {}
        }
    }
}

fn text(chars: &mut Chars<'_>) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match chars.next()? {
            '"' => return Some(text),
            '\\' => match chars.next()? {
                'u' => {
                    let digits: String = chars.skip(1).take_while(|c| *c != '}').collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                escaped => Some(escaped).filter(char::is_ascii_punctuation)?,
            },
            other => other,
        });
    }
}

#[cfg(test)]
mod tests {
    use actix_web::{App, test, web};

    use super::*;

    async fn request() -> HttpRequest {
        let scope = web::scope("/orgs/{org}")
            .service(web::resource(MARKER).name("marker"))
            .service(web::resource([r"/years/{year:\d{4}}", "/\"nodes\""]));
        let app = test::init_service(App::new().service(scope).service(web::resource("/last"))).await;
        test::call_service(&app, test::TestRequest::default().to_request()).await.request().clone()
    }

    /// If this fails, actix-web has changed the `Debug` output of `ResourceMap`.
    #[actix_web::test]
    async fn lists_the_routes_of_this_actix_web() {
        let map = RouteMap::new(request().await);
        let entries: Vec<_> =
            map.entries.iter().flatten().map(|entry| (entry.template.source(), entry.is_scope)).collect();
        let expected = [
            (r"/orgs/{org}/years/{year:\d{4}}", false),
            ("/orgs/{org}/\"nodes\"", false),
            ("/orgs/{org}", true),
            ("/last", false),
        ];
        assert_eq!(entries, expected);
        assert_eq!(map.prefix("marker").unwrap(), "/orgs/{org}");
    }

    #[actix_web::test]
    async fn does_without_output_that_it_cannot_read() {
        let map = RouteMap::from_debug(request().await, "ResourceMap { .. }");
        assert!(map.entries.is_none());
        assert_eq!(map.prefix("marker").unwrap(), "/orgs/{org}");
        assert!(map.locate("GET", &Template::parse("/last").unwrap()).is_some());
        assert!(map.locate("GET", &Template::parse("/other").unwrap()).is_none());
    }
}
