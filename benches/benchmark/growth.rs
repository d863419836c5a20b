//! Generated pairs at two sizes, which show how cost grows inside a pair.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::Result;
use crate::tool::Tool;

const FACTOR: usize = 10;
/// The fastest of this many runs counts.
const RUNS: usize = 3;

/// A function of `x`, an array with a word for each step. `#` in a step is its number.
struct Family {
    name: &'static str,
    steps: usize,
    c: &'static str,
    rust: &'static str,
}

const ROUND: &str = "t = ROL(a, 5) + ((a & b) | (~a & c)) + x[#]; c = b; b = ROL(a, 30); a = t;";

const FAMILIES: [Family; 5] = [
    Family {
        name: "rounds_that_meet_in_normal_form",
        steps: 64,
        c: ROUND,
        rust: "(a, b, c) = (x[#].wrapping_add(c ^ (a & (b ^ c))).wrapping_add(a.rotate_left(5)), \
               a.rotate_right(2), b);",
    },
    Family {
        name: "rounds_that_need_sweeping",
        steps: 64,
        c: ROUND,
        rust: "(a, b, c) = (x[#].wrapping_add(a & b).wrapping_add(a.rotate_left(5))\
               .wrapping_add(!a & c), a.rotate_right(2), b);",
    },
    Family {
        name: "branches_spelled_alike",
        steps: 32,
        c: "if (x[#] > #) a += x[#]; else b ^= x[#];",
        rust: "if x[#] > # { a = a.wrapping_add(x[#]); } else { b ^= x[#]; }",
    },
    Family {
        name: "branches_against_arithmetic",
        steps: 32,
        c: "if (x[#] & 1) a += #;",
        rust: "a = a.wrapping_add((x[#] % 2) * #);",
    },
    Family {
        name: "branches_with_overflow_checks",
        steps: 32,
        c: "if (x[#] > 1000) a += 1000; else a += x[#];",
        rust: "a += x[#].min(1000);",
    },
];

impl Family {
    /// The C function and the Rust function.
    fn functions(&self, steps: usize) -> [String; 2] {
        let name = format!("{}_{steps}", self.name);
        let [c, rust] = [self.c, self.rust].map(|step| {
            let lines = (0..steps).map(|number| step.replace('#', &number.to_string()) + "\n");
            lines.collect::<String>()
        });
        [
            format!(
                "unsigned {name}(const unsigned *x) {{\n\
                 unsigned a = 1, b = 2, c = 3, t;\n{c}return a ^ b ^ c;\n}}\n"
            ),
            format!(
                "#[keq::equivalent_to(\"steps.c\")]\npub fn {name}(x: &[u32; {steps}]) -> u32 {{\n\
                 let (mut a, mut b, mut c) = (1u32, 2u32, 3u32);\n{rust}a ^ b ^ c\n}}\n"
            ),
        ]
    }
}

fn generate(repository: &Path, package: &Path) -> Result<()> {
    let mut c = String::from("#define ROL(x, n) ((x) << (n) | (x) >> (32 - (n)))\n");
    let mut rust = String::from("#![allow(unused)]\n");
    for family in &FAMILIES {
        // The first pair of a run also pays for what a worker does only once.
        for steps in [1, family.steps, FACTOR * family.steps] {
            let [own_c, own_rust] = family.functions(steps);
            c += &own_c;
            rust += &own_rust;
        }
    }
    let keq = Value::from(repository.join("keq-runtime").to_str());
    let manifest = format!(
        "[package]\nname = \"growth\"\nedition = \"2024\"\n[lib]\npath = \"steps.rs\"\n\
         [dependencies]\nkeq = {{ path = {keq} }}\n[workspace]\n"
    );
    fs::create_dir_all(package)?;
    for (file, text) in [("Cargo.toml", manifest), ("steps.c", c), ("steps.rs", rust)] {
        fs::write(package.join(file), text)?;
    }
    Ok(())
}

pub fn measure(tool: &Tool, repository: &Path, package: &Path) -> Result<()> {
    generate(repository, package)?;
    println!("| generated pair | steps | seconds | with {FACTOR} times the steps | ratio |");
    println!("{}|", "| --- ".repeat(5));
    for Family { name, steps, .. } in FAMILIES {
        let mut fastest = [f64::INFINITY; 2];
        for _ in 0..RUNS {
            for (pair, fastest) in tool.measure(package, name)?[1..].iter().zip(&mut fastest) {
                if pair.verdict != "equivalent" {
                    return Err(format!("{} is {}", pair.name, pair.verdict).into());
                }
                *fastest = pair.proving().min(*fastest);
            }
        }
        let ([small, large], ratio) = (fastest, fastest[1] / fastest[0]);
        println!("| {name} | {steps} | {small:.4} | {large:.4} | {ratio:.1} |");
    }
    Ok(())
}
