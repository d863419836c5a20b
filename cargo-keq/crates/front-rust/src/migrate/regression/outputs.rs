//! Assertions that a result gives what the reference writes through the parameters of `out`.

use keq_ir::example::{Datum, Elements};
use keq_ir::{Extent, Output, PointerType, Type, TypeKind};

use super::values::{Writer, Written, byte_string, bytes, each, is_primitive, length};

/// An expression for an `Option` of a reference to what `out` takes of `result` by default.
pub fn payload(result: &str, ty: &Type) -> String {
    let has = |name: &str| matches!(&ty.kind, TypeKind::Variants { variants, .. } if variants.iter().any(|it| it.name == name));
    match &ty.kind {
        _ if has("Ok") => format!("{result}.as_ref().ok()"),
        _ if has("Some") => format!("{result}.as_ref()"),
        TypeKind::Pointer(it) if it.optional => format!("{result}.as_ref()"),
        _ => format!("Some(&{result})"),
    }
}

impl Writer<'_> {
    /// `value` is an `Option` of a reference, and `expected` what the reference writes to `name`.
    pub fn assert_output(
        &mut self,
        name: &str,
        value: &str,
        output: &Output,
        expected: &Datum,
    ) -> Written<()> {
        if *expected == Datum::Unknown {
            let why = format!("the reference does not write `{name}`");
            self.lines
                .push(format!("assert!({value}.is_none(), {why:?});"));
            return Ok(());
        }
        let variable = self.fresh(name);
        self.within(&format!("if let Some({variable}) = {value}"), |writer| {
            let (mut place, mut ty) = (format!("(*{variable})"), &*output.value.ty);
            if let (TypeKind::Pointer(pointer), Datum::Array(items), Some(_)) =
                (&ty.kind, expected, &output.capacity)
            {
                return writer.assert_start(&variable, pointer, items);
            }
            while let TypeKind::Pointer(reference) = &ty.kind
                && !matches!(
                    expected,
                    Datum::Null | Datum::Pointer { .. } | Datum::Contents(_)
                )
            {
                (place, ty) = (format!("(*{place})"), &reference.target);
            }
            writer.assert(&place, ty, expected)
        })
    }

    /// That `written` begins with the sequence, and a string's NUL.
    fn assert_start(
        &mut self,
        sequence: &str,
        pointer: &PointerType,
        written: &Elements,
    ) -> Written<()> {
        let known = written.iter().take_while(|it| it.0 != Datum::Unknown);
        let (known, element) = (&Elements::from_iter(known.cloned()), &pointer.target);
        let is_plain = known
            .iter()
            .all(|it| matches!(it.0, Datum::Number(_)) && self.scalar(element, &it.0).is_some());
        let (own, theirs) = match pointer.extent {
            Extent::Utf8 { .. } => (
                format!("[{sequence}.as_bytes(), b\"\\0\"].concat()"),
                byte_string(&bytes(known)),
            ),
            Extent::NulTerminated { .. } => (
                format!("{sequence}.to_bytes_with_nul()"),
                byte_string(&bytes(known)),
            ),
            _ if is_primitive(element) && is_plain && !known.is_empty() => {
                (sequence.to_owned(), self.list(element, known)?)
            }
            _ => {
                self.lines
                    .push(format!("assert!({sequence}.len() <= {});", length(known)));
                return each(known).enumerate().try_for_each(|(index, item)| {
                    let place = format!("{sequence}[{index}]");
                    self.within(&format!("if {sequence}.len() > {index}"), |it| {
                        it.assert(&place, element, item)
                    })
                });
            }
        };
        let [start, all] = ["start", "written"].map(|name| self.fresh(name));
        self.lines.extend([
            format!("let ({start}, {all}) = ({own}, {theirs});"),
            format!("assert_eq!(Some(&{start}[..]), {all}.get(..{start}.len()));"),
        ]);
        Ok(())
    }

    /// Puts the lines that `write` adds into a block after `head`.
    fn within(&mut self, head: &str, write: impl FnOnce(&mut Self) -> Written<()>) -> Written<()> {
        self.lines.push(format!("{head} {{"));
        let first = self.lines.len();
        write(self)?;
        (self.lines[first..].iter_mut()).for_each(|line| line.insert_str(0, "    "));
        self.lines.push("}".to_owned());
        Ok(())
    }
}
