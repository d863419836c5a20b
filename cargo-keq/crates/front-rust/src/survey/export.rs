//! How a function that chooses its symbol is called.

use keq_ir::Abi;
use proc_macro2::TokenTree;

use super::is_word;

/// The names that rustc has for the C convention of the targets that we model.
const LIKE_C: [&str; 4] = ["C", "system", "cdecl", "sysv64"];

/// `header` is the function's item, up to its name.
pub(super) fn abi(symbol: String, header: &[&TokenTree]) -> Abi {
    let keyword = header.iter().position(|it| is_word(Some(it), "extern"));
    let name = keyword.map_or("Rust".to_owned(), |at| {
        let written = header.get(at + 1).map(ToString::to_string);
        let literal = syn::parse_str::<syn::LitStr>(&written.unwrap_or_default());
        literal.map_or("C".to_owned(), |it| it.value())
    });
    let convention = match name.trim_end_matches("-unwind") {
        name if LIKE_C.contains(&name) => Abi::C.to_owned(),
        "Rust" => "Rust's calling convention, which may change with each compiler".to_owned(),
        name => format!("the calling convention `{name}`"),
    };
    Abi {
        symbol,
        convention,
        non_null: Vec::new(),
    }
}
