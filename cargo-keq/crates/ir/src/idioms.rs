//! Operations that take several actions, and that every front end must spell alike.

use crate::{Action, Fault, FunctionBuilder, Op, Operand, POINTER_BITS, Region, Stop, Terminator};

/// The greatest alignment that an allocation may choose at run time.
const MAX_CHOSEN_ALIGNMENT: u64 = 4096;

impl FunctionBuilder {
    /// A new object on the heap, whose alignment need not be a constant.
    pub fn allocate(&mut self, size: Operand, align: Operand) -> Operand {
        let to = self.register(POINTER_BITS);
        let action = |align| Action::Allocate {
            to,
            size,
            align,
            region: Region::Heap,
        };
        if let Operand::Constant { bits, .. } = align
            && bits.is_power_of_two()
        {
            self.push(action(bits as u64));
            return to.into();
        }
        let (start, otherwise, join) = (self.current_block(), self.block(), self.block());
        let mut cases = Vec::new();
        for power in 0..=MAX_CHOSEN_ALIGNMENT.ilog2() {
            let case = self.block();
            self.switch_to(case);
            self.push(action(1 << power));
            self.jump(join);
            cases.push((1 << power, case));
        }
        self.switch_to(otherwise);
        let refusal = Stop::Unsupported("an allocation with this alignment".into());
        self.terminate(Terminator::Stop(refusal));
        self.switch_to(start);
        self.terminate(Terminator::Switch {
            value: align,
            cases,
            otherwise,
        });
        self.switch_to(join);
        to.into()
    }

    /// Faults unless the heap object at `pointer` was allocated with this size and alignment.
    pub fn require_layout(&mut self, pointer: Operand, size: Operand, align: Operand) {
        let actual = [
            self.define(POINTER_BITS, |to| Action::AllocationSize { to, pointer }),
            self.define(POINTER_BITS, |to| Action::AllocationAlignment {
                to,
                pointer,
            }),
        ];
        for (actual, stated) in actual.into_iter().zip([size, align]) {
            let is_right = self.compute(Op::Equal, &[actual, stated]);
            self.require(is_right, Stop::Undefined(Fault::InvalidFree));
        }
    }

    /// Faults unless each pointer's object holds the other too, which distinct objects can do only
    /// if they touch.
    pub fn require_one_object(&mut self, [first, second]: [Operand; 2]) {
        for (from, to) in [(second, first), (first, second)] {
            let bytes = self.compute(Op::Sub, &[to, from]);
            self.offset(from, bytes, true);
        }
    }
}
