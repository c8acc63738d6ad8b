//! The builder options that say where a tool takes the tenant of the mount's path.

use super::ToolBuilder;
use crate::http::template::Template;

#[derive(Debug, Clone, Default, Hash)]
pub(crate) struct TenantOptions {
    /// Pairs of a parameter of the mount and the input that takes it.
    pub(crate) inputs: Vec<(String, String)>,
    pub(crate) has_none: bool,
    /// The path that `WebMcp` is mounted at, if it has parameters. Start-up sets this.
    pub(crate) mount: Option<Template>,
}

impl ToolBuilder {
    /// Says that the tenant's `parameter`, such as `org` in `/{org}/mcp`, goes into this input.
    ///
    /// A tool needs this unless its route starts like the mount's path, or it has an input with the
    /// parameter's own name. A general name, such as `id` or `slug`, does not count.
    pub fn tenant(mut self, parameter: impl Into<String>, input: impl Into<String>) -> Self {
        self.tenant.inputs.push((parameter.into(), input.into()));
        self
    }

    /// Says that the tool is the same for every tenant, as `whoami` is, so that it needs no input
    /// for the tenant.
    pub fn no_tenant(mut self, value: bool) -> Self {
        self.tenant.has_none = value;
        self
    }
}
