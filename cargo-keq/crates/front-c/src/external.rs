//! What C says of the functions that it does not define.

use std::path::Path;

use keq_front_llvm::{Passing, Value};
use keq_ir::{Departure, Effect, External, Lending, Stream};

use crate::policy::text_argument;
use crate::spelling::function_types;
use crate::{is_among, is_system_file, types};

/// The functions that only print: where to, and which argument is their format.
#[rustfmt::skip]
const PRINTERS: &[(&str, Stream, Option<usize>)] = &[
    ("puts putchar putchar_unlocked", Stream::Fixed(Effect::Stdout), None),
    ("printf vprintf", Stream::Fixed(Effect::Stdout), Some(0)),
    ("perror", Stream::Fixed(Effect::Stderr), None),
    ("warn warnx vwarn vwarnx", Stream::Fixed(Effect::Stderr), Some(0)),
    (COMPLAINTS, Stream::Fixed(Effect::Stderr), Some(1)),
    ("fflush fflush_unlocked", Stream::Argument(0), None),
    ("fprintf vfprintf", Stream::Argument(0), Some(1)),
    ("fputs fputs_unlocked fputc fputc_unlocked putc", Stream::Argument(1), None),
    ("fwrite fwrite_unlocked", Stream::Argument(3), None),
];

/// They print, and then call `exit`.
const COMPLAINTS: &str = "err errx verr verrx";

/// Further functions that are done with their arguments when they return: on a descriptor, and on a `FILE`.
const UNBUFFERED: &str = "read write pread pwrite open close lseek recv send";
const BUFFERED: &str = "fopen fclose fread fgets fgetc getc getchar fseek ftell feof ferror";

/// Which argument of such a function points to its data, and which give the size.
const DATA: [(&str, usize, &[usize]); 3] = [
    ("read write pread pwrite recv send", 1, &[2]),
    ("fread fwrite fwrite_unlocked", 0, &[1, 2]),
    ("fgets puts fputs fputs_unlocked perror open fopen", 0, &[]),
];

/// The headers that declare all of these.
const HEADERS: &str = "stdio.h err.h unistd.h fcntl.h socket.h";

/// The C library's function of this name.
pub fn library_function(symbol: &str) -> External {
    match symbol {
        "exit" => return External::exit("exit"),
        "_exit" | "_Exit" => return External::exit("_exit"),
        "quick_exit" => return External::exit("quick_exit"),
        _ => {}
    }
    let printer = PRINTERS.iter().find(|(names, ..)| is_among(names, symbol));
    let is_buffered = printer.is_some() || is_among(BUFFERED, symbol);
    let data = DATA.iter().find(|(names, ..)| is_among(names, symbol));
    External {
        is_contained: is_buffered || is_among(UNBUFFERED, symbol),
        is_buffered,
        data: data.map(|&(_, pointer, sizes)| (pointer, sizes)),
        prints: printer.map(|&(_, stream, _)| stream),
        format: printer.and_then(|&(_, _, format)| format),
        departure: is_among(COMPLAINTS, symbol).then_some(Departure::Exit("exit")),
        ..External::named(symbol)
    }
}

/// The function, as its declaration has it. A program may have its own `warn` or `send`.
pub(crate) fn describe(function: Value<'_>, is_defined: bool) -> External {
    let known = library_function(&function.name());
    let only_exits = known.departure.is_some() && known.prints.is_none();
    let own = match !is_defined && (only_exits || is_declared_in(function, HEADERS)) {
        true => known,
        false => External::named(&function.name()),
    };
    let declared = parameters(function).unwrap_or_default();
    let typed = (0..declared.len()).filter(|&index| declared[index].1);
    External {
        typed: typed.collect(),
        parameters: declared.iter().map(|it| it.0).collect(),
        ..own
    }
}

/// clang describes no declaration of a function that it knows itself.
pub(crate) fn is_declared_in(function: Value<'_>, headers: &str) -> bool {
    function.span().is_none_or(|span| {
        let path = Path::new(&*span.file);
        let name = path.file_name().unwrap_or_default();
        is_among(headers, &name.to_string_lossy()) && is_system_file(path)
    })
}

/// Each with whether it is [typed](External::typed).
///
/// A struct that is passed in registers may add pointers, and then none can be told from them.
fn parameters(function: Value<'_>) -> Option<Vec<(Lending, bool)>> {
    let ty = function.debug_info()?.fields().node("type")?;
    let (declared, _) = function_types(&ty.fields());
    let mut pointers = declared
        .into_iter()
        .skip(1)
        .filter_map(|ty| Some((types::points_to_constant(ty)?, !types::points_to_bytes(ty))));
    let each = |passing| match passing {
        Some(Passing::Direct) => Some(match pointers.next()? {
            (true, is_typed) => (Lending::Constant, is_typed),
            (false, is_typed) => (Lending::Writable, is_typed),
        }),
        None => Some((Lending::Writable, false)),
        Some(Passing::Copy | Passing::Result) => Some((Lending::Transient, false)),
    };
    function
        .pointer_parameters()?
        .into_iter()
        .map(each)
        .collect()
}

/// Whether a call of a printer may store a count through one of its arguments, by `%n`.
pub(crate) fn may_store_count(function: Value<'_>, call: Value<'_>) -> bool {
    let name = function.name();
    let printer = PRINTERS.iter().find(|(names, ..)| is_among(names, &name));
    let Some(&(_, _, Some(index))) = printer.filter(|_| is_declared_in(function, HEADERS)) else {
        return false;
    };
    let is_modifier = |one: char| one.is_ascii_digit() || "$hlLqjzt".contains(one);
    let is_count = |conversion: &str| conversion.trim_start_matches(is_modifier).starts_with('n');
    match text_argument(call, index) {
        Some(format) => format.replace("%%", "").split('%').skip(1).any(is_count),
        // A pointer in a `va_list` is seen when that is passed.
        None => {
            (call.arguments().iter().skip(function.parameters().len())).any(|it| it.is_pointer())
        }
    }
}
