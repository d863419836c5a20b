//! The names of types.

use keq_dwarf::{DebugInfo, Node};

/// How the name of every `Box` begins.
pub const BOX: &str = "alloc::boxed::Box<";
const DEFAULT_ALLOCATOR: &str = ", alloc::alloc::Global>";

/// The type as a user would write it.
pub fn of(info: &DebugInfo, node: &Node) -> String {
    match (node.tag, info.type_of(node), array_length(info, node)) {
        (gimli::DW_TAG_array_type, Some(element), Some(count)) => {
            format!("[{}; {count}]", of(info, element))
        }
        _ => without_paths(&node.name.replace(DEFAULT_ALLOCATOR, ">")),
    }
}

pub fn array_length(info: &DebugInfo, array: &Node) -> Option<u64> {
    let range = info.children(array, gimli::DW_TAG_subrange_type).next()?;
    range.value?.try_into().ok()
}

/// The full name of what a reference or `Box` with this full name points to.
pub fn pointee(pointer: &str) -> &str {
    let boxed = (pointer.strip_prefix(BOX)).and_then(|rest| rest.strip_suffix(DEFAULT_ALLOCATOR));
    (boxed
        .or(pointer.strip_prefix("&mut "))
        .or(pointer.strip_prefix('&')))
    .unwrap_or(pointer)
}

pub fn without_paths(name: &str) -> String {
    let in_segment = |c: char| c.is_alphanumeric() || "_{}#".contains(c);
    let mut pieces = Vec::from_iter(name.split("::"));
    let last = pieces.pop().unwrap_or_default();
    let kept = pieces
        .iter()
        .map(|piece| piece.trim_end_matches(in_segment));
    kept.chain([last]).collect()
}

#[test]
fn paths_are_left_out() {
    assert_eq!(
        without_paths("Option<&mut [(a::b::Point, c::{impl#0}::f::Ünit); 2]>"),
        "Option<&mut [(Point, Ünit); 2]>"
    );
}
