//! Inputs for a signature that no other side says more about.

use std::sync::Arc;

use keq_claim::bind::{byte_type, has_pointers, is_empty};
use keq_claim::inputs::Region;
use keq_ir::{
    Expression, Extent, FunctionBuilder, ListedProgram, POINTER_BITS, Reach, Side, Terminator,
    Type, TypeKind,
};

const IDLE: &str = "nothing";

/// The pointers of which neither their type nor the user says how far they reach.
#[derive(Default)]
pub(crate) struct Pointers {
    /// Such parameters, and whether each is taken to lead to at least one element.
    open: Vec<(String, bool)>,
    /// Whether there are such pointers within the parameters.
    has_inner: bool,
    /// Those that are only numbers, since nothing is known of the memory behind them.
    unfollowed: Vec<String>,
}

impl Pointers {
    /// If the region's extent is not known, whether it is taken to have an element.
    pub fn has_element(&self, region: &Region) -> Option<bool> {
        let parameter = self.open.iter().find(|(name, _)| *name == region.name);
        let is_free = region
            .length
            .as_ref()
            .is_some_and(|length| length.given.is_none());
        let is_inner = self.has_inner && is_free && region.text.is_none();
        (parameter.map(|&(_, has_element)| has_element)).or(is_inner.then_some(false))
    }

    pub fn has_open(&self) -> bool {
        self.has_inner || !self.open.is_empty()
    }

    /// Why a null pointer may be no fault of the function's.
    pub fn excuse_for_null(&self) -> Option<String> {
        let names = self.unfollowed.join("`, `");
        (!names.is_empty()).then(|| format!("nothing says what memory is behind `{names}`"))
    }

    pub fn assumptions(&self) -> impl Iterator<Item = String> {
        let with_element = self.open.iter().filter(|(_, has_element)| *has_element);
        let rule = "no run is followed outside memory whose extent is not known";
        with_element
            .map(|(name, _)| format!("`{name}` points to at least one element"))
            .chain(self.has_open().then(|| rule.to_owned()))
    }

    /// `ty` with an extent for every pointer in it. Notes those that are no promise.
    fn with_extents(&mut self, ty: &Type, name: &str) -> Arc<Type> {
        let mut ty = ty.clone();
        match &mut ty.kind {
            TypeKind::Struct { fields, .. } => {
                for field in fields {
                    field.ty = self.with_extents(&field.ty, &format!("{name}.{}", field.name));
                }
            }
            TypeKind::Array { element, .. } => *element = self.with_extents(element, name),
            TypeKind::Pointer(pointer) => match pointer.extent {
                Extent::Unknown | Extent::Unfollowed => {
                    pointer.extent = Extent::Unfollowed;
                    self.unfollowed.push(name.to_owned());
                }
                extent => {
                    self.has_inner |= extent == Extent::Arbitrary;
                    pointer.target = self.with_extents(&pointer.target, name);
                }
            },
            _ => {}
        }
        Arc::new(ty)
    }
}

/// The side as it is verified.
pub(super) fn with_every_input(given: &Side) -> (Side, Pointers) {
    let mut pointers = Pointers::default();
    let mut side = Side {
        result_map: None,
        forwarded_arguments: Some(Vec::new()),
        globals: Vec::new(),
        callers: keq_ir::Callers::default(),
        ..given.clone()
    };
    for (index, parameter) in side.parameters.iter_mut().enumerate() {
        let (name, mut ty) = (&parameter.name, Type::clone(&parameter.ty));
        let TypeKind::Pointer(pointer) = &mut ty.kind else {
            parameter.ty = pointers.with_extents(&ty, name);
            continue;
        };
        if pointer.extent != Extent::Unknown
            || matches!(
                pointer.target.kind,
                TypeKind::Callback(_) | TypeKind::Opaque(_)
            )
        {
            parameter.ty = pointers.with_extents(&ty, name);
            continue;
        }
        pointer.target = match is_empty(&pointer.target) {
            true => byte_type(),
            false => pointers.with_extents(&pointer.target, name),
        };
        if parameter.reach.is_none() {
            let next = given.parameters.get(index + 1).map(|next| &next.ty.kind);
            let may_be_counted = matches!(next, Some(TypeKind::Integer { .. }))
                && !matches!(
                    pointer.target.kind,
                    TypeKind::Struct { .. } | TypeKind::Union { .. }
                );
            pointers.open.push((name.clone(), !may_be_counted));
            // Elements with pointers are made one by one, so there cannot be any number of them.
            match has_pointers(&pointer.target) && !may_be_counted {
                true => parameter.reach = Some(Reach::Fixed(1)),
                false => pointer.extent = Extent::Arbitrary,
            }
            // Its `const` binds neither the caller's memory nor the function.
            pointer.writable = true;
        }
        parameter.ty = Arc::new(ty);
    }
    (side, pointers)
}

/// A function that takes nothing and returns at once.
pub(super) fn idle() -> (Side, ListedProgram) {
    let mut entry = FunctionBuilder::new(IDLE);
    entry.parameter(POINTER_BITS, None);
    entry.parameter(POINTER_BITS, None);
    entry.function_mut().is_library = true;
    entry.terminate(Terminator::Return(Vec::new()));
    let mut program = ListedProgram::default();
    program.add_function(entry.finish());
    let side = Side {
        language: IDLE.into(),
        name: IDLE.into(),
        signature: String::new(),
        span: None,
        parameters: Vec::new(),
        call: Expression {
            entry: IDLE.into(),
            text: String::new(),
            ty: Arc::new(Type::new(IDLE, 0, 1, TypeKind::Void)),
        },
        precondition: None,
        result_map: None,
        forwarded_arguments: None,
        outputs: keq_ir::Outputs::default(),
        callers: keq_ir::Callers::default(),
        globals: Vec::new(),
    };
    (side, program)
}
