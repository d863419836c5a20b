//! Entries for the tests of replay, as a Rust library has them.

static mut COUNT: i32 = 0;

unsafe extern "C" {
    fn device(number: i32, buffer: *mut u8) -> i32;
}

#[unsafe(no_mangle)]
extern "C" fn keq_on_panic(report: extern "C" fn(*const u8, usize, *const u8, usize, u32, u32)) {
    std::panic::set_hook(Box::new(move |info| {
        let payload = info.payload();
        let owned = payload.downcast_ref::<String>().map(String::as_str);
        let text = owned.or(payload.downcast_ref::<&str>().copied()).unwrap();
        let (file, line) = info.location().map(|at| (at.file(), at.line())).unwrap();
        report(text.as_ptr(), text.len(), file.as_ptr(), file.len(), line, 0);
    }));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn counts(arguments: &[*const u8; 2], result: &mut i64) {
    unsafe {
        COUNT += *arguments[0].cast::<i32>();
        *result = device(COUNT, *arguments[1].cast()).into();
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn peeks(arguments: &[&i32; 1], result: &mut i64) {
    *result = unsafe { *[1, 2].get_unchecked(*arguments[0] as usize) };
}
