//! The front end, from source text to runs of the interpreter.

mod errors;
mod meaning;
mod obligations;

use std::rc::Rc;

use keq_ir::{Definition, Function};

/// The code of the first function in `text`.
fn lowered(text: &str) -> Rc<Function> {
    let module = keq_front_frml::parse("a.frml", text).unwrap();
    let name = module.functions().next().unwrap();
    let Definition::Body(function) = module.lower(name, None).unwrap().1.functions.remove(0) else {
        panic!("`{name}` has no body");
    };
    function
}

/// The seeds for a property: `cases` of them, or as many times more as `KEQ_FUZZ_FACTOR` says.
fn seeds(cases: u64) -> std::ops::Range<u64> {
    0..cases * std::env::var("KEQ_FUZZ_FACTOR").map_or(1, |text| text.parse().expect("a number"))
}
