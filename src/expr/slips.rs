//! Having the compiler refuse the slips of which it gives no warning.
//!
//! Those are a constant shift past the width of its type, a vector divided by a constant 0, and the
//! dropped value of a call by a macro. Each such operator gets a term that changes no value, however
//! macros expand round it, and compiles only if all is well. Types and constants are left to the
//! compiler.

use std::ops::Range;

use crate::types::tokens::{Token, tokens};

/// The names by which a compiler's log tells of a failed check, each with its advice.
const FAILURES: [(&str, &str); 3] = [
    (
        "shift_count_out_of_range",
        "A shift's count must be from 0 to below the width of the value that it shifts; widen that \
         first, as in `(ulong)x << 40`.",
    ),
    ("division_by_zero", "Integers cannot be divided by 0."),
    ("undefined_quotient", "This driver cannot divide by a constant 0; pass the 0 by `with`."),
];

/// Each check is 0. An operand that is no constant passes.
const DEFINITIONS: &str = "\
    #define CLPRIMS_IF_CONSTANT(n, test) (__builtin_constant_p(n) \
        ? __builtin_choose_expr(vec_step(n) == 1, n, 1) test : 1)\n\
    #define CLPRIMS_CHECK(failure, holds) \
        (0 * (int)sizeof(struct { char failure[(holds) ? 1 : -1]; }))\n\
    #define CLPRIMS_SHIFT(v, n) CLPRIMS_CHECK(shift_count_out_of_range, \
        CLPRIMS_IF_CONSTANT(n, + 0ul < 8 * sizeof(v << 0) / vec_step(v << 0)))\n\
    #define CLPRIMS_DIVISION(v, n) CLPRIMS_CHECK(division_by_zero, CLPRIMS_IF_CONSTANT(n, != 0) \
        || __builtin_classify_type(__builtin_choose_expr(vec_step(v) > 1, v, (float2)0).x) != 1)";

/// Goes on from the last of those, to refuse floats too, unless the compiler divides them itself.
const ANY_DIVISION: &str = " \
    + CLPRIMS_CHECK(undefined_quotient, CLPRIMS_IF_CONSTANT(n, != 0) || __builtin_constant_p(v) \
        || __builtin_classify_type(v) == 1)";

/// The macros that [`with_checks`] uses.
pub fn definitions(botches_division_by_zero: bool) -> String {
    [DEFINITIONS, if botches_division_by_zero { ANY_DIVISION } else { "" }, "\n"].concat()
}

/// What ends the right side of an assignment, besides a closing bracket.
const STOPS: [&str; 2] = [",", ";"];
/// What else binds less tightly than a shift, and so ends its operands.
const LOOSER: [&str; 15] =
    ["<", ">", "=", "!=", "&", "^", "|", "?", ":", "<<=", ">>=", "return", "else", "do", "case"];
/// And what else ends a divisor. All but the first three end a dividend too.
const ARITHMETIC: [&str; 7] = ["*", "/", "%", "+", "-", "<<", ">>"];

/// How the names of the built-in functions start that do more than give a value.
const EFFECTS: [&str; 9] =
    ["atom", "fract", "frexp", "lgamma_r", "modf", "printf", "remquo", "sincos", "vstore"];

/// The advice for a build whose `log` tells of a failed check.
pub fn advice(log: &str) -> Option<&'static str> {
    let has_failed =
        |name| log.lines().any(|line| line.contains(name) && line.contains("negative"));
    FAILURES.iter().find(|failure| has_failed(failure.0)).map(|failure| failure.1)
}

/// Whether a failed build is the text's own fault. Otherwise a macro may have misled the checks.
pub fn is_slip(log: &str) -> bool {
    // Older and newer compilers have different words for a dropped value.
    advice(log).is_some()
        || ["result unused", "has no effect"].iter().any(|words| log.contains(words))
}

/// `text`, with checks in its code and its macros. Its lines keep their numbers.
pub fn with_checks(text: &str) -> String {
    let all = Vec::from_iter(tokens(text));
    let code = Vec::from_iter(all.iter().copied().filter(|token| token.directive.is_none()));
    let macros =
        Vec::from_iter(all.chunk_by(|a, b| a.directive == b.directive).filter_map(Macro::of));
    let plain = macros.iter().filter(|one| one.is_plain(&all, &macros));
    let mut checks = Vec::new();
    for code in plain.map(|one| one.body).chain([&code[..]]) {
        checks.extend((0..code.len()).filter_map(|place| check(code, place)));
    }
    let may_act = |name: &str| {
        macros.iter().any(|one| one.name.text == name)
            || EFFECTS.iter().any(|start| name.starts_with(start))
    };
    let dropped = dropped_calls(&code).filter(|call| !may_act(call.text));
    checks.extend(dropped.map(|call| (call.start, "+".into())));
    checks.sort();
    let mut checked = text.to_string();
    checks.iter().rev().for_each(|(offset, check)| checked.insert_str(*offset, check));
    checked
}

struct Macro<'t> {
    name: Token<'t>,
    body: &'t [Token<'t>],
}

impl<'t> Macro<'t> {
    fn of(line: &'t [Token<'t>]) -> Option<Self> {
        let [hash, word, name, rest @ ..] = line else { return None };
        let has_parameters = rest.first().is_some_and(|open| open.start == name.end());
        let body = rest.get(if has_parameters { end_of(rest, 1, |_| false) + 1 } else { 0 }..)?;
        ((hash.text, word.text) == ("#", "define")).then_some(Self { name: *name, body })
    }

    /// Whether it can take checks. A condition may guard what they would refuse, an `#if` cannot read
    /// them, and within another macro they would multiply.
    fn is_plain(&self, all: &[Token], macros: &[Self]) -> bool {
        let is_use = |token: &Token| token.text == self.name.text && token.start != self.name.start;
        let has_it_inside = |call: usize| {
            macros.iter().any(|one| one.name.text == all[call].text)
                && all.get(call + 1).is_some_and(|open| open.text == "(")
                && all[call + 1..end_of(all, call + 2, |_| false)].iter().any(is_use)
        };
        !self.body.iter().any(|token| matches!(token.text, "?" | "if"))
            && !all.iter().any(|token| token.directive.is_some() && is_use(token))
            && !(0..all.len()).any(has_it_inside)
    }
}

/// If a shift or a division is at `place`: where its check goes, and the check.
fn check(code: &[Token], place: usize) -> Option<(usize, String)> {
    let operator = code[place].text;
    let divides = matches!(operator, "/" | "%" | "/=" | "%=");
    if !divides && !matches!(operator, "<<" | ">>" | "<<=" | ">>=") {
        return None;
    }
    let assigns = operator.ends_with('=');
    let ends_right = |at: usize| {
        let is_tighter = divides && ARITHMETIC.contains(&code[at].text) && follows_value(code, at);
        let is_alike = matches!(code[at].text, "<<" | ">>");
        STOPS.contains(&code[at].text)
            || !assigns && (is_looser(code, at) || is_alike || is_tighter)
    };
    let ends_left = |at| {
        is_looser(code, at)
            || divides && ARITHMETIC[3..].contains(&code[at].text) && follows_value(code, at)
    };
    let left = &code[start_of(code, place, ends_left)..place];
    let right = &code[place + 1..end_of(code, place + 1, ends_right)];
    if left.is_empty() || right.is_empty() {
        return None;
    }
    let (name, value) = match divides {
        true => ("DIVISION", format!("({}) * ({})", one_line(left), one_line(right))),
        false => ("SHIFT", format!("({})", one_line(left))),
    };
    let of_lane = |lane| format!("CLPRIMS_{name}({value}, ({}))", one_line(&right[lane]));
    // A `char` mixes with every vector.
    let zero = format!("(char)({})", Vec::from_iter(lanes(right).map(of_lane)).join(" + "));
    Some(match (divides, assigns) {
        (false, _) => (code[place].end(), format!(" {zero} + ")),
        (true, true) => (code[place].end(), format!(" (char)!{zero} * ")),
        (true, false) => (code[place].start, format!(" * (char)!{zero} ")),
    })
}

/// The parts of a vector literal, which no compiler folds; or else the whole operand.
fn lanes(operand: &[Token]) -> impl Iterator<Item = Range<usize>> {
    let is_vector = |name: &str| is_type(name) && name.ends_with(|c: char| c.is_ascii_digit());
    let inside = match Vec::from_iter(operand.iter().map(|token| token.text))[..] {
        ["(", name, ")", "(", ..]
            if is_vector(name) && end_of(operand, 4, |_| false) + 1 == operand.len() =>
        {
            4..operand.len() - 1
        }
        ["(", name, ")", _] if is_vector(name) => 3..4,
        _ => 0..operand.len(),
    };
    let lane = move |start| start..end_of(operand, start, |at| operand[at].text == ",");
    std::iter::successors(Some(lane(inside.start)), move |last| {
        (last.end < inside.end).then(|| lane(last.end + 1))
    })
}

/// As the first in `(min(a, b), c)`. A table is a macro, and so are PoCL's built-in functions.
fn dropped_calls<'t>(code: &'t [Token]) -> impl Iterator<Item = &'t Token<'t>> {
    let text = |place: Option<usize>| place.and_then(|place| code.get(place)).map(|t| t.text);
    let is_name = |text: &str| text.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let is_dropped = move |place: &usize| {
        let close = end_of(code, place + 2, |_| false);
        let list = start_of(code, *place, |_| false);
        let is_grouping = match (text(list.checked_sub(1)), text(list.checked_sub(2))) {
            (Some("("), Some(before)) => before == "return" || !(is_name(before) || before == ")"),
            (open, _) => matches!(open, None | Some("(")),
        };
        is_name(code[*place].text)
            && (text(Some(place + 1)), text(Some(close + 1))) == (Some("("), Some(","))
            && (*place == list || code[place - 1].text == ",")
            && is_grouping
    };
    (0..code.len()).filter(is_dropped).map(|place| &code[place])
}

/// Where the operand before `end` starts: after an open bracket, or a token that `ends` it.
fn start_of(code: &[Token], end: usize, ends: impl Fn(usize) -> bool) -> usize {
    let (mut depth, mut after_brackets) = (0, end);
    for place in (0..end).rev() {
        match (code[place].text, depth) {
            (")" | "]", 0) => (depth, after_brackets) = (1, place + 1),
            (")" | "]", _) => depth += 1,
            ("(" | "[" | "{" | "}" | ";", 0) => return place + 1,
            ("(" | "[", _) => depth -= 1,
            ("if" | "for" | "while", 0) => return after_brackets,
            (_, 0) if ends(place) => return place + 1,
            _ => {}
        }
    }
    0
}

/// Where the operand from `start` ends: at a closing bracket, or a token that `ends` it.
fn end_of(code: &[Token], start: usize, ends: impl Fn(usize) -> bool) -> usize {
    let mut depth = 0;
    for (place, token) in code.iter().enumerate().skip(start) {
        match (token.text, depth) {
            ("(" | "[" | "{", _) => depth += 1,
            (")" | "]" | "}", 0) => return place,
            (")" | "]" | "}", _) => depth -= 1,
            (_, 0) if ends(place) => return place,
            _ => {}
        }
    }
    code.len()
}

fn is_type(name: &str) -> bool {
    let lane = name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_start_matches('u');
    matches!(lane, "char" | "short" | "int" | "long" | "float" | "double")
}

/// Whether the operator at `place` has two operands: it follows neither another one, nor a cast.
fn follows_value(code: &[Token], place: usize) -> bool {
    match &code[..place] {
        [.., name, close] if close.text == ")" && is_type(name.text) => {
            matches!(&code[..place], [.., word, _, _, _] if word.text == "sizeof")
        }
        [.., last] => !ARITHMETIC.contains(&last.text),
        [] => false,
    }
}

fn is_looser(code: &[Token], place: usize) -> bool {
    let before = |back| place.checked_sub(back).map(|place: usize| code[place].text);
    let text = code[place].text;
    // As in `*(ulong *)&pair >> 32`.
    let takes_address =
        text == "&" && matches!((before(2), before(1)), (_, Some("*")) | (Some("*"), Some(")")));
    let assigns = matches!(text, "/=" | "%=");
    (STOPS.contains(&text) || LOOSER.contains(&text) || assigns) && !takes_address
}

fn one_line(code: &[Token]) -> String {
    let mut line = String::new();
    for (place, token) in code.iter().enumerate() {
        let is_apart = place > 0 && code[place - 1].end() < token.start;
        line.extend([if is_apart { " " } else { "" }, token.text]);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operands_end_where_c_ends_them() {
        for (text, check) in [
            ("a | (ulong)b[i] * 2 << n - 1 != c", "SHIFT(((ulong)b[i] * 2), (n - 1))"),
            ("if (a) p->b >>= f(1, 2) | 1; return 0;", "SHIFT((p->b), (f(1, 2) | 1))"),
            ("return *(ulong *)&a /* high */\n>> 32;", "SHIFT((*(ulong *)&a), (32))"),
            ("f(a, (b) & c >> 1.5e+1f)", "SHIFT((c), (1.5e+1f))"),
            ("#define F(a, b) a << b\n+ 1", "SHIFT((a), (b))"),
            ("a + b * c / -d * e", "DIVISION((b * c) * (-d), (-d))"),
            ("a * -b / c", "DIVISION((a * -b) * (c), (c))"),
            ("a % (int2)(1, f(2, 3))", "DIVISION((a) * ((int2)(1, f(2, 3))), (f(2, 3)))"),
            ("a / (float)-1 - b", "DIVISION((a) * ((float)-1), ((float)-1))"),
            ("1 + (f(a), g(b), c)", "(+f(a), +g(b), c)"),
        ] {
            assert!(with_checks(text).contains(check), "{}", with_checks(text));
        }
        let calls = ["f(g(a), b)", "(int2)(f(a), b)", "int a = f(b), c;", "(modf(a, &b), b)", "f("];
        let nested = "#define N(g) (g + x / g)\nN(1 + N(x))";
        for text in
            ["#if 1 << 2\n#endif", "<< 1", "a >>", "a // b << 1", nested].into_iter().chain(calls)
        {
            assert_eq!(with_checks(text), text);
        }
    }
}
