//! What the sides own. It is compared by following both from the roots, wherever they have moved it.

use keq_explore::{ObjectId, Origin, Provenance, Value};
use keq_terms::Term;

use crate::Role;
use crate::bind::{Count, Elements, Home, Link, OwnerLink, Scalar, Tenure, has_pointers};
use crate::both::Both;
use crate::compare::pointer::in_words;
use crate::compare::{Compared, Comparer, Shown};
use crate::contained::{Contained, Pointee};
use crate::name::Name;

/// No more blocks than this are followed from one pair of outcomes, unless they are constants.
const MOST_BLOCKS: usize = 2000;

/// Where a comparison is, and what it has passed.
#[derive(Default)]
pub(crate) struct Walk {
    /// One bit that holds wherever the comparison counts, if more does than is assumed of the inputs.
    pub premise: Option<Term>,
    /// The blocks that each side was seen to own, each with when it does.
    pub claims: Vec<(Role, Term, ObjectId)>,
    /// The blocks that the values in hand are in.
    pub holders: Both<Option<Provenance>>,
    /// Set to note where this link occurs.
    pub edge: Option<Link>,
    pub edges: Vec<super::Edge>,
    /// How many blocks lie in the contexts between the root and here, beyond one for each.
    pub hidden: Vec<Term>,
    /// The blocks that hold the same elements in a row, each pair with when they do.
    pub blocks: Vec<(Term, Both<ObjectId>, Elements)>,
    followed: usize,
    /// How many blocks lie between the root and here.
    pub depth: usize,
    /// The values in hand lie where the inputs had them, in memory that was borrowed.
    pub is_in_place: bool,
    /// Neither side has changed any input, and the values in hand are inputs.
    pub is_unchanged: bool,
    /// A callback may write the values in hand, so where the reference has none yet, any will do.
    pub is_to_be_filled: bool,
}

impl Comparer<'_, '_> {
    pub(super) fn owner(&mut self, link: &OwnerLink, compared: Compared) {
        let (context, world, terms) = (self.context, &self.context.world, self.context.world.terms);
        if world.is_false(compared.guard) || !self.may_follow(compared) {
            return;
        }
        let stores = Both::from_fn(|role| {
            let store = (&link.stores[role], link.elements.strides[role]);
            context.contained(
                role,
                store,
                self.memory[role],
                compared.places[role],
                compared.guard,
            )
        });
        for role in Role::BOTH {
            self.doubt(
                compared,
                stores[role].is_unknown,
                "has a count that was not followed to its end",
            );
            self.breaks(
                role,
                compared,
                stores[role].is_broken,
                "without a valid length",
            );
        }
        let length = stores.candidate.length.unwrap_or(world.word(1));
        if let Some(theirs) = stores.reference.length {
            let name = Name::Field(&compared.name, "len()");
            let shown = |count| Shown::Scalar(Scalar::length(), Value::number(count));
            let differs = terms.not(terms.equal(theirs, length));
            self.differ(Compared { name, ..compared }, differs, || {
                Both::new(theirs, length).map(shown)
            });
        }
        self.holds(link, Role::Candidate, &stores.candidate, length, compared);
        let was_in_place = std::mem::take(&mut self.found.walk.is_in_place);
        self.found.walk.depth += 1;
        if let Home::List(list) = &link.stores.reference.home {
            self.list(link, list, &stores, length, compared);
        } else {
            self.holds(link, Role::Reference, &stores.reference, length, compared);
            let compared = self.within_frontier(link, &stores, length, compared);
            let outer = self.found.walk.holders;
            for role in Role::BOTH {
                if matches!(link.stores[role].home, Home::Block { .. }) {
                    self.found.walk.holders[role] = Some(stores[role].memory.address.provenance);
                }
            }
            self.owned_elements(link, &stores, length, compared);
            self.found.walk.holders = outer;
        }
        self.found.walk.depth -= 1;
        self.found.walk.is_in_place = was_in_place;
    }

    /// A chain with more blocks than the memory has runs in a circle.
    pub(super) fn may_follow(&mut self, compared: Compared) -> bool {
        let walk = &mut self.found.walk;
        walk.followed += 1;
        let is_far = walk.depth > 2 * self.memory.candidate.iter().count()
            || walk.followed > MOST_BLOCKS && !self.is_concrete;
        if is_far {
            let always = self.context.world.terms.truth(true);
            self.doubt(
                compared,
                always,
                "lies too far from any argument to be compared",
            );
        }
        let is_settled = self.is_concrete && !self.found.mismatches.is_empty();
        !(is_far || is_settled)
    }

    /// On these inputs one side's value is none of its type, as the phrase says.
    pub(super) fn breaks(&mut self, role: Role, compared: Compared, when: Term, how: &str) {
        self.differ(compared, when, || match role {
            Role::Reference => in_words(how, "valid"),
            Role::Candidate => in_words("valid", how),
        });
    }

    /// The side has memory for so many elements, and for as many as it says it has room for.
    fn holds(
        &mut self,
        link: &OwnerLink,
        role: Role,
        own: &Contained,
        length: Term,
        compared: Compared,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let (store, stride) = (&link.stores[role], link.elements.strides[role]);
        let needed = terms.add(length, world.word(store.has_nul.into()));
        let held = own.capacity.filter(|_| stride > 0).unwrap_or(needed);
        self.breaks(
            role,
            compared,
            terms.less(held, needed),
            "longer than its capacity",
        );
        let Pointee {
            object, address, ..
        } = &own.memory;
        let bytes = terms.mul(held, world.word(stride));
        let (room, is_empty) = match store.home {
            Home::Inline(Some(room)) => (world.word(room * stride), terms.truth(false)),
            Home::Block { tenure, .. } => {
                let needs_none = match tenure {
                    Tenure::Loose { may_be_null } => {
                        terms.and(terms.truth(may_be_null), own.memory.is_null)
                    }
                    Tenure::Sized | Tenure::Borrowed => terms.truth(true),
                };
                let is_empty = terms.and(
                    needs_none,
                    terms.or(world.is_zero(held), terms.truth(stride == 0)),
                );
                let is_lost = terms.not(terms.or(object.is_live, is_empty));
                self.breaks(
                    role,
                    compared,
                    terms.and(is_lost, own.memory.is_null),
                    "null",
                );
                self.breaks(role, compared, is_lost, "dangling");
                self.claim(
                    link,
                    (role, tenure),
                    &own.memory,
                    compared.when(terms, terms.not(is_empty)),
                );
                // An input's empty block is no allocation, but goes with its owner all the same.
                let is_void = terms.all([compared.guard, is_empty, world.is_zero(object.size)]);
                let voids = own
                    .memory
                    .targets
                    .iter()
                    .filter(|it| world.is_on_heap(it.1));
                let voids = voids.map(|&(guard, id)| (role, terms.and(is_void, guard), id));
                (self.found.walk.claims).extend(voids.filter(|it| !world.is_false(it.1)));
                (terms.sub(object.size, address.bits), is_empty)
            }
            _ => (object.size, terms.truth(false)),
        };
        let fits = terms.all([
            terms.less_or_equal(address.bits, object.size),
            terms.less_or_equal(held, world.word(u64::MAX / stride.max(1))),
            terms.less_or_equal(bytes, room),
        ]);
        let compared = compared.when(terms, terms.not(is_empty));
        self.breaks(role, compared, terms.not(fits), "too short");
        let has_more = terms.less(bytes, room);
        match store.home {
            // Nothing else says how many elements there are.
            _ if store.length == Count::Unknown && !store.has_nul && !link.is_result => {
                self.breaks(role, compared, has_more, "too long");
            }
            Home::Block {
                tenure: Tenure::Sized,
                ..
            } if role == Role::Candidate => {
                self.doubt(
                    compared,
                    has_more,
                    "has a larger block than its capacity says",
                );
            }
            Home::Block { .. } if link.is_result && !store.has_nul && role == Role::Reference => {
                let next = own
                    .memory
                    .place()
                    .element(world, held, stride)
                    .read(world, 8);
                let is_set = terms.not(terms.equal(world.gaps(next), terms.constant(0xff, 8)));
                let is_counted = matches!(store.length, Count::Stored { .. });
                let goes_on = terms.all([has_more, is_set, terms.truth(!is_counted)]);
                self.doubt(compared, goes_on, "points to more memory in the reference");
            }
            _ => {}
        }
    }

    /// The side can free the block, and nothing else that is compared owns it.
    pub(super) fn claim(
        &mut self,
        link: &OwnerLink,
        (role, tenure): (Role, Tenure),
        block: &Pointee,
        compared: Compared,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        for &(guard, id) in &block.targets {
            let compared = compared.when(terms, guard);
            let is_given = matches!(world.origin(id), Origin::Given { .. });
            let always = terms.truth(true);
            if world.is_constant(id) || is_given && link.is_text && link.is_result {
                let is_lent =
                    tenure == Tenure::Borrowed || link.is_result && role == Role::Reference;
                self.doubt(
                    compared,
                    terms.truth(!is_lent),
                    "owns a constant, which cannot be freed",
                );
                if !world.is_on_heap(id) {
                    continue;
                }
            }
            match tenure {
                Tenure::Borrowed
                    if link.is_result
                        && (is_given && !link.is_text || !is_given && !world.is_on_heap(id)) =>
                {
                    self.doubt(
                        compared,
                        always,
                        "is a copy of what the reference points to",
                    );
                }
                Tenure::Borrowed => {}
                _ if !world.is_on_heap(id) && link.is_result => {
                    self.doubt(
                        compared,
                        always,
                        "is a copy of what the reference points to",
                    );
                }
                _ if !world.is_on_heap(id) => {
                    self.breaks(role, compared, always, "not on the heap")
                }
                _ => {
                    let is_inside = terms.not(world.is_zero(block.address.bits));
                    self.doubt(compared, is_inside, "points into the midst of a block");
                    let claims = self.found.walk.claims.iter();
                    let earlier = claims
                        .filter(|it| (it.0, it.2) == (role, id))
                        .map(|it| it.1);
                    self.breaks(
                        role,
                        compared,
                        terms.any(earlier),
                        "owned by something else too",
                    );
                    self.found.walk.claims.push((role, compared.guard, id));
                    let is_lent =
                        |role: Role| self.memory[role].loans().any(|it| world.is_on_heap(it.0));
                    let is_shared = role == Role::Reference
                        && self.memory[role].loan(id).is_some()
                        && !is_lent(Role::Candidate);
                    self.doubt(
                        compared,
                        terms.truth(is_shared),
                        "owns memory that the reference shares",
                    );
                }
            }
        }
    }

    fn owned_elements(
        &mut self,
        link: &OwnerLink,
        stores: &Both<Contained>,
        length: Term,
        compared: Compared,
    ) {
        let (world, terms) = (&self.context.world, self.context.world.terms);
        let mut is_lent = terms.truth(false);
        if Role::BOTH.iter().all(|&role| stores[role].start.is_none()) {
            for &(first, reference) in &stores.reference.memory.targets {
                for &(second, candidate) in &stores.candidate.memory.targets {
                    let (ids, guard) = (Both::new(reference, candidate), terms.and(first, second));
                    let when = terms.and(compared.guard, guard);
                    (self.found.walk.blocks).push((when, ids, link.elements.clone()));
                    if ids.is_same() && self.harness.lent.contains(&candidate) {
                        is_lent = terms.or(is_lent, guard);
                    }
                }
            }
        }
        // Where either has no memory, there are no elements or they differ already.
        let is_held = |role: Role| match link.stores[role].home {
            Home::Block { .. } => {
                let is_whole = |id| {
                    !world.is_frontier(id)
                        && self.memory[role]
                            .get(world, id)
                            .is_ok_and(|it| it.is_some())
                };
                stores[role].memory.leads_to(world, is_whole)
            }
            _ => terms.truth(true),
        };
        let (has_theirs, has_own) = (is_held(Role::Reference), is_held(Role::Candidate));
        let string = Compared {
            places: stores.as_ref().map(|it| it.memory.place()),
            ..compared.when(terms, has_theirs)
        };
        let compared = compared.when(terms, terms.all([has_theirs, has_own, terms.not(is_lent)]));
        let indices = match world.is_false(compared.guard) {
            true => Vec::new(),
            false => self.indices(length, compared.name),
        };
        for (number, index) in indices {
            if self.is_concrete && !self.found.mismatches.is_empty() {
                return;
            }
            let element = Compared {
                places: Both::from_fn(|role| {
                    stores[role].element(world, index, link.elements.strides[role])
                }),
                name: match link.is_single {
                    true => compared.name,
                    false => Name::Element(&compared.name, number),
                },
                ..compared.when(terms, terms.less(index, length))
            };
            if number.is_none() && has_pointers(&link.types.candidate) && link.elements.link.owns()
            {
                // As inputs they correspond.
                let is_changed = terms.truth(!self.found.walk.is_unchanged);
                return self.doubt(element, is_changed, "is one of any number of owners");
            }
            self.value(&link.elements.link, element);
            if link.is_text && link.stores.reference.ends_at_nul() {
                let is_nul = world.is_zero(element.places.reference.number(world, 8));
                let string = Compared {
                    name: compared.name,
                    ..element
                };
                self.differ(string, is_nul, || in_words("shorter", "longer"));
            }
        }
        if link.stores.reference.has_nul {
            self.terminator(string, length);
        }
    }
}

impl Link {
    /// Whether the value may own a block.
    pub fn owns(&self) -> bool {
        self.any(|link| matches!(link, Self::Owner(_) | Self::Recursive(_)))
    }
}
