//! What the expansion needs to know about a handler function.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::{Attribute, Error, Expr, FnArg, Ident, ItemFn, Meta, Result, ReturnType, Token, Type};

const BY_HAND: &str = "declare its tool with `Tool::request` instead";

pub(crate) struct Handler {
    pub(crate) name: Ident,
    pub(crate) doc: Vec<Expr>,
    pub(crate) parameters: Vec<Parameter>,
    /// The return type, if it can be written down.
    pub(crate) output: Option<Type>,
}

pub(crate) struct Parameter {
    pub(crate) cfgs: Vec<Attribute>,
    pub(crate) written: Type,
    /// The type in `#[webmcp(as = ..)]`.
    pub(crate) stand_in: Option<Type>,
}

impl Handler {
    /// Reads the function. Our attributes on its parameters are removed even if that fails.
    pub(crate) fn take_from(function: &mut ItemFn) -> Result<Self> {
        let parameters: Vec<_> = function.sig.inputs.iter_mut().map(take_parameters).collect();
        let parameters = parameters.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let signature = &function.sig;
        if let Some(generic) = signature.generics.params.first() {
            return Err(Error::new_spanned(generic, format!("a generic handler has no one schema; {BY_HAND}")));
        }
        if mentions(signature.to_token_stream(), "Self") {
            return Err(Error::new_spanned(
                &signature.ident,
                format!("`#[webmcp_tool]` needs a free function; {BY_HAND}"),
            ));
        }
        let output = match &signature.output {
            ReturnType::Type(_, output) => Some(&**output),
            ReturnType::Default => None,
        };
        let returns_future = output.is_some_and(|output| output.to_token_stream().to_string().contains("Future"));
        if signature.asyncness.is_none() && !returns_future {
            return Err(Error::new_spanned(signature.fn_token, "a handler is an `async fn`, or returns a `Future`"));
        }
        Ok(Self {
            name: signature.ident.clone(),
            doc: doc(&function.attrs).cloned().collect(),
            parameters,
            output: output
                .filter(|output| !mentions(output.to_token_stream(), "impl") && !matches!(output, Type::Never(_)))
                .cloned(),
        })
    }
}

/// The lines of a doc comment, which may be macro calls such as `include_str!`.
pub(crate) fn doc(attributes: &[Attribute]) -> impl Iterator<Item = &Expr> {
    attributes.iter().filter_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => Some(&pair.value),
        _ => None,
    })
}

/// A tuple of extractors counts as its members.
fn take_parameters(argument: &mut FnArg) -> Result<Vec<Parameter>> {
    let FnArg::Typed(typed) = argument else {
        return Err(Error::new_spanned(
            argument,
            format!("a method cannot be a handler; route a closure and {BY_HAND}"),
        ));
    };
    let ours: Vec<_> = typed.attrs.extract_if(.., |attribute| attribute.path().is_ident("webmcp")).collect();
    if let Some(second) = ours.get(1) {
        return Err(Error::new_spanned(second, "`#[webmcp(..)]` is given twice; remove one"));
    }
    if mentions(typed.ty.to_token_stream(), "impl") {
        return Err(Error::new_spanned(&typed.ty, format!("a generic handler has no one schema; {BY_HAND}")));
    }
    let stand_in = ours.first().map(|attribute| attribute.parse_args_with(parse_stand_in)).transpose()?;
    let types = match &*typed.ty {
        Type::Tuple(tuple) if stand_in.is_none() => tuple.elems.iter().collect(),
        other => vec![other],
    };
    let cfgs: Vec<_> = typed.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg")).cloned().collect();
    Ok(types
        .into_iter()
        .map(|written| Parameter { cfgs: cfgs.clone(), written: written.clone(), stand_in: stand_in.clone() })
        .collect())
}

fn parse_stand_in(input: ParseStream<'_>) -> Result<Type> {
    if !(input.peek(Token![as]) && input.peek2(Token![=])) {
        return Err(input.error("expected `as = Extractor`, such as `as = Json<T>`"));
    }
    input.parse::<Token![as]>()?;
    input.parse::<Token![=]>()?;
    input.parse()
}

fn mentions(tokens: TokenStream, keyword: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == keyword,
        TokenTree::Group(group) => mentions(group.stream(), keyword),
        _ => false,
    })
}
