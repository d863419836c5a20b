//! A limit on the syntax that is parsed, since parsers and printers recurse on the compiler's stack.

use proc_macro2::{Ident, Literal, Spacing, TokenStream, TokenTree};
use syn::Error;

/// Each level of a tree takes an operator, a keyword or a bracket, and up to 14 KB of stack.
const MOST_OPERATORS: usize = 512;
/// A level of a type takes up to 63 KB. Tokens do not tell whether a `<` opens one.
const MOST_LEVELS: usize = 100;

/// Reading a number takes time in the square of its length.
const MOST_DIGITS: usize = 1000;

/// Fails if the literal is a number that would take long to read.
pub fn limit_digits(literal: &Literal) -> syn::Result<()> {
    let text = literal.to_string();
    if text.len() > MOST_DIGITS && text.starts_with(|first: char| first.is_ascii_digit()) {
        let message = format!("a number cannot have more than {MOST_DIGITS} digits");
        return Err(Error::new(literal.span(), message));
    }
    Ok(())
}

/// Fails if `tokens`, which are `what`, could make too deep a tree.
pub fn limit(tokens: TokenStream, what: &str) -> syn::Result<()> {
    limit_within(tokens, what, 0, 0)
}

fn limit_within(
    tokens: TokenStream,
    what: &str,
    mut levels: usize,
    mut operators: usize,
) -> syn::Result<()> {
    let (mut groups, mut follows_operand, mut is_lifetime) = (Vec::new(), false, false);
    for token in tokens {
        let is_name = matches!(token, TokenTree::Ident(_))
            && syn::parse2::<Ident>(token.clone().into()).is_ok();
        let mut is_operator = !is_name;
        let mut ends_operand = is_name && !std::mem::take(&mut is_lifetime);
        match &token {
            TokenTree::Group(group) => {
                groups.push(group.stream());
                ends_operand = true;
            }
            TokenTree::Punct(punct) => {
                let mark = punct.as_char();
                levels += usize::from(mark == '<' || "&*".contains(mark) && !follows_operand);
                (is_operator, is_lifetime) = (mark != ',', mark == '\'');
                ends_operand = follows_operand && mark == '&' && punct.spacing() == Spacing::Joint;
            }
            TokenTree::Literal(literal) => {
                limit_digits(literal)?;
                (is_operator, ends_operand) = (false, true);
            }
            TokenTree::Ident(_) => {}
        }
        (operators, follows_operand) = (operators + usize::from(is_operator), ends_operand);
        let excess = if levels > MOST_LEVELS {
            format!("{MOST_LEVELS} references, `<` and nested brackets")
        } else if operators > MOST_OPERATORS {
            format!("{MOST_OPERATORS} operators, keywords and brackets")
        } else {
            continue;
        };
        let message =
            format!("{what} cannot have more than {excess}; define a part of it elsewhere");
        return Err(Error::new(token.span(), message));
    }
    (groups.into_iter()).try_for_each(|inner| limit_within(inner, what, levels + 1, operators))
}

#[cfg(test)]
mod tests {
    use crate::Use;

    /// What is said about an option and a parameter's type. The stack is as large as rustc's.
    fn answer(condition: String, ty: String) -> Result<(), String> {
        let expand = move || {
            let options = format!("\"a.c\", requires = {condition}").parse().unwrap();
            let function = format!("fn f(x: {ty}) {{}}").parse().unwrap();
            let found = Use::parse(options, &function).map_err(|error| error.to_string())?;
            assert!(!found.entries("entry".into(), None).unwrap().is_empty());
            Ok(())
        };
        let thread = std::thread::Builder::new().stack_size(8 << 20);
        thread.spawn(expand).unwrap().join().unwrap()
    }

    #[test]
    fn what_comes_before_the_signature_is_not_parsed() {
        let item = format!("#[other = {}1] pub(crate) fn f() {{}}", "-".repeat(100_000));
        assert!(Use::parse("\"a.c\"".parse().unwrap(), &item.parse().unwrap()).is_ok());
    }

    #[test]
    fn a_number_may_be_long_but_not_without_end() {
        let number = |digits| answer(format!("x < {}", "9".repeat(digits)), "u8".into());
        assert_eq!(number(1000), Ok(()));
        assert!(number(90_000).unwrap_err().contains("1000 digits"));
    }

    #[test]
    fn every_way_to_nest_is_taken_up_to_a_limit_and_refused_beyond_it() {
        for (is_type, open, close) in [
            (false, "(", ")"),
            (false, "{", "}"),
            (false, "!", ""),
            (false, "&", ""),
            (false, "|| ", ""),
            (false, "return ", ""),
            (false, "x = ", ""),
            (false, "x + ", ""),
            (false, "", ".y()"),
            (false, "if ", " {}"),
            (false, "x < 1 && ", ""),
            (true, "&", ""),
            (true, "&'a &", ""),
            (true, "A<u8, ", ">"),
            (true, "fn() -> ", ""),
            (true, "[", "]"),
        ] {
            let at = |depth: usize| {
                let nested = [open.repeat(depth), "x".into(), close.repeat(depth)].concat();
                match is_type {
                    true => answer("x".into(), nested),
                    false => answer(nested, "u8".into()),
                }
            };
            let deepest = Vec::from_iter(0..600).partition_point(|&depth| at(depth).is_ok());
            assert!(deepest > 45, "{open}{close}: {:?}", at(deepest));
            assert!(
                at(5000).unwrap_err().contains("cannot have"),
                "{open}{close}"
            );
        }
    }
}
