//! Stands for `seal.rs` without the feature `ask`. There is no key then, so all code that needs one falls away.

#[derive(Debug, Clone)]
pub(crate) enum Key {}

impl Key {
    pub(crate) fn of_process() -> Option<Self> {
        None
    }

    pub(crate) fn random_id(&self) -> String {
        match *self {}
    }

    pub(crate) fn digest<'a>(&self, _: impl Iterator<Item = &'a [u8]>) -> [u8; 32] {
        match *self {}
    }

    pub(crate) fn seal(&self, _: &[u8], _: &[u8]) -> Option<String> {
        match *self {}
    }

    pub(crate) fn open(&self, _: &str, _: &[u8]) -> Option<Vec<u8>> {
        match *self {}
    }
}
