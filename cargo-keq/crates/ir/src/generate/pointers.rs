//! The statements of generated programs that keep, move and compare pointers.

use super::memory::REACH;
use super::{Generator, word};
use crate::{Action, Op, Operand, Overlap, Region};

impl Generator {
    /// One of the two places in memory that hold a pointer.
    fn pointer_place(&mut self) -> Operand {
        if self.one_in(6) {
            let index = self.small_number(2);
            let bytes = self.code.compute(Op::Mul, &[index, word(8)]);
            return self.code.offset(self.pointer_places[0], bytes, true);
        }
        self.pointer_places[self.random.usize(..2)]
    }

    /// A pointer to [`REACH`] bytes that an earlier statement chose.
    pub(super) fn kept_pointer(&mut self) -> Operand {
        if self.random.bool() {
            return self.pointer_variables[self.random.usize(..2)].into();
        }
        let place = self.pointer_place();
        self.code.load(place, 64, 8)
    }

    pub(super) fn pointer_statement(&mut self) {
        let mut pointer = self.shared_pointer();
        if self.one_in(3) {
            let operands = [self.condition(), pointer, self.kept_pointer()];
            pointer = self.code.compute(Op::Select, &operands);
        }
        let place = self.pointer_place();
        match self.random.u32(..6) {
            0 | 1 => (self.code).copy(self.pointer_variables[self.random.usize(..2)], pointer),
            2 | 3 => self.code.store(place, pointer, 8),
            4 => {
                let (source, count) = (self.pointer_place(), self.small_number(2));
                let some = self.code.compute(Op::Mul, &[count, word(8)]);
                let length = self.pick(&[word(8), some]);
                self.move_bytes(place, source, length);
            }
            _ => {
                let slot = Operand::Slot(self.code.slot(16, 8, None), 0);
                let allocation = self.code.define(64, |to| Action::Allocate {
                    to,
                    size: word(16),
                    align: 8,
                    region: Region::Stack,
                });
                let detour = self.pick(&[slot, allocation]);
                self.move_bytes(detour, self.pointer_places[0], word(16));
                let second = self.code.offset_by(detour, 8);
                self.move_bytes(place, second, word(8));
            }
        }
    }

    fn move_bytes(&mut self, destination: Operand, source: Operand, length: Operand) {
        self.code.push(Action::CopyBytes {
            destination,
            source,
            length,
            overlap: Overlap::Any,
        });
    }

    /// A loop that moves a pointer up to another, and changes the bytes between them.
    pub(super) fn walk(&mut self) {
        let (cursor, start) = (self.code.register(64), self.shared_pointer());
        let count = self.small_number(REACH / 2);
        let end = self.code.offset(start, count, true);
        self.code.copy(cursor, start);
        let [head, body, exit] = [(); 3].map(|()| self.code.block());
        self.code.jump(head);
        self.code.switch_to(head);
        let (op, if_set, if_clear) =
            self.pick(&[(Op::Equal, exit, body), (Op::UnsignedLess, body, exit)]);
        let condition = self.code.compute(op, &[cursor.into(), end]);
        self.code.branch(condition, if_set, if_clear);
        self.code.switch_to(body);
        let (old, new) = (self.code.load(cursor.into(), 8, 1), self.number(8, 0));
        self.code.store(cursor.into(), new, 1);
        self.assign(old);
        let next = self.code.offset(cursor.into(), word(1), true);
        self.code.copy(cursor, next);
        self.code.jump(head);
        self.code.switch_to(exit);
    }

    pub(super) fn compare_pointers(&mut self) {
        if self.recklessness > 0 || self.depth.is_some() {
            // Comparing a pointer that may be stray could depend on where objects lie.
            return self.pointer_statement();
        }
        let (op, operands) = if self.random.bool() {
            let (object, op) = (
                self.object(),
                self.pick(&[Op::Equal, Op::UnsignedLess, Op::Sub]),
            );
            (op, [(); 2].map(|()| self.address_in(object, 0).0))
        } else {
            let (kept, other) = (self.kept_pointer(), self.shared_pointer());
            let operands = [self.condition(), other, word(0)];
            (Op::Equal, [kept, self.code.compute(Op::Select, &operands)])
        };
        let result = self.code.compute(op, &operands);
        self.assign(result);
    }
}
