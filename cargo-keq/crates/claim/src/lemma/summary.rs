//! What a call does when a lemma stands in for it.
//!
//! All that the callees do is some function of the lemma's inputs, the same on both sides: their
//! results, the bytes that they write, and whether they stop or never end. Each becomes an
//! uninterpreted function, of which the truth is one interpretation.

use std::cell::RefCell;

use keq_explore::{CallSite, Contents, End, Provenance, StandIn, Value, World};
use keq_ir::{Fault, MAX_BITS, Op, Span, Stop};
use keq_solver::{Answer, Effort};
use keq_terms::{Reading, Term};

use crate::lemma::claim::Claim;
use crate::lemma::shape::{Inputs, Stretch, any_offset};
use crate::{Options, Role};

/// New contents are compared with those of this many earlier calls.
const MOST_COMPARISONS: usize = 8;

/// What stands in for the calls that a claim covers.
pub struct Summary {
    /// No other in the same proof has it.
    pub number: usize,
    pub claim: Claim,
    pub effects: Effects,
    /// It is only assumed, or rests on what is, and so holds of a tree only for the parts of the inputs.
    pub is_hypothesis: bool,
}

/// What the functions may do besides returning a value.
#[derive(Clone, PartialEq)]
pub struct Effects {
    /// One of the ways in which the reference may be undefined.
    pub undefined: Option<(Fault, Option<Span>)>,
    /// The reference may go on after a fault.
    pub recovers: bool,
    /// They compare pointers into two of their buffers.
    pub compares: bool,
    pub aborts: bool,
    pub exits: bool,
    pub diverges: bool,
    pub calls_external: bool,
    /// For each buffer, and then each global.
    pub writes: Vec<bool>,
    /// Likewise.
    pub sees_address: Vec<bool>,
}

impl Effects {
    pub fn none(objects: usize) -> Self {
        Self {
            undefined: None,
            recovers: false,
            compares: false,
            aborts: false,
            exits: false,
            diverges: false,
            calls_external: false,
            writes: vec![false; objects],
            sees_address: vec![false; objects],
        }
    }

    pub fn and(&self, other: &Self) -> Self {
        let either =
            |own: &[bool], other: &[bool]| own.iter().zip(other).map(|(a, b)| a | b).collect();
        Self {
            undefined: self.undefined.clone().or(other.undefined.clone()),
            recovers: self.recovers | other.recovers,
            compares: self.compares | other.compares,
            aborts: self.aborts | other.aborts,
            exits: self.exits | other.exits,
            diverges: self.diverges | other.diverges,
            calls_external: self.calls_external | other.calls_external,
            writes: either(&self.writes, &other.writes),
            sees_address: either(&self.sees_address, &other.sees_address),
        }
    }
}

/// Gives memory a term, such that some interpretation makes two terms equal only for equal bytes.
/// One execution makes finitely many calls, so such a function need not be wider than the bytes.
#[derive(Default)]
pub struct Fingerprints {
    /// The piece at [`any_offset`] of each object that was too long to spell out.
    objects: RefCell<Vec<Term>>,
    stretches: RefCell<Vec<(Stretch, Term)>>,
}

impl Fingerprints {
    /// It holds where `condition` does. The size is not part of it.
    fn of(&self, world: &World, condition: Term, stretch: &Stretch, unit: u64) -> Term {
        let terms = world.terms;
        let apply =
            |name: String, parts: &[Term]| terms.call(terms.function(&name, MAX_BITS), parts);
        let bits = |value: Value| world.with_open_nans(value.bits);
        if let Some(pieces) = stretch.pieces(world, unit) {
            let pieces: Vec<_> = pieces.into_iter().map(bits).collect();
            return apply(format!("#{} pieces of {unit}", pieces.len()), &pieces);
        }
        let (at, length) = stretch.any_piece(world, unit);
        let byte = bits(stretch.object.read(world, at, length));
        let known = self.objects.borrow().iter().position(|&seen| seen == byte);
        if known.is_none() {
            let is_equal = |(earlier, _): &&(Stretch, Term)| {
                let [own, other] = [stretch, earlier].map(|one| bits(one.read(world, at, length)));
                let last = terms.add(at, world.word(length - 1));
                let is_shared = terms.and(terms.less(last, earlier.size), terms.equal(own, other));
                let differs = terms.not(is_shared);
                let is_inside = terms.less(at, stretch.size);
                let answer = world.solve(&[condition, is_inside, differs], Effort::Brief);
                matches!(answer, Answer::Unsatisfiable)
            };
            let stretches = self.stretches.borrow();
            let mut recent = stretches.iter().rev().take(MOST_COMPARISONS);
            if let Some(&(_, print)) = recent.find(is_equal) {
                return print;
            }
            self.objects.borrow_mut().push(byte);
        }
        let number = known.unwrap_or_else(|| self.objects.borrow().len() - 1);
        // With the bytes' variables as arguments, substituting for one of them keeps the meaning.
        let mut parts = terms.leaves(&[byte]);
        parts.retain(|&leaf| !terms.leaves(&[leaf]).contains(&any_offset(world)));
        parts.push(stretch.offset);
        let print = apply(format!("#contents {number}"), &parts);
        self.stretches.borrow_mut().push((stretch.clone(), print));
        print
    }
}

impl Summary {
    /// `None` if the call has to be entered. The lemma was proven under `options`.
    pub fn stand_in(
        &self,
        world: &World,
        role: Role,
        call: &CallSite,
        prints: &Fingerprints,
        options: &Options,
    ) -> Option<StandIn> {
        let (terms, Self { claim, effects, .. }) = (world.terms, self);
        let stub = match &claim.shape.tree {
            Some(tree) => Some(tree.stub(world, role, call)?),
            None => None,
        };
        let mut inputs = (claim.shape).inputs(world, role, call.memory(), call.arguments)?;
        let label = format!("{}#{}", claim.names.candidate, self.number);
        let mut stand_in = StandIn::default();
        let mut key = self.key(world, call, &inputs, prints);
        for visitor in &claim.shape.visitors {
            let (parts, fit) = visitor.inputs(world, role, call)?;
            key.extend(parts);
            inputs.fit = terms.and(inputs.fit, fit);
        }
        if let Some(stub) = &stub {
            key.push(stub.key);
            let is_smaller = terms.or(stub.is_original, terms.truth(!self.is_hypothesis));
            stand_in.is_entered = Some(terms.not(terms.and(stub.is_there, is_smaller)));
        }
        let buffers = &inputs.memory[..claim.shape.buffers.len()];
        for one in buffers.iter().filter(|_| effects.compares) {
            (buffers.iter())
                .for_each(|other| world.note_comparison(Op::Equal, [one.id, other.id], false));
            let tree = stub.iter().flat_map(|it| &it.targets).map(|it| it.1);
            for other in buffers.iter().map(|it| it.id).chain(tree) {
                let pointers = [one.id, other].map(Provenance::Object);
                world.note_owned_comparison(call.state.condition(), pointers);
            }
        }
        if effects.calls_external {
            // The external functions could reach a buffer in the midst of the call.
            let is_reached =
                |id| call.memory().loan(id).is_some() || world.volatile_globals().contains(&id);
            let mut globals = inputs.memory[buffers.len()..].iter();
            if buffers.iter().any(|it| is_reached(it.id))
                || globals.any(|it| call.memory().loan(it.id).is_some())
            {
                return None;
            }
            stand_in.event = Some((label.as_str().into(), key.clone()));
            let replies = call.state.calls.next_label(world, &label);
            key.push(terms.variable(&replies, MAX_BITS, Reading::Unsigned));
        }
        let ask = |what: &str, width, more: &[Term]| {
            let name = format!("{label}{what}{}", "'".repeat(usize::from(key.is_empty())));
            terms.call(terms.function(&name, width), &[&key, more].concat())
        };

        let unknown = |what: &str| {
            let what = format!("a call to `{}` {what}", claim.names[role]);
            End::Stopped(Stop::Unsupported(what.into()))
        };
        let premise = (claim.shape).instantiate(terms, &claim.facts, &inputs.numbers);
        let is_outside = terms.not(terms.and(inputs.fit, premise));
        stand_in.uncovered = Some((is_outside, claim.names[role].as_str().into()));
        let endings = &mut stand_in.endings;
        if effects.recovers {
            // The candidate recovers nowhere else, and taking it to do so here asks more of it.
            let recovers = ask(" recovers", 1, &[]);
            stand_in.recovers = Some(recovers);
            if role == Role::Candidate && options.debug_assertions {
                let why = format!("panics in `{}`", claim.names[role]);
                let panics = terms.and(recovers, ask(" panics instead", 1, &[]));
                endings.push((
                    panics,
                    End::Stopped(Stop::abort(keq_ir::Hazard::Panic, why)),
                ));
            }
        }
        if let Some((fault, _)) = effects.undefined {
            // Where the candidate only panics, this asks more of the reference, never less.
            let end = match role {
                Role::Candidate if options.excludes_undefined() => {
                    unknown("whose reference is undefined")
                }
                _ => End::Stopped(Stop::Undefined(fault)),
            };
            endings.push((ask(" is undefined", 1, &[]), end));
        }
        if effects.aborts {
            let why = format!("stops in `{}`", claim.names[role]);
            endings.push((
                ask(" stops", 1, &[]),
                End::Stopped(Stop::abort(keq_ir::Hazard::Panic, why)),
            ));
        }
        if effects.diverges {
            endings.push((ask(" never ends", 1, &[]), End::Diverges));
        }
        if effects.exits {
            stand_in.exit = Some((ask(" exits", 1, &[]), ask(" exits with", u8::BITS, &[])));
        }

        let memory = claim.shape.units().zip(inputs.memory).enumerate();
        for (index, (unit, stretch)) in memory.filter(|(index, _)| effects.writes[*index]) {
            let width = unit as u32 * 8;
            let piece = ask(&format!(" writes {index}"), width, &[world.element_index()]);
            let written = Contents::elements(unit, Contents::holding(Value::number(piece)));
            let earlier = stand_in.objects.iter().rfind(|(id, _)| *id == stretch.id);
            let mut object = earlier.map_or(stretch.object, |(_, object)| object.clone());
            object.update(world, terms.truth(true), |contents| {
                contents.copy(world, stretch.offset, &written, world.word(0), stretch.size);
            });
            stand_in.objects.push((stretch.id, object));
        }
        let widths = &claim.shape.results;
        for (index, &own) in widths[role].iter().enumerate() {
            let part = if index == 0 {
                String::new()
            } else {
                format!(".{index}")
            };
            let result = ask(&part, own.min(widths[role.other()][index]), &[]);
            stand_in
                .results
                .push(Value::number(terms.zero_extend(result, own)));
        }
        if let Some((tree, stub)) = claim.shape.tree.as_ref().zip(stub) {
            tree.apply(
                world,
                (role, call),
                stub,
                |what, width| ask(what, width, &[]),
                &mut stand_in,
            )?;
        }
        for (index, (vector, passed)) in claim.shape.vectors.iter().zip(inputs.vectors).enumerate()
        {
            if passed
                .objects()
                .any(|id| stand_in.objects.iter().any(|it| it.0 == id))
            {
                return None;
            } else if vector.changes {
                let ask = |what: &str, width, more: &[Term]| {
                    ask(&format!(" leaves {index}{what}"), width, more)
                };
                vector.apply(world, (role, call.memory()), passed, ask, &mut stand_in)?;
            }
        }
        Some(stand_in)
    }

    /// Terms that determine all that the callees can see.
    fn key(
        &self,
        world: &World,
        call: &CallSite,
        inputs: &Inputs,
        prints: &Fingerprints,
    ) -> Vec<Term> {
        let mut key = inputs.numbers.clone();
        let shape = &self.claim.shape;
        for (index, (unit, stretch)) in shape.units().zip(&inputs.memory).enumerate() {
            // Where the reference gets no bytes, the candidate's cannot matter either.
            if !shape.buffers.get(index).is_some_and(|one| one.is_blank) {
                key.push(prints.of(world, call.state.condition(), stretch, unit));
            }
            if self.effects.sees_address[index] {
                key.push(world.address(Value::pointer(stretch.id, stretch.offset)));
            }
        }
        for (vector, passed) in shape.vectors.iter().zip(&inputs.vectors) {
            let print = prints.of(
                world,
                call.state.condition(),
                &passed.elements,
                vector.stride(),
            );
            key.extend([passed.length, print]);
        }
        key
    }
}
