//! Stands in for `page` if the feature `html` is off, so that no response is read as a page.

use std::convert::Infallible;
use std::marker::PhantomData;

use serde_json::Value;

use crate::call::context::Context;
use crate::call::exchange::Exchange;
use crate::tool::Tool;

pub(in crate::call) struct PagePlace<'a>(Infallible, PhantomData<&'a Context>);

impl<'a> PagePlace<'a> {
    pub(in crate::call) fn new(_: &Tool, _: &'a Context, _: &impl Exchange) -> Option<Box<Self>> {
        None
    }

    pub(super) fn follow(&self, _: &str) -> Option<(String, Option<Value>)> {
        match self.0 {}
    }
}

pub(super) fn readable_text(page: &str, _: Option<&PagePlace<'_>>) -> String {
    page.to_owned()
}

pub(super) fn page_for_view(_: &str, place: &PagePlace<'_>) -> Option<Value> {
    match place.0 {}
}
