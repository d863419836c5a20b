//! From text to tokens.

use keq_ir::Span;

use crate::Error;

const MOST_BYTES: usize = 1 << 20;

/// Each comes before those that it starts with.
const PUNCTUATION: [&str; 28] = [
    "==>", "=>", "->", "==", "!=", "<=", ">=", "&&", "||", "<", ">", "=", "!", "+", "-", "*", "/",
    "%", "(", ")", "{", "}", "[", "]", ",", ":", ";", ".",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A name or a keyword.
    Word,
    /// It starts with a digit.
    Number,
    Punctuation,
    End,
}

#[derive(Clone)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t str,
    pub span: Span,
}

pub fn start_of(path: &str) -> Span {
    Span {
        file: path.into(),
        line: 1,
        column: 1,
    }
}

/// The tokens of `text`, of which the last is [`Kind::End`].
pub fn tokens<'t>(path: &str, text: &'t str) -> Result<Vec<Token<'t>>, Error> {
    let mut lexer = Lexer {
        rest: text.strip_prefix('\u{feff}').unwrap_or(text),
        span: start_of(path),
    };
    if text.len() > MOST_BYTES {
        let message = format!("the file is too large: at most {MOST_BYTES} bytes are read");
        return Err(Error::at(&lexer.span, message));
    }
    let mut tokens = Vec::new();
    loop {
        let after_last = lexer.span.clone();
        lexer.skip_blanks()?;
        if lexer.rest.is_empty() {
            tokens.push(Token {
                kind: Kind::End,
                text: "",
                span: after_last,
            });
            return Ok(tokens);
        }
        tokens.push(lexer.token()?);
    }
}

fn ends_line(character: char) -> bool {
    matches!(character, '\n' | '\r')
}

struct Lexer<'t> {
    rest: &'t str,
    /// Where the rest starts. A column is a character.
    span: Span,
}

impl<'t> Lexer<'t> {
    fn take(&mut self, bytes: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(bytes);
        for (at, character) in taken.char_indices() {
            self.span.column += 1;
            if ends_line(character) && !self.rest[at..].starts_with("\r\n") {
                (self.span.line, self.span.column) = (self.span.line + 1, 1);
            }
        }
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.len() - self.rest.trim_start_matches(accepts).len())
    }

    fn skip_blanks(&mut self) -> Result<(), Error> {
        loop {
            self.take_while(char::is_whitespace);
            if self.rest.starts_with("//") {
                self.take_while(|character| !ends_line(character));
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                let unclosed = || Error::at(&self.span, "this comment has no `*/`");
                self.take("/**/".len() + comment.find("*/").ok_or_else(unclosed)?);
            } else {
                return Ok(());
            }
        }
    }

    fn token(&mut self) -> Result<Token<'t>, Error> {
        let span = self.span.clone();
        let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
        let punctuation = PUNCTUATION.iter().find(|&mark| self.rest.starts_with(mark));
        let (kind, text) = match (punctuation, self.rest.chars().next().unwrap_or_default()) {
            (Some(mark), _) => (Kind::Punctuation, self.take(mark.len())),
            (None, '0'..='9') => (Kind::Number, self.take_while(is_in_word)),
            (None, first) if is_in_word(first) => (Kind::Word, self.take_while(is_in_word)),
            (None, other) => {
                let message = format!("unexpected character `{}`", other.escape_default());
                return Err(Error::at(&span, message));
            }
        };
        Ok(Token { kind, text, span })
    }
}
