#[repr(C)]
pub struct Header {
    pub kind: u16,
    pub size: u16,
}

#[keq::equivalent_to("legacy.c")]
#[keq::equivalent_to("legacy.c", c_ub = "exclude")]
pub fn payload(h: &Header) -> u8 {
    assert!(h.size == 0);
    0
}

#[keq::equivalent_to("legacy.c", "payload")]
pub fn payload_of_zero(_h: &Header) -> u8 {
    0
}

/// A longer slice covers each call past the end, unless the length is fixed or tied to the index.
#[keq::equivalent_to("legacy.c")]
#[keq::equivalent_to("legacy.c", requires = table.len() <= 300)]
#[keq::equivalent_to("legacy.c", requires = table.len() == 4)]
#[keq::equivalent_to("legacy.c", requires = table.len() <= usize::from(index) + 1)]
pub fn entry(table: &[u8], index: u8) -> u8 {
    table[usize::from(index)]
}

#[keq::equivalent_to("legacy.c", "entry")]
#[keq::equivalent_to("legacy.c", "entry", requires = index < 4)]
pub fn entry_of_array(table: &[u8; 4], index: u8) -> u8 {
    table[usize::from(index)]
}

#[keq::equivalent_to("legacy.c")]
#[keq::equivalent_to("legacy.c", requires = step >= 0)]
pub fn around(centre: &[u8], step: i8) -> u8 {
    centre[step as usize]
}

#[keq::equivalent_to("legacy.c")]
pub fn unchecked(table: &[u8], index: u8) -> u8 {
    table[usize::from(index)]
}

#[keq::equivalent_to("legacy.c", c_args = (table, table.len()))]
pub fn last_of_pairs(table: &[u8]) -> u8 {
    if table.is_empty() {
        0
    } else {
        table[2 * table.len() - 1]
    }
}

#[keq::equivalent_to("legacy.c")]
pub fn image_byte(index: u8) -> u8 {
    assert!(index == 0);
    0
}

#[keq::equivalent_to("legacy.c")]
pub fn local_entry(index: u8) -> u8 {
    [1, 2, 3, 4][usize::from(index)]
}

#[repr(C)]
pub struct Queue {
    head: u32,
    slots: [u8; 8],
}

#[keq::equivalent_to("legacy.c")]
#[keq::equivalent_to("legacy.c", requires = queue.head < 8)]
pub fn queue_front(queue: &Queue) -> u8 {
    queue.slots[queue.head as usize]
}

/// Compiled C runs on into the second row.
#[keq::equivalent_to("legacy.c")]
pub fn flat_cell(grid: &[[u8; 4]; 2], index: u8) -> u8 {
    grid[0][usize::from(index & 7)]
}
