//! Finding the files that a program includes, so that no cache outlives a change to one.
//!
//! It errs towards too many: every folder that a driver might search counts, and so does an
//! `#include` that an `#if` leaves out.

use std::collections::HashSet;
use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};

use crate::runtime::compile::binary::digest;
use crate::types::tokens::tokens;

const FOLDER_OPTIONS: [&str; 4] = ["-I", "-iquote", "-isystem", "-idirafter"];
const FILE_OPTIONS: [&str; 2] = ["-include", "-imacros"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Includes {
    Nothing,
    /// A digest of their contents.
    Files(u128),
    /// A macro names a file, so only the compiler knows which.
    Unknown,
}

impl Includes {
    pub fn of(source: &str, options: &str) -> Self {
        Self::trace(source, options).unwrap_or(Self::Unknown)
    }

    /// A line to end the source with. Drivers such as NVIDIA's key their own caches on its text,
    /// and overlook the files.
    pub fn stamp(self) -> String {
        let state = match self {
            Self::Nothing => return String::new(),
            Self::Files(digest) => digest,
            Self::Unknown => RandomState::new().hash_one(0).into(),
        };
        format!("\ntypedef int clprims_includes_{state:x};\n")
    }

    fn trace(source: &str, options: &str) -> Option<Self> {
        let (options, here) = (split(options), Path::new("."));
        let folders = Vec::from_iter(values(&options, &FOLDER_OPTIONS).map(Path::new));
        let places = |name: &str, beside: &Path| -> Vec<PathBuf> {
            [beside, here].iter().chain(&folders).map(|folder| folder.join(name)).collect()
        };
        let names = values(&options, &FILE_OPTIONS).chain(named_files(source)?);
        let mut pending = Vec::from_iter(names.flat_map(|name| places(name, here)));
        if pending.is_empty() {
            return Some(Self::Nothing);
        }
        let (mut seen, mut contents) = (HashSet::new(), Vec::new());
        while let Some(path) = pending.pop() {
            let new = locate(&path).filter(|(_, whole_path)| seen.insert(whole_path.clone()));
            let file = new.and_then(|(folder, _)| Some((folder, fs::read(&path).ok()?)));
            // A gap counts too: a file that fills it may hide another.
            contents.push(file.as_ref().map_or(0, |(_, bytes)| digest(bytes)).to_le_bytes());
            if let Some((folder, bytes)) = file {
                for name in named_files(&String::from_utf8_lossy(&bytes))? {
                    pending.extend(places(name, &folder));
                }
            }
        }
        Some(Self::Files(digest(contents.as_flattened())))
    }
}

/// A plain file's folder and path, in one spelling, so that a cycle of includes ends.
fn locate(path: &Path) -> Option<(PathBuf, PathBuf)> {
    // Opening a pipe could wait for ever.
    let folder = path.parent().filter(|_| path.is_file())?.canonicalize().ok()?;
    let whole_path = folder.join(path.file_name()?);
    Some((folder, whole_path))
}

/// The files that `code` includes or asks about. `None` if a macro names one.
fn named_files(code: &str) -> Option<Vec<&str>> {
    // Every new plan comes here, and a search for one word is much quicker than tokens are.
    let ends_word = |rest: &str| !rest.starts_with(char::is_alphabetic);
    if !code.split("include").skip(1).any(ends_word) {
        return Some(Vec::new());
    }
    let directives = Vec::from_iter(tokens(code).filter(|token| token.directive.is_some()));
    let operands = directives.windows(3).filter_map(|run| match [run[0].text, run[1].text] {
        ["#", "include" | "include_next"] | ["__has_include", "("] => Some(run[2].start),
        _ => None,
    });
    let name = |start: usize| {
        let operand = &code[start..];
        let quoted = operand.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        Some(quoted.or_else(|| operand.strip_prefix('<')?.split_once('>'))?.0)
    };
    operands.map(name).collect()
}

/// At the spaces outside quotation marks.
fn split(options: &str) -> Vec<&str> {
    let mut quoted = false;
    let divides = |character| {
        quoted ^= character == '"';
        character == ' ' && !quoted
    };
    options.split(divides).filter(|option| !option.is_empty()).collect()
}

/// What follows each of `flags`, with or without a space.
fn values<'a>(options: &'a [&str], flags: &'a [&str]) -> impl Iterator<Item = &'a str> {
    options.iter().enumerate().filter_map(|(place, option)| {
        let joined = flags.iter().find_map(|flag| option.strip_prefix(flag))?;
        let value = if joined.is_empty() { options.get(place + 1)? } else { joined };
        Some(value.trim_matches('"'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_shows_through_options_nesting_and_cycles() -> std::io::Result<()> {
        let folder = tempfile::TempDir::with_prefix("my headers")?;
        let path = folder.path().display();
        fs::create_dir(folder.path().join("inner"))?;
        fs::write(folder.path().join("outer.h"), "/* a */ # include \\\n \"inner/leaf.h\"")?;
        for (source, options) in [
            (format!("#include \"{path}/outer.h\""), String::new()),
            ("#include <outer.h>".into(), format!("-D A=1 -I \"{path}\"")),
            ("#if __has_include(<inner/leaf.h>)".into(), format!("-I\"{path}\"")),
            (String::new(), format!("-include \"{path}/outer.h\"")),
        ] {
            let [first, second, first_again] = [1, 2, 1].map(|value| {
                let leaf = format!("#include \"../inner/../outer.h\"\n#define VALUE {value}");
                fs::write(folder.path().join("inner/leaf.h"), leaf).unwrap();
                Includes::of(&source, &options).stamp()
            });
            assert!(first != second && first == first_again, "{source} {options}");
        }
        assert_eq!(Includes::of("// #include <a.h>\nint include;", "-I ."), Includes::Nothing);
        assert_eq!(Includes::of("#include HEADER", ""), Includes::Unknown);
        assert_ne!(Includes::Unknown.stamp(), Includes::Unknown.stamp());
        Ok(())
    }
}
