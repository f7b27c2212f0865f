//! What the types forbid, as doctests.

/// Makes two programs that differ only in their last lines. The first must fail with the error
/// `$code`, and the second must compile, which shows that nothing else is wrong with the first.
macro_rules! forbid {
    ($name:ident, $code:ident, $wrong:literal, $right:literal) => {
        #[doc = concat!("```compile_fail,", stringify!($code), "\n", program!($wrong), "```")]
        #[doc = concat!("```no_run\n", program!($right), "```")]
        mod $name {}
    };
}

macro_rules! program {
    ($lines:literal) => {
        concat!(
            "use clprims::*;
fn check(queue: &Queue, mut floats: Buffer<f32>, mut words: Buffer<u32>) -> Result<()> {\n",
            $lines,
            "\nOk(())\n}\n"
        )
    };
}

// Element types

forbid!(
    inputs_of_different_types,
    E0277,
    "VecAdd::<f32>::new(queue)?.run_in_place(&mut floats, &words)?;",
    "VecAdd::<f32>::new(queue)?.run_in_place(&mut floats, &[1f32])?;"
);
forbid!(
    a_sum_into_a_type_that_cannot_hold_the_input,
    E0277,
    "Scan::sum(queue)?.inclusive(&words, &mut [0u16])?;",
    "Scan::sum(queue)?.inclusive(&words, &mut [0u64])?;"
);
forbid!(
    an_element_that_opencl_lacks,
    E0277,
    "queue.zeros::<usize>(1)?;",
    "queue.zeros::<u64>(1)?;"
);
forbid!(a_vector_of_three, E0277, "queue.zeros::<[f32; 3]>(1)?;", "queue.zeros::<[f32; 4]>(1)?;");
forbid!(
    an_element_that_is_not_plain_data,
    E0277,
    "#[derive(Clone, Copy)] #[repr(C)] struct Id(u32);
    impl Element for Id { const CL_NAME: &str = \"uint\"; }",
    "#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)] #[repr(C)] struct Id(u32);
    impl Element for Id { const CL_NAME: &str = \"uint\"; }"
);
forbid!(
    floats_as_indices,
    E0277,
    "Gather::new(queue)?.run(&[1u8], &floats, &mut [0])?;",
    "Gather::new(queue)?.run(&[1u8], &words, &mut [0])?;"
);
forbid!(
    an_exact_sum_of_integers,
    E0277,
    "ExactSum::new(queue)?.run(&words)?;",
    "ExactSum::new(queue)?.run(&floats)?;"
);
forbid!(
    a_bin_for_each_float,
    E0277,
    "Histogram::by_value(queue, 0f32..=9f32)?;",
    "Histogram::by_value(queue, 0u32..=9u32)?;"
);

// Borrows

forbid!(
    writing_through_a_shared_reference,
    E0277,
    "RadixSort::<f32>::new(queue)?.sort(&floats)?;",
    "RadixSort::<f32>::new(queue)?.sort(&mut floats)?;"
);
forbid!(
    writing_through_a_view,
    E0277,
    "queue.fill(floats.slice(..2)?, 1f32)?;",
    "queue.fill(floats.slice_mut(..2)?, 1f32)?;"
);
forbid!(
    an_output_that_is_also_the_input,
    E0502,
    "Scan::<f32>::sum(queue)?.inclusive(&floats, &mut floats)?;",
    "Scan::<f32>::sum(queue)?.inclusive_in_place(&mut floats)?;"
);
forbid!(
    two_outputs_in_one_buffer,
    E0499,
    "RadixSort::new(queue)?.sort_pairs(words.slice_mut(..2)?, words.slice_mut(1..3)?)?;",
    "RadixSort::new(queue)?.sort_pairs(words.slice_mut(..2)?, floats.slice_mut(1..3)?)?;"
);
forbid!(
    a_view_that_outlives_its_buffer,
    E0505,
    "let view = floats.slice(..2)?; drop(floats); view.to_vec()?;",
    "let view = floats.slice(..2)?; view.to_vec()?; drop(floats);"
);

// Arrays

forbid!(
    arrays_of_different_types,
    E0277,
    "let _ = queue.array(&floats)? * queue.array(&words)?;",
    "let _ = queue.array(&floats)? * queue.array(&words)?.cast::<f32>();"
);
forbid!(
    a_scalar_of_another_type,
    E0277,
    "let _ = 2f64 * queue.array(&floats)?;",
    "let _ = (2.0 * queue.array(&floats)?).sum();"
);
forbid!(
    numbers_as_a_mask,
    E0277,
    "let x = queue.array(&words)?; let _ = x.filter(&x);",
    "let x = queue.array(&words)?; let _ = x.filter(x.ne(0));"
);
forbid!(
    a_root_of_integers,
    E0599,
    "let _ = queue.array(&words)?.sqrt();",
    "let _ = queue.array(&floats)?.sqrt();"
);

// Promises

forbid!(
    launching_a_kernel_in_safe_code,
    E0133,
    "let kernel = Kernel::new(queue, \"\", \"k\")?; kernel.launch(1, (&mut words,))?;",
    "let kernel = Kernel::new(queue, \"\", \"k\")?; unsafe { kernel.launch(1, (&mut words,))? };"
);
forbid!(
    a_match_that_a_new_kind_of_error_would_break,
    E0004,
    "use ErrorKind::*;
    match Error::NoDevice.kind() {
        NoDevice | Unsupported | OutOfMemory | OutputTooShort | LengthMismatch | OutOfRange
        | WrongDevice | InvalidArgument | Build | UnreadableFile | InvalidBinary | BadIndex
        | Forked | Driver => {}
    }",
    "match Error::NoDevice.kind() { ErrorKind::NoDevice => {} _ => {} }"
);
