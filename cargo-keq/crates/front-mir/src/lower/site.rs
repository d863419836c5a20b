//! Whose code a statement is, after inlining.

use keq_ir::Span;
use rustc_hash::FxHashSet;

use crate::syntax::body::{Body, Local};
use crate::syntax::ty::is_standard_crate;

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
    /// Whether [`Site::user_span`] is in a generated entry itself.
    pub is_entrys: bool,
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
    /// For each scope: the callee that it lies in, if that is not to be read.
    refused: Vec<Option<&'a str>>,
    /// The scopes of the inlined calls whose callee is the user's.
    users_frames: FxHashSet<usize>,
}

/// The standard library's sources lie in `rust-src`, or under a name that the compiler's build gave
/// them, such as `/rustc/<commit>` or `/usr/src/rustc-1.95.0`. A user's `library/core` is not one.
pub fn is_standard_file(file: &str) -> bool {
    let Some((root, rest)) = file.rsplit_once("/library/") else {
        return false;
    };
    let is_compilers = |name: &str| name == "rustc" || name.starts_with("rustc-1.");
    (root.ends_with("/rustlib/src/rust") || root.rsplit('/').take(2).any(is_compilers))
        && (rest.split_once("/src/")).is_some_and(|(name, _)| is_standard_crate(name))
}

fn is_standard(span: &Span) -> bool {
    is_standard_file(&span.file)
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
    pub fn new(body: &'a Body, name: &str, is_refused: fn(&str) -> bool) -> Self {
        let mut refused: Vec<Option<&str>> = Vec::new();
        for scope in &body.scopes {
            let outer = scope.parent.and_then(|parent| *refused.get(parent)?);
            let own = scope.inlined.as_ref().map(|(callee, _)| &**callee);
            refused.push(outer.or(own.filter(|callee| is_refused(callee))));
        }
        let frame = |scope: usize| {
            let mut ancestors = std::iter::successors(Some(scope), |&at| body.scopes[at].parent);
            ancestors.find(|&at| body.scopes[at].inlined.is_some())
        };
        let frames = Vec::from_iter((0..body.scopes.len()).map(frame));
        let trusted = body
            .scopes
            .iter()
            .map(|scope| (scope.inlined.as_ref()).is_some_and(|(name, _)| is_known_safe(name)));
        let places = body.blocks.iter().flat_map(|block| {
            let statements = block.statements.iter().map(|it| (it.scope, &it.span));
            statements.chain([(block.terminator.scope, &block.terminator.span)])
        });
        let users_frames = places
            .filter(|(_, span)| span.as_ref().is_some_and(|span| !is_standard(span)))
            .filter_map(|(scope, _)| *frames.get(scope)?)
            .collect();
        let last_name = name.rsplit("::").next().unwrap_or_default();
        Self {
            body,
            is_generated: last_name.starts_with(ENTRY_PREFIX),
            frames,
            refused,
            users_frames,
            trusted: trusted.collect(),
        }
    }

    fn frame(&self, scope: usize) -> Option<usize> {
        *self.frames.get(scope)?
    }

    /// The refused callee whose code `scope` is.
    pub fn refused(&self, scope: usize) -> Option<&str> {
        *self.refused.get(scope)?
    }

    pub fn site(&self, scope: usize, span: Option<&Span>) -> Site {
        let (mut frame, mut place) = (self.frame(scope), span);
        let mut site = Site {
            span: span.cloned(),
            is_inlined: frame.is_some(),
            is_library: span.is_some_and(is_standard),
            ..Site::default()
        };
        // What the user's code gets from a library's macro lies in the library's files too.
        let mut is_macro = false;
        // The call that counts is the one that the user wrote.
        while place.is_some_and(is_standard) {
            let Some(inner) = frame else { return site };
            let scope = &self.body.scopes[inner];
            is_macro |= self.users_frames.contains(&inner);
            site.is_trusted = self.trusted[inner] && !is_macro;
            place = scope.inlined.as_ref().and_then(|(_, call)| call.as_ref());
            frame = scope.parent.and_then(|parent| self.frame(parent));
        }
        site.user_span = place.cloned();
        site.is_entrys = self.is_generated && frame.is_none();
        site
    }

    /// Whether the user wrote the code that declares `local`.
    pub fn is_users(&self, local: &Local) -> bool {
        !local.span.as_ref().is_some_and(is_standard) && !self.is_entrys(local)
    }

    /// Whether a generated entry itself declares `local`.
    pub fn is_entrys(&self, local: &Local) -> bool {
        self.is_generated && self.frame(local.scope).is_none()
    }

    /// Whether the function is generated, and none of the user's was inlined into it.
    pub fn is_glue(&self) -> bool {
        let declared = self.body.locals.iter().filter(|local| local.span.is_some());
        self.is_generated && !declared.into_iter().any(|local| self.is_users(local))
    }
}

#[test]
fn a_users_folder_is_not_the_standard_library() {
    for (root, expected) in [
        ("/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860", true),
        ("/toolchains/stable/lib/rustlib/src/rust", true),
        ("/usr/src/rustc-1.95.0", true),
        ("/home/me/project", false),
    ] {
        let file = format!("{root}/library/core/src/lib.rs");
        assert_eq!(is_standard_file(&file), expected, "{root}");
    }
}
