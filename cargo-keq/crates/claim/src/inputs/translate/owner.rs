//! Giving the reference its own store of what the candidate owns.

use keq_explore::{Contents, Object, ObjectId, World};
use keq_ir::{POINTER_BITS, Type};
use keq_solver::Answer;
use keq_terms::{Reading, Term};

use crate::Role;
use crate::bind::{Count, Home, OwnerLink, Tenure, has_pointers};
use crate::inputs::translate::{Source, Translated, Translator};
use crate::inputs::{Block, Copied, Mirror, Region, Text};
use crate::name::Name;
use crate::place::{Place, write_bits};
use crate::row::{Freedom, Row};

/// The candidate's elements, in a row.
pub(super) struct Owned {
    pub object: Object,
    offset: Term,
    /// Without a NUL.
    pub length: Term,
    /// The region that it is, if the candidate owns a block.
    pub region: Option<usize>,
}

impl Owned {
    /// One that starts with them.
    pub fn in_an_object(&self, world: &World) -> Object {
        if world.as_word(self.offset) == Some(0) {
            return self.object.clone();
        }
        let (mut contents, size) = (
            Contents::uninitialised(),
            world.terms.sub(self.object.size, self.offset),
        );
        contents.copy(
            world,
            world.word(0),
            &self.object.contents,
            self.offset,
            size,
        );
        Object::new(world, size, contents)
    }

    pub fn place(&self) -> Place<'_> {
        Place {
            object: &self.object,
            offset: self.offset,
            bit: 0,
        }
    }
}

impl<'t> Translator<'t, '_> {
    pub(super) fn owner(
        &mut self,
        link: &OwnerLink,
        from: Source,
        into: &mut Contents,
        bit: u64,
    ) -> Translated {
        let (world, terms) = (self.world, self.world.terms);
        let Some(row) = self.row(link, from)? else {
            return Ok(());
        };
        let (store, stride) = (&link.stores.reference, link.elements.strides.reference);
        let is_stub = |it: &&Region| {
            world
                .stub_type(it.object, Role::Candidate.program())
                .is_some()
        };
        if let Some(region) = self.region_of(&row).filter(is_stub) {
            crate::stub::seal(world, region.object, Role::Reference, &link.types.reference);
        }
        if let (true, Some(region)) = (link.keeps_bytes(), self.region_of(&row)) {
            self.share(region.object);
            return self.copy_counts(link, from, into, bit);
        } else if let Home::List(list) = &store.home {
            self.list(link, list, &row, from, (into, bit))?;
            self.record(&store.length, row.length, from, (into, bit));
            return Ok(());
        }
        let (elements, has_nul) = self.owned_elements(link, &row, from)?;
        let mut spare = world.word(0);
        if store.capacity != Count::Unknown {
            let name = format!("{}.spare_capacity() in the reference", from.name);
            spare = self.case.spare(world, &name, stride);
            self.slack.push(spare);
        }
        let open = Freedom {
            spare,
            start: self.any_start(&store.start, &row, from),
            prefers_null: self.choice(from.name),
            rest: match store.home {
                Home::Inline(_) => self.any_bytes(&format!("what follows {}", from.name)),
                _ => Contents::uninitialised(),
            },
        };
        let theirs = Row {
            elements: &elements,
            stride,
            length: row.length,
            has_nul,
        };
        let id = self.block_id(link, &row, from);
        let assumed = store.assume(world, theirs, open, id, (into, bit));
        self.facts.push(world.implies(from.guard, assumed.fits));
        let unwritten = assumed.unwritten.into_iter();
        (self.pending).extend(unwritten.map(|(count, number)| (count, bit, number, from.guard)));
        let object = assumed.object;
        match store.home {
            Home::Block { .. } => {
                self.memory.insert(world, id, object);
                self.note_block(link, &row, id, terms.not(assumed.is_null), from);
            }
            Home::Inline(None) => {
                self.open_end = Some((row.length, object.size, object.terminator));
                *into = object.contents;
            }
            _ => {}
        }
        Ok(())
    }

    pub(super) fn region_of(&self, row: &Owned) -> Option<&'t Region> {
        Some(&self.regions[row.region?])
    }

    /// `None` if no input has the value.
    fn row(&mut self, link: &OwnerLink, from: Source) -> Translated<Option<Owned>> {
        let (world, terms, store) = (self.world, self.world.terms, &link.stores.candidate);
        let kept = (store, link.elements.strides.candidate);
        let own =
            (self.context).contained(Role::Candidate, kept, self.source, from.place, from.guard);
        if !matches!(
            store.home,
            Home::Block {
                tenure: Tenure::Sized,
                ..
            }
        ) {
            return Ok(Some(Owned {
                offset: own.memory.address.bits,
                object: own.memory.object,
                length: own.length.unwrap_or(world.word(1)),
                region: None,
            }));
        }
        // Variants keep their blocks in the same bytes.
        let mut targets = own.memory.targets;
        let is_plain = targets.len() == 1;
        let is_owned = |id| move |it: &Region| it.object == id && it.owned.is_some();
        targets.retain(|it| {
            let answer = || world.decide(&[self.assumed, from.guard, it.0]);
            is_plain || !matches!(answer(), Answer::Unsatisfiable)
        });
        let index = match targets[..] {
            [(_, id)] => self.regions.iter().position(is_owned(id)),
            [] if !is_plain => return Ok(None),
            _ if world.is_false(from.guard) => return Ok(None),
            _ => None,
        };
        let index =
            index.ok_or_else(|| format!("`{}` owns memory that is no argument's", from.name))?;
        if self.given_away.contains(&index) {
            return Err(format!("`{}` is passed twice", from.name));
        }
        self.given_away.push(index);
        let region = &self.regions[index];
        let elements = region
            .owned
            .as_ref()
            .expect("it was chosen so")
            .elements
            .clone();
        let size = terms.mul(region.count, world.word(region.element.size));
        Ok(Some(Owned {
            object: Object::new(world, size, elements),
            offset: world.word(0),
            length: terms.sub(region.count, world.word(store.counts_nul.into())),
            region: Some(index),
        }))
    }

    /// Gives the reference the candidate's own pointer and counts.
    fn copy_counts(
        &self,
        link: &OwnerLink,
        from: Source,
        into: &mut Contents,
        bit: u64,
    ) -> Translated {
        let store = &link.stores.candidate;
        let counts = [&store.length, &store.capacity, &store.start].map(|count| match *count {
            Count::Stored { at, .. } => Some(at.cast_unsigned()),
            _ => None,
        });
        let address = match store.home {
            Home::Block { address_at, .. } => Some(address_at),
            _ => None,
        };
        for at in counts.into_iter().chain([address]).flatten() {
            let word = from.place.plus(at).read(self.world, POINTER_BITS);
            write_bits(self.world, into, bit + at, word);
        }
        Ok(())
    }

    /// The elements in the reference's layout, in a row, and whether a NUL follows them.
    fn owned_elements(
        &mut self,
        link: &OwnerLink,
        row: &Owned,
        from: Source,
    ) -> Translated<(Contents, bool)> {
        let (world, store, region) = (self.world, &link.stores.reference, self.region_of(row));
        let source = Source {
            place: row.place(),
            ..from
        };
        let elements = match region {
            Some(region) if region.is_frontier() => return Ok((row.object.contents.clone(), true)),
            Some(_) if link.elements.keeps_bytes() => {
                (row.object.contents.pointees(world).into_iter()).for_each(|id| self.share(id));
                row.object.contents.clone()
            }
            _ => {
                let count = (!link.is_single).then_some(row.length);
                let has_pointers = has_pointers(&link.types.candidate);
                self.row_of(
                    &link.elements,
                    count,
                    has_pointers,
                    source,
                    Contents::uninitialised(),
                )?
            }
        };
        match (region.and_then(|it| it.text), row.region) {
            (Some(text), _) if text.is_terminated() => {}
            (Some(Text::Utf8 { .. }), Some(index)) if store.ends_at_nul() => {
                self.unterminated.push((index, true));
            }
            (None, _) if store.ends_at_nul() => {
                let name = from.name;
                return Err(format!(
                    "`{name}` may hold a NUL, and the reference has no length for it"
                ));
            }
            _ => return Ok((elements, false)),
        }
        Ok((elements, true))
    }

    /// The reference's block has the identity of the candidate's where it can, so that their terms meet.
    fn block_id(&self, link: &OwnerLink, row: &Owned, from: Source) -> ObjectId {
        let (world, align) = (self.world, link.types.reference.align);
        let is_alike = link.elements.keeps_bytes() && !link.stores.reference.is_borrowed();
        match self.region_of(row) {
            Some(it) if it.is_frontier() || is_alike && it.element.align == align => {
                world.twin(it.object, Role::Reference.program());
                it.object
            }
            Some(it) => world.given(&format!("{} in the reference", it.name), align, false),
            None => world.given(&format!("the block of {}", from.name), align, false),
        }
    }

    fn note_block(
        &mut self,
        link: &OwnerLink,
        row: &Owned,
        id: ObjectId,
        is_there: Term,
        from: Source,
    ) {
        let (world, region, ty) = (self.world, self.region_of(row), &link.types.reference);
        if !link.stores.reference.is_borrowed() {
            world.put_on_heap(id);
            self.blocks.push(Block {
                object: id,
                name: from.name.to_string(),
                is_present: world.terms.and(from.guard, is_there),
                ty: ty.clone(),
                is_shell: region.is_none(),
            });
        }
        match (region, row.region) {
            (Some(it), Some(index)) if it.object != id => self.mirrors.push(Mirror {
                region: index,
                object: id,
                elements: link.elements.clone(),
            }),
            // The candidate's caller may still have such a value.
            (None, _)
                if !has_pointers(&link.types.candidate)
                    && from.is_argument
                    && !self.context.options.is_destructor =>
            {
                self.copies.push(Copied {
                    object: id,
                    source: id,
                    name: from.name.to_string(),
                    ty: Type::clone(ty),
                });
            }
            _ => {}
        }
    }

    /// One bit that may be either.
    fn choice(&self, name: Name) -> Term {
        let name = format!("{name} is null in the reference");
        match self.case.fill {
            Some(_) => self.world.terms.truth(true),
            None => self.world.terms.variable(&name, 1, Reading::Bool),
        }
    }

    fn any_start(&mut self, start: &Count, row: &Owned, from: Source) -> Term {
        let (world, terms) = (self.world, self.world.terms);
        let Count::Stored { scalar, .. } = start else {
            return world.word(0);
        };
        if let (Some(_), Some(length)) = (&self.case.fill, world.as_word(row.length)) {
            return world.word(length / 3);
        }
        let name = format!("{}.start() in the reference", from.name);
        let width = (scalar.width - u32::from(scalar.is_signed)).min(POINTER_BITS);
        let start = terms.variable(&name, width, Reading::Unsigned);
        terms.zero_extend(start, POINTER_BITS)
    }

    /// Makes the reference's count say this number. What it cannot say is no input.
    pub(super) fn record(
        &mut self,
        count: &Count,
        number: Term,
        from: Source,
        (into, bit): (&mut Contents, u64),
    ) {
        let fits = count.write(self.world, number, into, bit);
        self.facts.push(self.world.implies(from.guard, fits));
        if count.is_elsewhere() {
            self.pending.push((count.clone(), bit, number, from.guard));
        }
    }
}
