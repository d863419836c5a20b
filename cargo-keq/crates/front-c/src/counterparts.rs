//! The C types that another language's types say they represent.
//!
//! Each is looked up once, in the file that its user names. A function of any file then has it
//! wherever a type is the same by C's rule for two files: see [`Identity`].

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use keq_front_llvm::Context;
use keq_ir::{Counterpart, Expression, Side, Type, TypeKind};

use crate::compiler::in_parallel;
use crate::declared::{Identity, declaration, declaring_file};
use crate::entries::{escape_hazard, over_locals};
use crate::file::CFile;
use crate::spelling::{DebugType, declare, is_writable};
use crate::survey::{PROBE, parse, variable_type};
use crate::{Compiler, Error, Meanings, Request, types};

/// One C type, and the options about it that are written in C.
#[derive(Clone, Debug, Default)]
pub struct TypeRequest {
    /// For [`Counterpart::id`].
    pub id: usize,
    /// The file that defines it, and how that is compiled. Its function means nothing.
    pub file: Request,
    /// `struct ring`, or a typedef.
    pub name: String,
    /// `c_invariant`.
    pub invariant: Option<String>,
    /// Each `len` and `cap`, be it a member's path or an expression.
    pub counts: Vec<String>,
    /// Each `tag` and `none`.
    pub constants: Vec<String>,
}

/// The answer to a [`TypeRequest`].
#[derive(Clone, Debug)]
pub struct Represented {
    pub(crate) identity: Identity,
    pub(crate) counterpart: Arc<Counterpart>,
    /// The real path of the file that has its members.
    pub(crate) declared_in: Option<PathBuf>,
    name: String,
    /// The source of its entries, each with the text that it is made from.
    entries: Vec<(String, String)>,
}

impl Compiler {
    /// Answers each request, in order. One request's failure is not another's.
    pub fn find_types(
        &self,
        requests: &[TypeRequest],
        jobs: usize,
    ) -> Vec<Result<Represented, Error>> {
        let (mut meanings, mut known) = (Meanings::default(), HashMap::new());
        let files = requests.iter().enumerate().map(|(index, own)| {
            let shipped = self.known(&own.file, &own.file.file, &mut meanings, &mut known, jobs);
            (index, own, shipped.and_then(|it| it.unit(self, None)))
        });
        let mut answers = in_parallel(files.collect(), jobs, |(index, own, file)| {
            (index, file.and_then(|(file, _)| self.find_type(own, &file)))
        });
        answers.sort_by_key(|it| it.0);
        answers.into_iter().map(|it| it.1).collect()
    }

    fn find_type(&self, request: &TypeRequest, file: &CFile) -> Result<Represented, Error> {
        let name = &request.name;
        let blame = |text: &str, message: &str| option_error(name, text, message);
        let mut texts = (request.invariant.iter().chain(&request.counts)).chain(&request.constants);
        if let Some(error) = texts.find_map(|text| Some(blame(text, escape_hazard(text)?))) {
            return Err(error);
        }
        let probe = format!("__typeof__({name}) *{PROBE};\n{name} *{PROBE}_by_name;\n");
        let constants = Vec::from_iter(
            (request.constants.iter().enumerate()).map(|(at, it)| (it.clone(), constant(at, it))),
        );
        let missing = || Error::NoType {
            name: name.clone(),
            file: file.name.clone(),
        };
        let bitcode =
            (file.compile(self, &(probe.clone() + &sources(&constants)))).or_else(|all| {
                file.compile(self, "")?;
                file.compile(self, &probe).map_err(|_| missing())?;
                Err(self.culprit(file, name, &constants).unwrap_or(all))
            })?;
        let context = Context::new(self.library())?;
        let module = parse(&context, &bitcode)?;
        let pointer = (module.symbol(&format!("{PROBE}_by_name"))).and_then(variable_type);
        let named = pointer.and_then(|it| it.fields().node("baseType"));
        let (declared, is_handle) = declaration(named).ok_or_else(missing)?;
        let value = |(at, (text, _)): (usize, &(String, String))| {
            let bytes = module.symbol(&format!("{PROBE}_{at}"))?.constant_bytes()?;
            Some((text.clone(), i128::from_le_bytes(*bytes.first_chunk()?)))
        };
        let values = constants.iter().enumerate().map(value);
        let mut own = Represented {
            identity: Identity::of(declared),
            declared_in: declaring_file(declared),
            counterpart: Arc::new(Counterpart {
                id: request.id,
                constants: values.flatten().collect(),
                ..Counterpart::default()
            }),
            name: name.clone(),
            entries: Vec::new(),
        };
        own.add_entries(request, Some(declared), is_handle);
        own.check(self, file)?;
        Ok(own)
    }

    /// The error for the first of these texts whose source does not compile.
    fn culprit(&self, file: &CFile, name: &str, all: &[(String, String)]) -> Option<Error> {
        all.iter()
            .find_map(|(text, source)| match file.compile(self, source) {
                Err(Error::Compile { message, .. }) => Some(option_error(name, text, &message)),
                outcome => outcome.err(),
            })
    }
}

impl Represented {
    fn add_entries(&mut self, request: &TypeRequest, ty: DebugType<'_>, is_handle: bool) {
        let written = match declare(ty, "") {
            exact if is_writable(&exact) => exact,
            _ if is_handle => format!("__typeof__(*({})0)", request.name),
            _ => request.name.clone(),
        };
        let mut entry = |text: &String, ty: Type, after: &str| {
            let hash = blake3::hash(format!("{written} {} {text}", ty.name).as_bytes()).to_hex();
            let entry = format!("__keq_type_{}", &hash[..16]);
            let before = format!(
                "{written} *const self = __keq_arguments[0];\n    *({} *)__keq_result = (",
                ty.name
            );
            let source = over_locals(&entry, &[], text, [&before, after]);
            self.entries.push((text.clone(), source));
            Expression {
                entry,
                text: text.clone(),
                ty: Arc::new(ty),
            }
        };
        let (described, own) = (types::describe(ty), Arc::make_mut(&mut self.counterpart));
        let truth = Type::new("_Bool", 1, 1, TypeKind::Bool);
        own.invariant = (request.invariant.as_ref()).map(|text| entry(text, truth, ");"));
        let count = Type::new("long long", 8, 8, TypeKind::Integer { signed: true });
        for text in &request.counts {
            if !is_member(&described, text) && own.counts.iter().all(|it| it.text != *text) {
                // Only an integer has bits to combine.
                own.counts.push(entry(text, count.clone(), ") | 0;"));
            }
        }
    }

    /// Fails if its entries do not compile after `file`.
    pub(crate) fn check(&self, compiler: &Compiler, file: &CFile) -> Result<(), Error> {
        (compiler.culprit(file, &self.name, &self.entries)).map_or(Ok(()), Err)
    }

    /// The definitions of its entries.
    pub(crate) fn definitions(&self) -> impl Iterator<Item = &String> {
        self.entries.iter().map(|it| &it.1)
    }

    /// Whether a type of the side's has it.
    pub(crate) fn is_in(&self, side: &Side) -> bool {
        let mut types = side.declared_types().into_iter();
        types.any(|ty| ty.declaration.counterparts.contains(&self.counterpart))
    }
}

fn option_error(name: &str, text: &str, message: &str) -> Error {
    Error::TypeOption {
        name: name.to_owned(),
        text: text.to_owned(),
        message: message.to_owned(),
    }
}

fn sources(all: &[(String, String)]) -> String {
    all.iter().map(|it| it.1.as_str()).collect()
}

/// A string of the value's 16 bytes. One more keeps it from being all zeros, which is no string.
fn constant(index: usize, text: &str) -> String {
    let text = text.replace(['\n', '\r'], " ");
    let value = format!("{PROBE}_value_{index}");
    let byte = |at| format!("(unsigned char)({value} >> 8 * {at}), ");
    format!(
        "#line 1 \"constant\"\nstatic const __int128_t {value} = ({text}) | 0;\n\
         const unsigned char {PROBE}_{index}[] = {{ {}1 }};\n",
        String::from_iter((0..16).map(byte))
    )
}

/// Whether `path` may lead to a member of the type or, as a variant's does, of a part of it.
fn is_member(ty: &Type, path: &str) -> bool {
    let (TypeKind::Struct { fields, .. } | TypeKind::Union { fields }) = &ty.kind else {
        return false;
    };
    fields.iter().any(|field| {
        let rest = (path.strip_prefix(&field.name)).and_then(|it| it.strip_prefix('.'));
        path == field.name
            || rest
                .into_iter()
                .chain([path])
                .any(|it| is_member(&field.ty, it))
    })
}
