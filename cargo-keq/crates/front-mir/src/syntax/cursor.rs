//! Scanning one line of text.

/// The part of a line that is still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a str);

impl<'a> Cursor<'a> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn at(self, prefix: &str) -> bool {
        self.0.starts_with(prefix)
    }

    /// Skips `prefix` if it comes next.
    pub fn eat(&mut self, prefix: &str) -> bool {
        self.expect(prefix).is_some()
    }

    pub fn expect(&mut self, prefix: &str) -> Option<()> {
        self.0 = self.0.strip_prefix(prefix)?;
        Some(())
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.0.find(|c| !wanted(c)).unwrap_or(self.0.len()))
    }

    /// The text before `end`, which is skipped too.
    pub fn take_until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.0.split_once(end)?;
        self.0 = rest;
        Some(taken)
    }

    /// A name, with any `r#` and `#1` that the compiler adds.
    pub fn word(&mut self) -> Option<&'a str> {
        let word =
            self.take_while(|c| c.is_ascii_alphanumeric() || "_#".contains(c) || !c.is_ascii());
        (!word.is_empty()).then_some(word)
    }

    /// A decimal or `0x` number.
    pub fn number<T: TryFrom<u128>>(&mut self) -> Option<T> {
        let radix = if self.eat("0x") { 16 } else { 10 };
        let digits = self.take_while(|c| c.is_digit(radix));
        u128::from_str_radix(digits, radix).ok()?.try_into().ok()
    }

    /// The text up to the first of `ends`, or unmatched closing bracket, outside any brackets.
    pub fn take_balanced(&mut self, ends: &[&str]) -> &'a str {
        let bytes = self.0.as_bytes();
        let mut depth = 0_usize;
        for (at, &byte) in bytes.iter().enumerate() {
            if depth == 0
                && ends
                    .iter()
                    .any(|end| bytes[at..].starts_with(end.as_bytes()))
            {
                return self.take(at);
            }
            match byte {
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b'>' if at > 0 && bytes[at - 1] == b'-' => {}
                b')' | b']' | b'}' | b'>' if depth == 0 => return self.take(at),
                b')' | b']' | b'}' | b'>' => depth -= 1,
                _ => {}
            }
        }
        self.take(bytes.len())
    }

    /// Items separated by commas, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !(self.eat(", ") || self.eat(",") || self.at(close)) {
                return None;
            }
        }
        Some(items)
    }
}
