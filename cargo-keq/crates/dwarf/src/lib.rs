//! Reads an object file that rustc wrote: the types and functions in its DWARF, and its symbols.
//!
//! This crate is internal to `cargo keq`: its interface may change in any release.

mod read;
mod symbols;

use gimli::{DwAte, DwTag};
use keq_ir::Span;
use rustc_hash::FxHashMap;

pub use self::symbols::Symbols;

/// Why an object file cannot be read.
pub type Error = Box<dyn std::error::Error>;

/// The offset of a [`Node`] in `.debug_info`. Within one unit, rustc describes each type once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub usize);

/// A debugging information entry, with the attributes that rustc gives types and functions.
pub struct Node {
    /// Where it is.
    pub id: NodeId,
    /// What it describes.
    pub tag: DwTag,
    /// With its generic arguments, and without its path. It may be empty.
    pub name: String,
    /// The type of a member, a variable, a pointer's target or a function's result.
    pub ty: Option<NodeId>,
    /// In bytes.
    pub size: Option<u64>,
    /// In bytes.
    pub align: Option<u64>,
    /// Of a member, in bytes.
    pub offset: u64,
    /// An enumerator's value, a variant's tag, or a subrange's count; sign-extended where the form
    /// is signed.
    pub value: Option<u128>,
    /// That value if its type is signed. A tag's form does not say so, and is as short as can be.
    pub signed_tag: Option<i64>,
    /// Of a primitive type.
    pub encoding: Option<DwAte>,
    /// Where a function's signature starts.
    pub span: Option<Span>,
    /// The symbol of a function or static, unless that is its name.
    pub symbol: Option<String>,
    /// Of a method's definition: its declaration, which is within its type.
    specification: Option<NodeId>,
    is_declaration: bool,
    /// These two are positions in [`DebugInfo::nodes`].
    parent: Option<usize>,
    children: Vec<usize>,
}

/// The DWARF of an object file.
#[derive(Default)]
pub struct DebugInfo {
    /// In the order of their ids.
    nodes: Vec<Node>,
    /// By their own names, without their paths.
    functions: FxHashMap<String, Vec<usize>>,
}

impl DebugInfo {
    /// The root of each compilation unit.
    pub fn units(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.parent.is_none())
    }

    fn get(&self, id: NodeId) -> Option<&Node> {
        let at = self.nodes.binary_search_by_key(&id, |node| node.id).ok()?;
        Some(&self.nodes[at])
    }

    /// The node of [`Node::ty`].
    pub fn type_of(&self, node: &Node) -> Option<&Node> {
        self.get(node.ty?)
    }

    /// Its children of every kind.
    pub fn parts<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Node> {
        node.children.iter().map(|&at| &self.nodes[at])
    }

    /// Its children of one kind.
    pub fn children(&self, node: &Node, tag: DwTag) -> impl Iterator<Item = &Node> {
        let children = node.children.iter().map(|&at| &self.nodes[at]);
        children.filter(move |child| child.tag == tag)
    }

    /// The names of the crate and the items around `node`, then its own without generic arguments.
    pub fn path<'a>(&'a self, node: &'a Node) -> Vec<&'a str> {
        let around = std::iter::successors(Some(node), |inner| Some(&self.nodes[inner.parent?]));
        let named = around.filter(|outer| outer.parent.is_some());
        let mut path = Vec::from_iter(named.filter_map(|outer| outer.name.split('<').next()));
        path.reverse();
        path
    }

    /// The functions that have this [`Node::name`].
    pub fn functions(&self, name: &str) -> impl Iterator<Item = &Node> {
        let found = self.functions.get(name).into_iter().flatten();
        found.map(|&at| &self.nodes[at])
    }

    /// Each function's declaration, with its name and result, and its definition, with its
    /// parameters. For all but methods they are one.
    pub fn definitions(&self) -> impl Iterator<Item = (&Node, &Node)> {
        let all = self.nodes.iter();
        all.filter(|it| it.tag == gimli::DW_TAG_subprogram && !it.is_declaration)
            .filter_map(|it| Some((self.get(it.specification.unwrap_or(it.id))?, it)))
    }

    /// The variables that are in no function's frame.
    pub fn statics(&self) -> impl Iterator<Item = &Node> {
        let namespaces = (self.nodes.iter()).filter(|it| it.tag == gimli::DW_TAG_namespace);
        namespaces.flat_map(|it| self.children(it, gimli::DW_TAG_variable))
    }

    /// The type to which this variable of a function points.
    pub fn pointee(&self, function: &str, variable: &str) -> Option<&Node> {
        let variable = (self.functions(function)).find_map(|f| self.variable(f, variable))?;
        self.type_of(self.type_of(variable)?)
    }

    fn variable<'a>(&'a self, scope: &'a Node, name: &str) -> Option<&'a Node> {
        let own = (self.children(scope, gimli::DW_TAG_variable)).find(|v| v.name == name);
        let mut blocks = self.children(scope, gimli::DW_TAG_lexical_block);
        own.or_else(|| blocks.find_map(|block| self.variable(block, name)))
    }

    /// How many parameters a function of this type has.
    pub fn arity(&self, function: &Node) -> Option<usize> {
        let signature = self.type_of(function)?;
        (signature.tag == gimli::DW_TAG_subroutine_type)
            .then(|| (self.children(signature, gimli::DW_TAG_formal_parameter)).count())
    }
}

fn parse(object: &[u8]) -> Result<object::File<'_>, Error> {
    use object::Object;
    let file = object::File::parse(object)?;
    if !file.is_64() || !file.is_little_endian() {
        return Err("its target is not little-endian with 64 bits".into());
    }
    Ok(file)
}
