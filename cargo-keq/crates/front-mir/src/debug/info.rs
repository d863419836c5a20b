//! The types, functions and symbols of the root's object file.

use std::cell::OnceCell;
use std::rc::Rc;

use keq_dwarf::Symbols;
use keq_ir::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::parse_type::Dialect;
use crate::syntax::ty::{Origin, Path, Ty};
use crate::{Result, refuse};

pub type TypeId = keq_dwarf::NodeId;

#[derive(Debug, Default)]
pub struct DebugInfo {
    pub(super) types: FxHashMap<TypeId, DebugType>,
    /// By their last name, without arguments. Tuples are under [`TUPLE`].
    pub(super) types_by_name: FxHashMap<String, Vec<TypeId>>,
    /// The structs whose pointers carry a length or a table of methods.
    pub(super) unsized_types: Vec<TypeId>,
    /// By their last name, without arguments. Inlined ones are included.
    pub(super) functions: FxHashMap<String, Vec<DebugFunction>>,
    /// The path and linker symbol of each of the root's statics.
    pub statics: Vec<(String, String)>,
    /// The paths of the modules and functions that hold any of these.
    pub namespaces: FxHashSet<String>,
    pub symbols: Symbols,
}

pub const TUPLE: &str = "(";

#[derive(Debug)]
pub struct DebugType {
    /// With its path and arguments.
    pub name: String,
    pub size: u64,
    pub align: u64,
    pub kind: Kind,
    /// Its type arguments.
    pub arguments: Vec<TypeId>,
    pub(super) parsed: OnceCell<Ty>,
}

#[derive(Debug)]
pub enum Kind {
    Primitive,
    /// A thin pointer of any sort, a `Box` included.
    Pointer(TypeId),
    /// What a function pointer points to.
    Function,
    Array(TypeId, u64),
    Struct(Vec<Member>),
    Union(Vec<Member>),
    Enum {
        tag: Option<Member>,
        variants: Vec<DebugVariant>,
    },
}

#[derive(Debug)]
pub struct Member {
    pub name: String,
    pub offset: u64,
    pub align: Option<u64>,
    pub ty: TypeId,
}

#[derive(Debug)]
pub struct DebugVariant {
    pub name: String,
    pub tag: Option<TagValue>,
    /// The struct that lists its fields.
    pub fields: Option<TypeId>,
}

/// A number in the debug info, whose meaning depends on whether its type is signed.
#[derive(Clone, Copy, Debug)]
pub struct TagValue {
    pub if_unsigned: u128,
    pub if_signed: i128,
}

#[derive(Debug)]
pub struct DebugFunction {
    /// Its path from its crate's name on, without arguments.
    pub place: String,
    /// Whether it is listed within its type. That is then not in [`Self::place`].
    pub is_member: bool,
    pub symbol: String,
    pub span: Option<Span>,
    /// Its type parameters, those of its `impl` first.
    pub generics: Vec<(Rc<str>, TypeId)>,
    pub(super) parsed: OnceCell<Option<Path>>,
}

/// The path in a mangled symbol.
pub fn symbol_path(symbol: &str) -> Option<Path> {
    let demangled = rustc_demangle::try_demangle(symbol).ok()?;
    Dialect::of(Origin::Definition).whole_path(&format!("{demangled:#}"))
}

impl DebugFunction {
    /// The crate that defines it.
    pub fn crate_name(&self) -> &str {
        self.place.split("::").next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.place.rsplit("::").next().unwrap_or_default()
    }

    /// The path in its symbol, unless the user chose that.
    pub fn path(&self) -> Option<&Path> {
        let parse = || symbol_path(&self.symbol);
        self.parsed.get_or_init(parse).as_ref()
    }
}

impl DebugType {
    /// Its name as a type.
    pub fn ty(&self) -> &Ty {
        let parse = || Dialect::of(Origin::Definition).whole_type(&self.name);
        self.parsed.get_or_init(parse)
    }

    /// Whether it is the type of this name in `core`, whose private modules change between releases.
    pub fn is_core(&self, name: &str) -> bool {
        let path = self.name.split('<').next().unwrap_or_default();
        path.starts_with("core::") && path.rsplit("::").next() == Some(name)
    }

    /// Whether rustc has left out its members, as for a type that holds another instance of itself.
    pub fn is_hollow(&self) -> bool {
        matches!(&self.kind, Kind::Struct(members) | Kind::Union(members) if members.is_empty())
            && self.size > 0
    }

    /// The fields of a struct or union.
    pub fn members(&self) -> &[Member] {
        match &self.kind {
            Kind::Struct(members) | Kind::Union(members) => members,
            _ => &[],
        }
    }
}

impl DebugInfo {
    pub fn get(&self, id: TypeId) -> Result<&DebugType> {
        match self.types.get(&id) {
            Some(ty) => Ok(ty),
            None => refuse("a type whose debug info is of an unknown kind"),
        }
    }

    pub fn types_named(&self, name: &str) -> impl Iterator<Item = (TypeId, &DebugType)> {
        let ids = self.types_by_name.get(name).into_iter().flatten();
        ids.map(|id| (*id, &self.types[id]))
    }

    /// Whether a struct, enum or union is defined at this path.
    pub fn has_type(&self, names: &[String]) -> bool {
        let (path, last) = (names.join("::"), names.last().map_or("", String::as_str));
        (self.types_named(last)).any(|(_, ty)| ty.name.split('<').next() == Some(&path))
    }

    pub fn functions_named(&self, name: &str) -> &[DebugFunction] {
        self.functions.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn function_with_symbol(&self, symbol: &str) -> Option<&DebugFunction> {
        let mut functions = self.functions.values().flatten();
        functions.find(|function| function.symbol == symbol)
    }

    /// The fields of a variant.
    pub fn variant_members(&self, variant: &DebugVariant) -> Result<&[Member]> {
        let fields = variant.fields.map(|id| self.get(id)).transpose()?;
        Ok(fields.map_or(&[], DebugType::members))
    }

    /// The offset of the field that these names lead to.
    pub fn offset_of(&self, mut id: TypeId, names: &[&str]) -> Result<u64> {
        let mut offset = 0;
        for name in names {
            let ty = self.get(id)?;
            let Some(member) = ty.members().iter().find(|member| member.name == *name) else {
                return refuse(format_args!("a `{}` without a field `{name}`", ty.name));
            };
            offset += member.offset;
            id = member.ty;
        }
        Ok(offset)
    }
}
