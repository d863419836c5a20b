//! A type's own invariant, as a part of a loop's.

use std::sync::Arc;

use keq_explore::ObjectId;
use keq_ir::{Expression, Type};
use keq_terms::Term;

use crate::bind::Link;
use crate::both::Both;
use crate::inputs::{Applied, Harness};
use crate::invariant::Position;
use crate::place::Place;
use crate::{Context, Role};

/// The value at a place in an input meets the invariant of its type.
#[derive(Clone)]
pub struct TypeInvariant {
    pub role: Role,
    object: ObjectId,
    bit: u64,
    ty: Arc<Type>,
    pub expression: Expression,
}

impl TypeInvariant {
    /// Those of the single values that the caller lends.
    pub fn all(harness: &Harness) -> Vec<Self> {
        let mut all = Vec::new();
        for mirror in &harness.mirrors {
            let region = &harness.regions[mirror.region];
            if region.is_single && region.owned.is_none() {
                let ids = Both::new(mirror.object, region.object);
                Self::collect(&mirror.elements.link, ids, Both::twice(0), &mut all);
            }
        }
        all
    }

    fn collect(link: &Link, ids: Both<ObjectId>, at: Both<u64>, all: &mut Vec<Self>) {
        match link {
            Link::Record(members) => members.iter().for_each(|member| {
                let at = Both::from_fn(|role| at[role].wrapping_add(member.at[role]));
                Self::collect(&member.link, ids, at, all);
            }),
            Link::Represented(inner) => {
                all.extend(Role::BOTH.into_iter().filter_map(|role| {
                    Some(Self {
                        role,
                        object: ids[role],
                        bit: at[role],
                        ty: inner.types[role].clone(),
                        expression: inner.invariants[role].clone()?,
                    })
                }));
                Self::collect(&inner.link, ids, at, all);
            }
            _ => {}
        }
    }

    fn apply(&self, context: &Context, position: &Position) -> Option<Applied> {
        let object = position.object(&context.world, self.role, self.object)?;
        let value = (
            Place::start(&context.world, &object).plus(self.bit),
            &*self.ty,
        );
        let memory = position.memory(self.role)?;
        Some(context.apply(
            self.role,
            &self.expression,
            memory,
            value,
            position.condition,
        ))
    }

    /// One bit, to be proven where the position's condition holds: the expression gives "true".
    pub fn holds(&self, context: &Context, position: &Position) -> Option<Term> {
        let (terms, applied) = (context.world.terms, self.apply(context, position)?);
        Some(terms.and(applied.holds(terms), terms.not(applied.is_unknown)))
    }

    /// One bit, to be assumed: it does not give "false". A fault says nothing, since the position may
    /// have a number for a pointer.
    pub fn may_hold(&self, context: &Context, position: &Position) -> Option<Term> {
        let (terms, applied) = (context.world.terms, self.apply(context, position)?);
        Some(terms.any([applied.holds(terms), applied.fails, applied.is_unknown]))
    }
}
