//! Blocks that a loop has passed, and whose numbers it still reads.
//!
//! Such a block lies in a sealed context, so nothing can change it. A *window* stands for it: a copy
//! that can only be read, and only where it holds no pointer.

use keq_explore::{Contents, Guess, Object, ObjectId, Seal, World};
use keq_ir::{POINTER_BYTES, Type, TypeKind};

use crate::bind::has_pointers;

const MOST_FIELDS: usize = 8;
const WIDEST_FIELD: u64 = 16;
const FURTHEST_FIELD: u64 = 256;

/// The offset and size of each field that a window has.
pub(super) fn fields(ty: &Type) -> Vec<(u64, u64)> {
    let mut all = match &ty.kind {
        TypeKind::Struct { fields: own, .. } => {
            let whole = own.iter().filter(|it| it.bit_width.is_none());
            let moved = |by: u64| move |(at, size)| (at + by, size);
            Vec::from_iter(
                whole.flat_map(|it| fields(&it.ty).into_iter().map(moved(it.bit_offset / 8))),
            )
        }
        _ if has_pointers(ty) || !(1..=WIDEST_FIELD).contains(&ty.size) => Vec::new(),
        _ => vec![(0, ty.size)],
    };
    all.retain(|it| it.0 < FURTHEST_FIELD);
    all.truncate(MOST_FIELDS);
    all.sort_unstable();
    all
}

/// How many bytes hold them.
pub(super) fn size(fields: &[(u64, u64)]) -> u64 {
    fields.last().map_or(0, |it| it.0 + it.1)
}

/// A new window with these fields. The pointer at `hole` may be written too.
pub(super) fn window(
    world: &World,
    name: &str,
    (fields, contents): (&[(u64, u64)], Contents),
    hole: Option<u64>,
) -> (ObjectId, Object) {
    let id = world.given(name, POINTER_BYTES, false);
    world.seal(id, Seal::Window);
    world.guess_edges(id, Guess::StartAndEnd);
    let mut open = Vec::from_iter(
        fields
            .iter()
            .copied()
            .chain(hole.map(|at| (at, POINTER_BYTES))),
    );
    open.sort_unstable();
    let (stride, mut end) = (size(&open), 0);
    for (at, size) in open {
        let field = (at..at + size, true);
        for (bytes, may_read) in [(end..at, false)]
            .into_iter()
            .chain((Some(at) != hole).then_some(field))
        {
            let what = "a field of a block that a loop has passed".into();
            if !bytes.is_empty() {
                world.seal(
                    id,
                    Seal::Field {
                        bytes,
                        stride,
                        may_read,
                        what,
                    },
                );
            }
        }
        end = at + size;
    }
    (id, Object::new(world, world.word(stride), contents))
}
