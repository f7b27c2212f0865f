//! `sample_tokens`, which checks its own tokens.

use crate::{Ran, example, run};

fn sample(flags: &str) -> Ran {
    run(example("sample_tokens", &[]).args(flags.split(' ')), b"")
}

#[test]
fn the_tokens_match_plain_rust() {
    for flags in ["--vocabulary 30011", "--vocabulary 20 -k 99 -p 1", "--batch 1 -p 0"] {
        sample(flags).prints(&["First tokens", "in plain Rust", "The tokens match"]);
    }
}

#[test]
fn impossible_settings_are_named() {
    sample("-p 1.5").fails_with(&["-p", "0 to 1"]);
    sample("--temperature 0").fails_with(&["--temperature"]);
    sample("-k 0").fails_with(&["-k"]);
}
