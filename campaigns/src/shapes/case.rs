//! From a seed to the code of a case.

use fastrand::Rng;

const SHAPES: &str = include_str!("shapes.txt");

/// The ways in which a function gets to its use. `USE` computes from `x`.
const WAYS: &[&str] = &[
    "USE",
    "USE",
    "(|x: u32| USE)(x)",
    "#[inline(never)] fn helper(x: u32) -> u32 { USE } helper(x)",
    "static STEP: fn(u32) -> u32 = |x| USE; STEP(x)",
    "#[inline(never)] fn apply(f: impl Fn(u32) -> u32, x: u32) -> u32 { f(x) } apply(|x| USE, x)",
    "Some(x).map_or(0, |x| USE)",
];

/// A function `case_SEED` that computes `x ^ key` for one of its keys, by items that look alike.
#[derive(Default)]
pub struct Case {
    pub seed: u64,
    pub shape: &'static str,
    pub keys: Vec<u32>,
    /// What the package holds besides the function.
    pub items: String,
    pub function: String,
    /// What each of [`super::DEPENDENCIES`] holds.
    pub dependencies: [String; 3],
}

/// The text with its choices made.
fn chosen(text: &str, random: &mut Rng) -> String {
    let mut pieces = text.split(['«', '»']);
    let mut done = String::new();
    while let Some(fixed) = pieces.next() {
        done += fixed;
        let choices = Vec::from_iter(pieces.next().unwrap_or_default().split('¦'));
        done += choices[random.usize(..choices.len())];
    }
    while done.contains("$I ") {
        let inlining = [
            "",
            "",
            "#[inline] ",
            "#[inline(never)] ",
            "#[inline(always)] ",
        ];
        done = done.replacen("$I ", inlining[random.usize(..inlining.len())], 1);
    }
    done
}

impl Case {
    /// Seeds take the shapes in turn, so that a short run has each.
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let shapes = Vec::from_iter(SHAPES.split("\n= ").skip(1));
        let shape = shapes[(seed % shapes.len() as u64) as usize];
        let (name, text) = shape.split_once('\n').unwrap_or_default();
        let mut case = Self {
            seed,
            shape: name,
            ..Self::default()
        };
        let is_own = random.u8(..3) == 0;
        let mut text = chosen(text, &mut random)
            .replace('@', &format!("_{seed}"))
            .replace("$P", if is_own { "crate" } else { "parts" });
        for number in 1..=3 {
            let (hole, key) = (format!("${number}"), random.u32(1..64) * 4 + number);
            if text.contains(&hole) {
                text = text.replace(&hole, &key.to_string());
                case.keys.push(key);
            }
        }
        let (items, uses) = text.split_once("[uses]\n").unwrap_or_default();
        let mut crate_text = &mut case.items;
        for line in items.split_inclusive('\n') {
            crate_text = match line.trim_end() {
                "[items]" if is_own => &mut case.items,
                "[items]" | "[parts]" => &mut case.dependencies[0],
                "[old]" => &mut case.dependencies[1],
                "[new]" => &mut case.dependencies[2],
                _ => {
                    crate_text.push_str(line);
                    crate_text
                }
            };
        }
        let mut uses = Vec::from_iter(uses.trim_end().lines());
        random.shuffle(&mut uses);
        // The namesakes are used by another function, by this one, or not at all.
        let others = String::from_iter(uses[1..].iter().map(|it| format!("let _ = {it}; ")));
        let before = match random.u8(..4) {
            0 => "",
            1 => &others,
            _ => {
                case.items += &format!("pub fn others_{seed}(x: u32) {{ {others}}}\n");
                ""
            }
        };
        let body = WAYS[random.usize(..WAYS.len())].replace("USE", uses[0]);
        case.function = format!("pub fn case_{seed}(x: u32) -> u32 {{ {before}{body} }}\n");
        case
    }
}
