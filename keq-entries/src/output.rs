//! `out`: the parameters through which C hands back what Rust returns.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{BinOp, Error, Expr, Token, Type, bracketed, parse_quote, token};

use crate::entries::local;
use crate::expression::{is_untyped_integer, ungrouped};
use crate::function::Function;

/// `q`, `dst[8]`, or either with `= |r| …`.
pub struct Output {
    /// The C parameter's.
    pub name: Ident,
    /// Set for a buffer.
    pub capacity: Option<Expr>,
    /// From a reference to the result to an `Option`.
    pub map: Option<Expr>,
}

impl Parse for Output {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let malformed = || {
            input
                .error("`out` is written like `out(q)`, `out(dst[16])` or `out(q = |r| Some(r.0))`")
        };
        // A C name may be one of Rust's keywords.
        let name = input.call(Ident::parse_any).map_err(|_| malformed())?;
        let (mut capacity, mut map) = (None, None);
        if input.peek(token::Bracket) {
            let count;
            let brackets = bracketed!(count in input);
            if count.is_empty() {
                let message = format!("say how many elements `{name}` has, as in `{name}[16]`");
                return Err(Error::new(brackets.span.join(), message));
            }
            capacity = Some(count.parse()?);
        }
        if input.parse::<Option<Token![=]>>()?.is_some() {
            let given: Expr = input.parse()?;
            let is_function = match ungrouped(&given) {
                Expr::Closure(closure) => closure.inputs.len() == 1,
                other => matches!(other, Expr::Path(_)),
            };
            if !is_function {
                let message =
                    "this must be a closure from a reference to the result to an `Option`";
                return Err(Error::new_spanned(given, message));
            }
            map = Some(given);
        }
        if !(input.is_empty() || input.peek(Token![,])) {
            return Err(malformed());
        }
        Ok(Self {
            name,
            capacity,
            map,
        })
    }
}

/// What the entries of an output write: a buffer's elements, the value that holds those or else is
/// compared itself, and whether there is one.
fn layout() -> TokenStream {
    quote! {
        #[repr(C)]
        struct KeqOutput<S, T>(S, T, ::core::primitive::bool);
    }
}

impl Output {
    /// Statements that write its value for the result at `returned`. `map` is its closure.
    pub fn value(&self, returned: &Ident, map: Option<TokenStream>) -> TokenStream {
        let (result, layout, place) = (local("keq_result"), layout(), self.name.span());
        let (chosen, choosing) = match map {
            Some(map) => (
                quote!(keq_lend(&*#returned, #map)),
                quote! {
                    #[inline(always)]
                    fn keq_lend<'r, R, T>(
                        result: &'r R,
                        map: impl ::core::ops::FnOnce(&'r R) -> ::core::option::Option<T>,
                    ) -> ::core::option::Option<T> {
                        map(result)
                    }
                },
            ),
            None => (quote!(KeqResult { at: #returned }.keq_payload()), payload()),
        };
        let (view, viewing) = match self.capacity {
            // Looking for a method follows `Deref`, and so finds the slice of any container.
            Some(_) => (
                quote_spanned!(place=> |value| value.as_slice_or_string()),
                quote! {
                    trait KeqSequence {
                        #[inline(always)]
                        fn as_slice_or_string(&self) -> &Self { self }
                    }
                    impl<T> KeqSequence for [T] {}
                    impl KeqSequence for ::core::primitive::str {}
                    impl KeqSequence for ::core::ffi::CStr {}
                },
            ),
            None => (quote!(|_| ()), quote!()),
        };
        quote! {
            #layout #choosing #viewing
            #[inline(always)]
            unsafe fn keq_store<'v, S, T: 'v>(
                to: *mut KeqOutput<S, T>,
                value: ::core::option::Option<T>,
                view: impl ::core::ops::FnOnce(&'v T) -> S,
            ) {
                (*to).2 = false;
                if let ::core::option::Option::Some(value) = value {
                    ::core::ptr::write(&raw mut (*to).1, value);
                    ::core::ptr::write(&raw mut (*to).0, view(&(*to).1));
                    (*to).2 = true;
                }
            }
            keq_store(#result, #chosen, #view);
        }
    }
}

/// `keq_payload` copies what is in a `Some` or an `Ok`, and else the whole result: a method of the
/// type itself goes before a trait's.
fn payload() -> TokenStream {
    let option = quote!(::core::option::Option);
    quote! {
        struct KeqResult<R> { at: *mut R }
        impl<T> KeqResult<#option<T>> {
            #[inline(always)]
            unsafe fn keq_payload(self) -> #option<T> { ::core::ptr::read(self.at) }
        }
        impl<T, E> KeqResult<::core::result::Result<T, E>> {
            #[inline(always)]
            unsafe fn keq_payload(self) -> #option<T> {
                match &*self.at {
                    ::core::result::Result::Ok(value) => #option::Some(::core::ptr::read(value)),
                    ::core::result::Result::Err(_) => #option::None,
                }
            }
        }
        trait KeqWhole<R> {
            unsafe fn keq_payload(self) -> #option<R>;
        }
        impl<R> KeqWhole<R> for KeqResult<R> {
            #[inline(always)]
            unsafe fn keq_payload(self) -> #option<R> { #option::Some(::core::ptr::read(self.at)) }
        }
    }
}

/// An expression for a buffer's capacity, which is absent where a sum or a product of lengths
/// overflows. No such buffer exists, so that must neither panic nor wrap.
pub fn capacity(count: &Expr, function: &Function) -> Expr {
    let (fits, value, layout) = (local("keq_fits"), local("keq_count"), layout());
    let ty = is_untyped_integer(count).then(|| quote!(: ::core::primitive::usize));
    let (count, _) = checked(count, function, &fits);
    parse_quote!({
        #layout
        let mut #fits = true;
        let #value #ty = #count;
        KeqOutput((), #value, #fits)
    })
}

/// `count`, such that it clears `fits` at such an overflow; and whether it evidently is a `usize`.
fn checked(count: &Expr, function: &Function, fits: &Ident) -> (Expr, bool) {
    let is_usize = |ty: &Type| matches!(ty, Type::Path(it) if it.path.is_ident("usize"));
    let is_length = match ungrouped(count) {
        Expr::Binary(binary) => {
            let (left, is_left) = checked(&binary.left, function, fits);
            let (right, is_right) = checked(&binary.right, function, fits);
            let method = match binary.op {
                BinOp::Add(_) if is_left || is_right => quote!(overflowing_add),
                BinOp::Mul(_) if is_left || is_right => quote!(overflowing_mul),
                op @ (BinOp::Sub(_) | BinOp::Div(_) | BinOp::Rem(_) | BinOp::Shr(_)) => {
                    return (parse_quote!((#left) #op (#right)), is_left);
                }
                _ => return (count.clone(), false),
            };
            let both = local("keq_step");
            let noting = parse_quote!({
                let #both = ::core::primitive::usize::#method(#left, #right);
                #fits &= !#both.1;
                #both.0
            });
            return (noting, true);
        }
        Expr::MethodCall(call) if call.method == "div_ceil" => {
            let (receiver, is_length) = checked(&call.receiver, function, fits);
            let arguments = &call.args;
            return (parse_quote!((#receiver).div_ceil(#arguments)), is_length);
        }
        Expr::MethodCall(call) => call.method == "len" || call.method == "count_bytes",
        Expr::Cast(cast) => is_usize(&cast.ty),
        Expr::Path(path) => (path.path.get_ident())
            .and_then(|name| function.parameters[function.position(name)?].ty.as_ref())
            .is_some_and(is_usize),
        _ => false,
    };
    (count.clone(), is_length)
}
