//! Passing a callback to the reference, with its user data.

use keq_explore::{Contents, Object, Value};
use keq_ir::POINTER_BITS;
use keq_terms::Reading;

use crate::Role;
use crate::bind::CallbackLink;
use crate::both::Both;
use crate::inputs::translate::{Source, Translated, Translator};
use crate::place::{Place, write_bits};

impl Translator<'_, '_> {
    pub fn callback(
        &mut self,
        link: &CallbackLink,
        from: Source,
        into: &mut Contents,
        bit: u64,
    ) -> Translated {
        let (world, terms, name) = (self.world, self.world.terms, from.name);
        let own = link.held(world, Role::Candidate, self.source, from.place);
        let exists = terms.and(from.guard, terms.not(own.is_null));
        let is_other = terms.all([self.assumed, exists, terms.not(own.is_callers)]);
        if self.context.binding.forwarded.is_some() && !self.context.is_impossible(is_other) {
            return Err(format!("`{name}` is no callback that a caller passes in"));
        }
        let (address, data) = link.counterpart(world, own.address, &[]);
        let address = terms.select(own.is_null, world.word(0), address);
        (link.kinds(world).reference).write(world, address, &mut self.memory, (into, bit));
        self.callbacks
            .push((name.to_string(), Both::new(address, own.address)));
        let Some((context, data)) = link.context.as_ref().zip(data) else {
            return Ok(());
        };
        let holder = (context.holder.as_ref())
            .ok_or_else(|| format!("no `void *` beside `{name}` is evidently its user data"))?;
        let at = bit.wrapping_add_signed(holder.at);
        if holder.is_shared {
            let object = Object::new(world, world.word(u64::MAX >> 1), into.clone());
            let shared = Place::start(world, &object)
                .plus(at)
                .number(world, POINTER_BITS);
            (self.facts).push(world.implies(exists, terms.equal(data, shared)));
        } else {
            let any = format!("the user data beside {name}");
            let any = terms.variable(&any, POINTER_BITS, Reading::Unsigned);
            write_bits(
                world,
                into,
                at,
                Value::number(terms.select(own.is_null, any, data)),
            );
        }
        Ok(())
    }
}
