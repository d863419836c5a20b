//! The entries of a pair: functions of the one shape `entry(arguments, result)`, where
//! `arguments[i]` points to the i-th argument. Each symbol is the plan's prefix and a role.
//!
//! No type is ever spelled out. The compiler infers them all from a call of the function, and the
//! command reads them from the debug information of `keq_result` and `keq_argument_N`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprPath};

use crate::closure;
use crate::expression::{self, Scope, argument, is_untyped_integer, widest_type};
use crate::function::Function;
use crate::options::{Options, Reach, Reference, Returns};
use crate::output::{self, Output};
use crate::plan::{Owner, Plan};

/// Points to what the function has returned.
const RETURNED: &str = "keq_returned";

/// The function with its entries. It loses `#[inline]`, so that its calls stay calls, for which its
/// proof can stand.
pub fn add(function: &Function, options: &Options, plan: &Plan) -> syn::Result<TokenStream> {
    let entries = item(function, options, plan)?;
    let (head, body) = (function.head_without_inline(), &function.body);
    if plan.owner.is_none() {
        return Ok(quote!(#head #body #entries));
    }
    // A trait's `impl` takes no further items. The old body keeps its own block, so that the items
    // in it cannot shadow what the options name.
    Ok(quote!(#head { #entries #body }))
}

/// The entries, as one item. They call the function itself, so what is proven is what ships.
pub fn item(function: &Function, options: &Options, plan: &Plan) -> syn::Result<TokenStream> {
    let (signature, instance) = (&function.signature, &options.instance);
    let (name, turbofish) = (&signature.ident, instance.turbofish(&signature.generics));
    let generics = plan.owner.iter().map(|owner| &owner.generics);
    let declarations =
        instance.declarations(&Vec::from_iter(generics.chain([&signature.generics])))?;
    let mut writer = Writer {
        prefix: &plan.prefix,
        types: Vec::new(),
        callee: match &plan.owner {
            Some(owner) => {
                let qualifier = &owner.qualifier;
                quote!(#qualifier::#name #turbofish)
            }
            None => quote!(#name #turbofish),
        },
        scope: Scope {
            function,
            owner: plan.owner.as_ref(),
        },
    };
    let mut prototypes = Vec::new();
    for parameter in &function.parameters {
        let is_given = |name: &Ident| instance.gives(name);
        let found =
            (parameter.ty.as_ref()).map(|ty| closure::in_type(ty, &signature.generics, &is_given));
        let (own, objects) = found.transpose()?.unwrap_or_default();
        let outside = |ty: syn::Type| writer.scope.replace_self(ty.into_token_stream());
        prototypes.extend(objects.into_iter().map(outside));
        writer.types.push(own.map_or(quote!(_), outside));
    }
    let mut entries = writer.all(options, plan.reference_arity);
    entries.extend((!prototypes.is_empty()).then(|| writer.prototypes(&prototypes)));
    Ok(quote!(const _: () = { #(#declarations)* #entries };))
}

/// The entries of a type with `represents`. Each takes one value, which is `self` by reference.
pub fn of_type<'e>(
    prefix: &str,
    owner: &Owner,
    invariant: Option<&Expr>,
    derived: impl Iterator<Item = &'e Expr>,
) -> syn::Result<TokenStream> {
    let function = Function::parse(&quote!(
        fn borrow(self: &Self) {}
    ))?;
    let writer = Writer::of_type(prefix, owner, &function, TokenStream::new());
    let (own, value, borrowed) = (&owner.self_path, local("keq_own"), argument(0));
    let over_value = |role: &str, expression: &Expr, ty: TokenStream| {
        let evaluation = (writer.scope).evaluate(expression, |value| write(&ty, &value));
        let body = quote!(let #value: *mut #own = #value; let #borrowed = &&*#value; #evaluation);
        writer.entry(role, std::slice::from_ref(&value), body)
    };
    // Its result tells the command which type this is. An entry that does nothing has no variables.
    let moved = write(own, &quote!(::core::ptr::read(#value)));
    let mut entries = writer.entry("type", std::slice::from_ref(&value), moved);
    entries
        .extend(invariant.map(|it| over_value("invariant", it, quote!(::core::primitive::bool))));
    entries.extend(derived.enumerate().map(|(index, expression)| {
        let ty = match is_untyped_integer(expression) {
            true => widest_type(expression),
            false => quote!(_),
        };
        over_value(&format!("field_{index}"), expression, ty)
    }));
    Ok(entries)
}

/// The entry of the pair that `drop` makes, whose function only takes a value.
pub fn of_destructor(prefix: &str, owner: &Owner, function: &Function) -> TokenStream {
    let (own, name) = (&owner.self_path, &function.signature.ident);
    let writer = Writer::of_type(prefix, owner, function, name.to_token_stream());
    let definition = quote_spanned!(name.span()=> fn #name(_value: #own) {});
    let entry = writer.call("call", &writer.callee, &[quote!(_)]);
    quote!(const _: () = { #definition #entry };)
}

struct Writer<'a> {
    prefix: &'a str,
    callee: TokenStream,
    /// That of each parameter, or `_` where the compiler infers it.
    types: Vec<TokenStream>,
    scope: Scope<'a>,
}

impl<'a> Writer<'a> {
    fn of_type(
        prefix: &'a str,
        owner: &'a Owner,
        function: &'a Function,
        callee: TokenStream,
    ) -> Self {
        let owner = Some(owner);
        Self {
            prefix,
            callee,
            types: Vec::new(),
            scope: Scope { function, owner },
        }
    }

    fn all(&self, options: &Options, reference_arity: Option<usize>) -> TokenStream {
        let mut entries = vec![self.call("call", &self.callee, &self.types)];
        if let Some(condition) = &options.requires {
            let ty = quote!(::core::primitive::bool);
            entries.push(self.over_parameters("requires", condition, &ty));
        }
        if let Some(Returns::Map(map)) = &options.returns {
            entries.push(self.result_map(map));
        }
        for (index, output) in options.outputs.iter().enumerate() {
            entries.push(self.output(&format!("out_{index}"), output));
            if let Some(count) = &output.capacity {
                let capacity = output::capacity(count, self.scope.function);
                entries.push(self.over_parameters(
                    &format!("out_len_{index}"),
                    &capacity,
                    &quote!(_),
                ));
            }
        }
        for (index, element) in options.c_args.iter().flatten().enumerate() {
            entries.push(self.forwarded(&format!("argument_{index}"), element));
        }
        entries.extend(options.c_args.is_some().then(|| self.copies()));
        for (index, reach) in &options.reaches {
            if let Reach::Elements(count) = reach {
                let ty = if is_untyped_integer(count) {
                    quote!(::core::primitive::usize)
                } else {
                    quote!(_)
                };
                entries.push(self.over_parameters(&format!("len_{index}"), count, &ty));
            }
        }
        for (index, (theirs, own)) in options.globals.iter().enumerate() {
            entries.push(self.address(&format!("global_{index}"), own));
            if matches!(options.reference, Reference::Rust(_)) {
                entries.push(self.address(&format!("reference_global_{index}"), theirs));
            }
        }
        if let Reference::Rust(path) = &options.reference {
            let callee = self.scope.translate(&Expr::Path(path.clone()));
            entries.push(match reference_arity {
                Some(arity) => self.call("reference", &callee, &vec![quote!(_); arity]),
                // The type of the function itself tells the command how many parameters it has.
                None => self.entry("reference", &[], write(&quote!(_), &callee)),
            });
        }
        entries.into_iter().collect()
    }

    fn arity(&self) -> usize {
        self.scope.function.parameters.len()
    }

    /// In `body`, each of `pointers` points to an argument.
    fn entry(&self, role: &str, pointers: &[Ident], body: TokenStream) -> TokenStream {
        let symbol = format_ident!("{}_{role}", self.prefix);
        let (arguments, destination) = (local("keq_arguments"), local("keq_destination"));
        let result = local("keq_result");
        // Fields of a struct are read without the bounds checks of an array. With names they need
        // no constructor, whose MIR rustc would write for every entry.
        let record = format_ident!("Arguments{symbol}");
        let unpack = (!pointers.is_empty()).then(|| {
            quote! {
                #[repr(C)]
                struct #record { #(#pointers: *mut ::core::primitive::u8),* }
                let #arguments = ::core::ptr::read(#arguments as *const #record);
                #(let #pointers = #arguments.#pointers as *mut _;)*
            }
        });
        quote! {
            #[unsafe(no_mangle)]
            unsafe extern "C" fn #symbol(
                #arguments: *const *mut ::core::primitive::u8,
                #destination: *mut ::core::primitive::u8,
            ) {
                #unpack
                let #result = #destination as *mut _;
                #body
            }
        }
    }

    fn call(&self, role: &str, callee: &TokenStream, types: &[TokenStream]) -> TokenStream {
        let body = write(&quote!(_), &invocation(callee, types));
        self.entry(role, &arguments(types.len()), body)
    }

    fn over_parameters(&self, role: &str, expression: &Expr, ty: &TokenStream) -> TokenStream {
        let call = invocation(&self.callee, &self.types);
        let evaluation = self.scope.evaluate(expression, |value| write(ty, &value));
        let body = quote!(if false { #call; } #evaluation);
        self.entry(role, &arguments(self.arity()), body)
    }

    fn forwarded(&self, role: &str, element: &Expr) -> TokenStream {
        if expression::is_none(element) {
            let null = quote!(0 as *const ::core::primitive::u8);
            self.entry(role, &[], write(&quote!(_), &null))
        } else if is_untyped_integer(element) {
            self.over_parameters(role, element, &widest_type(element))
        } else {
            self.over_parameters(role, &self.scope.forwarded(element), &quote!(_))
        }
    }

    /// Is never run. `keq_copy_N` points to a `u8` if that parameter is `Copy`, and else to a
    /// `bool`: a method of the type itself goes before a trait's, where its bounds hold.
    fn copies(&self) -> TokenStream {
        let (call, pointers) = (
            invocation(&self.callee, &self.types),
            arguments(self.arity()),
        );
        let answers = (0..self.arity()).map(|index| local(&format!("keq_copy_{index}")));
        let probes = quote! {
            struct KeqProbe<T> { parameter: *mut T }
            impl<T: ::core::marker::Copy> KeqProbe<T> {
                fn keq_answer(&self) -> *mut ::core::primitive::u8 { 0 as _ }
            }
            trait KeqMoved {
                fn keq_answer(&self) -> *mut ::core::primitive::bool { 0 as _ }
            }
            impl<T> KeqMoved for KeqProbe<T> {}
            #(let #answers = KeqProbe { parameter: #pointers }.keq_answer();)*
        };
        let unit = write(&quote!(_), &quote!(()));
        self.entry(
            "copies",
            &pointers,
            quote!(if false { #call; } #probes #unit),
        )
    }

    /// Is never run. Debug information only names what a `dyn Fn` takes, unless a variable has that.
    fn prototypes(&self, all: &[TokenStream]) -> TokenStream {
        let is_whole = |ty: &&TokenStream| {
            !ty.to_string()
                .split([' ', '(', ')', ',', '&', '[', ']'])
                .any(|it| it == "_")
        };
        let (all, name) = (all.iter().filter(is_whole), local("keq_prototype"));
        let unit = write(&quote!(_), &quote!(()));
        self.entry(
            "prototypes",
            &[],
            quote!(#(let #name = 0 as *mut #all;)* #unit),
        )
    }

    fn result_map(&self, map: &Expr) -> TokenStream {
        let ty = match expression::ungrouped(map) {
            Expr::Closure(closure) if is_untyped_integer(&closure.body) => {
                widest_type(&closure.body)
            }
            _ => quote!(_),
        };
        let returned = local(RETURNED);
        let evaluation = self.scope.evaluate(map, |map| {
            write(&ty, &quote!(keq_apply(::core::ptr::read(#returned), #map)))
        });
        let body = quote! {
            #[inline(always)]
            fn keq_apply<R, T>(result: R, map: impl ::core::ops::FnOnce(R) -> T) -> T {
                map(result)
            }
            #evaluation
        };
        self.over_result("returns", Some(map), &body)
    }

    fn output(&self, role: &str, output: &Output) -> TokenStream {
        let returned = local(RETURNED);
        let body = match &output.map {
            Some(map) => (self.scope).evaluate(map, |map| output.value(&returned, Some(map))),
            None => output.value(&returned, None),
        };
        self.over_result(role, output.map.as_ref(), &body)
    }

    /// Its arguments are the function's result and then, if `map` uses any, the function's own.
    fn over_result(&self, role: &str, map: Option<&Expr>, body: &TokenStream) -> TokenStream {
        let (returned, own) = (local(RETURNED), arguments(self.arity()));
        let call = invocation(&self.callee, &self.types);
        let body = quote!(if false { ::core::ptr::write(#returned, #call); } #body);
        if map.is_some_and(|map| self.scope.is_mentioned_in(map)) {
            return self.entry(role, &[vec![returned], own].concat(), body);
        }
        self.entry(role, &[returned], quote!(#(let #own = 0 as *mut _;)* #body))
    }

    fn address(&self, role: &str, global: &ExprPath) -> TokenStream {
        let place = self.scope.translate(&Expr::Path(global.clone()));
        let address = quote_spanned!(global.span()=> &raw const #place);
        self.entry(role, &[], write(&quote!(_), &address))
    }
}

/// A variable that the user's expressions cannot name.
pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

fn arguments(arity: usize) -> Vec<Ident> {
    (0..arity).map(argument).collect()
}

fn invocation(callee: &TokenStream, types: &[TokenStream]) -> TokenStream {
    let pointers = arguments(types.len());
    quote!(#callee(#(::core::ptr::read::<#types>(#pointers)),*))
}

/// Statements that store `value`, of type `ty`, as the entry's result.
fn write(ty: &TokenStream, value: &impl ToTokens) -> TokenStream {
    let (result, computed) = (local("keq_result"), local("keq_value"));
    quote! {
        let #computed: #ty = #value;
        ::core::ptr::write(#result, #computed);
    }
}
