//! Judges the changes between two catalogues: whether they break agents, and whether they let agents do or see more.

mod bounds;
mod schemas;
mod snapshot;
mod variants;
mod words;

use std::collections::BTreeSet;
use std::{fmt, io};

use self::schemas::Side;
use self::snapshot::{Entry, Offer, Snapshot};
use self::words::{input_change, output_change};
use super::options::Options;

/// The changes since an earlier catalogue, from [`Catalogue::changes_since`](super::Catalogue::changes_since). Printing them
/// gives one line for each.
#[derive(Debug, Clone, Default)]
pub struct Changes(Vec<Change>);

/// One change. Printing it gives a sentence, with the way to keep the old behaviour if there is one.
#[derive(Debug, Clone)]
pub struct Change {
    effect: Effect,
    text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    BreaksAndWidens,
    Breaks,
    Widens,
    /// A result's type has become known or unknown, so it has changed in a way that cannot be judged.
    Unsure,
    Harmless,
    /// Nothing is known to have changed, and nothing can be checked.
    Unchecked,
}

impl Change {
    /// Returns true if a call that worked may now fail, or a result loses something.
    pub fn is_breaking(&self) -> bool {
        matches!(self.effect, Effect::Breaks | Effect::BreaksAndWidens)
    }

    /// Returns true if agents can do or see more.
    pub fn widens_access(&self) -> bool {
        matches!(self.effect, Effect::Widens | Effect::BreaksAndWidens)
    }
}

impl Changes {
    /// Returns true if a call that worked may now fail, or a result loses something. An input change that cannot be judged
    /// counts too.
    pub fn is_breaking(&self) -> bool {
        self.0.iter().any(Change::is_breaking)
    }

    /// Returns true if agents can do or see more.
    pub fn widens_access(&self) -> bool {
        self.0.iter().any(Change::widens_access)
    }

    /// Returns true if nothing is known to have changed. Some results may still be listed as unchecked.
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// Returns the changes, with the breaking ones first.
    pub fn iter(&self) -> impl Iterator<Item = &Change> {
        self.0
            .iter()
            .filter(|change| change.effect != Effect::Unchecked)
    }

    pub(super) fn needs_review(&self) -> bool {
        self.0.iter().any(|change| change.effect < Effect::Harmless)
    }

    pub(super) fn between(old: &str, new: &str) -> io::Result<Self> {
        let (old, new) = (Snapshot::parse(old)?, Snapshot::parse(new)?);
        let (old_offers, new_offers) = (old.offers(), new.offers());
        let (mut changes, mut compared) = (Self::default(), BTreeSet::new());
        for (offer, before) in &old_offers {
            match new_offers.get(offer) {
                // One handler may be a tool, a resource and a prompt.
                Some(after) if compared.insert((&before.name, &after.name)) => {
                    changes.compare(offer, before, after);
                }
                Some(_) => {}
                None => {
                    let mut added = new_offers.iter().filter(|(other, _)| {
                        other.is_like(offer) && !old_offers.contains_key(other)
                    });
                    let is_renamed = added
                        .any(|(_, after)| before.route.is_some() && after.route == before.route);
                    let advice = if is_renamed {
                        format!(
                            " To keep it, give its handler the option {}.",
                            offer.option()
                        )
                    } else {
                        String::new()
                    };
                    changes.add(Effect::Breaks, offer, format!("has been removed.{advice}"));
                }
            }
        }
        for offer in new_offers
            .keys()
            .filter(|offer| !old_offers.contains_key(offer))
        {
            changes.add(Effect::Widens, offer, "is new.");
        }
        if let (Some(before), Some(after)) = (&old.endpoints, &new.endpoints) {
            for path in before.symmetric_difference(after) {
                let (effect, state) = if after.contains(path) {
                    (Effect::Widens, "is new")
                } else {
                    (Effect::Breaks, "has been removed")
                };
                changes.0.push(Change {
                    effect,
                    text: format!("The endpoint `{path}` {state}."),
                });
            }
        }
        changes.0.sort_by_key(|change| change.effect);
        Ok(changes)
    }

    fn add(&mut self, effect: Effect, offer: &Offer, predicate: impl fmt::Display) {
        self.0.push(Change {
            effect,
            text: format!("{offer} {predicate}"),
        });
    }

    fn compare(&mut self, offer: &Offer, old: &Entry, new: &Entry) {
        self.compare_access(offer, old, new);
        let findings = schemas::compare(&old.input_schema, &new.input_schema, Side::Input);
        for finding in &findings {
            let (effect, predicate) = input_change(finding, &findings, &old.input_schema);
            self.add(effect, offer, predicate);
        }
        if !old.schema_cut_at.is_empty() || !new.schema_cut_at.is_empty() {
            self.add(Effect::Unchecked, offer, "has an input schema that is over the size limit, so its deepest fields are not compared.");
        }
        self.compare_results(offer, old, new);
        if old.route_shape() != new.route_shape() {
            let route = new.route.as_deref().unwrap_or("no route");
            self.add(
                Effect::Widens,
                offer,
                format!("now calls `{route}`, which may do or show more."),
            );
        }
        if let (Some(before), Some(after)) = (&old.options, &new.options) {
            self.compare_options(offer, before, after);
        }
        if (&old.title, &old.description) != (&new.title, &new.description) {
            self.add(
                Effect::Harmless,
                offer,
                "has a reworded title or description.",
            );
        }
    }

    fn compare_options(&mut self, offer: &Offer, old: &Options, new: &Options) {
        for (before, after, on_adding, on_removing) in [
            (
                &old.limiting,
                &new.limiting,
                Effect::Harmless,
                Effect::Widens,
            ),
            (&old.exposing, &new.exposing, Effect::Widens, Effect::Breaks),
        ] {
            for option in before.symmetric_difference(after) {
                let (effect, verb) = if after.contains(option) {
                    (on_adding, "now has")
                } else {
                    (on_removing, "no longer has")
                };
                self.add(effect, offer, format!("{verb} the option `{option}`."));
            }
        }
    }

    fn compare_access(&mut self, offer: &Offer, old: &Entry, new: &Entry) {
        match (&old.scope, &new.scope) {
            // A tool that has begun to write must not keep the scope for reading.
            (Some(before), Some(after)) if before != after && old.annotations.read_only_hint != new.annotations.read_only_hint => self.add(Effect::BreaksAndWidens, offer, format!("needs the scope `{after}` in place of `{before}`.")),
            (Some(before), Some(after)) if before != after => self.add(
                Effect::BreaksAndWidens,
                offer,
                format!("needs the scope `{after}` in place of `{before}`. To keep that, add the option `scope = \"{before}\"`."),
            ),
            (None, Some(after)) => self.add(Effect::Breaks, offer, format!("now needs the scope `{after}`.")),
            (Some(before), None) => self.add(Effect::Widens, offer, format!("no longer needs the scope `{before}`.")),
            _ => {}
        }
        // Each row has a restriction as it was and is, the effect of adding it, and the words for adding and for removing it.
        let (before, after) = (&old.annotations, &new.annotations);
        let is_off = |entry: &Entry, surface: &str| {
            entry.only_on.as_ref().is_some_and(|only| only != surface)
        };
        let restrictions = [
            (
                old.needs_confirmation.zip(new.needs_confirmation),
                Effect::Breaks,
                "now needs a confirmation, which some clients cannot give.",
                "no longer needs a confirmation. To keep it, add the option `confirm`.",
            ),
            (
                Some((!before.read_only_hint, !after.read_only_hint)),
                Effect::Harmless,
                "is no longer read-only.",
                "has become read-only, so hosts run it without asking. If it writes, add the option `read_only = false`.",
            ),
            (
                Some((before.destructive_hint, after.destructive_hint)),
                Effect::Harmless,
                "has become destructive.",
                "is no longer destructive, so hosts may run it without asking. To keep that, add the option `destructive`.",
            ),
            (
                Some((before.consequential_hint, after.consequential_hint)),
                Effect::Harmless,
                "has become consequential.",
                "is no longer consequential, so browsers may run it without asking. To keep that, add the option `consequential`.",
            ),
            (
                Some((before.untrusted_content_hint, after.untrusted_content_hint)),
                Effect::Harmless,
                "now marks its result as untrusted.",
                "no longer marks its result as untrusted. To keep that, add the option `untrusted_content`.",
            ),
            (
                Some((is_off(old, "mcp"), is_off(new, "mcp"))),
                Effect::Breaks,
                "is no longer offered to MCP clients. To keep it, remove the option `surface`.",
                "is now offered to MCP clients too.",
            ),
            (
                Some((is_off(old, "browser"), is_off(new, "browser"))),
                Effect::Breaks,
                "is no longer offered in the browser. To keep it, remove the option `surface`.",
                "is now offered in the browser too.",
            ),
            (
                old.needs_confirmation
                    .map(|_| (old.only_for_views, new.only_for_views)),
                Effect::Breaks,
                "is now only for views.",
                "is no longer only for views.",
            ),
        ];
        for (states, effect, added, removed) in restrictions {
            match states {
                Some((false, true)) => self.add(effect, offer, added),
                Some((true, false)) => self.add(Effect::Widens, offer, removed),
                _ => {}
            }
        }
    }

    fn compare_results(&mut self, offer: &Offer, old: &Entry, new: &Entry) {
        if old.output_schema.is_some() && new.output_schema.is_none() {
            self.add(Effect::Breaks, offer, "has lost its output schema and its structured content. To keep them, add the option `output_schema`.");
        }
        // Even a known type may have such a field, in a part that can be any JSON.
        let [before, after] = [old, new].map(|entry| entry.paths_of("never "));
        for path in before.difference(&after) {
            self.add(
                Effect::Widens,
                offer,
                format!("no longer hides the result field `{path}`, with `never_fields`."),
            );
        }
        if let (Some(before), Some(after)) = (old.known_result(), new.known_result()) {
            let findings = schemas::compare(before, after, Side::Output);
            for finding in &findings {
                let (effect, predicate) = output_change(finding, &findings, before);
                self.add(effect, offer, predicate);
            }
            return;
        }
        if old.options.is_some() && old.known_result().is_some() != new.known_result().is_some() {
            self.add(Effect::Unsure, offer, "has another type of result, and only one of the two types is known. The option `output = Type` names a type.");
        } else if new.route.is_some() {
            let cause = if new.known_result().is_some() {
                "the snapshot does not have its type"
            } else {
                "its type is unknown; the option `output = Type` names it"
            };
            self.add(
                Effect::Unchecked,
                offer,
                format!("has a result that is not compared, because {cause}."),
            );
        }
        // The options still say which fields of an unknown type are hidden.
        for path in after.difference(&before) {
            self.add(
                Effect::Breaks,
                offer,
                format!("now hides the result field `{path}`, with `never_fields`."),
            );
        }
        let [before, after] = [old, new].map(|entry| entry.paths_of("only "));
        let shows_all_of = |one: &BTreeSet<&str>, other: &BTreeSet<&str>| {
            one.is_empty() || (!other.is_empty() && one.is_superset(other))
        };
        for (is_same, effect, amount) in [
            (shows_all_of(&after, &before), Effect::Breaks, "fewer"),
            (shows_all_of(&before, &after), Effect::Widens, "more"),
        ] {
            if !is_same {
                self.add(
                    effect,
                    offer,
                    format!("shows {amount} result fields, with `only_fields`."),
                );
            }
        }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let label = match self.effect {
            Effect::BreaksAndWidens => "Breaking, and widens access",
            Effect::Breaks => "Breaking",
            Effect::Widens => "Widens access",
            Effect::Harmless => "Harmless",
            Effect::Unsure | Effect::Unchecked => "Unchecked",
        };
        write!(f, "{label}: {}", self.text)
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|change| writeln!(f, "{change}"))
    }
}
