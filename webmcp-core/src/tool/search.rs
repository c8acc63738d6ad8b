//! The three tools that replace most of a large app's tool list when tool search is enabled.

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::OnceLock;

use super::Tool;

/// Returns the positions of the tools that match a query, best first.
pub(crate) type Ranking = Box<dyn Fn(&str) -> Vec<usize> + Send + Sync + RefUnwindSafe>;

/// Builds a search index. This is a function pointer so that other code does not depend on the
/// `search` feature.
pub(crate) type Indexer = fn(&[Tool]) -> Ranking;

pub(crate) struct Search {
    pub(crate) find: Tool,
    /// The tool through which agents call read-only tools.
    pub(crate) read: Tool,
    /// The tool through which agents call all other tools, so that hosts ask the user first.
    pub(crate) write: Tool,
    indexer: Indexer,
    /// The index, which is built on the first search.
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

    /// Returns the tool, `read` or `write`, through which agents call `tool`.
    pub(crate) fn caller_of(&self, tool: &Tool) -> &Tool {
        if tool.hints().read_only && !tool.hints().consequential {
            &self.read
        } else {
            &self.write
        }
    }

    /// Returns the positions of the matching tools, best first. The index is cached, so `tools`
    /// must be the same on every call.
    pub(super) fn rank(&self, tools: &[Tool], query: &str) -> Vec<usize> {
        self.ranking.get_or_init(|| (self.indexer)(tools))(query)
    }
}

impl fmt::Debug for Search {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search").finish_non_exhaustive()
    }
}
