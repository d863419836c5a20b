//! A limit on the depth of a loose file, which is parsed before rustc has seen it.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const MOST_BRACKETS: usize = 1024;
const MOST_OPERATORS: usize = 10_000;

/// Parses `text`, unless its tree could be too deep for the stack.
pub fn parse_file(text: &str) -> syn::Result<syn::File> {
    // What cannot be split into tokens is for the parser to complain about.
    limit(text.parse().unwrap_or_default(), 0, 0)?;
    syn::parse_file(text)
}

/// `tokens` lie within so many `brackets`, and after so many operators of expressions `around` them.
fn limit(tokens: TokenStream, brackets: usize, around: usize) -> syn::Result<()> {
    let mut operators = around;
    for token in tokens {
        let fail = |message| Err(syn::Error::new(token.span(), message));
        match &token {
            TokenTree::Group(_) if brackets == MOST_BRACKETS => {
                return fail(format!(
                    "brackets are nested more than {MOST_BRACKETS} deep"
                ));
            }
            TokenTree::Group(group) => {
                limit(group.stream(), brackets + 1, operators)?;
                if group.delimiter() == Delimiter::Brace {
                    operators = around;
                }
            }
            TokenTree::Punct(mark) => match mark.as_char() {
                ',' | ';' => operators = around,
                // Each line of documentation comes as an attribute.
                '#' => {}
                _ if operators < MOST_OPERATORS => operators += 1,
                _ => {
                    return fail(format!(
                        "an expression has more than {MOST_OPERATORS} operators"
                    ));
                }
            },
            TokenTree::Literal(literal) => keq_entries::limit_digits(literal)?,
            TokenTree::Ident(_) => {}
        }
    }
    Ok(())
}
