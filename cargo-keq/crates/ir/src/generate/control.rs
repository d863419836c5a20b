//! The branches, loops and calls of generated programs.

use super::{Generator, HELPERS, word};
use crate::{Fault, Op, Operand, Stop, Terminator};

impl Generator {
    pub(super) fn choice(&mut self, depth: u32) {
        let (value, count) = match self.one_in(4) {
            true => (self.small_number(4), 3),
            false => (self.condition(), 1),
        };
        let cases: Vec<_> = (0..count).map(|case| (case, self.code.block())).collect();
        let (otherwise, join) = (self.code.block(), self.code.block());
        let arms: Vec<_> = cases
            .iter()
            .map(|&(_, arm)| arm)
            .chain([otherwise])
            .collect();
        self.code.terminate(Terminator::Switch {
            value,
            cases,
            otherwise,
        });
        for (index, &arm) in arms.iter().enumerate() {
            self.code.switch_to(arm);
            self.statements(depth);
            let falls_through = arms.get(index + 1).filter(|_| self.one_in(8));
            self.code.jump(falls_through.copied().unwrap_or(join));
        }
        self.code.switch_to(join);
    }

    /// A loop of at most three rounds, whose counter is in a slot.
    pub(super) fn repetition(&mut self, depth: u32) {
        let counter = Operand::Slot(self.code.slot(8, 8, Some("counter".into())), 0);
        let (fixed, varying) = (word(self.random.u64(..4)), self.small_number(4));
        let rounds = self.pick(&[fixed, varying]);
        self.code.store(counter, rounds, 8);
        let [head, body, exit] = [(); 3].map(|()| self.code.block());
        self.code.jump(head);
        self.code.switch_to(head);
        let left = self.code.load(counter, 64, 8);
        let is_done = self.code.compute(Op::Equal, &[left, word(0)]);
        self.code.branch(is_done, exit, body);
        self.code.switch_to(body);
        let next = self.code.compute(Op::Sub, &[left, word(1)]);
        self.code.store(counter, next, 8);
        self.statements(depth);
        if self.one_in(3) {
            let (condition, rest) = (self.condition(), self.code.block());
            let target = self.pick(&[head, exit]);
            self.code.branch(condition, target, rest);
            self.code.switch_to(rest);
            self.statements(depth);
        }
        self.code.jump(head);
        self.code.switch_to(exit);
    }

    pub(super) fn early_exit(&mut self) {
        let (first, second) = (self.condition(), self.condition());
        let condition = self.code.compute(Op::And, &[first, second]);
        match self.random.u32(..3) {
            0 => self.code.forbid(condition, Stop::by_call("abort")),
            1 => (self.code).forbid(condition, Stop::Undefined(Fault::Overflow)),
            _ => {
                let (exit, rest) = (self.code.block(), self.code.block());
                self.code.branch(condition, exit, rest);
                self.code.switch_to(exit);
                (self.code).terminate(Terminator::Return(self.returned.clone()));
                self.code.switch_to(rest);
            }
        }
    }

    /// Blocks that jump to each other at will, so that a loop may have several entrances.
    pub(super) fn tangle(&mut self) {
        let fuel = self.code.register(64);
        self.code.copy(fuel, word(3));
        let blocks = [(); 4].map(|()| self.code.block());
        let [ref inner @ .., exit] = blocks;
        let (condition, other) = (self.condition(), self.pick(inner));
        self.code.branch(condition, blocks[0], other);
        for &block in inner {
            self.code.switch_to(block);
            self.statement(2);
            let left = self.code.compute(Op::Sub, &[fuel.into(), word(1)]);
            self.code.copy(fuel, left);
            let (is_spent, rest) = (
                self.code.compute(Op::Equal, &[left, word(0)]),
                self.code.block(),
            );
            self.code.branch(is_spent, exit, rest);
            self.code.switch_to(rest);
            let (condition, first, second) =
                (self.condition(), self.pick(&blocks), self.pick(&blocks));
            self.code.branch(condition, first, second);
        }
        self.code.switch_to(exit);
    }

    /// A loop whose only state is a byte of memory, and which for some steps never ends.
    pub(super) fn loop_on_memory(&mut self) {
        let byte = |value| Operand::constant(value, 8);
        let (address, step) = (self.shared_pointer(), byte(self.random.u128(..3)));
        let [head, body, exit] = [(); 3].map(|()| self.code.block());
        self.code.jump(head);
        self.code.switch_to(head);
        let value = self.code.load(address, 8, 1);
        let low = self.code.compute(Op::And, &[value, byte(3)]);
        let is_done = self.code.compute(Op::Equal, &[low, byte(0)]);
        self.code.branch(is_done, exit, body);
        self.code.switch_to(body);
        let next = self.code.compute(Op::Sub, &[low, step]);
        self.code.store(address, next, 1);
        self.code.jump(head);
        self.code.switch_to(exit);
    }

    pub(super) fn call(&mut self) {
        let depth = self.depth.unwrap_or_else(|| {
            let (fixed, varying) = (word(1), self.small_number(2));
            let depth = self.pick(&[fixed, varying]);
            self.code.compute(Op::Add, &[depth, word(1)])
        });
        let [calling, rest] = [(); 2].map(|()| self.code.block());
        let is_deepest = self.code.compute(Op::Equal, &[depth, word(0)]);
        self.code.branch(is_deepest, rest, calling);
        self.code.switch_to(calling);
        let [first, second] = HELPERS.map(Operand::Function);
        let condition = self.condition();
        let either = self.code.compute(Op::Select, &[condition, first, second]);
        let callee = self.pick(&[first, second, either]);
        let deeper = self.code.compute(Op::Sub, &[depth, word(1)]);
        let arguments = [self.shared_pointer(), self.number(32, 1), deeper];
        let results = self.code.call(callee, &arguments, &[32]);
        self.assign(results[0]);
        self.code.jump(rest);
        self.code.switch_to(rest);
    }
}
