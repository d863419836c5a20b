//! Types of the forms that bindgen and c2rust generate.
#![allow(non_camel_case_types)]

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Unit<Storage> {
    storage: Storage,
}

impl<const N: usize> Unit<[u8; N]> {
    fn get(&self, offset: usize, width: usize) -> u64 {
        (0..width).fold(0, |value, bit| {
            let at = offset + bit;
            value | u64::from(self.storage[at / 8] >> (at % 8) & 1) << bit
        })
    }

    fn set(&mut self, offset: usize, width: usize, value: u64) {
        for bit in 0..width {
            let (byte, at) = (&mut self.storage[(offset + bit) / 8], (offset + bit) % 8);
            *byte = *byte & !(1 << at) | ((value >> bit & 1) as u8) << at;
        }
    }
}

#[repr(C)]
#[derive(Default)]
pub struct header {
    pub id: u16,
    pub _bitfield_align_1: [u8; 0],
    pub _bitfield_1: Unit<[u8; 2]>,
    pub ttl: u8,
    pub __bindgen_padding_0: [u8; 3],
}

#[keq::equivalent_to("c/generated.c")]
pub fn header_delta(h: &header) -> i32 {
    match h._bitfield_1.get(4, 1) {
        0 => 0,
        _ => (h._bitfield_1.get(5, 6) as i32) << 26 >> 26,
    }
}

#[keq::equivalent_to("c/generated.c", "header_delta")]
pub fn header_delta_unsigned(h: &header) -> i32 {
    (h._bitfield_1.get(4, 1) * h._bitfield_1.get(5, 6)) as i32
}

#[keq::equivalent_to("c/generated.c")]
pub fn header_bump(h: &mut header) {
    h._bitfield_1.set(0, 4, h._bitfield_1.get(0, 4) + 1);
}

#[keq::equivalent_to("c/generated.c", "header_bump")]
pub fn header_bump_with_carry(h: &mut header) {
    h._bitfield_1.set(0, 5, h._bitfield_1.get(0, 5) + 1);
}

#[keq::equivalent_to("c/generated.c")]
pub fn header_clear(h: &mut header) {
    *h = header::default();
}

#[keq::equivalent_to("c/generated.c", "header_clear")]
pub fn header_clear_fields(h: &mut header) {
    (h.id, h.ttl, h.__bindgen_padding_0) = (0, 0, [0; 3]);
    h._bitfield_1.set(0, 11, 0);
}

#[repr(C, align(4))]
pub struct status {
    pub on_mode: [u8; 1],
    pub c2rust_padding: [u8; 3],
}

#[keq::equivalent_to("c/generated.c")]
pub fn status_new(on: bool) -> status {
    status {
        on_mode: [u8::from(on) | 4 << 1],
        c2rust_padding: [0; 3],
    }
}

#[keq::equivalent_to("c/generated.c", "status_new")]
pub fn status_new_unshifted(on: bool) -> status {
    status {
        on_mode: [u8::from(on) | 4],
        c2rust_padding: [0; 3],
    }
}

#[keq::equivalent_to("c/generated.c")]
pub fn status_is_fast(s: status) -> bool {
    s.on_mode[0] & 15 == 9
}

#[keq::equivalent_to("c/generated.c", "status_is_fast")]
pub fn status_is_fast_by_its_byte(s: status) -> bool {
    s.on_mode[0] == 9
}

#[keq::equivalent_to("c/generated.c", "mode_next")]
pub fn next_constant(m: std::ffi::c_uint) -> std::ffi::c_uint {
    [1, 4].get(m as usize).map_or(0, |&next| next)
}

#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct newtype(pub std::ffi::c_uint);

#[keq::equivalent_to("c/generated.c", "mode_next")]
pub fn next_newtype(m: newtype) -> newtype {
    newtype(next_constant(m.0))
}

#[keq::equivalent_to("c/generated.c", "mode_next")]
pub fn next_newtype_of_three(m: newtype) -> newtype {
    newtype([1, 4, 0, 0][m.0 as usize & 3] * u32::from(m.0 != 4))
}

#[keq::equivalent_to("c/generated.c", "mode_step")]
pub fn step_newtype(m: &mut newtype) {
    *m = next_newtype(*m);
}

#[keq::equivalent_to("c/generated.c", "access_grant")]
pub fn grant_flags(a: newtype) -> newtype {
    newtype(a.0 | 2)
}

#[repr(u32)]
#[non_exhaustive]
#[derive(Clone, Copy)]
pub enum mode {
    MODE_OFF = 0,
    MODE_SLOW = 1,
    MODE_FAST = 4,
}

#[keq::equivalent_to("c/generated.c", "mode_step")]
pub fn step_rustified(m: &mut mode) {
    *m = match m {
        mode::MODE_OFF => mode::MODE_SLOW,
        mode::MODE_SLOW => mode::MODE_FAST,
        mode::MODE_FAST => mode::MODE_OFF,
    };
}

#[repr(u32)]
pub enum access {
    READ = 1,
    WRITE = 2,
}

#[keq::equivalent_to("c/generated.c", "access_grant")]
pub fn grant_rustified(_a: access) -> access {
    access::WRITE
}
