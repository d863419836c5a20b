//! Inputs and results that take some work to bind.

pub mod members;
pub mod standard;
pub mod unfinished;

#[keq::equivalent_to(
    "legacy.c",
    len(cells = rows * columns),
    requires = (1..=3).contains(&rows) && (1..=3).contains(&columns)
)]
pub unsafe fn corner(cells: *const u8, rows: u32, columns: u32) -> u8 {
    *cells.add((rows * columns) as usize - 1)
}

#[keq::equivalent_to("legacy.c", "corner", len(cells = rows * columns))]
pub unsafe fn corner_whose_length_overflows(cells: *const u8, rows: u32, columns: u32) -> u8 {
    corner(cells, rows, columns)
}

#[keq::equivalent_to("legacy.c", len(data = *n, n = 1))]
pub unsafe fn last(data: *const u8, n: *const u32) -> u8 {
    if *n == 0 { 0 } else { *data.add(*n as usize - 1) }
}

#[keq::equivalent_to("legacy.c", len(data = n))]
pub unsafe fn first(data: *const u8, n: usize) -> u8 {
    if n == 0 { 0 } else { *data }
}

#[keq::equivalent_to("legacy.c", "first", requires = { data.fill(0); data.len() <= 2 })]
pub fn first_after_a_write(data: &mut [u8]) -> u8 {
    data.first().copied().unwrap_or(0)
}

pub struct Span {
    pub end: u32,
    pub kind: u8,
    pub flags: u8,
    pub start: u32,
}

#[keq::equivalent_to("legacy.c", c_args = (&span,))]
pub fn width(span: Span) -> u32 {
    span.end.wrapping_sub(span.start)
}

#[keq::equivalent_to("legacy.c", "width", c_args = (&span,))]
pub fn width_backwards(span: Span) -> u32 {
    span.start.wrapping_sub(span.end)
}

#[keq::equivalent_to("legacy.c")]
pub fn bound(span: &mut Span, upper: bool) -> &mut u32 {
    if upper { &mut span.end } else { &mut span.start }
}

#[keq::equivalent_to("legacy.c", "bound")]
pub fn other_bound(span: &mut Span, upper: bool) -> &mut u32 {
    bound(span, !upper)
}

#[keq::equivalent_to("legacy.c", requires = spans.len() <= 3)]
pub fn second(spans: &mut [Span]) -> Option<&mut Span> {
    spans.get_mut(1)
}

#[keq::equivalent_to("legacy.c", "second", requires = spans.len() <= 3)]
pub fn second_from_the_end(spans: &mut [Span]) -> Option<&mut Span> {
    let length = spans.len();
    if length > 1 { spans.last_mut() } else { None }
}

pub struct Ring {
    pub slots: Vec<u8>,
    pub head: usize,
}

impl Ring {
    #[keq::equivalent_to("legacy.c")]
    pub fn put(&mut self, value: u8) {
        if self.head < self.slots.len() {
            self.slots[self.head] = value;
            self.head += 1;
        }
    }

    #[keq::equivalent_to("legacy.c", "put")]
    pub fn put_first(&mut self, value: u8) {
        if self.head < self.slots.len() {
            self.slots[0] = value;
            self.head += 1;
        }
    }

    #[keq::equivalent_to("legacy.c", "put", requires = self.slots.len() <= 1)]
    pub fn put_growing(&mut self, value: u8) {
        if self.head < self.slots.len() {
            self.put(value);
        } else {
            self.slots.push(value);
        }
    }

    #[keq::equivalent_to("legacy.c")]
    pub fn room(&self) -> usize {
        self.slots.len()
    }

    #[keq::equivalent_to("legacy.c", "room")]
    pub fn room_by_capacity(&self) -> usize {
        self.slots.capacity()
    }
}

/// C's elements can be 2, however many there are.
#[keq::equivalent_to("legacy.c")]
pub fn first_flag(flags: &[bool]) -> bool {
    !flags.is_empty() && flags[0]
}

#[keq::equivalent_to("legacy.c", "width", c_args = (&spans[1],))]
pub fn width_of_second(spans: &[Span; 2]) -> u32 {
    spans[1].end.wrapping_sub(spans[1].start)
}

#[keq::equivalent_to("legacy.c", "width", c_args = (&spans[0],))]
pub fn width_of_wrong_one(spans: &[Span; 2]) -> u32 {
    width_of_second(spans)
}

#[keq::equivalent_to("legacy.c", "close_span", c_args = (&spans[1],))]
pub fn leave_open(spans: &[Span; 2]) {
    let _ = spans;
}

/// An empty `String` has no memory, while C's has its NUL.
#[keq::equivalent_to("legacy.c", requires = n <= 2)]
pub fn repeat(n: u8) -> String {
    (0..n).map(|_| 'x').collect()
}

#[keq::equivalent_to("legacy.c", "repeat", requires = n <= 2)]
pub fn repeat_once_less(n: u8) -> String {
    repeat(n.saturating_sub(1))
}

macro_rules! with_two_parameters_named {
    ($second:ident) => {
        #[keq::equivalent_to("legacy.c", "left")]
        pub fn right(a: u32, $second: u32) -> u32 {
            let _ = a;
            $second
        }
    };
}
with_two_parameters_named!(a);

pub struct Pixel {
    pub r: u8,
    pub g: u8,
    pub b: u8,
    pub a: u8,
}

/// C reads a word from a struct that is aligned for bytes.
#[keq::equivalent_to("legacy.c", c_ub = "deny")]
pub fn is_blank(pixel: &Pixel) -> bool {
    pixel.r | pixel.g | pixel.b | pixel.a == 0
}

#[keq::equivalent_to("legacy.c", c_requires = "n == 2 && values[0] < values[1]")]
pub fn is_pair(values: &[u8]) -> bool {
    values.len() == 2
}

#[keq::equivalent_to("legacy.c", "is_pair", c_requires = "n == 2 && (values[0] | values[1]) < 256")]
pub fn is_pair_of_bytes(values: &[u8]) -> bool {
    is_pair(values)
}

extern "C" {
    fn poke(cell: *mut u32);
}

#[keq::equivalent_to("legacy.c", "read_then_poke", len(cell = 1))]
pub unsafe fn poke_then_read(cell: *const u32) -> u32 {
    poke(cell.cast_mut());
    *cell
}

#[keq::equivalent_to(
    "legacy.c",
    "count_of",
    requires = items.len() <= 1,
    c_args = (items.len(), items.first().map_or(1, |item| item.1)),
    c_requires = "count == 0 || n == 5"
)]
pub fn count_none(items: &[(&u8, usize)]) -> usize {
    let _ = items;
    0
}

#[keq::equivalent_to("legacy.c", "keep", requires = cursor.len() <= 2)]
pub fn empty_the_cursor(cursor: &mut &[u8]) {
    *cursor = &cursor[..0];
}

/// C's string ends at the first NUL.
#[keq::equivalent_to("legacy.c")]
pub fn greeting() -> &'static str {
    "hi\0there"
}

#[keq::equivalent_to("legacy.c", requires = words.len() <= 1 && words.iter().all(|word| word.len() <= 2))]
pub fn first_length(words: &[&str]) -> usize {
    words.first().map_or(0, |word| word.len())
}

#[keq::equivalent_to(
    "legacy.c",
    "first_length",
    c_args = (words, words.len()),
    requires = words.len() <= 1 && words.iter().all(|word| word.len() <= 2)
)]
pub fn first_length_forwarded(words: &[&str]) -> usize {
    first_length(words)
}

pub struct Wide {
    pub low: u8,
    pub high: u128,
}

#[keq::equivalent_to("legacy.c", domain = "common")]
pub fn low_bits(wide: &Wide) -> u8 {
    wide.low
}

#[keq::equivalent_to("legacy.c")]
pub fn is_policy_header(name: &std::ffi::CStr) -> bool {
    name.to_bytes() == b"Content-Security-Policy"
}

#[keq::equivalent_to("legacy.c", "is_policy_header")]
pub fn is_misspelled_header(name: &std::ffi::CStr) -> bool {
    name.to_bytes() == b"Content-Security-Polisy"
}
