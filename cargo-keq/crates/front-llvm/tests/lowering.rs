//! LLVM IR written by hand, run in the interpreter. What clang writes is tested with `front-c`.

use std::path::PathBuf;
use std::process::Command;

use keq_front_llvm::{Callee, Dialect, LlvmProgram, Model, Policy, Source, libc_model, library_in};
use keq_ir::{Bytes, Ending, Fault, Image, ImageObject, Step, Stop, interpret};

/// Has one further module, which defines `@lazy`.
struct TestPolicy;

impl Policy for TestPolicy {
    fn model(&self, callee: &Callee<'_>) -> Option<Model> {
        match callee.path {
            "std::panic" => Some(Model::Stop(Stop::abort(keq_ir::Hazard::Panic, "panics"))),
            "allocate" => Some(Model::Allocate { zeroed: true }),
            "reallocate" => Some(Model::Reallocate),
            "release" => Some(Model::Free),
            _ => libc_model(callee.symbol),
        }
    }

    fn find_module(&self, symbol: &str) -> Result<Option<Source>, String> {
        let text = "@own = internal constant i64 40
            define i64 @lazy() { %v = load i64, ptr @own  ret i64 %v }";
        Ok((symbol == "lazy").then(|| source("lazy", text, Dialect::Optimised)))
    }

    fn refuse_external(&self, callee: &Callee<'_>) -> Option<String> {
        Some(callee.path.to_owned())
    }

    fn is_library(&self, _file: &str) -> bool {
        false
    }
}

fn source(name: &str, text: &str, dialect: Dialect) -> Source {
    Source {
        name: name.to_owned(),
        bytes: text.into(),
        dialect,
    }
}

fn empty_program() -> LlvmProgram {
    let sysroot = Command::new("rustc")
        .arg("--print=sysroot")
        .output()
        .unwrap();
    let sysroot = PathBuf::from(String::from_utf8(sysroot.stdout).unwrap().trim());
    LlvmProgram::new(&library_in(&sysroot).unwrap(), Box::new(TestPolicy)).unwrap()
}

/// `i64 @f(i64 %x)` with this body, which ends by defining `%r`, on each input.
fn run<const N: usize>(dialect: Dialect, body: &str, inputs: [i64; N]) -> [Result<i64, Stop>; N] {
    let text = format!(
        "@own = internal constant i64 2
        declare void @_ZN3std5panic17h0123456789abcdefE()
        declare ptr @allocate(i64, i64)
        declare ptr @reallocate(ptr, i64, i64, i64)
        declare void @release(ptr, i64, i64)
        declare i64 @lazy()
        declare i64 @missing()
        define ptr @same(ptr %p) {{ ret ptr %p }}
        declare i32 @personality(...)
        define i64 @f(i64 %x) personality ptr @personality {{
        start:
            {body}
            ret i64 %r
        }}
        define void @entry(ptr %arguments, ptr %result) {{
            %argument = load ptr, ptr %arguments
            %x = load i64, ptr %argument
            %r = call i64 @f(i64 %x)
            store i64 %r, ptr %result
            ret void
        }}
        !0 = !{{}}
        !1 = !{{i64 -1, i64 2}}"
    );
    let program = empty_program();
    program.add(&source("test", &text, dialect)).unwrap();
    inputs.map(|input| {
        let object = ImageObject {
            bytes: Bytes::plain(input.to_le_bytes().to_vec()),
            address_residue: 0,
            global: None,
        };
        let image = Image {
            objects: vec![object.clone(), object],
            steps: vec![Step {
                entry: "entry".to_owned(),
                arguments: vec![0],
                result: 1,
            }],
            ..Image::default()
        };
        let execution = interpret(&program, &image, 10_000);
        match execution.ending {
            Ending::Stopped(stop, _) => Err(stop),
            _ => Ok(i64::from_le_bytes(
                execution.objects[1].values[..].try_into().unwrap(),
            )),
        }
    })
}

#[test]
fn a_broken_promise_is_undefined_only_where_no_pass_has_run() {
    let to_integer = |cast| {
        format!("%f = sitofp i64 %x to double  %n = {cast} double %f to i8  %r = zext i8 %n to i64")
    };
    let reloaded = |metadata| {
        format!("%p = alloca i64  store i64 %x, ptr %p  %r = load i64, ptr %p, {metadata}")
    };
    let moved = |ty| {
        format!(
            "%p = alloca [2 x {ty}]  %q = getelementptr inbounds {ty}, ptr %p, i64 %x  %r = add i64 0, 0"
        )
    };
    let cases = [
        ("%r = add nsw i64 %x, 1", -1, i64::MAX, Fault::Overflow),
        ("%r = add nuw i64 %x, 1", i64::MAX, -1, Fault::Overflow),
        ("%r = sub nuw i64 %x, 1", 1, 0, Fault::Overflow),
        ("%r = mul nsw i64 %x, 2", -1, 1 << 62, Fault::Overflow),
        ("%r = lshr i64 1, %x", 63, 64, Fault::Shift),
        ("%r = shl nuw i64 2, %x", 62, 63, Fault::Shift),
        ("%r = ashr exact i64 %x, 1", -2, 3, Fault::Shift),
        ("%r = udiv exact i64 %x, 3", 6, 7, Fault::Precondition),
        ("%r = or disjoint i64 %x, 1", 2, 3, Fault::Precondition),
        (
            "%r = call i64 @llvm.cttz(i64 %x, i1 true)",
            1,
            0,
            Fault::Precondition,
        ),
        (
            "%b = trunc nuw i64 %x to i1  %r = zext i1 %b to i64",
            1,
            2,
            Fault::InvalidValue,
        ),
        (&to_integer("fptosi"), -128, -129, Fault::FloatToInteger),
        (&to_integer("fptosi"), 127, 128, Fault::FloatToInteger),
        (&to_integer("fptoui"), 0, -1, Fault::FloatToInteger),
        (&reloaded("!range !1"), -1, 2, Fault::InvalidValue),
        (&moved("i8"), 2, 3, Fault::OutOfBounds),
        (&moved("i32"), 2, 1 << 62, Fault::OutOfBounds),
    ];
    for (body, good, bad, fault) in cases {
        let [kept, broken] = run(Dialect::Strict, body, [good, bad]);
        assert_eq!(broken, Err(Stop::Undefined(fault)), "{body}");
        let [same, speculated] = run(Dialect::Optimised, body, [good, bad]);
        assert!(kept.is_ok() && kept == same && speculated.is_ok(), "{body}");
    }
}

#[test]
fn a_constant_that_no_line_of_the_source_loads_may_be_invalid() {
    let body = "%r = load i64, ptr @own, !range !1";
    assert_eq!(run(Dialect::Strict, body, [0]), [Ok(2)]);
}

#[test]
fn the_bundles_of_an_assumption_are_checked_or_refused() {
    let assumed = |bundles: &str, inputs| {
        let body = format!(
            "%p = inttoptr i64 %x to ptr  call void @llvm.assume(i1 true) [{bundles}]
            %r = add i64 0, 7"
        );
        run(Dialect::Strict, &body, inputs)
    };
    let broken = |fault| [Ok(7), Err(Stop::Undefined(fault))];
    assert_eq!(assumed("\"nonnull\"(ptr %p)", [1, 0]), broken(Fault::Null));
    for (bundle, inputs) in [
        ("\"align\"(ptr %p, i64 8)", [16, 12]),
        ("\"align\"(ptr %p, i64 8, i64 4)", [12, 16]),
    ] {
        assert_eq!(assumed(bundle, inputs), broken(Fault::Precondition));
    }
    let refusal = Stop::Unsupported("an `llvm.assume` of `nonnull, noundef`".into());
    let [two, _] = assumed("\"nonnull\"(ptr %p), \"noundef\"(ptr %p)", [1, 1]);
    assert_eq!(two, Err(refusal));
}

#[test]
fn foreign_code_is_held_to_its_attributes() {
    let refusal = "a value that breaks its `range`, `nonnull` or `align`";
    for (body, good, bad) in [
        ("%s = alloca i64  store i64 %x, ptr %s  %v = load i64, ptr %s, !range !1", -1, 2),
        ("%p = call ptr @allocate(i64 range(i64 0, 99) 8, i64 1)  %n = add i64 %x, 0
          %q = call ptr @reallocate(ptr nonnull %p, i64 8, i64 range(i64 1, 2) 1, i64 range(i64 4, 9) %n)", 8, 9),
        ("%p = inttoptr i64 %x to ptr  %v = call ptr @same(ptr nonnull %p)", 1, 0),
        ("%p = inttoptr i64 %x to ptr  %v = call align 4 ptr @same(ptr %p)", 4, 2),
    ] {
        let found = run(Dialect::Foreign, &format!("{body}  %r = add i64 0, 7"), [good, bad]);
        assert_eq!(found, [Ok(7), Err(Stop::Unsupported(refusal.into()))], "{body}");
    }
}

#[test]
fn the_flags_of_recent_releases_give_poison() {
    for (body, good, bad) in [
        (
            "%c = icmp samesign ult i64 %x, 5  %r = zext i1 %c to i64",
            9,
            -1,
        ),
        (
            "%n = trunc i64 %x to i8  %r = zext nneg i8 %n to i64",
            127,
            128,
        ),
        (
            "%n = trunc nsw i64 %x to i8  %r = sext i8 %n to i64",
            -128,
            128,
        ),
        (
            "%p = alloca [2 x i64]  store [2 x i64] zeroinitializer, ptr %p
            %second = getelementptr i64, ptr %p, i64 1
            %q = getelementptr inbounds nuw i64, ptr %second, i64 %x  %r = load i64, ptr %q",
            0,
            -1,
        ),
    ] {
        let [kept, broken] = run(Dialect::Foreign, body, [good, bad]);
        assert!(
            kept.is_ok() && matches!(broken, Err(Stop::Undefined(_))),
            "{body}"
        );
    }
}

#[test]
fn optimised_code_may_compute_with_uninitialised_bits() {
    let body = "%p = alloca i64  %u = load i64, ptr %p  %sum = add i64 %u, 1
        %c = icmp eq i64 %x, 0  %r = select i1 %c, i64 7, i64 %sum";
    let undefined = Err(Stop::Undefined(Fault::Uninitialised));
    assert_eq!(run(Dialect::Optimised, body, [0]), [Ok(7)]);
    assert_eq!(run(Dialect::Strict, body, [0])[0], undefined);
    let [foreign] = run(Dialect::Foreign, body, [0]);
    assert!(matches!(foreign, Err(Stop::Unsupported(_))));
    let promised = body.replace("ptr %p", "ptr %p, !noundef !0");
    assert_eq!(run(Dialect::Optimised, &promised, [0])[0], undefined);
}

#[test]
fn a_lane_stays_unset_through_a_choice_and_arithmetic() {
    let body = "%c = icmp eq i64 %x, 0
        %both = select i1 %c, <2 x i64> <i64 1, i64 2>, <2 x i64> <i64 1, i64 poison>
        %sum = add <2 x i64> %both, %both
        %lane = extractelement <2 x i64> %sum, i32 1
        switch i64 %lane, label %done []
        done: %r = add i64 %lane, 1";
    let undefined = Err(Stop::Undefined(Fault::Uninitialised));
    assert_eq!(run(Dialect::Foreign, body, [0, 1]), [Ok(5), undefined]);
    let other_lane = body.replace("i32 1", "i32 0");
    assert_eq!(run(Dialect::Foreign, &other_lane, [1]), [Ok(3)]);
}

#[test]
fn an_address_outlives_a_lifetime_only_where_a_pass_may_have_moved_it() {
    let body = "%slot = alloca [2 x i64]
        %p = getelementptr i64, ptr %slot, i64 %x
        call void @llvm.lifetime.start.p0(i64 16, ptr %slot)
        store i64 7, ptr %p
        %r = load i64, ptr %p";
    assert_eq!(run(Dialect::Optimised, body, [1]), [Ok(7)]);
    let dangling = Err(Stop::Undefined(Fault::Dangling));
    assert_eq!(run(Dialect::Strict, body, [1]), [dangling]);
}

#[test]
fn intrinsics_agree_with_rusts_methods() {
    type Reference = fn(i64) -> i64;
    const INPUTS: [i64; 7] = [0, 1, -1, 77, -4096, i64::MAX, i64::MIN];
    let cases: [(&str, Reference); 13] = [
        ("sadd.sat(i64 %x, i64 -5)", |x| x.saturating_add(-5)),
        ("ssub.sat(i64 %x, i64 -5)", |x| x.saturating_sub(-5)),
        ("ssub.sat(i64 0, i64 %x)", i64::saturating_neg),
        ("uadd.sat(i64 %x, i64 5)", |x| {
            (x as u64).saturating_add(5) as i64
        }),
        ("usub.sat(i64 %x, i64 5)", |x| {
            (x as u64).saturating_sub(5) as i64
        }),
        ("abs(i64 %x, i1 false)", i64::wrapping_abs),
        ("smax(i64 %x, i64 3)", |x| x.max(3)),
        ("umin(i64 %x, i64 3)", |x| (x as u64).min(3) as i64),
        ("scmp(i64 %x, i64 1)", |x| x.cmp(&1) as i64),
        ("ucmp(i64 %x, i64 1)", |x| (x as u64).cmp(&1) as i64),
        ("fshr(i64 %x, i64 %x, i64 %x)", |x| x.rotate_right(x as u32)),
        ("fshl(i64 5, i64 -9, i64 %x)", |x| {
            ((6_u128 << 64) - 9)
                .wrapping_shl(x as u32 % 64)
                .wrapping_shr(64) as i64
        }),
        ("fshr(i64 5, i64 -9, i64 %x)", |x| {
            ((6_u128 << 64) - 9).wrapping_shr(x as u32 % 64) as i64
        }),
    ];
    for (call, reference) in cases {
        let body = format!("%r = call i64 @llvm.{call}");
        let expected = INPUTS.map(|x| Ok(reference(x)));
        assert_eq!(run(Dialect::Strict, &body, INPUTS), expected, "{call}");
    }
}

#[test]
fn each_float_class_is_its_own_bit() {
    let positive = [0.0, 5e-324, f64::MIN_POSITIVE, f64::INFINITY];
    let nans = [0x7ff0 << 48 | 1, -1];
    let numbers = (positive.map(|x| -x).into_iter().rev()).chain(positive);
    let inputs: Vec<i64> = nans
        .into_iter()
        .chain(numbers.map(|x| x.to_bits() as i64))
        .collect();
    let inputs: [i64; 10] = inputs.try_into().unwrap();
    for class in 0..inputs.len() {
        let body = format!(
            "%f = bitcast i64 %x to double  %is = call i1 @llvm.is.fpclass(double %f, i32 {})
            %r = zext i1 %is to i64",
            1 << class
        );
        let expected = std::array::from_fn(|index| Ok((index == class).into()));
        assert_eq!(run(Dialect::Strict, &body, inputs), expected);
    }
}

#[test]
fn phis_are_assigned_at_once() {
    let body = "br label %loop
        loop:
            %a = phi i64 [1, %start], [%b, %loop]
            %b = phi i64 [2, %start], [%a, %loop]
            %n = phi i64 [%x, %start], [%less, %loop]
            %less = sub i64 %n, 1
            switch i64 %n, label %loop [i64 0, label %done]
        done:
            %tens = mul i64 %a, 10
            %r = add i64 %tens, %b";
    assert_eq!(
        run(Dialect::Optimised, body, [0, 1, 2]),
        [12, 21, 12].map(Ok)
    );
}

#[test]
fn vectors_aggregates_and_odd_widths_keep_their_bits() {
    let body = "%bytes = bitcast i64 %x to <8 x i8>
        %negative = icmp slt <8 x i8> %bytes, zeroinitializer
        %p = alloca {i8, i17}
        store <8 x i1> %negative, ptr %p
        %q = getelementptr {i8, i17}, ptr %p, i64 0, i32 1
        store i17 -1, ptr %q
        %both = load {i8, i17}, ptr %p
        %nested = insertvalue [2 x {i8, i17}] poison, {i8, i17} %both, 1
        %mask = extractvalue [2 x {i8, i17}] %nested, 1, 0
        %odd = extractvalue [2 x {i8, i17}] %nested, 1, 1
        %sum = call i8 @llvm.vector.reduce.add(<8 x i8> %bytes)
        %low = xor i8 %mask, %sum
        %wide = zext i8 %low to i64
        %high = zext i17 %odd to i64
        %r = sub i64 %high, %wide";
    let expected = 0x1ffff - (0b0100_0010 ^ 0x05);
    assert_eq!(
        run(Dialect::Optimised, body, [0x0081_0000_0003_8001]),
        [Ok(expected)]
    );
}

#[test]
fn calls_are_linked_modelled_or_refused_only_when_they_are_reached() {
    let body =
        "switch i64 %x, label %call [i64 1, label %panic  i64 2, label %missing  i64 3, label %odd]
        panic: call void @_ZN3std5panic17h0123456789abcdefE()  unreachable
        missing: %m = call i64 @missing()  ret i64 %m
        odd: %c = call i64 @llvm.readcyclecounter()  ret i64 %c
        call: %theirs = invoke i64 @lazy() to label %done unwind label %cleanup
        cleanup: %pad = landingpad {ptr, i32} cleanup  resume {ptr, i32} %pad
        done: %ours = load i64, ptr @own  %r = add i64 %theirs, %ours";
    let expected = [
        Ok(42),
        Err(Stop::abort(keq_ir::Hazard::Panic, "panics")),
        Err(Stop::Unsupported("missing".into())),
        Err(Stop::Unsupported(
            "the intrinsic `llvm.readcyclecounter`".into(),
        )),
    ];
    assert_eq!(run(Dialect::Strict, body, [0, 1, 2, 3]), expected);
}

#[test]
fn the_allocator_holds_its_callers_to_the_size() {
    let body = "%p = call ptr @allocate(i64 8, i64 %x)
        %q = call ptr @reallocate(ptr %p, i64 8, i64 %x, i64 16)
        %r = load i64, ptr %q, align 8
        call void @release(ptr %q, i64 %x, i64 %x)";
    let expected = [Ok(0), Err(Stop::Undefined(Fault::InvalidFree))];
    assert_eq!(run(Dialect::Strict, body, [16, 8]), expected);
}

#[test]
fn a_bad_module_is_an_error() {
    let cases = [
        ("nonsense", "expected"),
        (
            "define i8 @f() { %a = add i8 %b, 1  %b = add i8 %a, 1  ret i8 %b }",
            "dominate",
        ),
        ("target datalayout = \"e-p:32:32\"", "64-bit pointers"),
    ];
    for (text, cause) in cases {
        let error = empty_program().add(&source("bad.ll", text, Dialect::Strict));
        let message = error.unwrap_err().to_string();
        assert!(
            message.contains("bad.ll") && message.contains(cause),
            "{message}"
        );
    }
}
