//! The form of the inputs, as far as their formulas do not give it.

use keq_claim::bind::{Count, Scalar, ScalarKind, is_empty, maybe_uninitialised, pointee};
use keq_claim::name::Name;
use keq_ir::{Extent, Field, PointerType, Type, TypeKind};

use crate::statement::Shape;

/// Collects the shapes of values, under the names that the inputs' variables have.
#[derive(Default)]
pub struct Shaper {
    pub shape: Shape,
    /// Whether the places of fields matter, as when a pointer to one may be passed.
    pub has_offsets: bool,
    /// Whether no condition says which values of an enum or a `char` are valid.
    pub has_values: bool,
}

/// The integer type that a shape names, if it names one.
pub(crate) fn integer(form: &str) -> Option<Scalar> {
    let (is_signed, width) = match form.split_at_checked(1)? {
        ("b", "ool") => (false, 1),
        (sign @ ("i" | "u"), width) => (sign == "i", width.parse().ok()?),
        _ => return None,
    };
    (1..=keq_ir::MAX_BITS).contains(&width).then(|| Scalar {
        name: form.to_owned(),
        kind: if width == 1 {
            ScalarKind::Bool
        } else {
            ScalarKind::Integer
        },
        is_signed,
        width,
    })
}

impl Shaper {
    pub fn value(&mut self, ty: &Type, name: Name) {
        if let Some(held) = maybe_uninitialised(ty) {
            self.value(held, name);
            let form = self.shape.entry(name.to_string()).or_default();
            return form.insert_str(0, "maybe ");
        }
        let form = match (Scalar::of(ty, None), &ty.kind) {
            (Some(scalar), _) => self.scalar(&scalar),
            _ if is_empty(ty) => "empty".to_owned(),
            (_, TypeKind::Array { element, count }) => {
                self.elements(element, name);
                format!("array of {count}")
            }
            (
                _,
                TypeKind::Struct {
                    fields,
                    by_position,
                },
            ) => self.fields(fields, *by_position, name),
            (_, TypeKind::Variants { variants, .. }) => {
                let forms = variants.iter().map(|variant| {
                    let name = Name::Field(&name, &variant.name);
                    variant.name.clone() + &self.fields(&variant.fields, true, name)
                });
                Vec::from_iter(forms).join(" or ")
            }
            (_, TypeKind::Pointer(pointer)) => self.pointer(pointer, name),
            (_, TypeKind::Callback(callback)) if callback.optional => "optional callback".into(),
            (_, TypeKind::Callback(_)) => "callback".into(),
            _ => format!("{} bytes", ty.size),
        };
        self.shape.insert(name.to_string(), form);
    }

    fn scalar(&self, scalar: &Scalar) -> String {
        let bits = format!(
            "{}{}",
            if scalar.is_signed { "i" } else { "u" },
            scalar.width
        );
        match &scalar.kind {
            ScalarKind::Bool => "bool".to_owned(),
            ScalarKind::Float => format!("f{}", scalar.width),
            ScalarKind::NonZero if self.has_values => format!("{bits} but 0"),
            ScalarKind::Char if self.has_values => "char".to_owned(),
            ScalarKind::Enum(values) if self.has_values => {
                let mut values = Vec::from_iter(values.iter().map(|&(_, value)| value));
                values.sort_unstable();
                format!("{bits} among {values:?}")
            }
            _ => bits,
        }
    }

    fn elements(&mut self, element: &Type, name: Name) {
        let outer = std::mem::replace(&mut self.has_values, true);
        self.value(element, Name::Element(&name, None));
        self.has_values = outer;
    }

    fn fields(&mut self, fields: &[Field], by_position: bool, owner: Name) -> String {
        let mut names = Vec::new();
        for field in fields.iter().filter(|field| !is_empty(&field.ty)) {
            self.value(&field.ty, Name::Field(&owner, &field.name));
            names.push(match self.has_offsets {
                true => format!("{} at {}", field.name, field.bit_offset / 8),
                false => field.name.clone(),
            });
        }
        if by_position {
            return format!("({})", names.join(", "));
        }
        names.sort();
        format!("{{{}}}", names.join(", "))
    }

    fn pointer(&mut self, pointer: &PointerType, name: Name) -> String {
        let (element, count) = pointee(pointer);
        if std::sync::Arc::ptr_eq(element, &pointer.target) && count == Count::Fixed(1) {
            self.value(element, Name::Target(&name));
        } else {
            self.elements(element, name);
        }
        let mut form = match (pointer.extent, count) {
            (Extent::Utf8 { .. }, _) => "str".to_owned(),
            (Extent::NulTerminated { .. }, _) => "C string".to_owned(),
            (Extent::Ring { .. }, _) => "ring".to_owned(),
            (_, Count::Fixed(count)) => format!("reference to {count}"),
            (_, Count::Unknown) => "pointer".to_owned(),
            _ => "slice".to_owned(),
        };
        let marks = [
            (pointer.writable, "mutable"),
            (pointer.owned, "owned"),
            (pointer.optional, "optional"),
        ];
        for (_, mark) in marks.iter().filter(|(holds, _)| *holds) {
            form = format!("{mark} {form}");
        }
        if element.align > 1 {
            form += &format!(", aligned to {}", element.align);
        }
        form
    }
}
