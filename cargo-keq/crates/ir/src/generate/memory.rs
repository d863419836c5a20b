//! The objects of generated programs, and the statements that access them.

use super::{Generator, TABLE, TABLE_BYTES, WIDTHS, word};
use crate::{Action, Op, Operand, Overlap, Region};

/// How many bytes can be accessed through a pointer that is kept in a variable or in memory.
pub const REACH: u64 = 8;

/// Memory that holds numbers.
#[derive(Clone, Copy)]
pub struct Object {
    pub start: Operand,
    pub size: u64,
    align: u64,
    /// Whether it may be reached by computed offsets and through pointers that change.
    is_shared: bool,
}

impl Object {
    pub fn new(start: Operand, size: u64, align: u64) -> Self {
        Self {
            start,
            size,
            align,
            is_shared: true,
        }
    }
}

impl Generator {
    pub(super) fn declare_memory(&mut self) {
        for _ in 0..self.random.u32(1..5) {
            let object = self.new_slot();
            self.initialise(object);
            self.objects.push(object);
        }
        let pair = self.code.slot(16, 8, Some("pointers".into()));
        for at in [0, 8] {
            let (variable, place) = (self.code.register(64), Operand::Slot(pair, at));
            let (first, second) = (self.shared_pointer(), self.shared_pointer());
            self.code.copy(variable, first);
            self.code.store(place, second, 8);
            self.pointer_variables.push(variable);
            self.pointer_places.push(place);
        }
    }

    fn new_slot(&mut self) -> Object {
        let (size, align) = (self.pick(&[8, 8, 12, 16, 24, 40]), self.pick(&[1, 4, 8, 8]));
        Object {
            is_shared: self.one_in(3),
            ..Object::new(
                Operand::Slot(self.code.slot(size, align, None), 0),
                size,
                align,
            )
        }
    }

    fn initialise(&mut self, object: Object) {
        if !self.is_reckless() && !self.one_in(12) {
            let (fixed, varying) = (self.constant(8), self.number(8, 0));
            let byte = self.pick(&[fixed, varying]);
            self.code.push(Action::FillBytes {
                destination: object.start,
                byte,
                length: word(object.size),
            });
        }
    }

    /// Statements with one more object, on the stack or on the heap.
    pub(super) fn scope(&mut self, depth: u32) {
        let (mut object, end) = match self.new_slot() {
            slot @ Object {
                start: Operand::Slot(id, _),
                ..
            } if !self.one_in(3) => {
                self.code.push(match id.0 % 3 {
                    0 => Action::BeginLifetime(id),
                    _ => Action::Redeclare(id),
                });
                (slot, Action::EndLifetime(id))
            }
            Object { size, align, .. } => {
                let extra = self.small_number(4);
                let larger = self.code.compute(Op::Add, &[extra, word(size)]);
                let bytes = self.pick(&[word(size), larger]);
                let pointer = self.code.define(64, |to| Action::Allocate {
                    to,
                    size: bytes,
                    align,
                    region: Region::Heap,
                });
                (Object::new(pointer, size, align), Action::Free { pointer })
            }
        };
        object.is_shared &= self.recklessness > 0;
        self.initialise(object);
        self.objects.push(object);
        self.statements(depth);
        if self.is_reckless() {
            self.code.push(end.clone());
        }
        self.memory_statement();
        self.code.push(end);
        if !self.is_reckless() {
            self.objects.retain(|other| other.start != object.start);
        }
    }

    pub(super) fn object(&mut self) -> Object {
        self.objects[self.random.usize(..self.objects.len())]
    }

    /// A pointer to [`REACH`] bytes, which may be kept.
    pub(super) fn shared_pointer(&mut self) -> Operand {
        if self.is_reckless() && self.one_in(3) {
            return word(0);
        }
        let object = Some(self.object()).filter(|object| object.is_shared);
        self.address_in(object.unwrap_or(self.objects[0]), REACH).0
    }

    /// An address of `length` bytes in `object`, and an alignment that it has.
    pub(super) fn address_in(&mut self, object: Object, length: u64) -> (Operand, u64) {
        let room = object.size.saturating_sub(length) + u64::from(self.is_reckless());
        let step = self.pick(&[1, 4, 8, 8]);
        let bytes = if object.is_shared && room >= step && self.one_in(3) {
            let index = self.small_number(1 << (room / step + 1).ilog2());
            self.code.compute(Op::Mul, &[index, word(step)])
        } else {
            word(self.random.u64(..=room / step) * step)
        };
        let start = match self.random.u32(..6) {
            0 => self.code.define(64, |to| Action::Copy {
                to,
                from: object.start,
            }),
            1 => {
                let place = Operand::Slot(self.code.slot(8, 8, Some("reference".into())), 0);
                self.code.store(place, object.start, 8);
                self.code.load(place, 64, 8)
            }
            _ => object.start,
        };
        let address = if object.is_shared && self.one_in(10) {
            let address = self.code.compute(Op::Add, &[start, bytes]);
            (self.code).define(64, |to| Action::FromAddress { to, address })
        } else {
            self.code.offset(start, bytes, self.random.bool())
        };
        let is_placed = matches!(object.start, Operand::Slot(..)) || object.align == 8;
        let align = step.min(object.align);
        if is_placed && self.is_reckless() {
            (address, object.align)
        } else {
            (address, align)
        }
    }

    /// An address of `length` bytes in any object, and an alignment that it has.
    fn address(&mut self, length: u64, writes: bool) -> (Operand, u64) {
        if length <= REACH && self.one_in(4) {
            return (self.kept_pointer(), 1);
        }
        let table = Object::new(Operand::Global(TABLE, 0), TABLE_BYTES, 8);
        if (!writes && self.one_in(8)) || (self.is_reckless() && self.one_in(3)) {
            return self.address_in(table, length);
        }
        let candidates = [(); 4].map(|()| self.object());
        let fitting = candidates.into_iter().find(|object| object.size >= length);
        self.address_in(fitting.unwrap_or(self.objects[0]), length)
    }

    /// The longest access that some object is sure to allow.
    fn longest(&self) -> u64 {
        self.objects[0].size
    }

    /// A length, and the most that it can be.
    fn length(&mut self) -> (Operand, u64) {
        if self.one_in(6) {
            return (self.small_number(8), 7);
        }
        let length = self.pick(&[0, 3, 4, 8, 8, 12, 16, 24]).min(self.longest());
        (word(length), length)
    }

    pub(super) fn copy_any_object_to(&mut self, destination: Operand) {
        let object = self.object();
        self.code.push(Action::CopyBytes {
            destination,
            source: object.start,
            length: word(object.size),
            overlap: Overlap::None,
        });
    }

    pub(super) fn memory_statement(&mut self) {
        let width = self.pick(&WIDTHS).min(self.longest() as u32 * 8);
        match self.random.u32(..18) {
            0..=4 => {
                let (address, align) = self.address((width / 8).into(), false);
                let value = self.code.load(address, width, align);
                self.assign(value);
            }
            5..=8 => {
                let value = self.number(width, 1);
                let (address, align) = self.address((width / 8).into(), true);
                self.code.store(address, value, align);
            }
            9..=11 => {
                let (length, most) = self.length();
                let (destination, source) =
                    (self.address(most, true).0, self.address(most, false).0);
                let overlap = match self.one_in(6) {
                    true if self.one_in(2) => Overlap::Exact,
                    true => Overlap::None,
                    false => Overlap::Any,
                };
                self.code.push(Action::CopyBytes {
                    destination,
                    source,
                    length,
                    overlap,
                });
            }
            12 => {
                let (length, most) = self.length();
                let (destination, byte) = (self.address(most, true).0, self.number(8, 0));
                self.code.push(Action::FillBytes {
                    destination,
                    byte,
                    length,
                });
            }
            13 | 14 => self.pointer_statement(),
            15 => self.check_statement(),
            _ if self.features.pointers_among_numbers && self.depth.is_none() => {
                self.pointer_among_numbers();
            }
            _ => self.pointer_statement(),
        }
    }

    fn check_statement(&mut self) {
        match self.random.u32(..4) {
            0 => {
                let value = self.variable().into();
                self.code.push(Action::RequireInitialised(value));
            }
            1 => {
                let string = self.address(1, false).0;
                let length = (self.code).define(64, |to| Action::StringLength { to, string });
                self.assign(length);
            }
            _ => {
                let (length, most) = self.length();
                let (address, align) = self.address(most, false);
                self.code.push(Action::RequireAccessible {
                    address,
                    length,
                    align,
                });
            }
        }
    }

    /// Stores a pointer to the input. Its provenance shows if it ends up in the input or the result.
    fn pointer_among_numbers(&mut self) {
        let (address, align) = self.address(8, true);
        self.code.store(address, self.objects[0].start, align);
    }
}
