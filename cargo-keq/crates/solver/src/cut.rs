//! Chooses a small region of the graph in which a claim about deep terms may already hold.

use std::collections::BTreeMap;

use keq_ir::Op;
use keq_terms::store::{Kind, Store, Term};
use rustc_hash::FxHashSet;

/// Whether `term` only rearranges or complements the bits of its operands.
fn is_wiring(store: &Store, term: Term) -> bool {
    matches!(
        store.node(term).kind,
        Kind::Constant(_)
            | Kind::Op(
                Op::Concat | Op::Extract { .. } | Op::Not | Op::ZeroExtend(_) | Op::SignExtend(_)
            )
    )
}

/// The edge of the region under `sides` that is only exclusive ors and wiring, unless that has more
/// than `limit` terms.
pub(super) fn linear_edge(store: &Store, sides: &[Term], limit: usize) -> Option<FxHashSet<Term>> {
    let (mut edge, mut size) = (FxHashSet::default(), 0);
    store.cone_within(sides, |term| {
        let is_linear = is_wiring(store, term) || store.op(term) == Some(Op::Xor);
        edge.extend((!is_linear).then_some(term));
        size += 1;
        is_linear && size <= limit
    });
    (size <= limit && !sides.iter().any(|side| edge.contains(side))).then_some(edge)
}

/// The edge of a region under `sides`, which are at most eight. It is empty if the region is their
/// whole cone.
///
/// The region holds up to `private` terms that only some sides reach, and up to `shared` terms that
/// all reach, youngest first. Wiring is free.
pub(super) fn edge(
    store: &Store,
    sides: &[Term],
    mut private: usize,
    mut shared: usize,
) -> FxHashSet<Term> {
    let mut reached_by = BTreeMap::<Term, u8>::new();
    for (position, &side) in sides.iter().enumerate() {
        *reached_by.entry(side).or_default() |= 1 << position;
    }
    let mut edge = FxHashSet::default();
    while let Some((term, reaching)) = reached_by.pop_last() {
        let allowance = if reaching.count_ones() as usize == sides.len() {
            &mut shared
        } else {
            &mut private
        };
        let is_input = store.is_leaf(term)
            && store
                .operands(term)
                .iter()
                .all(|&operand| store.as_constant(operand).is_some());
        if !is_input && !is_wiring(store, term) {
            if *allowance == 0 {
                edge.insert(term);
                continue;
            }
            *allowance -= 1;
        }
        for &operand in store.operands(term) {
            *reached_by.entry(operand).or_default() |= reaching;
        }
    }
    edge
}
