//! Reading one statement or terminator.

use super::body::{Constant, Operand, Place, Projection, Rvalue, Statement, Terminator};
use super::cursor::Cursor;
use super::parse_type::{Dialect, skip_lifetime};
use super::ty::Ty;

/// Statements that do nothing when the program runs.
pub fn is_inert(text: &str) -> bool {
    matches!(text, "nop" | "ConstEvalCounter")
        || text.starts_with("BackwardIncompatibleDropHint(")
        || text.starts_with("Coverage::")
}

/// The start of a text that we cannot read, for a message.
fn excerpt(text: &str) -> String {
    let start: String = text.chars().take(100).collect();
    format!("the MIR `{start}`")
}

fn local(cursor: &mut Cursor) -> Option<usize> {
    cursor.expect("_")?;
    cursor.number()
}

fn block(cursor: &mut Cursor) -> Option<usize> {
    cursor.expect("bb")?;
    cursor.number()
}

/// Reads where a panic would go, which we never follow.
fn unwinding(cursor: &mut Cursor) -> Option<()> {
    cursor.expect("unwind")?;
    if cursor.eat(": ") {
        return block(cursor).map(drop);
    }
    let actions = [
        " continue",
        " unreachable",
        " terminate(abi)",
        " terminate(cleanup)",
    ];
    actions.iter().find_map(|action| cursor.expect(action))
}

/// The block after `label`, in ` -> [return: bb1, unwind continue]`.
fn target(cursor: &mut Cursor, label: &str) -> Option<usize> {
    cursor.expect(" -> [")?;
    cursor.expect(label)?;
    let target = block(cursor)?;
    cursor.expect(", ")?;
    unwinding(cursor)?;
    cursor.expect("]").map(|()| target)
}

impl Dialect<'_> {
    pub(super) fn statement(self, text: &str) -> Statement {
        let mut cursor = Cursor(text);
        match self.known_statement(&mut cursor) {
            Some(statement) if cursor.is_empty() => statement,
            _ if text.contains("&/*tls*/") => Statement::Unknown("a thread-local variable".into()),
            _ => Statement::Unknown(excerpt(text)),
        }
    }

    fn known_statement(self, cursor: &mut Cursor) -> Option<Statement> {
        let statement = if cursor.eat("StorageLive(") {
            Statement::StorageLive(local(cursor)?)
        } else if cursor.eat("StorageDead(") {
            Statement::StorageDead(local(cursor)?)
        } else if cursor.eat("PlaceMention(") {
            Statement::Mention(self.place(cursor)?)
        } else if cursor.eat("assume(") {
            Statement::Assume(self.operand(cursor)?)
        } else if cursor.eat("copy_nonoverlapping(dst = ") {
            let destination = self.operand(cursor)?;
            cursor.expect(", src = ")?;
            let source = self.operand(cursor)?;
            cursor.expect(", count = ")?;
            Statement::CopyNonOverlapping([source, destination, self.operand(cursor)?])
        } else if cursor.eat("discriminant(") {
            let place = self.place(cursor)?;
            cursor.expect(") = ")?;
            return Some(Statement::SetDiscriminant(place, cursor.number()?));
        } else {
            let place = self.place(cursor)?;
            cursor.expect(" = ")?;
            return Some(Statement::Assign(place, self.rvalue(cursor)?));
        };
        cursor.expect(")").map(|()| statement)
    }

    pub(super) fn terminator(self, text: &str) -> Terminator {
        let mut cursor = Cursor(text);
        match self.known_terminator(&mut cursor) {
            Some(terminator) if cursor.is_empty() => terminator,
            _ if text.starts_with("asm!") => Terminator::Unknown("inline assembly".into()),
            _ => Terminator::Unknown(excerpt(text)),
        }
    }

    fn known_terminator(self, cursor: &mut Cursor) -> Option<Terminator> {
        Some(if cursor.eat("return") {
            Terminator::Return
        } else if cursor.eat("unreachable") {
            Terminator::Unreachable
        } else if cursor.eat("goto -> ") {
            Terminator::Goto(block(cursor)?)
        } else if cursor.eat("switchInt(") {
            self.switch(cursor)?
        } else if cursor.eat("drop(") {
            let place = self.place(cursor)?;
            cursor.expect(")")?;
            Terminator::Drop(place, target(cursor, "return: ")?)
        } else if cursor.eat("assert(") {
            let expected = !cursor.eat("!");
            let condition = self.operand(cursor)?;
            cursor.expect(", \"")?;
            let message = cursor.take_until("\"")?.into();
            // The operands that follow only fill in the message.
            cursor.0 = &cursor.0[cursor.0.rfind(" -> [")?..];
            Terminator::Assert {
                condition,
                expected,
                message,
                target: target(cursor, "success: ")?,
            }
        } else {
            let destination = self.place(cursor)?;
            cursor.expect(" = ")?;
            let callee = self.operand(cursor)?;
            cursor.expect("(")?;
            let arguments = self.operands(cursor, ")")?;
            let target = if cursor.at(" -> [") {
                Some(target(cursor, "return: ")?)
            } else {
                // A lone block after the arrow is where a call that never returns unwinds to.
                cursor.expect(" -> ")?;
                block(cursor).map(drop).or_else(|| unwinding(cursor))?;
                None
            };
            Terminator::Call {
                destination,
                callee,
                arguments,
                target,
            }
        })
    }

    fn switch(self, cursor: &mut Cursor) -> Option<Terminator> {
        let value = self.operand(cursor)?;
        cursor.expect(") -> ")?;
        let mut cases = Vec::new();
        let is_list = cursor.eat("[");
        if is_list {
            while !cursor.eat("otherwise: ") {
                let case = cursor.number()?;
                cursor.expect(": ")?;
                cases.push((case, block(cursor)?));
                cursor.expect(", ")?;
            }
        }
        let otherwise = block(cursor)?;
        (!is_list || cursor.eat("]")).then_some(Terminator::Switch {
            value,
            cases,
            otherwise,
        })
    }

    fn place(self, cursor: &mut Cursor) -> Option<Place> {
        let mut place = if cursor.eat("(") {
            let is_deref = cursor.eat("*");
            let mut place = self.inner()?.place(cursor)?;
            place.projections.push(if is_deref {
                Projection::Deref
            } else if cursor.eat(" as ") {
                Projection::Downcast(cursor.word()?.into())
            } else {
                cursor.expect(".")?;
                let index = cursor.number()?;
                cursor.expect(": ")?;
                Projection::Field(index, self.ty(cursor))
            });
            cursor.expect(")")?;
            place
        } else {
            Place::local(local(cursor)?)
        };
        while cursor.eat("[") {
            place.projections.push(index(cursor)?);
            cursor.expect("]")?;
        }
        Some(place)
    }

    fn operands(self, cursor: &mut Cursor, close: &str) -> Option<Vec<Operand>> {
        cursor.list(close, |cursor| self.operand(cursor))
    }

    pub(super) fn operand(self, cursor: &mut Cursor) -> Option<Operand> {
        if cursor.eat("copy ") || cursor.eat("move ") {
            return self.place(cursor).map(Operand::Place);
        }
        if cursor.eat("UbChecks") {
            return Some(Operand::UbChecks);
        }
        if cursor.eat("OverflowChecks") {
            return Some(Operand::OverflowChecks);
        }
        let is_marked = cursor.eat("const ");
        if cursor.eat("ConstValue(") || cursor.eat("ValTree(") {
            let constant = constant(cursor)?;
            cursor.expect(": ")?;
            let ty = self.ty(cursor);
            cursor.expect(")")?;
            return Some(Operand::Constant(constant, ty));
        }
        if !is_marked {
            return None;
        }
        match self.constant_parameter(cursor) {
            Some(Ty::Value(bits)) => Some(Operand::Constant(Constant::Bits(bits), Ty::USIZE)),
            Some(Ty::TypedValue(bits, ty)) => {
                Some(Operand::Constant(Constant::Bits(bits), (*ty).clone()))
            }
            Some(_) => None,
            None => self.path(cursor).map(Operand::Named),
        }
    }

    fn rvalue(self, cursor: &mut Cursor) -> Option<Rvalue> {
        if cursor.eat("&") {
            let raw = cursor.eat("raw const ") || cursor.eat("raw mut ");
            cursor.eat("(fake) ");
            skip_lifetime(cursor);
            cursor.eat("mut ");
            let place = self.place(cursor)?;
            Some(Rvalue::Borrow { place, raw })
        } else if cursor.eat("deref_copy ") {
            Some(Rvalue::Use(Operand::Place(self.place(cursor)?)))
        } else if cursor.eat("discriminant(") {
            let place = self.place(cursor)?;
            cursor.expect(")").map(|()| Rvalue::Discriminant(place))
        } else if cursor.eat("[") {
            let mut rest = *cursor;
            if let Some(element) = self.operand(&mut rest).filter(|_| rest.eat("; ")) {
                self.ty(&mut rest);
                *cursor = rest;
                return cursor.expect("]").map(|()| Rvalue::Repeat(element));
            }
            self.operands(cursor, "]").map(Rvalue::Sequence)
        } else if cursor.eat("(") {
            self.operands(cursor, ")").map(Rvalue::Sequence)
        } else if cursor.at("*") {
            self.ty(cursor);
            cursor.expect(" from (")?;
            self.operands(cursor, ")").map(Rvalue::Sequence)
        } else if cursor.eat("{closure@") {
            // The file's name may hold a brace.
            while !cursor
                .take_until("}")?
                .ends_with(|c: char| c.is_ascii_digit())
            {}
            self.fields(cursor).map(Rvalue::Sequence)
        } else {
            let start = *cursor;
            if let Some(operand) = self.operand(cursor) {
                return self.use_or_cast(operand, cursor);
            }
            *cursor = start;
            let path = self.path(cursor)?;
            let operands = if cursor.eat("(") {
                self.operands(cursor, ")")?
            } else {
                self.fields(cursor)?
            };
            Some(Rvalue::Apply(path, operands))
        }
    }

    fn use_or_cast(self, operand: Operand, cursor: &mut Cursor) -> Option<Rvalue> {
        if !cursor.eat(" as ") {
            return Some(Rvalue::Use(operand));
        }
        let ty = self.ty(cursor);
        cursor.expect(" (")?;
        let is_coercion = cursor.eat("PointerCoercion(");
        let kind = cursor.word()?.into();
        if is_coercion {
            // Whether a function is safe, and whether the source says `as`, change nothing.
            let _ = cursor.eat("(Safe)") || cursor.eat("(Unsafe)");
            (cursor.expect(", AsCast)")).or_else(|| cursor.expect(", Implicit)"))?;
        }
        cursor.expect(")").map(|()| Rvalue::Cast(operand, ty, kind))
    }

    /// The operands in ` { a: x, b: y }`, which come in the order of declaration.
    fn fields(self, cursor: &mut Cursor) -> Option<Vec<Operand>> {
        if !cursor.eat(" { ") {
            return Some(Vec::new());
        }
        cursor.list(" }", |cursor| {
            cursor.word()?;
            cursor.expect(": ")?;
            self.operand(cursor)
        })
    }
}

fn index(cursor: &mut Cursor) -> Option<Projection> {
    if cursor.at("_") {
        return local(cursor).map(Projection::Index);
    }
    let from_end = cursor.eat("-");
    let first = if cursor.at(":") { 0 } else { cursor.number()? };
    if cursor.eat(" of ") {
        cursor.number::<u64>()?;
        Some(Projection::ConstantIndex {
            offset: first,
            from_end,
        })
    } else if cursor.eat("..") {
        let to = cursor.number()?;
        Some(Projection::Subarray { from: first, to })
    } else {
        cursor.expect(":")?;
        let back = if cursor.eat("-") { cursor.number()? } else { 0 };
        Some(Projection::Subslice { front: first, back })
    }
}

/// `alloc7+0x10<imm>`.
pub(super) fn pointer(cursor: &mut Cursor) -> Option<(u64, u64)> {
    let _ = cursor.eat("alloc") || cursor.eat("a");
    let id = cursor.number()?;
    let offset = if cursor.eat("+") { cursor.number()? } else { 0 };
    while cursor.eat("<") {
        cursor.take_until(">")?;
    }
    Some((id, offset))
}

fn constant(cursor: &mut Cursor) -> Option<Constant> {
    let (constant, close) = if cursor.eat("ZeroSized") {
        (Constant::ZeroSized, "")
    } else if cursor.eat("Scalar(") || cursor.eat("Leaf(") {
        if cursor.at("0x") {
            (Constant::Bits(cursor.number()?), ")")
        } else {
            let (id, offset) = pointer(cursor)?;
            (Constant::Pointer(id, offset), ")")
        }
    } else if cursor.eat("Slice { alloc_id: alloc") {
        let id = cursor.number()?;
        cursor.expect(", meta: ")?;
        (Constant::Slice(id, cursor.number()?), " }")
    } else if cursor.eat("Indirect { alloc_id: alloc") {
        let id = cursor.number()?;
        cursor.expect(", offset: Size(")?;
        (Constant::Stored(id, cursor.number()?), " bytes) }")
    } else {
        cursor.expect("Branch([")?;
        let bytes = cursor.list("]", |cursor| {
            cursor.expect("ValTree(Leaf(")?;
            let byte = cursor.number()?;
            cursor.expect("): u8)").map(|()| byte)
        })?;
        (Constant::Text(bytes), ")")
    };
    cursor.expect(close).map(|()| constant)
}
