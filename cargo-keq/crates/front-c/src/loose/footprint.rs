//! How much memory a function uses through a pointer parameter.

use std::collections::HashMap;

use keq_front_llvm::{Opcode, Value};

use super::strings_read;
use crate::usage::{calls_one_of, copies};

/// Functions that touch as many bytes as their third argument says, and keep no pointer.
pub(crate) const SIZED: &str = "llvm.memcpy.* llvm.memmove.* llvm.memset.* memcpy memmove memset memcmp bcmp \
    __keq_raw_memcpy";

/// Functions whose pointer arguments are all strings, as far as they are pointers to `char`.
const TAKING_STRINGS: &str = "strlen strcmp strcasecmp strcoll strchr strrchr strstr strspn strcspn \
    strpbrk strcpy stpcpy strcat strdup atoi atol atoll strtol strtoll strtoul strtoull puts fputs";

/// What the code does with a pointer.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Footprint {
    /// How far its accesses at constant offsets reach.
    pub bytes: u64,
    /// It is moved by an amount that is no constant, or backwards.
    pub is_indexed: bool,
    /// It goes where it cannot be followed.
    pub escapes: bool,
    /// It is taken for a struct or an array, and what is done with their parts is not followed.
    pub is_entered: bool,
    /// Something is loaded through it.
    pub is_read: bool,
    /// It is accessed or indexed, here or in a function that it is passed to.
    pub is_ever_accessed: bool,
    /// The C library takes it for a string.
    pub is_string: bool,
    /// The size of the largest thing that it is indexed by or accessed as.
    pub unit: u64,
    /// Like `unit`, with the functions that it is passed to.
    largest_unit: u64,
    /// With those too, the smallest such thing anywhere but at its start.
    smallest_unit: Option<u64>,
}

impl Footprint {
    pub fn of(parameter: Value<'_>) -> Self {
        let with_callees = Self::follow(parameter, true);
        Self {
            is_ever_accessed: with_callees.bytes > 0 || with_callees.is_indexed,
            largest_unit: with_callees.unit,
            smallest_unit: with_callees.smallest_unit,
            ..Self::follow(parameter, false)
        }
    }

    /// Whether it is used as anything but things of this size, or their first parts.
    pub fn has_other_unit(&self, size: u64) -> bool {
        self.largest_unit > size || self.smallest_unit.is_some_and(|unit| unit < size)
    }

    fn follow(parameter: Value<'_>, enters_callees: bool) -> Self {
        let mut footprint = Self::default();
        let mut offsets = HashMap::from([(parameter, Some(0))]);
        let mut pending = vec![parameter];
        while let Some(pointer) = pending.pop() {
            for user in pointer.users() {
                let mut carriers = footprint.add(pointer, offsets[&pointer], user);
                if let Some(callee) = user.callee().filter(|_| enters_callees) {
                    let parameters = callee.parameters().into_iter().enumerate();
                    let receivers =
                        parameters.filter(|&(index, _)| user.argument(index) == Some(pointer));
                    carriers.extend(receivers.map(|(_, receiver)| (receiver, offsets[&pointer])));
                }
                for (carrier, offset) in carriers {
                    let before = offsets.get(&carrier).copied();
                    let after = offset.filter(|_| before.is_none_or(|before| before == offset));
                    footprint.is_indexed |= after.is_none();
                    if offsets.insert(carrier, after) != Some(after) {
                        pending.push(carrier);
                    }
                }
            }
        }
        footprint
    }

    fn note_unit(&mut self, offset: Option<u64>, bytes: u64) {
        self.unit = self.unit.max(bytes);
        if offset != Some(0) {
            self.smallest_unit = Some(self.smallest_unit.map_or(bytes, |unit| unit.min(bytes)));
        }
    }

    fn touch(&mut self, offset: Option<u64>, bytes: Option<u64>) {
        match offset
            .zip(bytes)
            .and_then(|(at, bytes)| at.checked_add(bytes))
        {
            Some(end) => self.bytes = self.bytes.max(end),
            None => self.is_indexed = true,
        }
    }

    /// Notes one use of `pointer`, and gives the values that carry it on, with their offsets.
    fn add<'c>(
        &mut self,
        pointer: Value<'c>,
        offset: Option<u64>,
        user: Value<'c>,
    ) -> Vec<(Value<'c>, Option<u64>)> {
        if let Some(carriers) = copies(pointer, user) {
            return carriers.into_iter().map(|one| (one, offset)).collect();
        }
        let is_stored = user.opcode() == Some(Opcode::Store) && user.operands()[0] == pointer;
        if let Some((bytes, lane)) = user.accessed_bytes().filter(|_| !is_stored) {
            self.touch(offset, Some(bytes));
            self.note_unit(offset, lane);
            self.is_read |= user.opcode() == Some(Opcode::Load);
        } else if let Some(stride) = user.stride() {
            let moved = (stride.count.and_then(|count| u64::try_from(count).ok()))
                .and_then(|count| offset?.checked_add(count.checked_mul(stride.bytes)?));
            self.note_unit(moved, stride.bytes);
            if !stride.enters {
                return vec![(user, moved)];
            }
            self.is_entered = true;
            self.touch(moved, Some(stride.bytes));
        } else if calls_one_of(user, SIZED) {
            let length = user.argument(2).and_then(Value::as_integer);
            self.touch(offset, length.and_then(|length| length.try_into().ok()));
            return vec![(user, offset)];
        } else if user.opcode() != Some(Opcode::ICmp) {
            self.escapes = true;
            let is_it = |&index: &usize| user.argument(index) == Some(pointer);
            let is_read =
                calls_one_of(user, TAKING_STRINGS) || strings_read(user).iter().any(is_it);
            self.is_string |= is_read && offset == Some(0);
        }
        Vec::new()
    }
}
