//! A program's functions, and the kernel arguments that they see as `params`.
//!
//! `Kernels::run` passes those arguments in the order in which they are declared here.

use crate::driver::quirks::Quirks;
use crate::expr::function::{Declaration, Scope, parameter_label};
use crate::expr::slips;
use crate::plan::recipe::Recipe;
use crate::plan::variant::Variant;
use crate::types::dtype::DType;

/// Makes errors of a value that is dropped, as in `a, b`, and of a division by a constant 0.
const STRICTNESS: &str = "\
    #pragma clang diagnostic push\n\
    #pragma clang diagnostic error \"-Wunused-value\"\n\
    #pragma clang diagnostic ignored \"-Wunevaluated-expression\"\n\
    #pragma clang diagnostic error \"-Wdivision-by-zero\"\n";

/// The members of `params_t`, and the code that goes round it.
#[derive(Default)]
struct Params {
    /// Each with its type.
    fields: Vec<(String, String)>,
    types: String,
    table_readers: String,
}

/// What gives a scope's texts their parameters by name, and what then takes the names back.
#[derive(Default)]
struct Names {
    locals: String,
    restore: String,
}

/// Defines `PARAM_ARGS` (the kernels' last arguments), `BIND_PARAMS` (which gathers them behind
/// the pointer `params`) and `PARAMS` (that pointer as a function's argument), then each function.
pub fn define(recipe: &Recipe, variant: &Variant, quirks: &Quirks, checks_slips: bool) -> String {
    let mut params = Params::default();
    for (column, element) in variant.columns(recipe) {
        // The kernels come after a user's name for the type has been undefined.
        params.types += &format!("typedef {} column{column}_t;\n", element.name);
        params.add(format!("global const column{column}_t *"), format!("column{column}"));
        params.add("ulong", format!("column{column}_offset"));
    }
    if let Some(derivation) = &variant.derivation {
        params.types += &format!("typedef {} derived_t;\n", derivation.element.name);
    }
    if variant.streamed {
        params.add("ulong", "first_index");
        params.add("global const void *", "carry_in");
        params.add("global void *", "carry_out");
    }
    if variant.has_count {
        params.add("global const ulong *", "count");
        params.add("ulong", "count_offset");
        params.add("global uint *", "count_flag");
        params.add("uint", "count_code");
    }
    for (place, (element, is_table)) in
        variant.formula().iter().flat_map(|f| f.arguments()).enumerate()
    {
        params.add_argument(format!("argument{place}"), element, is_table);
    }
    let mut functions = String::new();
    for scope in variant.scopes(recipe) {
        let Names { locals, restore } = params.add_scope(scope);
        for function in scope.functions {
            functions += &function.to_c(&locals, variant.streamed, checks_slips);
            if function.body.as_text().is_some() {
                functions += &restore;
            }
        }
    }
    let definitions = slips::definitions(quirks.botches_division_by_zero);
    let checks = ["#line 1 \"checks\"\n", STRICTNESS, &definitions].concat();
    let formula = variant.derivation.as_ref().and_then(|derivation| {
        Some(derivation.formula.as_ref()?.to_c(&derivation.columns, variant.streamed))
    });
    let formula = formula.unwrap_or_default();
    params.finish() + &checks + &functions + "#pragma clang diagnostic pop\n" + &formula
}

impl Params {
    fn add(&mut self, element: impl Into<String>, name: impl Into<String>) {
        self.fields.push((element.into(), name.into()));
    }

    fn add_argument(&mut self, name: String, element: DType, is_table: bool) {
        let alias = format!("clprims_{name}_t");
        self.types += &format!("typedef {} {alias};\n", element.name);
        self.add(if is_table { format!("global const {alias} *") } else { alias }, &name);
        if is_table {
            self.add("ulong", format!("{name}_offset"));
            self.add("ulong", format!("{name}_len"));
        }
    }

    fn add_scope(&mut self, scope: Scope) -> Names {
        let mut names = Names::default();
        for (name, &Declaration { element, is_table }) in scope.parameters {
            // Two scopes may use one name.
            let id = self.fields.len();
            let (alias, computed) = (format!("clprims_type{id}"), element.computed().name);
            self.types += &format!("typedef {} {alias};\n", element.name);
            names.locals += &format!("#line 1 \"{}\"\n", parameter_label(name));
            if !is_table {
                self.add(&alias, format!("value{id}"));
                let value = element.read(&format!("clprims_params->value{id}"));
                // Not by the type's own name, which an earlier parameter may have taken.
                let declared = if element.is_half { computed } else { &alias };
                names.locals += &format!("const {declared} {name} = {value};\n");
                continue;
            }
            self.add(format!("global const {alias} *"), format!("table{id}"));
            self.add("ulong", format!("offset{id}"));
            self.add("ulong", format!("len{id}"));
            let entry = element.read(&format!("p->table{id}[p->offset{id} + index]"));
            self.table_readers += &format!(
                "INLINE {computed} clprims_read{id}(const params_t *p, ulong index) {{
                    if (index < p->len{id}) return {entry};
                    clprims_raise_fault(p->fault_flag, p->fault_code);
                    union {{ uchar bytes[sizeof({computed})]; {computed} value; }} zero = {{{{0}}}};
                    return zero.value;
                }}\n"
            );
            // The kernels may need a macro of this name: PoCL's built-in functions are macros.
            names.locals += &format!("#pragma push_macro(\"{name}\")\n#undef {name}\n");
            names.locals +=
                &format!("#define {name}(index) clprims_read{id}(clprims_params, index)\n");
            names.restore += &format!("#pragma pop_macro(\"{name}\")\n");
        }
        names
    }

    fn finish(mut self) -> String {
        if !self.table_readers.is_empty() {
            self.add("global uint *", "fault_flag");
            self.add("uint", "fault_code");
        }
        let Self { fields, types, table_readers } = self;
        let list = |item: fn(&str, &str) -> String| -> String {
            fields.iter().map(|(element, name)| item(element, name)).collect()
        };
        let members = list(|element, name| format!(" {element} {name};"));
        let arguments = list(|element, name| format!(", {element} clprims_{name}"));
        let values = list(|_, name| format!(", clprims_{name}"));
        format!(
            "{types}typedef struct {{ int never_empty;{members} }} params_t;
            #define PARAMS const params_t *params
            #define PARAM_ARGS {arguments}
            #define BIND_PARAMS const params_t bound = {{0{values}}}; PARAMS = &bound
            {table_readers}"
        )
    }
}
