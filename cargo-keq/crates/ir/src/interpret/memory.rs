//! The interpreter's objects, and the faults of accessing them.
//!
//! Each object has a range of 2^32 addresses to itself, which is never used again. So the address
//! of a dead object stays dangling, and an address says which object it was computed from.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::value::Value;
use crate::{
    Bytes, Fault, FunctionId, GlobalId, Image, ImageObject, Mutability, Overlap, POINTER_BITS,
    POINTER_BYTES, Pointer, Program, Stop, Symbol, Target,
};

/// The base-2 logarithm of the distance between objects.
pub const SPACING: u32 = 32;
/// An address below this is null plus the offset of a field.
const NULL_PAGE: u64 = 4096;
/// The most bytes that are held at once.
const CAPACITY: u64 = 1 << 28;

/// Counts objects from 1, in the order of their creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub u64);

/// What an object is, as far as that decides what may be done to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A slot, a stack allocation or a mutable global.
    Variable,
    /// The caller's memory, which may or may not be on the heap.
    Given,
    /// A slot outside its lifetime.
    Dormant,
    Heap,
    Constant,
    Function(FunctionId),
    /// A global whose contents no access has needed yet.
    Unread(GlobalId),
}

struct Object {
    kind: Kind,
    address: u64,
    /// Zero where uninitialised. A pointer's are its address.
    values: Vec<u8>,
    /// For each byte, the bits that are initialised.
    initialised: Vec<u8>,
    /// The provenance of each whole pointer, by the position of its first byte.
    pointers: BTreeMap<usize, ObjectId>,
}

impl Object {
    /// Makes plain numbers of the pointers that share a byte with `range`.
    fn forget_pointers(&mut self, range: &Range<usize>) {
        let first = range.start.saturating_sub(POINTER_BYTES as usize - 1);
        while let Some((&at, _)) = self.pointers.range(first..range.end).next() {
            self.pointers.remove(&at);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

/// All live objects.
pub struct Memory<'a> {
    program: &'a dyn Program,
    objects: FxHashMap<ObjectId, Object>,
    symbols: FxHashMap<Symbol, ObjectId>,
    created: u64,
    held: u64,
}

fn undefined<T>(fault: Fault) -> Result<T, Stop> {
    Err(Stop::Undefined(fault))
}

fn pointer(object: ObjectId, address: u64) -> Value {
    Value {
        provenance: Some(object),
        ..Value::number(address.into(), POINTER_BITS)
    }
}

impl<'a> Memory<'a> {
    pub fn new(program: &'a dyn Program) -> Self {
        Self {
            program,
            objects: FxHashMap::default(),
            symbols: FxHashMap::default(),
            created: 0,
            held: 0,
        }
    }

    /// Creates the image's objects, and gives a pointer to each.
    pub fn load_image(&mut self, image: &Image) -> Result<Vec<Value>, Stop> {
        let mut starts = Vec::new();
        let heap = rustc_hash::FxHashSet::from_iter(&image.heap);
        for (index, object) in image.objects.iter().enumerate() {
            let (residue, name) = (object.address_residue, object.global.as_deref());
            let (kind, residue) = match name {
                _ if heap.contains(&index) => (Kind::Heap, residue),
                Some(_) => (Kind::Variable, residue % ImageObject::PLACEMENT),
                None => (Kind::Given, residue % ImageObject::PLACEMENT),
            };
            let start = self.allocate(kind, 0, residue)?;
            if let Some(global) = name.and_then(|name| self.program.find_global(name)) {
                let object = self.provenance(start)?;
                self.symbols.insert(Symbol::Global(global), object);
            }
            starts.push(start);
        }
        for (object, &start) in image.objects.iter().zip(&starts) {
            self.set_contents(
                self.provenance(start)?,
                &object.bytes,
                |memory, &to| match to {
                    Target::Object(index) => Ok(starts[index]),
                    Target::Symbol(symbol) => memory.symbol(symbol),
                },
            )?;
        }
        Ok(starts)
    }

    /// The objects at `starts`, then the live heap objects that they lead to. A pointer to any other
    /// object that is no symbol is left as its address.
    pub fn dump(&self, starts: &[Value]) -> Vec<Bytes<Target>> {
        let mut queue: Vec<ObjectId> = starts.iter().filter_map(|at| at.provenance).collect();
        let symbols = self.symbols.iter();
        let mut targets: FxHashMap<ObjectId, Target> = symbols
            .map(|(&symbol, &id)| (id, Target::Symbol(symbol)))
            .chain((queue.iter().copied()).zip((0..).map(Target::Object)))
            .collect();
        let mut dumped = Vec::new();
        while let Some(id) = queue.get(dumped.len()) {
            let Some(object) = self.objects.get(id) else {
                dumped.push(Bytes::plain(Vec::new()));
                continue;
            };
            let mut bytes = Bytes {
                values: object.values.clone(),
                uninitialised: object.initialised.iter().map(|bits| !bits).collect(),
                pointers: Vec::new(),
            };
            for (&at, to) in &object.pointers {
                let Some(pointee) = self.objects.get(to) else {
                    continue;
                };
                if pointee.kind == Kind::Heap && !targets.contains_key(to) {
                    targets.insert(*to, Target::Object(queue.len()));
                    queue.push(*to);
                }
                if let Some(&target) = targets.get(to) {
                    let word = &mut bytes.values[at..][..POINTER_BYTES as usize];
                    bytes.pointers.push(Pointer {
                        at: at as u64,
                        target,
                        offset: (little_endian(word) as u64).wrapping_sub(pointee.address),
                    });
                    word.fill(0);
                }
            }
            dumped.push(bytes);
        }
        dumped
    }

    /// Whether the object that `start` points to has ended.
    pub fn is_freed(&self, start: Value) -> bool {
        (start.provenance).is_some_and(|id| !self.objects.contains_key(&id))
    }

    /// A pointer to `size` new uninitialised bytes, whose address has `residue` for its low bits.
    pub fn allocate(&mut self, kind: Kind, size: u64, residue: u64) -> Result<Value, Stop> {
        if size > CAPACITY.saturating_sub(self.held) {
            let what = format!("running code that holds over {} MiB", CAPACITY >> 20);
            return Err(Stop::Unsupported(what.into()));
        }
        self.held += size;
        self.created += 1;
        let (id, address) = (ObjectId(self.created), (self.created << SPACING) + residue);
        let object = Object {
            kind,
            address,
            values: vec![0; size as usize],
            initialised: vec![0; size as usize],
            pointers: BTreeMap::new(),
        };
        self.objects.insert(id, object);
        Ok(pointer(id, address))
    }

    /// Ends the object that `start` points to.
    pub fn release(&mut self, start: Value) {
        if let Some(object) = self
            .provenance(start)
            .ok()
            .and_then(|id| self.objects.remove(&id))
        {
            self.held -= object.values.len() as u64;
        }
    }

    /// A pointer to a function or a global.
    pub fn symbol(&mut self, symbol: Symbol) -> Result<Value, Stop> {
        if let Some(&id) = self.symbols.get(&symbol) {
            return Ok(pointer(id, self.objects[&id].address));
        }
        let kind = match symbol {
            Symbol::Function(function) => Kind::Function(function),
            Symbol::Global(global) => Kind::Unread(global),
        };
        let start = self.allocate(kind, 0, 0)?;
        self.symbols.insert(symbol, self.provenance(start)?);
        Ok(start)
    }

    fn set_contents<T>(
        &mut self,
        id: ObjectId,
        bytes: &Bytes<T>,
        start_of: impl Fn(&mut Self, &T) -> Result<Value, Stop>,
    ) -> Result<(), Stop> {
        let mut values = bytes.values.clone();
        let mut pointers = BTreeMap::new();
        for stored in &bytes.pointers {
            let start = start_of(self, &stored.target)?;
            let address = start.word()?.wrapping_add(stored.offset).to_le_bytes();
            values[stored.at as usize..][..address.len()].copy_from_slice(&address);
            pointers.insert(stored.at as usize, self.provenance(start)?);
        }
        self.held += values.len() as u64;
        self.objects.entry(id).and_modify(|object| {
            object.values = values;
            object.initialised = bytes.uninitialised.iter().map(|bits| !bits).collect();
            object.pointers = pointers;
        });
        Ok(())
    }

    /// Starts or ends the lifetime of the slot at `start`.
    pub fn set_live(&mut self, start: Value, live: bool) {
        if let Some(object) = start.provenance.and_then(|id| self.objects.get_mut(&id)) {
            object.kind = if live { Kind::Variable } else { Kind::Dormant };
            object.values.fill(0);
            object.initialised.fill(0);
            object.pointers.clear();
        }
    }

    /// The object that an access through `pointer` goes to.
    fn provenance(&self, pointer: Value) -> Result<ObjectId, Stop> {
        match (pointer.word()?, self.pointer_at(pointer)?.provenance) {
            (_, Some(object)) => Ok(object),
            (..NULL_PAGE, None) => undefined(Fault::Null),
            (_, None) => Err(Stop::Unsupported(
                "an access through a pointer that is no object's address".into(),
            )),
        }
    }

    /// The live data object that `pointer` came from.
    fn object(&mut self, pointer: Value) -> Result<&mut Object, Stop> {
        let id = self.provenance(pointer)?;
        let kind = match self.objects.get(&id).map(|object| object.kind) {
            None | Some(Kind::Dormant) => return undefined(Fault::Dangling),
            Some(Kind::Function(_)) => {
                return Err(Stop::Unsupported("an access to a function's code".into()));
            }
            Some(Kind::Unread(global)) => {
                let global = self.program.global(global)?;
                self.set_contents(id, &global.contents, |memory, &to| memory.symbol(to))?;
                match global.mutability {
                    Mutability::Constant => Kind::Constant,
                    Mutability::Mutable | Mutability::Scratch => Kind::Variable,
                }
            }
            Some(kind) => kind,
        };
        let object = self.objects.get_mut(&id).expect("it was just found");
        object.kind = kind;
        Ok(object)
    }

    fn access(
        &mut self,
        pointer: Value,
        length: u64,
        align: u64,
        access: Access,
    ) -> Result<(&mut Object, Range<usize>), Stop> {
        let address = pointer.word()?;
        let object = self.object(pointer)?;
        let (start, size) = (address.wrapping_sub(object.address), object.values.len());
        if start
            .checked_add(length)
            .is_none_or(|end| end > size as u64)
        {
            undefined(Fault::OutOfBounds)
        } else if address & (align - 1) != 0 {
            undefined(Fault::Misaligned)
        } else if access == Access::Write && object.kind == Kind::Constant {
            undefined(Fault::WriteToConstant)
        } else {
            Ok((object, start as usize..(start + length) as usize))
        }
    }

    pub fn load(&mut self, address: Value, width: u32, align: u64) -> Result<Value, Stop> {
        let (object, range) = self.access(address, (width / 8).into(), align, Access::Read)?;
        let stored = object.pointers.get(&range.start).copied();
        Ok(Value {
            bits: little_endian(&object.values[range.clone()]),
            uninitialised: little_endian(&object.initialised[range]) ^ crate::mask(width),
            width,
            provenance: stored.filter(|_| width == POINTER_BITS),
        })
    }

    pub fn store(&mut self, address: Value, value: Value, align: u64) -> Result<(), Stop> {
        let length = (value.width / 8).into();
        let (object, range) = self.access(address, length, align, Access::Write)?;
        object.forget_pointers(&range);
        if let Some(provenance) = value.provenance {
            object.pointers.insert(range.start, provenance);
        }
        let length = range.len();
        object.values[range.clone()].copy_from_slice(&value.bits.to_le_bytes()[..length]);
        object.initialised[range].copy_from_slice(&(!value.uninitialised).to_le_bytes()[..length]);
        Ok(())
    }

    pub fn copy(
        &mut self,
        destination: Value,
        source: Value,
        length: u64,
        overlap: Overlap,
    ) -> Result<(), Stop> {
        if length == 0 {
            return Ok(());
        }
        let (object, from) = self.access(source, length, 1, Access::Read)?;
        let values = object.values[from.clone()].to_vec();
        let initialised = object.initialised[from.clone()].to_vec();
        let pointers: Vec<(usize, ObjectId)> = (object.pointers.range(from.clone()))
            .filter(|&(at, _)| at + POINTER_BYTES as usize <= from.end)
            .map(|(at, &id)| (at - from.start, id))
            .collect();
        let (object, to) = self.access(destination, length, 1, Access::Write)?;
        let distance = source.bits.abs_diff(destination.bits);
        let is_allowed = overlap == Overlap::Any || overlap == Overlap::Exact && distance == 0;
        if distance < length.into() && !is_allowed {
            return undefined(Fault::Overlap);
        }
        object.forget_pointers(&to);
        let moved = pointers.into_iter().map(|(at, id)| (at + to.start, id));
        object.pointers.extend(moved);
        object.values[to.clone()].copy_from_slice(&values);
        object.initialised[to].copy_from_slice(&initialised);
        Ok(())
    }

    pub fn fill(&mut self, destination: Value, byte: Value, length: u64) -> Result<(), Stop> {
        if length > 0 {
            let (object, range) = self.access(destination, length, 1, Access::Write)?;
            object.forget_pointers(&range);
            object.values[range.clone()].fill(byte.bits as u8);
            object.initialised[range].fill(!byte.uninitialised as u8);
        }
        Ok(())
    }

    /// The bytes at `address`, initialised or not.
    pub fn read_bytes(&mut self, address: Value, length: u64) -> Result<Vec<u8>, Stop> {
        if length == 0 {
            return Ok(Vec::new());
        }
        let (object, range) = self.access(address, length, 1, Access::Read)?;
        Ok(object.values[range].to_vec())
    }

    pub fn write_bytes(&mut self, address: Value, bytes: &[u8]) -> Result<(), Stop> {
        if !bytes.is_empty() {
            let (object, range) = self.access(address, bytes.len() as u64, 1, Access::Write)?;
            object.forget_pointers(&range);
            object.values[range.clone()].copy_from_slice(bytes);
            object.initialised[range].fill(u8::MAX);
        }
        Ok(())
    }

    pub fn string_length(&mut self, string: Value) -> Result<u64, Stop> {
        let (object, first) = self.access(string, 1, 1, Access::Read)?;
        for at in first.start..object.values.len() {
            if object.initialised[at] != u8::MAX {
                return undefined(Fault::Uninitialised);
            } else if object.values[at] == 0 {
                return Ok((at - first.start) as u64);
            }
        }
        undefined(Fault::OutOfBounds)
    }

    pub fn require_accessible(&mut self, at: Value, length: u64, align: u64) -> Result<(), Stop> {
        match at.word()? {
            _ if length > 0 => self.access(at, length, align, Access::Read).map(drop),
            0 => undefined(Fault::Null),
            address if !address.is_multiple_of(align) => undefined(Fault::Misaligned),
            _ => Ok(()),
        }
    }

    pub fn offset(&mut self, pointer: Value, bytes: u64, in_bounds: bool) -> Result<Value, Stop> {
        let pointer = self.pointer_at(pointer)?;
        let moved = Value {
            bits: pointer.word()?.wrapping_add(bytes).into(),
            ..pointer
        };
        if in_bounds && bytes != 0 {
            self.access(pointer, 0, 1, Access::Read)?;
            self.access(moved, 0, 1, Access::Read)?;
        }
        Ok(moved)
    }

    /// `address` with the provenance of the nearest object, if it is near one.
    pub fn pointer_at(&self, address: Value) -> Result<Value, Stop> {
        let nearest = address.word()?.wrapping_add(1 << (SPACING - 1)) >> SPACING;
        let evident = (1..=self.created).contains(&nearest);
        Ok(Value {
            provenance: address.provenance.or(evident.then_some(ObjectId(nearest))),
            ..address
        })
    }

    /// The size and the alignment of the heap object that starts at `pointer`.
    pub fn heap_layout(&self, pointer: Value) -> Result<(u64, u64), Stop> {
        let address = pointer.word()?;
        match self.objects.get(&self.provenance(pointer)?) {
            Some(object) if object.kind == Kind::Heap && object.address == address => {
                Ok((object.values.len() as u64, address % (1 << SPACING)))
            }
            Some(object) if object.kind == Kind::Given => Err(Stop::Unsupported(
                "freeing or resizing an argument's memory".into(),
            )),
            _ => undefined(Fault::InvalidFree),
        }
    }

    /// The function that `callee` points to.
    pub fn function_at(&self, callee: Value) -> Result<FunctionId, Stop> {
        match self.objects.get(&self.provenance(callee)?) {
            Some(&Object {
                kind: Kind::Function(function),
                address,
                ..
            }) if callee.bits == address.into() => Ok(function),
            _ => Err(Stop::Unsupported("a call to what is no function".into())),
        }
    }
}

fn little_endian(bytes: &[u8]) -> u128 {
    let high_first = bytes.iter().rev();
    high_first.fold(0, |value, &byte| value << 8 | u128::from(byte))
}
