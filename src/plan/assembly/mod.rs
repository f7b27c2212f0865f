//! Assembling a program's text from its recipe and the files under `cl/`.

mod files;
mod functions;
mod sub_groups;

use std::sync::Arc;

use crate::driver::info::DeviceKind;
use crate::expr::{errors, slips};
use crate::plan::assembly::files::Includes;
use crate::plan::loop_limit;
use crate::plan::recipe::Recipe;
use crate::plan::variant::Variant;
use crate::runtime::compile::program::{Program, Trials};
use crate::runtime::queue::Queue;
use crate::types::cl;
use crate::types::dtype::{DType, Kind};
use crate::types::error::{Error, Result};
use crate::types::tokens::words;
use crate::types::tuning::{Family, TileShape, Workload};

/// The looks at a silent work-group before another does its work: see `cl/lib/look_back.cl`.
const PATIENCE: usize = 64;

/// Refuses what the device cannot compile, in plainer words than its compiler would.
pub(super) fn check(queue: &Queue, recipe: &Recipe, variant: &Variant) -> Result<()> {
    if let Some(reason) = variant.switches.values().find_map(|choice| choice.err()) {
        return Err(Error::Unsupported(format!("{}: {reason}", recipe.primitive)));
    }
    let scopes = variant.scopes(recipe);
    scopes.iter().try_for_each(|&scope| errors::check_names(recipe.primitive, scope))?;
    check_types(queue, recipe, variant)
}

/// The part of [`check`] that no later option can put right.
pub(super) fn check_types(queue: &Queue, recipe: &Recipe, variant: &Variant) -> Result<()> {
    let (scopes, types) = (variant.scopes(recipe), variant.element_types(recipe));
    if let Some(empty) = types.iter().find(|element| element.bytes == 0) {
        return Err(Error::InvalidArgument(format!("element type `{}` has no size", empty.name)));
    }
    let mut sizes = types.iter().map(|element| element.bytes).chain([variant.value_bytes]);
    if queue.quirks().misaligns_copies
        && let Some(bytes) = sizes.find(|&bytes| bytes > 2 && bytes % 4 != 0)
    {
        return Err(Error::Unsupported(format!(
            "{}: {} copies elements of {bytes} bytes wrongly; pad them to a multiple of 4, or use \
             Mesa 25 or another device",
            recipe.primitive,
            queue.device()
        )));
    }
    let mut code = (types.iter().flat_map(|element| [element.name, element.definition]))
        .chain(scopes.iter().flat_map(|scope| scope.written()).map(|(_, text)| text))
        .flat_map(words);
    if !queue.settings().fp64
        && code.any(|word| word.trim_end_matches(char::is_numeric) == "double")
    {
        return Err(Error::Unsupported(format!(
            "{}: f64 needs fp64, which {} does not have; use f32 or another device",
            recipe.primitive,
            queue.device()
        )));
    }
    Ok(())
}

fn size_check(element: &DType) -> String {
    format!("size_of_{}_differs_from_rust", words(element.name).collect::<String>())
}

/// The type's definition, and a line that compiles only if its size is the same as in Rust.
pub(crate) fn declaration(element: &DType) -> String {
    let (DType { name, definition, bytes, .. }, check) = (element, size_check(element));
    format!("{definition}\ntypedef char {check}[sizeof({name}) == {bytes} ? 1 : -1];\n")
}

/// Turns a failed size check in a compiler's log into an error of its own.
pub(crate) fn explain(error: Error, types: &[DType]) -> Error {
    let Error::Build { log, .. } = &error else { return error };
    let failed = |element: &&DType| {
        log.lines().any(|line| line.contains(&size_check(element)) && line.contains("negative"))
    };
    match types.iter().find(failed) {
        None => error,
        Some(DType { name, bytes, .. }) => Error::InvalidArgument(format!(
            "the size of `{name}` is {bytes} bytes in Rust but not on the device; give both \
             definitions the same fields, and spell out the padding that OpenCL's alignment adds"
        )),
    }
}

pub(super) fn build(
    queue: &Queue,
    recipe: &Recipe,
    variant: &Variant,
    shape: TileShape,
    trials: &mut Trials,
) -> Result<Arc<Program>> {
    let mut compile = |code: &str| sub_groups::build(queue, recipe, code, shape.group, trials);
    let checked = assemble(queue, recipe, variant, shape, true)?;
    let mut built = compile(&checked);
    if matches!(&built, Err(Error::Build { log, .. }) if !slips::is_slip(log)) {
        // The text as it was written has the last word: a macro can mislead the checks.
        let unchecked = assemble(queue, recipe, variant, shape, false)?;
        if unchecked != checked {
            built = compile(&unchecked);
        }
    }
    built.map_err(|error| {
        let error = explain(error, &variant.element_types(recipe));
        errors::blame(error, &variant.scopes(recipe))
    })
}

fn define_identity(queue: &Queue, output: DType, bytes: &[u8]) -> String {
    let (initial, stores) = if queue.quirks().botches_type_punning {
        let set = bytes.iter().enumerate().filter(|(_, byte)| **byte != 0);
        ("0".into(), set.map(|(at, byte)| format!(" identity.bytes[{at}] = {byte};")).collect())
    } else {
        (Vec::from_iter(bytes.iter().map(u8::to_string)).join(", "), String::new())
    };
    let identity = output.read("identity.value");
    format!(
        "INLINE acc_t op_identity(void) {{
            union {{ uchar bytes[sizeof(out_t)]; out_t value; }} identity = {{{{{initial}}}}};{stores}
            return {identity};
        }}\n"
    )
}

fn assemble(
    queue: &Queue,
    recipe: &Recipe,
    variant: &Variant,
    shape: TileShape,
    checks_slips: bool,
) -> Result<String> {
    let (device, settings) = (queue.device(), queue.settings());
    // Some runtimes print warnings. `-w` would also hide a missing `return`.
    let mut code = String::from(
        "#pragma clang diagnostic ignored \"-Weverything\"\n\
         #pragma clang diagnostic error \"-Wreturn-type\"\n",
    );
    let extensions = [
        ("cl_khr_fp64", settings.fp64),
        ("cl_khr_int64_base_atomics", settings.int64_atomics),
        ("cl_khr_int64_extended_atomics", settings.int64_atomics),
    ];
    for (extension, _) in extensions.iter().filter(|(_, present)| *present) {
        code += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
    }
    if !settings.fp64 {
        // Tests that act as if fp64 were missing must fail where a kernel uses it.
        code += "#define double needs_fp64\n";
    }
    if queue.quirks().cannot_inline {
        code += "#define always_inline\n";
    }
    code += &format!("#define HAS_FP64 {}\n", u8::from(settings.fp64));
    code += &format!("#define CLPRIMS_FLAGS_ON_HOST {}\n", u8::from(queue.has_host_cells()));
    let mut includes = Includes::default();
    code += &includes.expand("lib/number.cl")?;
    if queue.quirks().drops_copied_stores {
        code += &includes.expand("lib/loop_fence.cl")?;
    }
    code += &includes.expand("lib/fault.cl")?;
    let (types, output) = (variant.element_types(recipe), recipe.accumulator);
    if types.iter().any(|element| element.is_half) {
        code += &includes.expand("lib/half.cl")?;
    }

    let ptx =
        if queue.family() == Family::Nvidia { device.compute_capability() as usize } else { 0 };
    let on_cpu = usize::from(device.kind() == DeviceKind::Cpu);
    let joins_moments =
        recipe.workload == Workload::SegmentedStats && variant.has_switch(recipe, cl::LOOK_BACK);
    if !recipe.functions.is_empty() || variant.derivation.is_some() || joins_moments {
        // Each inlined copy could fuse `a * b + c` in its own way, and timing decides which copy a
        // look-back runs. It stays off to the end, for compilers that decide after inlining.
        code += "#pragma OPENCL FP_CONTRACT OFF\n";
    }

    if variant.formula().is_some() {
        // Users' texts come next, and must not see these names.
        let numbers = [
            ("PTX", ptx),
            ("ON_CPU", on_cpu),
            ("FOLDS_CASTS", usize::from(queue.quirks().folds_casts)),
            ("BOTCHES_FMA_OF_ZERO", usize::from(queue.quirks().botches_fma_of_zero)),
        ];
        code.extend(numbers.map(|(name, value)| format!("#define {name} {value}\n")));
        code += &includes.expand("lib/arithmetic.cl")?;
        code.extend(numbers.map(|(name, _)| format!("#undef {name}\n")));
    }

    // A user's `pair_t` or `item_t` must not meet the kernels' own, now or in a later version.
    let renamed = || {
        let own = types.iter().filter(|element| !element.definition.is_empty());
        own.map(|element| element.name).filter(|name| name.ends_with("_t") && !name.contains(' '))
    };
    code.extend(renamed().map(|name| format!("#define {name} your_{name}\n")));
    code += "#line 1 \"element types\"\n";
    code.extend(types.iter().map(declaration));
    code += &format!("typedef {} in_t;\n", recipe.input.name);
    code += &format!("typedef {} acc_t;\n", output.computed().name);
    code += &format!("typedef {} out_t;\n", output.name);
    if let Some(bytes) = &recipe.identity {
        code += &define_identity(queue, output, bytes);
    }
    // Before the kernels' macros, so that those cannot clash with users' names.
    code += &functions::define(recipe, variant, queue.quirks(), checks_slips);
    code.extend(renamed().map(|name| format!("#undef {name}\n")));
    if variant.value_bytes > 0 {
        // Values are only moved, so any type of their size shares one program.
        let (bytes, words) = (variant.value_bytes, ["uchar", "ushort", "uint", "uint2", "uint4"]);
        let shift = bytes.trailing_zeros().min(4) as usize;
        code +=
            &format!("typedef struct {{ {} words[{}]; }} value_t;\n", words[shift], bytes >> shift);
    }

    let filters = variant.derivation.as_ref().map_or(0, |derivation| derivation.filters());
    let sources = variant.derivation.as_ref().map_or(0, |derivation| derivation.columns.len());
    let derived = variant.derivation.as_ref().map_or(recipe.input, |derivation| derivation.element);
    let each = |index: usize| format!("DO({index}) ");
    let patience = if queue.quirks().cuts_loops_short { loop_limit::PATIENCE } else { PATIENCE };
    let numbers = [
        ("PTX", ptx),
        ("COMPUTE_UNITS", device.info().compute_units),
        ("ON_CPU", on_cpu),
        ("HAS_BUILT_INS", usize::from(!queue.quirks().chokes_on_built_ins)),
        ("REPEATS_LOADS", usize::from(queue.quirks().repeats_loads)),
        ("COMPILES_SLOWLY", usize::from(queue.quirks().compiles_slowly)),
        ("BOTCHES_TYPE_PUNNING", usize::from(queue.quirks().botches_type_punning)),
        ("MISALIGNS_COPIES", usize::from(queue.quirks().misaligns_copies)),
        ("USES_HOST_MEMORY", usize::from(queue.uses_host_memory())),
        ("STREAMED", usize::from(variant.streamed)),
        ("HAS_COUNT", usize::from(variant.has_count)),
        ("DERIVED", usize::from(variant.derivation.is_some())),
        ("FILTERED", usize::from(filters > 0)),
        ("IN_BYTES", recipe.input.bytes),
        ("IN_IS_FLOAT", usize::from(recipe.input.kind == Kind::Float)),
        ("IN_IS_HALF", usize::from(recipe.input.is_half)),
        ("PATIENCE", if queue.groups_may_wait() { 0 } else { patience }),
        ("POST_PREFIX_EVERY", 1),
        ("STALL_EVERY", 0),
        ("REVERSE_TICKETS", 0),
        ("REPORTS_RACES", usize::from(queue.quirks().reports_races)),
        ("VALUE_BYTES", variant.value_bytes),
        ("LOOK_BACK_WINDOW", recipe.look_back_window()),
        ("GROUP", shape.group),
        ("ROWS", shape.rows),
        ("PACK", shape.pack),
        ("BLOCK_TILES", shape.block_tiles),
    ];
    let defines = (numbers.map(|(name, value)| (name, value.to_string())).into_iter())
        .chain([("IN", recipe.input.name.into()), ("ACC", output.computed().name.into())])
        .chain([
            (
                "EACH_COLUMN(DO)",
                variant
                    .columns(recipe)
                    .filter(|column| column.0 > 0)
                    .map(|(index, _)| each(index))
                    .collect(),
            ),
            ("EACH_SOURCE(DO)", (0..sources).map(each).collect()),
            ("EACH_FILTER(DO)", (0..filters).map(each).collect()),
            ("TO_DERIVED(value)", derived.written("value")),
            ("FROM_IN(item)", recipe.input.read("item")),
            ("FROM_OUT(item)", output.read("item")),
            ("TO_OUT(value)", output.written("value")),
        ])
        .chain(recipe.defines.iter().cloned());
    for (name, value) in defines {
        let value = settings.test_value(name).map_or(value, |value| value.to_string());
        code += &format!("#define {name} {value}\n");
    }
    let mut kernels = includes.expand(recipe.file)?;
    if queue.quirks().cuts_loops_short {
        kernels = includes.expand("lib/loop_watch.cl")? + &loop_limit::watched(&kernels);
    }
    let chosen = variant.switches.values().filter_map(|choice| choice.ok());
    let on = Vec::from_iter(recipe.switches.iter().copied().chain(chosen));
    code += &includes.define_switches(&on)?;
    // PoCL judges its own headers by the state in which a program ends.
    let strict = "#pragma clang diagnostic push\n#pragma clang diagnostic error \"-Wundef\"\n";
    Ok(code + strict + &kernels + "#pragma clang diagnostic pop\n")
}
