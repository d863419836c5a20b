//! Objects of which there is one for each index, such as the strings of a slice of any length.
//!
//! A member's address, size and bytes are functions of its index, and it is made when that address
//! is first met. Two indices that are equal but written differently give two objects with equal
//! addresses and contents. That shows only to a write, which is refused, and to a comparison of
//! their pointers, which is [noted](World::open_identities) as for any two shared inputs.

use keq_ir::{Op, POINTER_BITS};
use keq_terms::{FunctionSymbol, Reading, Term};
use rustc_hash::FxHashMap;

use crate::{Contents, Object, ObjectId, Origin, Provenance, Value, World};

struct Family {
    /// In a memory, this object has the size and the terminator of any member.
    id: ObjectId,
    address: FunctionSymbol,
    stride: u64,
    /// One element of one member.
    element: Contents,
}

#[derive(Default)]
pub(crate) struct Families {
    all: Vec<Family>,
    /// Each one's family, index and contents.
    members: FxHashMap<ObjectId, (ObjectId, Term, Contents)>,
}

impl World<'_> {
    /// The placeholder for a member's index.
    pub fn member_index(&self) -> Term {
        (self.terms).variable("#member", POINTER_BITS, Reading::Unsigned)
    }

    /// Makes the object stand for a family, whose members are like [`Contents::elements`] with their
    /// indices put in. Gives the address of the member at `index`, as a number.
    pub fn found_family(&self, id: ObjectId, stride: u64, element: Contents, index: Term) -> Term {
        let width = POINTER_BITS - self.alignment(id).trailing_zeros();
        let address = (self.terms).function(&format!("&{}", self.unique_name(id)), width);
        let mut objects = self.objects.borrow_mut();
        if objects.families.all.iter().all(|it| it.id != id) {
            objects.families.all.push(Family {
                id,
                address,
                stride,
                element,
            });
        }
        drop(objects);
        let member = self.member_at(self.terms.call(address, &[index]));
        self.base(member.expect("it is its family's address"))
    }

    /// Makes `id` stand for a family of copies of those of `member`, which lie anywhere else. Gives
    /// the address of that one's copy.
    pub fn copy_family(&self, id: ObjectId, member: ObjectId) -> Option<Term> {
        let (family, index) = self.membership(member)?;
        let (stride, element) = {
            let all = &self.objects.borrow().families.all;
            let family = all.iter().find(|it| it.id == family)?;
            (family.stride, family.element.clone())
        };
        Some(self.found_family(id, stride, element, index))
    }

    /// The objects that stand for families.
    pub fn families(&self) -> Vec<ObjectId> {
        (self.objects.borrow().families.all.iter().map(|it| it.id)).collect()
    }

    /// If the object is a member: its family, and its index.
    pub fn membership(&self, id: ObjectId) -> Option<(ObjectId, Term)> {
        let members = &self.objects.borrow().families.members;
        members.get(&id).map(|it| (it.0, it.1))
    }

    /// If the object is a member: the bits of its address that its alignment leaves open.
    pub(crate) fn member_address(&self, id: ObjectId) -> Option<Term> {
        let (family, index) = self.membership(id)?;
        let all = &self.objects.borrow().families.all;
        let address = all.iter().find(|it| it.id == family)?.address;
        Some(self.terms.call(address, &[index]))
    }

    /// The member of which `leaf` is the [address](Self::member_address).
    pub(crate) fn member_at(&self, leaf: Term) -> Option<ObjectId> {
        let (terms, objects) = (self.terms, self.objects.borrow());
        if objects.families.all.is_empty() {
            return None;
        }
        let (None, operands) = terms.structure(leaf) else {
            return None;
        };
        let [index] = operands[..] else { return None };
        let mut all = objects.families.all.iter();
        let family = all.find(|it| terms.call(it.address, &[index]) == leaf)?;
        let (id, stride, template) = (family.id, family.stride, family.element.clone());
        drop(objects);
        let origin = Origin::Given {
            name: format!("{} at {index:?}", self.unique_name(id)).into(),
            read_only: true,
        };
        let member = self.object(origin, self.alignment(id), Some(self.name(id).into()));
        if self.membership(member).is_none() {
            let mut element = Contents::uninitialised();
            for (at, size) in template.pieces(self, 0, stride) {
                let value = template.read_at(self, at, size);
                let [bits, gaps] = self.of_member([value.bits, self.gaps(value)], index);
                element.write_at(self, at, self.partly_initialised(bits, gaps));
            }
            let entry = (id, index, Contents::elements(stride, element));
            (self.objects.borrow_mut().families.members).insert(member, entry);
        }
        Some(member)
    }

    fn of_member(&self, templates: [Term; 2], index: Term) -> [Term; 2] {
        let own = (self.terms).substitute(&templates, &[(self.member_index(), index)]);
        [own[0], own[1]]
    }

    /// The member, in a memory that has this object for its family.
    pub(crate) fn member_like(&self, id: ObjectId, family: &Object) -> Option<Object> {
        let (_, index, contents) = self.objects.borrow().families.members.get(&id)?.clone();
        let [size, end] = self.of_member(
            [family.size, family.terminator.unwrap_or(family.size)],
            index,
        );
        self.place(id, size);
        Some(Object {
            terminator: family.terminator.map(|_| end),
            ..Object::new(self, size, contents)
        })
    }

    /// The value as a pointer, wherever it is just a member's address.
    pub fn as_member(&self, value: Value) -> Value {
        let has_families = !self.objects.borrow().families.all.is_empty();
        if !has_families
            || value.provenance != Provenance::None
            || self.terms.width(value.bits) != POINTER_BITS
        {
            return value;
        }
        let mut members = self.objects_under(&[value.bits]);
        members.retain(|&id| self.membership(id).is_some());
        let whole = members.iter().find(|&&id| self.base(id) == value.bits);
        let pointer = match (whole, self.terms.structure(value.bits)) {
            (Some(&id), _) => Value::pointer(id, self.word(0)),
            (None, (Some(Op::Select), operands)) if !members.is_empty() => {
                let [if_set, if_clear] =
                    [1, 2].map(|it| self.as_member(Value::number(operands[it])));
                self.select(operands[0], if_set, if_clear)
            }
            _ => value,
        };
        Value {
            uninitialised: value.uninitialised,
            ..pointer
        }
    }
}
