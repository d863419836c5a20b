//! Binding a type by what its user says of it.

use std::sync::Arc;

use keq_ir::{Counterpart, Field, Representation, Storage, Type, TypeKind, Variant, mask};

use crate::bind::counters::{attach, claim};
use crate::bind::link::{Count, Elements, Link, Measure, Member, Surplus, Tag, VariantLink};
use crate::bind::members::{are_namesakes, leftover, unify_fields, unify_member};
use crate::bind::owners::{Optional, store_of};
use crate::bind::store::{Home, List, OwnerLink, Store, Tenure};
use crate::bind::types::{as_field, with_data};
use crate::bind::unify::{Setting, Unbound, Unified, mismatch, unify};
use crate::bind::user_data::Holders;
use crate::bind::{RepresentedLink, Scalar};
use crate::both::Both;

/// The members of a struct of the reference's, as they are given their parts.
#[derive(Clone)]
struct Members {
    free: Vec<Field>,
    taken: Vec<Field>,
}

impl Members {
    fn of(ty: &Type) -> Self {
        let free = match &ty.kind {
            TypeKind::Struct { fields, .. } | TypeKind::Union { fields } => fields.clone(),
            _ => Vec::new(),
        };
        Self {
            free,
            taken: Vec::new(),
        }
    }

    /// The free member with this path. A struct that it lies in is replaced by its members, and a
    /// union by the one on the path.
    fn take(&mut self, path: &str) -> Option<Field> {
        loop {
            // An anonymous member goes by the name of its first.
            let inner = |field: &Field| {
                let inner = Self::of(&field.ty).free;
                let own = field.name.rsplit('.').next().unwrap_or_default();
                let outer = match inner.first().is_some_and(|first| first.name == own) {
                    true => field.name.strip_suffix(own).unwrap_or_default().to_owned(),
                    false => format!("{}.", field.name),
                };
                Vec::from_iter(inner.into_iter().map(|it| Field {
                    name: format!("{outer}{}", it.name),
                    bit_offset: field.bit_offset + it.bit_offset,
                    ..it
                }))
            };
            let leads = |field: &Field| {
                (path.strip_prefix(&field.name))
                    .is_some_and(|it| it.is_empty() || it.starts_with('.'))
            };
            let Some(index) = (self.free.iter()).position(|it| inner(it).iter().any(leads)) else {
                let index = self.free.iter().position(|it| it.name == path)?;
                self.taken.push(self.free.remove(index));
                return self.taken.last().cloned();
            };
            let mut parts = inner(&self.free[index]);
            if matches!(self.free[index].ty.kind, TypeKind::Union { .. }) {
                parts.retain(leads);
            }
            self.free.splice(index..=index, parts);
        }
    }

    fn require(&mut self, path: &str) -> Unified<Field> {
        let is_taken = self.taken.iter().any(|it| it.name == path);
        self.take(path).ok_or_else(|| match is_taken {
            true => format!("`{path}` is given two parts").into(),
            false => format!("the reference has no member `{path}`").into(),
        })
    }

    fn namesake(&mut self, own: &Field) -> Option<Field> {
        let alike = self.free.iter().filter(|it| are_namesakes(it, own));
        let name = alike.min_by_key(|it| it.name != own.name);
        self.take(&name.map_or(&own.name, |it| &it.name).clone())
    }

    /// The position of a member that is a pointer.
    fn pointer(&mut self, path: &str) -> Unified<u64> {
        let field = self.require(path)?;
        let is_pointer = matches!(field.ty.kind, TypeKind::Pointer(_));
        (is_pointer.then_some(field.bit_offset))
            .ok_or_else(|| format!("`{path}` is no pointer").into())
    }
}

struct Binder<'b> {
    types: Both<&'b Type>,
    own: &'b Representation,
    theirs: &'b Counterpart,
    setting: Setting,
}

/// `None` if the candidate's type does not say how it stands for this one.
pub(super) fn unify_represented(types: Both<&Type>, setting: Setting) -> Option<Unified> {
    let own = types.candidate.declaration.representation.as_ref()?;
    let mut counterparts = types.reference.declaration.counterparts.iter();
    let Some(theirs) = counterparts.find(|it| it.id == own.id) else {
        let is_other = matches!(types.reference.kind, TypeKind::Struct { .. })
            && types.reference.declaration.representation.is_none();
        let names = types.map(|ty| &ty.name);
        let why = format!(
            "`{}` represents `{}`, and not `{}`",
            names.candidate, own.reference, names.reference
        );
        return is_other.then(|| Err(why.into()));
    };
    let binder = Binder {
        types,
        own,
        theirs,
        setting,
    };
    let place = format!("in `{}`, ", types.candidate.name);
    Some(binder.whole().map_err(|why| why.after(&place)))
}

impl Binder<'_> {
    fn whole(&self) -> Unified {
        let mut members = Members::of(self.types.reference);
        let mut surplus = Vec::new();
        for path in &self.own.ignored {
            let field = members.require(path)?;
            let bits = field.bit_width.map_or(field.ty.size * 8, u64::from);
            surplus.push(Member::surplus(&field, Surplus::Ignored(bits)));
        }
        for (path, expression) in &self.own.derived {
            let field = members.require(path)?;
            let scalars =
                Scalar::of(&field.ty, field.bit_width).zip(Scalar::of(&expression.ty, None));
            let Some((reference, candidate)) = scalars else {
                return Err(format!("`{path}` and what it follows from must be numbers").into());
            };
            unify(Both::new(&field.ty, &expression.ty), Setting::Value)?;
            let derived = Surplus::Derived {
                scalars: Both::new(reference, candidate),
                expression: expression.clone(),
                owner: Arc::new(self.types.candidate.clone()),
            };
            surplus.push(Member::surplus(&field, derived));
        }
        let mut all = match &self.types.candidate.kind {
            TypeKind::Struct { fields, .. } => {
                let mut all = self.fields(fields, "", &mut members)?;
                all.extend(
                    with_data(&members.free)
                        .into_iter()
                        .map(|it| leftover(it, fields)),
                );
                all
            }
            _ => vec![Member::whole(self.variants(members)?)],
        };
        all.append(&mut surplus);
        let link = Link::Record(all);
        if self.setting != Setting::BehindPointer {
            link.require_whole()?;
        }
        Ok(Link::Represented(Box::new(RepresentedLink {
            link,
            types: self.types.map(|ty| Arc::new(ty.clone())),
            invariants: Both::new(&self.theirs.invariant, &self.own.invariant).map(Clone::clone),
        })))
    }

    fn constant(&self, text: &str, width: u32) -> Unified<u128> {
        let mut constants = self.theirs.constants.iter();
        let found = constants.find(|(own, _)| own == text);
        let (_, value) = found.ok_or_else(|| format!("`{text}` is no constant"))?;
        let bits = value.cast_unsigned() & mask(width);
        let fits = bits == value.cast_unsigned() || keq_ir::signed(bits, width) == *value;
        (fits.then_some(bits)).ok_or_else(|| format!("`{text}` does not fit {width} bits").into())
    }

    fn variants(&self, mut members: Members) -> Unified {
        let (own_tag, variants) = match &self.types.candidate.kind {
            TypeKind::Variants {
                tag_offset,
                tag_size,
                variants,
            } => ((*tag_offset, *tag_size), variants.clone()),
            TypeKind::Enum { values, .. } => {
                let size = self.types.candidate.size;
                let variant = |(name, value): &(String, i128)| Variant {
                    name: name.clone(),
                    tag: Some(value.cast_unsigned() & mask(size as u32 * 8)),
                    fields: Vec::new(),
                };
                ((0, size), values.iter().map(variant).collect())
            }
            _ => return mismatch(self.types),
        };
        let (at, scalar) = match &self.own.tag {
            Some(path) => {
                let field = members.require(path)?;
                (field.bit_offset, Scalar::of(&field.ty, field.bit_width))
            }
            None => (0, Scalar::of(self.types.reference, None)),
        };
        let width = (scalar.map(|it| it.width))
            .ok_or_else(|| "`tag` must name the member that says which variant it is".to_owned())?;
        let (mut links, mut unused) = (Vec::<VariantLink>::new(), members.free.clone());
        for variant in &variants {
            let (name, storage) = (&variant.name, self.own.part(&variant.name));
            let text = storage.and_then(|it| it.tag.as_ref());
            let tag =
                self.constant(text.ok_or_else(|| format!("`{name}` has no `tag`"))?, width)?;
            if let Some(other) = links.iter().find(|it| it.tags.reference == Some(tag)) {
                return Err(format!("`{}` and `{name}` have the same tag", other.name).into());
            }
            let mut members = members.clone();
            let bound = self.variant(variant, storage, &mut members);
            let link = Link::Record(bound.map_err(|why| why.after(&format!("for `{name}`, ")))?);
            link.require_whole()?;
            unused.retain(|field| members.free.contains(field));
            links.push(VariantLink {
                name: name.clone(),
                tags: Both::new(Some(tag), variant.tag),
                link,
            });
        }
        if let Some(field) = with_data(&unused).first() {
            return Err(format!("no variant has a part for `{}`", field.name).into());
        }
        let own = Tag {
            at: own_tag.0 * 8,
            width: own_tag.1 as u32 * 8,
        };
        Ok(Link::Variants {
            tags: Both::new(Tag { at, width }, own),
            variants: links,
        })
    }

    fn variant(
        &self,
        variant: &Variant,
        storage: Option<&Storage>,
        members: &mut Members,
    ) -> Unified<Vec<Member>> {
        let prefix = format!("{}.", variant.name);
        let Some((storage, path)) = storage.and_then(|it| Some((it, it.member.as_ref()?))) else {
            return self.fields(&variant.fields, &prefix, members);
        };
        if let [only] = with_data(&variant.fields)[..]
            && let Ok(bound) = self.bind(&[(only, Some(storage))], &mut members.clone())
        {
            members.require(path)?;
            return Ok(bound);
        }
        let holder = members.require(path)?;
        let mut inner = Members::of(&holder.ty);
        let is_numbered = variant
            .fields
            .iter()
            .all(|it| it.name.parse::<usize>().is_ok());
        let mut bound = match is_numbered {
            true => {
                let theirs = std::mem::take(&mut inner.free);
                unify_fields(Both::new(&theirs, &variant.fields), true, self.setting)?
            }
            false => self.fields(&variant.fields, &prefix, &mut inner)?,
        };
        bound.extend(
            with_data(&inner.free)
                .into_iter()
                .map(|it| leftover(it, &variant.fields)),
        );
        if bound.iter().any(|it| it.link.has_computed_count()) {
            return Err("a count within a variant must be a member"
                .to_owned()
                .into());
        }
        bound
            .iter_mut()
            .for_each(|it| it.at.reference += holder.bit_offset);
        Ok(bound)
    }

    fn fields(
        &self,
        fields: &[Field],
        prefix: &str,
        members: &mut Members,
    ) -> Unified<Vec<Member>> {
        let options = |field: &Field| self.own.part(&format!("{prefix}{}", field.name));
        let mut parts = Vec::from_iter(with_data(fields).into_iter().map(|it| (it, options(it))));
        parts.retain(|(_, storage)| !storage.is_some_and(|it| it.is_skipped));
        self.bind(&parts, members)
    }

    /// What the user names is taken first, then namesakes, and then lengths by their names.
    fn bind(
        &self,
        parts: &[(&Field, Option<&Storage>)],
        members: &mut Members,
    ) -> Unified<Vec<Member>> {
        let plain = Storage::default();
        let parts = Vec::from_iter(parts.iter().map(|&(own, it)| (own, it.unwrap_or(&plain))));
        let named = parts
            .iter()
            .map(|(_, it)| it.member.as_ref().map(|it| members.require(it)));
        let mut partners: Vec<Option<Field>> =
            named.map(Option::transpose).collect::<Unified<_>>()?;
        for ((own, _), partner) in parts.iter().zip(&mut partners) {
            *partner = partner.take().or_else(|| members.namesake(own));
        }
        let (mut bound, mut pairs, mut stated) = (Vec::new(), Vec::new(), Vec::new());
        let mut unbound = Vec::new();
        for (&(own, storage), partner) in parts.iter().zip(&partners) {
            let Some(partner) = partner else {
                let why = format!("no field matches `{}`", own.name);
                unbound.push(Member::unbound(Both::new(None, Some(own)), why.into()));
                continue;
            };
            let pair = Both::new(partner, own);
            let place = format!("for `{}`, ", own.name);
            match self.member(pair, storage, members) {
                Err(why) if *storage == plain => unbound.push(Member::unbound(pair.map(Some), why)),
                member => {
                    bound.push((member.map_err(|why| why.after(&place))?, storage));
                    pairs.push(pair);
                    let has_length = storage.length.is_some() || storage.end.is_some();
                    stated.push([
                        has_length,
                        storage.capacity.is_some() || storage.next.is_some(),
                    ]);
                }
            }
        }
        let free = members.free.clone();
        let mut spare = Vec::from_iter(&free);
        let all = Vec::from_iter(free.iter().chain(&members.taken));
        let holders = Holders::find(&pairs, &all, &spare);
        spare.retain(|field| !holders.contains(field));
        let counters = claim(&pairs, &stated, &mut spare)?;
        members.free.retain(|field| spare.contains(&field));
        for ((member, storage), counters) in bound.iter_mut().zip(counters) {
            counters.attach(member)?;
            if let Some(owner) = member.link.field_owner_mut() {
                let store = &mut owner.stores.reference;
                store.has_nul |= storage.has_nul;
                check(store, owner.elements.strides.reference)
                    .map_err(|why| format!("for `{}`, {why}", member.name))?;
            }
        }
        let mut all = bound.into_iter().map(|it| it.0).chain(unbound).collect();
        holders.attach(&mut all);
        Ok(all)
    }

    fn member(
        &self,
        pair: Both<&Field>,
        storage: &Storage,
        members: &mut Members,
    ) -> Unified<Member> {
        let types = pair.map(|field| &*field.ty);
        if let Some(text) = &storage.none {
            let scalar = Scalar::of(types.reference, pair.reference.bit_width);
            let Some((own, scalar)) = Optional::of(types.candidate).zip(scalar) else {
                return Err("`none` is for an `Option` against a number"
                    .to_owned()
                    .into());
            };
            let payload = Field {
                ty: own.payload.clone(),
                ..pair.candidate.clone()
            };
            let mut member = unify_member(Both::new(pair.reference, &payload), self.setting)?;
            let tag = Tag {
                at: 0,
                width: scalar.width,
            };
            member.link = own.against(tag, self.constant(text, tag.width)?, member.link);
            return Ok(member);
        }
        let mut member = match &storage.next {
            Some(next) => Member::of(pair, self.list(pair, next, storage, members)?),
            None => unify_member(pair, self.setting)?,
        };
        let origin = pair.reference.bit_offset.cast_signed();
        let counts = [
            (Measure::Length, &storage.length),
            (Measure::Capacity, &storage.capacity),
        ];
        for (measure, text) in counts {
            let Some(text) = text else { continue };
            let shared = members.taken.iter().find(|it| it.name == *text).cloned();
            if let Some(field) = members.take(text) {
                attach(&mut member, measure, &field, false)?;
                continue;
            }
            let count = match (
                shared,
                self.theirs.counts.iter().find(|it| it.text == *text),
            ) {
                (Some(field), _) => Count::Shared {
                    at: field.bit_offset.cast_signed() - origin,
                    scalar: integer(&field)?,
                },
                (None, Some(expression)) => Count::Computed {
                    at: -origin,
                    ty: Arc::new(self.types.reference.clone()),
                    expression: expression.clone(),
                },
                (None, None) => return Err(format!("the reference has no member `{text}`").into()),
            };
            sequence(&mut member)?.set(measure, count);
        }
        if let Some(path) = &storage.end {
            let at = members.pointer(path)?.cast_signed() - origin;
            sequence(&mut member)?.set(Measure::Length, Count::End { at });
        }
        if let Some(path) = &storage.start {
            let field = members.require(path)?;
            sequence(&mut member)?.start = Count::Stored {
                at: field.bit_offset.cast_signed() - origin,
                scalar: integer(&field)?,
            };
        }
        if storage.has_nul {
            sequence(&mut member)?;
        }
        Ok(member)
    }

    fn list(
        &self,
        pair: Both<&Field>,
        next: &str,
        storage: &Storage,
        members: &mut Members,
    ) -> Unified {
        let types = pair.map(|field| &*field.ty);
        let own = store_of(types.candidate)
            .filter(|(store, _)| matches!(store.length, Count::Stored { .. }) && !store.has_nul);
        let (TypeKind::Pointer(head), Some((own, element))) = (&types.reference.kind, own) else {
            return Err("`next` is for a sequence against a pointer to a node"
                .to_owned()
                .into());
        };
        let mut node = Members::of(&head.target.unfolded().unwrap_or(Type::clone(&head.target)));
        let origin = pair.reference.bit_offset.cast_signed();
        let last = storage.last.as_ref().map(|path| members.pointer(path));
        let list = List {
            next_at: node.pointer(next)?,
            previous_at: (storage.previous.as_ref().map(|path| node.pointer(path))).transpose()?,
            last_at: last.transpose()?.map(|at| at.cast_signed() - origin),
            is_reversed: storage.is_reversed,
        };
        let link = match &storage.item {
            Some(path) => {
                let (item, whole) = (node.require(path)?, as_field(element));
                let mut all = vec![unify_member(
                    Both::new(&item, &whole),
                    Setting::BehindPointer,
                )?];
                all.extend(
                    with_data(&node.free)
                        .into_iter()
                        .map(|it| leftover(it, &[])),
                );
                Link::Record(all)
            }
            None => {
                let kind = TypeKind::Struct {
                    fields: node.free,
                    by_position: false,
                };
                let rest = Type {
                    kind,
                    ..Type::clone(&head.target)
                };
                unify(Both::new(&rest, element), Setting::BehindPointer)?
            }
        };
        link.require_whole()?;
        let types = Both::new(&head.target, element).map(Arc::clone);
        let strides = types.as_ref().map(|ty| ty.size);
        Ok(Link::Owner(Box::new(OwnerLink {
            stores: Both::new(Store::new(Home::List(Box::new(list)), Count::Unknown), own),
            elements: Elements { strides, link },
            types,
            is_single: false,
            is_text: false,
            is_result: false,
            counters: Vec::new(),
        })))
    }
}

fn integer(field: &Field) -> Unified<Scalar> {
    let scalar = Scalar::of(&field.ty, field.bit_width).filter(Scalar::is_integer);
    scalar.ok_or_else(|| format!("`{}` is no integer", field.name).into())
}

/// The reference's store for a member that must be a sequence which the candidate owns.
fn sequence(member: &mut Member) -> Unified<&mut Store> {
    let owner = member.link.field_owner_mut().filter(|it| !it.is_single);
    let why = "these options are for a `Vec`, a `VecDeque`, a `String` or a boxed slice";
    (owner.map(|it| &mut it.stores.reference)).ok_or_else(|| Unbound::from(why.to_owned()))
}

/// Refuses options that do not go together.
fn check(store: &Store, stride: u64) -> Result<(), &'static str> {
    let (is_ring, is_list) = (
        store.start != Count::Unknown,
        matches!(store.home, Home::List(_)),
    );
    let is_block = matches!(
        store.home,
        Home::Block {
            tenure: Tenure::Loose { .. },
            ..
        }
    );
    let has_end = matches!(store.length, Count::End { .. });
    if store.has_nul && (stride != 1 || is_ring || is_list) {
        Err("`nul` is for bytes that lie in a row")
    } else if is_ring && (is_list || store.length == Count::Unknown) {
        Err("a ring needs a length, and is no list")
    } else if is_ring && is_block && store.capacity == Count::Unknown {
        Err("a ring needs a capacity")
    } else if has_end && (is_ring || !is_block) {
        Err("`end` is for a block whose elements lie in a row")
    } else if is_list && store.capacity != Count::Unknown {
        Err("a list has no capacity")
    } else {
        Ok(())
    }
}
