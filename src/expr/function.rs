//! An expression as a function that kernels call.

use std::collections::BTreeMap;

use crate::expr::slips;
use crate::expr::tree::{Expr, stored_name};
use crate::types::dtype::DType;
use crate::types::tokens::{tokens, words};

/// What a text calls the element of each column.
pub const COLUMN_NAMES: [&str; 12] =
    ["x", "y", "z", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11"];
const INDEX_NAME: &str = "i";

/// The part of a named parameter that its program depends on.
#[derive(Debug, Clone, PartialEq)]
pub struct Declaration {
    pub element: DType,
    pub is_table: bool,
}

pub type Declarations = BTreeMap<String, Declaration>;

#[derive(Debug, Clone, PartialEq)]
pub struct Function {
    /// What errors call it, and the file name under which the compiler reports them.
    pub label: &'static str,
    pub name: String,
    pub arguments: Vec<(&'static str, DType)>,
    pub body: Expr,
}

impl Function {
    /// Of an element of each column, and their index.
    pub fn of_columns(label: &'static str, name: &str, columns: &[DType], body: Expr) -> Self {
        let elements = COLUMN_NAMES.into_iter().zip(columns.iter().copied());
        let arguments = elements.chain([(INDEX_NAME, DType::of::<u64>())]).collect();
        Self { label, name: name.into(), arguments, body }
    }

    /// Of `a` and `b`, which `body` is given.
    pub fn of_pair(
        label: &'static str,
        name: &str,
        element: DType,
        body: impl FnOnce(Expr, Expr) -> Expr,
    ) -> Self {
        let body = body(Expr::argument("a", element), Expr::argument("b", element));
        Self { label, name: name.into(), arguments: vec![("a", element), ("b", element)], body }
    }

    pub fn takes(&self, name: &str) -> bool {
        self.arguments.iter().any(|argument| argument.0 == name)
    }

    /// Its definition, which also takes `clprims_params`. A user's text starts with `locals`.
    ///
    /// In a streamed call, the index that it is given counts from the start of a chunk.
    pub fn to_c(&self, locals: &str, is_streamed: bool, checks_slips: bool) -> String {
        let (mut arguments, mut opening) = (String::new(), String::new());
        for &(name, dtype) in &self.arguments {
            let passed = if dtype.is_half { stored_name(name) } else { name.into() };
            arguments += &format!("{} {passed}, ", dtype.name);
            if dtype.is_half {
                opening += &format!("float {name} = {};\n", dtype.read(&passed));
            }
        }
        if is_streamed && self.takes(INDEX_NAME) {
            opening += "i += clprims_params->first_index;\n";
        }
        let body = match self.body.as_text() {
            Some(text) => format!("{locals}{}", self.statements(text, checks_slips)),
            None => format!("return {};", self.body.to_c()),
        };
        let (result, name) = (self.body.dtype.name, &self.name);
        format!(
            "INLINE {result} {name}({arguments}const params_t *clprims_params) {{\n{opening}{body}}}\n"
        )
    }

    /// Statements that return the value of `text`.
    fn statements(&self, text: &str, checks_slips: bool) -> String {
        let mut text = if checks_slips { slips::with_checks(text) } else { text.into() };
        let place = format!("#line 1 \"{}\"", self.label);
        if is_statements(&text) {
            return format!("{place}\n{text}\n;");
        }
        let code = tokens(&text).filter(|token| token.directive.is_none());
        let code = Vec::from_iter(code.map(|token| (token.start, token.text == ";")));
        for &(start, _) in code.iter().rev().take_while(|(_, is_semicolon)| *is_semicolon) {
            text.remove(start);
        }
        // Without the brackets, the first of several statements would be returned.
        format!("return (\n{place}\n{text}\n);")
    }
}

pub(super) fn is_statements(text: &str) -> bool {
    words(text).any(|word| word == "return")
}

/// Functions, and the parameters that their texts see.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub functions: &'a [Function],
    pub parameters: &'a Declarations,
}

impl<'a> Scope<'a> {
    /// The functions that a user wrote, each with its text.
    pub fn written(self) -> impl Iterator<Item = (&'a Function, &'a str)> {
        self.functions.iter().filter_map(|function| Some((function, function.body.as_text()?)))
    }
}

/// The file name under which the compiler objects to a parameter's name.
pub fn parameter_label(name: &str) -> String {
    format!("parameter {name}")
}
