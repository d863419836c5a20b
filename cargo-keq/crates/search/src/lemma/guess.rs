//! Guesses what to claim of two functions from the calls that were seen. Nothing here is trusted.

use keq_claim::bind::resize;
use keq_claim::inputs::Harness;
use keq_claim::lemma::{Buffer, Claim, Inputs, Number, Shape, Shared, Stretch, Vector};
use keq_claim::{Both, Role};
use keq_explore::{ObjectId, Origin, Provenance, World};
use keq_ir::{POINTER_BITS, mask};
use keq_solver::{Answer, Effort};
use keq_terms::Term;

use crate::lemma::graph::{CallGraph, plain_name};
use crate::lemma::survey::{Callee, Sighting};
use crate::lemma::vectors;

const LARGEST_UNIT: u64 = 8;

/// Two functions that may correspond, and the inputs of the proof that calls them.
#[derive(Clone, Copy)]
pub(super) struct Evidence<'e, 'w> {
    pub world: &'e World<'w>,
    pub harness: &'e Harness,
    pub graphs: &'e Both<CallGraph>,
    pub callees: Both<&'e Callee>,
    pub vectors: &'e [Vector],
}

impl Evidence<'_, '_> {
    /// The most general first.
    pub fn claims(&self) -> Vec<Claim> {
        let Some(shape) = self.shape() else {
            return Vec::new();
        };
        let claim = |is_specific| Claim {
            functions: self.callees.map(|callee| callee.id),
            names: self.callees.map(|callee| callee.name.clone()),
            facts: self.that_hold(&shape, self.facts(&shape, is_specific)),
            shape: shape.clone(),
        };
        let mut claims = vec![claim(false), claim(true)];
        claims.dedup();
        claims
    }

    /// Whether all calls that were seen pass inputs of this shape that meet these facts.
    pub fn covers(&self, shape: &Shape, facts: &[Term]) -> bool {
        let (world, terms) = (self.world, self.world.terms);
        self.calls(shape).all(|(call, inputs)| {
            inputs.is_some_and(|inputs| {
                let holds = terms.and(inputs.fit, shape.instantiate(terms, facts, &inputs.numbers));
                let answer = world.solve(&[call.condition, terms.not(holds)], Effort::Brief);
                matches!(answer, Answer::Unsatisfiable)
            })
        })
    }

    pub fn that_hold(&self, shape: &Shape, mut facts: Vec<Term>) -> Vec<Term> {
        facts.sort();
        facts.dedup();
        facts.retain(|&fact| !self.world.is_true(fact) && self.covers(shape, &[fact]));
        facts
    }

    /// The candidate's come first, since the inputs are its own.
    fn calls(&self, shape: &Shape) -> impl Iterator<Item = (&Sighting, Option<Inputs>)> {
        [Role::Candidate, Role::Reference]
            .into_iter()
            .flat_map(move |role| {
                let inputs = move |call: &Sighting| {
                    shape.inputs(self.world, role, &call.memory, &call.arguments)
                };
                (self.callees[role].calls.iter()).map(move |call| (call, inputs(call)))
            })
    }

    /// What the caller's own precondition says of the inputs, and that a number of two widths is not
    /// negative. The specific facts add the branches that lead to the first call, and ranges.
    fn facts(&self, shape: &Shape, is_specific: bool) -> Vec<Term> {
        let (world, terms) = (self.world, self.world.terms);
        let calls: Vec<_> = (self.calls(shape))
            .filter_map(|(call, inputs)| Some((call.condition, inputs?.numbers)))
            .collect();
        let Some((first_condition, first)) = calls.first() else {
            return Vec::new();
        };
        let (mut facts, mut renaming) = (Vec::new(), Vec::new());
        for (index, input) in shape.placeholders(terms).into_iter().enumerate() {
            let number = &shape.numbers[index];
            let constant = |value| terms.constant(value, number.width);
            if let [leaf] = terms.leaves(&[first[index]])[..]
                && resize(terms, leaf, number.width, false) == first[index]
            {
                renaming.push((leaf, resize(terms, input, terms.width(leaf), false)));
            }
            let widths = Role::BOTH.map(|role| {
                number.positions[role].map_or(number.width, |at| shape.parameters[role][at])
            });
            let narrow = widths[0].min(widths[1]);
            if widths[0] != widths[1] && !is_specific {
                let bounds = [narrow - 1, narrow].map(|width| constant(mask(width)));
                facts.extend(bounds.map(|most| terms.less_or_equal(input, most)));
            }
            if is_specific {
                let ranges = || calls.iter().map(|(_, numbers)| terms.range(numbers[index]));
                let low = ranges().map(|range| range.0).min().map(constant);
                let mut highs: Vec<_> = ranges()
                    .map(|range| range.1)
                    .chain((1..number.width).map(mask))
                    .collect();
                highs.sort_unstable();
                let holds =
                    |high| self.covers(shape, &[terms.less_or_equal(input, constant(high))]);
                let high = highs
                    .get(highs.partition_point(|&high| !holds(high)))
                    .copied()
                    .map(constant);
                facts.extend(low.map(|low| terms.less_or_equal(low, input)));
                facts.extend(high.map(|high| terms.less_or_equal(input, high)));
                facts.push(terms.not(world.is_zero(input)));
            }
        }
        let known = if is_specific {
            *first_condition
        } else {
            self.harness.assumed
        };
        let mut conjuncts = terms.conjuncts(known);
        conjuncts.retain(|&conjunct| {
            let is_input = |leaf: &Term| renaming.iter().any(|(input, _)| input == leaf);
            terms.leaves(&[conjunct]).iter().all(is_input)
        });
        facts.extend(terms.substitute(&conjuncts, &renaming));
        facts
    }

    fn shape(&self) -> Option<Shape> {
        let mut shape = Shape {
            parameters: (self.callees)
                .map(|callee| callee.parameters.iter().map(|one| one.0).collect()),
            results: self.callees.map(|callee| callee.results.clone()),
            vectors: Vec::new(),
            visitors: Vec::new(),
            tree: None,
            numbers: Vec::new(),
            buffers: Vec::new(),
            globals: self
                .harness
                .globals
                .iter()
                .filter_map(|&ids| self.shared(ids))
                .collect(),
        };
        let pointers = self.match_up(true);
        let is_alone = |positions: &Both<Option<usize>>| {
            positions.reference.and(positions.candidate).is_none()
        };
        if shape.results.reference.len() != shape.results.candidate.len()
            || pointers.iter().any(is_alone)
        {
            return None;
        }
        for positions in self.match_up(false) {
            let widths = Role::BOTH.map(|role| Some(shape.parameters[role][positions[role]?]));
            let width = widths
                .into_iter()
                .flatten()
                .min()
                .filter(|&width| matches!(width, 1 | 8 | 16 | 32 | 64 | 128))?;
            shape.numbers.push(Number {
                name: self.name(positions.candidate?),
                width,
                is_signed: false,
                positions,
            });
            if !self.covers(&shape, &[]) {
                shape.numbers.last_mut()?.is_signed = true;
            }
        }
        for positions in pointers {
            let positions = Both::new(positions.reference?, positions.candidate?);
            let pointer = self.callees.candidate.calls[0].arguments[positions.candidate];
            let with_vector = self.vectors.iter().map(|kind| {
                let mut more = shape.clone();
                more.vectors
                    .push(vectors::placed(self.world, kind, positions, pointer));
                more
            });
            let with_buffer = self.with_buffer(&shape, positions).unwrap_or_default();
            shape = with_vector
                .chain(with_buffer)
                .find(|option| self.covers(option, &[]))?;
        }
        let is_count = |index| shape.buffers.iter().any(|one| one.count == Some(index));
        let is_given =
            |(index, number): (usize, &Number)| !is_alone(&number.positions) || is_count(index);
        (shape.numbers.iter().enumerate().all(is_given) && self.covers(&shape, &[]))
            .then_some(shape)
    }

    /// Bound globals of one size, if either function mentions its own.
    fn shared(&self, objects: Both<ObjectId>) -> Option<Shared> {
        let found = Both::try_from_fn(|role| match self.world.origin(objects[role]) {
            Origin::Global(_, id) => Ok((
                id,
                self.world.global(objects[role]).ok().flatten().ok_or(())?.0,
            )),
            _ => Err(()),
        })
        .ok()?;
        let sizes = found
            .as_ref()
            .map(|(_, global)| global.contents.values.len() as u64);
        let is_mentioned =
            |role: Role| self.graphs[role].mentions(self.callees[role].id, found[role].0);
        let size = Some(sizes.candidate).filter(|&size| size > 0 && sizes.is_same())?;
        Role::BOTH.into_iter().any(is_mentioned).then(|| Shared {
            ids: found.as_ref().map(|(id, _)| *id),
            names: found.as_ref().map(|(_, global)| global.name.clone()),
            size,
            unit: (1 << size.trailing_zeros())
                .min(found.candidate.1.align)
                .min(LARGEST_UNIT),
        })
    }

    fn name(&self, position: usize) -> String {
        let name = self.callees.candidate.parameters[position].1.as_deref();
        let name = name.and_then(|name| {
            name.split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
        });
        (name.filter(|name| !name.is_empty())).map_or_else(|| format!("_{position}"), Into::into)
    }

    /// Pairs the pointers, or else the numbers: in order if the signatures look alike, and otherwise
    /// first by value and by name. A length after a pointer may be the candidate's alone.
    fn match_up(&self, pointers: bool) -> Vec<Both<Option<usize>>> {
        let first = self.callees.map(|callee| &callee.calls[0].arguments);
        let kinds = first.map(|all| {
            all.iter()
                .map(|one| one.provenance != Provenance::None)
                .collect::<Vec<_>>()
        });
        let mut left = kinds.as_ref().map(|own| {
            (0..own.len())
                .filter(|&at| own[at] == pointers)
                .collect::<Vec<_>>()
        });
        let mut pairs = Vec::new();
        let name = |role: Role, at: usize| {
            self.callees[role].parameters[at]
                .1
                .as_deref()
                .map(plain_name)
        };
        let is_alike = |own: usize, other: usize| {
            let is_constant = self
                .world
                .terms
                .as_constant(first.reference[own].bits)
                .is_some();
            (first.reference[own] == first.candidate[other] && (pointers || !is_constant))
                || name(Role::Reference, own)
                    .is_some_and(|own| Some(own) == name(Role::Candidate, other))
        };
        if !kinds.is_same() {
            left.reference.retain(|&own| {
                let found = left
                    .candidate
                    .iter()
                    .position(|&other| is_alike(own, other));
                pairs.extend(found.map(|at| Both::new(Some(own), Some(left.candidate.remove(at)))));
                found.is_none()
            });
        }
        while left.candidate.len() > left.reference.len() {
            let is_length = |&at: &usize| at > 0 && kinds.candidate[at - 1];
            let at = left.candidate.iter().position(is_length).unwrap_or(0);
            pairs.push(Both::new(None, Some(left.candidate.remove(at))));
        }
        let rest = left.reference.iter().enumerate();
        pairs.extend(rest.map(|(at, &own)| Both::new(Some(own), left.candidate.get(at).copied())));
        pairs
    }

    /// The shape with one more buffer, in each likely way.
    fn with_buffer(&self, shape: &Shape, positions: Both<usize>) -> Option<Vec<Shape>> {
        let world = self.world;
        let mut rests = Vec::new();
        let mut fixed_sizes = Vec::new();
        for role in [Role::Candidate, Role::Reference] {
            for call in &self.callees[role].calls {
                let pointer = call.arguments[positions[role]];
                let rest = Stretch::behind(world, &call.memory, pointer)?;
                let neighbours =
                    (call.arguments.iter()).filter(|one| one.provenance == pointer.provenance);
                let gaps = neighbours.map(|one| world.terms.sub(one.bits, pointer.bits));
                let sizes = gaps
                    .chain([rest.size])
                    .filter_map(|size| world.as_word(size));
                fixed_sizes.extend(sizes.filter(|size| (1..1 << 20).contains(size)));
                rests.push(rest);
            }
        }
        let (first, fixed_size) = (&rests[0], fixed_sizes.into_iter().min());
        let theirs = &rests[self.callees.candidate.calls.len()..];
        let is_blank =
            (theirs.iter()).any(|rest| world.is_blank(rest.read(world, world.word(0), 1)));
        let region = self.harness.region(first.id);
        let element = region
            .filter(|one| !one.is_single)
            .map(|one| one.element.size.max(1));
        let aligned = rests
            .iter()
            .map(|rest| world.alignment(rest.id))
            .min()?
            .min(LARGEST_UNIT);
        let is_free = |index: &usize| shape.buffers.iter().all(|one| one.count != Some(*index));
        let next = (shape.numbers.iter())
            .position(|number| number.positions.candidate == Some(positions.candidate + 1))
            .filter(is_free);
        let next_value = (self.callees.candidate.calls[0]
            .arguments
            .get(positions.candidate + 1))
        .and_then(|value| world.as_word(value.bits));

        let mut options = Vec::new();
        let mut add = |unit: u64, stride: u64, count: Option<usize>, is_text| {
            let mut shape = shape.clone();
            let name = self.name(positions.candidate);
            match count.map(|at| shape.numbers.get_mut(at)) {
                Some(Some(number)) => (number.width, number.is_signed) = (POINTER_BITS, false),
                Some(None) => shape.numbers.push(Number {
                    name: format!("{name}.len()"),
                    width: POINTER_BITS,
                    is_signed: false,
                    positions: Both::twice(None),
                }),
                None => {}
            }
            shape.buffers.push(Buffer {
                name,
                positions,
                unit,
                stride,
                count,
                is_text,
                is_blank,
            });
            options.extend(stride.is_multiple_of(unit).then_some(shape));
        };
        let implied = Some(shape.numbers.len());
        if first.object.terminator.is_some() {
            next.iter().for_each(|_| add(1, 1, next, true));
        }
        let units = || (0..=aligned.ilog2()).rev().map(|power| 1 << power);
        for unit in units().filter(|_| next.is_some()) {
            let stride = element.unwrap_or(unit);
            let size = next_value.map(|count| count.saturating_mul(stride));
            if size.is_none() || fixed_size.is_none() || size == fixed_size {
                add(unit, stride, next, false);
            }
        }
        if first.object.terminator.is_some() {
            add(1, 1, implied, true);
        }
        let is_at_start = world.as_word(first.offset).is_some();
        for unit in units() {
            let stride = element.unwrap_or(unit);
            match fixed_size {
                Some(size) => add(unit, size, None, false),
                None if is_at_start => add(unit, stride, implied, false),
                None => add(unit, stride, None, false),
            }
        }
        Some(options)
    }
}
