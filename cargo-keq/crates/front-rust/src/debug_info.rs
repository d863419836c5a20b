//! The types and functions that an object file's DWARF describes.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use gimli::{AttributeValue, DwAt, DwAte, DwTag, EndianSlice, LittleEndian, UnitRef};
use keq_ir::Span;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
use rustc_hash::FxHashMap;

use crate::record::ENTRY_PREFIX;
use crate::{Error, files};

type Reader<'a> = EndianSlice<'a, LittleEndian>;
type Failure = Box<dyn std::error::Error>;

/// The offset of a [`Node`] in `.debug_info`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(usize);

/// A debugging information entry, with the attributes that rustc gives types.
pub struct Node {
    pub id: NodeId,
    pub tag: DwTag,
    pub name: String,
    pub ty: Option<NodeId>,
    pub size: Option<u64>,
    pub align: Option<u64>,
    /// Of a member, in bytes.
    pub offset: u64,
    /// An enumerator's value, a variant's tag, or a subrange's count; sign-extended where the form
    /// is signed.
    pub value: Option<u128>,
    /// A variant's tag if its type is signed. The form does not say so, and is as short as can be.
    pub signed_tag: Option<i64>,
    pub encoding: Option<DwAte>,
    /// Of a function.
    pub span: Option<Span>,
    /// Of a method's definition: its declaration, which is within its type.
    specification: Option<NodeId>,
    is_declaration: bool,
    parent: Option<NodeId>,
    children: Vec<NodeId>,
}

pub struct DebugInfo {
    nodes: FxHashMap<NodeId, Node>,
    /// By their own names, without their paths.
    functions: FxHashMap<String, Vec<NodeId>>,
}

impl DebugInfo {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&files::read(path)?).map_err(|cause| Error::unreadable(path, cause))
    }

    fn parse(bytes: &[u8]) -> Result<Self, Failure> {
        let file = object::File::parse(bytes)?;
        let sections = gimli::DwarfSections::load(|id| relocated(&file, id.name()))?;
        let dwarf = sections.borrow(|section| EndianSlice::new(section, LittleEndian));
        let mut info = Self {
            nodes: FxHashMap::default(),
            functions: FxHashMap::default(),
        };
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            info.add_unit(dwarf.unit(header)?.unit_ref(&dwarf))?;
        }
        Ok(info)
    }

    fn add_unit(&mut self, unit: UnitRef<Reader>) -> Result<(), Failure> {
        let mut entries = unit.entries();
        // The nodes around the current one; `None` where they are of no interest.
        let mut ancestors: Vec<Option<NodeId>> = Vec::new();
        while let Some(entry) = entries.next_dfs()? {
            ancestors.truncate(usize::try_from(entry.depth())?);
            let parent = ancestors.last().copied();
            if parent == Some(None) || entry.tag() == gimli::DW_TAG_inlined_subroutine {
                ancestors.push(None);
                continue;
            }
            let node = node(unit, entry, parent.flatten())?;
            if let Some(parent) = node.parent.and_then(|id| self.nodes.get_mut(&id)) {
                parent.children.push(node.id);
            }
            if node.tag == gimli::DW_TAG_subprogram {
                let namesakes = self.functions.entry(node.name.clone()).or_default();
                namesakes.push(node.id);
            }
            ancestors.push(Some(node.id));
            self.nodes.insert(node.id, node);
        }
        Ok(())
    }

    /// The type of a member, variable or pointer's target.
    pub fn type_of(&self, node: &Node) -> Option<&Node> {
        self.nodes.get(&node.ty?)
    }

    pub fn children(&self, node: &Node, tag: DwTag) -> impl Iterator<Item = &Node> {
        let children = Vec::from_iter(node.children.iter().map(|id| &self.nodes[id]));
        children.into_iter().filter(move |child| child.tag == tag)
    }

    /// The names of the crate and the items around `node`, then its own without generic arguments.
    pub fn path<'a>(&'a self, node: &'a Node) -> Vec<&'a str> {
        let around = std::iter::successors(Some(node), |inner| self.nodes.get(&inner.parent?));
        let named = around.filter(|outer| outer.parent.is_some());
        let mut path = Vec::from_iter(named.filter_map(|outer| outer.name.split('<').next()));
        path.reverse();
        path
    }

    pub fn functions(&self, name: &str) -> impl Iterator<Item = &Node> {
        let ids = self.functions.get(name).into_iter().flatten();
        ids.map(|id| &self.nodes[id])
    }

    /// Each function's declaration, with its name and result, and its definition, with its
    /// parameters. For all but methods they are one.
    pub fn definitions(&self) -> impl Iterator<Item = (&Node, &Node)> {
        let all = self.functions.values().flatten().map(|id| &self.nodes[id]);
        all.filter(|it| !it.is_declaration)
            .filter_map(|it| Some((self.nodes.get(&it.specification.unwrap_or(it.id))?, it)))
    }

    /// The variables that are in no function's frame.
    pub fn statics(&self) -> impl Iterator<Item = &Node> {
        let namespaces = self
            .nodes
            .values()
            .filter(|it| it.tag == gimli::DW_TAG_namespace);
        namespaces.flat_map(|it| self.children(it, gimli::DW_TAG_variable))
    }

    /// The type to which this variable of an entry points.
    pub fn pointee(&self, entry: &str, variable: &str) -> Option<&Node> {
        let variable = (self.functions(entry)).find_map(|f| self.variable(f, variable))?;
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

fn node<'a>(
    unit: UnitRef<Reader<'a>>,
    entry: &gimli::DebuggingInformationEntry<Reader<'a>>,
    parent: Option<NodeId>,
) -> Result<Node, Failure> {
    let id = |offset: gimli::UnitOffset| NodeId(unit.header.offset().0 + offset.0);
    let number = |name: DwAt| entry.attr(name).and_then(gimli::Attribute::udata_value);
    let link = |name: DwAt| match entry.attr_value(name) {
        Some(AttributeValue::UnitRef(offset)) => Some(id(offset)),
        Some(AttributeValue::DebugInfoRef(offset)) => Some(NodeId(offset.0)),
        _ => None,
    };
    let name = match entry.attr_value(gimli::DW_AT_name) {
        Some(name) => unit.attr_string(name)?.to_string_lossy().into_owned(),
        None => String::new(),
    };
    let value = [
        gimli::DW_AT_const_value,
        gimli::DW_AT_discr_value,
        gimli::DW_AT_count,
    ]
    .into_iter()
    .find_map(|name| entry.attr_value(name));
    let is_users_function =
        entry.tag() == gimli::DW_TAG_subprogram && !name.starts_with(ENTRY_PREFIX);
    Ok(Node {
        id: id(entry.offset()),
        tag: entry.tag(),
        name,
        ty: link(gimli::DW_AT_type),
        specification: link(gimli::DW_AT_specification),
        is_declaration: entry.attr(gimli::DW_AT_declaration).is_some(),
        size: number(gimli::DW_AT_byte_size),
        align: number(gimli::DW_AT_alignment),
        offset: number(gimli::DW_AT_data_member_location).unwrap_or(0),
        value: value.map(constant).transpose()?,
        signed_tag: (entry.attr(gimli::DW_AT_discr_value)).and_then(gimli::Attribute::sdata_value),
        encoding: match entry.attr_value(gimli::DW_AT_encoding) {
            Some(AttributeValue::Encoding(encoding)) => Some(encoding),
            _ => None,
        },
        span: match (
            number(gimli::DW_AT_decl_file),
            number(gimli::DW_AT_decl_line),
        ) {
            (Some(file), Some(line)) if is_users_function => span(unit, file, line),
            _ => None,
        },
        parent,
        children: Vec::new(),
    })
}

fn constant(value: AttributeValue<Reader>) -> Result<u128, Failure> {
    Ok(match value {
        AttributeValue::Sdata(signed) => i128::from(signed).cast_unsigned(),
        AttributeValue::Data16(wide) => wide,
        AttributeValue::Block(bytes) => {
            (bytes.iter().rev()).fold(0, |high, &byte| high << 8 | u128::from(byte))
        }
        other => other
            .udata_value()
            .ok_or("a constant has an unknown form")?
            .into(),
    })
}

fn span(unit: UnitRef<Reader>, file: u64, line: u64) -> Option<Span> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(file)?;
    let mut path = PathBuf::from(&*unit.comp_dir?.to_string_lossy());
    for part in [file.directory(header)?, file.path_name()] {
        path.push(&*unit.attr_string(part).ok()?.to_string_lossy());
    }
    Some(Span {
        file: path.to_string_lossy().into(),
        line: line.try_into().ok()?,
        column: 0,
    })
}

/// A section with its references to other sections filled in, as a linker would.
fn relocated<'a>(file: &object::File<'a>, name: &str) -> Result<Cow<'a, [u8]>, Failure> {
    let Some(section) = file.section_by_name(name) else {
        return Ok(Cow::Borrowed(&[]));
    };
    let mut bytes = Cow::Borrowed(section.data()?);
    for (at, relocation) in section.relocations() {
        let RelocationTarget::Symbol(symbol) = relocation.target() else {
            continue;
        };
        let address = file.symbol_by_index(symbol)?.address();
        let value = address
            .wrapping_add_signed(relocation.addend())
            .to_le_bytes();
        let (at, size) = (usize::try_from(at)?, usize::from(relocation.size() / 8));
        let place = bytes.to_mut().get_mut(at..at + size);
        place
            .ok_or("a relocation is out of range")?
            .copy_from_slice(&value[..size]);
    }
    Ok(bytes)
}
