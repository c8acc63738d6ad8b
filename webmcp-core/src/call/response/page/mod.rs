//! Turns an HTML page into text for a model, and into safe HTML for a view.

mod controls;
mod forms;
mod targets;
mod text;
mod view;

pub(in crate::call) use self::targets::PagePlace;
pub(super) use self::text::readable_text;
pub(super) use self::view::page_for_view;
