//! The attributes of `cargo keq`. Use them through the `keq` package.
//!
//! An ordinary build only checks the attribute's options. `cargo keq` runs the compiler twice more
//! and says why in an environment variable, which unlike a `cfg` cannot select other code:
//!
//! 1. To **survey**. The attribute leaves a record on the function. From the expanded crate the
//!    command learns what a macro cannot see, such as the `impl` that the function stands in.
//! 2. With a **plan** that passes this on. The attribute adds the entries that the checker calls.

use std::sync::atomic::{AtomicUsize, Ordering};

use keq_entries::{Represents, Use};
use proc_macro2::TokenStream;
use quote::quote;

/// Holds `survey`, or the path of a plan.
const MODE_VARIABLE: &str = "KEQ_EXPANSION";

/// Claims that this function behaves like a reference function, for `cargo keq` to prove.
///
/// ```text
/// #[keq::equivalent_to("legacy.c", "sign")]   // the path starts at the package's Cargo.toml
/// #[keq::equivalent_to("legacy.c")]           // the C function has the same name
/// #[keq::equivalent_to(reference::sign)]      // a Rust function
/// ```
///
/// Options follow the reference:
///
/// | option | meaning |
/// | --- | --- |
/// | `requires = buf.len() <= 16` | leave out the inputs on which this is false |
/// | `c_requires = "n >= 0"` | the same in C, over the C parameters |
/// | `domain = "common"` | compare only on values that both sides' parameter types hold |
/// | `c_args = (buf.len(), buf, 1)` | the reference's arguments; `None` is null |
/// | `returns = \|r\| r.unwrap_or(-1)` | turns the result into the reference's; or `ignore` |
/// | `out(q)` | C writes the result, or its `Some` or `Ok` payload, through its parameter `q` |
/// | `out(dst[16], n = \|r\| Some(r.len()))` | a buffer that begins with the result; a value that a closure picks |
/// | `with(T = u32, N = 4)` | the instance of a generic function or `impl` |
/// | `len(p = n)` | how many elements a raw pointer points to |
/// | `nul_terminated(s)` | a raw pointer points to a C string |
/// | `disjoint(to, from)` | these raw pointers never overlap; with one name, nothing else leads to its memory |
/// | `globals(seed = SEED)` | binds a global of the reference to a `static` |
/// | `c_flags = ["-fwrapv"]` | flags for the C compiler |
/// | `c_sources = ["util.c"]` | further C files that define what the function calls |
/// | `c_package = "libz-sys"` | C paths start at this dependency's root |
/// | `c_ub = "exclude"` | leave out the inputs on which the reference is undefined |
/// | `c_ub = "deny"` | the reference does not go on after an overflow, a bad shift or a misaligned access |
/// | `ignores(errno)` | does not compare `errno`, `stdout`, `stderr` or `exit_status` |
/// | `hint = "c.i == rust.n"` | a relation between loop variables for induction to try; or a list |
/// | `unwind = 300` | the most iterations of a loop to unroll |
/// | `timeout = 120` | seconds |
#[proc_macro_attribute]
pub fn equivalent_to(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let item = TokenStream::from(item);
    match expand(arguments.into(), &item) {
        Ok(expanded) => expanded.into(),
        // Keeping the function spares its callers an error each.
        Err(error) => [error.into_compile_error(), item]
            .into_iter()
            .collect::<TokenStream>()
            .into(),
    }
}

fn expand(arguments: TokenStream, item: &TokenStream) -> syn::Result<TokenStream> {
    let found = Use::parse(arguments, item)?;
    match std::env::var_os(MODE_VARIABLE) {
        None => Ok(item.clone()),
        Some(mode) if mode == "survey" => {
            let text = found.record(next_number());
            // A later attribute may drop the record, and the pair must not go unnoticed then.
            eprintln!("{text}");
            Ok(quote!(#[doc = #text] #item))
        }
        Some(plan) => found.follow_plan(next_number(), plan.as_ref()),
    }
}

/// Says how this struct or enum stands for a C type, for each pair whose functions take or return it.
///
/// ```text
/// #[keq::represents("ring.c", "struct ring", drop = "ring_free")]
/// struct Ring {
///     #[keq(c = "slot", start = "head", len = "count", cap = "size")]
///     jobs: VecDeque<u32>,
/// }
/// ```
///
/// | on the type | meaning |
/// | --- | --- |
/// | `invariant = self.at < self.slots.len()` | assumed of each value that goes in, and proven of each that comes out |
/// | `c_invariant = "self->at < self->size"` | the same in C |
/// | `c_fields(mask = self.slots.len() - 1)` | a C field that follows from the Rust value |
/// | `c_ignores(calls)` | a C field that may hold anything |
/// | `drop = "ring_free"` | the pair `Type::drop`: this C function frees what the value owns |
/// | `tag = "kind"` | for an enum, the C field that says which variant it is |
/// | `with(T = i32)`, `c_flags`, `c_sources`, `c_package`, `timeout`, … | as on a function |
///
/// | in `#[keq(…)]` on a field or variant | meaning |
/// | --- | --- |
/// | `c = "as.pair"` | the C member, if its name differs |
/// | `len = "fill"`, `cap = "room"` | a C member, or a C expression over `self`: the elements in use, and in the block |
/// | `end = "finish"` | in place of `len`: a pointer past the last element |
/// | `nul` | C keeps a NUL after the last element |
/// | `start = "head"` | a ring: element `i` is at `(start + i) % cap` |
/// | `next`, `item`, `prev`, `last`, `reversed` | a linked list: the members of a node, and the pointer to the last |
/// | `none = -1` | the C number that stands for `None` |
/// | `tag = "V_INT"` | the C constant that stands for the variant |
/// | `skip` | only Rust has it |
#[proc_macro_attribute]
pub fn represents(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let item = TokenStream::from(item);
    let expanded = expand_type(arguments.into(), &item).unwrap_or_else(|error| {
        TokenStream::from_iter([error.into_compile_error(), Represents::plain(&item)])
    });
    expanded.into()
}

fn expand_type(arguments: TokenStream, item: &TokenStream) -> syn::Result<TokenStream> {
    let found = Represents::parse(arguments, item)?;
    // The second is for its destructor.
    let (number, _) = (next_number(), next_number());
    match std::env::var_os(MODE_VARIABLE) {
        None => Ok(Represents::plain(item)),
        Some(mode) if mode == "survey" => {
            let (texts, item) = (found.records(number), Represents::plain(item));
            texts.iter().for_each(|text| eprintln!("{text}"));
            Ok(quote!(#(#[doc = #texts])* #item))
        }
        Some(plan) => found.follow_plan(number, plan.as_ref()),
    }
}

/// Tells the uses of the attributes apart. Tokens and spans cannot, since a macro may repeat both,
/// but the compiler expands a crate in the same order each time.
fn next_number() -> usize {
    static USES: AtomicUsize = AtomicUsize::new(0);
    USES.fetch_add(1, Ordering::Relaxed)
}
