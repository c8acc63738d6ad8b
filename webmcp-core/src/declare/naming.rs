//! The names that agents know arguments by.

use std::collections::{HashMap, HashSet};

use crate::error::quoted;
use crate::tool::{Argument, Encoding, Place, is_argument_name, portable_name};

/// Gives each argument its name, and says what is wrong with any.
pub(super) fn name(
    mut arguments: Vec<&mut Argument>,
    renames: &[(String, String)],
    is_from_document: bool,
    body: Option<Encoding>,
) -> Vec<String> {
    let mut errors = rename(&mut arguments, renames);
    // The author of a handler is told of a clash. A document has nobody to tell, so its names are made to work.
    if is_from_document {
        respell(arguments);
    } else {
        errors.extend(clashes(&arguments, body));
    }
    errors
}

/// Where two inputs share a name, the later is renamed, so the path keeps its own.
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

fn respell(mut arguments: Vec<&mut Argument>) {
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

fn clashes(arguments: &[&mut Argument], body: Option<Encoding>) -> Vec<String> {
    let mut seen = HashMap::new();
    let clashes = arguments.iter().filter_map(|argument| {
        let (name, earlier) = (&argument.name, seen.insert(&argument.name, argument.place)?);
        let fix = match (earlier, argument.place) {
            (Place::Path, Place::Path) => "give the route's parameters different names".to_owned(),
            (_, Place::Field) if body == Some(Encoding::Json) => {
                "add the option `nest_body`, which takes the body as one argument, `body`"
                    .to_owned()
            }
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
