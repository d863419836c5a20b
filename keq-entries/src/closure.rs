//! The closures among a function's parameters.
//!
//! One of a generic type is proven as a function pointer. Its bounds let the function do no more than
//! call it, and a proof lets each call answer anything, as a closure with any state could.

use proc_macro2::Ident;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Error, Generics, Lifetime, PathArguments, TraitBound, Type, TypeParamBound, WherePredicate,
    parse_quote,
};

use crate::instance;

/// The bounds that give a function no way to tell closures apart.
const MARKERS: [&str; 6] = [
    "Send",
    "Sync",
    "Sized",
    "Unpin",
    "UnwindSafe",
    "RefUnwindSafe",
];

fn name(bound: &TraitBound) -> String {
    (bound.path.segments.last()).map_or_else(String::new, |it| it.ident.to_string())
}

/// The function pointer that meets the bound, if that is `Fn` or its kin.
fn pointer(bound: &TraitBound) -> Option<Type> {
    let PathArguments::Parenthesized(arguments) = &bound.path.segments.last()?.arguments else {
        return None;
    };
    let (binder, inputs, output) = (&bound.lifetimes, &arguments.inputs, &arguments.output);
    (["Fn", "FnMut", "FnOnce"].contains(&&*name(bound)))
        .then(|| parse_quote!(#binder fn(#inputs) #output))
}

fn traits<'b>(bounds: impl IntoIterator<Item = &'b TypeParamBound>) -> Vec<&'b TraitBound> {
    let each = bounds.into_iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(own) => Some(own),
        _ => None,
    });
    each.collect()
}

/// The function pointer that stands for every type with these bounds.
fn stand_in(bounds: &[&TraitBound]) -> Option<Type> {
    let own = bounds.iter().position(|it| pointer(it).is_some())?;
    // A copy of any other closure has a state of its own.
    let is_marker = |it: &TraitBound| {
        MARKERS.contains(&&*name(it)) || name(it) == "Copy" && name(bounds[own]) == "Fn"
    };
    let mut all = bounds.iter().enumerate();
    (all.all(|(at, it)| at == own || is_marker(it))).then(|| pointer(bounds[own]))?
}

/// The stand-in for a generic parameter that is a closure.
pub fn of_generic(name: &Ident, generics: &Generics) -> Option<Type> {
    let own = generics.type_params().find(|it| it.ident == *name)?;
    let (mut bounds, mut binder) = (traits(&own.bounds), None);
    for predicate in generics.where_clause.iter().flat_map(|it| &it.predicates) {
        if let WherePredicate::Type(it) = predicate
            && matches!(&it.bounded_ty, Type::Path(path) if path.path.is_ident(name))
        {
            bounds.extend(traits(&it.bounds));
            binder = binder.or(it.lifetimes.clone());
        }
    }
    let mut ty = stand_in(&bounds)?;
    if let Type::BareFn(own) = &mut ty {
        own.lifetimes = own.lifetimes.take().or(binder);
    }
    Some(ty)
}

/// Rewrites a parameter's type as an entry can write it.
struct Closures<'c> {
    generics: &'c Generics,
    /// Whether `with` gives this generic parameter.
    is_given: &'c dyn Fn(&Ident) -> bool,
    /// The lifetimes that a `for<…>` has declared.
    bound: Vec<Lifetime>,
    is_generic: bool,
    /// The function pointer for each `dyn Fn`.
    objects: Vec<Type>,
    error: Option<Error>,
}

/// The type with a stand-in for each generic closure, if it has any, and one for each `dyn Fn` in it.
pub fn in_type(
    ty: &Type,
    generics: &Generics,
    is_given: &dyn Fn(&Ident) -> bool,
) -> syn::Result<(Option<Type>, Vec<Type>)> {
    let mut found = Closures {
        generics,
        is_given,
        bound: Vec::new(),
        is_generic: false,
        objects: Vec::new(),
        error: None,
    };
    let mut ty = ty.clone();
    found.visit_type_mut(&mut ty);
    let own = found.is_generic.then_some(ty);
    found.error.map_or(Ok((own, found.objects)), Err)
}

impl Closures<'_> {
    /// Whether it is an associated type, which only the function's own scope can name.
    fn is_associated(&self, path: &syn::TypePath) -> bool {
        let first = &path.path.segments[0].ident;
        let is_generic = instance::parameters(self.generics).any(|it| it.0 == first);
        path.qself.is_none() && path.path.segments.len() > 1 && (first == "Self" || is_generic)
    }
}

impl VisitMut for Closures<'_> {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        let own = match &*ty {
            Type::ImplTrait(own) => stand_in(&traits(&own.bounds)).or_else(|| {
                let message = "an `impl Trait` that is no plain closure has no name for `with` to \
                               give a type; use a type parameter, or choose a function that calls it";
                self.error = Some(Error::new_spanned(own.impl_token, message));
                None
            }),
            Type::Path(path) if self.is_associated(path) => return *ty = parse_quote!(_),
            Type::Path(path) => (path.path.get_ident())
                .filter(|name| !(self.is_given)(name))
                .and_then(|name| of_generic(name, self.generics)),
            _ => None,
        };
        if let Some(own) = own {
            (*ty, self.is_generic) = (own, true);
        }
        visit_mut::visit_type_mut(self, ty);
        if let Type::TraitObject(object) = ty {
            let own = traits(&object.bounds).into_iter().filter_map(pointer);
            self.objects.extend(own);
        }
    }

    fn visit_bound_lifetimes_mut(&mut self, binder: &mut syn::BoundLifetimes) {
        self.bound
            .extend(binder.lifetimes.iter().filter_map(|it| match it {
                syn::GenericParam::Lifetime(own) => Some(own.lifetime.clone()),
                _ => None,
            }));
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident != "_" && !self.bound.contains(lifetime) {
            *lifetime = Lifetime::new("'static", lifetime.span());
        }
    }
}
