//! Emits a handler's descriptor, with the checks that make a mistake fail to compile.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, parse_quote};

use crate::handler::{Handler, Parameter};
use crate::neighbour::Neighbour;
use crate::options::{Documented, Entry, Header, Named, Options};
use crate::utoipa;

/// How many steps the core may take to find the schemas of one parameter. A tuple takes one for
/// itself and one for each member.
const SCHEMA_STEPS: usize = 8;

pub(crate) fn descriptor(krate: &Ident, handler: &Handler, options: &Options) -> TokenStream {
    let Handler {
        name: function,
        doc,
        ..
    } = handler;
    let own_name = LitStr::new(&function.unraw().to_string(), function.span());
    let name = options
        .name
        .clone()
        .unwrap_or_else(|| parse_quote!(#own_name));
    let [route, method] = [&options.route, &options.method].map(|text| {
        text.as_ref().map_or_else(
            || quote!(::core::option::Option::None),
            |text| quote!(::core::option::Option::Some(#text)),
        )
    });
    // The core derives the handler's module path from this constant's name. Unlike `const _`, a
    // named constant is also allowed in an `impl` block.
    let constant = format_ident!(
        "__webmcp_tool_{}",
        function.unraw(),
        span = Span::mixed_site()
    );
    let mapped = options
        .headers
        .iter()
        .filter_map(|entry| match &entry.item.value {
            Header::Typed(header) => Some(header),
            Header::Named(_) => None,
        });
    let parameters = handler.parameters.iter().map(parameter);
    let headers = options.headers.iter().map(header);
    let query = query(handler, options);
    let output = output(handler, options);
    let returned = handler.output.iter();
    let utoipa = utoipa::name();
    let neighbour = handler.neighbour.as_ref();
    let bridge = utoipa::bridge(
        utoipa.as_ref(),
        neighbour.is_some_and(Neighbour::documents_body),
    );
    let neighbour = neighbour.map(|neighbour| neighbour.expand(function, utoipa.as_ref()));
    let calls = builder_calls(krate, options);
    let checks = literal_checks(krate, &name, options);

    // Local variables have long names because an Actix handler is a unit struct, and a `let` with
    // the same name would be a pattern that matches the struct.
    quote_spanned! {Span::mixed_site()=>
        const #constant: () = { ::#krate::__private::register_handler! {{
            #checks
            use ::#krate::__private as __webmcp;
            struct Mappings;
            #bridge
            #(impl __webmcp::headers::Maps<#mapped> for Mappings {})*
            impl __webmcp::Declares<Mappings> for __webmcp::Adapter {
                fn declare() -> ::#krate::ToolBuilder {
                    use __webmcp::ranks::*;
                    let __webmcp_tool = __webmcp::start(#own_name, &[#(#doc),*], #route, #method);
                    #neighbour
                    let __webmcp_taken = ();
                    #(#parameters)*
                    #(#headers)*
                    #query
                    #output
                    #(let __webmcp_tool = __webmcp::returns::<#returned>(__webmcp_tool);)*
                    __webmcp_tool #calls
                }
            }
            __webmcp::Registration {
                framework: __webmcp::FRAMEWORK.name,
                marker: ::core::any::type_name::<Mappings>,
                declare: <__webmcp::Adapter as __webmcp::Declares<Mappings>>::declare,
            }
        }} };
    }
}

/// Returns a span that makes errors point at `tokens`, while lints still treat the code as
/// generated.
fn at(tokens: &impl Spanned) -> Span {
    Span::mixed_site().located_at(tokens.span())
}

fn parameter(
    Parameter {
        cfgs,
        written,
        stand_in,
        doc,
        is_generic,
    }: &Parameter,
) -> TokenStream {
    let name = if *is_generic {
        let spelt = quote!(#written)
            .to_string()
            .replace(' ', "")
            .replace(',', ", ");
        quote!(#spelt)
    } else {
        quote!(::core::any::type_name::<#written>())
    };
    if *is_generic && stand_in.is_none() {
        return quote_spanned!(at(written)=> #(#cfgs)* let __webmcp_tool = __webmcp::classify::generic(__webmcp_tool, #name););
    }
    let seen = stand_in.as_ref().unwrap_or(written);
    let span = at(seen);
    // Three calls of `peel` are enough to reach the extractor in a type such as
    // `Option<WithRejection<Valid<Json<T>>, E>>`.
    let probe = quote_spanned!(span=> __webmcp::classify::probe::<__webmcp::Adapter, #seen>().peel().peel().peel().or_body());
    let found = match stand_in {
        Some(_) => quote_spanned!(span=> __webmcp::classify::stand_in(#probe)),
        None => quote_spanned!(span=> #probe.classify()),
    };
    let has_stand_in = stand_in.is_some();
    let steps = (0..SCHEMA_STEPS).map(|_| quote_spanned!(span=> .next(&mut __webmcp_read)));
    quote_spanned! {span=>
        #(#cfgs)*
        let (__webmcp_tool, __webmcp_taken) = {
            let __webmcp_found = #found;
            __webmcp::headers::check_mapped::<Mappings, _>({ __webmcp_found }.demands());
            let mut __webmcp_read = __webmcp::Inputs::default();
            __webmcp::schemas::finish(__webmcp::schemas::start::<__WebmcpUtoipa, _, _, _, _>(__webmcp_found) #(#steps)*);
            let __webmcp_parameter = __webmcp::classify::Parameter {
                type_name: #name,
                doc: &[#(#doc),*],
                has_stand_in: #has_stand_in,
                is_deserializable: { #probe }.is_deserializable(),
            };
            (
                __webmcp::classify::declare(__webmcp_tool, &__webmcp_parameter, __webmcp_read),
                (__webmcp_found, __webmcp_taken),
            )
        };
    }
}

fn header(
    Documented {
        doc,
        item: Entry { argument, value },
    }: &Documented<Entry<Header>>,
) -> TokenStream {
    let mut statements = match value {
        Header::Named(Named { name, is_required }) => {
            let method = if *is_required {
                quote!(required_header)
            } else {
                quote!(header)
            };
            quote_spanned!(Span::mixed_site()=> let __webmcp_tool = __webmcp_tool.#method(#argument, #name);)
        }
        Header::Typed(header) => quote_spanned! {at(header)=>
            let __webmcp_tool = __webmcp::headers::map_header(
                __webmcp::headers::mapping::<__webmcp::Adapter, #header>().allowed(),
                __webmcp_taken,
                #argument,
                __webmcp_tool,
            );
        },
    };
    statements.extend(describe(argument, doc));
    statements
}

fn query(handler: &Handler, options: &Options) -> TokenStream {
    let Some(keys) = &options.query else {
        if !handler.reads_query_by_hand {
            return TokenStream::new();
        }
        return quote_spanned!(Span::mixed_site()=> let __webmcp_tool = __webmcp::reads_query_by_hand(__webmcp_tool););
    };
    let keys = keys.iter().map(|Documented { doc, item: Named { name, is_required } }| {
        let method = if *is_required { quote!(required_query) } else { quote!(query) };
        let description = describe(name, doc);
        quote_spanned!(Span::mixed_site()=> let __webmcp_tool = __webmcp_tool.#method(#name); #description)
    });
    quote_spanned!(Span::mixed_site()=> let __webmcp_tool = __webmcp::close_query(__webmcp_tool); #(#keys)*)
}

fn describe(argument: &LitStr, doc: &[Expr]) -> Option<TokenStream> {
    (!doc.is_empty()).then(|| {
        quote_spanned!(Span::mixed_site()=> let __webmcp_tool = __webmcp_tool.describe(#argument, __webmcp::doc_text(&[#(#doc),*]));)
    })
}

fn output(handler: &Handler, options: &Options) -> Option<TokenStream> {
    Some(match (&options.output, &handler.output) {
        (Some(named), _) => quote_spanned! {at(named)=>
            let __webmcp_tool = __webmcp::output::named::<__WebmcpUtoipa, #named>().describe(__webmcp_tool);
        },
        (None, Some(returned)) => quote_spanned! {Span::mixed_site()=>
            let __webmcp_tool = __webmcp::output::output::<__webmcp::Adapter, __WebmcpUtoipa, #returned>().describe(__webmcp_tool);
        },
        (None, None) => return None,
    })
}

fn builder_calls(krate: &Ident, options: &Options) -> TokenStream {
    let flags = options
        .flags
        .iter()
        .map(|(flag, value)| quote!(.#flag(#value)));
    let values = options
        .values
        .iter()
        .map(|(key, value)| quote!(.#key(#value)));
    let renames = options
        .renames
        .iter()
        .map(|Entry { argument, value }| quote!(.rename(#argument, #value)));
    let completers = options
        .completers
        .iter()
        .map(|Entry { argument, value }| quote!(.complete(#argument, #value)));
    let tenant_inputs = options
        .tenant_inputs
        .iter()
        .map(|Entry { argument, value }| quote!(.tenant(#argument, #value)));
    let lists = options
        .lists
        .iter()
        .map(|(key, items)| quote!(#(.#key([#items]))*));
    let (shown, surface) = (&options.shown_headers, options.surface.iter());
    let name = options.name.iter();
    quote!(#(.name(#name))* #(#flags)* #(#values)* #(#renames)* #(#lists)* #(#completers)* #(#tenant_inputs)* #(.show_headers([#shown]))* #(.surface(::#krate::Surface::#surface))*)
}

fn literal_checks(krate: &Ident, name: &Expr, options: &Options) -> TokenStream {
    let message = "a tool's name has 1 to 128 of `A-Z a-z 0-9 _ . -`; set one with `name = \"..\"`";
    let mut checks = check(
        name,
        &quote!(::#krate::__private::is_tool_name(#name)),
        message,
    );
    for entry in &options.headers {
        if let Header::Named(Named { name: header, .. }) = &entry.item.value {
            let message = "this header is a credential or is set by the transport, so agents cannot fill it in; remove the mapping";
            checks.extend(check(
                header,
                &quote!(!::#krate::__private::is_supplied(#header)),
                message,
            ));
            checks.extend(check_header_name(krate, header));
        }
    }
    for header in &options.shown_headers {
        let message =
            "this is a cookie or no header name, so a result cannot show it; remove or correct it";
        checks.extend(check(
            header,
            &quote!(::#krate::__private::is_showable(#header)),
            message,
        ));
    }
    checks
}

pub(crate) fn check_header_name(krate: &Ident, name: &LitStr) -> TokenStream {
    let message = "this is not a header name; use letters, digits and `-`";
    check(
        name,
        &quote!(::#krate::__private::is_header_name(#name)),
        message,
    )
}

/// Emits a compile-time assertion about a literal. `holds` calls a validation function in the core,
/// so that each rule is written only once.
fn check(literal: &impl Spanned, holds: &TokenStream, message: &str) -> TokenStream {
    quote_spanned!(at(literal)=> const _: () = ::core::assert!(#holds, #message);)
}
