//! Finds the differences between two schemas, at every depth.
//!
//! Each old variant is compared with the new one that comes closest to it. An input is reported as narrower unless every
//! value that fitted is known to fit still.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::bounds::{beyond_bounds, unjudged, values_left_out};
use super::variants::{Variant, is_any, variants};
use crate::schema::resolve;

/// Types that refer to each other can be reached in more ways than could be tried.
const MAX_STEPS: usize = 200_000;
const MAX_DEPTH: usize = 64;
const MAX_FINDINGS: usize = 200;
/// The step to the values of a map.
pub(super) const ANY_KEY: &str = "*";
static ANY: Value = Value::Bool(true);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Input,
    Output,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Difference {
    Removed,
    Narrower(String),
    Unjudged(String),
    NowRequired,
    Added { is_required: bool },
    Wider(String),
    NowOptional,
    NowNullable,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Finding {
    pub(super) difference: Difference,
    /// The names of the fields that lead to it. As in `never_fields`, an array has no step.
    pub(super) steps: Vec<String>,
    /// Whether an added or removed field holds an object.
    is_object: bool,
}

impl Finding {
    pub(super) fn path(&self) -> String {
        self.steps.join(".")
    }

    /// Returns the field that has probably replaced this removed one, because no other has come or gone beside it.
    pub(super) fn new_name<'a>(&self, all: &'a [Self]) -> Option<&'a str> {
        let parent = self.steps.split_last()?.1;
        let beside: Vec<_> = all
            .iter()
            .filter(|other| {
                matches!(
                    other.difference,
                    Difference::Added { .. } | Difference::Removed
                )
            })
            .filter(|other| {
                *other != self
                    && other
                        .steps
                        .split_last()
                        .is_some_and(|(_, own)| own == parent)
            })
            .collect();
        match beside[..] {
            [added]
                if added.difference != Difference::Removed && added.is_object == self.is_object =>
            {
                added.steps.last().map(String::as_str)
            }
            _ => None,
        }
    }

    fn may_break(&self, side: Side) -> bool {
        match self.difference {
            Difference::Removed
            | Difference::Narrower(_)
            | Difference::Unjudged(_)
            | Difference::NowRequired => true,
            Difference::Added { is_required } => is_required && side == Side::Input,
            Difference::NowNullable => side == Side::Output,
            Difference::Wider(_) | Difference::NowOptional => false,
        }
    }
}

pub(super) fn compare(old: &Value, new: &Value, side: Side) -> Vec<Finding> {
    if old == new {
        return Vec::new();
    }
    let mut comparison = Comparison {
        documents: (old, new),
        has_same_definitions: old.get("$defs") == new.get("$defs"),
        side,
        open: HashSet::new(),
        unchanged: HashSet::new(),
        steps: 0,
    };
    let mut findings = Vec::from_iter(comparison.schemas(old, new));
    findings.sort_by_key(|finding| !finding.may_break(side));
    findings.truncate(MAX_FINDINGS);
    findings
}

type Findings = BTreeSet<Finding>;
type Pair = (*const Value, *const Value);

struct Comparison<'a> {
    documents: (&'a Value, &'a Value),
    has_same_definitions: bool,
    side: Side,
    /// The pairs that are being compared. Meeting one again adds nothing, which ends a recursive type.
    open: HashSet<Pair>,
    /// The references that are known to lead to the same schemas in both documents.
    unchanged: HashSet<&'a str>,
    steps: usize,
}

fn here(difference: Difference) -> Finding {
    Finding {
        difference,
        steps: Vec::new(),
        is_object: false,
    }
}

fn of_field(difference: Difference, document: &Value, field: &Value) -> Finding {
    let is_object =
        variants(document, field).is_some_and(|all| all.iter().any(|one| one.kind == "object"));
    Finding {
        is_object,
        ..here(difference)
    }
}

fn under(step: &str, findings: Findings) -> impl Iterator<Item = Finding> {
    findings
        .into_iter()
        .take(MAX_FINDINGS)
        .map(move |mut finding| {
            finding.steps.insert(0, step.to_owned());
            finding
        })
}

impl<'a> Comparison<'a> {
    fn schemas(&mut self, old: &'a Value, new: &'a Value) -> Findings {
        let pair: Pair = (old, new);
        if self.is_unchanged(old, new) || !self.open.insert(pair) {
            return Findings::new();
        }
        self.steps += 1;
        let is_within_limits = self.steps < MAX_STEPS && self.open.len() < MAX_DEPTH;
        let both = is_within_limits
            .then(|| variants(self.documents.0, old).zip(variants(self.documents.1, new)))
            .flatten();
        let mut findings = match both {
            Some((before, after)) => match (is_any(&before), is_any(&after)) {
                (true, true) => Findings::new(),
                (true, false) if self.side == Side::Input => {
                    [here(Difference::Narrower("every value".to_owned()))].into()
                }
                (true, false) => [here(Difference::Unjudged("the type".to_owned()))].into(),
                (false, true) => [here(Difference::Wider("any value".to_owned()))].into(),
                (false, false) => self.unions(&before, &after),
            },
            None => [here(Difference::Unjudged("the schema".to_owned()))].into(),
        };
        if self.side == Side::Input
            && old
                .get("default")
                .zip(new.get("default"))
                .is_some_and(|(before, after)| before != after && !before.is_object())
        {
            findings.insert(here(Difference::Unjudged("the default".to_owned())));
        }
        self.open.remove(&pair);
        findings
    }

    /// Returns true if two schemas are equal, and so is all that they refer to.
    fn is_unchanged(&mut self, old: &'a Value, new: &Value) -> bool {
        if old != new {
            return false;
        }
        let (mut seen, mut pending) = (HashSet::new(), vec![old]);
        while let Some(value) = pending.pop() {
            pending.extend(
                value.as_array().into_iter().flatten().chain(
                    value
                        .as_object()
                        .into_iter()
                        .flat_map(|members| members.values()),
                ),
            );
            if let Some(reference) = value["$ref"]
                .as_str()
                .filter(|reference| !self.unchanged.contains(reference) && seen.insert(*reference))
            {
                match [self.documents.0, self.documents.1]
                    .map(|document| resolve(document, reference))
                {
                    [Ok(before), Ok(after)] if before == after => pending.push(before),
                    _ => return false,
                }
            }
        }
        self.unchanged.extend(seen);
        true
    }

    fn unions(&mut self, old: &[Variant<'a>], new: &[Variant<'a>]) -> Findings {
        let (old, new) = (joined(old), joined(new));
        let (mut findings, mut matched) = (Findings::new(), Vec::<(&Variant<'a>, usize)>::new());
        for before in &old {
            let candidates = new
                .iter()
                .enumerate()
                .filter(|(_, after)| after.kind == before.kind && before.has_tag_of(after));
            let compared: Vec<_> = candidates
                .map(|(index, after)| (index, self.variants(before, after)))
                .collect();
            // A variant that was there before is not what this one has become.
            let is_another = |index: usize| {
                !before.is_like(&new[index]) && old.iter().any(|other| other.is_like(&new[index]))
            };
            let distance = |found: &Findings| {
                (
                    found
                        .iter()
                        .filter(|finding| finding.may_break(self.side))
                        .count(),
                    found.len(),
                )
            };
            match compared
                .into_iter()
                .filter(|(index, found)| !is_another(*index) || distance(found).0 == 0)
                .min_by_key(|(_, found)| distance(found))
            {
                Some((index, found)) => {
                    // serde takes the first variant that fits, and drops the fields that it does not have.
                    let overtakes = |(earlier, other): &(&Variant<'a>, usize)| {
                        index < *other
                            && before.kind == "object"
                            && earlier.kind == "object"
                            && earlier.has_tag_of(before)
                            && before
                                .required
                                .iter()
                                .all(|name| earlier.names().any(|own| own == *name))
                    };
                    if self.side == Side::Input && matched.iter().any(overtakes) {
                        findings.insert(here(Difference::Unjudged(
                            "the order of variants".to_owned(),
                        )));
                    }
                    matched.push((before, index));
                    findings.extend(found);
                }
                None if self.side == Side::Output
                    && (before.kind == "null"
                        || (before.kind == "number"
                            && new.iter().any(|after| after.kind == "integer"))) => {}
                None => drop(findings.insert(here(Difference::Narrower(before.in_words())))),
            }
        }
        for (_, after) in new
            .iter()
            .enumerate()
            .filter(|(index, _)| matched.iter().all(|(_, other)| other != index))
        {
            findings.insert(here(if after.kind == "null" {
                Difference::NowNullable
            } else {
                Difference::Wider(after.in_words())
            }));
        }
        findings
    }

    fn variants(&mut self, old: &Variant<'a>, new: &Variant<'a>) -> Findings {
        let (mut narrower, mut wider) = (values_left_out(new, old), values_left_out(old, new));
        let mut findings = Findings::new();
        if self.side == Side::Input {
            narrower.extend(beyond_bounds(new, old));
            wider.extend(beyond_bounds(old, new));
            let added = unjudged(old, new, self.has_same_definitions);
            let removed = unjudged(new, old, true)
                .into_iter()
                .filter(|limit| !added.contains(limit));
            wider.extend(removed.map(|limit| format!("values that break {limit}")));
            findings.extend(added.into_iter().map(Difference::Unjudged).map(here));
        }
        findings.extend(
            narrower
                .into_iter()
                .map(Difference::Narrower)
                .chain(wider.into_iter().map(Difference::Wider))
                .map(here),
        );
        match old.kind {
            "array" => {
                let prefix = |variant: &Variant<'a>| {
                    variant
                        .keywords
                        .get("prefixItems")
                        .and_then(|items| items.as_array())
                        .map_or(&[][..], Vec::as_slice)
                };
                let item = |variant: &Variant<'a>, index| {
                    prefix(variant)
                        .get(index)
                        .or(variant.keywords.get("items").copied())
                        .unwrap_or(&ANY)
                };
                for index in 0..=prefix(old).len().max(prefix(new).len()) {
                    findings.extend(self.schemas(item(old, index), item(new, index)));
                }
            }
            "object" => findings.extend(self.objects(old, new)),
            _ => {}
        }
        findings
    }

    fn objects(&mut self, old: &Variant<'a>, new: &Variant<'a>) -> Findings {
        let mut findings: Findings = match (old.rest(), new.rest()) {
            (Some(before), Some(after)) => under(ANY_KEY, self.schemas(before, after)).collect(),
            (Some(_), None) => [here(Difference::Narrower("keys of any name".to_owned()))].into(),
            (None, Some(_)) => [here(Difference::Wider("keys of any name".to_owned()))].into(),
            (None, None) => Findings::new(),
        };
        let field = |variant: &Variant<'a>, name| {
            variant
                .fields
                .as_ref()
                .and_then(|fields| fields.get(name).copied())
                .or(variant.rest())
        };
        let names: BTreeSet<_> = [old, new]
            .iter()
            .flat_map(|variant| {
                variant
                    .fields
                    .iter()
                    .flat_map(|fields| fields.keys())
                    .chain(&variant.required)
            })
            .copied()
            .collect();
        for name in names {
            let (was_required, is_required) =
                (old.required.contains(name), new.required.contains(name));
            let mut within = match (field(old, name), field(new, name)) {
                (Some(before), Some(after)) => self.schemas(before, after),
                (Some(before), None) => {
                    [of_field(Difference::Removed, self.documents.0, before)].into()
                }
                (None, after) => [of_field(
                    Difference::Added { is_required },
                    self.documents.1,
                    after.unwrap_or(&ANY),
                )]
                .into(),
            };
            // The schema of a result that can be shortened requires nothing, so only an input's counts.
            if self.side == Side::Input
                && was_required != is_required
                && field(old, name).and(field(new, name)).is_some()
            {
                within.insert(here(if is_required {
                    Difference::NowRequired
                } else {
                    Difference::NowOptional
                }));
            }
            findings.extend(under(name, within));
        }
        findings
    }
}

/// Joins the variants that are only lists of values of one type, as schemars writes an enum whose variants have doc comments.
fn joined<'a>(variants: &[Variant<'a>]) -> Vec<Variant<'a>> {
    let mut all = Vec::<Variant<'a>>::new();
    for variant in variants {
        let is_list = |one: &Variant<'_>| {
            one.values.is_some()
                && one.keywords.is_empty()
                && one.fields.is_none()
                && one.required.is_empty()
        };
        match all
            .iter_mut()
            .find(|other| other.kind == variant.kind && is_list(other) && is_list(variant))
        {
            Some(other) => other
                .values
                .get_or_insert_default()
                .extend(variant.values.iter().flatten()),
            None => all.push(variant.clone()),
        }
    }
    all
}
