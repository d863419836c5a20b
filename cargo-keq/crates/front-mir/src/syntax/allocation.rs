//! Reading the memory that the compiler has evaluated.

use keq_ir::{Bytes, POINTER_BYTES, Pointer};

use super::body::AllocationId;
use super::cursor::Cursor;
use super::parse_statement::pointer;

/// What a pointer in a constant can lead to.
#[derive(Debug)]
pub enum Allocation<'a> {
    Memory(Memory),
    /// The static of this path.
    Static(&'a str, Memory),
    /// The function of this path.
    Function(&'a str),
    /// The declaration of this path in an `extern` block.
    ExternStatic(&'a str),
}

#[derive(Debug)]
pub struct Memory {
    pub bytes: Bytes<AllocationId>,
    pub align: u64,
}

/// Reads the allocation with which `text` begins.
pub fn read(text: &str) -> Option<Allocation<'_>> {
    let mut lines = text.lines();
    let (_, header) = lines.next()?.split_once(" (")?;
    if let Some(path) = header.strip_prefix("fn: ") {
        return path.strip_suffix(')').map(Allocation::Function);
    }
    if let Some(path) = header.strip_prefix("extern static: ") {
        return path.strip_suffix(')').map(Allocation::ExternStatic);
    }
    let (owner, extent) = header.rsplit_once("size: ")?;
    let mut cursor = Cursor(extent);
    let size: usize = cursor.number()?;
    cursor.expect(", align: ")?;
    let align = (cursor.number()).filter(|align: &u64| align.is_power_of_two())?;
    let mut bytes = Bytes::plain(Vec::new());
    if size > 0 {
        for line in lines.take_while(|&line| line != "}") {
            read_row(line, &mut bytes)?;
        }
    }
    let memory = (bytes.values.len() == size).then_some(Memory { bytes, align })?;
    Some(match owner {
        "" => Allocation::Memory(memory),
        _ => Allocation::Static(owner.strip_prefix("static: ")?.strip_suffix(", ")?, memory),
    })
}

fn read_row(line: &str, bytes: &mut Bytes<AllocationId>) -> Option<()> {
    let mut columns = line.trim_start().split('│');
    let first = columns.next()?;
    let mut cursor = Cursor(if first.starts_with("0x") {
        columns.next()?
    } else {
        first
    });
    let mut push = |value, uninitialised| {
        bytes.values.push(value);
        bytes.uninitialised.push(uninitialised);
        bytes.values.len() as u64
    };
    // A pointer is drawn as `╾──alloc1──╼`. It may go on in the next row, with its name in either.
    while !cursor.take_while(|c| " ─╾╼".contains(c)).is_empty() || !cursor.is_empty() {
        if cursor.is_empty() || cursor.eat("(8 ptr bytes)") {
            continue;
        }
        let token = cursor.take_while(|c| !" ─╼".contains(c));
        let is_pointer = token.len() > 2 || cursor.at("─");
        if is_pointer {
            let (target, offset) = pointer(&mut Cursor(token))?;
            let end = (0..POINTER_BYTES).map(|_| push(0, 0)).max()?;
            let at = end - POINTER_BYTES;
            bytes.pointers.push(Pointer { at, target, offset });
        } else if token == "__" {
            push(0, u8::MAX);
        } else {
            push(u8::from_str_radix(token, 16).ok()?, 0);
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::{Allocation, read};

    #[test]
    fn reads_a_pointer_that_spans_two_rows() {
        let text = "alloc17 (static: PK, size: 27, align: 1) {
    0x00 │ a1 __ 00 00 00 00 00 00 00 00 00 ╾alloc10+0x1<imm> (8 ptr bytes) │ ...........╾────
    0x10 │ ───────╼ ╾────alloc9<imm>─────╼                │ ──╼╾──────╼
}";
        let Some(Allocation::Static("PK", memory)) = read(text) else {
            panic!("not read");
        };
        let pointers = memory.bytes.pointers.iter();
        let pointers: Vec<_> = pointers.map(|p| (p.at, p.target, p.offset)).collect();
        assert_eq!(pointers, [(11, 10, 1), (19, 9, 0)]);
        assert_eq!(memory.bytes.values[0], 0xa1);
        assert_eq!(memory.bytes.uninitialised[..3], [0, 0xff, 0]);
    }

    #[test]
    fn an_alignment_is_a_power_of_two() {
        let with = |align| super::read(&format!("alloc1 (size: 0, align: {align}) {{}}")).is_some();
        assert_eq!([4, 0, 6].map(with), [true, false, false]);
    }
}
