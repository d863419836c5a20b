//! Advice in terms of flags. The checker and the front ends speak of the attribute's options.

use keq_explain::{Finding, Verdict};
use keq_ir::{Parameter, Reach, Side};

/// Each option as messages spell it, and as a flag.
const SPELLINGS: [(&str, &str); 20] = [
    ("`requires`", "`--requires`"),
    ("`c_requires`", "`--c-requires`"),
    ("`c_requires = ", "`"),
    ("`domain = \"common\"`", "`--domain common`"),
    ("`c_args = (…)`", "`--c-args`"),
    ("`c_args`", "`--c-args`"),
    ("`returns = |r| …`", "`--returns`"),
    ("`returns = ignore`", "`--returns ignore`"),
    ("`returns`", "`--returns`"),
    (
        "`len` and `nul_terminated`",
        "`--len` and `--nul-terminated`",
    ),
    ("`globals(…)`", "`--globals`"),
    ("`c_flags = [\"-fwrapv\"]`", "`--c-flags -fwrapv`"),
    ("`c_flags`", "`--c-flags`"),
    ("`c_ub = \"exclude\"`", "`--c-ub exclude`"),
    ("`c_ub`", "`--c-ub`"),
    (", or with `timeout` in the attribute", ""),
    ("`unwind`", "`--unwind`"),
    ("`hint`", "`--hint`"),
    ("`hint = \"…\"`", "`--hint`"),
    ("`unwind = ", "`--unwind "),
];

/// The options around a user's text: how they start and end, and how the flag does.
const AROUND: [[&str; 4]; 4] = [
    ["`disjoint(", ")`", "`--disjoint '", "'`"],
    ["`len(", " = …)`", "`--len ", "=…`"],
    ["`nul_terminated(", ")`", "`--nul-terminated ", "`"],
    ["`requires = ", "`", "`--requires '", "'`"],
];

/// What is said to Rust alone.
const FOR_RUST: [(&str, &str); 2] = [
    (
        "; if arithmetic is meant to wrap, use the `wrapping_` methods",
        "",
    ),
    ("guard the `unsafe` operation", "guard the operation"),
];

pub fn with_flags(text: &str) -> String {
    let replace = |text: String, (option, flag): &(&str, &str)| text.replace(option, flag);
    let mut text = SPELLINGS.iter().fold(text.to_owned(), replace);
    for [start, end, flag, flag_end] in AROUND {
        while let Some((before, rest)) = text.split_once(start)
            && let Some((inside, after)) = rest.split_once(end)
        {
            text = format!("{before}{flag}{inside}{flag_end}{after}");
        }
    }
    text
}

/// How C writes each length that the checker calls `p.len()`.
pub fn c_lengths(side: &Side) -> Vec<(String, String)> {
    let lengths = side
        .parameters
        .iter()
        .filter_map(|Parameter { name, reach, .. }| {
            let written = match reach.as_ref()? {
                Reach::Elements(count) => count.text.clone(),
                Reach::NulTerminated => format!("__builtin_strlen({name})"),
                Reach::Fixed(_) => return None,
            };
            Some((format!("{name}.len() <="), format!("{written} <=")))
        });
    lengths.collect()
}

/// Rewords all that may name an option. Only Rust `panics`, and has `len()`.
pub fn reword(finding: &mut Finding, is_led_by_rust: bool, lengths: &[(String, String)]) {
    let (headline, help) = match &mut finding.verdict {
        Verdict::Equivalent(_) => (None, None),
        Verdict::NotEquivalent(found) => (Some(&mut found.headline), Some(&mut found.help)),
        Verdict::Inconclusive(it) => (Some(&mut it.headline), Some(&mut it.help)),
        Verdict::Error(error) => (Some(&mut error.headline), Some(&mut error.help)),
    };
    let texts = headline.into_iter().chain(help.into_iter().flatten());
    for text in texts.chain(&mut finding.assumptions) {
        *text = with_flags(text);
        (lengths.iter()).for_each(|(length, written)| *text = text.replace(length, written));
        if !is_led_by_rust {
            let others = FOR_RUST
                .iter()
                .chain(&[(" panics where ", " aborts where ")]);
            others.for_each(|(rust, other)| *text = text.replace(rust, other));
        }
    }
}

#[test]
fn options_become_flags() {
    assert_eq!(
        with_flags("add `len(p = …)` or `nul_terminated(p)`, or set `domain = \"common\"`"),
        "add `--len p=…` or `--nul-terminated p`, or set `--domain common`"
    );
}
