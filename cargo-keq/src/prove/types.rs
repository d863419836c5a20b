//! Looks up the C types that Rust types represent.

use std::collections::HashMap;
use std::sync::Arc;

use keq_front_c::{Compiler, Represented, TypeRequest};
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
pub fn look_up(
    compiler: &Compiler,
    types: &[RepresentedType],
    jobs: usize,
) -> Vec<Result<Represented, BrokenType>> {
    let answers = compiler.find_types(&Vec::from_iter(types.iter().map(request)), jobs);
    let answers = types.iter().zip(answers).map(|(own, answer)| {
        let broken = |why: &str, help: Option<String>| BrokenType {
            id: own.id,
            problem: format!("for `{}`, {why}", own.name),
            help: Vec::from_iter(help),
        };
        match &own.problem {
            Some(problem) => Err(broken(problem, None)),
            None => {
                answer.map_err(|it| broken(&it.to_string(), it.help(keq_ir::Spelling::Attribute)))
            }
        }
    });
    answers.collect()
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
