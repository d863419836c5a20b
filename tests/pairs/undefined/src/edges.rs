//! Memory that goes on where its type ends, so that an access there is no fault.

#[repr(C)]
pub struct Packet {
    len: u32,
    data: [u8; 0],
}

#[keq::equivalent_to("edges.c")]
pub fn packet_len(packet: &Packet) -> u32 {
    packet.len
}

#[keq::equivalent_to("edges.c", "packet_first")]
pub fn inverted_first(packet: &Packet) -> u8 {
    match packet.len {
        0 => 0,
        _ => unsafe { !*packet.data.as_ptr() },
    }
}

#[repr(C)]
pub struct Header {
    len: u32,
}

#[keq::equivalent_to("edges.c", "packet_first")]
#[keq::equivalent_to("edges.c", "after_header")]
pub fn only_empty(header: &Header) -> u8 {
    assert!(header.len == 0);
    0
}

#[repr(C)]
pub struct Queue<'a> {
    head: &'a Header,
}

#[keq::equivalent_to("edges.c", "head_first")]
pub fn only_empty_head(queue: &Queue) -> u8 {
    only_empty(queue.head)
}

#[repr(C)]
pub struct Table {
    items: [u32; 1],
}

#[keq::equivalent_to("edges.c", "item")]
#[keq::equivalent_to("edges.c", "item", requires = index == 0)]
pub fn item(table: &Table, index: usize) -> u32 {
    table.items[index]
}

#[repr(C)]
pub struct Cell {
    len: u32,
    data: Data,
}

#[repr(C)]
pub union Data {
    bytes: [u8; 1],
    words: [u32; 1],
}

#[keq::equivalent_to("edges.c", c_args = (cell, index))]
#[keq::equivalent_to("edges.c", c_args = (cell, index), requires = index == 0)]
pub fn cell_word(cell: &Cell, index: u8) -> u32 {
    unsafe { cell.data.words[usize::from(index)] }
}

#[keq::equivalent_to("edges.c", "append", c_args = (v.as_mut_ptr(), v.len(), v.capacity()))]
#[keq::equivalent_to("edges.c", "append", c_args = (v.as_mut_ptr(), v.len(), v.capacity()), requires = v.len() == v.capacity())]
pub fn only_full(v: &mut Vec<u8>) {
    assert!(v.len() == v.capacity());
}
