//! Slices of any length whose elements point to memory of their own.

pub mod records;

use std::ffi::CStr;

pub struct Setting<'a> {
    pub name: &'a CStr,
    pub value: i32,
}

#[keq::equivalent_to("families.c")]
pub fn count_options(args: &[&CStr]) -> usize {
    let mut count = 0;
    for arg in args {
        count += usize::from(arg.to_bytes_with_nul()[0] == b'-');
    }
    count
}

#[keq::equivalent_to("families.c", "count_options")]
pub fn count_early_options(args: &[&CStr]) -> usize {
    count_options(&args[..args.len().min(16)])
}

#[keq::equivalent_to("families.c", "count_and_mark", timeout = 1)]
#[keq::equivalent_to("families.c", "count_unless_repeated", timeout = 1)]
#[keq::equivalent_to("families.c", "count_past_the_end", timeout = 1)]
pub fn count_options_alone(args: &[&CStr]) -> usize {
    count_options(args)
}

#[keq::equivalent_to("families.c")]
pub fn longest(words: &[&str]) -> usize {
    let mut most = 0;
    for word in words {
        most = most.max(word.len());
    }
    most
}

#[keq::equivalent_to("families.c", "longest")]
pub fn longest_owned(words: &[String]) -> usize {
    let mut most = 0;
    for word in words {
        most = most.max(word.len());
    }
    most
}

#[keq::equivalent_to("families.c", "longest")]
pub fn longest_in_characters(words: &[&str]) -> usize {
    words.iter().map(|it| it.chars().count()).max().unwrap_or(0)
}

#[keq::equivalent_to("families.c")]
pub fn xor_rows(rows: &[&[u8]]) -> u8 {
    let mut sum = 0;
    for row in rows {
        for byte in *row {
            sum ^= byte;
        }
    }
    sum
}

#[keq::equivalent_to("families.c", "xor_rows")]
pub fn xor_starts_of_rows(rows: &[&[u8]]) -> u8 {
    let starts = rows.iter().flat_map(|row| row.iter().take(12));
    starts.fold(0, |sum, byte| sum ^ byte)
}

#[keq::equivalent_to("families.c")]
pub fn look_up(settings: &[Setting], name: &CStr) -> i32 {
    for setting in settings {
        if setting.name == name {
            return setting.value;
        }
    }
    -1
}

#[keq::equivalent_to("families.c")]
pub fn first_option<'a>(args: &[&'a CStr]) -> Option<&'a CStr> {
    for arg in args {
        if arg.to_bytes_with_nul()[0] == b'-' {
            return Some(arg);
        }
    }
    None
}

#[keq::equivalent_to("families.c", "first_option", timeout = 1)]
pub fn option_or_its_neighbour<'a>(args: &[&'a CStr]) -> Option<&'a CStr> {
    for (at, arg) in args.iter().enumerate() {
        if arg.to_bytes_with_nul()[0] == b'-' {
            return Some(args[at - usize::from(at == 1 << 20)]);
        }
    }
    None
}

#[keq::equivalent_to("families.c", "last_option", timeout = 1)]
pub fn last_early_option<'a>(args: &[&'a CStr]) -> Option<&'a CStr> {
    let mut last = None;
    for (at, &arg) in args.iter().enumerate() {
        if arg.to_bytes_with_nul()[0] == b'-' && (at < 1 << 20 || last.is_none()) {
            last = Some(arg);
        }
    }
    last
}

#[keq::equivalent_to("families.c")]
pub fn count_present(slots: &[Option<&u32>]) -> usize {
    let mut count = 0;
    for slot in slots {
        count += usize::from(slot.is_some_and(|it| *it != 0));
    }
    count
}

pub struct Names {
    pub items: Vec<String>,
}

pub struct Row {
    pub data: Vec<u8>,
}

pub struct Rows {
    pub items: Vec<Row>,
}

/// C's empty row may be null.
#[keq::equivalent_to("families.c")]
pub fn rows_present(rows: &Rows) -> usize {
    rows.items.len()
}

impl Names {
    /// Each side has its own blocks.
    #[keq::equivalent_to("families.c", "names_places", timeout = 1)]
    pub fn places(&self) -> usize {
        let late = (1 << 20..self.items.len()).map(|at| &self.items[at]);
        late.fold(0, |places, it| places ^ it.as_ptr() as usize)
    }

    #[keq::equivalent_to("families.c", "names_find")]
    pub fn find(&self, name: &str) -> i64 {
        let found = self.items.iter().position(|it| it == name);
        found.map_or(-1, |at| at as i64)
    }

    #[keq::equivalent_to("families.c", "names_longest")]
    pub fn longest(&self) -> usize {
        longest_owned(&self.items)
    }

    #[keq::equivalent_to("families.c", "names_longest", timeout = 1)]
    pub fn longest_and_swap_late(&mut self) -> usize {
        if self.items.len() == 1 << 20 {
            self.items.swap(0, 1);
        }
        longest_owned(&self.items)
    }
}

/// Only the slice takes a length.
#[keq::equivalent_to("families.c")]
pub fn starts_alike(all: &[&str], name: &str) -> bool {
    (all.last()).is_some_and(|it| it.as_bytes().first() == name.as_bytes().first())
}

#[keq::equivalent_to("families.c", "starts_alike")]
pub fn starts_alike_at_first(all: &[&str], name: &str) -> bool {
    starts_alike(&all[..all.len().min(1)], name)
}

fn initial(args: &[&CStr]) -> u8 {
    args.first().map_or(0, |it| it.to_bytes_with_nul()[0])
}

#[keq::represents("families.c", "struct command", c_fields(first = initial(self.args)))]
pub struct Command<'a> {
    args: &'a [&'a CStr],
}

#[keq::equivalent_to("families.c")]
pub fn command_is_option(command: &Command) -> bool {
    initial(command.args) == b'-'
}

#[keq::equivalent_to("families.c", "command_is_option")]
pub fn command_is_lone_option(command: &Command) -> bool {
    command_is_option(command) && command.args.len() < 2
}

/// # Safety
/// `table` has as many bytes as the first byte of the first argument says.
#[keq::equivalent_to("families.c", len(table = initial(args)))]
pub unsafe fn byte_for_initial(args: &[&CStr], table: *const u8) -> u8 {
    (initial(args).checked_sub(1)).map_or(0, |at| unsafe { *table.add(at.into()) })
}
