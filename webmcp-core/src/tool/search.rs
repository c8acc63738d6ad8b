//! The three tools that stand for most of a large app's.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::OnceLock;

use super::Tool;

/// Gives the positions of the tools that match a query, best first.
pub(crate) type Ranking = Box<dyn Fn(&str) -> Vec<usize> + Send + Sync + RefUnwindSafe>;

/// Indexes tools. Holding this as a value keeps the feature out of other code.
pub(crate) type Indexer = fn(&[Tool]) -> Ranking;

pub(crate) struct Search {
    pub(crate) find: Tool,
    /// Calls a tool that only reads.
    pub(crate) read: Tool,
    /// Calls any other, so that hosts ask first.
    pub(crate) write: Tool,
    indexer: Indexer,
    /// Made for the first search.
    ranking: OnceLock<Ranking>,
}

impl Search {
    pub(crate) fn new([find, read, write]: [Tool; 3], indexer: Indexer) -> Self {
        Self {
            find,
            read,
            write,
            indexer,
            ranking: OnceLock::new(),
        }
    }

    pub(crate) fn tools(&self) -> [&Tool; 3] {
        [&self.find, &self.read, &self.write]
    }

    /// The one through which `tool` is called.
    pub(crate) fn caller_of(&self, tool: &Tool) -> &Tool {
        if tool.hints().read_only && !tool.hints().consequential {
            &self.read
        } else {
            &self.write
        }
    }

    /// `tools` must be the same each time.
    pub(super) fn rank(&self, tools: &[Tool], query: &str) -> Vec<usize> {
        self.ranking.get_or_init(|| (self.indexer)(tools))(query)
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search").finish_non_exhaustive()
    }
}
