//! From the sections of an object file to [`Node`]s.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use gimli::{AttributeValue, DwAt, EndianSlice, LittleEndian, Reader as _, RelocateReader};
use keq_ir::Span;
use object::{Object, ObjectSection, RelocationKind, RelocationMap};
use rustc_hash::FxHashMap;

use crate::{DebugInfo, Error, Node, NodeId};

type Reader<'a> = RelocateReader<EndianSlice<'a, LittleEndian>, Relocations<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

/// An object that is not linked yet holds its offsets in relocations.
#[derive(Clone, Copy, Debug)]
struct Relocations<'a>(&'a RelocationMap);

impl gimli::Relocate for Relocations<'_> {
    fn relocate_address(&self, offset: usize, value: u64) -> gimli::Result<u64> {
        Ok(self.0.relocate(offset as u64, value))
    }

    fn relocate_offset(&self, offset: usize, value: usize) -> gimli::Result<usize> {
        gimli::ReaderOffset::from_u64(self.0.relocate(offset as u64, value as u64))
    }
}

/// A thread-local's address has a relocation of a kind of its own, and we read no addresses.
fn relocations(file: &object::File, section: &object::Section) -> Result<RelocationMap, Error> {
    let mut map = RelocationMap::default();
    for (offset, relocation) in section.relocations() {
        if relocation.kind() != RelocationKind::Unknown {
            map.add(file, offset, relocation)?;
        }
    }
    Ok(map)
}

impl DebugInfo {
    /// Reads the bytes of an object file. Local variables are most of its entries, so they are left
    /// out unless `wants_variables` holds of their function's name.
    pub fn read(object: &[u8], wants_variables: impl Fn(&str) -> bool) -> Result<Self, Error> {
        let file = crate::parse(object)?;
        let sections = gimli::DwarfSections::load(|id| -> Result<_, Error> {
            Ok(match file.section_by_name(id.name()) {
                Some(section) => (section.uncompressed_data()?, relocations(&file, &section)?),
                None => (Cow::default(), RelocationMap::default()),
            })
        })?;
        let dwarf = sections.borrow(|(data, relocations)| {
            let bytes = EndianSlice::new(data, LittleEndian);
            RelocateReader::new(bytes, Relocations(relocations))
        });
        let mut info = Self::default();
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            let unit = Unit {
                unit: unit.unit_ref(&dwarf),
                files: FxHashMap::default(),
            };
            info.add_unit(unit, &wants_variables)?;
        }
        Ok(info)
    }

    fn add_unit(
        &mut self,
        mut unit: Unit,
        wants_variables: impl Fn(&str) -> bool,
    ) -> Result<(), Error> {
        let mut entries = unit.unit.unit.entries();
        // The nodes around the current one; `None` where they are left out.
        let mut ancestors: Vec<Option<usize>> = Vec::new();
        while let Some(entry) = entries.next_dfs()? {
            ancestors.truncate(usize::try_from(entry.depth())?);
            let is_wanted = |parent: &Node| match entry.tag() {
                gimli::DW_TAG_inlined_subroutine => false,
                gimli::DW_TAG_variable | gimli::DW_TAG_lexical_block => {
                    parent.tag != gimli::DW_TAG_subprogram || wants_variables(&parent.name)
                }
                _ => true,
            };
            let parent = ancestors.last().copied();
            if parent.is_some_and(|at| !at.is_some_and(|at| is_wanted(&self.nodes[at]))) {
                ancestors.push(None);
                continue;
            }
            let (at, node) = (self.nodes.len(), unit.node(entry, parent.flatten())?);
            if let Some(parent) = node.parent {
                self.nodes[parent].children.push(at);
            }
            if node.tag == gimli::DW_TAG_subprogram {
                let namesakes = self.functions.entry(node.name.clone()).or_default();
                namesakes.push(at);
            }
            ancestors.push(Some(at));
            self.nodes.push(node);
        }
        Ok(())
    }
}

struct Unit<'a, 'unit> {
    unit: gimli::UnitRef<'unit, Reader<'a>>,
    files: FxHashMap<u64, Option<Arc<str>>>,
}

impl<'a> Unit<'a, '_> {
    fn node(&mut self, entry: &Entry<'a>, parent: Option<usize>) -> Result<Node, Error> {
        let number = |name: DwAt| entry.attr(name).and_then(gimli::Attribute::udata_value);
        let declared = number(gimli::DW_AT_decl_file).zip(number(gimli::DW_AT_decl_line));
        let span = match declared {
            Some((file, line)) if entry.tag() == gimli::DW_TAG_subprogram => self.span(file, line),
            _ => None,
        };
        let id = |at: gimli::UnitOffset| NodeId(at.to_unit_section_offset(&self.unit.header).0);
        let link = |name: DwAt| match entry.attr_value(name) {
            Some(AttributeValue::UnitRef(offset)) => Some(id(offset)),
            Some(AttributeValue::DebugInfoRef(offset)) => Some(NodeId(offset.0)),
            _ => None,
        };
        let text = |name: DwAt| entry.attr_value(name).map(|it| self.string(it)).transpose();
        let values = [
            gimli::DW_AT_const_value,
            gimli::DW_AT_discr_value,
            gimli::DW_AT_count,
        ];
        let value = values.into_iter().find_map(|name| entry.attr(name));
        Ok(Node {
            id: id(entry.offset()),
            tag: entry.tag(),
            name: text(gimli::DW_AT_name)?.unwrap_or_default(),
            ty: link(gimli::DW_AT_type),
            size: number(gimli::DW_AT_byte_size),
            align: number(gimli::DW_AT_alignment),
            offset: number(gimli::DW_AT_data_member_location).unwrap_or(0),
            value: value.map(|it| constant(it.raw_value())).transpose()?,
            signed_tag: value.and_then(gimli::Attribute::sdata_value),
            encoding: match entry.attr_value(gimli::DW_AT_encoding) {
                Some(AttributeValue::Encoding(encoding)) => Some(encoding),
                _ => None,
            },
            span,
            symbol: text(gimli::DW_AT_linkage_name)?,
            specification: link(gimli::DW_AT_specification),
            is_declaration: entry.attr(gimli::DW_AT_declaration).is_some(),
            parent,
            children: Vec::new(),
        })
    }

    fn string(&self, value: AttributeValue<Reader<'a>>) -> gimli::Result<String> {
        Ok(self.unit.attr_string(value)?.to_string_lossy()?.into())
    }

    fn span(&mut self, file: u64, line: u64) -> Option<Span> {
        if !self.files.contains_key(&file) {
            self.files.insert(file, self.file(file));
        }
        Some(Span {
            file: self.files[&file].clone()?,
            line: line.try_into().ok()?,
            column: 0,
        })
    }

    fn file(&self, index: u64) -> Option<Arc<str>> {
        let header = self.unit.line_program.as_ref()?.header();
        let file = header.file(index)?;
        let mut path = PathBuf::from(&*self.unit.comp_dir.as_ref()?.to_string_lossy().ok()?);
        for part in [file.directory(header)?, file.path_name()] {
            path.push(self.string(part).ok()?);
        }
        Some(path.to_string_lossy().into())
    }
}

fn constant(value: AttributeValue<Reader>) -> Result<u128, Error> {
    Ok(match value {
        AttributeValue::Sdata(signed) => i128::from(signed).cast_unsigned(),
        AttributeValue::Data16(wide) => wide,
        AttributeValue::Block(bytes) => {
            (bytes.to_slice()?.iter().rev()).fold(0, |high, &byte| high << 8 | u128::from(byte))
        }
        other => (other.udata_value().map(u128::from)).ok_or("a constant has an unknown form")?,
    })
}
