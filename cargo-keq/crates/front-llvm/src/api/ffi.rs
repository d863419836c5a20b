//! The functions that we take from libLLVM.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;

use libloading::Library;

/// Any of the C API's opaque references.
pub(super) type Raw = *mut c_void;
type Text = *const c_char;
type OwnedText = *mut c_char;

macro_rules! functions {
    (
        required { $($name:ident($($parameter:ty),*) $(-> $result:ty)?;)* }
        optional { $($new:ident($($new_parameter:ty),*) -> $new_result:ty;)* }
    ) => {
        #[expect(non_snake_case, reason = "they have the C API's names")]
        pub(super) struct Functions {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
            $(pub $new: Option<unsafe extern "C" fn($($new_parameter),*) -> $new_result>,)*
        }

        impl Functions {
            pub fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the signatures are those of `llvm-c`, which keeps them from one release
                // to the next. The library is never unloaded, so the pointers stay valid.
                unsafe {
                    let library = ManuallyDrop::new(Library::new(path)?);
                    Ok(Self {
                        $($name: *library.get(stringify!($name))?,)*
                        $($new: library.get(stringify!($new)).ok().map(|symbol| *symbol),)*
                    })
                }
            }
        }
    };
}

functions! {
    required {
        LLVMContextCreate() -> Raw;
        LLVMContextDispose(Raw);
        LLVMContextSetDiagnosticHandler(Raw, extern "C" fn(Raw, Raw), Raw);
        LLVMDisposeMessage(OwnedText);
        LLVMCreateMemoryBufferWithMemoryRangeCopy(Text, usize, Text) -> Raw;
        LLVMParseIRInContext(Raw, Raw, *mut Raw, *mut OwnedText) -> c_int;
        LLVMVerifyModule(Raw, c_int, *mut OwnedText) -> c_int;
        LLVMGetTarget(Raw) -> Text;
        LLVMGetModuleDataLayout(Raw) -> Raw;
        LLVMGetDataLayoutStr(Raw) -> Text;
        LLVMSetDataLayout(Raw, Text);
        LLVMGetFirstFunction(Raw) -> Raw;
        LLVMGetNextFunction(Raw) -> Raw;
        LLVMGetFirstGlobal(Raw) -> Raw;
        LLVMGetNextGlobal(Raw) -> Raw;
        LLVMGetFirstGlobalAlias(Raw) -> Raw;
        LLVMGetNextGlobalAlias(Raw) -> Raw;
        LLVMGetNamedFunction(Raw, Text) -> Raw;
        LLVMGetNamedGlobal(Raw, Text) -> Raw;
        LLVMGetNamedGlobalAlias(Raw, Text, usize) -> Raw;
        LLVMGetNamedGlobalIFunc(Raw, Text, usize) -> Raw;

        LLVMByteOrder(Raw) -> c_int;
        LLVMPointerSize(Raw) -> c_uint;
        LLVMABISizeOfType(Raw, Raw) -> u64;
        LLVMABIAlignmentOfType(Raw, Raw) -> c_uint;
        LLVMOffsetOfElement(Raw, Raw, c_uint) -> u64;
        LLVMTypeOf(Raw) -> Raw;
        LLVMGetTypeKind(Raw) -> c_int;
        LLVMTypeIsSized(Raw) -> c_int;
        LLVMPrintTypeToString(Raw) -> OwnedText;
        LLVMIntTypeInContext(Raw, c_uint) -> Raw;
        LLVMGetIntTypeWidth(Raw) -> c_uint;
        LLVMGetPointerAddressSpace(Raw) -> c_uint;
        LLVMCountStructElementTypes(Raw) -> c_uint;
        LLVMStructGetTypeAtIndex(Raw, c_uint) -> Raw;
        LLVMGetElementType(Raw) -> Raw;
        LLVMGetArrayLength(Raw) -> c_uint;
        LLVMGetVectorSize(Raw) -> c_uint;
        LLVMGetReturnType(Raw) -> Raw;
        LLVMCountParamTypes(Raw) -> c_uint;
        LLVMIsFunctionVarArg(Raw) -> c_int;

        LLVMIsAArgument(Raw) -> Raw;
        LLVMIsABlockAddress(Raw) -> Raw;
        LLVMIsAConstantAggregateZero(Raw) -> Raw;
        LLVMIsAConstantArray(Raw) -> Raw;
        LLVMIsAConstantDataSequential(Raw) -> Raw;
        LLVMIsAConstantExpr(Raw) -> Raw;
        LLVMIsAConstantFP(Raw) -> Raw;
        LLVMIsAConstantInt(Raw) -> Raw;
        LLVMIsAConstantPointerNull(Raw) -> Raw;
        LLVMIsAConstantStruct(Raw) -> Raw;
        LLVMIsAConstantVector(Raw) -> Raw;
        LLVMIsAFunction(Raw) -> Raw;
        LLVMIsAGlobalAlias(Raw) -> Raw;
        LLVMIsAGlobalVariable(Raw) -> Raw;
        LLVMIsAInlineAsm(Raw) -> Raw;
        LLVMIsAInstruction(Raw) -> Raw;
        LLVMIsAPoisonValue(Raw) -> Raw;
        LLVMIsAUndefValue(Raw) -> Raw;
        LLVMGetValueName2(Raw, *mut usize) -> Text;
        LLVMPrintValueToString(Raw) -> OwnedText;
        LLVMIsAUser(Raw) -> Raw;
        LLVMIsAGlobalValue(Raw) -> Raw;
        LLVMGetNumOperands(Raw) -> c_int;
        LLVMGetOperand(Raw, c_uint) -> Raw;
        LLVMGetFirstUse(Raw) -> Raw;
        LLVMGetNextUse(Raw) -> Raw;
        LLVMGetUser(Raw) -> Raw;
        LLVMConstIntGetZExtValue(Raw) -> u64;
        LLVMConstBitCast(Raw, Raw) -> Raw;
        LLVMIsConstantString(Raw) -> c_int;
        LLVMGetAsString(Raw, *mut usize) -> Text;
        LLVMGetElementAsConstant(Raw, c_uint) -> Raw;
        LLVMGetConstOpcode(Raw) -> c_int;
        LLVMGetGlobalParent(Raw) -> Raw;
        LLVMGetLinkage(Raw) -> c_int;
        LLVMSetLinkage(Raw, c_int);
        LLVMIsDeclaration(Raw) -> c_int;
        LLVMIsGlobalConstant(Raw) -> c_int;
        LLVMIsThreadLocal(Raw) -> c_int;
        LLVMGetFunctionCallConv(Raw) -> c_uint;
        LLVMGetInstructionCallConv(Raw) -> c_uint;
        LLVMGetUnnamedAddress(Raw) -> c_int;
        LLVMGetInitializer(Raw) -> Raw;
        LLVMGlobalGetValueType(Raw) -> Raw;
        LLVMGetSection(Raw) -> *const c_char;
        LLVMGetAlignment(Raw) -> c_uint;
        LLVMCountParams(Raw) -> c_uint;
        LLVMGetParam(Raw, c_uint) -> Raw;
        LLVMGetEnumAttributeKindForName(Text, usize) -> c_uint;
        LLVMGetEnumAttributeAtIndex(Raw, c_uint, c_uint) -> Raw;
        LLVMGetCallSiteEnumAttribute(Raw, c_uint, c_uint) -> Raw;
        LLVMGetEnumAttributeValue(Raw) -> u64;
        LLVMGetTypeAttributeValue(Raw) -> Raw;
        LLVMGetStringAttributeAtIndex(Raw, c_uint, Text, c_uint) -> Raw;
        LLVMGetStringAttributeValue(Raw, *mut c_uint) -> Text;

        LLVMGetFirstBasicBlock(Raw) -> Raw;
        LLVMGetNextBasicBlock(Raw) -> Raw;
        LLVMGetBasicBlockTerminator(Raw) -> Raw;
        LLVMGetFirstInstruction(Raw) -> Raw;
        LLVMGetNextInstruction(Raw) -> Raw;
        LLVMGetInstructionParent(Raw) -> Raw;
        LLVMGetBasicBlockParent(Raw) -> Raw;
        LLVMGetInstructionOpcode(Raw) -> c_int;
        LLVMGetNumSuccessors(Raw) -> c_uint;
        LLVMGetSuccessor(Raw, c_uint) -> Raw;
        LLVMCountIncoming(Raw) -> c_uint;
        LLVMGetIncomingValue(Raw, c_uint) -> Raw;
        LLVMGetIncomingBlock(Raw, c_uint) -> Raw;
        LLVMGetICmpPredicate(Raw) -> c_int;
        LLVMGetFCmpPredicate(Raw) -> c_int;
        LLVMGetAllocatedType(Raw) -> Raw;
        LLVMGetGEPSourceElementType(Raw) -> Raw;
        LLVMGetVolatile(Raw) -> c_int;
        LLVMIsInBounds(Raw) -> c_int;
        LLVMGetNumIndices(Raw) -> c_uint;
        LLVMGetIndices(Raw) -> *const c_uint;
        LLVMGetNumMaskElements(Raw) -> c_uint;
        LLVMGetMaskValue(Raw, c_uint) -> c_int;
        LLVMGetAtomicRMWBinOp(Raw) -> c_int;
        LLVMGetCalledValue(Raw) -> Raw;
        LLVMGetCalledFunctionType(Raw) -> Raw;
        LLVMGetNumArgOperands(Raw) -> c_uint;

        LLVMGetMDKindIDInContext(Raw, Text, c_uint) -> c_uint;
        LLVMGetMetadata(Raw, c_uint) -> Raw;
        LLVMMetadataAsValue(Raw, Raw) -> Raw;
        LLVMValueAsMetadata(Raw) -> Raw;
        LLVMIsAMDNode(Raw) -> Raw;
        LLVMGetMDNodeNumOperands(Raw) -> c_uint;
        LLVMGetMDNodeOperands(Raw, *mut Raw);
        LLVMGetMDString(Raw, *mut c_uint) -> Text;
        LLVMGetSubprogram(Raw) -> Raw;
        LLVMGlobalCopyAllMetadata(Raw, *mut usize) -> Raw;
        LLVMValueMetadataEntriesGetKind(Raw, c_uint) -> c_uint;
        LLVMValueMetadataEntriesGetMetadata(Raw, c_uint) -> Raw;
        LLVMDisposeValueMetadataEntries(Raw);
        LLVMDIGlobalVariableExpressionGetVariable(Raw) -> Raw;
        LLVMDIVariableGetFile(Raw) -> Raw;
        LLVMDIVariableGetLine(Raw) -> c_uint;
        LLVMDISubprogramGetLine(Raw) -> c_uint;
        LLVMInstructionGetDebugLoc(Raw) -> Raw;
        LLVMDILocationGetLine(Raw) -> c_uint;
        LLVMDILocationGetColumn(Raw) -> c_uint;
        LLVMDILocationGetScope(Raw) -> Raw;
        LLVMDILocationGetInlinedAt(Raw) -> Raw;
        LLVMDIScopeGetFile(Raw) -> Raw;
        LLVMDIFileGetDirectory(Raw, *mut c_uint) -> Text;
        LLVMDIFileGetFilename(Raw, *mut c_uint) -> Text;
    }
    // Absent from LLVM 14, the oldest that we read with.
    optional {
        LLVMGetVersion(*mut c_uint, *mut c_uint, *mut c_uint) -> ();
        LLVMGetNSW(Raw) -> c_int;
        LLVMGetNUW(Raw) -> c_int;
        LLVMGetExact(Raw) -> c_int;
        LLVMGetIsDisjoint(Raw) -> c_int;
        LLVMGetNNeg(Raw) -> c_int;
        LLVMGEPGetNoWrapFlags(Raw) -> c_uint;
        LLVMGetICmpSameSign(Raw) -> c_int;
        LLVMCanValueUseFastMathFlags(Raw) -> c_int;
        LLVMGetFastMathFlags(Raw) -> c_uint;
        LLVMGetInlineAsmAsmString(Raw, *mut usize) -> Text;
        LLVMGetInlineAsmConstraintString(Raw, *mut usize) -> Text;
        LLVMGetSwitchCaseValue(Raw, c_uint) -> Raw;
        LLVMGetFirstDbgRecord(Raw) -> Raw;
        LLVMGetNextDbgRecord(Raw) -> Raw;
        LLVMDbgRecordGetKind(Raw) -> c_int;
        LLVMDbgVariableRecordGetValue(Raw, c_uint) -> Raw;
        LLVMDbgVariableRecordGetVariable(Raw) -> Raw;
    }
}

/// Calls a required function through the context of `$owner`.
macro_rules! llvm {
    ($owner:expr, $name:ident($($argument:expr),* $(,)?)) => {{
        let function = $owner.context().functions.$name;
        match ($($argument,)*) {
            // SAFETY: see the documentation of the `api` module.
            arguments => unsafe { $crate::api::ffi::Call::call(function, arguments) },
        }
    }};
}
pub(super) use llvm;

/// Applies a C function to a tuple, so that [`llvm`] evaluates its arguments in safe code.
pub(super) trait Call<Arguments> {
    type Result;
    unsafe fn call(self, arguments: Arguments) -> Self::Result;
}

macro_rules! calls {
    ($(($($name:ident: $ty:ident),*))*) => {$(
        impl<$($ty,)* R> Call<($($ty,)*)> for unsafe extern "C" fn($($ty),*) -> R {
            type Result = R;
            unsafe fn call(self, ($($name,)*): ($($ty,)*)) -> R {
                // SAFETY: the caller's.
                unsafe { self($($name),*) }
            }
        }
    )*};
}
calls! { (a: A) (a: A, b: B) (a: A, b: B, c: C) (a: A, b: B, c: C, d: D) }

/// The `length` bytes at `text`, which LLVM owns and may leave null when there are none.
///
/// # Safety
/// They must stay as they are for `'a`.
pub(super) unsafe fn bytes<'a>(text: Text, length: usize) -> &'a [u8] {
    if length == 0 || text.is_null() {
        return &[];
    }
    // SAFETY: the caller's.
    unsafe { std::slice::from_raw_parts(text.cast(), length) }
}

/// `raw`, unless it is null.
pub(super) fn present(raw: Raw) -> Option<Raw> {
    (!raw.is_null()).then_some(raw)
}

/// The items of one of LLVM's linked lists.
pub(super) fn list(first: Raw, mut next: impl FnMut(Raw) -> Raw) -> impl Iterator<Item = Raw> {
    std::iter::successors(present(first), move |&item| present(next(item)))
}
