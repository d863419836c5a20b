//! From a model's addresses to the objects of an image, and from a run's objects back to addresses.

use std::collections::{BTreeMap, BTreeSet};

use keq_claim::{Both, Role};
use keq_explore::shared::{Touch, Usage, zones};
use keq_explore::{ObjectId, Origin};
use keq_ir::{
    Bytes, Execution, Image, ImageObject, Mutability, POINTER_BYTES, Pointer, Symbol, Target,
    USUAL_ALIGNMENT, Visibility,
};

use super::Heap;
use crate::witness::{LARGEST_OBJECT, Renderer};

/// A pointer that is formed further from the middle of its zone gets no memory.
const LONGEST_REACH: u64 = 1 << 16;

/// What a zone holds.
pub(super) struct Block {
    pub start: u64,
    pub bytes: Vec<u8>,
    pub is_on_heap: bool,
    /// Set if it is a global.
    pub variable: Option<Both<Option<ObjectId>>>,
    /// The address and the size of each value that a side reads.
    pub cells: BTreeMap<u64, u64>,
}

pub(super) struct Blocks<'b, 'w> {
    renderer: &'b Renderer<'b, 'w>,
    pub by_zone: BTreeMap<u64, Block>,
    /// The address and the size of each value that a side writes.
    pub written: BTreeMap<u64, u64>,
    /// The reference has a pointer that is null, or misaligned for its type, or leads nowhere.
    pub has_stray_pointer: bool,
}

/// An image with the blocks.
pub(super) struct Extended {
    pub image: Image,
    /// How many objects it had without them.
    own: usize,
    /// The zone of each object that is a block.
    zones: BTreeMap<usize, u64>,
}

/// What a run has left.
pub(super) struct Left {
    /// Of the image without the blocks, with addresses for the pointers to them.
    pub own: Execution,
    /// The bytes of each block by its address, new ones included, unless it is freed.
    blocks: BTreeMap<u64, Option<Bytes<Target>>>,
    /// The constants and the unpaired functions that it has pointers to. Others may serve as well.
    pub vague: BTreeSet<u64>,
}

/// The first way in which two runs leave the blocks differently.
#[derive(Clone)]
pub(super) enum Change {
    /// Whether each frees the block at this address.
    Freed(u64, Both<bool>),
    Size(u64, Both<usize>),
    /// The address of a byte, with the start and the bytes of its block.
    Byte(u64, u64, Both<Vec<u8>>),
}

pub(super) fn zone_of(address: u64) -> u64 {
    address >> zones::BITS
}

impl Block {
    fn include(&mut self, start: u64, end: u64) {
        let before = self.start.saturating_sub(start) as usize;
        self.bytes.splice(0..0, vec![0; before]);
        self.start = self.start.min(start);
        self.bytes.resize(
            self.bytes
                .len()
                .max(end.saturating_sub(self.start) as usize),
            0,
        );
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        let at = usize::try_from(address.checked_sub(self.start)?).ok()?;
        self.bytes
            .get_mut(at..at + bytes.len())?
            .copy_from_slice(bytes);
        Some(())
    }
}

impl<'b, 'w> Blocks<'b, 'w> {
    /// `None` if the model's memory is too large, or is no caller's.
    pub fn new(renderer: &'b Renderer<'b, 'w>, heap: &Heap) -> Option<Self> {
        let (world, number) = (&renderer.context.world, |term| renderer.number(term) as u64);
        let is_stray = |&(path, pointer, align): &_| {
            number(path) == 1 && (number(pointer) % align != 0 || !zones::holds(number(pointer)))
        };
        let mut all = Self {
            renderer,
            by_zone: BTreeMap::new(),
            written: BTreeMap::new(),
            has_stray_pointer: heap.logs.reference.typed.iter().any(is_stray),
        };
        all.add_variables();
        let made = |role: Role| {
            heap.logs[role]
                .touches
                .iter()
                .filter(move |it| number(it.condition) == 1)
        };
        let roles = &Role::BOTH[..2 - usize::from(heap.is_tight)];
        for touch in roles.iter().flat_map(|&it| made(it)) {
            all.add(touch, heap.is_tight)?;
        }
        // A value that is really read goes last, over any that overlaps it.
        let is_read = |address, size| {
            Role::BOTH.into_iter().flat_map(made).any(|it| {
                it.usage == Usage::Read
                    && (number(it.address)..number(it.address).saturating_add(number(it.length)))
                        .contains(&address)
                    && (size == number(it.length)
                        || number(it.length) > POINTER_BYTES
                        || world.as_word(it.length).is_none())
            })
        };
        let reads = world.first_reads().into_iter().map(|(address, value)| {
            let (address, size) = (number(address), u64::from(world.terms.width(value) / 8));
            (
                is_read(address, size),
                address,
                size,
                renderer.number(value),
            )
        });
        let mut reads = Vec::from_iter(reads);
        reads.sort_unstable();
        for (is_read, address, size, value) in reads {
            let Some(block) = all.by_zone.get_mut(&zone_of(address)) else {
                continue;
            };
            if block
                .write(address, &value.to_le_bytes()[..size as usize])
                .is_some()
                && is_read
            {
                block.cells.insert(address, size);
            }
        }
        Some(all)
    }

    /// Whether a side has a variable of its own that no caller can name, and that may be a scratch area
    /// or the other's under another name.
    pub fn has_unbound_variables(&self) -> bool {
        let world = &self.renderer.context.world;
        let mut all = self.by_zone.values().filter_map(|it| it.variable);
        all.any(|ids| {
            let only = ids
                .reference
                .xor(ids.candidate)
                .and_then(|id| world.definition_of(id));
            only.is_some_and(|it| it.visibility != Visibility::Exported)
        })
    }

    fn add_variables(&mut self) {
        let world = &self.renderer.context.world;
        for (id, address) in world.symbol_addresses() {
            let (Origin::Global(program, _), Some(global)) =
                (world.origin(id), world.definition_of(id))
            else {
                continue;
            };
            if global.mutability != Mutability::Constant
                && global.visibility != Visibility::Imported
            {
                let start = self.renderer.number(address) as u64;
                let block = self.by_zone.entry(zone_of(start)).or_insert(Block {
                    start,
                    bytes: global.contents.values.clone(),
                    is_on_heap: false,
                    variable: None,
                    cells: BTreeMap::new(),
                });
                block.variable.get_or_insert_default()[Role::of(program)] = Some(id);
            }
        }
    }

    fn add(&mut self, touch: &Touch, is_tight: bool) -> Option<()> {
        let (world, number) = (&self.renderer.context.world, |term| {
            self.renderer.number(term) as u64
        });
        let (address, mut length) = (number(touch.address), number(touch.length));
        if touch.usage == Usage::Write && (1..=POINTER_BYTES).contains(&length) {
            self.written.insert(address, length);
        }
        let middle = zone_of(address) << zones::BITS | zones::MIDDLE;
        match touch.usage {
            Usage::Form(_) if is_tight || address.abs_diff(middle) > LONGEST_REACH => {
                return Some(());
            }
            // A reference may be made of it.
            Usage::Form(_) => length = USUAL_ALIGNMENT,
            Usage::Free => length = number(world.size_of_block(touch.address)),
            Usage::Read | Usage::Write | Usage::Leave => {}
        }
        if !zones::is_callers(address) {
            return Some(());
        } else if address.abs_diff(middle).saturating_add(length) > LARGEST_OBJECT {
            return None;
        }
        let block = self.block(address);
        block.include(address, address + length);
        block.is_on_heap |= touch.usage == Usage::Free;
        Some(())
    }

    fn block(&mut self, address: u64) -> &mut Block {
        self.by_zone.entry(zone_of(address)).or_insert(Block {
            start: address,
            bytes: Vec::new(),
            is_on_heap: false,
            variable: None,
            cells: BTreeMap::new(),
        })
    }

    /// The image with the blocks, in which each word that is an address of theirs is a pointer.
    pub fn beside(&self, role: Role, own: &Image) -> Extended {
        let (world, mut image) = (&self.renderer.context.world, own.clone());
        let (mut indices, mut starts) = (BTreeMap::new(), BTreeMap::new());
        let mut add =
            |image: &mut Image, zone: u64, start: u64, bytes: &[u8], global: Option<String>| {
                let known = image
                    .objects
                    .iter()
                    .position(|it| global.is_some() && it.global == global);
                let object = ImageObject {
                    bytes: Bytes::plain(bytes.to_vec()),
                    address_residue: start % ImageObject::PLACEMENT,
                    global,
                };
                match known {
                    Some(index) => image.objects[index] = object,
                    None => image.objects.push(object),
                }
                let index = known.unwrap_or(image.objects.len() - 1);
                indices.insert(index, zone);
                (index, start)
            };
        for (&zone, block) in &self.by_zone {
            let global = block.variable.and_then(|it| world.definition_of(it[role]?));
            let place = add(
                &mut image,
                zone,
                block.start,
                &block.bytes,
                global.map(|it| it.name.clone()),
            );
            if block.is_on_heap {
                image.objects[place.0].address_residue = USUAL_ALIGNMENT;
                image.heap.push(place.0);
            }
            starts.insert(zone, place);
        }
        for index in 0..image.objects.len() {
            for (at, address) in addresses(&image.objects[index]) {
                if zones::is_callers(address) && !starts.contains_key(&zone_of(address)) {
                    starts.insert(
                        zone_of(address),
                        add(&mut image, zone_of(address), address, &[0], None),
                    );
                }
                if let Some(&(target, start)) = starts.get(&zone_of(address)) {
                    let bytes = &mut image.objects[index].bytes;
                    bytes.values[at..at + POINTER_BYTES as usize].fill(0);
                    bytes.pointers.push(Pointer {
                        at: at as u64,
                        target: Target::Object(target),
                        offset: address.wrapping_sub(start),
                    });
                    bytes.pointers.sort_by_key(|it| it.at);
                }
            }
        }
        let zones = indices
            .into_iter()
            .map(|(index, zone)| (index, starts[&zone].1));
        Extended {
            image,
            own: own.objects.len(),
            zones: zones.collect(),
        }
    }

    /// `gaps` is the interpreter's, which knows what a native run cannot.
    pub fn left(
        &self,
        role: Role,
        extended: &Extended,
        execution: &Execution,
        gaps: Option<&Left>,
    ) -> Left {
        let (world, known) = (&self.renderer.context.world, extended.image.objects.len());
        let start = |target| match target {
            Target::Object(index) if index >= known => Some(zones::fresh((index - known) as u64)),
            Target::Object(index) => extended.zones.get(&index).copied(),
            Target::Symbol(symbol) => {
                let address = world.symbol_address(world.symbol(role.program(), symbol))?;
                Some(self.renderer.number(address) as u64)
            }
        };
        let is_vague = |&target: &Target| match target {
            Target::Symbol(Symbol::Function(id)) => world
                .overseer
                .and_then(|it| it.common_name(role.program(), id))
                .is_none(),
            Target::Symbol(Symbol::Global(_)) => true,
            Target::Object(_) => false,
        };
        let targets = execution
            .objects
            .iter()
            .flat_map(|it| &it.pointers)
            .map(|it| it.target);
        let vague = targets.filter(is_vague).filter_map(start).collect();
        let (mut own, mut blocks) = (execution.clone(), BTreeMap::new());
        for (index, bytes) in own.objects.iter_mut().enumerate() {
            for pointer in std::mem::take(&mut bytes.pointers) {
                let Some(start) = start(pointer.target) else {
                    bytes.pointers.push(pointer);
                    continue;
                };
                let address = start.wrapping_add(pointer.offset).to_le_bytes();
                bytes.values[pointer.at as usize..][..address.len()].copy_from_slice(&address);
            }
            if let Some(start) = start(Target::Object(index)) {
                let mut bytes = Some(bytes.clone()).filter(|_| !execution.freed.contains(&index));
                let known = gaps.and_then(|it| it.blocks.get(&start)?.as_ref());
                if let Some((bytes, known)) = bytes
                    .as_mut()
                    .zip(known)
                    .filter(|it| it.0.values.len() == it.1.values.len())
                {
                    bytes.uninitialised.clone_from(&known.uninitialised);
                }
                blocks.insert(start, bytes);
            }
        }
        own.objects.truncate(extended.own);
        own.freed.retain(|&it| it < extended.own);
        Left { own, blocks, vague }
    }
}

/// Each word of the object that is in a zone, with its offset.
fn addresses(object: &ImageObject) -> Vec<(usize, u64)> {
    let words = object
        .bytes
        .values
        .windows(size_of::<u64>())
        .filter_map(|it| Some(u64::from_le_bytes(*it.first_chunk()?)));
    words.enumerate().filter(|it| zones::holds(it.1)).collect()
}

impl Change {
    pub fn between(left: Both<&Left>) -> Option<Self> {
        left.reference.blocks.iter().find_map(|(&start, theirs)| {
            let both = Both::new(theirs.as_ref(), left.candidate.blocks.get(&start)?.as_ref());
            let Both {
                reference: Some(theirs),
                candidate: Some(own),
            } = both
            else {
                let are_freed = both.map(|it| it.is_none());
                return (!are_freed.is_same()).then_some(Self::Freed(start, are_freed));
            };
            let sizes = Both::new(theirs, own).map(|it| it.values.len());
            if !sizes.is_same() {
                return Some(Self::Size(start, sizes));
            }
            let differs = |&at: &usize| {
                (theirs.values[at] ^ own.values[at] | own.uninitialised[at])
                    & !theirs.uninitialised[at]
                    != 0
            };
            let at = (0..sizes.reference).find(differs)?;
            Some(Self::Byte(
                start + at as u64,
                start,
                Both::new(theirs, own).map(|it| it.values.clone()),
            ))
        })
    }
}
