//! Types and paths, as MIR, debug info and symbols spell them.

use std::fmt;
use std::rc::Rc;

/// A type, or another generic argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    Char,
    Int(Int),
    /// Of so many bits.
    Float(u32),
    Str,
    Never,
    Tuple(Rc<[Ty]>),
    /// The element, and the length as an argument.
    Array(Rc<Ty>, Rc<Ty>),
    Slice(Rc<Ty>),
    Pointer(PointerKind, Rc<Ty>),
    FnPointer(Rc<Signature>),
    /// The zero-sized type of one function.
    FnItem(Rc<Signature>, Rc<Path>),
    /// A closure, and the types of what it captures.
    Closure(Rc<Path>, Rc<[Ty]>),
    /// A struct, enum or union.
    Named(Rc<Path>),
    Dyn,
    Lifetime,
    /// A constant argument of the type `usize`, or of a type that is not given.
    Value(u128),
    /// The bits of a constant argument of this other type.
    TypedValue(u128, Rc<Ty>),
    /// A generic parameter that has no argument yet. Constants are named as in `N/#1`.
    Parameter(Rc<str>),
    /// Text that we do not read.
    Other(Rc<str>),
}

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    pub bits: u32,
    pub signed: bool,
    pub pointer_sized: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PointerKind {
    Shared,
    Unique,
    Const,
    Mut,
}

impl PointerKind {
    pub fn is_raw(self) -> bool {
        matches!(self, Self::Const | Self::Mut)
    }
}

/// A function's type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Ty>,
    pub result: Ty,
    /// Whether it has an ABI that is not Rust's own.
    pub is_foreign: bool,
    /// Whether that is not the target's usual one either.
    pub has_other_convention: bool,
    pub is_variadic: bool,
}

impl Signature {
    /// The types of the parameters, and then that of the result.
    pub fn types(&self) -> impl Iterator<Item = &Ty> {
        self.parameters.iter().chain([&self.result])
    }
}

/// An index into the crates of a build. The root is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CrateId(pub usize);

impl CrateId {
    pub const ROOT: Self = Self(0);
}

/// Who wrote a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// This crate's MIR. Its own items lack the crate's name, and others go by a public path,
    /// which may be a re-export.
    Mir(CrateId),
    /// Debug info or a symbol: the path of the definition, from its crate's name on.
    Definition,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Path {
    pub origin: Origin,
    /// Never empty.
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    /// `name::<arguments>`, `{closure#0}`, `promoted[1]`.
    Name(Rc<str>, Vec<Ty>),
    /// `<T>`, `<T as Trait>`, `<impl T>`, `<impl Trait for T>`.
    Impl(Ty, Option<Path>),
}

impl Segment {
    /// Its name; `<impl>` for an implementation.
    pub fn name(&self) -> &str {
        match self {
            Self::Name(name, _) => name,
            Self::Impl(..) => "<impl>",
        }
    }

    /// Whether it has a number that tells it from a namesake in another block, as in `Guard#1`.
    pub fn is_numbered(&self) -> bool {
        self.name().trim_start_matches("r#") != plain_name(self.name())
    }

    pub fn arguments(&self) -> &[Ty] {
        match self {
            Self::Name(_, arguments) => arguments,
            Self::Impl(..) => &[],
        }
    }
}

/// `name` without the `r#` and `#1` that only some spellings have.
pub fn plain_name(name: &str) -> &str {
    let name = name.strip_prefix("r#").unwrap_or(name);
    match name.split_once('#') {
        Some((plain, _)) if !name.starts_with('{') => plain,
        _ => name,
    }
}

/// Whether this names a crate of the standard library.
pub fn is_standard_crate(name: &str) -> bool {
    matches!(name, "core" | "alloc" | "std")
}

impl Path {
    pub fn first(&self) -> &str {
        self.segments[0].name()
    }

    pub fn last(&self) -> &Segment {
        &self.segments[self.segments.len() - 1]
    }

    /// The plain name of the last segment.
    pub fn name(&self) -> &str {
        plain_name(self.last().name())
    }

    /// Its first `length` segments, if there are any.
    pub fn prefix(&self, length: usize) -> Option<Self> {
        (length > 0).then(|| Self {
            origin: self.origin,
            segments: self.segments[..length].to_vec(),
        })
    }

    /// The names alone, joined by `::`.
    pub fn names(&self) -> String {
        let names: Vec<&str> = self.segments.iter().map(Segment::name).collect();
        names.join("::")
    }

    pub fn plain_names(&self) -> Vec<String> {
        let names = self.segments.iter().map(|it| plain_name(it.name()));
        names.map(str::to_owned).collect()
    }

    /// For a path into the standard library, its names after the crate's.
    pub fn in_standard_library(&self) -> Option<String> {
        let names = self.names();
        let (first, rest) = names.split_once("::")?;
        is_standard_crate(first).then(|| rest.to_owned())
    }

    /// Whether any segment has an argument that is not a lifetime.
    pub fn is_generic(&self) -> bool {
        let mut arguments = self.segments.iter().flat_map(Segment::arguments);
        arguments.any(|argument| *argument != Ty::Lifetime)
    }
}

impl Ty {
    pub const USIZE: Self = Self::Int(Int {
        bits: 64,
        signed: false,
        pointer_sized: true,
    });
    pub const BYTE: Self = Self::unsigned(8);

    pub const fn unsigned(bits: u32) -> Self {
        Self::Int(Int {
            bits,
            signed: false,
            pointer_sized: false,
        })
    }

    pub fn unit() -> Self {
        Self::Tuple(Rc::new([]))
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Self::Int(Int { signed: true, .. }))
    }

    /// What a reference or raw pointer points to.
    pub fn pointee(&self) -> Option<&Self> {
        match self {
            Self::Pointer(_, pointee) => Some(pointee),
            _ => None,
        }
    }

    /// The path of a struct, enum or union.
    pub fn named(&self) -> Option<&Path> {
        match self {
            Self::Named(path) => Some(path),
            _ => None,
        }
    }

    /// What a `Box` with the global allocator holds.
    pub fn boxed(&self) -> Option<&Self> {
        let Self::Named(path) = self else { return None };
        match path.last().arguments() {
            [boxed] if path.name() == "Box" && path.in_standard_library()? == "boxed::Box" => {
                Some(boxed)
            }
            _ => None,
        }
    }
}

fn write_list(f: &mut fmt::Formatter<'_>, open: &str, items: &[Ty], close: &str) -> fmt::Result {
    let items: Vec<String> = items.iter().map(Ty::to_string).collect();
    write!(f, "{open}{}{close}", items.join(", "))
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Char => f.write_str("char"),
            Self::Int(int) => {
                f.write_str(if int.signed { "i" } else { "u" })?;
                if int.pointer_sized {
                    f.write_str("size")
                } else {
                    write!(f, "{}", int.bits)
                }
            }
            Self::Float(bits) => write!(f, "f{bits}"),
            Self::Str => f.write_str("str"),
            Self::Never => f.write_str("!"),
            Self::Tuple(fields) => write_list(f, "(", fields, ")"),
            Self::Array(element, length) => write!(f, "[{element}; {length}]"),
            Self::Slice(element) => write!(f, "[{element}]"),
            Self::Pointer(PointerKind::Shared, pointee) => write!(f, "&{pointee}"),
            Self::Pointer(PointerKind::Unique, pointee) => write!(f, "&mut {pointee}"),
            Self::Pointer(PointerKind::Const, pointee) => write!(f, "*const {pointee}"),
            Self::Pointer(PointerKind::Mut, pointee) => write!(f, "*mut {pointee}"),
            Self::FnPointer(signature) => {
                write_list(f, "fn(", &signature.parameters, ")")?;
                write!(f, " -> {}", signature.result)
            }
            Self::Closure(..) => f.write_str("{closure}"),
            Self::FnItem(_, path) | Self::Named(path) => write!(f, "{path}"),
            Self::Dyn => f.write_str("dyn _"),
            Self::Lifetime => f.write_str("'_"),
            Self::Value(bits) | Self::TypedValue(bits, _) => write!(f, "{bits}"),
            Self::Parameter(text) | Self::Other(text) => f.write_str(text),
        }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, segment) in self.segments.iter().enumerate() {
            if position > 0 {
                f.write_str("::")?;
            }
            match segment {
                Segment::Name(name, arguments) if arguments.is_empty() => f.write_str(name)?,
                Segment::Name(name, arguments) => {
                    write_list(f, &format!("{name}<"), arguments, ">")?;
                }
                Segment::Impl(ty, None) => write!(f, "<{ty}>")?,
                Segment::Impl(ty, Some(implemented)) => write!(f, "<{ty} as {implemented}>")?,
            }
        }
        Ok(())
    }
}
