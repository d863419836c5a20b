//! Collecting the types and functions that the object's DWARF describes.

use std::cell::OnceCell;

use keq_dwarf::{Node, Symbols};
use keq_ir::POINTER_BYTES;

use super::info::{
    DebugFunction, DebugInfo, DebugType, DebugVariant, Kind, Member, TUPLE, TagValue, TypeId,
};

type Outcome<T> = Result<T, keq_dwarf::Error>;

impl DebugInfo {
    pub fn read(object: &[u8]) -> Outcome<Self> {
        let dwarf = keq_dwarf::DebugInfo::read(object, |_| false)?;
        let mut walk = Walk {
            dwarf: &dwarf,
            info: Self::default(),
        };
        for unit in dwarf.units() {
            walk.namespace(unit, "")?;
        }
        let mut info = walk.info;
        info.symbols = Symbols::read(object)?;
        let types = info.types.values();
        info.unsized_types = types.filter_map(|ty| info.unsized_target(ty)).collect();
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

struct Walk<'a> {
    dwarf: &'a keq_dwarf::DebugInfo,
    info: DebugInfo,
}

fn without_arguments(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

fn type_of(node: &Node) -> Outcome<TypeId> {
    Ok(node.ty.ok_or("an entry has no type")?)
}

fn symbol(node: &Node) -> String {
    node.symbol.as_ref().unwrap_or(&node.name).clone()
}

fn tag_value(node: &Node) -> Option<TagValue> {
    node.value.map(|if_unsigned| TagValue {
        if_unsigned,
        if_signed: (node.signed_tag).map_or(if_unsigned.cast_signed(), i128::from),
    })
}

fn member(node: &Node) -> Outcome<Member> {
    Ok(Member {
        name: node.name.clone(),
        offset: node.offset,
        align: node.align,
        ty: type_of(node)?,
    })
}

impl Walk<'_> {
    /// `prefix` is the namespace's path, with `::` at its end.
    fn namespace(&mut self, namespace: &Node, prefix: &str) -> Outcome<()> {
        for node in self.dwarf.parts(namespace) {
            let path = || format!("{prefix}{}", node.name);
            match node.tag {
                gimli::DW_TAG_namespace => {
                    self.info.namespaces.insert(path());
                    self.namespace(node, &(path() + "::"))?;
                }
                // One without a name only refers to its declaration.
                gimli::DW_TAG_subprogram if node.name.is_empty() => {}
                gimli::DW_TAG_subprogram => self.function(node, prefix, false)?,
                gimli::DW_TAG_variable => self.info.statics.push((path(), symbol(node))),
                _ => self.ty(node, Some(prefix))?,
            }
        }
        Ok(())
    }

    fn function(&mut self, node: &Node, prefix: &str, is_member: bool) -> Outcome<()> {
        let generics = (self.dwarf).children(node, gimli::DW_TAG_template_type_parameter);
        let generics = generics.map(|it| Ok((it.name.as_str().into(), type_of(it)?)));
        let name = without_arguments(&node.name);
        let function = DebugFunction {
            place: format!("{prefix}{name}"),
            is_member,
            symbol: symbol(node),
            span: node.span.clone(),
            generics: generics.collect::<Outcome<_>>()?,
            parsed: OnceCell::new(),
        };
        let namesakes = self.info.functions.entry(name.to_owned()).or_default();
        namesakes.push(function);
        Ok(())
    }

    /// The struct that lists a variant's fields has no `prefix`, and no name in MIR stands for it.
    fn ty(&mut self, node: &Node, prefix: Option<&str>) -> Outcome<()> {
        let Some(kind) = self.kind(node)? else {
            return Ok(());
        };
        let children = |tag| self.dwarf.children(node, tag);
        let arguments = children(gimli::DW_TAG_template_type_parameter).map(type_of);
        let ty = DebugType {
            name: prefix.map_or(String::new(), |prefix| format!("{prefix}{}", node.name)),
            size: node.size.unwrap_or(POINTER_BYTES),
            align: node.align.unwrap_or(1),
            kind,
            arguments: arguments.collect::<Outcome<_>>()?,
            parsed: OnceCell::new(),
        };
        if let (Some(prefix), Kind::Struct(_) | Kind::Union(_) | Kind::Enum { .. }) =
            (prefix, &ty.kind)
        {
            let key = match node.name.starts_with(TUPLE) {
                true => TUPLE,
                false => without_arguments(&node.name),
            };
            let namesakes = self.info.types_by_name.entry(key.into()).or_default();
            namesakes.push(node.id);
            for part in self.dwarf.parts(node) {
                match part.tag {
                    gimli::DW_TAG_structure_type => self.ty(part, None)?,
                    gimli::DW_TAG_subprogram => self.function(part, prefix, true)?,
                    _ => {}
                }
            }
        }
        self.info.types.insert(node.id, ty);
        Ok(())
    }

    fn kind(&self, node: &Node) -> Outcome<Option<Kind>> {
        let children = |tag| self.dwarf.children(node, tag);
        let members = || {
            children(gimli::DW_TAG_member)
                .map(member)
                .collect::<Outcome<_>>()
        };
        Ok(Some(match node.tag {
            gimli::DW_TAG_base_type => Kind::Primitive,
            gimli::DW_TAG_pointer_type => Kind::Pointer(type_of(node)?),
            gimli::DW_TAG_subroutine_type => Kind::Function,
            gimli::DW_TAG_array_type => {
                let count = children(gimli::DW_TAG_subrange_type).find_map(|it| it.value);
                let count = count.ok_or("an array has no length")?;
                Kind::Array(type_of(node)?, count.try_into()?)
            }
            gimli::DW_TAG_structure_type => match children(gimli::DW_TAG_variant_part).next() {
                Some(part) => self.variants(part)?,
                None => Kind::Struct(members()?),
            },
            gimli::DW_TAG_union_type => Kind::Union(members()?),
            gimli::DW_TAG_enumeration_type => Kind::Enum {
                tag: Some(member(node)?),
                variants: (children(gimli::DW_TAG_enumerator))
                    .map(|enumerator| DebugVariant {
                        name: enumerator.name.clone(),
                        tag: tag_value(enumerator),
                        fields: None,
                    })
                    .collect(),
            },
            _ => return Ok(None),
        }))
    }

    fn variants(&self, part: &Node) -> Outcome<Kind> {
        let first_member = |node| self.dwarf.children(node, gimli::DW_TAG_member).next();
        let variant = |variant| {
            let member = first_member(variant).ok_or("a variant is empty")?;
            Ok(DebugVariant {
                name: member.name.clone(),
                tag: tag_value(variant),
                fields: Some(type_of(member)?),
            })
        };
        let variants = self.dwarf.children(part, gimli::DW_TAG_variant);
        Ok(Kind::Enum {
            tag: first_member(part).map(member).transpose()?,
            variants: variants.map(variant).collect::<Outcome<_>>()?,
        })
    }
}
