//! Decides which variants of a union a value could be.
//!
//! Coercing, checking and binding all walk the same arguments. They ask this module at each step, so
//! that they agree on which variant a value is and on what its parts are.

use crate::json::scan::{Scanner, name};
use crate::schema::shape::{ANY, FieldShape, ObjectShape, Shape, ShapeId};
use crate::tool::{Bindings, Plan};

/// The shapes that one value may have. The value needs to match only one of them.
#[derive(Clone)]
pub(super) struct Union<'a> {
    plan: &'a Plan,
    ids: Vec<ShapeId>,
}

/// The variants that one object could be. A type that is not a union has only one.
pub(super) struct Variants<'a> {
    plan: &'a Plan,
    pub(super) objects: Vec<&'a ObjectShape>,
    /// Whether the object may also be any value, so that nothing is known about its members.
    pub(super) may_be_anything: bool,
}

impl<'a> Union<'a> {
    pub(super) fn of(plan: &'a Plan, id: ShapeId) -> Self {
        Self {
            plan,
            ids: vec![id],
        }
    }

    /// A value that no shape describes may be anything.
    fn new(plan: &'a Plan, mut ids: Vec<ShapeId>, may_be_anything: bool) -> Self {
        if may_be_anything || ids.is_empty() {
            ids.push(ANY);
        }
        ids.sort_unstable();
        ids.dedup();
        Self { plan, ids }
    }

    pub(super) fn shapes(&self) -> impl Iterator<Item = &'a Shape> {
        self.ids.iter().map(|id| self.plan.shapes.get(*id))
    }

    pub(super) fn accepts(&self, json: &str) -> bool {
        self.shapes().any(|shape| shape.accepts(json))
    }

    pub(super) fn has_arrays(&self) -> bool {
        self.shapes().any(|shape| !shape.arrays.is_empty())
    }

    /// Returns the shapes of an array's item, in any of the variants that are arrays.
    pub(super) fn item(&self, index: usize) -> Self {
        let arrays = self.shapes().flat_map(|shape| &shape.arrays);
        let ids = arrays.map(|array| array.item(index)).collect();
        Self::new(self.plan, ids, self.shapes().any(Shape::takes_anything))
    }

    /// Like [`item`](Self::item), but with the fields of the variants that are objects too. serde reads a
    /// struct from an array of its values, so an untagged union may take the item for any of them.
    pub(super) fn item_or_field(&self, index: usize) -> Self {
        let mut ids = self.item(index).ids;
        ids.extend(self.fields().map(|(_, field)| field.shape));
        Self::new(self.plan, ids, false)
    }

    /// Returns true if serde could read this array as an object, and take one of its items for a field
    /// that `is_protected`.
    pub(super) fn may_set_by_position(
        &self,
        scanner: &Scanner,
        array: &str,
        is_protected: impl Fn(&str) -> bool,
    ) -> bool {
        let mut protected = self.fields().filter(|(name, _)| is_protected(name));
        protected.any(|(_, field)| {
            let shape = self.plan.shapes.get(field.shape);
            let takes_containers = !(shape.objects.is_empty() && shape.arrays.is_empty());
            scanner.items(array).any(|item| {
                shape.accepts(item) || (takes_containers && item.starts_with(['[', '{']))
            })
        })
    }

    fn fields(&self) -> impl Iterator<Item = (&'a String, &'a FieldShape)> {
        self.shapes()
            .flat_map(|shape| &shape.objects)
            .flat_map(|object| &object.fields)
    }

    /// Returns the variants whose tag the object has. If it has none of the tags, returns them all.
    pub(super) fn tagged_variants(&self, scanner: &Scanner, object: &str) -> Variants<'a> {
        let mut variants = Variants {
            plan: self.plan,
            objects: self
                .shapes()
                .flat_map(|shape| &shape.objects)
                .map(AsRef::as_ref)
                .collect(),
            may_be_anything: self.shapes().any(Shape::takes_anything),
        };
        variants.prefer(|variant| {
            scanner.members(object).all(|(key, value)| {
                variant
                    .fields
                    .get(&*name(key))
                    .is_none_or(|field| !self.is_other_tag(field, value))
            })
        });
        variants
    }

    /// Returns the variants that serde could read the object as, because it has their tag and their
    /// required fields. If there are none, returns those that come closest.
    pub(super) fn variants(
        &self,
        scanner: &Scanner,
        object: &str,
        bound: &Bindings,
    ) -> Variants<'a> {
        let mut variants = self.tagged_variants(scanner, object);
        variants.prefer(|variant| {
            required(variant, bound)
                .all(|(wanted, _)| scanner.members(object).any(|(key, _)| name(key) == *wanted))
        });
        variants
    }

    /// Returns true if a field is a tag, and coercion cannot make the value into that tag.
    fn is_other_tag(&self, field: &FieldShape, value: &str) -> bool {
        let shape = self.plan.shapes.get(field.shape);
        let ([tag], []) = (&shape.values[..], &shape.kinds[..]) else {
            return false;
        };
        let is_left_out = !field.required && matches!(value, "null" | r#""""#);
        !is_left_out
            && !shape.accepts(value)
            && tag.to_string().trim_matches('"') != value.trim_matches('"')
    }
}

impl<'a> Variants<'a> {
    /// Returns the field of this name in each variant that declares it.
    pub(super) fn declared(&self, name: &str) -> impl Iterator<Item = FieldShape> {
        self.objects
            .iter()
            .filter_map(move |object| object.fields.get(name).copied())
    }

    /// Returns the shapes of the member with this name.
    pub(super) fn member(&self, name: &str) -> Union<'a> {
        let ids = self
            .objects
            .iter()
            .filter_map(|object| match object.fields.get(name) {
                Some(field) => Some(field.shape),
                None => object.is_open.then_some(object.rest),
            });
        Union::new(self.plan, ids.collect(), self.may_be_anything)
    }

    /// Keeps only the variants that pass a test, unless none does.
    pub(super) fn prefer(&mut self, test: impl Fn(&ObjectShape) -> bool) {
        if self.objects.len() < 2 {
            return;
        }
        let passing: Vec<_> = self
            .objects
            .iter()
            .copied()
            .filter(|object| test(object))
            .collect();
        if !passing.is_empty() {
            self.objects = passing;
        }
    }
}

/// Returns the fields that an agent must send, which are those that are required and not bound.
pub(super) fn required<'a>(
    object: &'a ObjectShape,
    bound: &Bindings,
) -> impl Iterator<Item = (&'a String, &'a FieldShape)> {
    object
        .fields
        .iter()
        .filter(|(name, field)| field.required && !bound.has_field(name))
}

/// Returns true if the object accepts the key `name`. A bound key counts as known here, because
/// the binder rejects it with a better message.
pub(super) fn knows(object: &ObjectShape, name: &str, bound: &Bindings) -> bool {
    object.is_open
        || object.fields.contains_key(name)
        || object.read_only.iter().any(|other| other == name)
        || bound.has_field(name)
}
