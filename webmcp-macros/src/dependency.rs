//! Finds the name under which the user's crate depends on an adapter.
//!
//! `proc-macro-crate` would do this, but brings eight crates into every app.

use std::collections::BTreeMap;
use std::fs::read_to_string;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use toml_span::Value;

/// A package, a crate's folder and its manifest's text, since an editor keeps a macro loaded while that changes.
type Question = (&'static str, PathBuf, String);

/// The name in the manifest of the crate that is being compiled, if that has the package.
pub(crate) fn name_of(package: &'static str) -> Option<String> {
    static NAMES: Mutex<BTreeMap<Question, Option<String>>> = Mutex::new(BTreeMap::new());
    let folder = PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR")?);
    let manifest = manifest_in(&folder)?;
    let mut names = NAMES.lock().ok()?;
    let name = names.entry((package, folder, manifest));
    name.or_insert_with_key(|(package, folder, manifest)| find(package, folder, manifest)).clone()
}

fn find(package: &str, folder: &Path, manifest: &str) -> Option<String> {
    let manifest = toml_span::parse(manifest).ok()?;
    let root = manifest.pointer("/package/workspace").and_then(Value::as_str).unwrap_or_default();
    let texts: Vec<_> = folder.join(root).ancestors().filter_map(manifest_in).collect();
    let workspace = texts.iter().filter_map(|text| toml_span::parse(text).ok()).find(|root| root.has_key("workspace"));

    let targets = entries(manifest.pointer("/target")).map(|(_, target)| target);
    let tables = [&manifest]
        .into_iter()
        .chain(targets)
        .flat_map(|of| ["/dependencies", "/dev-dependencies", "/build-dependencies"].map(|kind| of.pointer(kind)));
    let (name, _) = tables.flat_map(entries).find(|&(name, own)| {
        let inherited = || workspace.as_ref()?.pointer(&format!("/workspace/dependencies/{name}"));
        let source = if own.has_key("workspace") { inherited() } else { Some(own) };
        source.and_then(|source| source.pointer("/package")?.as_str()).unwrap_or(name) == package
    })?;
    Some(name.to_owned())
}

fn manifest_in(folder: &Path) -> Option<String> {
    read_to_string(folder.join("Cargo.toml")).ok()
}

fn entries<'a>(table: Option<&'a Value<'a>>) -> impl Iterator<Item = (&'a str, &'a Value<'a>)> {
    table.and_then(Value::as_table).into_iter().flatten().map(|(key, value)| (&*key.name, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependency_is_found_however_it_is_written() {
        for (manifest, name) in [
            ("[dependencies]\nwebmcp-axum = '1'", Some("webmcp-axum")),
            ("\u{feff}[dependencies]\r\nmy-agents = {\r\n package = 'webmcp-axum', # 1.1\r\n}", Some("my-agents")),
            ("[target.'cfg(unix)'.dev-dependencies.agents]\npackage = 'webmcp-axum'", Some("agents")),
            ("[dependencies]\nwebmcp-axum = { package = 'other' }", None),
        ] {
            assert_eq!(find("webmcp-axum", Path::new("/"), manifest).as_deref(), name, "{manifest}");
        }
    }
}
