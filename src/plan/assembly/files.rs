//! Joining the files under `cl/` into one text.

use crate::types::cl::{FILES, Switch};
use crate::types::error::{Error, Result};
use crate::types::tokens::words;

/// The files of one program. Each is included the first time that it is named.
#[derive(Default)]
pub struct Includes {
    seen: Vec<&'static str>,
    switches: Vec<&'static str>,
}

impl Includes {
    /// The text of the file `name`, with its includes and pragmas expanded.
    pub fn expand(&mut self, name: &str) -> Result<String> {
        let mut code = String::new();
        self.append(name, &mut code).map(|()| code)
    }

    fn append(&mut self, name: &str, code: &mut String) -> Result<()> {
        let &(name, text) = (FILES.iter().find(|file| file.0 == name))
            .ok_or_else(|| Error::Unsupported(format!("there is no kernel file `{name}`")))?;
        if self.seen.contains(&name) {
            return Ok(());
        }
        self.seen.push(name);
        *code += &format!("#line 1 \"{name}\"\n");
        for (line, next_line) in text.lines().zip(2..) {
            if let Some(quoted) = line.strip_prefix("#include ") {
                self.append(quoted.trim_matches('"'), code)?;
            } else if let Some(names) = line.strip_prefix("#pragma requires ") {
                // The compiler misses a type or function by itself.
                for name in words(names).filter(|name| !name.contains(char::is_lowercase)) {
                    *code += &format!("#ifndef {name}\n#error {name} is required\n#endif\n");
                }
            } else if let Some(switch) = line.strip_prefix("#pragma switch ") {
                self.switches.extend(words(switch).next());
            } else if let Some(constant) = line.strip_prefix("#pragma constant ") {
                code.extend(["#define ", constant, "\n"]);
            } else {
                code.extend([line, "\n"]);
                continue;
            }
            *code += &format!("#line {next_line} \"{name}\"\n");
        }
        Ok(())
    }

    /// Defines each switch of the files so far, as 1 if it is among `on`.
    pub fn define_switches(mut self, on: &[Switch]) -> Result<String> {
        if let Some(Switch(name)) = on.iter().find(|switch| !self.switches.contains(&switch.0)) {
            let files = self.seen.join(", ");
            return Err(Error::Unsupported(format!("`{name}` is no switch of {files}")));
        }
        self.switches.sort_unstable();
        self.switches.dedup();
        let define = |name| format!("#define {name} {}\n", u8::from(on.contains(&Switch(name))));
        Ok(self.switches.into_iter().map(define).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::cl;

    #[test]
    fn an_unknown_file_or_a_switch_of_another_is_refused() {
        assert!(Includes::default().expand("scans.cl").is_err());
        let switches = |on| {
            let mut includes = Includes::default();
            includes.expand("lib/order.cl").and_then(|_| includes.define_switches(on))
        };
        assert_eq!(switches(&[]).unwrap(), "#define DESCENDING 0\n#define RANKS_DIGITS 0\n");
        assert_eq!(
            switches(&[cl::DESCENDING]).unwrap(),
            "#define DESCENDING 1\n#define RANKS_DIGITS 0\n"
        );
        assert!(switches(&[cl::SKIP_NAN]).is_err());
    }
}
