// The module `judge` of a package whose mutants are run: it makes values from a seed, and keeps a
// record of all that a caller can see.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::{CStr, CString};
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};

const TRIALS: u64 = 600;
/// The trials end once their records have so many bytes, since a run that takes long counts as endless.
const MOST_BYTES: usize = 1 << 20;

thread_local! {
    static STATE: Cell<u64> = Cell::new(0);
    /// How many values lie around the one that is being made.
    static DEPTH: Cell<u32> = Cell::new(0);
    static RECORD: RefCell<String> = RefCell::default();
    /// Each shows what one mutable reference leads to.
    static LENT: RefCell<Vec<Box<dyn Fn()>>> = RefCell::default();
}

/// SplitMix64.
fn random() -> u64 {
    STATE.set(STATE.get().wrapping_add(0x9e37_79b9_7f4a_7c15));
    let bits = (STATE.get() ^ STATE.get() >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

fn pick<T: Copy>(some: &[T]) -> T {
    some[random() as usize % some.len()]
}

fn length() -> u64 {
    random() % pick(&[3, 8, 8, 24, 24, 300]).min(300 >> DEPTH.get().saturating_sub(1).min(6))
}

/// Panics if `run` leaves another record for the mutant than for the original. It returns whether
/// its input counts.
pub fn compare(run: impl Fn(bool) -> bool) {
    std::panic::set_hook(Box::new(|_| {}));
    let (mut counted, mut recorded) = (0, 0);
    for seed in 0..TRIALS {
        let [original, mutant] = [false, true].map(|is_mutant| {
            STATE.set(seed);
            DEPTH.set(0);
            let ended = catch_unwind(AssertUnwindSafe(|| run(is_mutant)));
            LENT.take().iter().for_each(|show| show());
            counted += u32::from(matches!(ended, Ok(true)));
            (ended.is_ok().then_some(RECORD.take())).unwrap_or("a panic".into())
        });
        if original != mutant {
            println!("trial {seed}\noriginal: {original}\nmutant:   {mutant}");
            panic!();
        }
        recorded += original.len();
        if recorded > MOST_BYTES {
            break;
        }
    }
    if counted == 0 {
        println!("no input counted");
    }
}

/// Gives a closure the type of its parameter.
pub fn apply<T, U>(value: T, function: impl FnOnce(T) -> U) -> U {
    function(value)
}

/// What a callback returns, after it has shown its arguments.
pub fn answer<T: Any>() -> T {
    show("were passed to a callback");
    any()
}

/// A value from one of the `constructors`, after some calls of a few of the `methods`.
pub fn sequence<T: Any>(constructors: &[fn() -> T], methods: &[fn(&mut T)]) -> T {
    DEPTH.set(DEPTH.get() + 1);
    // The first variants of a recursive type are commonly its leaves.
    let leaves = if DEPTH.get() > 5 { 1 } else { constructors.len() };
    let mut made = (0..1000).map(|_| pick(&constructors[..leaves])());
    let mut value = made.find(T::is_valid).expect("a value meets the invariant");
    let chosen = Vec::from_iter(methods.iter().filter(|_| random() % 3 == 0));
    for _ in 0..if chosen.is_empty() { 0 } else { length().min(60) } {
        pick(&chosen)(&mut value);
    }
    DEPTH.set(DEPTH.get() - 1);
    value
}

pub trait Any: Sized {
    fn any() -> Self;

    fn is_valid(&self) -> bool {
        true
    }
}

pub fn any<T: Any>() -> T {
    T::any()
}

pub trait Show {
    fn show(&self);

    /// What an out-parameter takes of a result.
    fn payload(&self) {
        self.show();
    }
}

pub fn show<T: Show + ?Sized>(value: &T) {
    value.show();
}

macro_rules! any {
    ($([$($generics:tt)*] $ty:ty = $value:expr;)*) => {
        $(impl<$($generics)*> Any for $ty { fn any() -> Self { $value } })*
    };
}

macro_rules! show {
    ($([$($generics:tt)*] $ty:ty, $this:ident => $shown:expr;)*) => {
        $(impl<$($generics)*> Show for $ty { fn show(&self) { let $this = self; $shown; } })*
    };
}

macro_rules! debugged {
    ($($ty:ty)*) => { show! { $([] $ty, it => RECORD.with_borrow_mut(|all| *all += &format!("{it:?} "));)* } };
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        debugged!($ty NonZero<$ty>);
        any! {
            [] $ty = match random() % 8 {
                0 | 1 => (random() % 3) as $ty,
                2 | 3 => (random() % 24) as $ty,
                4 => 77,
                5 => pick(&[0, <$ty>::MIN, <$ty>::MAX / 2 + 1]).wrapping_sub((random() % 3) as $ty),
                6 => (random() % 300) as $ty,
                _ => (random() >> (random() % 64)) as $ty,
            };
            [] NonZero<$ty> = NonZero::new(any()).unwrap_or(NonZero::<$ty>::MAX);
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
debugged!(() bool char f32 f64 str String CStr CString std::cmp::Ordering);

fn lend<T: Show + ?Sized + 'static>(value: Box<T>) -> &'static mut T {
    let pointer = Box::into_raw(value);
    // SAFETY: it is never freed, and is shown only once the call has ended.
    LENT.with_borrow_mut(|all| all.push(Box::new(move || show(unsafe { &*pointer }))));
    unsafe { &mut *pointer }
}

const WORDS: [&str; 12] = ["a", "M", "-", "--", "/", " ", "\t", "\n", "é", "7", "file://", "0x"];

any! {
    [] () = ();
    [] bool = random() % 2 == 0;
    [] char = pick(&['a', 'M', ' ', 'é']);
    [] f32 = any::<f64>() as f32;
    [] f64 = pick(&[any::<i32>().into(), 0.5, -0.0, f64::NAN, f64::INFINITY]);
    [] std::cmp::Ordering = any::<u8>().cmp(&any());
    // C may find the end of a string by its NUL.
    [] String = (0..length()).map(|_| pick(&WORDS)).collect();
    [] CString = CString::new(any::<String>()).unwrap();
    [] &str = any::<String>().leak();
    [] &CStr = Box::leak(any::<CString>().into());
    [T: Any] Option<T> = (random() % 8 >= u64::from(DEPTH.get().max(2))).then(any);
    [T: Any] Box<T> = Box::new(any());
    [T: Any] Vec<T> = (0..length()).map(|_| any()).collect();
    [T: Any] VecDeque<T> = any::<Vec<T>>().into();
    [T: Any] Box<[T]> = any::<Vec<T>>().into();
    [T: Any, const N: usize] [T; N] = std::array::from_fn(|_| any());
    [T: Any, U: Any] (T, U) = (any(), any());
    [T: Any] &T = Box::leak(any());
    [T: Any] &[T] = any::<Vec<T>>().leak();
    [T: Any + Show + 'static] &mut T = lend(any::<Box<T>>());
    [T: Any + Show + 'static] &mut [T] = lend(any::<Box<[T]>>());
}

show! {
    [T: Show + ?Sized] &T, it => show::<T>(it);
    [T: Show + ?Sized] &mut T, it => show::<T>(it);
    [T: Show + ?Sized] Box<T>, it => show::<T>(it);
    [T: Show] [T], it => (show(&it.len()), it.iter().for_each(show));
    [T: Show] Vec<T>, it => show(&it[..]);
    [T: Show] VecDeque<T>, it => show(&Vec::from_iter(it));
    [T: Show, const N: usize] [T; N], it => show(&it[..]);
    [T: Show, U: Show] (T, U), it => (show(&it.0), show(&it.1));
}

impl<T: Show> Show for Option<T> {
    fn show(&self) {
        show(&self.is_some());
        self.payload();
    }

    fn payload(&self) {
        self.iter().for_each(show);
    }
}

impl<T: Show, E: Show> Show for Result<T, E> {
    fn show(&self) {
        show(&(self.as_ref().ok(), self.as_ref().err()));
    }

    fn payload(&self) {
        self.iter().for_each(show);
    }
}
