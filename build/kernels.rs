//! Checks the files under `cl/`, and writes what the crate needs to know of them.
//!
//! A file lists its parameters in pragmas, which docs/architecture.md explains.

use std::collections::{BTreeMap, BTreeSet};
use std::{fs, io};

/// What compilers define.
const PREDEFINED: [&str; 3] = ["defined", "__ENDIAN_LITTLE__", "__OPENCL_C_VERSION__"];

/// Each file's text, by its name under `cl/`.
pub type Files = BTreeMap<String, String>;

pub fn read() -> io::Result<Files> {
    let mut files = Files::new();
    for folder in ["", "lib/"] {
        for entry in fs::read_dir(format!("cl/{folder}"))? {
            let name = format!("{folder}{}", entry?.file_name().display());
            // Users' kernels include `clprims.cl`, which stands alone.
            if name.ends_with(".cl") && name != "clprims.cl" {
                files.insert(name.clone(), fs::read_to_string(format!("cl/{name}"))?);
            }
        }
    }
    Ok(files)
}

/// The words after `directive`, for each line that starts with it.
fn arguments<'a>(text: &'a str, directive: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
    let rests = text.lines().filter_map(move |line| line.strip_prefix(directive));
    rests.map(|rest| words(rest.split("//").next().unwrap_or(rest)).collect())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn includes(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| Some(line.strip_prefix("#include ")?.trim_matches('"')))
}

/// Every include that does not exist, and every name in a condition that no file explains.
pub fn mistakes(files: &Files) -> Vec<String> {
    let mut known = BTreeSet::from(PREDEFINED);
    for text in files.values() {
        known.extend(arguments(text, "#pragma requires ").flatten());
        for directive in ["#define ", "#pragma switch ", "#pragma constant "] {
            known.extend(arguments(text, directive).filter_map(|words| words.first().copied()));
        }
    }
    let mut mistakes = Vec::new();
    for (name, text) in files {
        let missing = includes(text).filter(|included| !files.contains_key(*included));
        mistakes.extend(missing.map(|file| format!("cl/{name} includes {file}: no such file")));
        let tested = ["#if ", "#elif ", "#ifdef ", "#ifndef "].map(|test| arguments(text, test));
        let unknown = (tested.into_iter().flatten().flatten()).filter(|word| {
            !word.starts_with(|c: char| c.is_ascii_digit()) && !known.contains(word)
        });
        mistakes.extend(unknown.map(|word| format!("cl/{name} tests {word}: no file declares it")));
    }
    mistakes
}

/// A Rust constant for each switch and for each shared number, and the table of files.
pub fn as_rust(files: &Files) -> String {
    let mut items = BTreeSet::new();
    for text in files.values() {
        for words in arguments(text, "#pragma switch ") {
            items.insert(format!("pub const {0}: Switch = Switch({0:?});", words[0]));
        }
        for words in arguments(text, "#pragma constant ") {
            items.insert(format!("pub const {}: usize = {};", words[0], words[1]));
        }
    }
    let row = |name: &String| {
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/cl/{name}\")))")
    };
    let rows = Vec::from_iter(files.keys().map(row)).join(",\n");
    format!("{}\npub const FILES: &[(&str, &str)] = &[{rows}];", Vec::from_iter(items).join("\n"))
}
