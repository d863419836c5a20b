//! The user's expressions, moved from the attribute into an entry.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ExprParen, Lit, PatIdent, Type, UnOp, parse_quote};

use crate::function::{Binding, Function, Parameter};
use crate::plan::Owner;

/// The entry's pointer to the argument at `index`. The command finds the parameter's type under
/// this name in the debug information.
pub fn argument(index: usize) -> Ident {
    format_ident!("keq_argument_{index}", span = Span::mixed_site())
}

/// The names that an option's expression can use.
pub struct Scope<'a> {
    pub function: &'a Function,
    pub owner: Option<&'a Owner>,
}

impl Scope<'_> {
    /// Statements that bind the parameters that `expression` mentions, run `consume` on it, and
    /// leave the arguments as they were: each parameter is a copy that is never dropped.
    pub fn evaluate(
        &self,
        expression: &Expr,
        consume: impl FnOnce(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let (mut before, mut after) = (TokenStream::new(), TokenStream::new());
        for (index, parameter) in self.function.parameters.iter().enumerate() {
            // The mention's own token has the right hygiene, whichever macro wrote it.
            let Some(name) = self.mention(expression, parameter) else {
                continue;
            };
            let pointer = argument(index);
            match &parameter.binding {
                Binding::Name(_) => {
                    before.extend(quote!(let mut #name = ::core::ptr::read(#pointer);));
                    // An expression that consumes the parameter then does not compile.
                    if !is_borrowed(parameter) {
                        after.extend(quote!(::core::mem::forget(#name);));
                    }
                }
                Binding::Pattern(pattern) => {
                    let pattern = self.replace_self(pattern.to_token_stream());
                    before.extend(quote! {
                            let #pattern = {
                                #[inline(always)]
                                unsafe fn copy<T>(from: *mut T) -> T {
                                    const {
                                        ::core::assert!(
                                            !::core::mem::needs_drop::<T>(),
                                            "give this parameter a name instead of a pattern, to use it in an option",
                                        )
                                    }
                                    ::core::ptr::read(from)
                                }
                                copy(#pointer)
                            };
                        });
                }
            }
        }
        let consumed = consume(self.translate(expression));
        quote!(#before #consumed #after)
    }

    /// Whether `expression` may use a parameter.
    pub fn is_mentioned_in(&self, expression: &Expr) -> bool {
        (self.function.parameters.iter()).any(|one| self.mention(expression, one).is_some())
    }

    /// A token of `expression` that may stand for a name that `parameter` binds.
    fn mention(&self, expression: &Expr, parameter: &Parameter) -> Option<Ident> {
        let (mut names, mut shadowed) = (BoundNames::default(), BoundNames::default());
        match &parameter.binding {
            Binding::Name(name) => names.0.push(outside_method(name)),
            Binding::Pattern(pattern) => names.visit_pat(pattern),
        }
        if let Expr::Closure(closure) = ungrouped(expression) {
            closure
                .inputs
                .iter()
                .for_each(|input| shadowed.visit_pat(input));
        }
        let tokens = self.translate(expression);
        let mut visible = names.0.iter().filter(|name| !shadowed.0.contains(name));
        visible.find_map(|name| find_mention(tokens.clone(), name))
    }

    /// An element of `c_args`, such that what it borrows from a parameter is the argument itself.
    pub fn forwarded(&self, element: &Expr) -> Expr {
        if let Some(index) = self.parameter_named_by(element) {
            let pointer = argument(index);
            return parse_quote!(::core::ptr::read(#pointer));
        }
        let mut element = element.clone();
        BorrowArguments(self).visit_expr_mut(&mut element);
        element
    }

    /// `expression` as it must read outside the function and its `impl`.
    pub fn translate(&self, expression: &Expr) -> TokenStream {
        let mut expression = expression.clone();
        ShowGrouping.visit_expr_mut(&mut expression);
        self.replace_self(expression.into_token_stream())
    }

    pub fn replace_self(&self, tokens: TokenStream) -> TokenStream {
        let Some(owner) = self.owner else {
            return tokens;
        };
        let tokens = Vec::from_iter(tokens);
        let replaced = tokens.iter().enumerate().map(|(at, token)| match token {
            TokenTree::Ident(word) if word == "Self" => owner.self_path.clone(),
            TokenTree::Ident(word) if word == "self" && !starts_with_colon(&tokens[at + 1..]) => {
                outside_method(word).into_token_stream()
            }
            TokenTree::Group(group) => {
                let mut replaced = Group::new(group.delimiter(), self.replace_self(group.stream()));
                replaced.set_span(group.span());
                replaced.into_token_stream()
            }
            other => other.into_token_stream(),
        });
        replaced.collect()
    }

    fn parameter_named_by(&self, expression: &Expr) -> Option<usize> {
        match ungrouped(expression) {
            Expr::Path(path) => self.function.position(path.path.get_ident()?),
            _ => None,
        }
    }
}

/// Whether `expression` is arithmetic on integer literals without suffixes, which Rust would
/// give the type `i32`.
pub fn is_untyped_integer(expression: &Expr) -> bool {
    match ungrouped(expression) {
        Expr::Lit(literal) => matches!(&literal.lit, Lit::Int(int) if int.suffix().is_empty()),
        Expr::Unary(unary) => {
            !matches!(unary.op, UnOp::Deref(_)) && is_untyped_integer(&unary.expr)
        }
        Expr::Binary(binary) => {
            let compares = matches!(
                binary.op,
                BinOp::Eq(_)
                    | BinOp::Ne(_)
                    | BinOp::Lt(_)
                    | BinOp::Le(_)
                    | BinOp::Gt(_)
                    | BinOp::Ge(_)
            );
            !compares && is_untyped_integer(&binary.left) && is_untyped_integer(&binary.right)
        }
        _ => false,
    }
}

/// The type that holds an [untyped integer](is_untyped_integer), whatever its size.
pub fn widest_type(expression: &Expr) -> TokenStream {
    match ungrouped(expression) {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Int(int), ..
        }) if int.base10_parse::<i128>().is_err() => quote!(::core::primitive::u128),
        _ => quote!(::core::primitive::i128),
    }
}

pub fn is_none(expression: &Expr) -> bool {
    matches!(ungrouped(expression), Expr::Path(path) if path.path.is_ident("None"))
}

pub fn ungrouped(expression: &Expr) -> &Expr {
    match expression {
        Expr::Group(group) => ungrouped(&group.expr),
        Expr::Paren(paren) => ungrouped(&paren.expr),
        other => other,
    }
}

/// A parameter's name in an entry, where `self` is not allowed.
fn outside_method(name: &Ident) -> Ident {
    if name == "self" {
        Ident::new("keq_self", name.span())
    } else {
        name.clone()
    }
}

fn starts_with_colon(tokens: &[TokenTree]) -> bool {
    matches!(tokens.first(), Some(TokenTree::Punct(next)) if next.as_char() == ':')
}

fn find_mention(tokens: TokenStream, name: &Ident) -> Option<Ident> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Ident(word) if word.unraw() == name.unraw() => Some(word),
        TokenTree::Group(group) => find_mention(group.stream(), name),
        _ => None,
    })
}

/// Whether the parameter is written as a reference or an optional one. Moving those does no harm.
fn is_borrowed(parameter: &Parameter) -> bool {
    fn borrowed(ty: &Type) -> bool {
        match ty {
            Type::Reference(_) => true,
            Type::Group(group) => borrowed(&group.elem),
            Type::Path(path) => path.path.segments.last().is_some_and(|last| {
                let syn::PathArguments::AngleBracketed(generics) = &last.arguments else {
                    return false;
                };
                last.ident == "Option"
                    && matches!(generics.args.first(), Some(syn::GenericArgument::Type(ty)) if borrowed(ty))
            }),
            _ => false,
        }
    }
    parameter.ty.as_ref().is_some_and(borrowed)
}

#[derive(Default)]
struct BoundNames(Vec<Ident>);

impl Visit<'_> for BoundNames {
    fn visit_pat_ident(&mut self, binding: &PatIdent) {
        self.0.push(binding.ident.clone());
        syn::visit::visit_pat_ident(self, binding);
    }
}

/// Turns the invisible group around a macro's `$expression` into parentheses, because the compiler
/// ignores it in an attribute's output.
struct ShowGrouping;

impl VisitMut for ShowGrouping {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Group(group) = expression {
            *expression = Expr::Paren(ExprParen {
                attrs: Vec::new(),
                paren_token: syn::token::Paren(group.group_token.span),
                expr: group.expr.clone(),
            });
        }
    }
}

/// Makes `&x`, `&x.field` and `x.as_ptr()` borrow the argument, and not the entry's copy of it.
struct BorrowArguments<'a>(&'a Scope<'a>);

impl BorrowArguments<'_> {
    fn redirect(&self, place: &mut Expr, eligible: fn(&Parameter) -> bool) {
        match place {
            Expr::Field(syn::ExprField { base: inner, .. })
            | Expr::Index(syn::ExprIndex { expr: inner, .. })
            | Expr::Paren(ExprParen { expr: inner, .. }) => self.redirect(inner, eligible),
            _ => {
                let index = self.0.parameter_named_by(place);
                if let Some(index) = index.filter(|&i| eligible(&self.0.function.parameters[i])) {
                    let pointer = argument(index);
                    *place = parse_quote!((*#pointer));
                }
            }
        }
    }
}

impl VisitMut for BorrowArguments<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        let mut names = BoundNames::default();
        names.visit_expr(expression);
        if (names.0.iter()).any(|name| self.0.function.position(name).is_some()) {
            // Some part of it shadows a parameter.
            return;
        }
        match expression {
            Expr::Reference(borrow) => self.redirect(&mut borrow.expr, |_| true),
            Expr::RawAddr(borrow) => self.redirect(&mut borrow.expr, |_| true),
            Expr::MethodCall(call) => self.redirect(&mut call.receiver, |p| !is_borrowed(p)),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expression);
    }
}
