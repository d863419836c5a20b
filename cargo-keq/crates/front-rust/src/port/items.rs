//! Where an attribute can go in a source file.
//!
//! This reads only the tokens that introduce items, so it needs to know no edition's syntax.

use std::ops::Range;

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};

use crate::survey::{is_punct, is_word};

const QUALIFIERS: [&str; 7] = [
    "pub", "default", "const", "async", "unsafe", "safe", "extern",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
pub enum Kind {
    Function,
    /// A struct or an enum.
    Type,
}

/// A function with a body or a type, which no macro call holds.
pub struct Item {
    pub kind: Kind,
    pub name: Ident,
    /// In the file's text. A function's starts after its attributes, and a type's before them,
    /// since a derive would see the options of its fields.
    pub range: Range<usize>,
    /// A function's body is left out.
    pub tokens: TokenStream,
}

/// Adds those among `tokens`, at any depth.
pub fn find(tokens: TokenStream, found: &mut Vec<Item>) {
    let tokens = Vec::from_iter(tokens);
    let before = |at: usize, steps: usize| tokens.get(at.checked_sub(steps)?);
    for (at, token) in tokens.iter().enumerate() {
        let last = before(at, 1);
        match token {
            TokenTree::Ident(name) if is_word(last, "fn") => {
                found.extend(item(Kind::Function, name, &tokens, at));
            }
            TokenTree::Ident(name) if is_word(last, "struct") || is_word(last, "enum") => {
                found.extend(item(Kind::Type, name, &tokens, at));
            }
            TokenTree::Group(group) => {
                let is_call = is_punct(last, '!') && !is_punct(before(at, 2), '>');
                if !is_call && !is_word(before(at, 3), "macro_rules") {
                    find(group.stream(), found);
                }
            }
            _ => {}
        }
    }
}

/// The item whose `name` is at this position.
fn item(kind: Kind, name: &Ident, tokens: &[TokenTree], at: usize) -> Option<Item> {
    let before = |at: usize| tokens.get(at.checked_sub(1)?);
    let mut start = at - 1;
    while let Some(token) = before(start) {
        start -= match token {
            TokenTree::Ident(word) if QUALIFIERS.iter().any(|it| word == it) => 1,
            TokenTree::Literal(_) if is_word(before(start - 1), "extern") => 1,
            TokenTree::Group(_) if is_word(before(start - 1), "pub") => 1,
            TokenTree::Group(_) if kind == Kind::Type && is_punct(before(start - 1), '#') => 2,
            _ => break,
        };
    }
    let end = (at..tokens.len()).find(|&at| match &tokens[at] {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            // Otherwise it is a constant among generic arguments.
            !is_punct(tokens.get(at + 1), '>') && !is_punct(tokens.get(at + 1), ',')
        }
        other => is_punct(Some(other), ';'),
    })?;
    let last = match kind {
        Kind::Function if is_punct(tokens.get(end), ';') => return None,
        Kind::Function => proc_macro2::Group::new(Delimiter::Brace, TokenStream::new()).into(),
        Kind::Type => tokens[end].clone(),
    };
    Some(Item {
        kind,
        name: name.clone(),
        range: tokens[start].span().byte_range().start..tokens[end].span().byte_range().end,
        tokens: tokens[start..end].iter().cloned().chain([last]).collect(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn items_start_at_their_qualifiers_and_macros_hide_them() {
        let text = "/// é\n#[inline] pub(crate) const unsafe extern \"C\" fn a() -> G<{ 1 }> { fn b() {} }
            extern \"C\" { fn declared(); } m! { fn hidden() {} } macro_rules! m { () => { fn c() {} } }
            type F = fn(u8); fn never() -> ! { fn d() {} } #[derive(Clone)] pub struct S(u8);";
        let mut found = Vec::new();
        super::find(text.parse().unwrap(), &mut found);
        let expected = [
            "pub(crate) const unsafe extern \"C\" fn a() -> G<{ 1 }> { fn b() {} }",
            "fn b() {}",
            "fn never() -> ! { fn d() {} }",
            "fn d() {}",
            "#[derive(Clone)] pub struct S(u8);",
        ];
        let found = Vec::from_iter(found.into_iter().map(|it| &text[it.range]));
        assert_eq!(found, expected);
    }
}
