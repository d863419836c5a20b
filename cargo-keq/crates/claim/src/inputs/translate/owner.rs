//! Giving the reference its own store of what the candidate owns.

use keq_explore::{Contents, Object, ObjectId, Value};
use keq_ir::{POINTER_BITS, Type};
use keq_solver::{Answer, Effort};
use keq_terms::{Reading, Term};

use crate::Role;
use crate::bind::{Count, Home, OwnerLink, Scalar, Tenure, has_pointers};
use crate::contained::{laid_out, ring_start};
use crate::inputs::translate::{Source, Translated, Translator};
use crate::inputs::{Block, Copied, Mirror, Region, Text};
use crate::name::Name;
use crate::place::{Place, write_bits};

/// The candidate's elements, in a row.
pub(super) struct Row {
    pub object: Object,
    offset: Term,
    /// Without a NUL.
    pub length: Term,
    /// The region that it is, if the candidate owns a block.
    pub region: Option<usize>,
}

impl Row {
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
        if let (true, Some(region)) = (link.keeps_bytes(), self.region_of(&row)) {
            self.share(region.object);
            return self.copy_counts(link, from, into, bit);
        } else if let Home::List(list) = &store.home {
            self.list(link, list, &row, from, (into, bit))?;
            return self.record(&store.length, row.length, from, (into, bit));
        }
        let elements = self.owned_elements(link, &row, from)?;
        let needed = terms.add(row.length, world.word(store.has_nul.into()));
        let held = match (&store.capacity, &store.home) {
            (Count::Unknown, Home::Inline(Some(room))) => world.word(*room),
            (Count::Unknown, _) => needed,
            _ => {
                let name = format!("{}.spare_capacity() in the reference", from.name);
                self.slack.push(self.case.spare(world, &name, stride));
                terms.add(needed, self.slack[self.slack.len() - 1])
            }
        };
        let mut ring = None;
        if let Count::Stored { scalar, .. } = &store.start {
            let start = self.any_start(scalar, &row, from);
            self.record(&store.start, start, from, (into, bit))?;
            ring = Some((ring_start(world, store, start, held), held));
        }
        let recorded = terms.add(row.length, world.word(store.counts_nul.into()));
        self.record(&store.length, recorded, from, (into, bit))?;
        self.record(&store.capacity, held, from, (into, bit))?;
        let bytes = |count| terms.mul(count, world.word(stride));
        let terminator = store.ends_at_nul().then_some(row.length);
        let lay_out = |under| laid_out(world, &elements, stride, needed, ring, under);
        match store.home {
            Home::Block { address_at, tenure } => {
                let contents = match store.capacity {
                    Count::Unknown => elements.clone(),
                    _ => lay_out(Contents::uninitialised()),
                };
                let object = Object {
                    terminator: terminator.filter(|_| held == needed),
                    ..Object::new(world, bytes(held), contents)
                };
                let may_be_null = tenure == Tenure::Loose { may_be_null: true };
                let is_null = match may_be_null && !store.has_nul && !link.is_single {
                    true => terms.and(world.is_zero(held), self.choice(from.name)),
                    false => terms.truth(false),
                };
                let id = self.block(link, &row, object, is_null, from);
                let at = |offset| {
                    let null = Value::number(world.word(0));
                    world.select(is_null, null, Value::pointer(id, offset))
                };
                write_bits(world, into, bit + address_at, at(world.word(0)));
                if let Count::End { at: end } = store.length {
                    write_bits(
                        world,
                        into,
                        bit.wrapping_add_signed(end),
                        at(bytes(row.length)),
                    );
                }
            }
            Home::Inline(Some(room)) => {
                let fits = match store.length {
                    Count::Unknown if !store.has_nul => terms.equal(needed, world.word(room)),
                    _ => terms.and(
                        terms.less_or_equal(needed, held),
                        terms.less_or_equal(held, world.word(room)),
                    ),
                };
                self.facts.push(world.implies(from.guard, fits));
                let array = match link.is_single {
                    true => elements.clone(),
                    false => lay_out(self.any_bytes(&format!("what follows {}", from.name))),
                };
                let (start, size) = (world.word(bit / 8), world.word(room * stride));
                into.copy(world, start, &array, world.word(0), size);
            }
            _ => (*into, self.open_end) = (elements, Some((row.length, bytes(needed), terminator))),
        }
        Ok(())
    }

    pub(super) fn region_of(&self, row: &Row) -> Option<&'t Region> {
        Some(&self.regions[row.region?])
    }

    /// `None` if no input has the value.
    fn row(&mut self, link: &OwnerLink, from: Source) -> Translated<Option<Row>> {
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
            return Ok(Some(Row {
                offset: own.memory.address.bits,
                object: own.memory.object,
                length: own.length.unwrap_or(world.word(1)),
                region: None,
            }));
        }
        // Variants keep their blocks in the same bytes.
        let mut targets = own.memory.targets;
        if targets.len() > 1 {
            let answer = |guard| world.solve(&[guard, from.guard], Effort::Brief);
            targets.retain(|&(guard, _)| !matches!(answer(guard), Answer::Unsatisfiable));
        }
        let is_owned = |id| move |it: &Region| it.object == id && it.owned.is_some();
        let index = match targets[..] {
            [(_, id)] => self.regions.iter().position(is_owned(id)),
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
        Ok(Some(Row {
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

    /// The elements in the reference's layout, in a row, with the NUL that it wants.
    fn owned_elements(
        &mut self,
        link: &OwnerLink,
        row: &Row,
        from: Source,
    ) -> Translated<Contents> {
        let (world, store, region) = (self.world, &link.stores.reference, self.region_of(row));
        let source = Source {
            place: row.place(),
            ..from
        };
        let mut elements = match region {
            Some(region) if region.is_frontier() => return Ok(Contents::uninitialised()),
            Some(region) if link.elements.keeps_bytes() => {
                (row.object.contents.pointees(world).into_iter()).for_each(|id| self.share(id));
                debug_assert!(region.owned.is_some());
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
            _ if store.has_nul => {
                let nul = Value::number(world.terms.constant(0, 8));
                elements.write(world, row.length, nul, u64::MAX >> 1);
            }
            _ => {}
        }
        Ok(elements)
    }

    /// Makes the reference's block exist, unless its pointer `is_null`.
    fn block(
        &mut self,
        link: &OwnerLink,
        row: &Row,
        object: Object,
        is_null: Term,
        from: Source,
    ) -> ObjectId {
        let (world, terms, region) = (self.world, self.world.terms, self.region_of(row));
        let ty = &link.types.reference;
        let is_borrowed = matches!(
            link.stores.reference.home,
            Home::Block {
                tenure: Tenure::Borrowed,
                ..
            }
        );
        let id = match region {
            Some(it) if it.is_frontier() => it.object,
            Some(it)
                if link.elements.keeps_bytes() && it.element.align == ty.align && !is_borrowed =>
            {
                it.object
            }
            Some(it) => world.given(&format!("{} in the reference", it.name), ty.align, false),
            None => world.given(&format!("the block of {}", from.name), ty.align, false),
        };
        self.memory.insert(world, id, object);
        if !is_borrowed {
            world.put_on_heap(id);
            self.blocks.push(Block {
                object: id,
                name: from.name.to_string(),
                is_present: terms.and(from.guard, terms.not(is_null)),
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
        id
    }

    /// One bit that may be either.
    fn choice(&self, name: Name) -> Term {
        let name = format!("{name} is null in the reference");
        match self.case.fill {
            Some(_) => self.world.terms.truth(true),
            None => self.world.terms.variable(&name, 1, Reading::Bool),
        }
    }

    fn any_start(&mut self, scalar: &Scalar, row: &Row, from: Source) -> Term {
        let (world, terms) = (self.world, self.world.terms);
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
    ) -> Translated {
        let world = self.world;
        match count {
            Count::Stored { at, scalar } => {
                let (stored, fits) = Scalar::length().convert(world.terms, number, scalar);
                self.facts.push(world.implies(from.guard, fits));
                write_bits(
                    world,
                    into,
                    bit.wrapping_add_signed(*at),
                    Value::number(stored),
                );
            }
            Count::Shared { .. } | Count::Computed { .. } => {
                self.pending.push((count.clone(), bit, number, from.guard));
            }
            Count::Unknown | Count::Fixed(_) | Count::End { .. } => {}
        }
        Ok(())
    }
}
