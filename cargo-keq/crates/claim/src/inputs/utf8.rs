//! What it means for symbolic bytes to be UTF-8 (The Unicode Standard, table 3-7).

use keq_explore::{Contents, World};
use keq_terms::{Term, Terms};

const TAIL: (u8, u8) = (0x80, 0xbf);
const SEQUENCES: [&[(u8, u8)]; 9] = [
    &[(0x00, 0x7f)],
    &[(0xc2, 0xdf), TAIL],
    &[(0xe0, 0xe0), (0xa0, 0xbf), TAIL],
    &[(0xe1, 0xec), TAIL, TAIL],
    &[(0xed, 0xed), (0x80, 0x9f), TAIL],
    &[(0xee, 0xef), TAIL, TAIL],
    &[(0xf0, 0xf0), (0x90, 0xbf), TAIL, TAIL],
    &[(0xf1, 0xf3), TAIL, TAIL, TAIL],
    &[(0xf4, 0xf4), (0x80, 0x8f), TAIL, TAIL],
];

fn is_within(terms: &Terms, byte: Term, (low, high): (u8, u8)) -> Term {
    let constant = |byte: u8| terms.constant(byte.into(), 8);
    terms.less_or_equal(terms.sub(byte, constant(low)), constant(high - low))
}

/// One bit, only to be assumed: the first `length` bytes, however many, are valid UTF-8.
pub fn is_valid_throughout(world: &World, bytes: &Contents, length: Term) -> Term {
    let (terms, index) = (world.terms, world.bound_index());
    let later = |count: usize| terms.add(index, world.word(count as u64));
    let byte = |count| bytes.read(world, later(count), 1, u64::MAX >> 1).bits;
    // How many bytes of a character are still to come. With that, each byte is judged by itself.
    let function = terms.function(&format!("#owed {} {}", byte(0).index(), length.index()), 2);
    let owes = |at, count: usize| {
        terms.equal(
            terms.call(function, &[at]),
            terms.constant(count as u128, 2),
        )
    };
    let starts = SEQUENCES.map(|sequence| {
        let ranges = sequence
            .iter()
            .enumerate()
            .map(|(at, &range)| is_within(terms, byte(at), range));
        let counts = (1..=sequence.len()).map(|at| owes(later(at), sequence.len() - at));
        terms.all(
            ranges
                .chain(counts)
                .chain([terms.less_or_equal(later(sequence.len()), length)]),
        )
    });
    let counts_down = (1..4).map(|count| terms.and(owes(index, count), owes(later(1), count - 1)));
    let is_tail = terms.and(is_within(terms, byte(0), TAIL), terms.any(counts_down));
    let fact = terms.select(owes(index, 0), terms.any(starts), is_tail);
    terms.all([
        owes(world.word(0), 0),
        owes(length, 0),
        world.for_all(length, fact, byte(0)),
    ])
}

/// One bit: the bytes are valid UTF-8.
pub fn is_valid(terms: &Terms, bytes: &[Term]) -> Term {
    let is_within = |(&byte, &range): (&Term, &(u8, u8))| is_within(terms, byte, range);
    let mut is_valid_from = vec![terms.truth(true); bytes.len() + 1];
    for start in (0..bytes.len()).rev() {
        let fitting = SEQUENCES
            .iter()
            .filter(|sequence| start + sequence.len() <= bytes.len());
        is_valid_from[start] = terms.any(fitting.map(|sequence| {
            terms.and(
                terms.all(bytes[start..].iter().zip(*sequence).map(is_within)),
                is_valid_from[start + sequence.len()],
            )
        }));
    }
    is_valid_from[0]
}

#[cfg(test)]
mod tests {
    use keq_budget::{Budget, Work};
    use keq_explore::World;
    use keq_solver::{Answer, Session};
    use keq_terms::{Reading, Terms};

    #[test]
    fn text_of_unknown_length_is_ruled_out_exactly_if_it_is_invalid() {
        let pieces: [&[u8]; 12] = [
            b"a",
            b"\xc2\x80",
            b"\xe0\xa0\x80",
            b"\xed\x9f\xbf",
            b"\xf0\x90\x80\x80",
            b"\xf4\x8f\xbf\xbf",
            b"\x80",
            b"\xc1\xbf",
            b"\xe0\x9f\xbf",
            b"\xed\xa0\x80",
            b"\xf4\x90\x80\x80",
            b"\xe1\x80",
        ];
        let terms = Session::default();
        let world = World::new(&terms, Vec::new(), Budget::new(Work::seconds(600)));
        let (text, length) = (
            world.arbitrary_contents("text", None),
            terms.variable("length", 64, Reading::Unsigned),
        );
        let is_valid = super::is_valid_throughout(&world, &text, length);
        for bytes in pieces
            .iter()
            .flat_map(|first| pieces.map(|second| [first, second].concat()))
        {
            let mut all = vec![
                is_valid,
                terms.equal(length, world.word(bytes.len() as u64)),
            ];
            for (at, &byte) in (0..).zip(&bytes) {
                all.push(terms.equal(
                    text.read_at(&world, at, 1).bits,
                    terms.constant(byte.into(), 8),
                ));
            }
            let is_ruled_out = matches!(world.decide(&all), Answer::Unsatisfiable);
            assert_eq!(
                is_ruled_out,
                std::str::from_utf8(&bytes).is_err(),
                "{bytes:x?}"
            );
        }
    }

    #[test]
    fn agrees_with_the_standard_library_at_every_boundary() {
        let edges = [
            0x00, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef,
            0xf0, 0xf4, 0xf5,
        ];
        let terms = Terms::new();
        for number in 0..edges.len().pow(4) {
            let bytes: Vec<u8> = (0..4)
                .map(|digit| edges[number / edges.len().pow(digit) % edges.len()])
                .collect();
            let symbolic: Vec<_> = bytes
                .iter()
                .map(|&byte| terms.constant(byte.into(), 8))
                .collect();
            let expected = u128::from(std::str::from_utf8(&bytes).is_ok());
            assert_eq!(
                terms.as_constant(super::is_valid(&terms, &symbolic)),
                Some(expected),
                "{bytes:x?}"
            );
        }
    }
}
