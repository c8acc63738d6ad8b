//! Supports handlers that use Actix's route macros, such as `#[get("/items")]`.
//!
//! A route macro turns a function into a unit struct that registers a resource. We wrap that struct
//! in another of the same name, which records the route during registration.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::{Attribute, Error, Ident, ItemFn, LitStr, Meta, Result, Token, parse_quote};

const METHODS: &[&str] = &[
    "get", "post", "put", "patch", "delete", "head", "options", "query", "connect", "trace",
];
/// The attributes that are not macros, so that their position does not matter.
const INERT: &[&str] = &[
    "doc",
    "cfg",
    "allow",
    "expect",
    "warn",
    "deny",
    "forbid",
    "inline",
    "must_use",
    "deprecated",
    "__webmcp_copy",
];

pub(crate) struct Route {
    methods: Vec<String>,
    path: LitStr,
    /// The name of the route's resource, if it differs from the function's name.
    name: Option<String>,
    /// Whether the route has guards other than its method.
    guarded: bool,
    has_middleware: bool,
}

fn name(attribute: &Attribute) -> String {
    attribute
        .path()
        .segments
        .last()
        .map(|segment| segment.ident.to_string())
        .unwrap_or_default()
}

fn is_route(attribute: &Attribute) -> bool {
    let name = name(attribute);
    // `#[fastrace::trace]` has the name of a method, but no path.
    let has_path = matches!(&attribute.meta, Meta::List(list) if list.tokens.clone().into_iter().next().is_some_and(|first| {
        syn::parse2::<LitStr>(first.into()).is_ok()
    }));
    has_path && (METHODS.contains(&&*name) || name == "route")
}

/// Moves `#[webmcp_tool]` below any other macro that is above the route macro, and returns true if
/// it did. The other macro then expands first. This matters because `#[utoipa::path]` emits items
/// next to the function, which would be inaccessible inside our wrapper struct.
pub(crate) fn yield_to_other_macros(
    function: &mut ItemFn,
    krate: &Ident,
    options: &TokenStream,
) -> bool {
    let Some(route) = function
        .attrs
        .iter()
        .position(|attribute| is_route(attribute) || name(attribute) == "routes")
    else {
        return false;
    };
    let yields = function.attrs[..route]
        .iter()
        .any(|attribute| !INERT.contains(&&*name(attribute)));
    if yields {
        let ours = [
            Some(parse_quote!(#[::#krate::webmcp_tool(#options)])),
            crate::neighbour::copy(function),
        ];
        function
            .attrs
            .splice(route..route, ours.into_iter().flatten());
    }
    yields
}

pub(crate) fn routes(function: &ItemFn) -> Result<Vec<Route>> {
    let attributes = function
        .attrs
        .iter()
        .filter(|attribute| is_route(attribute));
    attributes
        .map(|attribute| {
            attribute.parse_args_with(|input: ParseStream<'_>| parse_route(&name(attribute), input))
        })
        .collect()
}

fn parse_route(macro_name: &str, input: ParseStream<'_>) -> Result<Route> {
    let path = input
        .parse()
        .map_err(|error| Error::new(error.span(), "expected the route's path as a string"))?;
    let mut route = Route {
        methods: Vec::new(),
        path,
        name: None,
        guarded: false,
        has_middleware: false,
    };
    if macro_name != "route" {
        route.methods.push(macro_name.to_ascii_uppercase());
    }
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        let syn::MetaNameValue {
            path: key, value, ..
        } = input.parse()?;
        if key.is_ident("method") {
            route
                .methods
                .push(syn::parse2::<LitStr>(quote!(#value))?.value());
        }
        if key.is_ident("name") {
            route.name = Some(syn::parse2::<LitStr>(quote!(#value))?.value());
        }
        route.guarded |= key.is_ident("guard") || key.is_ident("guard_obj");
        route.has_middleware |= key.is_ident("wrap");
    }
    Ok(route)
}

pub(crate) fn wrap(krate: &Ident, mut function: ItemFn, routes: &[Route]) -> TokenStream {
    // Append a last guard, which records that a tool call has reached its own handler.
    for attribute in function
        .attrs
        .iter_mut()
        .filter(|attribute| is_route(attribute))
    {
        if let Meta::List(list) = &mut attribute.meta {
            let comma = (!list.tokens.to_string().ends_with(',')).then(|| quote!(,));
            list.tokens
                .extend(quote!(#comma guard = "__webmcp_reached"));
        }
    }
    let name = &function.sig.ident;
    let docs = function
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"));
    let routes = routes.iter().flat_map(|Route { methods, path, name: given, guarded, has_middleware }| {
        let name = given.clone().unwrap_or_else(|| name.to_string());
        methods.iter().map(move |method| {
            quote!(::#krate::__private::Registered { method: #method, path: #path, name: ::core::option::Option::Some(#name), guarded: #guarded, has_middleware: #has_middleware })
        })
    });
    // Like the struct that Actix generates, this struct is public even if the function is not.
    quote! {
        #(#docs)*
        #[allow(non_camel_case_types, missing_docs, missing_debug_implementations, unreachable_pub)]
        pub struct #name;

        const _: () = {
            fn __webmcp_reached(__webmcp_request: &::actix_web::guard::GuardContext<'_>) -> bool {
                ::#krate::__private::reached::<#name>(__webmcp_request)
            }

            impl ::actix_web::dev::HttpServiceFactory for #name {
                fn register(self, __webmcp_config: &mut ::actix_web::dev::AppService) {
                    #function
                    ::#krate::__private::register::<Self>(#name, &[#(#routes),*], __webmcp_config);
                }
            }
        };
    }
}
