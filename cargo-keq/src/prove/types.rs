//! Looks up the C types that Rust types represent.

use std::collections::HashMap;
use std::sync::Arc;

use keq_front_c::{Compiler, Handler, Represented, Request, TypeRequest};
use keq_front_rust::{Pair, RepresentedType};
use serde::{Deserialize, Serialize};

use super::plan::c_request;

/// A type whose C half cannot be set up. That is an error for each pair that has the type.
#[derive(Clone, Serialize, Deserialize)]
pub struct BrokenType {
    pub id: usize,
    pub problem: String,
    pub help: Vec<String>,
}

impl BrokenType {
    fn new(own: &RepresentedType, why: &str, help: Option<String>) -> Self {
        Self {
            id: own.id,
            problem: format!("in `{}`, {why}", own.name),
            help: Vec::from_iter(help),
        }
    }

    fn by(own: &RepresentedType, error: &keq_front_c::Error) -> Self {
        Self::new(
            own,
            &error.to_string(),
            error.help(keq_ir::Spelling::Attribute),
        )
    }
}

/// The types of one crate in one profile.
#[derive(Clone, Default)]
pub struct Types {
    pub found: Arc<[Represented]>,
    pub broken: Vec<BrokenType>,
}

/// By the crate's id and the profile.
#[derive(Default)]
pub struct AllTypes(HashMap<(String, String), Types>);

impl AllTypes {
    pub fn find(compiler: &Compiler, types: &[RepresentedType], jobs: usize) -> Self {
        let mut all = HashMap::<_, (Vec<_>, Vec<_>)>::new();
        for (own, answer) in types.iter().zip(look_up(compiler, types, jobs)) {
            let key = (own.krate.id().to_owned(), own.profile.clone());
            let (found, broken) = all.entry(key).or_default();
            match answer {
                Ok(represented) => found.push(represented),
                Err(why) => broken.push(why),
            }
        }
        let types = |(key, (found, broken)): (_, (Vec<_>, _))| {
            let found = found.into();
            (key, Types { found, broken })
        };
        Self(all.into_iter().map(types).collect())
    }

    /// Those that the pair's function may have.
    pub fn beside(&self, pair: &Pair) -> Types {
        let key = (pair.krate.id().to_owned(), pair.profile.clone());
        self.0.get(&key).cloned().unwrap_or_default()
    }
}

/// An answer for each type, in order.
fn look_up(
    compiler: &Compiler,
    types: &[RepresentedType],
    jobs: usize,
) -> Vec<Result<Represented, BrokenType>> {
    let answers = compiler.find_types(&Vec::from_iter(types.iter().map(request)), jobs);
    let answers = types
        .iter()
        .zip(answers)
        .map(|(own, answer)| match &own.problem {
            Some(problem) => Err(BrokenType::new(own, problem, None)),
            None => answer.map_err(|error| BrokenType::by(own, &error)),
        });
    answers.collect()
}

/// For each type, in order, the functions that take or return it: in its own files, and in those
/// of its crate's pairs that include its declaration.
pub fn survey(
    compiler: &Compiler,
    types: &[RepresentedType],
    jobs: usize,
) -> Vec<Result<Vec<Handler>, BrokenType>> {
    let mut answers = look_up(compiler, types, jobs).into_iter();
    let mut all = Vec::new();
    for own in types.chunk_by(|a, b| a.krate.id() == b.krate.id() && a.profile == b.profile) {
        let answers = Vec::from_iter(answers.by_ref().take(own.len()));
        let found = Arc::<[_]>::from_iter(answers.iter().flatten().cloned());
        let files = own
            .iter()
            .map(|it| &it.file)
            .chain(own[0].neighbours.iter());
        let requests = Vec::from_iter(files.map(|file| Request {
            types: found.clone(),
            ..c_request(file)
        }));
        let handlers = compiler.handlers(&requests, jobs);
        // A pair's file that cannot be read is that pair's error.
        let neighbours = handlers[own.len()..].iter().flatten().flatten();
        for ((own, answer), at_home) in own.iter().zip(answers).zip(&handlers) {
            all.push(answer.and_then(|_| {
                let at_home = at_home.as_ref().map_err(|it| BrokenType::by(own, it))?;
                let at_home = at_home.iter().filter(|it| it.types.contains(&own.id));
                let others = (neighbours.clone()).filter(|it| it.included_types.contains(&own.id));
                Ok(at_home.chain(others).cloned().collect())
            }));
        }
    }
    all
}

fn request(own: &RepresentedType) -> TypeRequest {
    let counts = own.parts.iter().flat_map(|it| [&it.length, &it.capacity]);
    let constants = own.parts.iter().flat_map(|it| [&it.tag, &it.none]);
    TypeRequest {
        id: own.id,
        file: c_request(&own.file),
        name: own.c_type.clone(),
        invariant: own.c_invariant.clone(),
        counts: counts.flatten().cloned().collect(),
        constants: constants.flatten().cloned().collect(),
    }
}
