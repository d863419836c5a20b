//! The growable sequences that a lemma may take, going by the pair's own types.

use std::sync::Arc;

use keq_claim::inputs::is_read_only;
use keq_claim::lemma::Vector;
use keq_claim::{Both, Pair};
use keq_explore::{Value, World};
use keq_ir::{POINTER_BYTES, Side, Type, TypeKind};

/// A pointer and two counts take no more than this.
const LARGEST: u64 = 3 * POINTER_BYTES;

pub(super) fn kinds(pair: &Pair) -> Vec<Vector> {
    let [theirs, own] = [pair.reference.side, pair.candidate.side].map(small_types);
    let pairs = own
        .iter()
        .flat_map(|own| theirs.iter().map(move |it| Both::new(it, own)));
    pairs.filter_map(Vector::of).collect()
}

fn small_types(side: &Side) -> Vec<Arc<Type>> {
    let mut pending = Vec::from_iter(
        side.parameters
            .iter()
            .map(|it| &it.ty)
            .chain([&side.call.ty]),
    );
    let mut all = Vec::new();
    while let Some(ty) = pending.pop() {
        let is_compound = matches!(ty.kind, TypeKind::Struct { .. } | TypeKind::Pointer(_));
        if is_compound && (POINTER_BYTES + 1..=LARGEST).contains(&ty.size) && !all.contains(ty) {
            all.push(ty.clone());
        }
        pending.extend(ty.parts());
    }
    all
}

/// The kind, as one that is passed like this.
pub(super) fn placed(
    world: &World,
    kind: &Vector,
    positions: Both<usize>,
    pointer: Value,
) -> Vector {
    let targets = world.targets(pointer.provenance);
    let mut vector = kind.clone();
    vector.positions = positions;
    vector.changes = !targets
        .iter()
        .any(|it| it.1.is_some_and(|id| is_read_only(world, id)));
    vector
}
