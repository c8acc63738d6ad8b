//! Reads `#[utoipa::path]` or paperclip's `#[api_v2_operation]` on the handler.
//!
//! An attribute macro sees only the attributes below it, so ours must come first.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::token::Paren;
use syn::{Attribute, Expr, Ident, ItemFn, Meta, Result, Token, Type, parenthesized, parse_quote};

const TEXTS: &[&str] = &[
    "summary",
    "description",
    "operation_id",
    "path",
    "context_path",
];
const METHODS: &[&str] = &["get", "post", "put", "patch", "delete", "head", "options"];

#[derive(Default)]
pub(crate) struct Neighbour {
    /// The value of each key in [`TEXTS`] that the attribute has.
    texts: Vec<(Ident, Expr)>,
    methods: Vec<String>,
    /// The type that has utoipa's `Path` trait, if the attribute names one.
    impl_for: Option<Type>,
    has_params: bool,
    has_body: bool,
    is_utoipa: bool,
}

impl Neighbour {
    /// Reads the function's attribute, or removes and reads the copy from [`copy`].
    pub(crate) fn take_from(function: &mut ItemFn) -> Option<Self> {
        let copied = function
            .attrs
            .extract_if(.., |attribute| attribute.path().is_ident("__webmcp_copy"))
            .next();
        let meta = match copied {
            Some(copy) => copy.parse_args().ok()?,
            None => find(function)?.clone(),
        };
        // The other macro reports the mistakes in its own attribute.
        let neighbour = meta
            .require_list()
            .ok()?
            .parse_args_with(Self::parse)
            .ok()?;
        Some(Self {
            is_utoipa: is_utoipa(&meta),
            ..neighbour
        })
    }

    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut neighbour = Self::default();
        while !input.is_empty() {
            let TokenTree::Ident(key) = input.parse()? else {
                continue;
            };
            let name = key.to_string();
            let has_value = input.parse::<Option<Token![=]>>()?.is_some();
            match &*name {
                name if has_value && TEXTS.contains(&name) => {
                    neighbour.texts.push((key, input.parse()?));
                }
                name if METHODS.contains(&name) => {
                    neighbour.methods.push(name.to_ascii_uppercase());
                }
                "method" if input.peek(Paren) => {
                    let list;
                    parenthesized!(list in input);
                    let methods = list.parse_terminated(Ident::parse, Token![,])?;
                    neighbour.methods.extend(
                        methods
                            .iter()
                            .map(|method| method.to_string().to_ascii_uppercase()),
                    );
                }
                "impl_for" => neighbour.impl_for = Some(input.parse()?),
                "params" => neighbour.has_params = true,
                "request_body" => neighbour.has_body = true,
                _ => {}
            }
            while !input.is_empty() && !input.peek(Token![,]) {
                input.parse::<TokenTree>()?;
            }
        }
        Ok(neighbour)
    }

    /// Returns true if the attribute says what the body is, which for a GET is nothing.
    pub(crate) fn documents_body(&self) -> bool {
        let is_get = self.methods.iter().any(|method| method == "GET")
            && self
                .methods
                .iter()
                .all(|method| method == "GET" || method == "HEAD");
        self.is_utoipa && (self.has_body || is_get)
    }

    /// Emits the statements that hand the attribute's content to the core. `utoipa` is the name of
    /// that crate, if its schemas are used.
    pub(crate) fn expand(&self, function: &Ident, utoipa: Option<&Ident>) -> TokenStream {
        let (keys, values): (Vec<_>, Vec<_>) = self.texts.iter().cloned().unzip();
        let methods = &self.methods;
        let operation = utoipa.filter(|_| self.is_utoipa && (self.has_params || self.has_body)).map(|utoipa| {
            let own = format_ident!("__path_{}", function.unraw(), span = function.span());
            let path = self.impl_for.clone().unwrap_or_else(|| parse_quote!(#own));
            // utoipa has no documented way to list an operation's schemas. Its own routers use
            // this.
            quote_spanned! {Span::mixed_site()=>
                let mut __webmcp_named = ::std::vec::Vec::new();
                <#path as ::#utoipa::__dev::SchemaReferences>::schemas(&mut __webmcp_named);
                __webmcp_neighbour.operation = ::core::option::Option::Some(__webmcp::Fragment::new(
                    __webmcp::utoipa::to_json(&<#path as ::#utoipa::Path>::operation()),
                    __webmcp::utoipa::to_json(&__webmcp_named),
                ));
            }
        });
        quote_spanned! {Span::mixed_site()=>
            #[allow(unused_mut)]
            let mut __webmcp_neighbour = __webmcp::Neighbour::default();
            #(__webmcp_neighbour.#keys = ::core::option::Option::Some(::std::string::ToString::to_string(&(#values)));)*
            __webmcp_neighbour.methods = &[#(#methods),*];
            #operation
            let __webmcp_tool = __webmcp::add_neighbour(__webmcp_tool, __webmcp_neighbour);
        }
    }
}

/// Returns a copy of the function's attribute, for a later expansion of `#[webmcp_tool]` that comes
/// after the original is gone.
pub(crate) fn copy(function: &ItemFn) -> Option<Attribute> {
    find(function).map(|meta| parse_quote!(#[__webmcp_copy(#meta)]))
}

fn find(function: &ItemFn) -> Option<&Meta> {
    let is_paperclip = |meta: &Meta| {
        meta.path()
            .segments
            .last()
            .is_some_and(|last| last.ident == "api_v2_operation")
    };
    function
        .attrs
        .iter()
        .map(|attribute| &attribute.meta)
        .find(|meta| is_utoipa(meta) || is_paperclip(meta))
}

fn is_utoipa(meta: &Meta) -> bool {
    let path = meta.path();
    quote!(#path)
        .to_string()
        .replace(' ', "")
        .ends_with("utoipa::path")
}
