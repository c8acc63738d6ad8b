//! Parses the options of `#[webmcp_tool(..)]`.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{
    Attribute, Error, Expr, Ident, LitBool, LitStr, Result, Token, Type, braced, bracketed,
    parenthesized, parse_quote, token,
};

/// Boolean options, written as `option` or `option = false`. Each calls the builder method of the
/// same name.
const FLAGS: &[&str] = &[
    "read_only",
    "destructive",
    "idempotent",
    "open_world",
    "consequential",
    "untrusted_content",
    "nest_body",
    "redirect_is_success",
    "html_as_text",
    "embed_file",
    "pinned",
    "stream",
    "resource",
    "prompt",
    "callable",
    "sets_no_cookies",
    "output_schema",
    "no_tenant",
];
/// Options that take an expression. Each calls the builder method of the same name.
const VALUES: &[&str] = &[
    "title",
    "description",
    "scope",
    "content_type",
    "input_schema",
    "budget",
    "expect",
    "rewrite",
    "max_events",
    "max_stream_time",
    "task",
    "uri",
    "icon",
    "view",
    "meta",
];
/// Options that take a list of expressions. Each calls the builder method of the same name.
const LISTS: &[&str] = &[
    "tags",
    "hide",
    "always_fields",
    "only_fields",
    "never_fields",
];
/// Options whose value is optional, each with the default that applies when the value is omitted.
const DEFAULTED: &[(&str, &str)] = &[("fields", "fields"), ("confirm", "")];
const OTHERS: &[&str] = &[
    "name",
    "route",
    "method",
    "surface",
    "headers",
    "query",
    "rename",
    "complete",
    "tenant",
    "show_headers",
    "output",
];

#[derive(Default)]
pub(crate) struct Options {
    /// `name` and `route` are constant expressions rather than literals, so that a macro that
    /// generates handlers can use `concat!`.
    pub(crate) name: Option<Expr>,
    pub(crate) route: Option<Expr>,
    pub(crate) method: Option<Expr>,
    pub(crate) output: Option<Type>,
    pub(crate) flags: Vec<(Ident, bool)>,
    pub(crate) values: Vec<(Ident, Expr)>,
    pub(crate) lists: Vec<(Ident, Vec<Expr>)>,
    pub(crate) shown_headers: Vec<LitStr>,
    /// The name of a variant of `Surface`.
    pub(crate) surface: Option<Ident>,
    pub(crate) headers: Vec<Documented<Entry<Header>>>,
    pub(crate) query: Option<Vec<Documented<Named>>>,
    pub(crate) renames: Vec<Entry<LitStr>>,
    pub(crate) tenant_inputs: Vec<Entry<LitStr>>,
    pub(crate) completers: Vec<Entry<Expr>>,
}

/// One `argument: value` pair in an option that takes a map, such as `headers`.
pub(crate) struct Entry<T> {
    pub(crate) argument: LitStr,
    pub(crate) value: T,
}

/// An item with the lines of its doc comment.
pub(crate) struct Documented<T> {
    pub(crate) doc: Vec<Expr>,
    pub(crate) item: T,
}

/// The name of a header or of a query key, written as `name` or as `required(name)`.
pub(crate) struct Named {
    pub(crate) name: LitStr,
    pub(crate) is_required: bool,
}

pub(crate) enum Header {
    Named(Named),
    Typed(Box<Type>),
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut options = Self::default();
        let mut seen = Vec::new();
        while !input.is_empty() {
            let key = input
                .call(Ident::parse_any)
                .map_err(|error| unknown(error.span(), "expected an option"))?;
            if seen.contains(&key) {
                return Err(Error::new(
                    key.span(),
                    format!("the option `{key}` is given twice; remove one"),
                ));
            }
            options.parse_one(&key, input)?;
            seen.push(key);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        options.check()?;
        Ok(options)
    }
}

impl Options {
    fn parse_one(&mut self, key: &Ident, input: ParseStream<'_>) -> Result<()> {
        let name = key.to_string();
        if FLAGS.contains(&&*name) {
            self.flags.push((key.clone(), flag(input)?));
            return Ok(());
        }
        if let Some((_, default)) = DEFAULTED.iter().find(|(option, _)| *option == name) {
            if input.peek(Token![=]) && !input.peek2(LitBool) {
                input.parse::<Token![=]>()?;
                self.values.push((key.clone(), input.parse()?));
            } else if flag(input)? {
                self.values.push((key.clone(), parse_quote!(#default)));
            }
            return Ok(());
        }
        if ![VALUES, LISTS, OTHERS].concat().contains(&&*name) {
            return Err(unknown(key.span(), &format!("unknown option `{key}`")));
        }
        input
            .parse::<Token![=]>()
            .map_err(|_| Error::new(key.span(), format!("`{key}` takes a value: `{key} = ..`")))?;
        match &*name {
            "name" => self.name = Some(input.parse()?),
            "route" => self.route = Some(input.parse()?),
            "method" => self.method = Some(syn::parse2(word(input)?.into_token_stream())?),
            "output" => self.output = Some(input.parse()?),
            "headers" => self.headers = entries(input)?,
            "query" => self.query = Some(list(input)?),
            "rename" => self.renames = entries(input)?,
            "tenant" => self.tenant_inputs = entries(input)?,
            "complete" => self.completers = entries(input)?,
            "show_headers" => self.shown_headers = list(input)?,
            "surface" => {
                let word = word(input)?;
                let variant = match &*word.value() {
                    "browser" => "Browser",
                    "mcp" => "Mcp",
                    _ => return Err(Error::new(word.span(), "the surface is `browser` or `mcp`")),
                };
                self.surface = Some(Ident::new(variant, word.span()));
            }
            _ if LISTS.contains(&&*name) => self.lists.push((key.clone(), list(input)?)),
            _ => self.values.push((key.clone(), input.parse()?)),
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let set = |name: &str| {
            self.flags
                .iter()
                .find(|(flag, value)| flag == name && *value)
        };
        if let (Some(_), Some((flag, _))) = (set("read_only"), set("destructive")) {
            return Err(Error::new(
                flag.span(),
                "a tool cannot be both `read_only` and `destructive`; remove one",
            ));
        }
        let arguments = self
            .headers
            .iter()
            .map(|entry| &entry.item.argument)
            .chain(self.renames.iter().map(|entry| &entry.argument));
        if let Some(twin) = repeated(arguments, |argument| argument.value()) {
            return Err(Error::new(
                twin.span(),
                format!(
                    "the input `{}` is mapped twice; give one another name",
                    twin.value()
                ),
            ));
        }
        if let Some(twin) = repeated(self.renames.iter().map(|entry| &entry.value), |wire| {
            wire.value()
        }) {
            return Err(Error::new(
                twin.span(),
                format!("`{}` is renamed twice; remove one", twin.value()),
            ));
        }
        let headers = self.headers.iter().map(|entry| match &entry.item.value {
            Header::Named(header) => header.name.to_token_stream(),
            Header::Typed(header) => header.to_token_stream(),
        });
        match repeated(headers, |header| header.to_string().to_ascii_lowercase()) {
            Some(twin) => Err(Error::new_spanned(
                twin,
                "this header is mapped twice; remove one mapping",
            )),
            None => Ok(()),
        }
    }
}

fn unknown(span: proc_macro2::Span, what: &str) -> Error {
    let defaulted: Vec<_> = DEFAULTED.iter().map(|(option, _)| *option).collect();
    Error::new(
        span,
        format!(
            "{what}; the options are {}",
            [OTHERS, VALUES, LISTS, &defaulted, FLAGS]
                .concat()
                .join(", ")
        ),
    )
}

/// Returns the first item that has the same key as an earlier item.
fn repeated<T>(mut items: impl Iterator<Item = T>, key: impl Fn(&T) -> String) -> Option<T> {
    let mut seen = std::collections::HashSet::new();
    items.find(|item| !seen.insert(key(item)))
}

fn list<T: Parse>(input: ParseStream<'_>) -> Result<Vec<T>> {
    let list;
    bracketed!(list in input);
    Ok(Punctuated::<T, Token![,]>::parse_terminated(&list)?
        .into_iter()
        .collect())
}

fn entries<T: Parse>(input: ParseStream<'_>) -> Result<Vec<T>> {
    let map;
    braced!(map in input);
    Ok(Punctuated::<T, Token![,]>::parse_terminated(&map)?
        .into_iter()
        .collect())
}

/// Parses an identifier or a string literal, and returns it as a string literal.
fn word(input: ParseStream<'_>) -> Result<LitStr> {
    if input.peek(LitStr) {
        return input.parse();
    }
    let word = input.call(Ident::parse_any)?;
    Ok(LitStr::new(&word.unraw().to_string(), word.span()))
}

impl<T: Parse> Parse for Entry<T> {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let argument = word(input)?;
        input
            .parse::<Token![:]>()
            .map_err(|_| Error::new(argument.span(), "write each entry as `input_name: value`"))?;
        Ok(Self {
            argument,
            value: input.parse()?,
        })
    }
}

impl<T: Parse> Parse for Documented<T> {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        if let Some(other) = attributes
            .iter()
            .find(|attribute| !attribute.path().is_ident("doc"))
        {
            return Err(Error::new_spanned(
                other,
                "only a doc comment can stand here",
            ));
        }
        Ok(Self {
            doc: crate::handler::doc(&attributes).cloned().collect(),
            item: input.parse()?,
        })
    }
}

/// Parses what follows a flag's name: `= true`, `= false`, or nothing, which means true.
fn flag(input: ParseStream<'_>) -> Result<bool> {
    Ok(input.parse::<Option<Token![=]>>()?.is_none() || input.parse::<LitBool>()?.value)
}

fn starts_with_required(input: ParseStream<'_>) -> bool {
    input.peek2(token::Paren)
        && input
            .fork()
            .parse::<Ident>()
            .is_ok_and(|word| word == "required")
}

impl Parse for Named {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if !starts_with_required(input) {
            return Ok(Self {
                name: word(input)?,
                is_required: false,
            });
        }
        input.parse::<Ident>()?;
        let name;
        parenthesized!(name in input);
        Ok(Self {
            name: word(&name)?,
            is_required: true,
        })
    }
}

impl Parse for Header {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        if input.peek(LitStr) || starts_with_required(input) {
            input.parse().map(Self::Named)
        } else {
            input.parse().map(Self::Typed)
        }
    }
}
