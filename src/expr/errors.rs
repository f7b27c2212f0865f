//! What is wrong with a plan's expressions or parameters, in its user's terms.

use crate::expr::function::{Scope, is_statements, parameter_label};
use crate::expr::slips;
use crate::types::error::{Error, Result};
use crate::types::tokens::{tokens, words};

pub fn check_names(primitive: &str, scope: Scope) -> Result<()> {
    for (name, parameter) in scope.parameters {
        let names_it = |code: &str| words(code).any(|word| word == name);
        let calls_it = |code: &str| {
            let mut pairs = tokens(code).zip(tokens(code).skip(1));
            pairs.any(|(word, next)| word.text == name && next.text == "(")
        };
        let problem = if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') {
            "is not an identifier"
        } else if scope.written().any(|(function, _)| function.takes(name)) {
            "is taken by the expression's own arguments; choose another name"
        } else if !scope.written().any(|(_, text)| names_it(text)) {
            "appears in none of the plan's expressions; check its spelling"
        } else if !parameter.is_table && scope.written().any(|(_, text)| calls_it(text)) {
            "is a value, but is called like a function or table; choose another name, or pass a \
             buffer"
        } else {
            continue;
        };
        return Err(refusal(primitive, name, problem));
    }
    Ok(())
}

fn refusal(primitive: &str, name: &str, problem: &str) -> Error {
    Error::InvalidArgument(format!("{primitive}: parameter `{name}` {problem}"))
}

/// Names the parameter, or quotes the expressions, that a failed build's log points at.
pub fn blame(error: Error, scopes: &[Scope]) -> Error {
    let Error::Build { primitive, mut log } = error else { return error };
    let mut names = scopes.iter().flat_map(|scope| scope.parameters.keys());
    if let Some(name) = names.find(|name| has_error_in(&log, &parameter_label(name))) {
        let problem = "is a keyword, type or macro of OpenCL C; choose another name";
        return refusal(primitive, name, problem);
    }
    if let Some(advice) = slips::advice(&log) {
        log.extend(["\n", advice]);
    }
    let mut suspects = Vec::from_iter(scopes.iter().flat_map(|scope| scope.written()));
    if suspects.iter().any(|(function, _)| has_error_in(&log, function.label)) {
        suspects.retain(|(function, _)| has_error_in(&log, function.label));
    }
    for (function, text) in suspects {
        let label = function.label;
        let rule = match is_statements(text) {
            true => "must `return` on every path",
            false => "has no `return` and so must be a single expression",
        };
        log += &format!("\nThe {label}, which {rule}, is:\n{text}");
    }
    Error::Build { primitive, log }
}

/// PoCL puts the word "error" before the place, and other drivers after it.
fn has_error_in(log: &str, file: &str) -> bool {
    let mut errors = log.lines().filter(|line| line.contains("error: "));
    errors.any(|line| line.trim_start_matches("error: ").starts_with(&format!("{file}:")))
}
