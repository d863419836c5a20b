//! Assumptions in words. Baselines store those that are not about the inputs by their wording, which
//! must therefore stay.

use keq_claim::assumptions::{Assumption, Placement, joined};
use keq_claim::inputs::{Harness, Text};
use keq_claim::{Both, Context, Role};
use keq_ir::Effect;

/// What the context's verdict takes for granted.
pub fn assumptions(context: &Context, harness: Option<&Harness>) -> Vec<String> {
    let all = context.assumptions(harness);
    all.iter().map(|it| sentence(context, it)).collect()
}

/// See [`Proven::provisos`](crate::Proven::provisos).
pub(crate) fn provisos(context: &Context) -> Vec<String> {
    let is_proviso = |it: &&Assumption| {
        matches!(
            it,
            Assumption::Precondition(..)
                | Assumption::Longest(..)
                | Assumption::Disjoint(_)
                | Assumption::CommonDomain
                | Assumption::Defined
                | Assumption::Forwarded(_)
                | Assumption::Ignored(_)
                | Assumption::IgnoredResult
                | Assumption::External(_)
        )
    };
    let all = context.assumptions(None);
    Vec::from_iter(
        all.iter()
            .filter(is_proviso)
            .map(|it| sentence(context, it)),
    )
}

pub(crate) fn sentence(context: &Context, assumption: &Assumption) -> String {
    let (words, reference) = (context.words(), context.title(Role::Reference));
    match assumption {
        Assumption::Precondition(role, test) => {
            let option = Both::new(words.c_requires, words.requires)[*role];
            format!("only inputs that meet {option}: {test}")
        }
        Assumption::Longest(name, most) => format!("`{name}` has at most {most} elements"),
        Assumption::Disjoint(names) => match &names[..] {
            [only] => format!("nothing else leads to the memory of `{only}`"),
            _ => format!("{} do not overlap", joined(names)),
        },
        Assumption::CommonDomain => "only values that both sides' types hold".into(),
        Assumption::Defined => format!("only inputs on which {reference} is defined"),
        Assumption::Forwarded(all) => format!("{reference} is called with ({})", all.join(", ")),
        Assumption::Ignored(Effect::Errno) => "`errno` is not compared".into(),
        Assumption::Ignored(Effect::ExitStatus) => "the exit status is not compared".into(),
        Assumption::Ignored(stream) => format!("{stream} is not compared"),
        Assumption::IgnoredResult => "the result is not compared".into(),
        Assumption::MappedResult(map) => {
            format!("the result is compared after {}: {map}", words.returns)
        }
        Assumption::Output(name, text) => {
            format!("`{name}` points to uninitialised memory of its own, for `out({text})`")
        }
        Assumption::Instance(instance) => format!("only the instance with `{instance}`"),
        Assumption::Elements(name, Ok(1)) => format!("`{name}` points to one element"),
        Assumption::Elements(name, Ok(count)) => format!("`{name}` points to {count} elements"),
        Assumption::Elements(name, Err(count)) => format!("`{name}` points to `{count}` elements"),
        Assumption::Counter {
            field,
            measure,
            owner,
        } => format!("the reference's `{field}` is the {measure} of `{owner}`"),
        Assumption::Invariant(ty, test) => format!("each `{ty}` meets its invariant: {test}"),
        Assumption::IgnoredField(ty, field) => {
            format!("the reference's `{field}` of each `{ty}` is not compared")
        }
        Assumption::BoundGlobal(Both {
            reference,
            candidate,
        }) => match reference == candidate {
            true => format!("the global `{reference}` is equal on both sides before the call"),
            false => {
                format!("the globals `{reference}` and `{candidate}` are equal before the call")
            }
        },
        Assumption::Placement(it) => placement(it),
        Assumption::Text(name, Text::NulTerminated) => format!("`{name}` ends in its only NUL"),
        Assumption::Text(name, Text::Utf8 { is_terminated }) => match is_terminated {
            true => {
                format!("`{name}` is valid UTF-8 without NUL, and is passed with a NUL after it")
            }
            false => format!("`{name}` is valid UTF-8"),
        },
        Assumption::Expressible(length) => {
            format!("`{length}` is a length that both sides can express")
        }
        Assumption::ApartFromGlobals => {
            "no pointer among the inputs leads into a mutable global".into()
        }
        Assumption::FreeGlobal(name) => {
            format!("the global `{name}` is one more input, and may hold anything")
        }
        Assumption::Shared(name) => format!("`{name}` is the same function on both sides"),
        Assumption::External(name) if context.is_alone() => format!(
            "calls to `{name}` return, with any value, and touch only the memory that they are passed"
        ),
        Assumption::External(name) => {
            format!("matching calls to `{name}` do the same on both sides")
        }
        Assumption::Callbacks if context.is_alone() => {
            "callbacks return, with any value, and touch only the memory that they are passed"
                .into()
        }
        Assumption::Callbacks => "matching calls of a callback do the same on both sides".into(),
        Assumption::UserData(name, field) => {
            format!("the reference's `{field}` is the user data of `{name}`")
        }
        Assumption::Unwritten(name, argument) => {
            format!("`{name}` does not write through its {argument}")
        }
        Assumption::SharedMemory => format!(
            "raw pointers and globals lead into one memory that both sides start from alike, and only inputs count on which {reference} is defined there"
        ),
        Assumption::Allocation => "allocation succeeds".into(),
        Assumption::Floats => {
            "floats round to nearest, and the sign and payload of a computed NaN are not observed"
                .into()
        }
    }
}

fn placement(
    Placement {
        regions,
        optional,
        raw,
    }: &Placement,
) -> String {
    let list = |names: &[String]| format!("`{}`", names.join("`, `"));
    let disjoint = match (regions.len(), *raw) {
        (1, _) => "",
        (_, 0 | 1) => "disjoint, ",
        (all, raw) if all == raw => "",
        _ => "disjoint except between raw pointers, ",
    };
    let rest = match optional.len() {
        0 => ", aligned and not null".to_owned(),
        count if count == regions.len() => " and aligned, unless it is null".to_owned(),
        _ => format!(", aligned and, except for {}, not null", list(optional)),
    };
    format!(
        "the memory behind {} is {disjoint}initialised{rest}",
        list(regions)
    )
}
