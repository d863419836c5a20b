//! What short inputs are spelled with: the programs' own constants, and classes of characters.

use keq_explore::World;
use keq_ir::{Action, Global, Op, Operand, Terminator, signed};

/// A longer constant is a table, a message or a path.
const LONGEST_LITERAL: usize = 12;
const MOST_LITERALS: usize = 12;

/// Characters that code treats alike, but for those that a port is likely to get wrong.
#[rustfmt::skip]
const CLASSES: [&[&str]; 7] = [
    &["0", "0", "1", "9", "5"],
    &["0", "0", "1", "7", "+", "-", ".", "x", "e", "_"],
    &["a", "z", "A", "Z", "f", "G", "@", "[", "`", "{"],
    &[" ", " ", "\t", "\n", "\r", "\r\n", "\x0b", "\x0c", "\x1c", "\x7f", "\0"],
    // The ends of each width in UTF-8.
    &["\u{80}", "\u{7ff}", "\u{800}", "\u{d7ff}", "\u{ffff}", "\u{10000}", "\u{10ffff}"],
    // Letters, digits and white space that only Unicode knows.
    &["é", "É", "ß", "İ", "\u{212a}", "\u{663}", "\u{85}", "\u{a0}", "\u{2003}"],
    &["\0", "\0", "\x01", "\x02", "\x03"],
];

/// A run of elements.
pub(super) type Word = Vec<i128>;

/// What the functions explored so far are written with.
pub(super) struct Constants {
    /// The user's, and those that are compared with, first.
    pub numbers: Vec<i128>,
    /// Short strings and other arrays of bytes.
    literals: Vec<Word>,
}

fn word(bytes: &[u8]) -> Word {
    bytes.iter().map(|&byte| byte.into()).collect()
}

impl Constants {
    pub fn of(world: &World) -> Self {
        let mut ranked = Vec::new();
        for code in world.explored_functions() {
            let is_library = code.function.is_library;
            let mut add = |is_compared: bool, bits: u128, width: u32| {
                // A byte is a character or an unsigned number more often than a negative one.
                let value = match width {
                    ..=8 => bits.cast_signed(),
                    _ => signed(bits, width),
                };
                ranked.push(((is_library, !is_compared), value));
            };
            for block in &code.function.blocks {
                if let Terminator::Switch { cases, .. } = &block.terminator {
                    (cases.iter()).for_each(|&(case, _)| add(true, case, keq_ir::MAX_BITS));
                }
            }
            for action in code.function.actions() {
                let is_compared = match action {
                    Action::Compute { op, .. } => {
                        matches!(op, Op::Equal | Op::UnsignedLess | Op::SignedLess)
                    }
                    // As in a call of `strchr` or `chunks`.
                    Action::Call { .. } if !is_library => true,
                    _ => continue,
                };
                for operand in action.operands() {
                    if let Operand::Constant { bits, width } = operand {
                        add(is_compared, bits, width);
                    }
                }
            }
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        let numbers = ranked.into_iter().map(|(_, value)| value);
        Self {
            numbers: distinct(numbers.filter(|it| !(-1..=1).contains(it)), 24),
            literals: distinct(
                world.constant_globals().iter().filter_map(|it| literal(it)),
                MOST_LITERALS,
            ),
        }
    }

    /// A few words, so that they repeat and meet. Most are of one kind.
    pub fn vocabulary(&self, random: &mut fastrand::Rng) -> Vec<Word> {
        // A class of which the programs name a character counts thrice.
        let is_named = |&class: &usize| {
            let mut words = CLASSES[class].iter().map(|it| word(it.as_bytes()));
            words.any(|it| it.len() == 1 && self.numbers.contains(&it[0]))
        };
        let named = Vec::from_iter((0..CLASSES.len()).filter(is_named));
        let kinds = Vec::from_iter((0..CLASSES.len() + 5).chain(named.repeat(2)));
        let kind = |random: &mut fastrand::Rng| kinds[random.usize(..kinds.len())];
        let (usual, is_pure) = (kind(random), random.bool());
        let words = (0..random.usize(2..5)).map(|_| {
            let kind = if is_pure || random.bool() {
                usual
            } else {
                kind(random)
            };
            self.pick(kind, random).unwrap_or_else(|| word(b"a"))
        });
        words.collect()
    }

    fn pick(&self, kind: usize, random: &mut fastrand::Rng) -> Option<Word> {
        // The earlier ones are the likelier.
        let mut early = |count: usize| random.usize(..count.max(1)).min(random.usize(..=count));
        match kind.checked_sub(CLASSES.len()) {
            None => Some(word(random.choice(CLASSES[kind])?.as_bytes())),
            Some(0 | 1) if !self.literals.is_empty() => {
                let whole = &self.literals[early(self.literals.len())];
                // It may be a set of characters.
                Some(match random.u8(..3) {
                    0 => vec![*random.choice(whole)?],
                    _ => whole.clone(),
                })
            }
            Some(_) => {
                let number = self.numbers.get(early(self.numbers.len()))?;
                Some(vec![
                    number.wrapping_add(random.choice([0, 0, 0, 0, -1, 1])?),
                ])
            }
        }
    }
}

/// The bytes of a short constant, without a string's NUL.
fn literal(global: &Global) -> Option<Word> {
    let bytes = &global.contents.values;
    let bytes = bytes.strip_suffix(&[0]).unwrap_or(bytes);
    let is_literal = (1..=LONGEST_LITERAL).contains(&bytes.len())
        && !bytes.contains(&0)
        && global.contents.pointers.is_empty();
    is_literal.then(|| word(bytes))
}

/// The first `most` different ones.
fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>, most: usize) -> Vec<T> {
    let mut kept = Vec::new();
    for one in all {
        if kept.len() < most && !kept.contains(&one) {
            kept.push(one);
        }
    }
    kept
}
