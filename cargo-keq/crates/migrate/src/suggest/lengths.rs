//! Whether the C bears out the lengths that names suggest.

use keq_ir::{Measure, Parameter, PointerType, Reach, Side, TypeKind};

/// Why one of the lengths in `proposed` cannot be written. It binds to `reference`, whose
/// parameters have these `measures`.
pub fn check(proposed: &Side, reference: &Side, measures: &[Measure]) -> Result<(), String> {
    let theirs = Vec::from_iter(pointers(reference));
    for (order, (position, own, pointer)) in pointers(proposed).enumerate() {
        let size = pointer.target.size;
        let partner = (theirs.get(order)).map(|&(at, _, pointer)| (at, pointer, &measures[at]));
        let (is_shown, length) = match &own.reach {
            None | Some(Reach::NulTerminated) => continue,
            Some(Reach::Fixed(count)) => {
                let is_shown = partner.is_some_and(|(_, pointer, measure)| {
                    let most = count * size.max(pointer.target.size);
                    measure.fixed.is_some_and(|used| used <= most)
                });
                (is_shown, count.to_string())
            }
            Some(Reach::Elements(count)) => {
                let name = count.text.trim_start_matches("r#");
                let counting = proposed.parameters.iter().position(|it| it.name == name);
                let is_shown = partner.zip(counting).is_some_and(|(partner, counting)| {
                    let (at, pointer, measure) = partner;
                    // A slice between them would be two parameters in C.
                    let is_it = |theirs: usize| {
                        theirs + position == counting + at
                            || reference.parameters[theirs].name == name
                    };
                    let is_element = |unit| unit == size.max(1) || unit == pointer.target.size;
                    (measure.counts.iter()).any(|&(theirs, unit)| is_it(theirs) && is_element(unit))
                });
                (is_shown, count.text.clone())
            }
        };
        if !is_shown {
            let name = &own.name;
            return Err(format!(
                "the C does not show that `len({name} = {length})` covers what it uses; \
                 write the length by hand"
            ));
        }
    }
    Ok(())
}

fn pointers(side: &Side) -> impl Iterator<Item = (usize, &Parameter, &PointerType)> {
    let parameters = side.parameters.iter().enumerate();
    parameters.filter_map(|(position, parameter)| match &parameter.ty.kind {
        TypeKind::Pointer(pointer) => Some((position, parameter, pointer)),
        _ => None,
    })
}
