//! Whether a Rust function is named after a C function.

use std::collections::HashMap;
use std::path::Path;

use heck::ToSnakeCase;
use keq_front_rust::Function;

/// What C calls the methods for which Rust has names of its own.
const SYNONYMS: [(&str, &str); 4] = [
    ("new", "create init alloc make open"),
    ("len", "length count size"),
    ("isempty", "empty"),
    ("clone", "copy dup"),
];

/// How two names are alike, the closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// A free function has the very name.
    Same,
    /// But for case and underscores, with a method's type before it.
    Spelling,
    /// The C name starts with the Rust module's too.
    Module,
    /// One of them has a library's prefix.
    Prefix,
    /// A method's type comes last in the C name, or not at all.
    Loose,
    /// The C name ends in a method's, and the function has the C type of the method's type.
    Method,
}

/// A Rust function's name, and those around it.
pub struct RustName<'a> {
    pub package: &'a str,
    pub module: Option<&'a str>,
    pub owner: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> RustName<'a> {
    pub fn of(function: &'a Function) -> Self {
        Self {
            package: &function.package,
            module: function.modules.last().map(String::as_str),
            owner: function.owner.as_deref(),
            name: &function.name,
        }
    }
}

/// The C functions, by their names.
pub struct Index<'a> {
    names: Vec<&'a str>,
    whole: HashMap<String, Vec<usize>>,
    /// By what follows each of a name's first words: those words, and whether C alone shows them to
    /// be a prefix.
    tails: HashMap<String, Vec<(usize, String, bool)>>,
}

/// Lower case, without underscores.
pub fn plain(name: &str) -> String {
    name.to_snake_case().replace('_', "")
}

impl<'a> Index<'a> {
    /// A prefix is a file's name, or a first word that a file's functions share.
    pub fn new(functions: &[(&'a str, &Path)]) -> Self {
        let words = Vec::from_iter(functions.iter().map(|(name, _)| name.to_snake_case()));
        let first = |index: usize| words[index].split('_').next().unwrap_or_default();
        let (mut starters, mut residents) = (HashMap::new(), HashMap::new());
        for (index, (_, file)) in functions.iter().enumerate() {
            *starters.entry(first(index)).or_insert(0) += 1;
            *residents.entry(file).or_insert(0) += 1;
        }
        let mut index = Self {
            names: functions.iter().map(|&(name, _)| name).collect(),
            whole: HashMap::new(),
            tails: HashMap::new(),
        };
        for (at, (name, file)) in functions.iter().enumerate() {
            index.whole.entry(plain(name)).or_default().push(at);
            let stem = plain(&file.file_stem().unwrap_or_default().to_string_lossy());
            let is_shared = starters[first(at)] > 1 || residents[file] == 1;
            for (split, _) in words[at].match_indices('_') {
                let (head, tail) = (plain(&words[at][..split]), plain(&words[at][split..]));
                let own = head.strip_prefix(first(at)).filter(|_| is_shared);
                let is_prefix = head == stem || own.is_some_and(|it| it.is_empty() || it == stem);
                let namesakes = index.tails.entry(tail).or_default();
                namesakes.push((at, head, is_prefix));
            }
        }
        index
    }

    /// The C functions whose names end in that of `rust`, if it is a method, or in C's word for that.
    /// Those with the shortest prefix come first.
    pub fn by_last_words(&self, rust: &RustName) -> Vec<usize> {
        let name = plain(rust.name);
        let synonyms = SYNONYMS
            .iter()
            .filter(|it| it.0 == name)
            .flat_map(|it| it.1.split(' '));
        let names = [&*name].into_iter().chain(synonyms);
        // A destructor cannot be paired as a function.
        let names = names.filter(|_| rust.owner.is_some() && name != "drop");
        let mut all = Vec::from_iter(names.flat_map(|it| self.tails.get(it)).flatten());
        all.retain(|(.., is_prefix)| *is_prefix);
        all.sort_by_key(|(_, head, _)| head.len());
        all.into_iter().map(|it| it.0).collect()
    }

    /// The C functions that are most like `rust`, if any is.
    pub fn closest(&self, rust: &RustName) -> Option<(Likeness, Vec<usize>)> {
        let [package, name] = [rust.package, rust.name].map(plain);
        let [module, owner] = [rust.module, rust.owner].map(|it| it.map(plain));
        let whole = |key: &str| self.whole.get(key).cloned().unwrap_or_default();
        let prefixed = |key: &str| {
            let all = self.tails.get(key).into_iter().flatten();
            let is_package = |head: &str| package.trim_start_matches("lib").starts_with(head);
            let kept = all.filter(|(_, head, is_prefix)| *is_prefix || is_package(head));
            Vec::from_iter(kept.map(|&(at, ..)| at))
        };
        let full = owner.clone().unwrap_or_default() + &name;
        let mut same = whole(&name);
        same.retain(|&at| owner.is_none() && self.names[at] == rust.name);
        let in_module = module.map(|it| it + &full).unwrap_or_default();

        let words = rust.name.to_snake_case();
        let marks = |word: &str| ["rs", "rust", &package].contains(&word);
        let bare = (words
            .split_once('_')
            .filter(|it| marks(it.0))
            .map(|it| it.1))
        .or(words
            .rsplit_once('_')
            .filter(|it| marks(it.1))
            .map(|it| it.0));
        let bare = bare.filter(|_| owner.is_none()).map(plain);
        let loose = owner.map(|it| [whole(&name), whole(&(name.clone() + &it))].concat());
        let tiers = [
            (Likeness::Same, same),
            (Likeness::Spelling, whole(&full)),
            (Likeness::Module, whole(&in_module)),
            (Likeness::Module, prefixed(&in_module)),
            (Likeness::Prefix, prefixed(&full)),
            (Likeness::Prefix, whole(&bare.unwrap_or_default())),
            (Likeness::Loose, loose.unwrap_or_default()),
        ];
        tiers.into_iter().find(|(_, found)| !found.is_empty())
    }
}

#[test]
fn names_match_across_case_prefixes_and_types() {
    let names = [
        "add",
        "Add",
        "parseHTTPDate",
        "zl_crc32",
        "zl_point_norm",
        "date_pack",
        "checked_sub",
        "geo_area",
        "free_list",
        "util_swap",
        "zl_text_trim",
    ];
    let index = Index::new(&names.map(|name| (name, Path::new("c/util.c"))));
    for (module, owner, name, expected) in [
        (None, None, "add", "add"),
        (None, None, "parse_http_date", "parseHTTPDate"),
        (None, None, "crc32", "zl_crc32"),
        (None, Some("Point"), "norm", "zl_point_norm"),
        (None, Some("Date"), "pack", "date_pack"),
        (Some("date"), None, "pack", "date_pack"),
        (Some("text"), None, "trim", "zl_text_trim"),
        (None, None, "area", "geo_area"),
        (None, None, "swap", "util_swap"),
        (None, Some("List"), "free", "free_list"),
        (None, None, "date_pack_rs", "date_pack"),
        (None, None, "sub", ""),
        (None, None, "norm", ""),
        (None, Some("Time"), "pack", ""),
    ] {
        let rust = RustName {
            package: "geo-rs",
            module,
            owner,
            name,
        };
        let found = index.closest(&rust).into_iter().flat_map(|it| it.1);
        assert_eq!(String::from_iter(found.map(|at| names[at])), expected);
    }
}
