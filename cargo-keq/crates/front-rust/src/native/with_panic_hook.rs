//! The root of the shared library that holds a crate for native runs.

extern crate subject;

/// Takes a panic's message and file, each with its length, and its line and column.
type Report = extern "C" fn(*const u8, usize, *const u8, usize, u32, u32);

/// Has every panic call `report`, which must not return.
#[unsafe(no_mangle)]
pub extern "C" fn keq_on_panic(report: Report) {
    std::panic::set_hook(Box::new(move |info| {
        let payload = info.payload();
        let message = (payload.downcast_ref::<&str>().copied())
            .or(payload.downcast_ref::<String>().map(String::as_str))
            .unwrap_or_default();
        let (file, line, column) = info
            .location()
            .map_or(("", 0, 0), |at| (at.file(), at.line(), at.column()));
        report(
            message.as_ptr(),
            message.len(),
            file.as_ptr(),
            file.len(),
            line,
            column,
        );
    }));
}
