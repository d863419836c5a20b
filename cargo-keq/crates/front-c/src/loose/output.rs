//! Which arguments of `printf` and its kin are strings.

use keq_front_llvm::Value;
use keq_ir::{Conversion, Precision, conversions};

use crate::policy::text_argument;
use crate::usage::calls_one_of;

/// The functions, the index of their first string, and whether that is a format.
const PRINTERS: [(&str, usize, bool); 4] = [
    ("puts fputs fputs_unlocked", 0, false),
    ("printf warn warnx", 0, true),
    ("fprintf dprintf syslog __printf_chk", 1, true),
    ("__fprintf_chk __dprintf_chk __syslog_chk", 2, true),
];

/// The arguments that the call reads up to their NUL, and does nothing else with.
pub(crate) fn strings_read(call: Value<'_>) -> Vec<usize> {
    let printer = (PRINTERS.iter()).find(|(names, ..)| calls_one_of(call, names));
    let Some(&(_, first, is_format)) = printer else {
        return Vec::new();
    };
    let format = text_argument(call, first).filter(|_| is_format);
    let further = format.and_then(|format| conversions(&format));
    let further = (first + 1..).zip(further.unwrap_or_default());
    let whole = further.filter(|&(_, it)| it == Conversion::String(Precision::None));
    [first].into_iter().chain(whole.map(|it| it.0)).collect()
}
