//! Parses a handler function into the parts that the expansion needs.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::{
    Attribute, Error, Expr, FnArg, GenericParam, Ident, ItemFn, Meta, Result, ReturnType, Token,
    Type, parse_quote,
};

use crate::neighbour::Neighbour;

const BY_HAND: &str = "declare its tool with `Tool::request` instead";

pub(crate) struct Handler {
    pub(crate) name: Ident,
    pub(crate) doc: Vec<Expr>,
    pub(crate) parameters: Vec<Parameter>,
    /// The return type, if it can be named outside the function.
    pub(crate) output: Option<Type>,
    pub(crate) neighbour: Option<Neighbour>,
    pub(crate) reads_query_by_hand: bool,
}

pub(crate) struct Parameter {
    pub(crate) cfgs: Vec<Attribute>,
    pub(crate) doc: Vec<Expr>,
    pub(crate) written: Type,
    /// The type in `#[webmcp(as = ..)]`.
    pub(crate) stand_in: Option<Type>,
    /// Whether `written` may mention a generic parameter or `Self`. Such a type cannot be named
    /// outside the function.
    pub(crate) is_generic: bool,
}

impl Handler {
    /// Parses the function. The `#[webmcp(..)]` attributes on its parameters are removed even if
    /// parsing fails.
    pub(crate) fn take_from(function: &mut ItemFn) -> Result<Self> {
        let neighbour = Neighbour::take_from(function);
        let declared = function
            .sig
            .generics
            .params
            .iter()
            .map(|parameter| match parameter {
                GenericParam::Type(parameter) => parameter.ident.to_string(),
                GenericParam::Const(parameter) => parameter.ident.to_string(),
                GenericParam::Lifetime(parameter) => parameter.lifetime.ident.to_string(),
            });
        let generics: Vec<_> = declared
            .chain(["Self", "impl"].map(str::to_owned))
            .collect();
        let parameters: Vec<_> = function
            .sig
            .inputs
            .iter_mut()
            .map(|input| take_parameters(input, &generics))
            .collect();
        let parameters = parameters
            .into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect();
        let signature = &function.sig;
        let unit = parse_quote!(());
        let output = match &signature.output {
            ReturnType::Type(_, output) => Some(&**output),
            ReturnType::Default => Some(&unit),
        };
        let returns_future =
            output.is_some_and(|output| output.to_token_stream().to_string().contains("Future"));
        if signature.asyncness.is_none() && !returns_future {
            return Err(Error::new_spanned(
                signature.fn_token,
                "a handler is an `async fn`, or returns a `Future`",
            ));
        }
        Ok(Self {
            name: signature.ident.clone(),
            doc: doc(&function.attrs).cloned().collect(),
            parameters,
            neighbour,
            reads_query_by_hand: reads_query(function.block.to_token_stream()),
            output: output
                .filter(|output| !mentions(output, &generics) && !matches!(output, Type::Never(_)))
                .cloned(),
        })
    }
}

/// Returns the lines of a doc comment. A line may be a macro call such as `include_str!`.
pub(crate) fn doc(attributes: &[Attribute]) -> impl Iterator<Item = &Expr> {
    attributes
        .iter()
        .filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(&pair.value),
            _ => None,
        })
}

/// Parses one function argument. A tuple of extractors yields one parameter for each element.
fn take_parameters(argument: &mut FnArg, generics: &[String]) -> Result<Vec<Parameter>> {
    let FnArg::Typed(typed) = argument else {
        return Err(Error::new_spanned(
            argument,
            format!("a method cannot be a handler; route a closure and {BY_HAND}"),
        ));
    };
    let ours: Vec<_> = typed
        .attrs
        .extract_if(.., |attribute| attribute.path().is_ident("webmcp"))
        .collect();
    // Rust does not allow doc comments on parameters, so they are removed too.
    let lines: Vec<_> = doc(&typed.attrs).cloned().collect();
    typed
        .attrs
        .retain(|attribute| !attribute.path().is_ident("doc"));
    if let Some(second) = ours.get(1) {
        return Err(Error::new_spanned(
            second,
            "`#[webmcp(..)]` is given twice; remove one",
        ));
    }
    let stand_in = ours
        .first()
        .map(|attribute| attribute.parse_args_with(parse_stand_in))
        .transpose()?;
    let types = match &*typed.ty {
        Type::Tuple(tuple) if stand_in.is_none() => tuple.elems.iter().collect(),
        other => vec![other],
    };
    let cfgs: Vec<_> = typed
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("cfg"))
        .cloned()
        .collect();
    let parameters = types.into_iter().map(|written| {
        if mentions(stand_in.as_ref().unwrap_or(written), generics)
            && (stand_in.is_some() || may_be_input(written, generics))
        {
            let message = format!(
                "a generic input has no one schema; name a type that has with `#[webmcp(as = ..)]`, or {BY_HAND}"
            );
            return Err(Error::new_spanned(written, message));
        }
        // The macro cannot see the generic parameters of an enclosing `impl`. The user marks a type
        // that depends on them with `as = ()`.
        let reads_nothing = matches!(&stand_in, Some(Type::Tuple(tuple)) if tuple.elems.is_empty());
        let is_generic = reads_nothing || mentions(written, generics);
        Ok(Parameter {
            cfgs: cfgs.clone(),
            doc: lines.clone(),
            written: written.clone(),
            stand_in: stand_in.clone(),
            is_generic,
        })
    });
    parameters.collect()
}

/// Returns true if a generic type looks like a tool input. Such a type cannot be classified by its
/// traits, so it counts as context unless its syntax suggests an input, as `Json<T>` does.
fn may_be_input(written: &Type, generics: &[String]) -> bool {
    let Type::Path(path) = written else {
        return true;
    };
    let name = path
        .path
        .segments
        .last()
        .map(|segment| segment.ident.to_string())
        .unwrap_or_default();
    (name != "Self" && generics.contains(&name))
        || ["Json", "Query", "Path", "Form"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// Returns true if the code calls `.query_string()` or `.query()`, as on a request or its URI.
fn reads_query(code: TokenStream) -> bool {
    let tokens: Vec<_> = code.into_iter().collect();
    let is_call = |three: &[TokenTree]| match three {
        [
            TokenTree::Punct(dot),
            TokenTree::Ident(name),
            TokenTree::Group(arguments),
        ] => {
            dot.as_char() == '.'
                && (name == "query_string" || name == "query")
                && arguments.stream().is_empty()
        }
        _ => false,
    };
    tokens.windows(3).any(is_call)
        || tokens
            .iter()
            .any(|token| matches!(token, TokenTree::Group(group) if reads_query(group.stream())))
}

fn parse_stand_in(input: ParseStream<'_>) -> Result<Type> {
    if !(input.peek(Token![as]) && input.peek2(Token![=])) {
        return Err(input.error("expected `as = Extractor`, such as `as = Json<T>`"));
    }
    input.parse::<Token![as]>()?;
    input.parse::<Token![=]>()?;
    input.parse()
}

fn mentions(tokens: &impl ToTokens, words: &[String]) -> bool {
    tokens
        .to_token_stream()
        .into_iter()
        .any(|token| match token {
            TokenTree::Ident(word) => words.iter().any(|other| word == other),
            TokenTree::Group(group) => mentions(&group.stream(), words),
            _ => false,
        })
}
