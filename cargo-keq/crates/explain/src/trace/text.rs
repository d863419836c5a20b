//! Formulas as text, in space that never grows faster than their graphs do.

use std::fmt::Write;

use keq_claim::Detail;
use keq_ir::Formula;
use rustc_hash::FxHashMap;

/// A formula of at most so many bytes is written out as it is.
const LONGEST_PLAIN: usize = 240;
/// A shortened formula keeps at most this many levels, and this many operands of a list.
const DEEPEST: usize = 12;
const MOST_OPERANDS: usize = 6;

/// The formula on one line: as it is if it is small, and else shortened or with `let`.
pub fn text(formula: &Formula, detail: Detail) -> String {
    let within = |depth, operands| {
        let mut text = String::new();
        write_within(&mut text, formula, depth, operands).map(|()| text)
    };
    within(usize::MAX, usize::MAX).unwrap_or_else(|| match detail {
        Detail::Brief => (0..=DEEPEST)
            .rev()
            .find_map(|depth| within(depth, MOST_OPERANDS))
            .unwrap_or_else(|| "…".into()),
        Detail::Full => with_sharing(formula),
    })
}

/// Writes `…` for what lies deeper than `depth`, or after so many `operands`. `None` if the text
/// gets too long all the same.
fn write_within(text: &mut String, formula: &Formula, depth: usize, operands: usize) -> Option<()> {
    match formula {
        Formula::Literal(atom) | Formula::Name(atom) => text.push_str(atom),
        Formula::Apply(..) if depth == 0 => text.push('…'),
        Formula::Apply(operator, all) => {
            write!(text, "({operator}").ok()?;
            for operand in all.iter().take(operands) {
                text.push(' ');
                (text.len() <= LONGEST_PLAIN).then_some(())?;
                write_within(text, operand, depth - 1, operands)?;
            }
            text.push_str(if all.len() > operands { " …)" } else { ")" });
        }
    }
    (text.len() <= LONGEST_PLAIN).then_some(())
}

/// What tells a list from every other, and is the same for its clones.
type Identity = (*const u8, *const Formula);

fn identity(formula: &Formula) -> Option<Identity> {
    match formula {
        Formula::Apply(operator, operands) => Some((operator.as_ptr(), operands.as_ptr())),
        Formula::Literal(_) | Formula::Name(_) => None,
    }
}

fn operands(formula: &Formula) -> &[Formula] {
    match formula {
        Formula::Apply(_, operands) => operands,
        Formula::Literal(_) | Formula::Name(_) => &[],
    }
}

/// The lists that occur more than once, each after those within it.
fn shared_parts(formula: &Formula) -> Vec<&Formula> {
    let mut uses = FxHashMap::<Option<Identity>, usize>::default();
    let (mut stack, mut finished) = (vec![(formula, operands(formula).iter())], Vec::new());
    while let Some((list, rest)) = stack.last_mut() {
        let Some(next) = rest.find(|next| identity(next).is_some()) else {
            finished.push(*list);
            stack.pop();
            continue;
        };
        let count = uses.entry(identity(next)).or_default();
        *count += 1;
        if *count == 1 {
            stack.push((next, operands(next).iter()));
        }
    }
    finished.retain(|list| uses.get(&identity(list)).is_some_and(|&count| count > 1));
    finished
}

fn with_sharing(formula: &Formula) -> String {
    let (mut text, mut names) = (String::new(), FxHashMap::default());
    for part in shared_parts(formula) {
        let name = format!("?{}", names.len() + 1);
        text += &format!("(let (({name} ");
        write_named(&mut text, part, &names);
        text += ")) ";
        names.insert(identity(part), name);
    }
    write_named(&mut text, formula, &names);
    text + &")".repeat(names.len())
}

/// It does not recurse, since a formula may be as deep as a loop is long.
fn write_named(text: &mut String, formula: &Formula, names: &FxHashMap<Option<Identity>, String>) {
    let mut open = vec![std::slice::from_ref(formula).iter()];
    while let Some(rest) = open.last_mut() {
        let Some(next) = rest.next() else {
            open.pop();
            text.extend((!open.is_empty()).then_some(')'));
            continue;
        };
        text.extend((open.len() > 1).then_some(' '));
        match (next, names.get(&identity(next))) {
            (_, Some(name)) => text.push_str(name),
            (Formula::Literal(atom) | Formula::Name(atom), _) => text.push_str(atom),
            (Formula::Apply(operator, operands), _) => {
                text.extend(["(", operator]);
                open.push(operands.iter());
            }
        }
    }
}

/// Whether the formula mentions no input.
pub fn is_closed(formula: &Formula) -> bool {
    let (mut pending, mut seen) = (vec![formula], rustc_hash::FxHashSet::default());
    while let Some(next) = pending.pop() {
        if matches!(next, Formula::Name(_)) {
            return false;
        }
        if seen.insert(identity(next)) {
            pending.extend(operands(next));
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::{Detail, Formula, LONGEST_PLAIN, text};

    fn doubled(times: usize) -> Formula {
        let twice = |half: Formula, _| Formula::apply("+", [half.clone(), half]);
        (0..times).fold(Formula::Name("x".into()), twice)
    }

    #[test]
    fn a_small_formula_is_written_out() {
        for detail in [Detail::Brief, Detail::Full] {
            assert_eq!(text(&doubled(2), detail), "(+ (+ x x) (+ x x))");
        }
    }

    #[test]
    fn a_large_formula_is_shortened() {
        let brief = text(&doubled(200), Detail::Brief);
        assert!(brief.len() <= LONGEST_PLAIN && brief.contains("(+ … …)"));
        assert_eq!(brief.matches('(').count(), brief.matches(')').count());
    }

    #[test]
    fn in_full_a_shared_part_is_written_once() {
        let full = text(&doubled(200), Detail::Full);
        assert!(full.starts_with("(let ((?1 (+ x x))) (let ((?2 (+ ?1 ?1))) (let"));
        assert!(full.ends_with(&format!("(+ ?199 ?199){}", ")".repeat(199))));
    }
}
