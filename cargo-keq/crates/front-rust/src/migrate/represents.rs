//! The attributes that give a type a representation.

use keq_ir::Representation;

/// Each as it is written.
#[derive(Clone, Debug)]
pub struct TypeAttributes {
    /// The type's own.
    pub attribute: String,
    /// Those of its fields and variants, by name.
    pub parts: Vec<(String, String)>,
}

impl TypeAttributes {
    /// For a crate that knows the `keq` package by this name.
    pub fn new(own: &Representation, keq: &str, file: &str, destructor: Option<&str>) -> Self {
        let mut arguments = vec![format!("{file:?}"), format!("{:?}", own.reference)];
        arguments.extend(own.tag.iter().map(|it| format!("tag = {it:?}")));
        arguments.extend(destructor.map(|it| format!("drop = {it:?}")));
        let derived = Vec::from_iter(
            own.derived
                .iter()
                .map(|it| format!("{} = {}", it.0, it.1.text)),
        );
        arguments
            .extend((!derived.is_empty()).then(|| format!("c_fields({})", derived.join(", "))));
        let parts = own.parts.iter().map(|(name, storage)| {
            let options = storage.options().into_iter().map(|option| match option {
                (name, None) => name.to_owned(),
                (name, Some(number)) if number.parse::<i64>().is_ok() => {
                    format!("{name} = {number}")
                }
                (name, Some(text)) => format!("{name} = {text:?}"),
            });
            (
                name.clone(),
                format!("#[keq({})]", Vec::from_iter(options).join(", ")),
            )
        });
        Self {
            attribute: format!("#[{keq}::represents({})]", arguments.join(", ")),
            parts: parts.collect(),
        }
    }

    /// A line for each.
    pub fn lines(&self) -> impl Iterator<Item = String> {
        let parts = self
            .parts
            .iter()
            .map(|(name, it)| format!("{it} on `{name}`"));
        [self.attribute.clone()].into_iter().chain(parts)
    }
}
