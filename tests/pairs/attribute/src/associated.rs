use core::ops::Add;

#[derive(Clone, Copy)]
pub struct Point {
    pub x: u8,
    pub y: u8,
}

/// Must not be taken for the associated function of this name.
pub fn double(n: u32) -> u32 {
    n << 1
}

impl Point {
    pub const LIMIT: u8 = 100;

    #[keq::equivalent_to("legacy.c", requires = self.x < Self::LIMIT && self.y < Self::LIMIT)]
    #[keq::equivalent_to("legacy.c")]
    pub fn norm(&self) -> u32 {
        u32::from(self.x + self.y)
    }

    #[keq::equivalent_to("legacy.c")]
    pub const fn norm_by_value(self) -> u32 {
        #![allow(clippy::cast_lossless)]
        self.x as u32 + self.y as u32
    }

    #[keq::equivalent_to("legacy.c", requires = !matches!(self, Self { x: 0, .. }))]
    pub fn flip(&mut self) {
        *self = Self { x: self.y, y: self.x };
    }

    #[keq::equivalent_to("legacy.c", "twice")]
    pub fn double(n: u32) -> u32 {
        double(n) ^ 1
    }
}

pub trait Scale {
    fn scale(n: u32) -> u32;

    #[keq::equivalent_to("legacy.c", "twice")]
    fn provided(n: u32) -> u32 {
        Self::scale(n)
    }
}

macro_rules! scale {
    ($($ty:ty),*) => {$(
        impl Scale for $ty {
            #[keq::equivalent_to("legacy.c", "twice")]
            fn scale(n: u32) -> u32 {
                n.wrapping_mul(size_of::<Self>() as u32)
            }
        }
    )*};
}

// The attribute sees the same tokens both times.
scale!(u16, u32);

pub struct Byte<'a, T>(pub &'a T);

impl<'a> Add<Self> for Byte<'a, u8> {
    type Output = u32;

    #[keq::equivalent_to("legacy.c", "sum", c_args = (*self.0, *other.0))]
    fn add(self, other: Self) -> Self::Output {
        u32::from(*self.0) + u32::from(*other.0)
    }
}

impl<T> Byte<'_, T> {
    #[keq::equivalent_to("legacy.c", "twice")]
    pub fn generic(n: u32) -> u32 {
        n << 1
    }
}
