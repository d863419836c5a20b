//! Edits of a Rust function that works on data. The compiler weeds out those of the wrong type.

use std::collections::BTreeSet;
use std::ops::Range;

use syn::visit::{self, Visit};
use syn::{Block, Expr, Field, Item, Stmt};

use super::items::range;
use crate::mutants::edits::{self, Edit};
use crate::mutants::source::code_only;

/// The value for which a dormant mutant wakes. `runtime.rs` makes it often.
const NEEDLE: u8 = 77;
/// The lengths, depths and turns of a loop at which one wakes.
const COUNTS: [usize; 4] = [2, 3, 6, 19];

/// The edits of `body`, which lies in `source` among these `items`.
pub fn of(source: &str, items: &[Item], body: &Block) -> Vec<Edit> {
    let mut fields = Fields::default();
    items.iter().for_each(|item| fields.visit_item(item));
    let mut mutator = Mutator {
        source,
        fields: fields.0,
        edits: edits::of(&code_only(source), range(body)),
        named: Vec::new(),
    };
    mutator.visit_block(body);
    mutator.edits
}

/// Each field's name, and its type as text.
#[derive(Default)]
struct Fields(BTreeSet<(String, String)>);

impl Visit<'_> for Fields {
    fn visit_field(&mut self, Field { ident, ty, .. }: &Field) {
        let ty = quote::quote!(#ty).to_string();
        self.0
            .extend(ident.as_ref().map(|name| (name.to_string(), ty)));
    }
}

struct Mutator<'s> {
    source: &'s str,
    fields: BTreeSet<(String, String)>,
    edits: Vec<Edit>,
    /// Conditions on each variable and field that has been passed, which are seldom true.
    named: Vec<String>,
}

impl Mutator<'_> {
    /// In each of the `forms`, `$` stands for what is there now.
    fn replace<T: AsRef<str>>(&mut self, range: Range<usize>, forms: impl IntoIterator<Item = T>) {
        let old = &self.source[range.clone()];
        self.edits.extend(forms.into_iter().map(|form| Edit {
            range: range.clone(),
            text: form.as_ref().replace('$', old),
        }));
    }

    /// The fields that have the type of one with this name, and that one too.
    fn siblings(&self, name: &str) -> Vec<String> {
        let has = |ty: &String| self.fields.contains(&(name.to_owned(), ty.clone()));
        let alike = self.fields.iter().filter(|(_, ty)| has(ty));
        alike.map(|(name, _)| name.clone()).collect()
    }

    fn note(&mut self, place: &Expr) {
        let text = &self.source[range(place)];
        self.named.push(format!("{text} == {NEEDLE}"));
        for count in COUNTS {
            self.named.push(format!("{text}.len() == {count}"));
        }
        self.named
            .push(format!("{text}.get(4).is_some_and(|it| *it == {NEEDLE})"));
        let Expr::Field(field) = place else { return };
        let siblings = self.siblings(&self.source[range(&field.member)]);
        for (next, depth) in siblings.iter().flat_map(|it| [(it, 1), (it, 2), (it, 4)]) {
            let steps = format!(".and_then(|it| it.{next}.as_ref())").repeat(depth);
            self.named.push(format!("{text}.as_ref(){steps}.is_some()"));
        }
    }

    /// Lets one turn of the loop go wrong.
    fn miscount(&mut self, whole: &Expr, body: &Block) {
        let (whole, inside) = (range(whole), range(body).start + 1);
        let (head, rest) = (
            &self.source[whole.start..inside],
            &self.source[inside..whole.end],
        );
        let faults = ["break", "continue", "return Default::default()"];
        let form = |(turn, fault)| {
            let check = format!("turns += 1; if turns == {turn} {{ {fault}; }}");
            format!("{{ let mut turns = 0u64; {head} {check} {rest} }}")
        };
        let cases = COUNTS.iter().flat_map(|turn| faults.map(|it| (turn, it)));
        self.replace(whole, cases.map(form));
    }
}

impl Visit<'_> for Mutator<'_> {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let earlier = self.named.len();
        visit::visit_stmt(self, statement);
        let mut forms = Vec::new();
        for rarely in BTreeSet::from_iter(self.named.split_off(earlier)) {
            forms.push(format!("if {rarely} {{ return Default::default(); }} $"));
            if matches!(statement, Stmt::Expr(_, Some(_))) {
                forms.push(format!("if !({rarely}) {{ $ }}"));
                forms.push(format!("if {rarely} {{ $ }} $"));
            }
        }
        match statement {
            Stmt::Item(_) => return,
            Stmt::Expr(_, Some(_)) => forms.push("$ $".into()),
            _ => {}
        }
        self.replace(range(statement), forms);
    }

    fn visit_expr(&mut self, expression: &Expr) {
        let whole = range(expression);
        match expression {
            Expr::While(it) => self.miscount(expression, &it.body),
            Expr::Loop(it) => self.miscount(expression, &it.body),
            Expr::ForLoop(it) => self.miscount(expression, &it.body),
            Expr::Field(field) => {
                let (at, own) = (range(&field.member), &self.source[range(&field.member)]);
                self.replace(at, self.siblings(own).iter().filter(|it| *it != own));
            }
            _ => {}
        }
        let is_place = match expression {
            Expr::Path(it) => (it.path.get_ident())
                .is_some_and(|it| it.to_string().starts_with(char::is_lowercase)),
            other => matches!(other, Expr::Field(_)),
        };
        if is_place {
            self.note(expression);
        }
        let is_value = matches!(
            expression,
            Expr::Binary(_) | Expr::Call(_) | Expr::Cast(_) | Expr::Index(_) | Expr::MethodCall(_)
        );
        if (is_place || is_value) && &self.source[whole.clone()] != "self" {
            let dormant = format!("(match $ {{ {NEEDLE} => 0, other => other }})");
            let forms = [
                "(($) ^ 1)",
                "($).wrapping_add(1)",
                "($).min(5)",
                "($).max(1)",
                "(($) & !16)",
                "(!($))",
            ];
            self.replace(whole.clone(), forms.into_iter().chain([&*dormant]));
            self.replace(
                whole,
                [
                    "Default::default()",
                    "($).rev()",
                    "($).skip(1)",
                    "($).take(3)",
                ],
            );
        }
        visit::visit_expr(self, expression);
    }
}
