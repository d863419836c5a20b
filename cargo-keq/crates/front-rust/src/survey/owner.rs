//! How code outside an `impl` names the functions in it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{GenericArgument, GenericParam, ItemImpl, Lifetime, PathArguments, Type};

use super::{ADVICE, Placement, unraw};
use crate::record::Record;

/// The name of an empty `impl`'s type, and the placement of the functions in it.
pub fn implementation(tokens: TokenStream) -> (String, Placement) {
    let Ok(mut item) = syn::parse2::<ItemImpl>(tokens.clone()) else {
        let reason = format!("`{tokens}` is syntax that cargo keq does not know");
        return ("impl".to_owned(), Placement::Refused(reason));
    };
    let name = type_name(&item.self_ty);
    let generics = item.generics.params.iter().filter_map(|own| match own {
        GenericParam::Type(ty) => Some((ty.ident.to_string(), ty.ident.to_string())),
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
            Some((ident.to_string(), quote!(const #ident: #ty).to_string()))
        }
        GenericParam::Lifetime(_) => None,
    });
    let generics = generics.collect();
    let is_drop = |path: &syn::Path| path.segments.last().is_some_and(|it| it.ident == "Drop");
    if (item.trait_.as_ref()).is_some_and(|(_, path, _)| is_drop(path)) {
        let reason =
            "a destructor cannot be called by name; it is checked where a value is dropped";
        return (name, Placement::Refused(reason.to_owned()));
    }
    let self_type = (*item.self_ty).clone();
    OutsideImpl(&self_type).visit_item_impl_mut(&mut item);
    let self_type = &item.self_ty;
    let qualifier = match &item.trait_ {
        Some((_, path, _)) => quote!(<#self_type as #path>),
        None => quote!(<#self_type>),
    };
    let self_path = match &**self_type {
        Type::Path(plain) if plain.qself.is_none() => expression_path(plain.path.clone()),
        _ => quote!(<#self_type>),
    };
    let placement = Placement::Associated {
        qualifier: qualifier.to_string(),
        self_path: self_path.to_string(),
        generics,
    };
    (name, placement)
}

impl Placement {
    fn parameters(&self) -> &[(String, String)] {
        match self {
            Self::Associated { generics, .. } => generics,
            Self::Free | Self::Refused(_) => &[],
        }
    }

    /// Those of its `impl`, as `<T, const N: usize>`.
    pub fn generics(&self) -> String {
        let each = Vec::from_iter(self.parameters().iter().map(|it| it.1.as_str()));
        format!("<{}>", each.join(", "))
    }

    /// The same, if the attribute says what each of those is.
    pub(super) fn given(self, record: &Record) -> Self {
        let is_given = |name: &String| record.with.iter().any(|it| it.0 == *name);
        match self.parameters().iter().find(|it| !is_given(&it.0)) {
            Some((name, _)) => Self::Refused(format!(
                "its `impl` is generic; say what `{name}` is, as in `with({name} = …)`"
            )),
            None => self,
        }
    }

    /// Why a function that stands here cannot be proven without options, if it cannot.
    pub fn refusal(&self) -> Option<String> {
        match self {
            Self::Refused(why) => Some(why.clone()),
            _ => (self.parameters().first())
                .map(|_| format!("a function in a generic `impl` cannot be proven; {ADVICE}")),
        }
    }
}

fn type_name(ty: &Type) -> String {
    match ty {
        Type::Path(path) => {
            (path.path.segments.last()).map_or_else(String::new, |s| unraw(&s.ident))
        }
        Type::Reference(reference) => type_name(&reference.elem),
        Type::Paren(paren) => type_name(&paren.elem),
        other => other.to_token_stream().to_string().replace(' ', ""),
    }
}

/// `Parser<'_, u8>` as `Parser::<u8>`.
fn expression_path(mut path: syn::Path) -> TokenStream {
    for segment in &mut path.segments {
        if let PathArguments::AngleBracketed(list) = &mut segment.arguments {
            list.colon2_token = Some(syn::token::PathSep::default());
            list.args = (list.args.iter())
                .filter(|argument| !matches!(argument, GenericArgument::Lifetime(_)))
                .cloned()
                .collect();
        }
    }
    path.into_token_stream()
}

/// Removes what has a meaning only inside an `impl` of this type: `Self`, and its lifetimes.
struct OutsideImpl<'a>(&'a Type);

impl VisitMut for OutsideImpl<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident != "static" {
            *lifetime = Lifetime::new("'_", lifetime.span());
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        if matches!(ty, Type::Path(path) if path.path.is_ident("Self")) {
            *ty = self.0.clone();
        }
        visit_mut::visit_type_mut(self, ty);
    }
}
