//! The inputs of a pair whose lengths `requires` can bound.

use keq_ir::{Extent, Reach, Type, TypeKind};

use crate::migrate::source::identifier;
use crate::{Error, Pair, Route};

/// A pair's inputs of any length, and what it requires of them so far.
#[derive(Clone, Debug, Default)]
pub struct Lengths {
    /// The name by which the checker knows each, and the expression for its length.
    all: Vec<(String, String)>,
    requires: Option<String>,
}

impl Lengths {
    /// Of the parameters, and of the fields that they lead to.
    pub fn of(pair: &Pair, route: Route) -> Result<Self, Error> {
        let side = pair.krate.build(route)?.sides(pair)?.candidate;
        let mut lengths = Self {
            all: Vec::new(),
            requires: side.precondition.map(|it| it.text),
        };
        for parameter in &side.parameters {
            let (name, place) = (&parameter.name, identifier(&parameter.name));
            let length = match &parameter.reach {
                Some(Reach::Elements(count)) if count.text.starts_with(char::is_numeric) => {
                    continue;
                }
                Some(Reach::Fixed(_)) => continue,
                Some(Reach::Elements(count)) => operand(&count.text),
                Some(Reach::NulTerminated) => {
                    format!("core::ffi::CStr::from_ptr({place}.cast()).count_bytes()")
                }
                None => {
                    lengths.add(name, &place, &parameter.ty);
                    continue;
                }
            };
            lengths.all.push((name.clone(), length));
        }
        Ok(lengths)
    }

    fn add(&mut self, name: &str, place: &str, ty: &Type) {
        match &ty.kind {
            TypeKind::Pointer(pointer) => {
                let method = match pointer.extent {
                    Extent::Slice { .. } | Extent::Utf8 { .. } => "len",
                    Extent::NulTerminated { .. } => "count_bytes",
                    Extent::One if matches!(pointer.target.kind, TypeKind::Struct { .. }) => {
                        if !pointer.optional {
                            self.add(name, place, &pointer.target);
                        }
                        return;
                    }
                    _ => return,
                };
                let length = match pointer.optional {
                    true => format!("{place}.as_ref().map_or(0, |it| it.{method}())"),
                    false => format!("{place}.{method}()"),
                };
                self.all.push((name.to_owned(), length));
            }
            TypeKind::Struct { fields, .. } => {
                for field in fields {
                    let inner = format!("{place}.{}", identifier(&field.name));
                    self.add(&format!("{name}.{}", field.name), &inner, &field.ty);
                }
            }
            _ => {}
        }
    }

    /// As the checker knows them.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(|(name, _)| name.as_str())
    }

    /// The `requires` option that also bounds them all.
    pub fn option(&self, most: u64) -> String {
        let mut conditions = Vec::new();
        for (_, length) in &self.all {
            let bound = format!("{length} <= {most}");
            if !conditions.contains(&bound) {
                conditions.push(bound);
            }
        }
        conditions.extend(self.requires.as_deref().map(operand));
        format!("requires = {}", conditions.join(" && "))
    }
}

/// `expression` such that an operator beside it cannot take it apart.
pub(super) fn operand(expression: &str) -> String {
    use syn::Expr::{Call, Field, MethodCall, Paren, Path, Unary};
    match syn::parse_str(expression) {
        Ok(Call(_) | Field(_) | MethodCall(_) | Paren(_) | Path(_) | Unary(_)) => expression.into(),
        _ => format!("({expression})"),
    }
}
