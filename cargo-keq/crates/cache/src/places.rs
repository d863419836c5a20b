//! Taking the source positions out of a finding, and putting today's back in.

use keq_explain::Finding;
use keq_ir::Span;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::canonical::Numbering;

/// The one field of what stands for a position.
const PLACE: &str = "#place";

/// The finding with numbers for its positions; `None` if one has no number.
pub fn take_out(finding: &Finding, places: &Numbering<Span>) -> Option<Value> {
    let mut value = serde_json::to_value(finding).ok()?;
    replace(&mut value, &|part| {
        let span = Span::deserialize(part).ok().filter(|_| part.is_object())?;
        Some(places.number(&span).map(|number| json!({PLACE: number})))
    })?;
    Some(value)
}

pub fn put_back(mut value: Value, places: &[Span]) -> Option<Finding> {
    replace(&mut value, &|part| {
        let number = usize::deserialize(part.get(PLACE)?).ok()?;
        Some(places.get(number).map(|span| json!(span)))
    })?;
    serde_json::from_value(value).ok()
}

/// Replaces each part that `by` answers for. It fails if an answer is `None`.
fn replace(value: &mut Value, by: &impl Fn(&Value) -> Option<Option<Value>>) -> Option<()> {
    if let Some(replacement) = by(value) {
        *value = replacement?;
        return Some(());
    }
    match value {
        Value::Array(items) => items.iter_mut().try_for_each(|item| replace(item, by)),
        Value::Object(fields) => fields.values_mut().try_for_each(|field| replace(field, by)),
        _ => Some(()),
    }
}
