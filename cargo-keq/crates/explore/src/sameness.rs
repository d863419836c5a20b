//! When two states of one program are the same.

use keq_ir::POINTER_BITS;
use keq_terms::{Reading, Term};

use crate::{Loan, Object, ObjectId, Provenance, State, Value, World};

const LARGEST_COMPARED_PIECEWISE: u64 = 1024;
const ANY_OFFSET: &str = "#any offset";
const MOST_FIELDS: usize = 16;

/// Conditions under which `actual` will do all that `expected` will. If they mention an arbitrary
/// offset, they must hold for all of them.
pub fn same_states(world: &World, expected: &State, actual: &State) -> Vec<Term> {
    let is_covered = |(id, loan): (ObjectId, &Loan)| {
        (expected.memory.loan(id))
            .is_some_and(|it| it.label == loan.label && it.is_writable >= loan.is_writable)
    };
    let published = |it: &State| {
        Vec::from_iter(
            it.memory
                .shared
                .iter()
                .flat_map(|it| it.published().map(|it| it.0)),
        )
    };
    if expected.location() != actual.location()
        || published(expected) != published(actual)
        || !actual.memory.loans().all(is_covered)
    {
        return vec![world.terms.truth(false)];
    }
    let variables = expected
        .variables(world)
        .into_iter()
        .zip(actual.variables(world));
    let mut all: Vec<_> = variables
        .map(|(expected, actual)| same_values(world, expected.value, actual.value))
        .collect();
    for id in objects_of(expected, actual) {
        all.push(
            match [expected, actual].map(|state| state.memory.get(world, id)) {
                [Ok(Some(expected)), Ok(Some(actual))] => same_objects(world, &expected, &actual),
                [Ok(Some(only)), Ok(None)] | [Ok(None), Ok(Some(only))] => {
                    world.terms.not(only.is_live)
                }
                _ => world.terms.truth(false),
            },
        );
    }
    all
}

/// The objects that either state has set.
pub fn objects_of(first: &State, second: &State) -> Vec<ObjectId> {
    let mut ids: Vec<_> = first
        .memory
        .iter()
        .chain(second.memory.iter())
        .map(|(id, _)| id)
        .collect();
    ids.sort_unstable();
    ids.dedup();
    ids
}

/// One bit: `actual` serves wherever `expected` does.
pub fn same_values(world: &World, expected: Value, actual: Value) -> Term {
    let terms = world.terms;
    if expected == actual {
        return terms.truth(true);
    }
    let gaps = world.gaps(expected);
    // After a cut a float is only bits, so a NaN must have been computed alike.
    let [own, other] = [expected, actual].map(|value| world.with_open_nans(value.bits));
    let same_bits = match expected.uninitialised {
        None => terms.equal(own, other),
        Some(_) => world.is_zero(terms.and(terms.xor(own, other), terms.not(gaps))),
    };
    terms.all([
        same_provenance(world, expected.provenance, actual.provenance),
        terms.equal(gaps, world.gaps(actual)),
        same_bits,
    ])
}

/// One bit: both lead to the same object, or to none.
pub fn same_provenance(world: &World, expected: Provenance, actual: Provenance) -> Term {
    let (terms, theirs) = (world.terms, world.targets(actual));
    if expected == actual {
        return terms.truth(true);
    }
    let in_both = |(guard, object)| {
        theirs
            .iter()
            .find(|&&(_, other)| other == object)
            .map(|&(other, _)| terms.and(guard, other))
    };
    terms.any(world.targets(expected).into_iter().filter_map(in_both))
}

fn same_objects(world: &World, expected: &Object, actual: &Object) -> Term {
    let terms = world.terms;
    // Taking an object for written can only stop a proof.
    let is_alike = terms.all([
        terms.equal(expected.size, actual.size),
        terms.equal(expected.is_live, actual.is_live),
        world.implies(actual.is_written, expected.is_written),
    ]);
    terms.and(is_alike, same_bytes(world, expected, actual))
}

/// One bit, which may mention an arbitrary offset: the same for all bytes of two objects.
pub fn same_bytes(world: &World, expected: &Object, actual: &Object) -> Term {
    let terms = world.terms;
    if expected.contents.is_same(&actual.contents) {
        return terms.truth(true);
    }
    if let Some(size @ ..=LARGEST_COMPARED_PIECEWISE) = world.as_word(expected.size) {
        // Either side's pointers must be seen whole, for their provenance.
        let pieces = [expected, actual]
            .into_iter()
            .flat_map(|object| object.contents.pieces(world, 0, size));
        return terms.all(pieces.map(|(at, length)| {
            same_values(
                world,
                expected.contents.read_at(world, at, length),
                actual.contents.read_at(world, at, length),
            )
        }));
    }
    if expected.contents.may_hold_pointers() || actual.contents.may_hold_pointers() {
        return terms.truth(false);
    }
    // Comparing whole fields, or whole words where the size allows it, keeps them from being cut into bytes.
    let (known, residue) = terms.residue(expected.size);
    let word = 1 << known.min(residue.trailing_zeros()).min(3);
    let fields = expected.contents.element_pieces(world);
    let fields = fields.filter(|it| (2..=MOST_FIELDS).contains(&it.1.len()));
    let (stride, pieces) = fields.unwrap_or((word, vec![(0, word)]));
    terms.all(pieces.into_iter().map(|(at, length)| {
        let offset = terms.add(any_offset(world, stride), world.word(at));
        let [own, other] = [expected, actual].map(|object| object.read(world, offset, length));
        world.implies(
            terms.less(offset, expected.size),
            same_values(world, own, other),
        )
    }))
}

/// One that stands for each multiple of `unit` in any object.
pub fn any_offset(world: &World, unit: u64) -> Term {
    let terms = world.terms;
    let index = terms.variable(
        ANY_OFFSET,
        POINTER_BITS - 1 - unit.ilog2(),
        Reading::Unsigned,
    );
    terms.mul(terms.zero_extend(index, POINTER_BITS), world.word(unit))
}

/// Whether the condition must hold for all values of an [`any_offset`] in it.
pub(crate) fn has_any_offset(world: &World, condition: Term) -> bool {
    let terms = world.terms;
    let is_one = |&it: &Term| it == terms.variable(ANY_OFFSET, terms.width(it), Reading::Unsigned);
    terms.leaves(&[condition]).iter().any(is_one)
}
