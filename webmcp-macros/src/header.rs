//! Implements `#[derive(NamedHeader)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, Ident, LitStr, Result};

use crate::expand::check_header_name;
use crate::handler::doc;

pub(crate) fn derive(krate: &Ident, item: TokenStream) -> Result<TokenStream> {
    let item: DeriveInput = syn::parse2(item)?;
    let name = &item.ident;
    let is_newtype = matches!(&item.data, Data::Struct(data) if matches!(&data.fields, Fields::Unnamed(fields) if fields.unnamed.len() == 1));
    if !is_newtype || !item.generics.params.is_empty() {
        return Err(Error::new_spanned(
            name,
            "derive `NamedHeader` on a newtype, such as `struct AgentName(String);`",
        ));
    }
    let attribute = item
        .attrs
        .iter()
        .find(|attribute| attribute.path().is_ident("header"));
    let header = attribute.and_then(|attribute| attribute.parse_args::<LitStr>().ok());
    let header = header.ok_or_else(|| {
        Error::new_spanned(
            name,
            "name the header above the struct: `#[header(\"X-Name\")]`",
        )
    })?;
    let check = check_header_name(krate, &header);
    let doc = doc(&item.attrs);
    Ok(quote! {
        #check

        impl ::#krate::NamedHeader for #name {
            const NAME: &'static str = #header;
            const DESCRIPTION: &'static str = ::core::concat!(#(#doc),*).trim_ascii();

            fn parse(value: &str) -> ::core::result::Result<Self, ::std::string::String> {
                value.parse().map(Self).map_err(|error| ::std::string::ToString::to_string(&error))
            }
        }

        impl ::#krate::__private::headers::TransportHeader<{ ::#krate::__private::is_supplied(#header) }> for #name {}
    })
}
