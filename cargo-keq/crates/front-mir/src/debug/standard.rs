//! The standard library's types that are often only temporaries, and so have no debug info. Their
//! public definitions supply what the list of sizes lacks.

use keq_ir::POINTER_BYTES;

use super::sizes::Listed;
use crate::compilation::Compilation;
use crate::layout::{Field, Layout, Scalar, Shape, Tag, Variant};
use crate::syntax::ty::{Path, Ty};

/// A variant's name, its discriminant as a byte, and the type of its one field.
type Definition<'a> = (&'static str, u8, Option<&'a Ty>);

fn definition(path: &Path) -> Option<Vec<Definition<'_>>> {
    Some(
        match (&*path.in_standard_library()?, path.last().arguments()) {
            ("option::Option", [some]) => vec![("None", 0, None), ("Some", 1, Some(some))],
            ("result::Result", [ok, error]) => vec![("Ok", 0, Some(ok)), ("Err", 1, Some(error))],
            ("ops::ControlFlow", [stop, go]) => {
                vec![("Continue", 0, Some(go)), ("Break", 1, Some(stop))]
            }
            ("ops::Bound" | "collections::Bound", [limit]) => {
                vec![
                    ("Included", 0, Some(limit)),
                    ("Excluded", 1, Some(limit)),
                    ("Unbounded", 2, None),
                ]
            }
            ("cmp::Ordering", []) => vec![
                ("Less", u8::MAX, None),
                ("Equal", 0, None),
                ("Greater", 1, None),
            ],
            // The list does not tell these from empty structs.
            ("convert::Infallible" | "ops::try_trait::NeverShortCircuitResidual", []) => Vec::new(),
            _ => return None,
        },
    )
}

/// Whether the language promises that zero stands for `None` beside this.
fn is_never_zero(layout: &Layout) -> bool {
    match &layout.shape {
        Shape::Scalar(scalar) => matches!(scalar, Scalar::NonNull | Scalar::NonZero),
        Shape::Struct(fields) => matches!(&fields[..], [field] if is_never_zero(&field.layout)),
        _ => false,
    }
}

impl Compilation {
    pub(super) fn standard_shape(&self, path: &Path, listed: &Listed) -> Option<Shape> {
        if !self.is_standard(path) {
            return None;
        }
        let (size, align) = (listed.outline.size, listed.outline.align);
        let wrapped = |layout| Shape::Struct(vec![Field { offset: 0, layout }]);
        match &*path.in_standard_library()? {
            "num::NonZero" if matches!(path.last().arguments(), [Ty::Int(_)]) => {
                let inner = wrapped(Layout::scalar(size, Scalar::NonZero));
                Some(wrapped(Layout::new(size, align, inner).into()))
            }
            "ptr::NonNull" if size == POINTER_BYTES => {
                Some(wrapped(Layout::scalar(size, Scalar::NonNull)))
            }
            _ => self.standard_enum(path, listed),
        }
    }

    fn standard_enum(&self, path: &Path, listed: &Listed) -> Option<Shape> {
        let mut variants = Vec::new();
        for (name, discriminant, field) in definition(path)? {
            let mut fields = Vec::new();
            if let Some(layout) = field.map(|ty| self.layout(ty)).transpose().ok()? {
                let placed = listed.outline.fields.iter().find(|it| it.variant == name);
                if placed.map_or(0, |it| it.size) != layout.size || layout.is_guessed {
                    return None;
                }
                let offset = placed.map_or(0, |it| it.offset);
                fields.push(Field { offset, layout });
            }
            variants.push(Variant {
                name: name.into(),
                tag: listed.tag_size.map(|_| discriminant.into()),
                fields,
            });
        }
        let tag = |size, is_niche| Tag {
            offset: 0,
            size,
            signed: path.name() == "Ordering",
            is_niche,
        };
        let inhabited = variants.iter().filter(|it| it.is_inhabited()).count();
        let tag = match (listed.tag_size, &mut variants[..]) {
            (Some(size), _) => Some(tag(size, false)),
            (None, _) if inhabited <= 1 => None,
            (None, [none, some])
                if path.name() == "Option" && is_never_zero(&some.fields[0].layout) =>
            {
                none.tag = Some(0);
                Some(tag(listed.outline.size, true))
            }
            _ => return None,
        };
        let is_number = |tag: Tag| matches!(tag.size, 1 | 2 | 4 | 8 | 16);
        tag.is_none_or(is_number)
            .then_some(Shape::Enum(tag, variants))
    }
}
