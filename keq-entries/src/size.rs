//! A limit on the syntax that is parsed, since parsers and printers recurse on the compiler's stack.

use proc_macro2::{Ident, TokenStream, TokenTree};
use syn::Error;

const MOST_BRACKETS: usize = 64;
const MOST_OPERATORS: usize = 512;

/// Fails if `tokens`, which are `what`, could make too deep a tree.
pub fn limit(tokens: TokenStream, what: &str) -> syn::Result<()> {
    limit_within(tokens, what, 0, 0)
}

fn limit_within(
    tokens: TokenStream,
    what: &str,
    brackets: usize,
    mut operators: usize,
) -> syn::Result<()> {
    let mut groups = Vec::new();
    for token in tokens {
        let span = token.span();
        // Each level of a tree takes one of these.
        operators += usize::from(match token {
            TokenTree::Group(group) => {
                groups.push(group);
                true
            }
            TokenTree::Punct(mark) => mark.as_char() != ',',
            TokenTree::Ident(_) => syn::parse2::<Ident>(token.into()).is_err(),
            TokenTree::Literal(_) => false,
        });
        let excess = if brackets > MOST_BRACKETS {
            format!("brackets more than {MOST_BRACKETS} deep")
        } else if operators > MOST_OPERATORS {
            format!("more than {MOST_OPERATORS} operators, brackets and keywords")
        } else {
            continue;
        };
        let message = format!("{what} cannot have {excess}; define a part of it elsewhere");
        return Err(Error::new(span, message));
    }
    (groups.iter()).try_for_each(|it| limit_within(it.stream(), what, brackets + 1, operators))
}

#[cfg(test)]
mod tests {
    use crate::Use;

    /// What is said about an option and a parameter's type. The stack is less than rustc's.
    fn answer(condition: String, ty: String) -> Result<(), String> {
        let expand = move || {
            let options = format!("\"a.c\", requires = {condition}").parse().unwrap();
            let function = format!("fn f(x: {ty}) {{}}").parse().unwrap();
            let found = Use::parse(options, &function).map_err(|error| error.to_string())?;
            assert!(!found.entries("entry".into(), None).is_empty());
            Ok(())
        };
        let thread = std::thread::Builder::new().stack_size(6 << 20);
        thread.spawn(expand).unwrap().join().unwrap()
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
            (true, "&", ""),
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
            assert!(deepest > 60, "{open}{close}: {:?}", at(deepest));
            assert!(
                at(5000).unwrap_err().contains("cannot have"),
                "{open}{close}"
            );
        }
    }
}
