//! The Rust that makes values of a package's types, and that calls a function beside its mutant.
//!
//! It is written from syntax alone, so some of it does not compile. That is left out.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Fields, FnArg, GenericArgument, Item, PathArguments, ReturnType, Type, TypeParamBound};

use super::items::{Function, Options, named};

/// With one of these, the sides may differ on inputs or in ways that a trial cannot leave out.
const BEYOND: [&str; 4] = ["c_requires", "c_ub", "globals", "ignores"];

/// A test that fails if the function and the `mutant` of it can be told apart.
pub fn trial(function: &Function, mutant: &str) -> Option<TokenStream> {
    let options = &function.options;
    if BEYOND.iter().any(|it| options.get(it).is_some()) {
        return None;
    }
    let (test, mutant) = (
        format_ident!("trial_of_{mutant}"),
        format_ident!("{mutant}"),
    );
    let (arguments, [original, mutant]) = calls(function, [&function.signature.ident, &mutant]);
    let requires = options.get("requires").unwrap_or(quote!(true));
    let outputs = options
        .entries("out")
        .into_iter()
        .map(|(_, closure)| match closure.is_empty() {
            true => quote!(crate::judge::Show::payload(&result);),
            false => quote!(crate::judge::show(&crate::judge::apply(&result, #closure));),
        });
    let result = match options.get("returns") {
        Some(it) if it.to_string() == "ignore" => quote!(),
        Some(it) => quote!(crate::judge::show(&crate::judge::apply(result, #it));),
        None if options.get("out").is_some() && !is_number(&function.signature.output) => quote!(),
        None => quote!(crate::judge::show(&result);),
    };
    let body = quote! {
        #arguments
        if !(#requires) { return false; }
        let result = if is_mutant { #mutant } else { #original };
        #(#outputs)*
        #result
        true
    };
    let (instance, body) = (instance(function), outside(function, body));
    Some(quote!(#[test] fn #test() { #instance crate::judge::compare(|is_mutant| { #body }) }))
}

fn is_number(result: &ReturnType) -> bool {
    matches!(result, ReturnType::Type(_, ty) if syn::parse2::<Ident>(ty.to_token_stream()).is_ok())
}

/// The types and constants of `with`.
fn instance(function: &Function) -> TokenStream {
    let item =
        |(name, value): (TokenTree, TokenStream)| match syn::parse2::<syn::LitInt>(value.clone()) {
            Ok(_) => quote!(const #name: usize = #value;),
            Err(_) => quote!(type #name = #value;),
        };
    function
        .options
        .entries("with")
        .into_iter()
        .map(item)
        .collect()
}

/// Statements that make any arguments, and a call of each of these functions with them.
fn calls<const N: usize>(
    function: &Function,
    callees: [&Ident; N],
) -> (TokenStream, [TokenStream; N]) {
    let (mut statements, mut names) = (TokenStream::new(), Vec::new());
    for (index, input) in function.signature.inputs.iter().enumerate() {
        let (name, ty) = match input {
            FnArg::Receiver(it) => (format_ident!("this"), &it.ty),
            FnArg::Typed(it) => match &*it.pat {
                syn::Pat::Ident(own) => (own.ident.clone(), &it.ty),
                _ => (format_ident!("argument_{index}"), &it.ty),
            },
        };
        let (value, is_nameable) = (any(ty), !quote!(#ty).to_string().contains("impl "));
        let ty = is_nameable.then(|| quote!(: #ty));
        statements.extend(quote!(let #name #ty = #value;));
        names.push(name);
    }
    let owner = function.owner.is_some().then(|| quote!(Self::));
    (
        statements,
        callees.map(|callee| quote!(#owner #callee(#(#names),*))),
    )
}

/// The tokens as they must be outside of the function and its `impl`.
fn outside(function: &Function, tokens: TokenStream) -> TokenStream {
    let (mut all, mut tokens) = (TokenStream::new(), tokens.into_iter().peekable());
    while let Some(token) = tokens.next() {
        let is_path = tokens.peek().is_some_and(|it| it.to_string() == ":");
        all.extend(match (&token, &function.owner) {
            (TokenTree::Group(it), _) => {
                Group::new(it.delimiter(), outside(function, it.stream())).to_token_stream()
            }
            (TokenTree::Punct(it), _) if it.as_char() == '\'' => {
                tokens.next();
                quote!('static)
            }
            (TokenTree::Ident(it), _) if it == "self" => quote!(this),
            (TokenTree::Ident(it), Some(owner)) if it == "Self" => {
                let ty = outside(function, owner.self_ty.to_token_stream());
                if is_path { quote!(<#ty>) } else { ty }
            }
            _ => token.into(),
        });
    }
    all
}

/// An expression for any value of the type.
fn any(ty: &Type) -> TokenStream {
    callback(ty).unwrap_or(quote!(crate::judge::any()))
}

/// If the type is or holds a callback, one that records its calls. It captures nothing.
fn callback(ty: &Type) -> Option<TokenStream> {
    let closure = |inputs: Vec<&Type>, output: &ReturnType| {
        let names = Vec::from_iter((0..inputs.len()).map(|it| format_ident!("passed_{it}")));
        quote!(|#(#names: #inputs),*| #output { #(crate::judge::show(&#names);)* crate::judge::answer() })
    };
    let bounded = |bound: &TypeParamBound| {
        let TypeParamBound::Trait(bound) = bound else {
            return None;
        };
        match &bound.path.segments.last()?.arguments {
            PathArguments::Parenthesized(it) => {
                Some(closure(it.inputs.iter().collect(), &it.output))
            }
            _ => None,
        }
    };
    match ty {
        Type::BareFn(it) => Some(closure(
            it.inputs.iter().map(|it| &it.ty).collect(),
            &it.output,
        )),
        Type::ImplTrait(it) => it.bounds.iter().find_map(bounded),
        Type::TraitObject(it) => it.bounds.iter().find_map(bounded),
        Type::Reference(it) => callback(&it.elem).map(|it| quote!(Box::leak(Box::new(#it)))),
        Type::Path(it) => {
            let last = it.path.segments.last()?;
            let PathArguments::AngleBracketed(inner) = &last.arguments else {
                return None;
            };
            let GenericArgument::Type(inner) = inner.args.first()? else {
                return None;
            };
            callback(inner).map(|it| match last.ident == "Option" {
                true => quote!(if crate::judge::any() { Some(#it) } else { None }),
                false => quote!(Box::new(#it)),
            })
        }
        _ => None,
    }
}

/// For a struct or an enum, how to show a value and how to make one. That is by a constructor among
/// the `functions` or field by field, and then by a sequence of the methods among them.
pub fn impls(item: &Item, functions: &[Function]) -> Vec<TokenStream> {
    let (attributes, name, generics, variants) = match item {
        Item::Struct(it) => (
            &it.attrs,
            &it.ident,
            &it.generics,
            vec![(quote!(Self), &it.fields)],
        ),
        Item::Enum(it) => {
            let variants = it
                .variants
                .iter()
                .map(|syn::Variant { ident, fields, .. }| (quote!(Self::#ident), fields));
            (&it.attrs, &it.ident, &it.generics, variants.collect())
        }
        _ => return Vec::new(),
    };
    let header = |bound: TokenStream| {
        let mut generics = generics.clone();
        generics
            .type_params_mut()
            .for_each(|it| it.bounds.push(syn::parse_quote!(#bound)));
        let (parameters, arguments, bounds) = generics.split_for_impl();
        quote!(impl #parameters #bound for #name #arguments #bounds)
    };
    let (mut constructors, mut methods) = (Vec::new(), Vec::new());
    for function in functions {
        let is_own = (function.owner.as_ref())
            .is_some_and(|it| *name == it.self_ty.to_token_stream().to_string());
        let signature = &function.signature;
        if !is_own
            || !signature.generics.params.is_empty()
            || function.options.get("requires").is_some()
        {
            continue;
        }
        let (mut arguments, [call]) = calls(function, [&signature.ident]);
        let result = signature.output.to_token_stream().to_string();
        match signature.receiver() {
            None if result == "-> Self" || result == format!("-> {name}") => {
                constructors.push(quote!(|| { #arguments #call }))
            }
            None if result == "-> Box < Self >" => {
                constructors.push(quote!(|| { #arguments *#call }))
            }
            Some(it) if it.reference.is_some() && it.mutability.is_some() => {
                let rest = arguments.into_iter().skip_while(|it| it.to_string() != ";");
                arguments = rest.collect();
                methods.push(quote!(|this| { #arguments #call; }));
            }
            _ => {}
        }
    }
    constructors.splice(
        ..0,
        variants
            .iter()
            .filter(|it| !it.1.iter().any(has_computed_length))
            .map(|(path, fields)| {
                let (members, values) = (fields.members(), fields.iter().map(|it| any(&it.ty)));
                quote!(|| #path { #(#members: #values),* })
            }),
    );
    let options = named(attributes, "represents").map(Options::of);
    let invariant = options
        .filter_map(|it| it.get("invariant"))
        .next()
        .unwrap_or(quote!(true));
    let arms = variants.iter().map(|(path, fields)| shown(path, fields));
    let (any, show) = (
        header(quote!(crate::judge::Any)),
        header(quote!(crate::judge::Show)),
    );
    vec![
        quote!(#any {
            fn any() -> Self { crate::judge::sequence(&[#(#constructors),*], &[#(#methods),*]) }
            fn is_valid(&self) -> bool { #invariant }
        }),
        quote!(#show { fn show(&self) { match self { #(#arms)* } } }),
    ]
}

/// Whether only C can say which lengths are valid.
fn has_computed_length(field: &syn::Field) -> bool {
    let mut lengths = named(&field.attrs, "keq").filter_map(|it| Options::of(it).get("len"));
    lengths.any(|it| it.to_string().contains("self"))
}

/// An arm that shows the fields that C has too.
fn shown(path: &TokenStream, fields: &Fields) -> TokenStream {
    let is_shown = |field: &syn::Field| {
        callback(&field.ty).is_none()
            && named(&field.attrs, "keq").all(|it| Options::of(it).get("skip").is_none())
    };
    let members = fields.members().zip(fields).filter(|it| is_shown(it.1));
    let members = Vec::from_iter(members.map(|it| it.0));
    let names = Vec::from_iter((0..members.len()).map(|it| format_ident!("field_{it}")));
    quote!(#path { #(#members: #names,)* .. } => {
        crate::judge::show(stringify!(#path));
        #(crate::judge::show(#names);)*
    })
}
