//! A short run of the fuzzer for each parser.

use std::path::Path;

use keq_campaigns::Plan;
use keq_campaigns::fuzz::{self, Options, Parser};

/// Some of the cases must get past the parser, or the later stages would go untried.
fn survives(parser: Parser, count: u64, answers: &[&str]) {
    let plan = Plan {
        seed: 1,
        count,
        directory: Path::new(env!("CARGO_TARGET_TMPDIR")).join("campaigns/fuzz"),
    };
    let seconds = None;
    let tally = fuzz::run(&Options {
        parser,
        plan,
        seconds,
    })
    .unwrap();
    assert_eq!(tally.agreed(), count, "{tally}");
    for answer in answers {
        assert!(tally.to_string().contains(answer), "{tally}");
    }
}

#[test]
fn mir_survives_damage() {
    survives(Parser::Mir, 4, &["some functions are lowered"]);
}

#[test]
fn the_other_parsers_survive_damage() {
    for parser in [Parser::Frml, Parser::Terms, Parser::Attribute, Parser::Hint] {
        survives(parser, 500, &["accepted", "refused"]);
    }
}
