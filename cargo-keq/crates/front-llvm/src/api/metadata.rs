//! Metadata and debug information.

use std::ffi::c_uint;
use std::path::Path;
use std::ptr::null_mut;

use keq_ir::Span;

use super::ffi::{Raw, bytes, list, llvm, present};
use super::{Value, ValueKind};

/// The fixed number of the `!dbg` attachment.
const DEBUG_KIND: c_uint = 0;

/// A metadata node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node<'c>(Value<'c>);

/// A source file, as debug information names it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct File<'c>(Value<'c>);

impl File<'_> {
    /// Absolute, if the compiler recorded enough.
    pub fn path(self) -> String {
        let this = self.0;
        let (mut directory_length, mut name_length) = (0, 0);
        let directory = llvm!(
            this,
            LLVMDIFileGetDirectory(this.raw, &raw mut directory_length)
        );
        let name = llvm!(this, LLVMDIFileGetFilename(this.raw, &raw mut name_length));
        // SAFETY: the node owns both.
        let [directory, name] = [(directory, directory_length), (name, name_length)]
            .map(|(text, length)| String::from_utf8_lossy(unsafe { bytes(text, length as usize) }));
        let path = Path::new(&*directory).join(&*name);
        path.components().as_path().to_string_lossy().into()
    }
}

impl<'c> Node<'c> {
    fn operand_values(self) -> Vec<Option<Value<'c>>> {
        let this = self.0;
        let count = llvm!(this, LLVMGetMDNodeNumOperands(this.raw));
        let mut operands = vec![null_mut(); count as usize];
        llvm!(this, LLVMGetMDNodeOperands(this.raw, operands.as_mut_ptr()));
        let value = |raw| present(raw).map(|raw| this.sibling(raw));
        operands.into_iter().map(value).collect()
    }

    /// The operands of a list. One that is absent, or is no node, is `None`.
    pub fn items(self) -> Vec<Option<Self>> {
        let is_node = |value: &Value<'c>| !llvm!(value, LLVMIsAMDNode(value.raw)).is_null();
        (self.operand_values().into_iter())
            .map(|value| value.filter(is_node).map(Self))
            .collect()
    }

    /// The operands that are constant integers.
    pub(crate) fn integers(self) -> Vec<u128> {
        let values = self.operand_values().into_iter().flatten();
        values.filter_map(Value::as_integer).collect()
    }

    /// The fields of a debug information node.
    ///
    /// The C API has getters for few of them, and the order of a node's operands changes between
    /// releases, while the names in its printed form stay.
    pub fn fields(self) -> Fields<'c> {
        let text = self.0.text();
        let inside = text.split_once('(').map_or("", |(_, rest)| rest);
        let mut quoted = false;
        let fields = inside
            .strip_suffix(')')
            .unwrap_or(inside)
            .split(|character| {
                quoted ^= character == '"';
                character == ',' && !quoted
            })
            .filter_map(|field| field.trim().split_once(": "))
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        Fields { node: self, fields }
    }
}

/// The named fields of a [`Node`].
pub struct Fields<'c> {
    node: Node<'c>,
    fields: Vec<(String, String)>,
}

impl<'c> Fields<'c> {
    /// A field as LLVM prints it, such as `DW_TAG_typedef`.
    pub fn get(&self, name: &str) -> Option<&str> {
        let (_, value) = self.fields.iter().find(|(field, _)| field == name)?;
        Some(value)
    }

    /// A field that is a number.
    pub fn number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get(name)?.parse().ok()
    }

    /// A field that is a string.
    pub fn string(&self, name: &str) -> Option<String> {
        // Each backslash comes before the two hexadecimal digits of one byte.
        let mut parts = self.get(name)?.trim_matches('"').split('\\');
        let mut text = parts.next()?.as_bytes().to_vec();
        for part in parts {
            text.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
            text.extend(&part.as_bytes()[2..]);
        }
        Some(String::from_utf8_lossy(&text).into())
    }

    /// A field that is another node.
    pub fn node(&self, name: &str) -> Option<Node<'c>> {
        // Apart from its module, a node is printed as its address.
        let printed = self.get(name)?;
        self.node.items().into_iter().flatten().find(|Node(item)| {
            printed == format!("<{:p}>", llvm!(item, LLVMValueAsMetadata(item.raw)))
        })
    }
}

impl<'c> Value<'c> {
    fn node(self, metadata: Raw) -> Node<'c> {
        Node(self.sibling(llvm!(self, LLVMMetadataAsValue(self.context.raw, metadata))))
    }

    /// Of an instruction: its attachment of this kind, such as `range`.
    pub(crate) fn attachment(self, kind: &str) -> Option<Node<'c>> {
        let (text, length) = (kind.as_ptr().cast(), kind.len() as c_uint);
        let kind = llvm!(
            self,
            LLVMGetMDKindIDInContext(self.context.raw, text, length)
        );
        present(llvm!(self, LLVMGetMetadata(self.raw, kind))).map(|raw| Node(self.sibling(raw)))
    }

    fn description(self) -> Option<Raw> {
        match self.kind() {
            ValueKind::Function => present(llvm!(self, LLVMGetSubprogram(self.raw))),
            ValueKind::Variable => {
                let mut count = 0;
                let entries = llvm!(self, LLVMGlobalCopyAllMetadata(self.raw, &raw mut count));
                let expression = (0..count as c_uint)
                    .find(|&at| {
                        llvm!(self, LLVMValueMetadataEntriesGetKind(entries, at)) == DEBUG_KIND
                    })
                    .map(|at| llvm!(self, LLVMValueMetadataEntriesGetMetadata(entries, at)));
                llvm!(self, LLVMDisposeValueMetadataEntries(entries));
                present(llvm!(
                    self,
                    LLVMDIGlobalVariableExpressionGetVariable(expression?)
                ))
            }
            _ => None,
        }
    }

    /// The `DISubprogram` of a function, or the `DIGlobalVariable` of a variable.
    pub fn debug_info(self) -> Option<Node<'c>> {
        self.description().map(|metadata| self.node(metadata))
    }

    /// Where a function or a variable is defined.
    pub fn span(self) -> Option<Span> {
        let description = self.description()?;
        let (file, line) = match self.kind() {
            ValueKind::Function => (
                llvm!(self, LLVMDIScopeGetFile(description)),
                llvm!(self, LLVMDISubprogramGetLine(description)),
            ),
            _ => (
                llvm!(self, LLVMDIVariableGetFile(description)),
                llvm!(self, LLVMDIVariableGetLine(description)),
            ),
        };
        Some(Span {
            file: File(self.sibling(present(file)?)).path().into(),
            line,
            column: 0,
        })
    }

    /// Of an instruction: its file, line and column, then those of each call it was inlined at.
    pub(crate) fn locations(self) -> impl Iterator<Item = (File<'c>, u32, u32)> {
        let first = llvm!(self, LLVMInstructionGetDebugLoc(self.raw));
        let caller = move |location| llvm!(self, LLVMDILocationGetInlinedAt(location));
        list(first, caller).filter_map(move |location| {
            let scope = llvm!(self, LLVMDILocationGetScope(location));
            let file = present(llvm!(self, LLVMDIScopeGetFile(scope)))?;
            let line = llvm!(self, LLVMDILocationGetLine(location));
            let column = llvm!(self, LLVMDILocationGetColumn(location));
            (line > 0).then_some((File(self.sibling(file)), line, column))
        })
    }

    /// Of an instruction: the innermost block or function that it is written in.
    pub(crate) fn scope(self) -> Option<Node<'c>> {
        let location = present(llvm!(self, LLVMInstructionGetDebugLoc(self.raw)))?;
        Some(self.node(llvm!(self, LLVMDILocationGetScope(location))))
    }

    /// Of an instruction: the file in which its code is written, wherever that was inlined.
    pub fn source_file(self) -> Option<String> {
        self.locations().next().map(|(file, ..)| file.path())
    }

    /// Whether the library can tell [`Value::described_variables`].
    pub(crate) fn has_variable_records(self) -> bool {
        let functions = &self.context.functions;
        functions.LLVMDbgVariableRecordGetValue.is_some()
    }

    /// Of an instruction: the values that the debug records before it describe, with their variables.
    fn records(self) -> Option<Vec<(Self, Node<'c>)>> {
        const LABEL: i32 = 0;
        let functions = &self.context.functions;
        let value_of = functions.LLVMDbgVariableRecordGetValue?;
        let variable_of = functions.LLVMDbgVariableRecordGetVariable?;
        let kind_of = functions.LLVMDbgRecordGetKind?;
        let (first, next) = (
            functions.LLVMGetFirstDbgRecord?,
            functions.LLVMGetNextDbgRecord?,
        );
        // SAFETY: each record but a label's describes a variable.
        let describe = |record| unsafe {
            if kind_of(record) == LABEL {
                return None;
            }
            let value = self.sibling(present(value_of(record, 0))?);
            Some((value, self.node(variable_of(record))))
        };
        // SAFETY: it is an instruction.
        let records = unsafe { list(first(self.raw), |record| next(record)) };
        Some(records.filter_map(describe).collect())
    }

    /// Of an instruction: the values that the debug records before it give a variable's name.
    pub(crate) fn described_variables(self) -> Option<Vec<(Self, String)>> {
        const NAME_OPERAND: usize = 1;
        let named = |(value, variable): (Self, Node<'c>)| {
            let name = (*variable.operand_values().get(NAME_OPERAND)?)?;
            let mut length = 0;
            let text = llvm!(self, LLVMGetMDString(name.raw, &raw mut length));
            // SAFETY: the node owns its name.
            let name = String::from_utf8_lossy(unsafe { bytes(text, length as usize) });
            Some((value, name.into_owned()))
        };
        Some(self.records()?.into_iter().filter_map(named).collect())
    }

    /// Of an `alloca`: its `DILocalVariable`, if the library can tell.
    pub(crate) fn local_variable(self) -> Option<Node<'c>> {
        let declared = |call: Self| {
            call.callee().filter(|it| it.name() == "llvm.dbg.declare")?;
            let value = (*Node(call.argument(0)?).operand_values().first()?)?;
            Some((value, Node(call.argument(1)?)))
        };
        let described = |it: Self| it.records().into_iter().flatten().chain(declared(it));
        let mut all = self.function()?.instructions().flat_map(described);
        Some(all.find(|it| it.0 == self)?.1)
    }
}
