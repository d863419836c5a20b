//! What it means for symbolic bytes to be UTF-8 (The Unicode Standard, table 3-7).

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

/// One bit: the bytes are valid UTF-8.
pub fn is_valid(terms: &Terms, bytes: &[Term]) -> Term {
    let constant = |byte: u8| terms.constant(byte.into(), 8);
    let is_within = |(&byte, &(low, high)): (&Term, &(u8, u8))| {
        terms.less_or_equal(terms.sub(byte, constant(low)), constant(high - low))
    };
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
    use keq_terms::Terms;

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
