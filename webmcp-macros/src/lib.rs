//! The macros of webmcp. Use them through `webmcp-axum` or `webmcp-actix`, which document them.
//!
//! `options`, `handler` and `neighbour` parse the input, `expand` emits a descriptor and its
//! compile-time checks, and `actix` wraps the service that a route macro generates. This crate
//! never decides what a parameter means. That requires type information, so it is left to
//! `webmcp-core`.

mod actix;
mod expand;
mod handler;
mod header;
mod neighbour;
mod options;
mod utoipa;

use proc_macro::TokenStream;
use proc_macro_crate::{FoundCrate, crate_name};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, ItemFn};

use self::handler::Handler;
use self::options::Options;

/// Defines attribute macros. Each is `#[webmcp_tool]` with some options preset.
macro_rules! attributes {
    ($($name:ident: $adapter:ident($($given:tt)*),)*) => {$(
        #[allow(missing_docs, reason = "the adapter documents its re-export")]
        #[proc_macro_attribute]
        pub fn $name(options: TokenStream, item: TokenStream) -> TokenStream {
            let options = proc_macro2::TokenStream::from(options);
            tool(Adapter::$adapter, quote!($($given)* #options), item.into()).into()
        }
    )*};
}

attributes! {
    axum_tool: Axum(),
    axum_resource: Axum(resource, callable = false,),
    axum_prompt: Axum(prompt, callable = false,),
    actix_tool: Actix(),
    actix_resource: Actix(resource, callable = false,),
    actix_prompt: Actix(prompt, callable = false,),
}

#[allow(missing_docs, reason = "the adapter documents its re-export")]
#[proc_macro_derive(AxumHeader, attributes(header))]
pub fn axum_header(item: TokenStream) -> TokenStream {
    header::derive(&Adapter::Axum.path(), item.into())
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

#[allow(missing_docs, reason = "the adapter documents its re-export")]
#[proc_macro_derive(ActixHeader, attributes(header))]
pub fn actix_header(item: TokenStream) -> TokenStream {
    header::derive(&Adapter::Actix.path(), item.into())
        .unwrap_or_else(Error::into_compile_error)
        .into()
}

#[derive(Clone, Copy, PartialEq)]
enum Adapter {
    Axum,
    Actix,
}

impl Adapter {
    /// Returns the name under which the user's crate imports the adapter.
    fn path(self) -> syn::Ident {
        let package = match self {
            Self::Axum => "webmcp-axum",
            Self::Actix => "webmcp-actix",
        };
        match crate_name(package) {
            Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
            // This happens in the adapter's own doc tests, and in a build without Cargo.
            Ok(FoundCrate::Itself) | Err(_) => format_ident!("{}", package.replace('-', "_")),
        }
    }
}

/// Expands `#[webmcp_tool]`. The item is emitted even after an error, so that one mistake causes
/// only one compiler error.
fn tool(
    adapter: Adapter,
    options: proc_macro2::TokenStream,
    item: proc_macro2::TokenStream,
) -> proc_macro2::TokenStream {
    let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else {
        let error = Error::new(
            proc_macro2::Span::call_site(),
            "`#[webmcp_tool]` goes on a handler function",
        );
        return item.into_iter().chain(error.into_compile_error()).collect();
    };
    let is_ours = |name: &syn::Ident| {
        ["webmcp_tool", "webmcp_resource", "webmcp_prompt"]
            .iter()
            .any(|own| name == own)
    };
    if let Some(second) = function.attrs.iter().find(|attribute| {
        attribute
            .path()
            .segments
            .last()
            .is_some_and(|last| is_ours(&last.ident))
    }) {
        let message = "a handler takes one of these attributes; for several roles, write `#[webmcp_tool(resource, prompt)]`";
        return item
            .into_iter()
            .chain(Error::new_spanned(second, message).into_compile_error())
            .collect();
    }
    let krate = adapter.path();
    if adapter == Adapter::Actix && actix::yield_to_other_macros(&mut function, &krate, &options) {
        return function.into_token_stream();
    }
    let parsed = Handler::take_from(&mut function).and_then(|handler| {
        let routes = if adapter == Adapter::Actix {
            actix::routes(&function)?
        } else {
            Vec::new()
        };
        Ok((handler, syn::parse2::<Options>(options)?, routes))
    });
    match parsed {
        Ok((handler, options, routes)) => {
            // The function may be unused. Start-up reports a handler that has no route, and with a
            // more helpful message than the `dead_code` lint.
            function.attrs.push(syn::parse_quote!(#[allow(dead_code)]));
            let mut tokens = if routes.is_empty() {
                function.into_token_stream()
            } else {
                actix::wrap(&krate, function, &routes)
            };
            tokens.extend(expand::descriptor(&krate, &handler, &options));
            tokens
        }
        Err(error) => function
            .into_token_stream()
            .into_iter()
            .chain(error.into_compile_error())
            .collect(),
    }
}
