//! Imports point one way. `docs/architecture.md` has the picture.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// The core's modules. Each may use only those before it.
const LAYERS: [&str; 15] = [
    "error",
    "json",
    "seal",
    "http",
    "schema",
    "tool",
    "declare",
    "call",
    "browser",
    "auth",
    "mcp",
    "catalogue",
    "site",
    "startup",
    "adapter",
];

/// A module's path below its crate's root.
type Module = Vec<String>;

fn source(package: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("..")
        .join(package)
        .join("src")
}

fn modules(folder: &Path, parent: &Module, found: &mut BTreeMap<Module, String>) {
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let mut module = parent.clone();
        let name = path.file_stem().unwrap().to_str().unwrap();
        module.extend((!matches!(name, "mod" | "lib")).then(|| name.to_owned()));
        if path.is_dir() {
            modules(&path, &module, found);
        } else {
            found.insert(module, fs::read_to_string(path).unwrap());
        }
    }
}

/// The paths within its crate that a module's code names, leaving out comments, tests and what a
/// macro expands to.
fn imports(module: &Module, text: &str) -> Vec<Module> {
    let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
    let lines =
        lines.filter(|line| !line.trim_start().starts_with("//") && !line.contains("#[doc"));
    let code = lines
        .collect::<String>()
        .replace(", ", ",")
        .replace("    ", "");
    let mut found = Vec::new();
    for path in code.split(|c: char| !(c.is_alphanumeric() || "_:${},".contains(c))) {
        let (stem, group) = path.split_once("::{").unwrap_or((path, ""));
        let start = match stem.split_once("::").map_or(stem, |(first, _)| first) {
            "crate" if path.contains("::") => &[][..],
            "super" if !module.is_empty() && path.contains("::") => &module[..module.len() - 1],
            _ => continue,
        };
        for member in group.split(',') {
            let words = stem
                .split("::")
                .skip(1)
                .chain(member.split("::"))
                .map(|word| word.trim_matches(['}', ',']));
            found.push(
                start
                    .iter()
                    .cloned()
                    .chain(words.filter(|word| !word.is_empty()).map(str::to_owned))
                    .collect(),
            );
        }
    }
    found
}

/// Which module uses which of its siblings.
fn edges(package: &str) -> BTreeSet<(Module, Module)> {
    let mut all = BTreeMap::new();
    modules(&source(package), &Module::new(), &mut all);
    let mut edges = BTreeSet::new();
    for (module, text) in all.iter().filter(|(module, _)| !module.is_empty()) {
        for target in imports(module, text) {
            let shared = module
                .iter()
                .zip(&target)
                .take_while(|(own, other)| own == other)
                .count();
            match (module.get(..=shared), target.get(..=shared)) {
                (Some(from), Some(to)) if all.contains_key(to) => {
                    edges.insert((from.to_vec(), to.to_vec()));
                }
                _ => assert!(
                    shared > 0,
                    "{package}: {module:?} names {target:?} through the crate's root"
                ),
            }
        }
    }
    edges
}

#[test]
fn a_layer_of_the_core_uses_only_those_below_it() {
    let rank = |name: &str| {
        LAYERS
            .iter()
            .position(|layer| *layer == name)
            .unwrap_or_else(|| panic!("`{name}` is no layer"))
    };
    let between_layers: Vec<_> = edges("webmcp-core")
        .into_iter()
        .filter(|(from, _)| from.len() == 1)
        .collect();
    assert!(between_layers.len() > LAYERS.len(), "{between_layers:?}");
    for (from, to) in between_layers {
        assert!(
            rank(&to[0]) < rank(&from[0]),
            "{from:?} uses {to:?}, which is above it"
        );
    }
    let loose = fs::read_dir(source("webmcp-core"))
        .unwrap()
        .filter(|entry| entry.as_ref().unwrap().path().is_file());
    assert!(loose.count() <= 5, "put the new file in a layer");
}

#[test]
fn no_modules_use_each_other_in_a_circle() {
    for package in [
        "webmcp-core",
        "webmcp-macros",
        "webmcp-axum",
        "webmcp-actix",
    ] {
        let mut left = edges(package);
        assert!(!left.is_empty(), "{package}");
        // Taking away the imports of modules that import nothing leaves just the circles and what
        // leads to them.
        while let Some(edge) = left
            .iter()
            .find(|(_, to)| left.iter().all(|(from, _)| from != to))
            .cloned()
        {
            left.remove(&edge);
        }
        assert!(left.is_empty(), "{package}: {left:?}");
    }
}
