//! The types that have `represents`. Each is known by an entry that points to it, not by its name.

use std::sync::Arc;

use keq_dwarf::Node;
use keq_ir::{Expression, Representation};

use super::Types;
use crate::record::{self, TypeRecord};

impl<'a> Types<'a> {
    /// Gives these types their representations in all that is described from now on.
    pub fn represent(&mut self, types: &[(String, TypeRecord)]) -> Result<(), String> {
        for (name, record) in types {
            let (node, own) = (
                self.result_of(record, "type")?,
                self.representation(name, record)?,
            );
            if self.represented.insert(node.id, Arc::new(own)).is_some() {
                return Err(format!(
                    "`{name}` has `represents` twice for one instance, and can stand for only one C type"
                ));
            }
        }
        self.described.clear();
        Ok(())
    }

    fn representation(
        &mut self,
        name: &str,
        record: &TypeRecord,
    ) -> Result<Representation, String> {
        let mut expression = |role: &str, text: &String| {
            Ok::<_, String>(Expression {
                entry: record::entry(record.number, role),
                text: text.clone(),
                ty: self.describe(self.result_of(record, role)?)?,
            })
        };
        let invariant = (record.invariant.as_ref()).map(|text| expression("invariant", text));
        let derived = record.derived.iter().enumerate();
        let derived = derived.map(|(index, (path, text))| {
            Ok((path.clone(), expression(&format!("field_{index}"), text)?))
        });
        Ok(Representation {
            id: record.number,
            name: name.to_owned(),
            reference: record.c_type.clone(),
            invariant: invariant.transpose()?,
            derived: derived.collect::<Result<_, String>>()?,
            ignored: record.ignored.clone(),
            tag: record.tag.clone(),
            parts: record.parts.clone(),
        })
    }

    fn result_of(&self, record: &TypeRecord, role: &str) -> Result<&'a Node, String> {
        let entry = record::entry(record.number, role);
        (self.info.pointee(&entry, "keq_result")).ok_or_else(|| {
            format!("the compiler's debug information does not describe the entry `{entry}`")
        })
    }
}
