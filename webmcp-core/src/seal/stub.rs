//! Replaces `mod.rs` when the `ask` feature is off. No `Key` can exist then, so the compiler
//! removes all code that needs one.

#[derive(Debug, Clone)]
pub(crate) struct Key(std::convert::Infallible);

impl Key {
    pub(crate) fn of_process() -> Option<Self> {
        None
    }

    pub(crate) fn digest<'a>(&self, _: impl Iterator<Item = &'a [u8]>) -> [u8; 32] {
        match self.0 {}
    }

    pub(crate) fn seal(&self, _: &[u8], _: &[u8]) -> Option<String> {
        match self.0 {}
    }

    pub(crate) fn open(&self, _: &str, _: &[u8]) -> Option<Vec<u8>> {
        match self.0 {}
    }
}

pub(crate) fn random_uuid() -> String {
    unreachable!("no tool asks its user without the feature `ask`")
}
