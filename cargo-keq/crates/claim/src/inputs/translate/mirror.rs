//! The reference's copy of a region that it lays out differently.

use keq_explore::{Contents, Object, ObjectId};
use keq_ir::POINTER_BITS;
use keq_terms::{Reading, Term};

use crate::bind::{Elements, has_pointers};
use crate::both::Both;
use crate::inputs::translate::{Source, Translated, Translator};
use crate::inputs::{Mirror, is_read_only};
use crate::name::Name;
use crate::place::Place;

impl Translator<'_, '_> {
    pub fn mirror(
        &mut self,
        index: usize,
        elements: &Elements,
        align: u64,
        object: &Object,
        guard: Term,
    ) -> Translated<ObjectId> {
        let (world, terms) = (self.world, self.world.terms);
        let region = &self.regions[index];
        let (root, stride) = (Name::Root(&region.name), elements.strides.reference);
        let from = Source {
            place: Place::start(world, object),
            name: root,
            guard,
            is_argument: false,
        };
        // The padding stays, where it is in the same places.
        let under = match elements.are_laid_out_alike() {
            true => object.contents.clone(),
            false => Contents::uninitialised(),
        };
        let (outer, target) = (std::mem::take(&mut self.seals), Name::Target(&root));
        let (count, name) = match region.is_single {
            true => (None, target),
            false => (Some(region.count), root),
        };
        let has_pointers = has_pointers(&region.element);
        let contents = self.row_of(
            elements,
            count,
            has_pointers,
            Source { name, ..from },
            under,
        )?;
        let size = terms.mul(region.count, world.word(stride));
        let (size, terminator) = self.open_end.map_or((size, None), |it| (it.1, it.2));
        self.facts
            .push(terms.less_or_equal(region.count, world.word(i64::MAX as u64 / stride.max(1))));
        let name = format!("{} in the reference", region.name);
        let id = world.given(&name, align, is_read_only(world, region.object));
        if let Some(guess) = region.guess {
            world.guess_edges(id, guess);
        }
        for (role, seal) in std::mem::replace(&mut self.seals, outer) {
            let ids = Both::new(id, region.object);
            world.seal(ids[role], seal.within(elements.strides[role]));
        }
        let object = Object {
            terminator,
            ..Object::new(world, size, contents)
        };
        self.memory.insert(world, id, object);
        self.mirrors.push(Mirror {
            region: index,
            object: id,
            elements: elements.clone(),
        });
        Ok(id)
    }

    /// So many elements in the reference's layout, or without a count one value, over `contents`.
    pub(super) fn row_of(
        &mut self,
        elements: &Elements,
        count: Option<Term>,
        has_pointers: bool,
        from: Source,
        mut contents: Contents,
    ) -> Translated<Contents> {
        let from = Source {
            is_argument: false,
            ..from
        };
        let has_members =
            || self.case.has_families && self.world.holds_addresses(from.place.object);
        match count.map(|count| (count, self.world.as_word(count))) {
            None => self.value(&elements.link, from, &mut contents, 0)?,
            Some((_, Some(count))) if self.case.spells_out(count) => {
                self.elements(elements, count, from, &mut contents, 0)?;
            }
            _ if has_pointers && !has_members() => self.is_partial = true,
            Some((count, _)) => contents = self.by_rule(elements, count, from)?,
        }
        Ok(contents)
    }

    /// Translates an unknown number of elements, by translating one whose index is a placeholder.
    fn by_rule(&mut self, elements: &Elements, count: Term, from: Source) -> Translated<Contents> {
        let (world, terms) = (self.world, self.world.terms);
        let index = world.element_index();
        // Each index under the count has so few bits. Then its offset cannot wrap, and needs no division.
        let stride = elements.strides.candidate;
        let bits = match stride.is_power_of_two() {
            true => POINTER_BITS,
            false => (u128::BITS - terms.range(count).1.leading_zeros()).max(1),
        };
        let narrow = terms.zero_extend(terms.extract(index, 0, bits), POINTER_BITS);
        let element = Source {
            place: from.place.element(world, narrow, stride),
            name: Name::Element(&from.name, None),
            guard: terms.and(from.guard, terms.less(index, count)),
            is_argument: false,
        };
        let (mut template, earlier) = (Contents::uninitialised(), self.fits.len());
        self.is_template = true;
        self.value(&elements.link, element, &mut template, 0)?;
        self.is_template = false;
        // That every element fits cannot be said of an unknown number of them. That one does not can.
        if !self.widens {
            self.is_partial |= self.fits.len() > earlier;
            self.fits.truncate(earlier);
        }
        let any_index = terms.variable(
            &format!("a misfit's index in {}", from.name),
            POINTER_BITS,
            Reading::Unsigned,
        );
        for fit in &mut self.fits[earlier..] {
            let parts = terms.substitute(&[fit.bits, fit.holds], &[(index, any_index)]);
            (fit.bits, fit.holds) = (parts[0], parts[1]);
        }
        Ok(Contents::elements(elements.strides.reference, template))
    }
}
