//! The cases of `small`: functions of one or two integers, with 16 bits in all.

use super::program::Program;
use super::spelling::Language;
use super::truth::Trials;
use super::{Case, Sides};

/// In four cases of five, one side is a mutant.
pub fn case(seed: u64) -> Case {
    let mut random = fastrand::Rng::with_seed(seed);
    let program = Program::small(&mut random);
    let mutant = program.mutant(&mut random);
    let (mutation, c, rust) = match seed % 5 {
        0 => (None, &program, &program),
        1 | 2 => (Some("a mutant"), &mutant, &program),
        _ => (Some("a mutant"), &program, &mutant),
    };
    let name = format!("case_{seed}");
    let function = |language: Language, program: &Program| {
        let body = language.statements(program, &program.statements);
        language.function(&name, "", program, &body)
    };
    let call = |cast| {
        let arguments = (0..program.parameters).map(|at| format!("(number >> {}){cast}", 8 * at));
        format!("{name}({})", Vec::from_iter(arguments).join(", "))
    };
    Case {
        seed,
        mutation,
        functions: Sides {
            c: function(Language::C, c),
            rust: function(Language::Rust, rust),
        },
        calls: Sides {
            c: call(""),
            rust: call(" as _"),
        },
        trials: Trials::All,
    }
}
