//! The most general linked structures, made as inputs are.

use std::rc::Rc;

use keq_explore::{Contents, Memory, Object, Value};
use keq_ir::{Extent, POINTER_BYTES, PointerType, Type, TypeKind};
use keq_terms::Term;

use crate::Role;
use crate::bind::{Link, has_pointers};
use crate::both::Both;
use crate::context::Context;
use crate::inputs::translate::{Source, Translator};
use crate::inputs::{Case, Generator};
use crate::name::Name;
use crate::nodes::{Layout, Listed, Nodes, Span};
use crate::place::Place;

/// An iteration may look at a block, and at those that it points to.
const DEPTH: u32 = 2;

impl Context<'_> {
    /// New nodes for a part of a list, their memory, and what holds of their variables.
    pub(crate) fn nodes(
        &self,
        listed: Rc<Listed>,
        span: Span,
        layout: Layout,
    ) -> Option<(Nodes, Memory, Term)> {
        if has_pointers(&listed.link.types.candidate)
            || !self.fits_unseen(&listed.link.elements.link)
        {
            return None;
        }
        let (case, nothing) = (Case::default(), Memory::default());
        let name = format!("{} #{}", listed.name, self.world.fresh_number());
        let mut translator = Translator::new(self, &case, &nothing, &[], false);
        let (nodes, _) = translator
            .nodes(listed, span, layout, Name::Root(&name))
            .ok()?;
        let facts = translator.all_facts();
        (!translator.is_partial).then_some((nodes, translator.memory, facts))
    }

    /// Their blocks, the pointers that `edge` relates, and what holds of their variables, which are
    /// named after `name`. `None` if they borrow, or meet conditions that are code.
    pub(crate) fn structures(
        &self,
        edge: &Link,
        name: &str,
        is_null: Option<bool>,
    ) -> Option<(Both<Memory>, Both<Value>, Term)> {
        let (world, terms, owner) = (&self.world, self.world.terms, edge.as_edge()?);
        let is_optional = matches!(edge, Link::Variants { .. });
        if !self.fits_unseen(edge) {
            return None;
        } else if is_null == Some(true) {
            return Some((
                Both::default(),
                Both::twice(Value::number(world.word(0))),
                terms.truth(true),
            ));
        }
        let pointer = PointerType {
            owned: true,
            optional: is_optional && is_null.is_none(),
            ..PointerType::new(owner.types.candidate.clone(), Extent::One)
        };
        let ty = Type::new(
            name,
            POINTER_BYTES,
            POINTER_BYTES,
            TypeKind::Pointer(pointer),
        );
        let mut case = Case {
            depth: DEPTH,
            ..Case::default()
        };
        loop {
            let (mut generator, mut cells) = (
                Generator::new(world, &case),
                Both::twice(Contents::uninitialised()),
            );
            generator
                .value(&ty, Name::Root(name), &mut cells.candidate, 0)
                .ok()?;
            let cell = Object::new(world, world.word(POINTER_BYTES), cells.candidate.clone());
            let mut translator =
                Translator::new(self, &case, &generator.memory, &generator.regions, false);
            translator.assumed = terms.all(generator.facts.iter().copied());
            let from = Source {
                place: Place::start(world, &cell),
                name: Name::Root(name),
                guard: terms.truth(true),
                is_argument: false,
            };
            translator.value(edge, from, &mut cells.reference, 0).ok()?;
            if !translator.unterminated.is_empty() && case.terminated.is_empty() {
                let names = translator
                    .unterminated
                    .iter()
                    .map(|it| generator.regions[it.0].name.clone());
                case.terminated = names.collect();
                continue;
            }
            let is_plain = generator.conditions.is_empty()
                && translator.conditions.is_empty()
                && translator.callbacks.is_empty()
                && translator.lent.is_empty()
                && translator.lists.is_empty()
                && !(generator.is_partial || translator.is_partial)
                && generator.regions.iter().all(|it| it.owned.is_some());
            let facts = translator.all_facts();
            let own = generator
                .regions
                .iter()
                .map(|it| (it.object, it.is_present));
            let theirs = translator
                .blocks
                .iter()
                .map(|it| (it.object, it.is_present));
            let only = |memory: &Memory, blocks: Vec<_>| {
                let mut kept = Memory::default();
                for (id, is_live) in blocks {
                    kept.set(
                        id,
                        Object {
                            is_live,
                            ..memory.get(world, id).ok()??
                        },
                    );
                }
                Some(kept)
            };
            let memory = Both::new(
                only(&translator.memory, theirs.collect())?,
                only(&generator.memory, own.collect())?,
            );
            let pointers = cells.map(|it| it.read_at(world, 0, POINTER_BYTES));
            return (is_plain && !owner.keeps_bytes()).then_some((memory, pointers, facts));
        }
    }
}

impl Translator<'_, '_> {
    /// What holds of values that are related.
    fn all_facts(&self) -> Term {
        let fits = self.fits.iter().filter(|it| it.owner == Role::Candidate);
        let facts = self.facts.iter().copied().chain([self.assumed]);
        self.world.terms.all(fits.map(|it| it.holds).chain(facts))
    }
}
