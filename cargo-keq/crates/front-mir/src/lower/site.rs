//! Whose code a statement is, after inlining.

use keq_ir::Span;

use crate::syntax::body::{Body, Local};

/// How the names of the generated entries begin.
const ENTRY_PREFIX: &str = "__keq_";

#[derive(Clone, Debug, Default)]
pub struct Site {
    /// Where the compiler says that it is.
    pub span: Option<Span>,
    /// That place or, for library code, the user's call that led to it.
    pub user_span: Option<Span>,
    pub is_inlined: bool,
    pub is_library: bool,
    /// Whether it belongs to a safe function that we know: one that is never undefined if its
    /// arguments are valid. Leaving out its checks spares the solver much work in every loop.
    pub is_trusted: bool,
}

pub struct Sites<'a> {
    body: &'a Body,
    is_generated: bool,
    /// For each scope: the scope of the inlined call that it lies in.
    frames: Vec<Option<usize>>,
    /// For each scope of an inlined call: whether the callee is trusted.
    trusted: Vec<bool>,
}

fn is_standard_file(span: &Span) -> bool {
    ["core", "alloc", "std"].iter().any(|name| {
        let rest = span.file.rsplit_once("/library/").map(|(_, rest)| rest);
        rest.and_then(|rest| rest.strip_prefix(name))
            .is_some_and(|rest| rest.starts_with("/src/"))
    })
}

/// Whether this callee is a safe function of slices, arrays or iterators. All the stable `unsafe`
/// ones of those modules have one of these words in their name. Strings are left out, because
/// `unsafe` code can make one that is not UTF-8.
fn is_known_safe(callee: &str) -> bool {
    const UNSAFE: &[&str] = &[
        "unchecked",
        "raw",
        "align_to",
        "assume_init",
        "ptr_range",
        "str::",
    ];
    let path = callee.trim_start_matches('<');
    let rest = path
        .strip_prefix("std::")
        .or_else(|| path.strip_prefix("core::"));
    let is_in_module = rest.is_some_and(|rest| {
        ["slice::", "iter::", "array::"]
            .iter()
            .any(|module| rest.starts_with(module))
    });
    let is_iterator = [" as std::iter::", " as core::iter::"]
        .iter()
        .any(|it| callee.contains(it));
    (is_in_module || is_iterator && path != callee) && !UNSAFE.iter().any(|it| callee.contains(it))
}

impl<'a> Sites<'a> {
    pub fn new(body: &'a Body, name: &str) -> Self {
        let frame = |scope: usize| {
            let mut ancestors = std::iter::successors(Some(scope), |&at| body.scopes[at].parent);
            ancestors.find(|&at| body.scopes[at].inlined.is_some())
        };
        let trusted = body
            .scopes
            .iter()
            .map(|scope| (scope.inlined.as_ref()).is_some_and(|(name, _)| is_known_safe(name)));
        let last_name = name.rsplit("::").next().unwrap_or_default();
        Self {
            body,
            is_generated: last_name.starts_with(ENTRY_PREFIX),
            frames: (0..body.scopes.len()).map(frame).collect(),
            trusted: trusted.collect(),
        }
    }

    fn frame(&self, scope: usize) -> Option<usize> {
        *self.frames.get(scope)?
    }

    pub fn site(&self, scope: usize, span: Option<&Span>) -> Site {
        let (mut frame, mut place) = (self.frame(scope), span);
        let mut site = Site {
            span: span.cloned(),
            is_inlined: frame.is_some(),
            is_library: span.is_some_and(is_standard_file),
            ..Site::default()
        };
        // The call that counts is the one that the user wrote.
        while place.is_some_and(is_standard_file) {
            let Some(inner) = frame else { return site };
            let scope = &self.body.scopes[inner];
            site.is_trusted = self.trusted[inner];
            place = scope.inlined.as_ref().and_then(|(_, call)| call.as_ref());
            frame = scope.parent.and_then(|parent| self.frame(parent));
        }
        site.user_span = place.cloned();
        site
    }

    /// Whether the user wrote the code that declares `local`.
    pub fn is_users(&self, local: &Local) -> bool {
        let frame = self.frame(local.scope);
        !local.span.as_ref().is_some_and(is_standard_file)
            && (frame.is_some() || !self.is_generated)
    }

    /// Whether the function is generated, and none of the user's was inlined into it.
    pub fn is_glue(&self) -> bool {
        let declared = self.body.locals.iter().filter(|local| local.span.is_some());
        self.is_generated && !declared.into_iter().any(|local| self.is_users(local))
    }
}
