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
