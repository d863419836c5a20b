//! The processor that a function is compiled for.

use std::collections::HashSet;

use super::Value;
use super::ffi::{bytes, llvm, present};

impl Value<'_> {
    /// Of a function: the value of an attribute such as `"target-cpu"`.
    fn text_attribute(self, name: &str) -> Option<String> {
        const OF_FUNCTION: u32 = u32::MAX;
        let (key, mut length) = (name.as_ptr().cast::<std::ffi::c_char>(), 0_u32);
        let attribute = present(llvm!(
            self,
            LLVMGetStringAttributeAtIndex(self.raw, OF_FUNCTION, key, name.len() as u32)
        ))?;
        let text = llvm!(
            self,
            LLVMGetStringAttributeValue(attribute, &raw mut length)
        );
        // SAFETY: the context owns that many bytes there.
        Some(String::from_utf8_lossy(unsafe { bytes(text, length as usize) }).into_owned())
    }

    /// Whether it is a function whose processor rounds `a * b + c` once, if that is known.
    pub fn has_fused_arithmetic(self) -> Option<bool> {
        if self.kind() != super::ValueKind::Function {
            return Some(false);
        } else if cfg!(not(target_arch = "x86_64")) {
            return Some(true);
        }
        let features = self.text_attribute("target-features").unwrap_or_default();
        let has = |wanted| features.split(',').any(|feature| feature == wanted);
        if has("+fma") || has("+fma4") || has("+avx512f") {
            return Some(true);
        }
        // clang lists all that the processor has, and other compilers only what they add.
        let processor = self.text_attribute("target-cpu");
        let is_plain = matches!(
            processor.as_deref(),
            None | Some("generic" | "x86-64" | "x86-64-v2")
        );
        (is_plain || has("+sse2") || has("-fma")).then_some(false)
    }

    /// Of a function: whether its products and sums are fused where the IR allows that. It is not
    /// known of one that may be inlined into a function for a better processor.
    pub(crate) fn fuses(self) -> Option<bool> {
        if self.has_fused_arithmetic()? {
            return Some(true);
        }
        let (mut pending, mut seen) = (vec![self], HashSet::new());
        while let Some(function) = pending.pop() {
            if function.has_fused_arithmetic()? {
                return None;
            }
            let callers = function.users().filter_map(Value::function);
            pending.extend(callers.filter(|&caller| seen.insert(caller)));
        }
        Some(false)
    }
}
