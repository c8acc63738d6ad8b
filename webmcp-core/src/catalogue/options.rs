//! Lists the options of a tool whose effect its schemas do not show, so that a snapshot has them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::tool::{Place, Plan, is_credential};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Options {
    /// The options without which agents could do or see more.
    pub(super) limiting: BTreeSet<String>,
    /// The options with which they can do or see more.
    pub(super) exposing: BTreeSet<String>,
}

impl Options {
    pub(super) fn of(plan: &Plan) -> Self {
        let rules = &plan.result_rules;
        let mut limiting = BTreeSet::new();
        let mut exposing = BTreeSet::new();
        for argument in &plan.arguments {
            if let Some(tenant) = &argument.tenant {
                limiting.insert(format!("tenant = {{ {tenant}: {:?} }}", argument.wire));
            } else if argument.place == Place::Header && !argument.hidden {
                exposing.insert(format!(
                    "headers = {{ {}: {:?} }}",
                    argument.name, argument.wire
                ));
            }
        }
        limiting.extend(
            plan.keys
                .hidden
                .iter()
                .map(|path| format!("hide = [\"{path}\"]")),
        );
        limiting.extend(rules.rewriter.as_ref().map(|_| "rewrite".to_owned()));
        let credentials = rules
            .always
            .iter()
            .filter(|path| is_credential(path.name()));
        exposing.extend(credentials.map(|path| format!("always_fields = [\"{path}\"]")));
        exposing.extend(
            plan.shown_headers
                .iter()
                .map(|name| format!("show_headers = [{name:?}]")),
        );
        exposing.extend(rules.embeds_file.then(|| "embed_file".to_owned()));
        Self { limiting, exposing }
    }
}
