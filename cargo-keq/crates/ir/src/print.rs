//! The text of a function, for people who debug a front end or a pass.

use std::fmt::{self, Display, Formatter};

use crate::{Action, Function, Operand, Overlap, Register, Span, Stop, Terminator};

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let library = if self.is_library { "library " } else { "" };
        let parameters = self.declare(&self.parameters);
        writeln!(f, "{library}fn {}({parameters}) {{", self.name)?;
        for (id, slot) in self.slots.iter().enumerate() {
            let name = named('s', id, slot.name.as_deref());
            writeln!(f, "  {name}: {} bytes, align {}", slot.size, slot.align)?;
        }
        for (id, block) in self.blocks.iter().enumerate() {
            writeln!(f, "b{id}:")?;
            for instruction in &block.instructions {
                let text = self.action_text(&instruction.action);
                match instruction.action.results() {
                    [] => write!(f, "  {text}")?,
                    results => write!(f, "  {} = {text}", self.declare(results))?,
                }
                end_line(f, instruction.span.as_ref())?;
            }
            write!(f, "  {}", self.terminator_text(&block.terminator))?;
            end_line(f, block.span.as_ref())?;
        }
        write!(f, "}}")
    }
}

fn end_line(f: &mut Formatter<'_>, span: Option<&Span>) -> fmt::Result {
    match span {
        Some(span) => writeln!(f, "  ; line {}", span.line),
        None => writeln!(f),
    }
}

fn named(prefix: char, id: usize, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("{prefix}{id}'{name}"),
        None => format!("{prefix}{id}"),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn stop_text(stop: &Stop) -> String {
    match stop {
        Stop::Abort(how) => format!("abort {how:?}"),
        Stop::Undefined(fault) => format!("undefined {fault:?}"),
        Stop::Unsupported(what) => format!("unsupported {what:?}"),
    }
}

/// These accept indices that are out of range, so that a malformed function can be looked at.
impl Function {
    fn declare(&self, registers: &[Register]) -> String {
        list(registers.iter().map(|&register| {
            let width = self.registers.get(register.0).map_or(0, |info| info.width);
            format!("{}:{width}", self.operand_text(register.into()))
        }))
    }

    fn operand_text(&self, operand: Operand) -> String {
        let moved = |start: String, offset: u64| match offset {
            0 => format!("&{start}"),
            _ => format!("&{start}{:+}", offset.cast_signed()),
        };
        match operand {
            Operand::Register(Register(id)) => {
                let name = self.registers.get(id).and_then(|info| info.name.as_deref());
                named('r', id, name)
            }
            Operand::Constant { bits, width } if bits < 4096 => format!("{bits}:{width}"),
            Operand::Constant { bits, width } => format!("{bits:#x}:{width}"),
            Operand::Uninitialised(width) => format!("uninitialised:{width}"),
            Operand::Slot(id, offset) => {
                let name = self.slots.get(id.0).and_then(|slot| slot.name.as_deref());
                moved(named('s', id.0, name), offset)
            }
            Operand::Global(id, offset) => moved(format!("g{}", id.0), offset),
            Operand::Function(id) => format!("&f{}", id.0),
        }
    }

    fn operands_text(&self, operands: &[Operand]) -> String {
        list(operands.iter().map(|&operand| self.operand_text(operand)))
    }

    fn action_text(&self, action: &Action) -> String {
        let operands = self.operands_text(&action.operands());
        match action {
            Action::Copy { .. } => operands,
            Action::Freeze { .. } => format!("freeze {operands}"),
            Action::Volatile { is_write: true, .. } => format!("volatile write {operands}"),
            Action::Volatile { .. } => format!("volatile read {operands}"),
            Action::Compute { op, .. } => format!("{op:?} {operands}"),
            Action::Uninterpreted { name, .. } => format!("uninterpreted {name} {operands}"),
            Action::Offset {
                in_bounds: true, ..
            } => format!("offset in bounds {operands}"),
            Action::Offset { .. } => format!("offset {operands}"),
            Action::FromAddress { .. } => format!("from address {operands}"),
            Action::Load { align, .. } => format!("load {operands}, align {align}"),
            Action::Store { align, .. } => format!("store {operands}, align {align}"),
            Action::CopyBytes {
                overlap: Overlap::Any | Overlap::Exact,
                ..
            } => format!("move bytes {operands}"),
            Action::CopyBytes { .. } => format!("copy bytes {operands}"),
            Action::FillBytes { .. } => format!("fill bytes {operands}"),
            Action::StringLength { .. } => format!("string length {operands}"),
            Action::BeginLifetime(slot) => format!("begin lifetime s{}", slot.0),
            Action::Redeclare(slot) => format!("redeclare s{}", slot.0),
            Action::EndLifetime(slot) => format!("end lifetime s{}", slot.0),
            Action::Allocate { align, region, .. } => {
                format!("allocate {region:?} {operands}, align {align}")
            }
            Action::Free { .. } => format!("free {operands}"),
            Action::AllocationSize { .. } => format!("allocation size {operands}"),
            Action::AllocationAlignment { .. } => format!("allocation alignment {operands}"),
            Action::ReleaseStack { .. } => format!("release stack {operands}"),
            Action::Require { otherwise, .. } => {
                format!("require {operands} else {}", stop_text(otherwise))
            }
            Action::Claim { claim, .. } => {
                format!("claim {operands} else {}", stop_text(&claim.otherwise))
            }
            Action::RequireInitialised(_) => format!("require initialised {operands}"),
            Action::RequireAccessible { align, .. } => {
                format!("require accessible {operands}, align {align}")
            }
            Action::Call { .. } => format!("call {operands}"),
        }
    }

    fn terminator_text(&self, terminator: &Terminator) -> String {
        match terminator {
            Terminator::Jump(target) => format!("jump b{}", target.0),
            Terminator::Switch {
                value,
                cases,
                otherwise,
            } => {
                let cases = list(
                    cases
                        .iter()
                        .map(|(case, to)| format!("{case} -> b{}", to.0)),
                );
                let value = self.operand_text(*value);
                format!("switch {value} [{cases}] else b{}", otherwise.0)
            }
            Terminator::Return(values) if values.is_empty() => "return".to_owned(),
            Terminator::Return(values) => format!("return {}", self.operands_text(values)),
            Terminator::Stop(stop) => stop_text(stop),
        }
    }
}
