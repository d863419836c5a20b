//! Every value of the candidate's types, as symbolic memory.

mod family;
mod overlap;
mod owner;
mod region;

use keq_budget::{Cost, charge};
use keq_explore::{Contents, Memory, Object, Seal, Value, World};
use keq_ir::{Callback, Conjecture, Field, Type, TypeKind, Variant};
use keq_terms::{Reading, Term};

use crate::bind::{
    RepresentedLink, Scalar, ScalarKind, Setting, bytes_of, has_pointers, is_empty,
    may_hold_nothing, maybe_uninitialised, needs_objects, unify,
};
use crate::both::Both;
use crate::callback::Kind;
use crate::inputs::fill::{Position, label};
use crate::inputs::{Case, Condition, Region, Window};
use crate::name::Name;
use crate::place::{Place, write_bits};

pub use family::TERMINATED;
pub use region::{Sequence, Size};

pub struct Generator<'g, 'w> {
    pub world: &'g World<'w>,
    pub case: &'g Case,
    pub memory: Memory,
    pub regions: Vec<Region>,
    pub windows: Vec<Window>,
    /// See [`Harness`](crate::inputs::Harness).
    pub non_null_callbacks: Vec<String>,
    pub scalars: Vec<(Term, Reading)>,
    /// What holds of the variables.
    pub facts: Vec<Term>,
    /// See [`Harness::universal`](crate::inputs::Harness::universal).
    pub universal: Vec<Term>,
    /// What holds of the values that are represented.
    pub conditions: Vec<Condition>,
    /// See [`Harness`](crate::inputs::Harness) for these two.
    pub slack: Vec<Term>,
    pub frontier: Term,
    /// The fields that could not be made, each with why, by what its seal calls it.
    pub unmade: Vec<(std::sync::Arc<str>, String)>,
    /// Set within borrowed memory, where a field may be left out: those that have been.
    seals: Option<Vec<Seal>>,
    /// How many times recursive types have occurred again on the way here.
    depth: u32,
    /// In a block of a [`Case::chain`]: how many lead up to the next, and how many edges come before the one to that.
    link: Option<(u64, i64)>,
    /// Set when the memory is not all that it should be, until the lengths are known.
    pub is_partial: bool,
    /// Whether an enum holds any number of its type.
    pub has_open_enums: bool,
    /// The input in hand, if its shared pointers are to be watched. A parameter that is itself one is
    /// watched anew afterwards.
    pub parameter: Option<usize>,
    /// The types that are bound by a representation.
    pub represented: Vec<RepresentedLink>,
    /// What else is assumed of their values.
    pub conjectures: &'g [Conjecture],
    /// In a template, the fields whose payload is never what stands for `None`: each with the
    /// reference's width and bits for that.
    sentinels: Vec<(String, u32, u128)>,
    /// Whether the value in hand stands for any element of a sequence.
    is_template: bool,
    /// And that sequence for any member of a family.
    is_in_member: bool,
    /// Whether its bits may be anything, or uninitialised.
    is_raw: bool,
    /// Where the value in hand stands in the innermost sequence.
    position: Option<Position>,
    /// One bit: the value in hand exists, being in no `None` or other variant.
    is_present: Term,
}

/// Why a type has no inputs that we can make, as a sentence.
type Generated<T = ()> = Result<T, String>;

impl<'g, 'w> Generator<'g, 'w> {
    pub fn new(world: &'g World<'w>, case: &'g Case) -> Self {
        let is_present = world.terms.truth(true);
        Self {
            world,
            case,
            memory: Memory::default(),
            regions: Vec::new(),
            windows: Vec::new(),
            non_null_callbacks: Vec::new(),
            scalars: Vec::new(),
            position: None,
            facts: Vec::new(),
            universal: Vec::new(),
            conditions: Vec::new(),
            slack: Vec::new(),
            frontier: world.terms.truth(false),
            unmade: Vec::new(),
            seals: None,
            depth: 0,
            link: None,
            is_partial: false,
            has_open_enums: false,
            parameter: None,
            represented: Vec::new(),
            conjectures: &[],
            sentinels: Vec::new(),
            is_template: false,
            is_in_member: false,
            is_raw: false,
            is_present,
        }
    }

    /// Whether some sequence has no elements until its length is known.
    pub fn lacks_elements(&self) -> bool {
        self.is_partial || (self.regions.iter()).any(|it| it.is_frontier() && it.length.is_some())
    }

    fn variable(&mut self, name: &str, width: u32, reading: Reading) -> Term {
        let terms = self.world.terms;
        if self.is_in_member {
            let indices = [self.world.member_index(), self.world.element_index()];
            return terms.call(terms.function(name, width), &indices);
        } else if self.is_template {
            return terms.call(
                terms.function(&name.replace("[_]", ""), width),
                &[self.world.element_index()],
            );
        }
        let variable = terms.variable(name, width, reading);
        if self.position.is_none() {
            self.scalars.push((variable, reading));
        }
        let filled = (self.case.fill.as_ref().zip(self.position.as_mut())).map(|(fill, at)| {
            let number = fill.at(*at);
            at.field += 1;
            number.bits(width, reading)
        });
        let value = self.case.pinned(variable).or(filled);
        value.map_or(variable, |value| terms.constant(value, width))
    }

    /// Makes `count` elements, each knowing its position.
    fn elements(
        &mut self,
        (count, name): (u64, Name),
        mut make: impl FnMut(&mut Self, u64) -> Generated,
    ) -> Generated {
        let (outer, sequence) = (self.position, self.regions.len() as u64);
        let label = (self.case.fill.as_ref()).map_or(0, |_| label(&name.to_string()));
        for index in 0..count {
            self.position = Some(Position {
                index,
                count,
                sequence,
                label,
                field: 0,
            });
            make(self, index)?;
        }
        self.position = outer;
        Ok(())
    }

    /// `bits` where they are valid. A template cannot state a fact about every element, so there
    /// invalid bits become a valid value instead, which leaves out no valid one. So do a fill's.
    fn restrict(&mut self, bits: Term, is_valid: Term, fallback: u128) -> Term {
        let terms = self.world.terms;
        if self.is_template || self.case.fill.is_some() {
            return terms.select(is_valid, bits, terms.constant(fallback, terms.width(bits)));
        }
        self.facts.push(is_valid);
        bits
    }

    fn scalar(&mut self, scalar: &Scalar, name: &str) -> Term {
        let terms = self.world.terms;
        if scalar.kind == ScalarKind::Bool {
            return terms.zero_extend(self.variable(name, 1, Reading::Bool), scalar.width);
        }
        let bits = scalar.value_of(terms, self.variable(name, scalar.width, scalar.reading()));
        if self.has_open_enums && matches!(scalar.kind, ScalarKind::Enum(_)) {
            return bits;
        }
        let mut sentinels = self.sentinels.iter();
        if let Some(&(_, width, none)) = sentinels.find(|it| name.starts_with(&it.0))
            && scalar.is_integer()
        {
            let passed = scalar.resize(terms, bits, width);
            let is_none = terms.equal(passed, terms.constant(none, width));
            return self.restrict(bits, terms.not(is_none), !none & 1);
        }
        self.restrict(bits, scalar.is_valid(terms, bits), scalar.any_value())
    }

    fn field(&mut self, field: &Field, owner: Name, into: &mut Contents, bit: u64) -> Generated {
        let (name, bit) = (Name::Field(&owner, &field.name), bit + field.bit_offset);
        match Scalar::of(&field.ty, field.bit_width) {
            Some(scalar) => self.write_scalar(&scalar, name, into, bit),
            None => self.value(&field.ty, name, into, bit)?,
        }
        Ok(())
    }

    fn write_scalar(&mut self, scalar: &Scalar, name: Name, into: &mut Contents, bit: u64) {
        charge(Cost::SCALAR, 1);
        let value = if self.is_raw {
            let bits = self.variable(
                &name.to_string(),
                scalar.width,
                match scalar.kind {
                    ScalarKind::Bool => Reading::Unsigned,
                    _ => scalar.reading(),
                },
            );
            let gaps = self.variable(&format!("{name}.gaps()"), scalar.width, Reading::Unsigned);
            self.world.partly_initialised(bits, gaps)
        } else {
            Value::number(self.scalar(scalar, &name.to_string()))
        };
        write_bits(self.world, into, bit, value);
    }

    /// A field of a struct. In borrowed memory, one that cannot be made matters only if it is touched.
    fn member(&mut self, field: &Field, owner: Name, into: &mut Contents, bit: u64) -> Generated {
        let before = (
            self.regions.len(),
            self.is_present,
            self.depth,
            self.is_template,
            self.position,
        );
        let (mut own, seals) = (into.clone(), self.seals.clone());
        let why = match (self.field(field, owner, &mut own, bit), seals) {
            (Err(why), Some(seals)) => (self.seals.insert(seals), why),
            (made, _) => return made.map(|()| *into = own),
        };
        let what = std::sync::Arc::<str>::from(format!("`{}`", Name::Field(&owner, &field.name)));
        let start = (bit + field.bit_offset) / 8;
        why.0
            .push(Seal::field(start..start + field.ty.size, what.clone()));
        self.unmade.push((what, why.1));
        self.regions.truncate(before.0);
        (
            _,
            self.is_present,
            self.depth,
            self.is_template,
            self.position,
        ) = before;
        Ok(())
    }

    pub fn value(&mut self, ty: &Type, name: Name, into: &mut Contents, bit: u64) -> Generated {
        let (world, unfolded, depth) = (self.world, ty.unfolded(), self.depth);
        self.depth += u32::from(ty.is_repeated());
        let ty = unfolded.as_ref().unwrap_or(ty);
        let is_struct = matches!(ty.kind, TypeKind::Struct { .. });
        let seals = if is_struct { None } else { self.seals.take() };
        let outer = self.sentinels.len();
        if self.is_template {
            let links = self.represented.iter();
            let own = links
                .filter(|it| *it.types.candidate == *ty)
                .flat_map(|it| it.sentinels());
            let named = own.map(|(path, width, bits)| (format!("{name}.{path}."), width, bits));
            self.sentinels.extend(named);
        }
        let made = self.parts(ty, name, into, bit);
        self.sentinels.truncate(outer);
        (self.depth, self.seals) = (depth, seals.or(self.seals.take()));
        let representation = ty.declaration.representation.as_ref();
        let object = || Object::new(world, world.word(bit / 8 + ty.size), into.clone());
        if representation.is_some() && !self.is_template {
            let object = object();
            let value = (Place::start(world, &object).plus(bit), ty);
            let all = crate::conjecture::applied(world, self.conjectures, value).into_iter();
            (self.facts).extend(all.map(|it| world.implies(self.is_present, it.1)));
        }
        if let Some(invariant) = representation.and_then(|it| it.invariant.as_ref()) {
            self.conditions.push(Condition {
                expression: (!self.is_template).then(|| invariant.clone()),
                value: (object(), bit, std::sync::Arc::new(ty.clone())),
                count: None,
                guard: self.is_present,
            });
        }
        made
    }

    fn parts(&mut self, ty: &Type, name: Name, into: &mut Contents, bit: u64) -> Generated {
        if let Some(scalar) = Scalar::of(ty, None) {
            self.write_scalar(&scalar, name, into, bit);
            return Ok(());
        }
        match &ty.kind {
            _ if is_empty(ty) => Ok(()),
            TypeKind::Array { element, count } => {
                self.elements((*count, name), |generator, index| {
                    generator.value(
                        element,
                        Name::Element(&name, Some(index)),
                        into,
                        bit + index * element.size * 8,
                    )
                })
            }
            TypeKind::Struct { fields, .. } => fields.iter().try_for_each(|field| {
                match self.seals.is_some() && has_pointers(&field.ty) {
                    true => self.member(field, name, into, bit),
                    false => self.field(field, name, into, bit),
                }
            }),
            TypeKind::Union { fields } => {
                let bytes =
                    bytes_of(ty).ok_or_else(|| format!("`{name}` is a union with pointers"))?;
                let was_raw = self.is_raw;
                self.is_raw |= may_hold_nothing(fields);
                self.value(maybe_uninitialised(ty).unwrap_or(&bytes), name, into, bit)?;
                self.is_raw = was_raw;
                Ok(())
            }
            TypeKind::Variants {
                tag_offset,
                tag_size,
                variants,
            } => self.variants(
                variants,
                (tag_offset * 8, *tag_size as u32 * 8),
                name,
                into,
                bit,
            ),
            TypeKind::Pointer(pointer) => self.pointer(ty, pointer, name, into, bit),
            TypeKind::Callback(callback) => self.callback(ty, callback, name, (into, bit)),
            TypeKind::Opaque(what) => Err(format!("`{name}` is {what}, which cannot be an input")),
            _ => Err(format!(
                "`{name}` is a `{}`, which cannot be an input",
                ty.name
            )),
        }
    }

    fn callback(
        &mut self,
        ty: &Type,
        callback: &Callback,
        name: Name,
        at: (&mut Contents, u64),
    ) -> Generated {
        let (world, terms) = (self.world, self.world.terms);
        unify(Both::twice(ty), Setting::Value)
            .map_err(|it| format!("`{name}` cannot be an input: {}", it.why))?;
        if self.is_template && needs_objects(ty) {
            self.is_partial = true;
            return Ok(());
        }
        let kind = Kind::of(world, callback);
        let identity = self.variable(
            &format!("&{name}"),
            Callback::IDENTITY_BITS,
            Reading::Unsigned,
        );
        let mut address = kind.address(world, identity);
        if callback.optional {
            let is_some = self.variable(&format!("{name}.is_some()"), 1, Reading::Bool);
            address = terms.select(is_some, address, world.word(0));
        } else if (self.case.arrangement.null_within).contains(&name.to_string()) {
            address = world.word(0);
        } else {
            self.non_null_callbacks.push(name.to_string());
        }
        kind.write(world, address, &mut self.memory, at);
        Ok(())
    }

    fn variants(
        &mut self,
        variants: &[Variant],
        (tag_at, tag_width): (u64, u32),
        name: Name,
        into: &mut Contents,
        bit: u64,
    ) -> Generated {
        let (world, terms) = (self.world, self.world.terms);
        let width = variants.len().next_power_of_two().trailing_zeros().max(1);
        let choice = self.variable(&format!("{name}.variant"), width, Reading::Unsigned);
        let last = terms.constant(variants.len().saturating_sub(1) as u128, width);
        let choice = self.restrict(choice, terms.less_or_equal(choice, last), 0);
        let (before, was_present) = (into.clone(), self.is_present);
        for (index, variant) in (0..).zip(variants) {
            let is_chosen = terms.equal(choice, terms.constant(index, width));
            self.is_present = terms.and(was_present, is_chosen);
            let mut own = before.clone();
            for field in &variant.fields {
                self.field(field, Name::Field(&name, &variant.name), &mut own, bit)?;
            }
            if let Some(tag) = variant.tag.filter(|_| tag_width > 0) {
                write_bits(
                    world,
                    &mut own,
                    bit + tag_at,
                    Value::number(terms.constant(tag, tag_width)),
                );
            }
            *into = if index == 0 {
                own
            } else {
                Contents::select(world, is_chosen, &own, into)
            };
        }
        self.is_present = was_present;
        Ok(())
    }
}
