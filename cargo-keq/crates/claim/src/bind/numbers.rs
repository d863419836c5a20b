//! The numbers that a side's callers may pass, where its types alone would leave some out.

use keq_ir::{Enums, Side};

use crate::bind::unify::binds_by_bits;
use crate::bind::{Link, Scalar, ScalarKind};
use crate::both::Both;

impl Link {
    /// Gives an open enum every number of its type, unless a closed enum stands for its enumerators.
    pub(crate) fn open_enums(&mut self, sides: Both<&Side>) {
        let enums = sides.map(|side| &side.callers.enums);
        if enums == Both::twice(&Enums::Closed) {
            return;
        }
        self.change_scalars(false, &mut |scalars, by_bits, is_behind_pointer| {
            if *enums.candidate != Enums::Closed {
                scalars.candidate.open(false);
            }
            if let (Enums::Open { flags }, ScalarKind::Enum(values)) =
                (enums.reference, &scalars.reference.kind)
            {
                let are_flags = values.first().is_some_and(|(name, _)| flags.contains(name));
                let names_its_values = matches!(
                    scalars.candidate.kind,
                    ScalarKind::Enum(_) | ScalarKind::Bool
                );
                if are_flags || !names_its_values {
                    scalars.reference.open(are_flags);
                }
            }
            *by_bits = binds_by_bits(scalars, is_behind_pointer);
        });
    }

    /// A caller extends a narrow argument by its own sign, so there even a plain byte has one.
    pub(crate) fn bind_by_value(&mut self) {
        self.change_scalars(false, &mut |_, by_bits, _| *by_bits = false);
    }

    fn change_scalars(
        &mut self,
        is_behind_pointer: bool,
        change: &mut impl FnMut(&mut Both<Scalar>, &mut bool, bool),
    ) {
        match self {
            Self::Scalar { sides, by_bits } => change(sides, by_bits, is_behind_pointer),
            Self::Record(members) => (members.iter_mut())
                .for_each(|it| it.link.change_scalars(is_behind_pointer, change)),
            Self::Array { elements, .. } => elements.link.change_scalars(is_behind_pointer, change),
            Self::Variants { variants, .. } => (variants.iter_mut())
                .for_each(|it| it.link.change_scalars(is_behind_pointer, change)),
            Self::Owner(owner) => owner.elements.link.change_scalars(true, change),
            Self::Represented(inner) => inner.link.change_scalars(is_behind_pointer, change),
            Self::Callback(callback) => (callback.arguments.iter_mut().map(|it| &mut it.link))
                .chain([&mut callback.result])
                .for_each(|it| it.change_scalars(false, change)),
            Self::Surplus(_) | Self::Recursive(_) => {}
            Self::Pointer(pointer) => {
                (pointer.elements.iter_mut()).for_each(|it| it.link.change_scalars(true, change));
            }
        }
    }
}
