//! The reference's copy of a region that it lays out differently.

use keq_explore::{Contents, Object, ObjectId};
use keq_ir::POINTER_BITS;
use keq_terms::{Reading, Term};

use crate::bind::{Elements, has_pointers};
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
        };
        // The padding stays, where it is in the same places.
        let mut contents = match elements.are_laid_out_alike() {
            true => object.contents.clone(),
            false => Contents::uninitialised(),
        };
        match world.as_word(region.count) {
            _ if region.is_single => {
                let name = Name::Target(&root);
                self.value(&elements.link, Source { name, ..from }, &mut contents, 0)?;
            }
            Some(count) if self.case.spells_out(count) => {
                self.elements(elements, count, from, &mut contents, 0)?
            }
            _ if has_pointers(&region.element) => self.is_partial = true,
            _ => contents = self.by_rule(elements, region.count, from)?,
        }
        self.facts
            .push(terms.less_or_equal(region.count, world.word(i64::MAX as u64 / stride.max(1))));
        let name = format!("{} in the reference", region.name);
        let id = world.given(&name, align, is_read_only(world, region.object));
        if let Some(guess) = region.guess {
            world.guess_edges(id, guess);
        }
        self.memory.insert(
            world,
            id,
            Object::new(world, terms.mul(region.count, world.word(stride)), contents),
        );
        self.mirrors.push(Mirror {
            region: index,
            object: id,
            elements: elements.clone(),
        });
        Ok(id)
    }

    /// Translates an unknown number of elements, by translating one whose index is a placeholder.
    fn by_rule(&mut self, elements: &Elements, count: Term, from: Source) -> Translated<Contents> {
        let (world, terms) = (self.world, self.world.terms);
        let index = world.element_index();
        let element = Source {
            place: from.place.element(world, index, elements.strides.candidate),
            name: Name::Element(&from.name, None),
            guard: terms.and(from.guard, terms.less(index, count)),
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
