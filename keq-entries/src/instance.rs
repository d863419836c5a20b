//! `with`: one instance of a generic function, `impl` or type.
//!
//! Each generic parameter becomes an alias or a constant of its own name, so that paths and the
//! user's expressions read as they do where they are written.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::{self, VisitMut};
use syn::{Error, Expr, GenericParam, Generics, Lifetime, Token, Type, TypeReference};

use crate::closure;
use crate::options::unknown;
use crate::text::written;

/// What stands between the parentheses of `with`.
#[derive(Default)]
pub struct Instance {
    arguments: Vec<(Ident, TokenStream)>,
}

impl Parse for Instance {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut instance = Self::default();
        for (name, value) in input.parse_terminated(argument, Token![,])? {
            if instance.value(&name).is_some() {
                return Err(Error::new(name.span(), format!("`{name}` is given twice")));
            }
            instance.arguments.push((name, value));
        }
        Ok(instance)
    }
}

fn argument(input: ParseStream) -> syn::Result<(Ident, TokenStream)> {
    let malformed = |error: Error| {
        let message = "`with` is written like `with(T = u32, N = 4)`";
        Error::new(error.span(), message)
    };
    let name = input.parse().map_err(malformed)?;
    input.parse::<Token![=]>().map_err(malformed)?;
    let ahead = input.fork();
    let value = match ahead.parse::<Type>().is_ok() && (ahead.is_empty() || ahead.peek(Token![,])) {
        true => input.parse::<Type>()?.into_token_stream(),
        false => input
            .parse::<Expr>()
            .map_err(malformed)?
            .into_token_stream(),
    };
    Ok((name, value))
}

/// The types and constants among the generics, each with its name.
pub fn parameters(generics: &Generics) -> impl Iterator<Item = (&Ident, &GenericParam)> {
    generics.params.iter().filter_map(|own| match own {
        GenericParam::Type(ty) => Some((&ty.ident, own)),
        GenericParam::Const(constant) => Some((&constant.ident, own)),
        GenericParam::Lifetime(_) => None,
    })
}

impl Instance {
    fn value(&self, name: &Ident) -> Option<&(Ident, TokenStream)> {
        (self.arguments.iter()).find(|(own, _)| own.unraw() == name.unraw())
    }

    pub(crate) fn gives(&self, name: &Ident) -> bool {
        self.value(name).is_some()
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = (String, String)> {
        (self.arguments.iter()).map(|(name, value)| (name.to_string(), written(value)))
    }

    /// Fails unless it has a fitting value for each of the generics. `option` is where it is written.
    pub(crate) fn check(&self, generics: &Generics, option: Option<Span>) -> syn::Result<()> {
        for (name, parameter) in parameters(generics) {
            if self.declaration(name, parameter)?.is_none()
                && closure::of_generic(name, generics).is_none()
            {
                let message = format!(
                    "a proof is about one instance; say what `{name}` is, as in `with({name} = …)`"
                );
                return Err(Error::new(option.unwrap_or(name.span()), message));
            }
        }
        Ok(())
    }

    /// An item for each argument, which must be for one of the generics.
    pub fn declarations(&self, generics: &[&Generics]) -> syn::Result<Vec<TokenStream>> {
        let all = Vec::from_iter(generics.iter().flat_map(|it| parameters(it)));
        let names = Vec::from_iter(all.iter().map(|(name, _)| name.unraw().to_string()));
        if let Some((stray, _)) =
            (self.arguments.iter()).find(|it| !names.iter().any(|name| it.0.unraw() == name))
        {
            let message = unknown("generic parameter", stray, &names);
            return Err(Error::new(stray.span(), message));
        }
        let each = all.iter().map(|(name, own)| self.declaration(name, own));
        each.filter_map(Result::transpose).collect()
    }

    fn declaration(&self, name: &Ident, of: &GenericParam) -> syn::Result<Option<TokenStream>> {
        let Some((name, value)) = self.value(name) else {
            return Ok(None);
        };
        let wrong = |kind: &str| {
            let message = format!("`{name}` is a {kind}, and `{}` is none", written(value));
            Error::new_spanned(value, message)
        };
        Ok(Some(match of {
            GenericParam::Const(syn::ConstParam { ty, .. }) => {
                let value: Expr = syn::parse2(value.clone()).map_err(|_| wrong("constant"))?;
                quote_spanned!(name.span()=> const #name: #ty = #value;)
            }
            _ => {
                let mut ty: Type = syn::parse2(value.clone()).map_err(|_| wrong("type"))?;
                NameLifetimes.visit_type_mut(&mut ty);
                quote_spanned!(name.span()=> type #name = #ty;)
            }
        }))
    }

    /// What follows the name of an item with these generics, once they are declared.
    pub fn turbofish(&self, generics: &Generics) -> TokenStream {
        let given = |name| {
            self.value(name)
                .map_or(quote!(_), |it| it.0.to_token_stream())
        };
        match &Vec::from_iter(parameters(generics).map(|(name, _)| given(name)))[..] {
            [] => TokenStream::new(),
            names => quote!(::<#(#names),*>),
        }
    }
}

/// An alias cannot leave a lifetime out.
struct NameLifetimes;

impl VisitMut for NameLifetimes {
    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        let place = reference.and_token.span;
        (reference.lifetime).get_or_insert_with(|| Lifetime::new("'_", place));
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new("'static", lifetime.span());
    }

    // In these two, leaving it out means any.
    fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}

    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }
}
