//! C aborts where these panic, which hides nothing that is undefined on the way there.

use std::mem::transmute;

#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Bit {
    Clear,
    Set,
}

union Number {
    narrow: u8,
    wide: u16,
}

#[keq::equivalent_to("legacy.c", "bit")]
pub fn formats_fields(x: u8) -> i32 {
    let pair = &(x, [x; 3]);
    assert!(x < 2, "{} {}", pair.0, pair.1[1]);
    x.into()
}

#[keq::equivalent_to("legacy.c", "bit")]
pub fn compares(x: u8) -> i32 {
    assert_eq!(x / 2, 0, "{x} is no bit");
    x.into()
}

#[keq::equivalent_to("legacy.c", "bit")]
pub fn reads_unset_half(x: u8) -> i32 {
    let number = if x < 2 {
        Number { wide: 1 }
    } else {
        Number { narrow: 1 }
    };
    let _wide = unsafe { number.wide };
    assert!(x < 2);
    x.into()
}

#[keq::equivalent_to("legacy.c", "bit")]
pub fn reads_set_half(x: u8) -> i32 {
    let number = if x < 2 {
        Number { wide: 1 }
    } else {
        Number { narrow: 1 }
    };
    let _narrow = unsafe { number.narrow };
    assert!(x < 2);
    x.into()
}

#[keq::equivalent_to("legacy.c", "bit")]
pub fn reads_freed(x: u8) -> i32 {
    let boxed = Box::new(x);
    let pointer = &raw const *boxed;
    let dangling = unsafe { &*pointer };
    drop(boxed);
    if x >= 2 {
        let _byte = *dangling;
        panic!();
    }
    x.into()
}

#[keq::equivalent_to("legacy.c", "bit")]
pub fn reads_bad_bool(x: u8) -> i32 {
    let _flag = *unsafe { transmute::<&u8, &bool>(&x) };
    assert!(x < 2);
    x.into()
}

#[keq::equivalent_to("legacy.c", "bit")]
pub fn reads_bad_tag(x: u8) -> i32 {
    let _bit = *unsafe { transmute::<&u8, &Bit>(&x) };
    assert!(x < 2);
    x.into()
}

#[keq::equivalent_to("legacy.c", "bit")]
pub fn makes_bad_tag(x: u8) -> i32 {
    if x >= 2 {
        let _bit = unsafe { transmute::<u8, Bit>(2) };
        panic!();
    }
    x.into()
}

#[keq::equivalent_to("legacy.c", "bit")]
pub fn makes_null_reference(x: u8) -> i32 {
    if x >= 2 {
        let address = 0;
        let _null = unsafe { transmute::<usize, &u8>(address) };
        panic!();
    }
    x.into()
}
