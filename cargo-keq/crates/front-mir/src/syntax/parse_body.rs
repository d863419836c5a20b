//! Reading an item: its header, its declarations and its blocks.

use std::path::Path;
use std::sync::Arc;

use keq_ir::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::{Block, Body, Local, Located, Place, Rvalue, Scope, Statement, Terminator};
use super::cursor::Cursor;
use super::parse_statement::is_inert;
use super::parse_type::Dialect;
use super::ty::{Signature, Ty};

/// Turns the compiler's spans into ours.
pub struct Spans<'a> {
    directory: &'a Path,
    files: FxHashMap<&'a str, Arc<str>>,
}

impl<'a> Spans<'a> {
    /// Relative names of files start at `directory`.
    pub fn new(directory: &'a Path) -> Self {
        Self {
            directory,
            files: FxHashMap::default(),
        }
    }

    /// The start of `file:1:2: 3:4`.
    pub fn read(&mut self, text: &'a str) -> Option<Span> {
        let (start, _) = text.rsplit_once(": ")?;
        let (start, column) = start.rsplit_once(':')?;
        let (file, line) = start.rsplit_once(':')?;
        let absolute = || self.directory.join(file).to_string_lossy().into();
        Some(Span {
            file: self.files.entry(file).or_insert_with(absolute).clone(),
            line: line.parse().ok()?,
            column: column.parse().ok()?,
        })
    }

    /// The scope and span in a comment that ends in `scope 1 at file:1:2: 3:4`.
    fn locate(&mut self, comment: &'a str) -> Option<(usize, Option<Span>)> {
        let mut cursor = Cursor(comment);
        cursor.take_until("scope ")?;
        let scope = cursor.number()?;
        cursor.expect(" at ")?;
        Some((scope, self.read(cursor.0)))
    }

    /// Where the result of the item in `text` is declared.
    pub fn of_result(&mut self, text: &'a str) -> Option<Span> {
        let (_, rest) = text.split_once("// return place ")?;
        self.locate(rest.lines().next()?)?.1
    }

    /// Where the function in `text` returns, which is at its closing brace.
    pub fn of_return(&mut self, text: &'a str) -> Option<Span> {
        let (_, rest) = text.split_once("\n        return; ")?;
        self.locate(rest.lines().next()?)?.1
    }
}

/// Splits a line into its code, without the semicolon, and the comment that begins with `start`.
fn split_comment<'a>(line: &'a str, start: &str) -> Option<(&'a str, &'a str)> {
    let (code, comment) = line.rsplit_once(start)?;
    Some((code.trim_end().strip_suffix(';')?, comment))
}

impl Dialect<'_> {
    /// The signature in an item's `text`, which begins after its name. A constant's type is given
    /// as a result.
    pub fn header(self, text: &str) -> Option<Signature> {
        let line = text.lines().next()?;
        let mut cursor = Cursor(line.strip_suffix('{').map_or(line, str::trim_end));
        let mut parameters = Vec::new();
        if !cursor.eat(": ") {
            cursor.expect("(")?;
            parameters = cursor.list(")", |cursor| {
                cursor.take_until(": ")?;
                Some(self.ty(cursor))
            })?;
            cursor.expect(" -> ")?;
        }
        Some(Signature {
            parameters,
            result: self.whole_type(cursor.take_balanced(&[" ="])),
            is_foreign: false,
            has_other_convention: false,
            is_variadic: false,
        })
    }

    /// The body in an item's `text`, which begins after its name.
    pub fn body<'a>(self, text: &'a str, spans: &mut Spans<'a>) -> Option<Body> {
        let signature = self.header(text)?;
        let types = [signature.result].into_iter().chain(signature.parameters);
        let mut body = Body {
            locals: types.map(undeclared).collect(),
            scopes: vec![Scope::default()],
            ..Body::default()
        };
        body.parameter_count = body.locals.len() - 1;
        let mut lines = text.lines();
        if let Some(header) = lines.next()?.strip_suffix(';') {
            return self.one_line_constant(header, body);
        }
        // Each local and each scope takes a line, so a larger number is no index.
        let most = body.locals.len() + lines.clone().count();
        let mut open_scopes = vec![0];
        // One that came twice could be its own ancestor.
        let mut declared_scopes = FxHashSet::from_iter([0]);
        while let Some(line) = lines.next().filter(|&line| line != "}") {
            let mut cursor = Cursor(line.trim_start());
            if cursor.eat("bb") {
                if cursor.number::<usize>()? != body.blocks.len() {
                    return None;
                }
                let code = lines.by_ref().take_while(|&line| line != "    }");
                let is_cleanup = cursor.eat(" (cleanup)");
                cursor.expect(": {")?;
                body.blocks.push(if is_cleanup {
                    body.drops_while_unwinding |=
                        code.filter(|line| line.contains(" -> [return: ")).count() > 0;
                    unlocated(Vec::new(), Terminator::Unknown("unwinding".into()))
                } else {
                    self.block(code, spans)?
                });
            } else if cursor.eat("scope ") {
                let index = cursor.number().filter(|it| !declared_scopes.contains(it))?;
                declared_scopes.insert(index);
                *entry(&mut body.scopes, index, most, Scope::default)? = Scope {
                    parent: open_scopes.last().copied(),
                    inlined: cursor.eat(" (inlined ").then(|| {
                        cursor.eat("#[track_caller] ");
                        let (callee, site) = cursor.0.rsplit_once("// at ").unwrap_or_default();
                        let callee = callee.trim_end().trim_end_matches(") {");
                        (callee.into(), spans.read(site))
                    }),
                };
                open_scopes.push(index);
            } else if cursor.eat("}") {
                open_scopes.pop();
            } else if cursor.eat("let ") {
                self.declaration(cursor, &mut body, most, spans)?;
            } else if cursor.eat("debug ") {
                name_local(cursor, &mut body, most);
            } else if !cursor.is_empty() && !cursor.at("//") {
                return None;
            }
        }
        let is_block = |target: usize| target < body.blocks.len();
        let is_closed =
            |block: &Block| block.terminator.what.successors().into_iter().all(is_block);
        (is_block(0) && body.blocks.iter().all(is_closed)).then_some(body)
    }

    fn one_line_constant(self, header: &str, mut body: Body) -> Option<Body> {
        let mut cursor = Cursor(header);
        cursor.take_balanced(&[" = "]);
        cursor.expect(" = ")?;
        let assignment =
            Statement::Assign(Place::local(0), Rvalue::Use(self.operand(&mut cursor)?));
        body.blocks = vec![unlocated(vec![assignment], Terminator::Return)];
        cursor.is_empty().then_some(body)
    }

    fn declaration<'a>(
        self,
        mut cursor: Cursor<'a>,
        body: &mut Body,
        most: usize,
        spans: &mut Spans<'a>,
    ) -> Option<()> {
        cursor.eat("mut ");
        cursor.expect("_")?;
        let local = entry(&mut body.locals, cursor.number()?, most, unknown_local)?;
        cursor.expect(": ")?;
        local.ty = self.ty(&mut cursor);
        (local.scope, local.span) = spans.locate(cursor.0)?;
        Some(())
    }

    fn block<'a>(
        self,
        lines: impl Iterator<Item = &'a str>,
        spans: &mut Spans<'a>,
    ) -> Option<Block> {
        let mut code = Vec::new();
        for line in lines.map(str::trim_start) {
            if !line.starts_with("//") {
                code.push(split_comment(line, "// bb")?);
            }
        }
        let (last, last_comment) = code.pop()?;
        let mut statements = Vec::new();
        for (text, comment) in code.into_iter().filter(|(text, _)| !is_inert(text)) {
            let (scope, span) = spans.locate(comment)?;
            let what = self.statement(text);
            statements.push(Located { what, scope, span });
        }
        let (scope, span) = spans.locate(last_comment)?;
        let what = self.terminator(last);
        Some(Block {
            statements,
            terminator: Located { what, scope, span },
        })
    }
}

/// `items[index]`, growing the list as needed: declarations do not come in order.
fn entry<T>(items: &mut Vec<T>, index: usize, most: usize, filler: fn() -> T) -> Option<&mut T> {
    if (items.len()..=most).contains(&index) {
        items.resize_with(index + 1, filler);
    }
    items.get_mut(index)
}

fn undeclared(ty: Ty) -> Local {
    Local {
        ty,
        name: None,
        scope: 0,
        span: None,
    }
}

fn unknown_local() -> Local {
    undeclared(Ty::Other("undeclared".into()))
}

/// Takes the name from `x => _1`. The first is kept, since the user's come before inlined ones.
fn name_local(mut cursor: Cursor, body: &mut Body, most: usize) {
    if let Some(name) = cursor.word()
        && cursor.eat(" => _")
        && let Some(index) = cursor.number()
        && cursor.at(";")
        && let Some(local) = entry(&mut body.locals, index, most, unknown_local)
    {
        local.name.get_or_insert_with(|| name.into());
    }
}

fn unlocated(statements: Vec<Statement>, terminator: Terminator) -> Block {
    fn nowhere<T>(what: T) -> Located<T> {
        Located {
            what,
            scope: 0,
            span: None,
        }
    }
    Block {
        statements: statements.into_iter().map(nowhere).collect(),
        terminator: nowhere(terminator),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::{Dialect, Spans};
    use crate::syntax::ty::Origin;

    #[test]
    fn numbers_that_rustc_cannot_have_written_are_refused() {
        let is_read = |lines: &str| {
            let end = "bb0: {\nreturn; // bb0[0]: scope 0 at a.rs:1:1: 1:2\n    }\n}\n";
            let text = format!("() -> () {{\n{lines}\n{end}");
            let mut spans = Spans::new(Path::new(""));
            Dialect::of(Origin::Definition)
                .body(&text, &mut spans)
                .is_some()
        };
        let declared = |local| format!("let _{local}: u8; // in scope 0 at a.rs:1:1: 1:2");
        assert!(is_read(&declared(1)) && is_read("scope 1 {\nscope 2 {"));
        assert!(!is_read(&declared(u64::MAX)));
        assert!(!is_read("scope 4000000000 {"));
        assert!(!is_read("scope 1 {\nscope 1 {"));
    }
}
