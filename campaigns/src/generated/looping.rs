//! The cases of `loops`: functions of a number, that rewrite a buffer and carry a state along.
//!
//! A mutant that differs at once is refuted before any proof is tried, and so says nothing about
//! the proofs. These mutants may wake only at one late position, or for one value of the number.
//! The code holds both in disguise, so only a sound proof fails on them. The judge knows both.

use fastrand::Rng;

use super::program::{Program, one_of};
use super::spelling::Language;
use super::truth::Trials;
use super::{Case, Sides};

/// Multiplying by an odd number disguises a constant, and keeps it apart from all others.
const DISGUISE: u32 = 0x9e37_79b1;

/// Ways to visit each element, with `i` for its index. An iteration goes in place of `@`.
const C_LOOPS: [&str; 3] = [
    "for (; i < length; i++) { v1 = buffer[i]; @ buffer[i] = v1; }",
    "for (__auto_type p = buffer; p != buffer + length; p++, i++) { v1 = *p; @ *p = v1; }",
    "__auto_type p = buffer; for (size_t left = length; left--; i++) { v1 = *p; @ *p++ = v1; }",
];
const RUST_LOOPS: [&str; 3] = [
    "for i in 0..length { v1 = buffer[i]; @ buffer[i] = v1; }",
    "for (i, p) in buffer.iter_mut().enumerate() { v1 = *p; @ *p = v1; }",
    "let mut i = 0; while i != length { v1 = buffer[i]; @ buffer[i] = v1; i += 1; }",
];

/// The elements of which one has a further iteration, after the loop.
const REVISITED: [&str; 3] = ["0", "length / 2", "length - 1"];

/// What must hold for a mutant's code to run in place of the original.
#[derive(Clone, Copy)]
enum Condition {
    IsLast,
    Position,
    Number,
}

const MUTATIONS: [(&str, &[Condition]); 5] = {
    use Condition::{IsLast, Number, Position};
    [
        ("a mutant", &[]),
        ("a mutant at the last element", &[IsLast]),
        ("a mutant at one position", &[Position]),
        ("a mutant at one position and number", &[Position, Number]),
        (
            "a mutant at the end of one length, for one number",
            &[IsLast, Position, Number],
        ),
    ]
};

/// In five cases of six, one side is a mutant.
pub fn case(seed: u64) -> Case {
    let mut random = Rng::with_seed(seed);
    let program = Program::iteration(&mut random);
    // One change alone is harmless more often than not.
    let mutant = (0..3).fold(program.clone(), |it, _| it.mutant(&mut random));
    let (position, number) = (random.u32(20..1000), random.u32(..));
    let mutation = MUTATIONS.get(seed as usize % (MUTATIONS.len() + 1));
    let mutated = one_of(&[Language::C, Language::Rust], &mut random);
    let (revisited, is_in_loop) = (one_of(&REVISITED, &mut random), random.bool());
    let name = format!("case_{seed}");

    let function = |language: Language, walk: &str| {
        let [iteration, result] = halves(language, &program);
        let [mut inside, mut after, mut result] = [iteration.clone(), iteration, result];
        if let Some((_, conditions)) = mutation.filter(|_| language == mutated) {
            let tests = (conditions.iter()).map(|it| it.spell(language, position, number));
            let test = Vec::from_iter(tests).join(" && ");
            let parts = [
                if is_in_loop { &mut inside } else { &mut after },
                &mut result,
            ];
            for (part, changed) in parts.into_iter().zip(halves(language, &mutant)) {
                if test.is_empty() {
                    *part = changed;
                } else if *part != changed {
                    *part = format!("if ({test}) {{ {changed} }} else {{ {part} }}");
                }
            }
        }
        let (walk, element) = (
            walk.replace('@', &inside),
            language.ty(program.variables[1]),
        );
        let place = format!("buffer[{revisited}]");
        let rest = format!("if (length != 0) {{ v1 = {place}; {after} {place} = v1; }} {result}");
        // After the loop, `i` is that of the last element.
        let (buffer, body) = match language {
            Language::C => (
                format!("{element} *buffer, size_t length, "),
                format!("size_t i = 0; {walk} i--; {rest}"),
            ),
            Language::Rust => (
                format!("buffer: &mut [{element}], "),
                format!("let length = buffer.len(); {walk} let i = length.wrapping_sub(1); {rest}"),
            ),
        };
        language.function(&name, &buffer, &program, &body)
    };
    Case {
        seed,
        mutation: mutation.map(|&(description, _)| description),
        functions: Sides {
            c: function(Language::C, one_of(&C_LOOPS, &mut random)),
            rust: function(Language::Rust, one_of(&RUST_LOOPS, &mut random)),
        },
        calls: Sides {
            c: format!("{name}(buffer, length, number)"),
            rust: format!("{name}(elements(buffer, length), number)"),
        },
        trials: Trials::Around { position, number },
    }
}

/// The iteration, and the statement that returns.
fn halves(language: Language, program: &Program) -> [String; 2] {
    let (iteration, result) = program.statements.split_at(program.statements.len() - 1);
    [iteration, result].map(|statements| language.statements(program, statements))
}

impl Condition {
    fn spell(self, language: Language, position: u32, number: u32) -> String {
        let equals = |variable, value: u32| {
            let product = value.wrapping_mul(DISGUISE);
            match language {
                Language::C => format!("(uint32_t){variable} * {DISGUISE}u == {product}u"),
                Language::Rust => {
                    format!("({variable} as u32).wrapping_mul({DISGUISE}) == {product}")
                }
            }
        };
        match (self, language) {
            (Self::IsLast, Language::C) => "i + 1 == length".to_owned(),
            (Self::IsLast, Language::Rust) => "i.wrapping_add(1) == length".to_owned(),
            (Self::Position, _) => equals("i", position),
            (Self::Number, _) => equals("v0", number),
        }
    }
}
