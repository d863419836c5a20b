//! The identities of objects, and the first contents of globals.

mod families;

use std::rc::Rc;
use std::sync::Arc;

use keq_ir::{FunctionId, Global, GlobalId, Mutability, Region, Symbol, Unsupported};
use keq_terms::Reading;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Contents, Object, ProgramId, Value, World};

/// Names an object in every [`Memory`](crate::Memory) of one [`World`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(u32);

/// Where an object comes from. Equal origins are one object, so that paths which run the same
/// code at the same moment allocate the same objects, and can be merged.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Made by the checker, under a name of its choice.
    Given {
        /// Unique among such objects.
        name: Arc<str>,
        /// Whether external functions leave it alone.
        read_only: bool,
    },
    /// A slot of one call.
    Slot {
        /// The call.
        context: usize,
        /// Which of its slots.
        index: usize,
    },
    /// Allocated by one execution of an instruction.
    Allocated {
        /// That execution.
        context: usize,
        /// Who ends its life.
        region: Region,
    },
    /// What a slot or an allocation was before it was made again.
    Former(ObjectId),
    /// A global.
    Global(ProgramId, GlobalId),
    /// A function, which has an address but no bytes.
    Function(ProgramId, FunctionId),
}

/// The edges of an object that nobody stated, so that memory may go on beyond them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guess {
    /// Every size is tried, but nothing is put before it.
    Start,
    /// Its size is a guess too.
    StartAndEnd,
}

struct Identity {
    origin: Origin,
    align: u64,
    name: Option<Arc<str>>,
}

#[derive(Default)]
pub(crate) struct Objects {
    identities: Vec<Identity>,
    by_origin: FxHashMap<(Origin, u64), ObjectId>,
    /// The objects that have room after their end, in the programs of this one's realm.
    roomy: FxHashSet<(ObjectId, ProgramId)>,
    guessed: FxHashMap<ObjectId, Guess>,
    /// The caller's objects that a run may free.
    heap: FxHashSet<ObjectId>,
    pub(crate) seals: FxHashMap<ObjectId, Vec<crate::Seal>>,
    families: families::Families,
    pub(crate) frontier_visits: usize,
    left: Vec<(keq_terms::Term, u64)>,
    /// The slots that are aligned further than their sources ask, with what those do.
    asked_alignments: FxHashMap<ObjectId, u64>,
    pristine: FxHashMap<ObjectId, (Rc<Global>, Object)>,
    input_names: FxHashMap<ObjectId, Rc<str>>,
}

impl World<'_> {
    /// The object with this origin and alignment.
    pub fn object(&self, origin: Origin, align: u64, name: Option<Arc<str>>) -> ObjectId {
        let Objects {
            identities,
            by_origin,
            ..
        } = &mut *self.objects.borrow_mut();
        *by_origin
            .entry((origin, align))
            .or_insert_with_key(|(origin, _)| {
                let id =
                    u32::try_from(identities.len()).expect("memory runs out before 2^32 objects");
                identities.push(Identity {
                    origin: origin.clone(),
                    align,
                    name,
                });
                ObjectId(id)
            })
    }

    /// An object that the checker makes.
    pub fn given(&self, name: &str, align: u64, read_only: bool) -> ObjectId {
        let name = Arc::<str>::from(name);
        self.object(
            Origin::Given {
                name: name.clone(),
                read_only,
            },
            align,
            Some(name),
        )
    }

    /// Says that programs like this one may own memory after the object's end, of an unknown size.
    pub fn leave_room_after(&self, object: ObjectId, program: ProgramId) {
        self.objects.borrow_mut().roomy.insert((object, program));
    }

    pub(crate) fn has_room_after(&self, object: ObjectId, program: ProgramId) -> bool {
        let realm = |program: ProgramId| self.tenants[program.0].realm;
        let mut owners = (0..self.tenants.len()).map(ProgramId);
        let roomy = &self.objects.borrow().roomy;
        owners.any(|owner| roomy.contains(&(object, owner)) && realm(owner) == realm(program))
    }

    /// Has an access beyond these edges refused. As a fault on both sides, it would agree.
    pub fn guess_edges(&self, object: ObjectId, guess: Guess) {
        self.objects.borrow_mut().guessed.insert(object, guess);
    }

    /// An audit has none, since it reports each access that may be outside.
    pub(crate) fn guessed_edges(&self, object: ObjectId) -> Option<Guess> {
        let guess = self.objects.borrow().guessed.get(&object).copied();
        guess.filter(|_| !self.audits)
    }

    /// The object that a global or function is.
    pub fn symbol(&self, program: ProgramId, symbol: Symbol) -> ObjectId {
        let origin = match symbol {
            Symbol::Global(id) => Origin::Global(program, id),
            Symbol::Function(id) => Origin::Function(program, id),
        };
        self.object(origin, 1, None)
    }

    /// Where the object comes from.
    pub fn origin(&self, object: ObjectId) -> Origin {
        self.objects.borrow().identities[object.0 as usize]
            .origin
            .clone()
    }

    pub(crate) fn is_given(&self, object: ObjectId) -> bool {
        let origin = &self.objects.borrow().identities[object.0 as usize].origin;
        matches!(origin, Origin::Given { .. })
    }

    /// Whether the caller chooses what it holds.
    pub(crate) fn is_input(&self, object: ObjectId) -> bool {
        match self.global(object) {
            Ok(Some((global, _))) => global.mutability != Mutability::Constant,
            _ => self.is_given(object),
        }
    }

    /// Whether it was allocated, and not on the stack.
    pub fn is_on_heap(&self, object: ObjectId) -> bool {
        matches!(self.origin(object), Origin::Allocated { region, .. } if region != Region::Stack)
            || self.objects.borrow().heap.contains(&object)
    }

    /// Says that the caller has allocated the object, and that a run may free it.
    pub fn put_on_heap(&self, object: ObjectId) {
        self.objects.borrow_mut().heap.insert(object);
    }

    /// Says that a stand-in leaves so many elements of this size, which its callee was able to allocate.
    pub fn note_left(&self, count: keq_terms::Term, size: u64) {
        self.objects.borrow_mut().left.push((count, size));
    }

    /// All that was [noted](Self::note_left) so.
    pub fn left_by_stand_ins(&self) -> Vec<(keq_terms::Term, u64)> {
        self.objects.borrow().left.clone()
    }

    /// The object's name in the source, or else a number.
    pub fn name(&self, object: ObjectId) -> String {
        if let Ok(Some((global, _))) = self.global(object) {
            return global.name.clone();
        }
        let objects = self.objects.borrow();
        let name = &objects.identities[object.0 as usize].name;
        name.as_deref()
            .map_or_else(|| format!("object {}", object.0), str::to_owned)
    }

    /// Whether it is a variable of the source.
    pub fn has_name(&self, object: ObjectId) -> bool {
        self.objects.borrow().identities[object.0 as usize]
            .name
            .is_some()
    }

    /// A name that no other object has.
    pub(crate) fn unique_name(&self, object: ObjectId) -> String {
        format!("{}#{}", self.name(object), object.0)
    }

    /// What the object's address is a multiple of.
    pub fn alignment(&self, object: ObjectId) -> u64 {
        match self.global(object) {
            Ok(Some((global, _))) => global.align,
            _ => self.objects.borrow().identities[object.0 as usize].align,
        }
    }

    pub(crate) fn note_asked_alignment(&self, object: ObjectId, asked: u64) {
        (self.objects.borrow_mut().asked_alignments).insert(object, asked);
    }

    /// The alignment that a variable's source asks for, which others may count on.
    pub fn asked_alignment(&self, object: ObjectId) -> u64 {
        let asked = match self.global(object) {
            Ok(Some((global, _))) => global.asked_align,
            _ => self.objects.borrow().asked_alignments.get(&object).copied(),
        };
        asked.unwrap_or_else(|| self.alignment(object))
    }

    /// The mutable globals that any path has touched so far.
    pub fn mutable_globals(&self) -> Vec<(ObjectId, Rc<Global>, Object)> {
        let objects = self.objects.borrow();
        let mut found: Vec<_> = (objects.pristine.iter())
            .filter(|(_, (global, _))| global.mutability != Mutability::Constant)
            .map(|(&id, (global, object))| (id, global.clone(), object.clone()))
            .collect();
        found.sort_by_key(|&(id, ..)| id);
        found
    }

    /// The constant ones.
    pub fn constant_globals(&self) -> Vec<Rc<Global>> {
        let objects = self.objects.borrow();
        let all = objects
            .pristine
            .iter()
            .map(|(id, (global, _))| (id, global));
        let all = std::collections::BTreeMap::from_iter(all).into_values();
        (all.filter(|it| it.mutability == Mutability::Constant)
            .cloned())
        .collect()
    }

    /// The name under which a mutable global that has been touched is an input.
    pub fn input_name(&self, object: ObjectId) -> Option<Rc<str>> {
        self.objects.borrow().input_names.get(&object).cloned()
    }

    /// If the object is a global: what it holds when its program starts.
    pub fn first_value(&self, object: ObjectId) -> Option<Object> {
        let (Origin::Global(program, _), (global, own)) =
            (self.origin(object), self.global(object).ok()??)
        else {
            return None;
        };
        Some(Object::new(
            self,
            own.size,
            Contents::constant(program, global),
        ))
    }

    /// If the object is a global: its definition, and what it holds before a call.
    pub fn global(&self, object: ObjectId) -> Result<Option<(Rc<Global>, Object)>, Unsupported> {
        let objects = self.objects.borrow();
        let Origin::Global(program, id) = objects.identities[object.0 as usize].origin else {
            return Ok(None);
        };
        if let Some(known) = objects.pristine.get(&object) {
            return Ok(Some(known.clone()));
        }
        drop(objects);
        let global = self.program(program).global(id)?;
        let size = global.contents.values.len() as u64;
        let contents = match global.mutability {
            Mutability::Constant => Contents::constant(program, global.clone()),
            Mutability::Mutable | Mutability::Scratch => {
                if global.mutability == Mutability::Scratch {
                    self.exposed.borrow_mut().errnos.push(object);
                }
                let name = self.name_as_input(program, &global);
                (self.objects.borrow_mut().input_names).insert(object, name.clone());
                self.arbitrary_contents(&name, Some(size))
            }
        };
        let entry = (global, Object::new(self, self.word(size), contents));
        self.objects
            .borrow_mut()
            .pristine
            .insert(object, entry.clone());
        Ok(Some(entry))
    }

    /// Initialised bytes that may be anything, and are the same for the same name.
    pub fn arbitrary_contents(&self, name: &str, size: Option<u64>) -> Contents {
        let terms = self.terms;
        let holding = |bits| Contents::holding(Value::number(bits));
        if let Some(size @ (1 | 2 | 4 | 8)) = size {
            return holding(terms.variable(name, size as u32 * 8, Reading::Unsigned));
        }
        let byte = terms.call(terms.function(name, 8), &[self.element_index()]);
        Contents::elements(1, holding(byte))
    }
}
