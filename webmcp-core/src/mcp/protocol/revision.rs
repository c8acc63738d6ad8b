/// A revision of the protocol.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Revision {
    /// This revision has no handshake. Each request names its revision, in `_meta` and in headers.
    Modern,
    November2025,
    June2025,
    /// This revision has no output schemas. A request that names no revision means this one.
    March2025,
}

impl Revision {
    pub(crate) const ALL: [Self; 4] = [
        Self::Modern,
        Self::November2025,
        Self::June2025,
        Self::March2025,
    ];

    /// Returns the revision that `initialize` offers to a client that has asked for `asked`.
    pub(crate) fn agreed(asked: Option<&str>) -> Self {
        asked
            .and_then(Self::parse)
            .filter(|asked| *asked != Self::Modern)
            .unwrap_or(Self::November2025)
    }

    pub(crate) fn has_icons(self) -> bool {
        matches!(self, Self::Modern | Self::November2025)
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|revision| revision.as_str() == text)
    }

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Modern => "2026-07-28",
            Self::November2025 => "2025-11-25",
            Self::June2025 => "2025-06-18",
            Self::March2025 => "2025-03-26",
        }
    }
}
