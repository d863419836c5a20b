//! Function pointers, and pointers to closures.
//!
//! Debug information says what a `dyn Fn` takes only in its name. So pointers and primitives are made
//! from that, and any other type is looked up by its full path.

use std::mem::{replace, take};
use std::sync::Arc;

use keq_dwarf::Node;
use keq_ir::{Callback, Dispatch, Extent, POINTER_BYTES, PointerType, Prototype, Type, TypeKind};

use super::{Types, byte, names, opaque};

const TRAITS: [&str; 3] = ["core", "ops", "function"];
/// What a table of methods begins with: no destructor, and a state of no size and any alignment.
const HEADER: [u64; 3] = [0, 0, 1];

/// The parts of a list of types, which `separator` stands between.
fn split<'n>(list: &'n str, separator: &str) -> Vec<&'n str> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
    for (at, character) in list.char_indices() {
        match character {
            '<' | '(' | '[' => depth += 1,
            '>' if list[..at].ends_with('-') => {}
            '>' | ')' | ']' => depth -= 1,
            _ if depth == 0 && at >= start && list[at..].starts_with(separator) => {
                parts.push(&list[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.extend(Some(&list[start..]).filter(|it| !it.is_empty()));
    parts
}

fn between<'n>(name: &'n str, start: &str, end: &str) -> Option<&'n str> {
    name.strip_prefix(start)?.strip_suffix(end)
}

/// The names of the parameters and then the result of a `dyn Fn` or its kin.
fn prototype_of(object: &str) -> Option<Vec<&str>> {
    let bounds = between(object, "(", ")")
        .unwrap_or(object)
        .strip_prefix("dyn ")?;
    let own = split(bounds, " + ")
        .first()?
        .strip_prefix(&TRAITS.join("::"))?;
    let arguments = ["::Fn<", "::FnMut<", "::FnOnce<"]
        .iter()
        .find_map(|it| between(own, it, ">"))?;
    let [parameters, result] = split(arguments, ", ")[..] else {
        return None;
    };
    let mut all = split(between(parameters, "(", ")")?, ", ");
    all.push(result.strip_prefix("Output=")?);
    Some(all)
}

fn primitive(name: &str) -> Option<(u64, TypeKind)> {
    let integer = |signed, bits| {
        let size = match bits {
            "size" => POINTER_BYTES,
            "8" | "16" | "32" | "64" | "128" => bits.parse::<u64>().ok()? / 8,
            _ => return None,
        };
        Some((size, TypeKind::Integer { signed }))
    };
    match name {
        "()" | "core::ffi::c_void" => Some((0, TypeKind::Void)),
        "bool" => Some((1, TypeKind::Bool)),
        "char" => Some((4, TypeKind::Char)),
        "f32" => Some((4, TypeKind::Float)),
        "f64" => Some((8, TypeKind::Float)),
        _ => match name.split_at_checked(1)? {
            (sign @ ("i" | "u"), bits) => integer(sign == "i", bits),
            _ => None,
        },
    }
}

/// Each raw `void *` that is beside a callback which takes one is its user data, and any address.
pub fn mark_user_data<'t>(types: impl IntoIterator<Item = &'t mut Arc<Type>>) {
    let is_untyped = |ty: &Type| matches!(&ty.kind, TypeKind::Pointer(it) if it.extent == Extent::Unknown && it.target.kind == TypeKind::Void);
    let types = Vec::from_iter(types);
    let is_taken = types.iter().any(|ty| {
        matches!(&ty.kind, TypeKind::Callback(it) if it.prototype.parameters.iter().any(|it| is_untyped(it)))
    });
    for ty in types.into_iter().filter(|ty| is_taken && is_untyped(ty)) {
        if let TypeKind::Pointer(pointer) = &mut Arc::make_mut(ty).kind {
            pointer.extent = Extent::Unfollowed;
        }
    }
}

impl<'a> Types<'a> {
    pub(super) fn function_pointer(
        &mut self,
        node: &'a Node,
        function: &'a Node,
    ) -> Result<TypeKind, String> {
        let name = node.name.strip_prefix("unsafe ").unwrap_or(&node.name);
        let is_c = ["extern \"C\" fn(", "extern \"C-unwind\" fn("]
            .iter()
            .any(|it| name.starts_with(it));
        let arguments = split(name, " -> ")[0];
        if node.size == Some(0) || !(is_c || name.starts_with("fn(")) || arguments.ends_with("...)")
        {
            return Ok(opaque(
                "a function, or a pointer to one with `...` or another convention",
            ));
        }
        self.callback(Dispatch::Direct { is_c }, |types| {
            let info = types.info;
            let parameters = info.children(function, gimli::DW_TAG_formal_parameter);
            let each = parameters.map(|it| types.describe(types.inner(it)?));
            let mut all = each.collect::<Result<Vec<_>, _>>()?;
            all.push(match info.type_of(function) {
                Some(result) => types.describe(result)?,
                None => types.named("()")?,
            });
            Ok(all)
        })
    }

    /// A pointer that has a table of methods.
    pub(super) fn trait_object(&mut self, node: &'a Node) -> Result<TypeKind, String> {
        let (state, table) = (self.member(node, "pointer"), self.member(node, "vtable"));
        let is_known = |&(state, table): &(&Node, &Node)| {
            (state.offset, table.offset) == (0, POINTER_BYTES) && !node.name.starts_with('*')
        };
        let found = prototype_of(names::pointee(&node.name)).zip(state.zip(table).filter(is_known));
        let Some((names, (_, table))) = found else {
            return Ok(opaque("a pointer to a trait object"));
        };
        let mut words = Vec::from(HEADER.map(Some));
        words.resize(self.count(self.inner(self.inner(table)?)?)? as usize, None);
        self.callback(Dispatch::Table(words), |types| {
            names.iter().map(|name| types.named(name)).collect()
        })
    }

    /// `describe` gives the parameters and then the result. A struct that its own callback takes does
    /// not hold itself, so they are described afresh.
    fn callback(
        &mut self,
        dispatch: Dispatch,
        describe: impl FnOnce(&mut Self) -> Result<Vec<Arc<Type>>, String>,
    ) -> Result<TypeKind, String> {
        if replace(&mut self.is_in_prototype, true) {
            return Ok(opaque("a callback that a callback is passed"));
        }
        let outer = (take(&mut self.open), take(&mut self.described));
        let all = describe(self);
        ((self.open, self.described), self.is_in_prototype) = (outer, false);
        let mut parameters = all?;
        let result = parameters.pop().expect("there is a result");
        if result.name == "!" {
            return Ok(opaque("a callback that does not return"));
        }
        Ok(TypeKind::Callback(Callback {
            prototype: Arc::new(Prototype { parameters, result }),
            dispatch,
            optional: false,
        }))
    }

    /// The type with this full name.
    fn named(&mut self, name: &str) -> Result<Arc<Type>, String> {
        let made = |size: u64, align: u64, kind| {
            Ok(Arc::new(Type::new(
                names::without_paths(name),
                size,
                align.max(1),
                kind,
            )))
        };
        if let Some((size, kind)) = primitive(name) {
            return made(size, size, kind);
        } else if let Some((size, pointer)) = self.named_pointer(name)? {
            return made(size, POINTER_BYTES, TypeKind::Pointer(pointer));
        } else if let Some(array) = between(name, "[", "]")
            && let [element, count] = split(array, "; ")[..]
            && let Ok(count) = count.parse::<u64>()
        {
            let element = self.named(element)?;
            return made(
                element.size * count,
                element.align,
                TypeKind::Array { element, count },
            );
        }
        match self.declarations(name)[..] {
            [only] => self.describe(only),
            _ => made(
                0,
                1,
                opaque("a type that debug information does not describe once"),
            ),
        }
    }

    fn named_pointer(&mut self, name: &str) -> Result<Option<(u64, PointerType)>, String> {
        let payload = between(name, "core::option::Option<&", ">").map(|it| format!("&{it}"));
        let own = payload.as_deref().unwrap_or(name);
        let mut forms = ["&mut ", "&", "*mut ", "*const "].into_iter();
        let Some((form, target)) = forms.find_map(|it| Some((it, own.strip_prefix(it)?))) else {
            return Ok(None);
        };
        let length_at = POINTER_BYTES;
        let slice = between(target, "[", "]").filter(|it| split(it, "; ").len() == 1);
        let element = slice.unwrap_or(target);
        let (extent, element) = match target {
            "str" => (Extent::Utf8 { length_at }, None),
            "core::ffi::c_str::CStr" => (Extent::NulTerminated { length_at }, None),
            _ if slice.is_some() => (Extent::Slice { length_at }, Some(element)),
            _ => (Extent::One, Some(element)),
        };
        let (size, extent) = match (extent, form.starts_with('*')) {
            (Extent::One, true) => (POINTER_BYTES, Extent::Unknown),
            (Extent::One, false) => (POINTER_BYTES, extent),
            (_, true) => return Ok(None),
            (_, false) => (2 * POINTER_BYTES, extent),
        };
        let innermost = element.map_or("", |it| split(it.trim_start_matches('['), "; ")[0]);
        let has_cell = self
            .declarations(innermost)
            .iter()
            .any(|it| self.has_cell(it));
        let target = element.map_or_else(|| Ok(byte()), |it| self.named(it))?;
        let pointer = PointerType {
            writable: form.contains("mut") || has_cell,
            optional: payload.is_some(),
            is_restrict: form == "&mut ",
            ..PointerType::new(target, extent)
        };
        Ok(Some((size, pointer)))
    }

    /// The structs, enums, unions and tuples with this full name.
    fn declarations(&self, name: &str) -> Vec<&'a Node> {
        let (info, mut found) = (self.info, Vec::from_iter(self.info.units()));
        for step in split(name, "::") {
            let inner = found.into_iter().flat_map(|it| info.parts(it));
            found = inner.filter(|it| it.name == step).collect();
        }
        found.retain(|it| it.size.is_some());
        found
    }
}

#[test]
fn a_name_gives_the_prototype() {
    let name = "(dyn core::ops::function::Fn<(&[u8; 2], m::P<a, fn() -> b>), Output=(u8, u8)> + core::marker::Send)";
    assert_eq!(
        prototype_of(name).unwrap(),
        ["&[u8; 2]", "m::P<a, fn() -> b>", "(u8, u8)"]
    );
    assert_eq!(
        prototype_of("dyn core::ops::function::FnMut<(), Output=()>").unwrap(),
        ["()"]
    );
    assert_eq!(prototype_of("dyn core::fmt::Write"), None);
}
