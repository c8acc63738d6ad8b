use crate::tool::Hints;

/// The hints that the app wrote down.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Choices {
    pub(crate) read_only: Option<bool>,
    pub(crate) destructive: Option<bool>,
    pub(crate) idempotent: Option<bool>,
    pub(crate) open_world: Option<bool>,
    pub(crate) consequential: Option<bool>,
    pub(crate) untrusted_content: Option<bool>,
}

impl Choices {
    /// Lays the choices over the defaults. A default that conflicts with a choice gives way.
    pub(crate) fn over(self, defaults: Hints) -> Result<Hints, String> {
        let reads = self.read_only == Some(true);
        let destroys = self.destructive == Some(true);
        if reads && destroys {
            return Err("it is marked both `read_only` and `destructive`; remove one".to_owned());
        }
        Ok(Hints {
            read_only: self.read_only.unwrap_or(defaults.read_only && !destroys),
            destructive: self.destructive.unwrap_or(defaults.destructive && !reads),
            idempotent: self.idempotent.unwrap_or(defaults.idempotent || reads),
            open_world: self.open_world.unwrap_or(defaults.open_world),
            consequential: self.consequential.unwrap_or(defaults.consequential && !reads),
            untrusted_content: self.untrusted_content.unwrap_or(defaults.untrusted_content),
        })
    }
}
