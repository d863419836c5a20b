//! The descriptions of parameters' types.

use keq_front_rust::Route;
use keq_ir::{Extent, Field, Type, TypeKind};
use libtest_mimic::Trial;

use crate::pairs_of;

const EXPECTED: &str = include_str!("fixtures/signatures.txt");

pub fn trials() -> Vec<Trial> {
    let trial = |route| {
        Trial::test(
            format!("{route:?}::types_are_described_exactly"),
            move || {
                let pairs = pairs_of("signatures", None);
                assert_eq!(pairs[0].options.hints, ["c.i == \"rust\""]);
                let build = pairs[0].krate.build(route)?;
                let mut found = String::new();
                for pair in &pairs {
                    let ty = &build.sides(pair)?.candidate.parameters[0].ty;
                    found += &format!("{} = {}\n", ty.name, outline(ty));
                }
                // From Rust 1.96 on, the atomics are instances of one type.
                let found = (found.replace("Atomic<i32>", "AtomicI32"))
                    .replace("Atomic<bool>", "AtomicBool");
                assert!(found == EXPECTED, "the types are described as:\n{found}");
                Ok(())
            },
        )
    };
    vec![trial(Route::Mir), trial(Route::Llvm)]
}

fn outline(ty: &Type) -> String {
    let bits = ty.size * 8;
    match &ty.kind {
        TypeKind::Integer { signed: true } => format!("i{bits}"),
        TypeKind::Integer { signed: false } => format!("u{bits}"),
        TypeKind::NonZero { .. } => format!("nonzero{bits}"),
        TypeKind::Enum { values, .. } => format!("enum{bits}{values:?}"),
        TypeKind::Array { element, count } => format!("[{}; {count}]", outline(element)),
        TypeKind::Struct {
            fields,
            by_position,
        } => {
            let binding = if *by_position {
                "by position"
            } else {
                "by name"
            };
            format!("{binding} {}", list(fields))
        }
        TypeKind::Union { fields } => format!("union {}", list(fields)),
        TypeKind::Variants {
            tag_offset,
            tag_size,
            variants,
        } => {
            let variants = variants.iter().map(|variant| {
                let tag = variant.tag.map_or("_".to_owned(), |tag| tag.to_string());
                format!("{tag} => {}{}", variant.name, list(&variant.fields))
            });
            let variants = Vec::from_iter(variants).join(" | ");
            format!("tag of {tag_size} @{tag_offset}: {variants}")
        }
        TypeKind::Pointer(pointer) => {
            let traits = [
                (pointer.optional, "optional "),
                (pointer.owned, "owned "),
                (pointer.writable, "writable "),
            ];
            let traits = String::from_iter(traits.iter().filter(|t| t.0).map(|t| t.1));
            let extent = match pointer.extent {
                Extent::Ring { length_at, .. } => format!("count @{length_at} of a ring of"),
                Extent::Unknown => "some".to_owned(),
                Extent::One => "one".to_owned(),
                Extent::Slice { length_at } => format!("count @{length_at} of"),
                Extent::Utf8 { length_at } => format!("count @{length_at} of UTF-8"),
                Extent::NulTerminated { length_at } => format!("count @{length_at} of C text"),
                Extent::Arbitrary | Extent::Unfollowed => unreachable!("no Rust type says so"),
            };
            let target = outline(&pointer.target);
            format!(
                "{traits}pointer @{} to {extent} {target}",
                pointer.address_at
            )
        }
        TypeKind::Callback(_) => format!("callback{bits}"),
        TypeKind::Opaque(_) => format!("opaque{bits}"),
        other => format!("{other:?}{bits}"),
    }
}

fn list(fields: &[Field]) -> String {
    let field = |f: &Field| format!("{} @{}: {}", f.name, f.bit_offset / 8, outline(&f.ty));
    format!("({})", Vec::from_iter(fields.iter().map(field)).join(", "))
}
