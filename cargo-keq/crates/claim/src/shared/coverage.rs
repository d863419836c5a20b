//! What the candidate's use of the shared memory must meet, given the reference's.
//!
//! It may touch only what the reference shows to be there, and form only the pointers that the reference
//! has. Each block that it publishes must hold all that the reference's block at that address does.

use keq_explore::World;
use keq_explore::sameness::any_offset;
use keq_explore::shared::{Log, Publication, Touch, Usage};
use keq_ir::{Span, USUAL_ALIGNMENT};
use keq_terms::Term;
use rustc_hash::FxHashMap;

use crate::Both;

/// A touch that has no equal is held against so many that look like it.
const MOST_LOOKALIKES: usize = 12;
/// And against all, if there are no more than this.
const FEW_TOUCHES: usize = 40;
const LARGEST_COMPARED_PIECEWISE: u64 = 4096;

#[derive(Clone, Copy)]
pub enum Offence {
    Touch(Usage),
    /// A new block does not serve for the reference's.
    Block,
    /// A pointer is null or misaligned.
    Flaw,
    /// It goes on after a fault of its own.
    Arithmetic,
}

/// Something that must be impossible.
pub struct Trespass {
    /// The inputs that get there.
    pub path: Term,
    pub when: Term,
    pub kind: Offence,
    pub span: Option<Span>,
}

/// One bit: the reference's touch shows that the candidate may make its own.
fn covers(world: &World, theirs: &Touch, own: &Touch) -> Term {
    let terms = world.terms;
    let distance = terms.sub(own.address, theirs.address);
    let is_within = terms.and(
        terms.less_or_equal(own.length, theirs.length),
        terms.less_or_equal(distance, terms.sub(theirs.length, own.length)),
    );
    let is_allowed = match (own.usage, theirs.usage) {
        (Usage::Leave, other) | (other, Usage::Leave) => terms.truth(other == Usage::Leave),
        (Usage::Form(_) | Usage::Free, _) => terms.truth(true),
        (Usage::Read, Usage::Read | Usage::Write) | (Usage::Write, Usage::Write) => {
            terms.equal(own.epoch, theirs.epoch)
        }
        _ => terms.truth(false),
    };
    terms.all([is_allowed, is_within, theirs.condition])
}

/// The address, and those among which it chooses.
fn arms(world: &World, address: Term) -> Vec<Term> {
    let (mut all, mut next) = (vec![address], 0);
    while let Some(&term) = all.get(next).filter(|_| all.len() < MOST_LOOKALIKES) {
        if let (Some(keq_ir::Op::Select), operands) = world.terms.structure(term) {
            all.extend(&operands[1..]);
        }
        next += 1;
    }
    all
}

/// Those of the touches. They are compared by their terms alone, unless it `looks_further`.
pub fn of_touches(world: &World, logs: Both<&Log>, looks_further: bool) -> Vec<Trespass> {
    let terms = world.terms;
    let mut by_address = FxHashMap::<Term, Vec<&Touch>>::default();
    (logs.reference.touches.iter())
        .for_each(|it| by_address.entry(it.address).or_default().push(it));
    let trespass = |own: &Touch| {
        let same = arms(world, own.address)
            .into_iter()
            .filter_map(|it| by_address.get(&it));
        let same = same.flatten().copied();
        let is_near = |theirs: &&Touch| {
            let distance = terms.sub(own.address, theirs.address);
            theirs.address != own.address
                && match (world.as_word(distance), world.as_word(theirs.length)) {
                    (Some(at), Some(length)) => at <= length,
                    (Some(_), None) => true,
                    (None, _) => world.look_equal(own.address, theirs.address),
                }
        };
        let others = logs
            .reference
            .touches
            .iter()
            .filter(|_| looks_further)
            .filter(is_near);
        let is_lone =
            !by_address.contains_key(&own.address) && logs.reference.touches.len() <= FEW_TOUCHES;
        let rest = logs
            .reference
            .touches
            .iter()
            .filter(|it| looks_further && is_lone && it.length == own.length);
        let all = same
            .chain(rest)
            .chain(others.take(MOST_LOOKALIKES))
            .map(|theirs| covers(world, theirs, own));
        Trespass {
            path: own.condition,
            when: terms.not(terms.any(all)),
            kind: Offence::Touch(own.usage),
            span: own.span.clone(),
        }
    };
    // Which blocks are freed is a part of the epoch.
    let own = logs
        .candidate
        .touches
        .iter()
        .filter(|it| it.usage != Usage::Free);
    own.map(trespass).collect()
}

/// Those of the blocks.
pub fn of_publications(world: &World, logs: Both<&Log>) -> Vec<Trespass> {
    let (terms, mut all) = (world.terms, Vec::new());
    for theirs in &logs.reference.publications {
        let own = logs
            .candidate
            .publications
            .iter()
            .filter(|it| it.address == theirs.address);
        all.extend(own.map(|own| Trespass {
            path: terms.and(theirs.condition, own.condition),
            when: terms.not(serves(world, theirs, own)),
            kind: Offence::Block,
            span: None,
        }));
    }
    all
}

/// One bit, which may mention an arbitrary offset.
fn serves(world: &World, theirs: &Publication, own: &Publication) -> Term {
    let (terms, expected) = (world.terms, &theirs.object);
    let least = match world.is_on_heap(own.id) {
        true => USUAL_ALIGNMENT,
        false => 1,
    };
    let is_aligned = world.asked_alignment(theirs.id) <= world.alignment(own.id).max(least);
    if !is_aligned || expected.contents.is_blank() {
        return terms.truth(is_aligned);
    }
    let source =
        |it: &keq_explore::Object| it.contents.as_shared(world, world.word(0), expected.size);
    if let (Some(theirs), Some(own)) = (source(expected), source(&own.object)) {
        return terms.and(terms.equal(theirs.0, own.0), terms.equal(theirs.1, own.1));
    }
    let pieces = match world.as_word(expected.size) {
        Some(size @ ..=LARGEST_COMPARED_PIECEWISE) => {
            let pieces = expected.contents.pieces(world, 0, size).into_iter();
            pieces
                .map(|(at, length)| (world.word(at), length))
                .collect()
        }
        _ => vec![(any_offset(world, 1), 1)],
    };
    terms.all(pieces.into_iter().map(|(offset, length)| {
        let [theirs, own] = [expected, &own.object].map(|it| it.read(world, offset, length));
        let same = match (theirs.uninitialised, own.uninitialised) {
            (None, None) => terms.equal(theirs.bits, own.bits),
            _ => {
                let differing = terms.or(terms.xor(theirs.bits, own.bits), world.gaps(own));
                world.is_zero(terms.and(differing, terms.not(world.gaps(theirs))))
            }
        };
        world.implies(terms.less(offset, expected.size), same)
    }))
}
