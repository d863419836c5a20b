//! Reading types and paths. One grammar covers MIR, debug info and demangled symbols.

use std::rc::Rc;

use super::cursor::Cursor;
use super::ty::{Int, Origin, Path, PointerKind, Segment, Signature, Ty, is_standard_crate};

/// The argument of each generic parameter, by its name.
pub type Arguments = Vec<(Rc<str>, Ty)>;

/// What can follow a type.
const ENDS: &[&str] = &[",", ";", " = ", " as ", " for ", " {", " (", " upvar_tys="];

/// Of types, paths and places. Every later pass may recurse so far.
const MOST_NESTING: usize = 256;

/// How to read the names in a text.
#[derive(Clone, Copy)]
pub struct Dialect<'a> {
    origin: Origin,
    /// Put in place of generic parameters.
    arguments: &'a [(Rc<str>, Ty)],
    /// How many constructs the text lies within.
    nesting: usize,
}

impl<'a> Dialect<'a> {
    /// For text without generic parameters.
    pub fn of(origin: Origin) -> Self {
        Self::with(origin, &[])
    }

    pub fn with(origin: Origin, arguments: &'a [(Rc<str>, Ty)]) -> Self {
        Self {
            origin,
            arguments,
            nesting: 0,
        }
    }

    /// For the parts of a construct, unless they lie too deep to be read.
    pub(super) fn inner(self) -> Option<Self> {
        let nesting = self.nesting + 1;
        (nesting <= MOST_NESTING).then_some(Self { nesting, ..self })
    }

    /// All of `text` as a type.
    pub fn whole_type(self, text: &str) -> Ty {
        let mut cursor = Cursor(text);
        let ty = self.ty(&mut cursor);
        if cursor.is_empty() {
            ty
        } else {
            Ty::Other(text.into())
        }
    }

    /// All of `text` as a path.
    pub fn whole_path(self, text: &str) -> Option<Path> {
        let mut cursor = Cursor(text);
        self.path(&mut cursor).filter(|_| cursor.is_empty())
    }

    pub(super) fn ty(self, cursor: &mut Cursor) -> Ty {
        self.ty_within(cursor, 0)
    }

    /// `signatures` counts those whose result this type is.
    fn ty_within(self, cursor: &mut Cursor, signatures: usize) -> Ty {
        let start = *cursor;
        let ends = |rest: Cursor| {
            rest.is_empty()
                || rest.0.starts_with([')', ']', '}', '>'])
                || rest.at(" }")
                || rest.at(" from (")
                || ENDS.iter().any(|end| rest.at(end))
        };
        match self.inner().and_then(|it| it.known_ty(cursor, signatures)) {
            Some(ty) if ends(*cursor) => ty,
            _ => {
                *cursor = start;
                Ty::Other(cursor.take_balanced(ENDS).into())
            }
        }
    }

    fn known_ty(self, cursor: &mut Cursor, signatures: usize) -> Option<Ty> {
        let pointer = |kind, cursor: &mut Cursor| {
            Some(Ty::Pointer(kind, self.ty_within(cursor, signatures).into()))
        };
        if cursor.eat("!") {
            Some(Ty::Never)
        } else if cursor.eat("(dyn ") {
            cursor.take_balanced(&[]);
            cursor.expect(")").map(|()| Ty::Dyn)
        } else if cursor.eat("dyn ") {
            cursor.take_balanced(ENDS);
            Some(Ty::Dyn)
        } else if cursor.eat("(") {
            Some(Ty::Tuple(self.types(cursor, ")")?.into()))
        } else if cursor.eat("[") {
            let element = self.ty(cursor).into();
            let ty = if cursor.eat("; ") {
                Ty::Array(element, self.ty(cursor).into())
            } else {
                Ty::Slice(element)
            };
            cursor.expect("]").map(|()| ty)
        } else if cursor.eat("&") {
            skip_lifetime(cursor);
            if cursor.eat("mut ") {
                pointer(PointerKind::Unique, cursor)
            } else {
                pointer(PointerKind::Shared, cursor)
            }
        } else if cursor.eat("*const ") {
            pointer(PointerKind::Const, cursor)
        } else if cursor.eat("*mut ") {
            pointer(PointerKind::Mut, cursor)
        } else if cursor.at("'") {
            // A `char` argument is closed by a second quote.
            let text = cursor.take_balanced(ENDS);
            (!text.ends_with('\'')).then_some(Ty::Lifetime)
        } else if ["fn(", "for<", "unsafe ", "extern "]
            .iter()
            .any(|start| cursor.at(start))
        {
            self.function(cursor, signatures)
        } else if cursor.eat("{") {
            self.closure(cursor)
        } else if cursor.eat("ValTree(Leaf(") {
            let bits = cursor.number()?;
            cursor.expect("): ")?;
            let value = match self.ty(cursor) {
                Ty::USIZE => Ty::Value(bits),
                ty => Ty::TypedValue(bits, ty.into()),
            };
            cursor.expect(")").map(|()| value)
        } else if cursor.0.starts_with(|c: char| c.is_ascii_digit()) {
            cursor.number().map(Ty::Value)
        } else if cursor.at("impl ") {
            self.argument(cursor.take_balanced(ENDS))
        } else {
            self.named(cursor)
        }
    }

    fn types(self, cursor: &mut Cursor, close: &str) -> Option<Vec<Ty>> {
        cursor.list(close, |cursor| {
            (!cursor.is_empty()).then(|| self.ty(cursor))
        })
    }

    fn argument(self, name: &str) -> Option<Ty> {
        let found = self.arguments.iter().find(|(known, _)| **known == *name);
        found.map(|(_, ty)| ty.clone())
    }

    /// A constant parameter such as `N/#1`, if one comes next.
    pub(super) fn constant_parameter(self, cursor: &mut Cursor) -> Option<Ty> {
        let mut rest = *cursor;
        rest.word()?;
        rest.expect("/#")?;
        rest.number::<u32>()?;
        let name = &cursor.0[..cursor.0.len() - rest.0.len()];
        *cursor = rest;
        Some(self.argument(name).unwrap_or(Ty::Parameter(name.into())))
    }

    fn named(self, cursor: &mut Cursor) -> Option<Ty> {
        if let Some(parameter) = self.constant_parameter(cursor) {
            return Some(parameter);
        }
        let mut path = self.path(cursor)?;
        // MIR leaves out this default, and debug info has many types that differ only in it.
        if let [Segment::Name(first, _), .., Segment::Name(name, arguments)] =
            &mut path.segments[..]
            && is_standard_crate(first)
            && (&**name, arguments.len()) == ("ControlFlow", 1)
        {
            arguments.push(Ty::unit());
        }
        match &path.segments[..] {
            [Segment::Name(name, arguments)] if arguments.is_empty() => {
                if let Some(ty) = self.argument(name).or_else(|| primitive(name)) {
                    return Some(ty);
                }
            }
            // An associated type.
            [Segment::Impl(_, Some(_)), _] => return None,
            _ => {}
        }
        Some(Ty::Named(path.into()))
    }

    fn function(self, cursor: &mut Cursor, enclosing: usize) -> Option<Ty> {
        if cursor.eat("for<") {
            cursor.take_balanced(&[]);
            cursor.expect("> ")?;
        }
        cursor.eat("unsafe ");
        let abi = match cursor.eat("extern \"") {
            true => cursor.take_until("\" ")?.trim_end_matches("-unwind"),
            false => "rust-call",
        };
        let is_foreign = abi != "rust-call";
        let has_other_convention = is_foreign
            && !matches!(
                abi,
                "C" | "system" | "cdecl" | "sysv64" | "unadjusted" | "rust-cold"
            );
        cursor.expect("fn(")?;
        let is_variadic = is_foreign && { *cursor }.take_balanced(&[]).ends_with("...");
        let parameters = self.types(cursor, ")")?;
        let result = if cursor.eat(" -> ") {
            self.ty_within(cursor, enclosing + 1)
        } else {
            Ty::unit()
        };
        let signature = Rc::new(Signature {
            parameters,
            result,
            is_foreign,
            has_other_convention,
            is_variadic,
        });
        // In `fn() -> fn() {name}` the name is the outer function's.
        let (mut rest, mut names) = (*cursor, 0);
        while rest.eat(" {") && !rest.take_balanced(&[]).is_empty() && rest.eat("}") {
            names += 1;
        }
        if names <= enclosing {
            return Some(Ty::FnPointer(signature));
        }
        cursor.expect(" {")?;
        let path = self.path(cursor)?;
        cursor.expect("}")?;
        Some(Ty::FnItem(signature, path.into()))
    }

    fn closure(self, cursor: &mut Cursor) -> Option<Ty> {
        let path = self.path(cursor)?;
        cursor.expect(" closure_kind_ty=")?;
        cursor.take_balanced(&[" upvar_tys="]);
        cursor.expect(" upvar_tys=(")?;
        let captures = self.types(cursor, ")")?;
        cursor.expect("}")?;
        Some(Ty::Closure(path.into(), captures.into()))
    }

    pub(super) fn path(self, cursor: &mut Cursor) -> Option<Path> {
        let mut segments = Vec::new();
        loop {
            segments.push(if cursor.eat("<") {
                self.inner()?.implementation(cursor, segments.is_empty())?
            } else {
                self.name(cursor)?
            });
            if !cursor.eat("::") {
                return Some(Path {
                    origin: self.origin,
                    segments,
                });
            }
        }
    }

    fn name(self, cursor: &mut Cursor) -> Option<Segment> {
        let start = cursor.0;
        if cursor.eat("{") {
            cursor.take_until("}")?;
        } else if cursor.word()? == "promoted" && cursor.eat("[") {
            cursor.take_until("]")?;
        }
        let name = start[..start.len() - cursor.0.len()].into();
        let has_arguments = cursor.eat("<") || !precedes_impl(*cursor) && cursor.eat("::<");
        let arguments = if has_arguments {
            self.types(cursor, ">")?
        } else {
            Vec::new()
        };
        Some(Segment::Name(name, arguments))
    }

    fn implementation(self, cursor: &mut Cursor, is_first: bool) -> Option<Segment> {
        let mut ahead = *cursor;
        ahead.take_balanced(&[" as ", " for "]);
        // In `<impl Fn() as Fn<()>>`, `impl` begins the name of a parameter.
        let is_block = !(is_first && ahead.at(" as ")) && cursor.eat("impl ");
        let mut implemented = None;
        if is_block && ahead.at(" for ") {
            implemented = Some(self.path(cursor)?);
            cursor.expect(" for ")?;
        }
        let ty = self.ty(cursor);
        if cursor.eat(" as ") {
            implemented = Some(self.path(cursor)?);
        }
        cursor.expect(">")?;
        Some(Segment::Impl(ty, implemented))
    }
}

/// Tells `::<impl T>::name` from a list of arguments.
fn precedes_impl(mut cursor: Cursor) -> bool {
    cursor.eat("::<impl ") && !cursor.take_balanced(&[]).is_empty() && cursor.at(">::")
}

pub(super) fn skip_lifetime(cursor: &mut Cursor) {
    if cursor.at("'") {
        cursor.take_balanced(&[" "]);
        cursor.eat(" ");
    }
}

fn primitive(name: &str) -> Option<Ty> {
    Some(match name {
        "bool" => Ty::Bool,
        "char" => Ty::Char,
        "str" => Ty::Str,
        "f32" => Ty::Float(32),
        "f64" => Ty::Float(64),
        "_" => Ty::Other(name.into()),
        _ => {
            let width = name.strip_prefix(['i', 'u'])?;
            let bits = match width {
                "size" => 64,
                "8" | "16" | "32" | "64" | "128" => width.parse().ok()?,
                _ => return None,
            };
            Ty::Int(Int {
                bits,
                signed: name.starts_with('i'),
                pointer_sized: width == "size",
            })
        }
    })
}

#[cfg(test)]
mod tests {
    use super::{Dialect, Origin, Ty};

    fn read(text: &str) -> Ty {
        Dialect::of(Origin::Definition).whole_type(text)
    }

    #[test]
    fn reads_verbose_types() {
        let text = "&'{erased} mut [(u8, *const isize); ValTree(Leaf(0x000000000000000a): usize)]";
        assert_eq!(read(text).to_string(), "&mut [(u8, *const isize); 10]");
    }

    #[test]
    fn what_lies_too_deep_is_kept_as_text() {
        let references = "&".repeat(100_000) + "u8";
        let ty = read(&references);
        let innermost = std::iter::successors(Some(&ty), |it| it.pointee())
            .enumerate()
            .last();
        assert!(matches!(
            innermost,
            Some((super::MOST_NESTING, Ty::Other(_)))
        ));
    }

    #[test]
    fn a_name_belongs_to_the_outer_signature() {
        let Ty::FnItem(signature, path) = read("fn(u8) -> fn(u8) -> u8 {m::<impl u8>::pick}")
        else {
            panic!("not a function item");
        };
        assert!(matches!(signature.result, Ty::FnPointer(_)));
        assert_eq!(path.to_string(), "m::<u8>::pick");
    }

    #[test]
    fn an_unknown_argument_does_not_spoil_its_neighbours() {
        let Ty::Named(path) = read("a::B<<T as Tr>::Out, u32 is 1.., bool>") else {
            panic!("not a named type");
        };
        assert!(matches!(
            path.last().arguments(),
            [Ty::Other(_), Ty::Other(_), Ty::Bool]
        ));
    }
}
