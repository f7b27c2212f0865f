//! The tokens of OpenCL C, for finding names, operators and directives outside comments.

/// The operators that would be mistaken for their first character. The rest come in pieces.
const LONG_OPERATORS: [&str; 8] = ["<<=", ">>=", "<<", ">>", "->", "!=", "/=", "%="];

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// Where its line starts, if that is the preprocessor's.
    pub directive: Option<usize>,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

pub fn tokens(code: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut start, mut directive) = (0, None);
    std::iter::from_fn(move || {
        loop {
            let rest = &code[start..];
            let first = rest.chars().next()?;
            directive = directive.filter(|_| first != '\n').or((first == '#').then_some(start));
            let blank = blank_len(rest, first);
            let text = &rest[..blank.unwrap_or_else(|| token_len(rest, first))];
            let token = Token { text, start, directive };
            start = token.end();
            if blank.is_none() {
                return Some(token);
            }
        }
    })
}

/// The identifiers and numbers in `code`.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    tokens(code).map(|token| token.text).filter(|text| text.starts_with(is_in_word))
}

fn is_in_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// The length of the space, comment or joint between lines with which `code` starts.
fn blank_len(code: &str, first: char) -> Option<usize> {
    if code.starts_with("//") {
        Some(code.find('\n').unwrap_or(code.len()))
    } else if let Some(comment) = code.strip_prefix("/*") {
        Some(comment.find("*/").map_or(code.len(), |inside| inside + "/**/".len()))
    } else if first.is_whitespace() {
        Some(first.len_utf8())
    } else {
        ["\\\n", "\\\r\n"].into_iter().find(|joint| code.starts_with(joint)).map(str::len)
    }
}

fn token_len(code: &str, first: char) -> usize {
    let long = match first {
        '"' | '\'' => quoted_len(code, first),
        '0'..='9' => number_len(code),
        _ if is_in_word(first) => code.find(|c| !is_in_word(c)).or(Some(code.len())),
        _ => LONG_OPERATORS.into_iter().find(|operator| code.starts_with(operator)).map(str::len),
    };
    long.unwrap_or(first.len_utf8())
}

/// With its point and the sign of its exponent, as in `1.5e-3f`.
fn number_len(code: &str) -> Option<usize> {
    let is_sign =
        |at| code[at..].starts_with(['+', '-']) && code[..at].ends_with(['e', 'E', 'p', 'P']);
    let end = code.char_indices().find(|&(at, c)| !is_in_word(c) && c != '.' && !is_sign(at));
    Some(end.map_or(code.len(), |(at, _)| at))
}

/// `None` if the line ends before the quotation does.
fn quoted_len(code: &str, quote: char) -> Option<usize> {
    let mut escaped = false;
    let closes = |character| {
        let closes = character == quote && !escaped;
        escaped = character == '\\' && !escaped;
        closes
    };
    code[1..].lines().next()?.find(closes).map(|inside| inside + 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_quotations_and_directives_are_told_apart() {
        let code = "#if a \\\n b // c\nd <<= '\\'' /* é\n */ \"//\" é; /* open";
        let found =
            Vec::from_iter(tokens(code).map(|token| (token.text, token.directive.is_some())));
        let directive = ["#", "if", "a", "b"].map(|text| (text, true));
        let rest = ["d", "<<=", "'\\''", "\"//\"", "é", ";"].map(|text| (text, false));
        assert_eq!(found, [&directive[..], &rest].concat());
    }
}
