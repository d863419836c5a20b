//! The blocks of a counterexample in words: `A = {next: &B, key: 1}`.

use std::collections::BTreeMap;
use std::sync::Arc;

use keq_claim::Both;
use keq_claim::bind::Scalar;
use keq_explore::shared::zones;
use keq_explore::{Origin, Value, World};
use keq_ir::{Definition, POINTER_BYTES, Side, Type, TypeKind};

use super::blocks::{Blocks, Change, zone_of};
use crate::witness::Renderer;

/// A block shows at most so many of its values.
const MOST_SHOWN: usize = 24;

pub(super) struct Drawing<'d, 'w> {
    renderer: &'d Renderer<'d, 'w>,
    blocks: &'d Blocks<'d, 'w>,
    /// For each zone: where the first pointer with a type leads into it, and that type.
    types: BTreeMap<u64, (u64, Arc<Type>)>,
}

fn middle(address: u64) -> u64 {
    zone_of(address) << zones::BITS | zones::MIDDLE
}

/// What the address is in: a global, a function, or a block with a letter for a name.
fn name(world: &World, address: u64) -> String {
    let is_it = |it: &(_, _)| world.as_word(it.1) == Some(middle(address));
    let symbol = world
        .symbol_addresses()
        .into_iter()
        .find(is_it)
        .and_then(|(id, _)| match world.origin(id) {
            Origin::Function(program, function) => {
                match world.program(program).function(function).ok()? {
                    Definition::Body(it) => Some(it.name.clone()),
                    Definition::External(it) => Some(it.symbol.to_string()),
                }
            }
            _ => Some(world.definition_of(id)?.name.clone()),
        });
    match (symbol, zones::number_of_fresh(address)) {
        (Some(symbol), _) => keq_ir::short_name(&symbol).to_owned(),
        (None, Some(number)) => format!("new block {}", number + 1),
        (None, None) => match world.block_name(zone_of(address)) {
            number @ 0..26 => char::from(b'A' + number as u8).into(),
            number => format!("B{number}"),
        },
    }
}

/// `null`, `&A`, `&A + 4`.
pub(crate) fn address(world: &World, number: u64) -> String {
    match number.wrapping_sub(middle(number)).cast_signed() {
        _ if number == 0 => "null".into(),
        _ if !zones::holds(number) => format!("{number:#x}"),
        0 => format!("&{}", name(world, number)),
        bytes @ 1.. => format!("&{} + {bytes} bytes", name(world, number)),
        bytes => format!("&{} - {} bytes", name(world, number), -bytes),
    }
}

/// The path to the part of this size at this offset, and its type.
fn part(ty: &Arc<Type>, at: u64, size: u64) -> Option<(String, Arc<Type>)> {
    let whole = ty.unfolded().map_or(ty.clone(), Arc::new);
    let (step, inner, at) = match &whole.kind {
        TypeKind::Struct { fields, .. } => {
            let holds_it = |it: &&keq_ir::Field| {
                (it.bit_offset / 8..it.bit_offset / 8 + it.ty.size).contains(&at)
            };
            let field = fields.iter().find(holds_it)?;
            (
                format!(".{}", field.name),
                &field.ty,
                at - field.bit_offset / 8,
            )
        }
        TypeKind::Array { element, .. } => (
            format!("[{}]", at.checked_div(element.size)?),
            element,
            at % element.size,
        ),
        _ => return (at == 0 && whole.size == size).then(|| (String::new(), whole.clone())),
    };
    part(inner, at, size).map(|(path, ty)| (step + &path, ty))
}

fn word(bytes: &[u8]) -> u128 {
    (bytes.iter().rev()).fold(0, |high, &byte| high << 8 | u128::from(byte))
}

impl<'d, 'w> Drawing<'d, 'w> {
    pub fn new(
        renderer: &'d Renderer<'d, 'w>,
        declared: &Side,
        blocks: &'d Blocks<'d, 'w>,
    ) -> Self {
        let (context, harness) = (renderer.context, renderer.harness);
        let mut drawing = Self {
            renderer,
            blocks,
            types: BTreeMap::new(),
        };
        let arguments = declared.parameters.iter().zip(&harness.arguments.candidate);
        let mut pending = Vec::from_iter(arguments.filter(|it| it.0.ty.size == POINTER_BYTES).map(
            |(parameter, &id)| {
                let value = context
                    .object(&harness.memory.candidate, id)
                    .contents
                    .read_at(&context.world, 0, POINTER_BYTES);
                (renderer.number(value.bits) as u64, parameter.ty.clone())
            },
        ));
        let mut next = 0;
        while let Some((pointer, ty)) = pending.get(next).cloned() {
            next += 1;
            let (TypeKind::Pointer(ty), Some(block)) =
                (&ty.kind, blocks.by_zone.get(&zone_of(pointer)))
            else {
                continue;
            };
            if drawing.types.contains_key(&zone_of(pointer)) || ty.target.size == 0 {
                continue;
            }
            drawing
                .types
                .insert(zone_of(pointer), (pointer, ty.target.clone()));
            for (&at, &size) in block.cells.iter().filter(|it| *it.1 == POINTER_BYTES) {
                let value = word(&block.bytes[(at - block.start) as usize..][..size as usize]);
                pending.extend(drawing.place(at, size).1.map(|ty| (value as u64, ty)));
            }
        }
        drawing
    }

    /// What follows a block's name to say where this is, and the type there.
    fn place(&self, address: u64, size: u64) -> (String, Option<Arc<Type>>) {
        let typed = self.types.get(&zone_of(address)).and_then(|(origin, ty)| {
            let (distance, stride) = (
                address.wrapping_sub(*origin).cast_signed(),
                ty.size.cast_signed(),
            );
            let index = distance.div_euclid(stride);
            let (path, ty) = part(ty, distance.rem_euclid(stride).cast_unsigned(), size)?;
            let shift = origin.wrapping_sub(middle(address)).cast_signed();
            let index = (shift % stride == 0).then(|| index + shift / stride)?;
            match (index, path.is_empty()) {
                (0, false) => Some((path, ty)),
                (..0, false) => None,
                _ => Some((format!("[{index}]{path}"), ty)),
            }
        });
        let at = address.wrapping_sub(middle(address)).cast_signed();
        typed.map_or((format!(".byte {at}"), None), |(path, ty)| (path, Some(ty)))
    }

    fn value(&self, bytes: &[u8], ty: Option<&Type>) -> String {
        let (world, bits) = (&self.renderer.context.world, word(bytes));
        let is_pointer =
            ty.is_some_and(|it| matches!(it.kind, TypeKind::Pointer(_) | TypeKind::Callback(_)));
        match ty.and_then(|it| Scalar::of(it, None)) {
            _ if is_pointer || u64::try_from(bits).is_ok_and(zones::holds) => {
                address(world, bits as u64)
            }
            Some(scalar) => self.renderer.scalar(
                &scalar,
                Value::number(world.terms.constant(bits, scalar.width)),
            ),
            None => bits.to_string(),
        }
    }

    /// Each block's name, with the values in it that a side reads.
    pub fn blocks(&self) -> Vec<(String, String)> {
        let world = &self.renderer.context.world;
        let mut rest = Vec::from_iter(
            self.blocks
                .by_zone
                .iter()
                .filter(|it| it.1.variable.is_none() || !it.1.cells.is_empty()),
        );
        let mut all = Vec::new();
        // In the order in which they have been named.
        while let Some(next) = (0..rest.len())
            .min_by_key(|&it| world.known_block_name(*rest[it].0).unwrap_or(usize::MAX))
        {
            let (_, block) = rest.remove(next);
            let own = name(world, block.start);
            let cell = |(&at, &size): (&u64, &u64)| {
                let (path, ty) = self.place(at, size);
                let value = self.value(
                    &block.bytes[(at - block.start) as usize..][..size as usize],
                    ty.as_deref(),
                );
                format!("{}: {value}", path.trim_start_matches('.'))
            };
            let mut cells = Vec::from_iter(block.cells.iter().take(MOST_SHOWN).map(cell));
            cells.extend((block.cells.len() > MOST_SHOWN || cells.is_empty()).then(|| "…".into()));
            let remark = if block.is_on_heap {
                " from `malloc`"
            } else {
                ""
            };
            all.push((own, format!("{{{}}}{remark}", cells.join(", "))));
        }
        all
    }

    /// The place, what each side does there as a verb phrase, and its value.
    pub fn change(&self, change: Change) -> (String, Both<String>, Both<String>) {
        let name = |address| name(&self.renderer.context.world, address);
        match change {
            Change::Freed(start, are_freed) => {
                let words = |freed: &str, kept: &str| {
                    are_freed.map(|it| if it { freed } else { kept }.to_owned())
                };
                let place = name(start);
                (
                    place.clone(),
                    words(&format!("frees {place}"), &format!("does not free {place}")),
                    words("freed", "not freed"),
                )
            }
            Change::Size(start, sizes) => {
                let phrases = sizes.map(|it| format!("makes {} of {it} bytes", name(start)));
                (
                    format!("the size of {}", name(start)),
                    phrases,
                    sizes.map(|it| it.to_string()),
                )
            }
            Change::Byte(at, start, bytes) => {
                let end = start + bytes.reference.len() as u64;
                let cell = self
                    .blocks
                    .written
                    .range(start..=at)
                    .next_back()
                    .map(|(&from, &size)| (from, size));
                let (from, size) = cell
                    .filter(|&(from, size)| at < from + size && from + size <= end)
                    .unwrap_or((at, 1));
                let (path, ty) = self.place(from, size);
                let place = name(start) + &path.replace(".byte", ", byte");
                let values = bytes.map(|it| {
                    self.value(
                        &it[(from - start) as usize..][..size as usize],
                        ty.as_deref(),
                    )
                });
                (
                    place.clone(),
                    values.as_ref().map(|it| format!("leaves {place} = {it}")),
                    values,
                )
            }
        }
    }
}
