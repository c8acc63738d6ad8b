//! Stubs for the builder methods of disabled Cargo features.
//!
//! No type implements the stubs' trait bounds, so calling a stub fails to compile with a single
//! error that names the missing feature.

#[cfg(not(feature = "ask"))]
#[diagnostic::on_unimplemented(
    message = "`confirm` and `task` need the feature `ask`; turn it on in Cargo.toml",
    label = "the feature is off"
)]
pub trait FeatureAsk {}

#[cfg(not(feature = "html"))]
#[diagnostic::on_unimplemented(
    message = "`html_as_text` needs the feature `html`; turn it on in Cargo.toml",
    label = "the feature is off"
)]
pub trait FeatureHtml {}

#[doc(hidden)]
impl super::ToolBuilder {
    #[cfg(not(feature = "ask"))]
    pub fn confirm(self, _: impl FeatureAsk) -> Self {
        self
    }

    #[cfg(not(feature = "ask"))]
    pub fn task(self, _: impl FeatureAsk) -> Self {
        self
    }

    #[cfg(not(feature = "html"))]
    pub fn html_as_text(self, _: impl FeatureHtml) -> Self {
        self
    }
}
