//! Which of one package's types go with which C types: those that like-named functions have.

use std::collections::BTreeSet;
use std::sync::Arc;

use heck::ToSnakeCase;
use keq_claim::Both;
use keq_front_rust::Function;
use keq_ir::{Representation, Side, Type, TypeKind};

use super::names::{Index, RustName, plain};
use crate::inventory::Inventory;
use crate::types::{self, correspondences, declared};

/// Words in a destructor's name, the likeliest first.
const DESTRUCTORS: &str = "free destroy delete release deinit fini dispose cleanup del drop close";

/// A Rust type, and the C type that its functions' namesakes have in its place.
pub struct TypeMatch<'a> {
    pub types: Both<&'a Type>,
    /// One of those functions.
    pub rust: &'a Function,
    /// Its namesake, as an index into the inventory.
    pub c: usize,
    /// What the type would get. `None` if it has a representation, or none can be guessed.
    pub guess: Option<Arc<Representation>>,
    /// The paths of all those functions.
    voters: BTreeSet<String>,
    /// Whether more than the last words of names speaks for it.
    is_evident: bool,
}

/// The C types that the item's function takes or returns.
fn handled(inventory: &Inventory, c: usize) -> impl Iterator<Item = &Type> {
    let side = inventory.items[c].function.side.iter();
    let types = side.flat_map(|it| it.parameters.iter().map(|it| &it.ty).chain([&it.call.ty]));
    types.filter_map(|ty| declared(ty))
}

/// Each Rust type and each C type is in at most one.
pub fn matches<'a>(
    functions: &[&'a Function],
    inventory: &'a Inventory,
    index: &Index,
) -> Vec<TypeMatch<'a>> {
    let mut all = Vec::<TypeMatch>::new();
    for &rust in functions {
        let name = RustName::of(rust);
        let close = index.closest(&name).map_or(Vec::new(), |it| it.1);
        for &c in close.iter().chain(&index.by_last_words(&name)) {
            let item = &inventory.items[c];
            let (Ok(theirs), Ok(own)) = (&item.function.side, &rust.side) else {
                continue;
            };
            for types in correspondences(Both::new(theirs, own)) {
                let is_it = |it: &TypeMatch| {
                    it.types.candidate == types.candidate && it.is_for(types.reference)
                };
                let at = all.iter().position(is_it).unwrap_or_else(|| {
                    all.push(TypeMatch {
                        types,
                        rust,
                        c,
                        guess: None,
                        voters: BTreeSet::new(),
                        is_evident: false,
                    });
                    all.len() - 1
                });
                let stem = plain(
                    &item
                        .file()
                        .file_stem()
                        .unwrap_or_default()
                        .to_string_lossy(),
                );
                let [own, theirs] = [types.candidate, types.reference].map(|it| plain(&it.name));
                all[at].voters.insert(rust.path());
                all[at].is_evident |= close.contains(&c)
                    || theirs.contains(&own)
                    || own == stem
                    || name.module.is_some_and(|it| plain(it) == stem);
            }
        }
    }
    all.retain_mut(|it| {
        let is_represented = it.types.candidate.declaration.representation.is_some();
        let is_whole = types::binds_whole(it.types);
        let guess = types::guess(it.types).filter(|_| !is_represented);
        it.guess = guess.map(|(mut own, _)| {
            own.parts.retain(|_| !is_whole);
            Arc::new(own)
        });
        is_whole || (is_represented || it.guess.is_some()) && (it.is_evident || it.voters.len() > 1)
    });
    let rank = |it: &TypeMatch| (it.is_evident, it.voters.len());
    let is_best = Vec::from_iter(all.iter().enumerate().map(|(at, own)| {
        all.iter().enumerate().all(|(other_at, other)| {
            let is_rival =
                other.types.candidate == own.types.candidate || other.is_for(own.types.reference);
            other_at == at || !is_rival || rank(other) < rank(own)
        })
    }));
    let kept = all.into_iter().zip(is_best).filter(|it| it.1);
    kept.map(|it| it.0).collect()
}

impl TypeMatch<'_> {
    /// A typedef or a qualifier changes only a type's name.
    fn is_for(&self, reference: &Type) -> bool {
        self.types.reference.kind == reference.kind
    }

    /// Whether `rust` is a method of the type, and the item `c` takes or returns its C type.
    pub fn joins(&self, rust: &Function, inventory: &Inventory, c: usize) -> bool {
        rust.owner.as_ref() == Some(&self.types.candidate.name)
            && handled(inventory, c).any(|it| self.is_for(it))
    }

    /// The C function that frees one, among the items that are `free` of other partners.
    pub fn destructor(
        &self,
        inventory: &Inventory,
        is_free: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let items = &inventory.items;
        let takes_only_it = |&c: &usize| {
            let function = &items[c].function;
            function.side.as_ref().is_ok_and(|side| {
                let is_pointer = |ty: &Type| matches!(&ty.kind, TypeKind::Pointer(it) if self.is_for(&it.target));
                matches!(&side.parameters[..], [only] if is_pointer(&only.ty))
                    && side.call.ty.kind == TypeKind::Void
            }) && !function.is_static
                && items[c].unit == items[self.c].unit
        };
        let fitting = Vec::from_iter((0..items.len()).filter(takes_only_it));
        let has = |c: usize, word| {
            let name = items[c].function.name.to_snake_case();
            name.split('_').next_back() == Some(word) || name.split('_').next() == Some(word)
        };
        let mut words = DESTRUCTORS.split(' ');
        (words.find_map(|word| fitting.iter().copied().find(|&c| has(c, word))))
            .filter(|&c| is_free(c))
    }
}

/// Makes the sides what they would be once the types have their attributes.
pub fn apply(all: &[TypeMatch], sides: Both<&mut Side>) {
    let values = |side: &'_ mut Side, change: &dyn Fn(&mut Arc<Type>)| {
        (side.parameters.iter_mut().map(|it| &mut it.ty)).for_each(change);
        change(&mut side.call.ty);
    };
    for own in all {
        if let Some(guess) = own.guess.as_ref().filter(|it| !it.parts.is_empty()) {
            values(sides.candidate, &|ty| {
                types::represent(ty, own.types.candidate, guess)
            });
        }
    }
    let declared = sides.candidate.declared_types();
    let represented = declared
        .iter()
        .flat_map(|it| &it.declaration.representation);
    let counterparts = Vec::from_iter(represented.map(|it| Arc::new(types::counterpart(it))));
    if !counterparts.is_empty() {
        values(sides.reference, &|ty| types::answer(ty, &counterparts));
    }
}
