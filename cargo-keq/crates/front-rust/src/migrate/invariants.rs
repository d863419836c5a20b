//! The conditions of which a type's missing invariant may be made, as Rust.

use keq_ir::{Conjecture, Extent, Field, POINTER_BITS, Quantity, Relation, Type, TypeKind, mask};

use crate::migrate::lengths::operand;
use crate::migrate::source::identifier;
use crate::{Error, Pair, Route};

/// Of a type's further fields, nothing is guessed.
const MOST_OPERANDS: usize = 10;

/// What may hold of every value of a type with `represents`.
pub struct Invariants {
    /// The type's [`keq_ir::Representation::id`].
    pub id: usize,
    /// The plainest come first.
    pub conjectures: Vec<Conjecture>,
    stated: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Unsigned,
    Signed,
    Length,
    /// That of an array.
    FixedLength,
}

/// A number in a value of the type.
struct Operand {
    kind: Kind,
    quantity: Quantity,
    /// The field.
    place: String,
    ty: String,
    /// Set if the field is an `Option` of it.
    premise: Option<[Quantity; 2]>,
}

impl Operand {
    fn of(field: &Field) -> Option<Self> {
        let stored = |at, size: u64, is_signed| Quantity::Stored {
            at: field.bit_offset + at,
            width: size as u32 * 8,
            is_signed,
        };
        let integer = |ty: &Type, at| match ty.kind {
            TypeKind::Integer { signed } if ty.size <= 8 && ty.name.starts_with(['i', 'u']) => {
                let kind = if signed { Kind::Signed } else { Kind::Unsigned };
                Some((kind, stored(at, ty.size, signed), ty.name.clone()))
            }
            _ => None,
        };
        let (mut premise, usize) = (None, "usize".to_owned());
        let (kind, quantity, ty) = match &field.ty.kind {
            TypeKind::Pointer(it) if !it.optional => match it.extent {
                Extent::Slice { length_at }
                | Extent::Utf8 { length_at }
                | Extent::Ring { length_at, .. } => {
                    (Kind::Length, stored(length_at * 8, 8, false), usize)
                }
                _ => return None,
            },
            TypeKind::Array { count, .. } => (Kind::FixedLength, Quantity::Constant(*count), usize),
            TypeKind::Variants {
                tag_offset,
                tag_size,
                variants,
            } if field.ty.name.starts_with("Option<") => {
                let some = variants.iter().find(|it| it.name == "Some")?;
                let (tag, payload) = (Quantity::Constant(some.tag? as u64), some.fields.first()?);
                premise = Some([stored(tag_offset * 8, *tag_size, false), tag]);
                integer(&payload.ty, payload.bit_offset)?
            }
            _ => integer(&field.ty, 0)?,
        };
        let place = format!("self.{}", identifier(&field.name));
        Some(Self {
            kind,
            quantity,
            place,
            ty,
            premise,
        })
    }

    fn text(&self) -> String {
        match self.kind {
            _ if self.premise.is_some() => "it".to_owned(),
            Kind::Unsigned | Kind::Signed => self.place.clone(),
            Kind::Length | Kind::FixedLength => format!("{}.len()", self.place),
        }
    }

    /// Its text where it is compared with the other.
    fn beside(&self, other: &Self) -> String {
        match self.ty == "usize" || self.ty == other.ty && self.kind == Kind::Unsigned {
            true => self.text(),
            false => format!("({} as usize)", self.text()),
        }
    }
}

impl Invariants {
    /// For each such type that the pair's function takes.
    pub fn of(pair: &Pair, route: Route) -> Result<Vec<Self>, Error> {
        let side = pair.krate.build(route)?.sides(pair)?.candidate;
        let mut types = Vec::new();
        (side.parameters.iter()).for_each(|it| it.ty.add_declared(&mut types));
        Ok(types.into_iter().filter_map(Self::of_type).collect())
    }

    fn of_type(ty: &Type) -> Option<Self> {
        let (own, TypeKind::Struct { fields, .. }) =
            (ty.declaration.representation.as_ref()?, &ty.kind)
        else {
            return None;
        };
        let mut all = Self {
            id: own.id,
            conjectures: Vec::new(),
            stated: own.invariant.as_ref().map(|it| it.text.clone()),
        };
        let operands = Vec::from_iter(fields.iter().filter_map(Operand::of).take(MOST_OPERANDS));
        let is_length = |it: &Operand| matches!(it.kind, Kind::Length | Kind::FixedLength);
        let (lengths, numbers): (Vec<_>, Vec<_>) = operands.iter().partition(|it| is_length(it));
        for (firsts, seconds) in [
            (&numbers, &lengths),
            (&lengths, &lengths),
            (&numbers, &numbers),
            (&lengths, &numbers),
        ] {
            for (a, b) in firsts
                .iter()
                .flat_map(|a| seconds.iter().map(move |b| (a, b)))
            {
                all.add_orders(a, b);
            }
        }
        operands.iter().for_each(|it| all.add_own(it));
        Some(all)
    }

    fn add(&mut self, about: &Operand, relation: Relation, operands: [Quantity; 2], text: String) {
        self.conjectures.push(Conjecture {
            id: self.id,
            text: match about.premise {
                Some(_) => format!("{}.is_none_or(|it| {text})", about.place),
                None => text,
            },
            premise: about.premise,
            relation,
            operands,
        });
    }

    fn add_orders(&mut self, a: &Operand, b: &Operand) {
        if a.place == b.place || b.premise.is_some() || a.kind == Kind::FixedLength {
            return;
        }
        let (operands, first, second) = ([a.quantity, b.quantity], a.beside(b), b.beside(a));
        self.add(
            a,
            Relation::AtMost,
            operands,
            format!("{first} <= {second}"),
        );
        self.add(a, Relation::Less, operands, format!("{first} < {second}"));
        let is_turned = |it: &Conjecture| {
            (it.relation, it.operands) == (Relation::Equal, [b.quantity, a.quantity])
        };
        if a.premise.is_none() {
            if !self.conjectures.iter().any(is_turned) {
                self.add(a, Relation::Equal, operands, format!("{first} == {second}"));
            }
            let text = format!("{second}.checked_sub(1) == Some({first})");
            self.add(a, Relation::JustBelow, operands, text);
        }
    }

    fn add_own(&mut self, own: &Operand) {
        let (text, zero) = (own.text(), Quantity::Constant(0));
        let positive = match own.kind {
            Kind::FixedLength => return,
            Kind::Length => format!("!{}.is_empty()", own.place),
            Kind::Signed | Kind::Unsigned => format!("{text} != 0"),
        };
        self.add(own, Relation::Less, [zero, own.quantity], positive);
        if own.kind == Kind::Signed {
            let most = Quantity::Constant(mask(POINTER_BITS - 1) as u64);
            self.add(
                own,
                Relation::AtMost,
                [own.quantity, most],
                format!("{text} >= 0"),
            );
        } else {
            let text = format!("{text}.is_power_of_two()");
            self.add(own, Relation::PowerOfTwo, [own.quantity, zero], text);
        }
    }

    /// The `invariant` option that says these too.
    pub fn option(&self, conjectures: &[Conjecture]) -> String {
        let own = conjectures.iter().map(|it| it.text.clone());
        let all = Vec::from_iter(self.stated.as_deref().map(operand).into_iter().chain(own));
        format!("invariant = {}", all.join(" && "))
    }
}
