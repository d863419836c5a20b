//! Blocks and instructions.

use std::ffi::c_int;

use super::ffi::{Raw, list, llvm};
use super::{Shape, Type, Value, ValueKind};

macro_rules! opcodes {
    ($($name:ident = $($code:literal)|+,)*) => {
        /// What an instruction or a constant expression does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[expect(missing_docs, reason = "they have the names of LLVM's language reference")]
        pub enum Opcode {
            $($name,)*
            Other,
        }

        impl Opcode {
            fn new(code: c_int) -> Self {
                match code {
                    $($($code)|+ => Self::$name,)*
                    _ => Self::Other,
                }
            }
        }
    };
}

// `ptrtoaddr` is 69. From LLVM 23 on, `br` has a number for each of its forms.
opcodes! {
    Ret = 1, Br = 2 | 70 | 71, Switch = 3, IndirectBr = 4, Invoke = 5, Unreachable = 7,
    Add = 8, FAdd = 9, Sub = 10, FSub = 11, Mul = 12, FMul = 13, UDiv = 14, SDiv = 15, FDiv = 16,
    URem = 17, SRem = 18, FRem = 19, Shl = 20, LShr = 21, AShr = 22, And = 23, Or = 24, Xor = 25,
    Alloca = 26, Load = 27, Store = 28, GetElementPtr = 29,
    Trunc = 30, ZExt = 31, SExt = 32, FpToUi = 33, FpToSi = 34, UiToFp = 35, SiToFp = 36,
    FpTrunc = 37, FpExt = 38, PtrToInt = 39 | 69, IntToPtr = 40, BitCast = 41,
    ICmp = 42, FCmp = 43, Phi = 44, Call = 45, Select = 46,
    ExtractElement = 50, InsertElement = 51, ShuffleVector = 52, ExtractValue = 53, InsertValue = 54,
    Fence = 55, CmpXchg = 56, AtomicRmw = 57, FNeg = 66, CallBr = 67, Freeze = 68,
}

/// What an `icmp` tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Predicate {
    Equal,
    NotEqual,
    Less { signed: bool },
    LessOrEqual { signed: bool },
    Greater { signed: bool },
    GreaterOrEqual { signed: bool },
}

/// The promises that an integer instruction makes.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Flags {
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    pub exact: bool,
    pub disjoint: bool,
    pub non_negative: bool,
    pub same_sign: bool,
}

impl Flags {
    pub fn any(self) -> bool {
        self != Self::default()
    }
}

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Block<'c>(
    /// Only the context and the address are used; LLVM's block is not a value to the C API.
    Value<'c>,
);

impl<'c> Block<'c> {
    pub fn instructions(self) -> impl Iterator<Item = Value<'c>> {
        let this = self.0;
        let first = llvm!(this, LLVMGetFirstInstruction(this.raw));
        list(first, move |raw| llvm!(this, LLVMGetNextInstruction(raw)))
            .map(move |raw| this.sibling(raw))
    }

    pub fn phis(self) -> impl Iterator<Item = Value<'c>> {
        self.instructions()
            .take_while(|instruction| instruction.opcode() == Some(Opcode::Phi))
    }

    pub fn terminator(self) -> Value<'c> {
        let this = self.0;
        this.sibling(llvm!(this, LLVMGetBasicBlockTerminator(this.raw)))
    }

    /// For a conditional branch, first where it goes on true. For a `switch`, first its default.
    /// For an `invoke`, first where it returns to.
    pub fn successors(self) -> Vec<Self> {
        let last = self.terminator();
        (0..llvm!(last, LLVMGetNumSuccessors(last.raw)))
            .map(|index| Self(last.sibling(llvm!(last, LLVMGetSuccessor(last.raw, index)))))
            .collect()
    }
}

impl<'c> Value<'c> {
    /// Of a function, its entry first.
    pub(crate) fn blocks(self) -> impl Iterator<Item = Block<'c>> {
        let first = llvm!(self, LLVMGetFirstBasicBlock(self.raw));
        list(first, move |raw| llvm!(self, LLVMGetNextBasicBlock(raw)))
            .map(move |raw| Block(self.sibling(raw)))
    }

    /// A function's instructions.
    pub fn instructions(self) -> impl Iterator<Item = Self> {
        let function = Some(self).filter(|_| self.kind() == ValueKind::Function);
        (function.into_iter().flat_map(Self::blocks)).flat_map(Block::instructions)
    }

    /// The function that an instruction is in.
    pub fn function(self) -> Option<Self> {
        (self.kind() == ValueKind::Instruction).then(|| {
            let block = llvm!(self, LLVMGetInstructionParent(self.raw));
            self.sibling(llvm!(self, LLVMGetBasicBlockParent(block)))
        })
    }

    /// Whether `local` is an `alloca` of this value's type.
    pub fn has_type_of_local(self, local: Self) -> bool {
        local.opcode() == Some(Opcode::Alloca) && local.allocated_type().raw == self.ty().raw
    }

    /// What an instruction or a constant expression does.
    pub fn opcode(self) -> Option<Opcode> {
        Some(Opcode::new(match self.kind() {
            ValueKind::Instruction => llvm!(self, LLVMGetInstructionOpcode(self.raw)),
            ValueKind::Expression => llvm!(self, LLVMGetConstOpcode(self.raw)),
            _ => return None,
        }))
    }

    /// Of an instruction that is no terminator.
    pub(crate) fn next_instruction(self) -> Self {
        self.sibling(llvm!(self, LLVMGetNextInstruction(self.raw)))
    }

    /// What an `icmp` tests.
    pub fn predicate(self) -> Option<Predicate> {
        if self.opcode()? != Opcode::ICmp {
            return None;
        }
        let code = llvm!(self, LLVMGetICmpPredicate(self.raw));
        let signed = code >= 38;
        Some(match code {
            32 => Predicate::Equal,
            33 => Predicate::NotEqual,
            34 | 38 => Predicate::Greater { signed },
            35 | 39 => Predicate::GreaterOrEqual { signed },
            36 | 40 => Predicate::Less { signed },
            37 | 41 => Predicate::LessOrEqual { signed },
            _ => return None,
        })
    }

    /// Of an `fcmp`: bits 0 to 3 say whether it holds for equal, greater, less and unordered.
    pub(crate) fn float_predicate(self) -> c_int {
        llvm!(self, LLVMGetFCmpPredicate(self.raw))
    }

    /// Of an `atomicrmw`: its `LLVMAtomicRMWBinOp`.
    pub(crate) fn atomic_operation(self) -> c_int {
        llvm!(self, LLVMGetAtomicRMWBinOp(self.raw))
    }

    /// Whether the instruction has the flag `name`. A library can be older than the flag's getter.
    fn has_flag(self, getter: Option<unsafe extern "C" fn(Raw) -> c_int>, name: &str) -> bool {
        match getter {
            // SAFETY: the callers pass a getter that suits the opcode.
            Some(getter) => unsafe { getter(self.raw) != 0 },
            None => self.text().split(' ').any(|word| word == name),
        }
    }

    pub(crate) fn flags(self) -> Flags {
        let functions = &self.context.functions;
        let mut flags = Flags::default();
        if self.kind() != ValueKind::Instruction {
            return flags;
        }
        match self.opcode() {
            Some(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl | Opcode::Trunc) => {
                let has_getters =
                    self.opcode() != Some(Opcode::Trunc) || self.context.is_at_least(19);
                let [signed, unsigned] = [functions.LLVMGetNSW, functions.LLVMGetNUW]
                    .map(|it| it.filter(|_| has_getters));
                flags.no_signed_wrap = self.has_flag(signed, "nsw");
                flags.no_unsigned_wrap = self.has_flag(unsigned, "nuw");
            }
            Some(Opcode::UDiv | Opcode::SDiv | Opcode::LShr | Opcode::AShr) => {
                flags.exact = self.has_flag(functions.LLVMGetExact, "exact");
            }
            Some(Opcode::Or) => {
                flags.disjoint = self.has_flag(functions.LLVMGetIsDisjoint, "disjoint");
            }
            Some(Opcode::ZExt | Opcode::UiToFp) => {
                let has_getter =
                    self.opcode() == Some(Opcode::ZExt) || self.context.is_at_least(19);
                let getter = functions.LLVMGetNNeg.filter(|_| has_getter);
                flags.non_negative = self.has_flag(getter, "nneg");
            }
            Some(Opcode::ICmp) => {
                flags.same_sign = self.has_flag(functions.LLVMGetICmpSameSign, "samesign");
            }
            _ => {}
        }
        flags
    }

    /// Of an instruction: its `LLVMFastMathFlags`.
    pub(crate) fn fast_math_flags(self) -> u32 {
        const NAMES: [&str; 7] = ["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];
        let functions = &self.context.functions;
        if let Some((can_have, getter)) =
            (functions.LLVMCanValueUseFastMathFlags).zip(functions.LLVMGetFastMathFlags)
        {
            // SAFETY: the first is the second's precondition.
            return unsafe {
                if can_have(self.raw) != 0 {
                    getter(self.raw)
                } else {
                    0
                }
            };
        }
        let is_float = matches!(self.ty().lane().shape(), Shape::Float(_));
        if !is_float && self.opcode() != Some(Opcode::FCmp) {
            return 0;
        }
        let text = self.text();
        let is_set = |name| text.split(' ').any(|word| word == name || word == "fast");
        (0..)
            .zip(NAMES)
            .map(|(bit, name)| u32::from(is_set(name)) << bit)
            .sum()
    }

    /// Of a call: the tag of each operand bundle, and the operands of them all.
    pub(crate) fn bundles(self) -> (Vec<String>, Vec<Self>) {
        let mut operands = self.operands().split_off(self.arguments().len());
        operands.pop();
        if operands.is_empty() {
            return (Vec::new(), operands);
        }
        // The C API has no getters before LLVM 18. Each is printed as `"tag"(operands)`.
        let text = self.text();
        let starts = text.match_indices("\"(");
        let tags = starts.filter_map(|(end, _)| text[..end].rsplit('"').next());
        (tags.map(str::to_owned).collect(), operands)
    }

    /// Of a `phi`: its value when control comes from `block`.
    pub(crate) fn incoming(self, block: Block<'c>) -> Option<Self> {
        (0..llvm!(self, LLVMCountIncoming(self.raw)))
            .find(|&index| llvm!(self, LLVMGetIncomingBlock(self.raw, index)) == block.0.raw)
            .map(|index| self.sibling(llvm!(self, LLVMGetIncomingValue(self.raw, index))))
    }

    /// Of a `switch`: the value that leads to its successor at `index`, which is not 0.
    pub(crate) fn case_value(self, index: usize) -> Self {
        let index = index as u32;
        self.sibling(match self.context.functions.LLVMGetSwitchCaseValue {
            // SAFETY: it is a `switch` with that successor.
            Some(getter) => unsafe { getter(self.raw, index) },
            None => llvm!(self, LLVMGetOperand(self.raw, 2 * index)),
        })
    }

    /// Of an `alloca`.
    pub(crate) fn allocated_type(self) -> Type<'c> {
        self.sibling_type(llvm!(self, LLVMGetAllocatedType(self.raw)))
    }

    /// Of a `getelementptr`: the type that its first index counts.
    pub(crate) fn indexed_type(self) -> Type<'c> {
        self.sibling_type(llvm!(self, LLVMGetGEPSourceElementType(self.raw)))
    }

    /// Of a load or a store.
    pub(crate) fn is_volatile(self) -> bool {
        llvm!(self, LLVMGetVolatile(self.raw)) != 0
    }

    /// Of a `getelementptr`.
    pub(crate) fn is_in_bounds(self) -> bool {
        llvm!(self, LLVMIsInBounds(self.raw)) != 0
    }

    /// Of a `getelementptr`: whether it has the flag `nuw`, which came with its getter.
    pub(crate) fn only_moves_forward(self) -> bool {
        const NO_UNSIGNED_WRAP: u32 = 1 << 2;
        let getter = self.context.functions.LLVMGEPGetNoWrapFlags;
        // SAFETY: it is a `getelementptr`.
        getter.is_some_and(|getter| unsafe { getter(self.raw) } & NO_UNSIGNED_WRAP != 0)
    }

    /// Of an `extractvalue` or `insertvalue` instruction.
    pub(crate) fn indices(self) -> &'c [u32] {
        let count = llvm!(self, LLVMGetNumIndices(self.raw)) as usize;
        let first = llvm!(self, LLVMGetIndices(self.raw));
        // SAFETY: the instruction owns them, and has at least one.
        unsafe { std::slice::from_raw_parts(first, count) }
    }

    /// Of a `shufflevector` instruction: for each lane, the one that it takes.
    pub(crate) fn shuffle_mask(self) -> Vec<Option<usize>> {
        (0..llvm!(self, LLVMGetNumMaskElements(self.raw)))
            .map(|index| usize::try_from(llvm!(self, LLVMGetMaskValue(self.raw, index))).ok())
            .collect()
    }

    fn is_call(self) -> bool {
        matches!(self.opcode(), Some(Opcode::Call | Opcode::Invoke))
    }

    /// What a call calls, without the casts that typed pointers put around it.
    pub fn callee(self) -> Option<Self> {
        let mut callee = self
            .is_call()
            .then(|| self.sibling(llvm!(self, LLVMGetCalledValue(self.raw))))?;
        while callee.kind() == ValueKind::Expression && callee.opcode() == Some(Opcode::BitCast) {
            callee = callee.operands()[0];
        }
        Some(callee)
    }

    /// A call's arguments.
    pub fn arguments(self) -> Vec<Self> {
        if !self.is_call() {
            return Vec::new();
        }
        let mut operands = self.operands();
        operands.truncate(llvm!(self, LLVMGetNumArgOperands(self.raw)) as usize);
        operands
    }

    /// One of a call's arguments.
    pub fn argument(self, index: usize) -> Option<Self> {
        self.arguments().get(index).copied()
    }

    /// Of a call: the function type that it takes its callee to have.
    pub(crate) fn called_type(self) -> Type<'c> {
        self.sibling_type(llvm!(self, LLVMGetCalledFunctionType(self.raw)))
    }
}
