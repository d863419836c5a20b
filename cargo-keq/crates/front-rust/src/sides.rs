//! Describes each pair's Rust functions to the checker.

use std::sync::Arc;

use keq_dwarf::{DebugInfo, Node};
use keq_ir::{
    BoundGlobal, Callers, Enums, Expression, Extent, GlobalPlace, Optional, Output, Outputs,
    Parameter, Reach, Side, Type, TypeKind,
};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::compile::Compilation;
use crate::record::{self, Record, Returns};
use crate::survey::{Placement, Use};
use crate::types::{Types, mark_user_data};

/// The Rust half of a pair.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sides {
    /// The annotated function.
    pub candidate: Side,
    /// A Rust reference, which is in the same program.
    pub reference: Option<Side>,
}

/// A pair's sides, or why it has none.
type Described = Result<Sides, String>;

/// The sides of each of the crate's pairs, by the number of its record.
pub fn describe(compilation: &Compilation) -> Result<Vec<(usize, Described)>, Error> {
    let root = compilation.graph.root();
    let info = compilation.debug_info()?;
    let mut types = Types::new(&info, compilation);
    let survey = root.survey(&compilation.krate.directory)?;
    types.represent(&survey.types).map_err(Error::Package)?;
    let described = survey.uses.iter().map(|found| {
        let mut describer = Describer {
            info: &info,
            types: &mut types,
            record: &found.record,
        };
        let sides = describer.sides(found, &root.invocation.directory);
        (found.record.number, sides)
    });
    Ok(described.collect())
}

/// Those of the crate's statics whose types can be described.
pub fn statics(compilation: &Compilation) -> Result<Vec<BoundGlobal>, Error> {
    let info = compilation.debug_info()?;
    let mut types = Types::new(&info, compilation);
    let described = info.statics().filter_map(|node| {
        Some(BoundGlobal {
            name: node.name.clone(),
            ty: types.describe(info.type_of(node)?).ok()?,
            place: GlobalPlace::Named(info.path(node).join("::")),
        })
    });
    Ok(described.collect())
}

struct Describer<'a, 'b> {
    info: &'a DebugInfo,
    types: &'b mut Types<'a>,
    record: &'b Record,
}

impl<'a> Describer<'a, '_> {
    fn sides(&mut self, found: &Use, rustc_directory: &std::path::Path) -> Described {
        if let Placement::Refused(reason) = &found.placement {
            return Err(reason.clone());
        }
        let record = self.record;
        let mut parameters: Vec<_> = (record.parameters.iter().enumerate())
            .map(|(index, parameter)| self.parameter(index, parameter))
            .collect::<Result<_, _>>()?;
        let bare = parameters.iter_mut().filter(|it| it.reach.is_none());
        mark_user_data(bare.map(|it| &mut it.ty));
        let forwarded_arguments = record.c_args.as_ref().map(|texts| {
            (texts.iter().enumerate())
                .map(|(index, text)| self.forwarded(index, text))
                .collect()
        });
        let candidate = Side {
            language: "Rust".to_owned(),
            name: found.name.clone(),
            signature: record.signature.clone(),
            span: Some(record.place.span(rustc_directory)),
            parameters,
            call: self.expression("call", &record.function)?,
            precondition: (record.requires.as_ref())
                .map(|text| self.expression("requires", text))
                .transpose()?,
            result_map: match &record.returns {
                Some(Returns::Map(text)) => Some(self.expression("returns", text)?),
                _ => None,
            },
            forwarded_arguments: forwarded_arguments.transpose()?,
            outputs: Outputs {
                parameters: Vec::new(),
                values: (record.outputs.iter().enumerate())
                    .map(|(index, output)| self.output(index, output))
                    .collect::<Result<_, _>>()?,
            },
            globals: self.globals("global", |(_, own)| own)?,
            callers: Callers {
                abi: found.abi.clone(),
                give_up: self.moved_parameters(),
                enums: Enums::Closed,
            },
        };
        let reference = match &record.reference {
            record::Reference::Rust(path) => Some(self.reference(path, &found.name)?),
            record::Reference::C(..) => None,
        };
        Ok(Sides {
            candidate,
            reference,
        })
    }

    fn parameter(
        &mut self,
        index: usize,
        written: &record::Parameter,
    ) -> Result<Parameter, String> {
        let name = written.name.clone();
        let ty = self.type_of("call", &format!("keq_argument_{index}"))?;
        let reach = match &written.reach {
            None => None,
            Some(_) if !matches!(&ty.kind, TypeKind::Pointer(p) if p.extent == Extent::Unknown) => {
                return Err(format!(
                    "only a raw pointer can be given a length or a NUL, but `{name}` is `{}`",
                    ty.name
                ));
            }
            Some(record::Reach::NulTerminated) => Some(Reach::NulTerminated),
            Some(record::Reach::Elements(text)) => {
                let count = self.expression(&format!("len_{index}"), text)?;
                if !matches!(count.ty.kind, TypeKind::Integer { .. }) {
                    return Err(format!(
                        "the length `{text}` of `{name}` must be an integer, not `{}`",
                        count.ty.name
                    ));
                }
                Some(Reach::Elements(count))
            }
        };
        Ok(Parameter { name, ty, reach })
    }

    fn output(&mut self, index: usize, written: &record::Output) -> Result<Output, String> {
        let record::Output {
            name,
            capacity,
            map,
        } = written;
        let mut text = name.clone();
        text.extend(capacity.iter().map(|count| format!("[{count}]")));
        text.extend(map.iter().map(|map| format!(" = {map}")));
        let role = format!("out_len_{index}");
        let capacity = (capacity
            .as_ref()
            .map(|count| self.optional(&role, count, 1)))
        .transpose()?;
        if let Some(Optional { expression, ty, .. }) = &capacity
            && !(matches!(ty.kind, TypeKind::Integer { .. }) && ty.size <= keq_ir::POINTER_BYTES)
        {
            return Err(format!(
                "the size `{}` of `{name}` must be an integer of at most 64 bits, not `{}`",
                expression.text, ty.name
            ));
        }
        let field = usize::from(capacity.is_none());
        Ok(Output {
            value: self.optional(&format!("out_{index}"), map.as_deref().unwrap_or(""), field)?,
            capacity,
            text,
        })
    }

    /// An entry that writes three fields, of which this `field` is the value, and the last says if it is set.
    fn optional(&mut self, role: &str, text: &str, field: usize) -> Result<Optional, String> {
        let expression = self.expression(role, text)?;
        let find = |at: usize| {
            let TypeKind::Struct { fields, .. } = &expression.ty.kind else {
                return None;
            };
            fields.iter().find(|it| it.name == at.to_string())
        };
        let value = find(field).filter(|it| it.bit_offset == 0);
        let (value, flag) = (value.zip(find(2))).ok_or_else(|| self.missing(role))?;
        Ok(Optional {
            ty: value.ty.clone(),
            presence_at: flag.bit_offset,
            expression,
        })
    }

    /// Those whose types are not `Copy`. Only a pair with `c_args` has the entry that tells.
    fn moved_parameters(&mut self) -> Vec<usize> {
        let count = self.record.parameters.len();
        let is_moved = |index: &usize| {
            (self.type_of("copies", &format!("keq_copy_{index}")))
                .is_ok_and(|ty| ty.kind == TypeKind::Bool)
        };
        (0..count).filter(is_moved).collect()
    }

    fn forwarded(&mut self, index: usize, text: &str) -> Result<Expression, String> {
        let mut expression = self.expression(&format!("argument_{index}"), text)?;
        if text == "None"
            && let TypeKind::Pointer(null) = &mut Arc::make_mut(&mut expression.ty).kind
        {
            null.optional = true;
        }
        Ok(expression)
    }

    fn globals(
        &mut self,
        role: &str,
        name: fn(&(String, String)) -> &String,
    ) -> Result<Vec<BoundGlobal>, String> {
        let globals = self.record.globals.iter().map(name).enumerate();
        let globals = globals.map(|(index, name)| {
            let role = format!("{role}_{index}");
            let address = self.node(&role, "keq_result")?;
            let global = (self.info.type_of(address)).ok_or_else(|| self.missing(&role))?;
            Ok(BoundGlobal {
                name: name.clone(),
                ty: self.types.describe(global)?,
                place: GlobalPlace::Entry(self.record.entry(&role)),
            })
        });
        globals.collect()
    }

    fn reference(&mut self, path: &str, candidate: &str) -> Result<Side, String> {
        let call = self.expression("reference", path)?;
        let entry = self.record.entry("reference");
        let types: Vec<Arc<Type>> = (0..)
            .map_while(|index| self.info.pointee(&entry, &format!("keq_argument_{index}")))
            .map(|node| self.types.describe(node))
            .collect::<Result<_, _>>()?;
        let definition = self.definition(path, candidate);
        let names = definition.map(|function| {
            let parameters = self.info.children(function, gimli::DW_TAG_formal_parameter);
            Vec::from_iter(parameters.map(|parameter| parameter.name.as_str()))
        });
        let names = names.filter(|names| names.len() == types.len());
        let parameters = Vec::from_iter(types.into_iter().enumerate().map(|(index, ty)| {
            let name = names
                .as_ref()
                .map(|names| names[index])
                .filter(|n| !n.is_empty());
            Parameter {
                name: name.map_or_else(|| format!("_{index}"), str::to_owned),
                ty,
                reach: None,
            }
        }));
        let list = parameters
            .iter()
            .map(|p| format!("{}: {}", p.name, p.ty.name));
        let result = match call.ty.kind {
            TypeKind::Void => String::new(),
            _ => format!(" -> {}", call.ty.name),
        };
        Ok(Side {
            language: "Rust".to_owned(),
            name: path.to_owned(),
            signature: format!("fn {path}({}){result}", Vec::from_iter(list).join(", ")),
            span: definition.and_then(|function| function.span.clone()),
            parameters,
            call,
            precondition: None,
            result_map: None,
            forwarded_arguments: None,
            outputs: Outputs::default(),
            callers: Callers::default(),
            globals: self.globals("reference_global", |(theirs, _)| theirs)?,
        })
    }

    /// The function that `path` names, if its spelling leaves no doubt. Only reports use it.
    fn definition(&self, path: &str, candidate: &str) -> Option<&'a Node> {
        let relative = |segment: &&str| ["crate", "self", "super", "Self", ""].contains(segment);
        let wanted = Vec::from_iter(path.split("::").filter(|segment| !relative(segment)));
        let candidate = Vec::from_iter(candidate.split("::"));
        let info = self.info;
        let found = Vec::from_iter(info.functions(wanted.last()?).filter(|function| {
            let path = info.path(function);
            path.ends_with(&wanted) && path[1..] != candidate
        }));
        let beside_candidate = |function: &&Node| {
            info.path(function)[1..] == [&candidate[..candidate.len() - 1], &wanted].concat()
        };
        match found.as_slice() {
            [only] => Some(only),
            several => several.iter().copied().find(beside_candidate),
        }
    }

    fn expression(&mut self, role: &str, text: &str) -> Result<Expression, String> {
        Ok(Expression {
            entry: self.record.entry(role),
            text: text.to_owned(),
            ty: self.type_of(role, "keq_result")?,
        })
    }

    fn type_of(&mut self, role: &str, variable: &str) -> Result<Arc<Type>, String> {
        self.types.describe(self.node(role, variable)?)
    }

    fn node(&self, role: &str, variable: &str) -> Result<&'a Node, String> {
        (self.info.pointee(&self.record.entry(role), variable)).ok_or_else(|| self.missing(role))
    }

    fn missing(&self, role: &str) -> String {
        let entry = self.record.entry(role);
        format!("the compiler's debug information does not describe the entry `{entry}`")
    }
}
