pub fn written(x: i32) -> i32 {
    if cfg!(feature = "wrong") { x } else { x.signum() }
}

macro_rules! function {
    ($name:ident($x:ident) = $value:expr) => {
        fn $name($x: u8) -> u8 {
            $value
        }
    };
}
function!(half(x) = x / 2);
function!(tenth(x) = 10 / x);

#[derive(Clone, Debug)]
pub struct Wide(u16);

macro_rules! doubled {
    ($($narrow:ty),*) => {$(
        impl From<$narrow> for Wide {
            fn from(x: $narrow) -> Self {
                Self(u16::from(x) * 2)
            }
        }
    )*};
}
doubled!(u8, u16);

impl Wide {
    function!(get(x) = x);
}

macro_rules! module {
    () => {
        mod hidden {
            function!(one(x) = x);
        }
    };
}
module!();

thread_local!(static UNUSED: u8 = 0);

pub fn pinned(x: u8) -> u8 {
    *std::pin::pin!(x)
}
