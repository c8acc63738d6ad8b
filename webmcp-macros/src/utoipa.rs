//! Lets the core use the schemas of whichever version of utoipa the app has.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::Ident;

/// Returns the name under which the user's crate imports utoipa, if its schemas are to be used.
///
/// Cargo turns a feature on for a whole workspace, in which some crates may not have utoipa.
pub(crate) fn name() -> Option<Ident> {
    if !cfg!(feature = "utoipa") {
        return None;
    }
    match crate_name("utoipa") {
        Ok(FoundCrate::Name(name)) => Some(format_ident!("{name}")),
        _ => None,
    }
}

/// Emits the type `__WebmcpUtoipa`, which implements the core's traits for utoipa if there is one.
pub(crate) fn bridge(utoipa: Option<&Ident>, documents_body: bool) -> TokenStream {
    let Some(utoipa) = utoipa else {
        return quote_spanned!(Span::mixed_site()=> #[allow(dead_code)] type __WebmcpUtoipa = (););
    };
    let body = documents_body.then(|| quote_spanned!(Span::mixed_site()=> impl __webmcp::utoipa::DocumentsBody for __WebmcpUtoipa {}));
    quote_spanned! {Span::mixed_site()=>
        #[allow(dead_code)]
        struct __WebmcpUtoipa;
        #body
        impl<T: ::#utoipa::ToSchema> __webmcp::utoipa::ToSchema<T> for __WebmcpUtoipa {
            fn describe() -> __webmcp::Fragment {
                let mut __webmcp_named = ::std::vec::Vec::new();
                <T as ::#utoipa::ToSchema>::schemas(&mut __webmcp_named);
                let __webmcp_root = __webmcp::utoipa::to_json(&<T as ::#utoipa::PartialSchema>::schema());
                __webmcp::Fragment::new(__webmcp_root, __webmcp::utoipa::to_json(&__webmcp_named))
                    .called(&<T as ::#utoipa::ToSchema>::name())
            }
        }
        impl<T: ::#utoipa::IntoParams> __webmcp::utoipa::IntoParams<T> for __WebmcpUtoipa {
            fn parameters() -> ::std::vec::Vec<__webmcp::Value> {
                let __webmcp_all = T::into_params(|| ::core::option::Option::Some(::#utoipa::openapi::path::ParameterIn::Query));
                __webmcp_all.iter().map(__webmcp::utoipa::to_json).collect()
            }
        }
    }
}
