//! What works in a declaration, but deserves a warning.

use super::builder::ToolBuilder;
use crate::error::{Problem, quoted, short_type};
use crate::schema::make_portable;

impl ToolBuilder {
    pub(crate) fn doubts(&self) -> Vec<Problem> {
        let undescribed = (!self.has_description()).then(|| {
            "it has no description, which is what agents choose by; add a doc comment or `description`".to_owned()
        });
        let doubts = undescribed.into_iter().chain(self.unmapped_headers()).chain(self.unportable_schema());
        doubts.map(|message| Problem::of_tool(&self.name, message)).collect()
    }

    pub(super) fn has_description(&self) -> bool {
        self.description.as_deref().is_some_and(|text| !text.trim().is_empty())
    }

    fn unportable_schema(&self) -> Option<String> {
        let found: Vec<_> = make_portable(&mut self.input_schema.clone()?).into_iter().collect();
        (!found.is_empty()).then(|| {
            format!("its input schema is served as given, and some hosts refuse {}; change that", found.join(", and "))
        })
    }

    /// The attribute checks this as it compiles. By hand a header's type does not give its name, so
    /// only the numbers can be compared.
    fn unmapped_headers(&self) -> Option<String> {
        let (read, mapped) = (&self.inputs.typed_headers, self.inputs.headers.len());
        (self.descriptor.is_none() && read.len() > mapped).then(|| {
            format!(
                "it reads the header types {} and maps {mapped}, but only a mapped header is an input; add \
                 `.required_header(\"input_name\", \"X-Name\")` or `.header(..)` for each, or leave it out of `reads`",
                quoted(read.iter().map(|header| short_type(header.type_name)))
            )
        })
    }
}
