//! Which enums a file uses as flags, so that their variables hold sums of enumerators too.
//!
//! Bitcode has neither the types of values nor `READ | WRITE`, so this reads clang's dump of the
//! syntax tree. A value is followed through casts, integer variables and calls.

use std::collections::{BTreeSet, HashMap};

use keq_ir::{Side, Type, TypeKind};
use serde::{Deserialize, Serialize};

/// What the code does with the values of one enum.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Uses {
    /// Two meet in a bitwise operator, or an enumerator is a mask: they are flags, whatever their values.
    are_combined: bool,
    /// What one is masked with; `None` for anything but a literal.
    masks: BTreeSet<Option<i128>>,
    /// One is merged with another integer, as a code that is packed into a word is too.
    is_merged: bool,
}

impl Uses {
    fn are_of_flags(&self, values: &[i128]) -> bool {
        let (bits, others): (Vec<i128>, Vec<i128>) =
            (values.iter().filter(|&&it| it != 0)).partition(|it| it.count_ones() == 1);
        let all = bits.iter().fold(0, |all, bit| all | bit);
        let are_bits =
            bits.len() > 1.max(2 * others.len()) && others.iter().all(|it| it & !all == 0);
        let counts_up = values.windows(2).all(|two| two[1] == two[0] + 1);
        // A mask that keeps every bit only narrows the value.
        let is_tested = self
            .masks
            .iter()
            .any(|mask| mask.is_none_or(|it| it & all != all));
        self.are_combined || are_bits && (is_tested || self.is_merged && !counts_up)
    }
}

/// The uses of a file's enums, by each of their enumerators.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct EnumUses(HashMap<String, Uses>);

impl EnumUses {
    /// `dump` is what `-ast-dump` prints.
    pub fn of(dump: &str) -> Self {
        let lines = Vec::from_iter(dump.lines().filter_map(Line::new));
        let mut reader = Reader::default();
        // A function's body may come before the calls that say what its parameters hold.
        while {
            reader.has_learned = false;
            reader.read(&lines);
            reader.has_learned
        } {}
        let used = (reader.enumerators.into_iter())
            .filter_map(|(name, id)| Some((name.to_owned(), reader.uses.get(id)?.clone())));
        Self(used.collect())
    }

    /// Whether the enum with these enumerators is used as flags.
    pub fn are_flags(&self, enumerators: &[(String, i128)]) -> bool {
        let values = Vec::from_iter(enumerators.iter().map(|&(_, value)| value));
        let uses = enumerators.first().and_then(|(name, _)| self.0.get(name));
        uses.is_some_and(|uses| uses.are_of_flags(&values))
    }
}

/// The enumerators of each enum among the side's inputs.
pub(crate) fn input_enums(side: &Side) -> BTreeSet<&[(String, i128)]> {
    let mut found = BTreeSet::new();
    let parameters = side.parameters.iter().map(|it| &it.ty);
    (parameters.chain(side.globals.iter().map(|it| &it.ty)))
        .for_each(|ty| collect_enums(ty, &mut found));
    found
}

fn collect_enums<'t>(ty: &'t Type, found: &mut BTreeSet<&'t [(String, i128)]>) {
    match &ty.kind {
        TypeKind::Enum { values, .. } => _ = found.insert(values),
        TypeKind::Array { element, .. } => collect_enums(element, found),
        TypeKind::Pointer(pointer) => collect_enums(&pointer.target, found),
        TypeKind::Struct { fields, .. } => {
            fields.iter().for_each(|it| collect_enums(&it.ty, found))
        }
        _ => {}
    }
}

/// One node: ``| `-VarDecl 0x5310 <col:48, col:61> col:57 used bits 'mode_t':'unsigned int' cinit``.
struct Line<'d> {
    depth: usize,
    kind: &'d str,
    id: &'d str,
    /// What comes before its type, and from that on.
    head: &'d str,
    tail: &'d str,
}

impl<'d> Line<'d> {
    fn new(text: &'d str) -> Option<Self> {
        let node = text.trim_start_matches(['|', '`', '-', ' ']);
        let (head, tail) = node.split_once('\'').unwrap_or((node, ""));
        let mut words = head.split(' ');
        Some(Self {
            depth: text.len() - node.len(),
            kind: words.next()?,
            id: words.next().unwrap_or_default(),
            head,
            tail,
        })
    }

    /// Of a declaration that has one.
    fn name(&self) -> &'d str {
        self.head.split_whitespace().next_back().unwrap_or_default()
    }

    /// Its type as it is written and without typedefs, and what follows those.
    fn types(&self) -> ([&'d str; 2], &'d str) {
        let (written, rest) = self.tail.split_once('\'').unwrap_or_default();
        let plain = rest.strip_prefix(":'").and_then(|it| it.split_once('\''));
        let (plain, rest) = plain.unwrap_or((written, rest));
        let bare = |ty: &'d str| {
            let ty = ty
                .trim_start_matches("const ")
                .trim_start_matches("volatile ");
            ty.split('[')
                .next()
                .unwrap_or(ty)
                .trim_end_matches([' ', '*'])
        };
        ([written, plain].map(bare), rest)
    }
}

/// An enum goes by the id of its first declaration.
type Enums<'d> = BTreeSet<&'d str>;

/// What is known of an expression.
#[derive(Clone, Default)]
struct Operand<'d> {
    /// Whose values it may have.
    enums: Enums<'d>,
    /// It has the type of its one enum, or is made of enumerators.
    is_direct: bool,
    is_enumerator: bool,
    literal: Option<i128>,
    /// The id and the name of the variable or function that it is.
    declaration: Option<(&'d str, &'d str)>,
}

#[derive(Default)]
struct Reader<'d> {
    uses: HashMap<&'d str, Uses>,
    /// Each name, with its enum.
    enumerators: Vec<(&'d str, &'d str)>,
    /// The enum that a type's name stands for.
    types: HashMap<String, &'d str>,
    /// By the id of an enumerator, a variable or a parameter.
    held: HashMap<&'d str, Enums<'d>>,
    /// The ids of the parameters of each function that has a body.
    parameters: HashMap<&'d str, Vec<&'d str>>,
    has_learned: bool,
}

impl<'d> Reader<'d> {
    fn read(&mut self, lines: &[Line<'d>]) {
        self.enumerators.clear();
        let mut open: Vec<(&Line<'d>, Vec<Operand<'d>>)> = Vec::new();
        let (mut latest, mut is_unnamed) = ("", false);
        for line in lines.iter().map(Some).chain([None]) {
            while let Some((done, operands)) =
                open.pop_if(|(it, _)| line.is_none_or(|next| it.depth >= next.depth))
            {
                let operand = self.close(done, &operands);
                open.last_mut()
                    .into_iter()
                    .for_each(|(_, own)| own.push(operand.clone()));
            }
            let Some(line) = line else { break };
            let ([written, plain], _) = line.types();
            match line.kind {
                "EnumDecl" => {
                    is_unnamed = line.name().contains([':', ')']) || line.name() == "referenced";
                    let tag = if is_unnamed { line.id } else { line.name() };
                    latest = self.types.entry(format!("enum {tag}")).or_insert(line.id);
                }
                "EnumConstantDecl" => {
                    self.enumerators.push((line.name(), latest));
                    self.held.insert(line.id, Enums::from([latest]));
                }
                "FlagEnumAttr" => self.uses.entry(latest).or_default().are_combined = true,
                kind if kind.ends_with("Decl") => {
                    // An enum without a tag has the names that the next declaration gives its type.
                    if std::mem::take(&mut is_unnamed) && written.starts_with("enum ") {
                        for name in [written, plain] {
                            self.types.entry(name.to_owned()).or_insert(latest);
                        }
                    }
                    if let ("TypedefDecl", Some(id)) = (kind, self.enum_of(line)) {
                        self.types.insert(line.name().to_owned(), id);
                    }
                }
                _ => {}
            }
            open.push((line, Vec::new()));
        }
    }

    fn enum_of(&self, line: &Line) -> Option<&'d str> {
        (line.types().0.iter()).find_map(|&name| self.types.get(name).copied())
    }

    fn learn(&mut self, variable: &'d str, value: &Operand<'d>) {
        for id in &value.enums {
            self.has_learned |= self.held.entry(variable).or_default().insert(id);
        }
    }

    /// Notes what a node does with its operands, and says what it is itself.
    fn close(&mut self, line: &Line<'d>, operands: &[Operand<'d>]) -> Operand<'d> {
        let rest = line.types().1;
        let quoted = rest.split('\'').nth(1).unwrap_or_default();
        let mut own = Operand::default();
        match (line.kind, operands) {
            ("IntegerLiteral", _) => own.literal = rest.trim().parse().ok(),
            ("DeclRefExpr", _) => {
                let id = rest
                    .split(' ')
                    .find(|it| it.starts_with("0x"))
                    .unwrap_or_default();
                own.enums = self.held.get(id).cloned().unwrap_or_default();
                own.is_enumerator = rest.contains(" EnumConstant ");
                own.is_direct = own.is_enumerator;
                own.declaration = Some((id, quoted));
            }
            ("ParenExpr" | "ImplicitCastExpr" | "CStyleCastExpr" | "ConstantExpr", [.., inner]) => {
                own = inner.clone();
            }
            ("ConditionalOperator", [_, first, second]) => {
                own.enums = &first.enums | &second.enums;
                own.is_direct = [first, second]
                    .iter()
                    .all(|it| it.is_direct || it.literal == Some(0));
            }
            ("UnaryOperator", [inner]) if quoted == "~" => {
                self.note(&inner.enums, |uses| {
                    uses.are_combined |= inner.is_enumerator
                });
                own.enums.clone_from(&inner.enums);
            }
            ("BinaryOperator" | "CompoundAssignOperator", [left, right]) => {
                own.enums = self.operator(quoted, left, right);
            }
            ("VarDecl", [.., value]) => self.learn(line.id, value),
            ("ParmVarDecl", _) => own.declaration = Some((line.id, "")),
            ("FunctionDecl", _) => {
                let ids = operands.iter().map_while(|it| Some(it.declaration?.0));
                let ids = Vec::from_iter(ids);
                if ids.len() < operands.len() {
                    self.has_learned |= self.parameters.insert(line.name(), ids).is_none();
                }
            }
            ("CallExpr", [callee, arguments @ ..]) => {
                let ids = callee
                    .declaration
                    .and_then(|(_, name)| self.parameters.get(name));
                for (id, value) in std::iter::zip(ids.cloned().unwrap_or_default(), arguments) {
                    self.learn(id, value);
                }
            }
            _ => {}
        }
        let is_address = line
            .tail
            .split('\'')
            .next()
            .is_some_and(|ty| ty.ends_with(['*', ']']));
        if let Some(id) = self
            .enum_of(line)
            .filter(|_| !is_address && !line.kind.ends_with("Decl"))
        {
            (own.enums, own.is_direct) = (Enums::from([id]), true);
        }
        own
    }

    /// Gives the enums whose bits the result may have.
    fn operator(&mut self, operator: &str, left: &Operand<'d>, right: &Operand<'d>) -> Enums<'d> {
        let common = &left.enums & &right.enums;
        let are_direct = left.is_direct && right.is_direct;
        let either = &left.enums | &right.enums;
        match operator {
            "&" | "&=" => {
                self.note(&common, |uses| uses.are_combined |= are_direct);
                for (one, other) in [(left, right), (right, left)] {
                    self.note(&one.enums, |uses| {
                        uses.are_combined |= one.is_enumerator;
                        uses.masks.insert(other.literal);
                    });
                }
            }
            "|" | "|=" | "^" | "^=" => {
                self.note(&common, |uses| uses.are_combined |= are_direct);
                self.note(&either, |uses| uses.is_merged = true);
                let sets_bits = operator == "|=" && left.is_direct;
                self.note(&left.enums, |uses| uses.are_combined |= sets_bits);
            }
            "+" if left.is_enumerator && right.is_enumerator => {
                self.note(&common, |uses| uses.is_merged = true);
            }
            "=" => left
                .declaration
                .into_iter()
                .for_each(|(id, _)| self.learn(id, right)),
            ">>" => return left.enums.clone(),
            _ => {}
        }
        Enums::new()
    }

    fn note(&mut self, enums: &Enums<'d>, change: impl Fn(&mut Uses)) {
        (enums.iter()).for_each(|id| change(self.uses.entry(id).or_default()));
    }
}
