//! Syntax as the user wrote it, for reports.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::ToTokens;

/// `syntax` on one line, with a space wherever its source has one.
pub fn written(syntax: &impl ToTokens) -> String {
    let mut line = Line::default();
    line.extend(syntax.to_token_stream());
    line.text
}

/// The line and column at which `span` starts, both from 1.
pub fn start(span: Span) -> (usize, usize) {
    let start = span.unwrap().start();
    (start.line(), start.column())
}

/// The line and column just past `span`.
pub fn end(span: Span) -> (usize, usize) {
    let end = span.unwrap().end();
    (end.line(), end.column())
}

#[derive(Default)]
struct Line {
    text: String,
    /// Where the last token ended, unless the next one must follow it directly.
    gap_from: Option<(usize, usize)>,
}

impl Line {
    fn extend(&mut self, tokens: TokenStream) {
        for token in tokens {
            let TokenTree::Group(group) = &token else {
                self.push(&token.to_string(), token.span());
                if matches!(&token, TokenTree::Punct(p) if p.spacing() == proc_macro2::Spacing::Joint)
                {
                    self.gap_from = None;
                }
                continue;
            };
            let (open, close) = match group.delimiter() {
                Delimiter::Parenthesis => ("(", ")"),
                Delimiter::Bracket => ("[", "]"),
                Delimiter::Brace => ("{", "}"),
                Delimiter::None => {
                    self.extend(group.stream());
                    continue;
                }
            };
            self.push(open, group.span_open());
            let tight = group.delimiter() != Delimiter::Brace;
            if tight {
                self.gap_from = None;
            }
            self.extend(group.stream());
            if tight {
                self.gap_from = None;
            }
            self.push(close, group.span_close());
        }
    }

    fn push(&mut self, token: &str, span: Span) {
        let clings = [",", ".", ";"].contains(&token);
        if !clings && self.gap_from.is_some_and(|from| from != start(span)) {
            self.text.push(' ');
        }
        self.text.push_str(token);
        self.gap_from = Some(end(span));
    }
}
