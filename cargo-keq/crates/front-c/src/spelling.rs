//! Writing a type from the debug information as C writes it.

use keq_front_llvm::{Fields, Node};

/// A type, where `None` is `void`.
pub(crate) type DebugType<'c> = Option<Node<'c>>;

/// Stands for the tag of a type that has none.
const UNNAMED: &str = "(unnamed)";

/// A type is written as one without a name from this many pointers, arrays and qualifiers on.
const MOST_LAYERS: usize = 200;

/// The element counts of an array type, outermost first; `None` where one is not a constant.
pub(crate) fn dimensions(array: &Fields<'_>) -> Vec<Option<u64>> {
    let ranges = array.node("elements").map(Node::items).unwrap_or_default();
    let count = |range: Node<'_>| range.fields().number("count");
    ranges.into_iter().flatten().map(count).collect()
}

/// The result and then the parameters of a function type, and whether a `...` follows.
pub(crate) fn function_types<'c>(function: &Fields<'c>) -> (Vec<DebugType<'c>>, bool) {
    let mut types = function.node("types").map_or(vec![None], Node::items);
    let is_variadic = types.len() > 1 && types.last() == Some(&None);
    types.truncate(types.len() - usize::from(is_variadic));
    (types, is_variadic)
}

/// `(int a, char *b)`.
pub(crate) fn parameter_list(mut parameters: Vec<String>, is_variadic: bool) -> String {
    match (parameters.is_empty(), is_variadic) {
        (true, false) => parameters.push("void".to_owned()),
        (false, true) => parameters.push("...".to_owned()),
        _ => {}
    }
    format!("({})", parameters.join(", "))
}

/// A declaration that gives `declarator` the type; the type's name if that is empty.
pub(crate) fn declare(ty: DebugType<'_>, declarator: &str) -> String {
    qualified(ty, "", declarator, 0)
}

/// Whether clang can read back what [`declare`] wrote.
pub(crate) fn is_writable(declaration: &str) -> bool {
    !declaration.contains(UNNAMED) && !declaration.contains("__va_list_tag")
}

fn qualified(ty: DebugType<'_>, qualifiers: &str, declarator: &str, layers: usize) -> String {
    let named = |name: &str| {
        format!("{qualifiers}{name} {declarator}")
            .trim_end()
            .to_owned()
    };
    let Some(fields) = ty.map(Node::fields) else {
        return named("void");
    };
    if layers > MOST_LAYERS {
        return named(UNNAMED);
    }
    let inner =
        |ty, qualifiers: &str, declarator: &str| qualified(ty, qualifiers, declarator, layers + 1);
    let base = fields.node("baseType");
    let name = fields.string("name").unwrap_or_else(|| UNNAMED.to_owned());
    let grouped = if declarator.starts_with('*') {
        format!("({declarator})")
    } else {
        declarator.to_owned()
    };
    let with = |qualifier: &str| inner(base, &format!("{qualifiers}{qualifier} "), declarator);
    match fields.get("tag").unwrap_or_default() {
        "DW_TAG_const_type" => with("const"),
        "DW_TAG_volatile_type" => with("volatile"),
        "DW_TAG_atomic_type" => with("_Atomic"),
        // C89 has no such word, and it does not change what a type holds.
        "DW_TAG_restrict_type" => inner(base, qualifiers, declarator),
        "DW_TAG_pointer_type" => inner(base, "", format!("*{qualifiers}{declarator}").trim_end()),
        "DW_TAG_structure_type" => named(&format!("struct {name}")),
        "DW_TAG_union_type" => named(&format!("union {name}")),
        "DW_TAG_enumeration_type" => named(&format!("enum {name}")),
        "DW_TAG_array_type" => {
            let counts: String = (dimensions(&fields).into_iter())
                .map(|count| count.map_or("[]".to_owned(), |count| format!("[{count}]")))
                .collect();
            inner(base, qualifiers, &format!("{grouped}{counts}"))
        }
        _ if fields.get("types").is_some() => {
            let (types, is_variadic) = function_types(&fields);
            let parameters = types[1..].iter().map(|&one| inner(one, "", "")).collect();
            let parameters = parameter_list(parameters, is_variadic);
            inner(types[0], "", &format!("{grouped}{parameters}"))
        }
        _ if name == "complex" => match fields.number("size") {
            Some(64) => named("_Complex float"),
            Some(128) => named("_Complex double"),
            _ => named("_Complex long double"),
        },
        _ if name.ends_with("_BitInt") => named(&format!("{name}{UNNAMED}")),
        _ => named(&name),
    }
}
