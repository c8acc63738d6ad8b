//! Chooses the argument names that agents see.

use std::collections::{HashMap, HashSet};

use crate::error::quoted;
use crate::tool::{Argument, Place, is_argument_name, portable_name};

/// Assigns each argument its final name, and returns any naming errors.
pub(super) fn name(
    mut arguments: Vec<&mut Argument>,
    renames: &[(String, String)],
    is_from_document: bool,
) -> Vec<String> {
    let mut errors = rename(&mut arguments, renames);
    // A handler's author can fix a name clash, so it is reported as an error. The app may not
    // control its OpenAPI document, so names from a document are made valid and unique instead.
    if is_from_document {
        make_valid_and_unique(arguments);
    } else {
        errors.extend(clashes(&arguments));
    }
    errors
}

/// Applies the `rename` option, and returns an error for each entry that matches no input.
///
/// If two inputs share a name, the later input is renamed, so a path parameter keeps its name.
fn rename(arguments: &mut [&mut Argument], renames: &[(String, String)]) -> Vec<String> {
    let mut errors = Vec::new();
    for (name, wire) in renames {
        match arguments
            .iter_mut()
            .rfind(|argument| argument.name == *wire)
        {
            Some(argument) => argument.name.clone_from(name),
            None => errors.push(format!(
                "`rename` names `{wire}`, which is no input; the inputs are {}",
                quoted(arguments.iter().map(|argument| &argument.name))
            )),
        }
    }
    errors
}

fn make_valid_and_unique(mut arguments: Vec<&mut Argument>) {
    let mut taken = HashSet::new();
    arguments.retain(|one| !(is_argument_name(&one.name) && taken.insert(one.name.clone())));
    for argument in arguments {
        let (plain, place) = (portable_name(&argument.name), argument.place.name());
        let numbered = (2..).map(|number| format!("{plain}_{number}"));
        let mut candidates = [plain.clone(), format!("{place}_{plain}")]
            .into_iter()
            .chain(numbered);
        argument.name = candidates
            .find(|name| taken.insert(name.clone()))
            .unwrap_or_default();
    }
}

fn clashes(arguments: &[&mut Argument]) -> Vec<String> {
    let mut seen = HashMap::new();
    let clashes = arguments.iter().filter_map(|argument| {
        let (name, earlier) = (&argument.name, seen.insert(&argument.name, argument.place)?);
        let fix = match (earlier, argument.place) {
            (Place::Path, Place::Path) => "give the route's parameters different names".to_owned(),
            _ => format!("add the option `rename = {{ other_name: \"{name}\" }}`"),
        };
        Some(format!(
            "the argument `{name}` comes from both the {} and the {}; {fix}",
            earlier.name(),
            argument.place.name()
        ))
    });
    clashes.collect()
}
