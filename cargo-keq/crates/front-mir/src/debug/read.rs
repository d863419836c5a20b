//! Reading the object file and its DWARF.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gimli::{AttributeValue, EndianSlice, LittleEndian, Reader as _, RelocateReader, constants};
use keq_ir::POINTER_BYTES;
use object::{Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationMap};
use rustc_hash::FxHashMap;

use super::info::{
    DebugFunction, DebugInfo, DebugType, DebugVariant, Kind, Member, TUPLE, TagValue, TypeId,
};

type Outcome<T> = Result<T, Box<dyn Error>>;
type Reader<'a> = RelocateReader<EndianSlice<'a, LittleEndian>, Relocations<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;
type Node<'abbreviations, 'tree, 'a> = gimli::EntriesTreeNode<'abbreviations, 'tree, Reader<'a>>;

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
fn relocations(file: &object::File, section: &object::Section) -> Outcome<RelocationMap> {
    let mut map = RelocationMap::default();
    for (offset, relocation) in section.relocations() {
        if relocation.kind() != RelocationKind::Unknown {
            map.add(file, offset, relocation)?;
        }
    }
    Ok(map)
}

impl DebugInfo {
    pub fn read(path: &Path) -> Outcome<Self> {
        let data = std::fs::read(path)?;
        let file = object::File::parse(&*data)?;
        if !file.is_64() || !file.is_little_endian() {
            return Err("its target is not little-endian with 64 bits".into());
        }
        let mut info = Self::default();
        let prefix = usize::from(file.format() == object::BinaryFormat::MachO);
        for symbol in file.symbols().filter(ObjectSymbol::is_global) {
            let symbols = if symbol.is_undefined() {
                &mut info.undefined_symbols
            } else {
                &mut info.defined_symbols
            };
            symbols.extend(symbol.name()?.get(prefix..).map(str::to_owned));
        }
        let sections = gimli::DwarfSections::load(|id| -> Outcome<_> {
            Ok(match file.section_by_name(id.name()) {
                Some(section) => (section.uncompressed_data()?, relocations(&file, &section)?),
                None => (Cow::default(), RelocationMap::default()),
            })
        })?;
        let dwarf = sections.borrow(|(data, relocations)| {
            RelocateReader::new(
                EndianSlice::new(data, LittleEndian),
                Relocations(relocations),
            )
        });
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            let mut walk = Walk {
                unit: unit.unit_ref(&dwarf),
                info: &mut info,
                files: FxHashMap::default(),
            };
            let mut tree = unit.entries_tree(None)?;
            walk.namespace(tree.root()?, "")?;
        }
        info.unsized_types = info
            .types
            .values()
            .filter_map(|ty| info.unsized_target(ty))
            .collect();
        Ok(info)
    }

    /// What `pointer` points to, if it is a wide pointer to a struct.
    fn unsized_target(&self, pointer: &DebugType) -> Option<TypeId> {
        let [address, _] = pointer.members() else {
            return None;
        };
        let Kind::Pointer(target) = self.types.get(&address.ty)?.kind else {
            return None;
        };
        let pointee = ["&mut ", "&", "*const ", "*mut ", "alloc::boxed::Box<"]
            .iter()
            .find_map(|prefix| pointer.name.strip_prefix(prefix))?;
        let rest = pointee.strip_prefix(&self.types.get(&target)?.name)?;
        (rest.is_empty() || rest.starts_with(',')).then_some(target)
    }
}

struct Walk<'a, 'walk> {
    unit: gimli::UnitRef<'walk, Reader<'a>>,
    info: &'walk mut DebugInfo,
    files: FxHashMap<u64, Rc<PathBuf>>,
}

fn number(entry: &Entry, attribute: constants::DwAt) -> Option<u64> {
    entry.attr(attribute)?.udata_value()
}

fn without_arguments(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

fn tag_value(entry: &Entry, attribute: constants::DwAt) -> Outcome<Option<TagValue>> {
    let Some(attribute) = entry.attr(attribute) else {
        return Ok(None);
    };
    let if_unsigned = match attribute.raw_value() {
        AttributeValue::Block(bytes) => u128::from_le_bytes(bytes.to_slice()?[..].try_into()?),
        AttributeValue::Data16(bits) => bits,
        AttributeValue::Sdata(value) => i128::from(value).cast_unsigned(),
        other => other.udata_value().ok_or("a tag is no number")?.into(),
    };
    let if_signed = attribute.sdata_value();
    Ok(Some(TagValue {
        if_unsigned,
        if_signed: if_signed.map_or(if_unsigned.cast_signed(), i128::from),
    }))
}

impl<'a> Walk<'a, '_> {
    fn string(&self, value: AttributeValue<Reader<'a>>) -> Outcome<String> {
        Ok(self.unit.attr_string(value)?.to_string_lossy()?.into())
    }

    fn text(&self, entry: &Entry<'a>, attribute: constants::DwAt) -> Outcome<Option<String>> {
        let value = entry.attr_value(attribute);
        value.map(|value| self.string(value)).transpose()
    }

    fn name(&self, entry: &Entry<'a>) -> Outcome<String> {
        Ok(self.text(entry, constants::DW_AT_name)?.unwrap_or_default())
    }

    fn id(&self, offset: gimli::UnitOffset) -> TypeId {
        TypeId(offset.to_unit_section_offset(&self.unit.header).0)
    }

    fn type_of(&self, entry: &Entry<'a>) -> Outcome<TypeId> {
        match entry.attr_value(constants::DW_AT_type) {
            Some(AttributeValue::UnitRef(offset)) => Ok(self.id(offset)),
            Some(AttributeValue::DebugInfoRef(offset)) => Ok(TypeId(offset.0)),
            _ => Err("an entry has no type".into()),
        }
    }

    fn namespace(&mut self, node: Node<'_, '_, 'a>, prefix: &str) -> Outcome<()> {
        let mut children = node.children();
        while let Some(child) = children.next()? {
            self.item(child, prefix)?;
        }
        Ok(())
    }

    fn item(&mut self, node: Node<'_, '_, 'a>, prefix: &str) -> Outcome<()> {
        let entry = node.entry();
        let name = self.name(entry)?;
        match entry.tag() {
            constants::DW_TAG_namespace => self.namespace(node, &format!("{prefix}{name}::")),
            // One without a name only refers to its declaration.
            constants::DW_TAG_subprogram if !name.is_empty() => self.function(node, prefix, name),
            constants::DW_TAG_variable => {
                let symbol = self.text(entry, constants::DW_AT_linkage_name)?;
                let path = format!("{prefix}{name}");
                self.info.statics.push((path, symbol.unwrap_or(name)));
                Ok(())
            }
            _ => self.ty(node, prefix, &name),
        }
    }

    fn function(&mut self, node: Node<'_, '_, 'a>, prefix: &str, name: String) -> Outcome<()> {
        let entry = node.entry();
        let symbol = self.text(entry, constants::DW_AT_linkage_name)?;
        let mut function = DebugFunction {
            crate_name: prefix.split("::").next().unwrap_or_default().into(),
            symbol: symbol.unwrap_or_else(|| name.clone()),
            name,
            file: self.file(entry)?,
            line: number(entry, constants::DW_AT_decl_line).unwrap_or(0),
            generics: Vec::new(),
        };
        let mut children = node.children();
        while let Some(child) = children.next()? {
            let entry = child.entry();
            if entry.tag() == constants::DW_TAG_template_type_parameter {
                let parameter = (self.name(entry)?.into(), self.type_of(entry)?);
                function.generics.push(parameter);
            }
        }
        let key = without_arguments(&function.name).to_owned();
        self.info.functions.entry(key).or_default().push(function);
        Ok(())
    }

    fn file(&mut self, entry: &Entry<'a>) -> Outcome<Option<Rc<PathBuf>>> {
        let (Some(AttributeValue::FileIndex(index)), Some(lines)) = (
            entry.attr_value(constants::DW_AT_decl_file),
            &self.unit.unit.line_program,
        ) else {
            return Ok(None);
        };
        if !self.files.contains_key(&index) {
            let file = lines.header().file(index).ok_or("a file is missing")?;
            let mut path = PathBuf::new();
            if let Some(directory) = &self.unit.comp_dir {
                path.push(&*directory.to_string_lossy()?);
            }
            for part in file
                .directory(lines.header())
                .into_iter()
                .chain([file.path_name()])
            {
                path.push(self.string(part)?);
            }
            self.files.insert(index, path.into());
        }
        Ok(self.files.get(&index).cloned())
    }

    fn member(&self, entry: &Entry<'a>) -> Outcome<Member> {
        Ok(Member {
            name: self.name(entry)?,
            offset: number(entry, constants::DW_AT_data_member_location).unwrap_or(0),
            align: number(entry, constants::DW_AT_alignment),
            ty: self.type_of(entry)?,
        })
    }

    fn ty(&mut self, node: Node<'_, '_, 'a>, prefix: &str, name: &str) -> Outcome<()> {
        let entry = node.entry();
        let id = self.id(entry.offset());
        let kind = match entry.tag() {
            constants::DW_TAG_base_type => Kind::Primitive,
            constants::DW_TAG_pointer_type => Kind::Pointer(self.type_of(entry)?),
            constants::DW_TAG_subroutine_type => Kind::Function,
            constants::DW_TAG_array_type => Kind::Array(self.type_of(entry)?, 0),
            constants::DW_TAG_structure_type => Kind::Struct(Vec::new()),
            constants::DW_TAG_union_type => Kind::Union(Vec::new()),
            constants::DW_TAG_enumeration_type => Kind::Enum {
                tag: Some(self.member(entry)?),
                variants: Vec::new(),
            },
            _ => return Ok(()),
        };
        let mut ty = DebugType {
            name: format!("{prefix}{name}"),
            size: number(entry, constants::DW_AT_byte_size).unwrap_or(POINTER_BYTES),
            align: number(entry, constants::DW_AT_alignment).unwrap_or(1),
            kind,
            arguments: Vec::new(),
            parsed: OnceCell::new(),
        };
        let mut children = node.children();
        while let Some(child) = children.next()? {
            self.part(child, &mut ty, prefix)?;
        }
        if matches!(
            ty.kind,
            Kind::Struct(_) | Kind::Union(_) | Kind::Enum { .. }
        ) {
            let key = if name.starts_with(TUPLE) {
                TUPLE
            } else {
                without_arguments(name)
            };
            let same_name = self.info.types_by_name.entry(key.into()).or_default();
            same_name.push(id);
        }
        self.info.types.insert(id, ty);
        Ok(())
    }

    /// Adds a child of a type's entry to it.
    fn part(&mut self, node: Node<'_, '_, 'a>, ty: &mut DebugType, prefix: &str) -> Outcome<()> {
        let entry = node.entry();
        match (entry.tag(), &mut ty.kind) {
            (constants::DW_TAG_member, Kind::Struct(members) | Kind::Union(members)) => {
                members.push(self.member(entry)?);
            }
            (constants::DW_TAG_template_type_parameter, _) => {
                ty.arguments.push(self.type_of(entry)?);
            }
            (constants::DW_TAG_subrange_type, Kind::Array(_, count)) => {
                *count = number(entry, constants::DW_AT_count).ok_or("an array has no length")?;
            }
            (constants::DW_TAG_enumerator, Kind::Enum { variants, .. }) => {
                variants.push(DebugVariant {
                    name: self.name(entry)?,
                    tag: tag_value(entry, constants::DW_AT_const_value)?,
                    fields: None,
                });
            }
            (constants::DW_TAG_variant_part, kind) => *kind = self.variants(node)?,
            (constants::DW_TAG_structure_type, _) => {
                // A variant's fields, which no name in MIR stands for.
                self.ty(node, "", "")?;
            }
            (constants::DW_TAG_subprogram, _) => self.item(node, prefix)?,
            _ => {}
        }
        Ok(())
    }

    fn variants(&self, node: Node<'_, '_, 'a>) -> Outcome<Kind> {
        let (mut tag, mut variants) = (None, Vec::new());
        let mut children = node.children();
        while let Some(child) = children.next()? {
            if child.entry().tag() == constants::DW_TAG_member {
                tag = Some(self.member(child.entry())?);
                continue;
            }
            let value = tag_value(child.entry(), constants::DW_AT_discr_value)?;
            let mut members = child.children();
            let member = self.member(members.next()?.ok_or("a variant is empty")?.entry())?;
            variants.push(DebugVariant {
                name: member.name,
                tag: value,
                fields: Some(member.ty),
            });
        }
        Ok(Kind::Enum { tag, variants })
    }
}
