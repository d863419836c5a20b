//! Which declaration a type's name means, and when two files declare the same type.

use std::path::PathBuf;

use keq_front_llvm::{Fields, Node};

use crate::spelling::{DebugType, declare};
use crate::types::{has_flag, items};

/// What makes a declared type the same in two files. By C's rule, that is its tag and its members.
/// Two without a tag differ even so, unless one place declares both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    name: Option<String>,
    kind: String,
    place: Option<(PathBuf, Option<u32>)>,
    /// Each member's name, type and place, or each enumerator's name and value; or what it renames.
    members: Vec<String>,
}

impl Identity {
    /// Whether it is that of the declaration, which has these `fields`.
    pub fn is_of(&self, declaration: Node<'_>, fields: &Fields<'_>) -> bool {
        // Most types differ by these, which cost little.
        fields.get("tag") == Some(&self.kind)
            && fields.string("name") == self.name
            && Self::of(declaration) == *self
    }

    pub fn of(declaration: Node<'_>) -> Self {
        let fields = declaration.fields();
        let name = fields.string("name");
        let file = declaring_file(declaration).filter(|_| name.is_none());
        let member = |it: Fields<'_>| {
            let numbers = ["offset", "size", "value"].map(|name| it.get(name));
            let name = it.string("name").unwrap_or_default();
            format!("{} {numbers:?}", declare(it.node("baseType"), &name))
        };
        let base = declare(fields.node("baseType"), "");
        Self {
            name,
            kind: fields.get("tag").unwrap_or_default().to_owned(),
            place: file.map(|it| (it, fields.number("line"))),
            members: items(&fields).map(member).chain([base]).collect(),
        }
    }
}

/// Its real path.
pub(crate) fn declaring_file(declaration: Node<'_>) -> Option<PathBuf> {
    let file = declaration.fields().node("file")?.fields();
    let steps = ["directory", "filename"].map(|step| file.string(step));
    let path = PathBuf::from_iter(steps.into_iter().flatten());
    Some(path.canonicalize().unwrap_or(path))
}

/// What the name of a type means: the struct, union or enum that it leads to, or else its typedef.
/// And whether it leads there as a pointer. `None` if that has no members.
pub(crate) fn declaration(named: DebugType<'_>) -> Option<(Node<'_>, bool)> {
    let is =
        |node: &Node<'_>, tags: &[&str]| tags.contains(&node.fields().get("tag").unwrap_or(""));
    let chain = std::iter::successors(named, |node| node.fields().node("baseType"));
    let mut pointers = 0;
    for node in chain.take_while(|it| !is(it, &["DW_TAG_array_type"])) {
        pointers += usize::from(is(&node, &["DW_TAG_pointer_type"]));
        if pointers < 2 && is(&node, &DECLARED) {
            return (!has_flag(&node.fields(), "DIFlagFwdDecl")).then_some((node, pointers == 1));
        }
    }
    Some((named.filter(|it| is(it, &["DW_TAG_typedef"]))?, false))
}

const DECLARED: [&str; 3] = [
    "DW_TAG_structure_type",
    "DW_TAG_union_type",
    "DW_TAG_enumeration_type",
];
