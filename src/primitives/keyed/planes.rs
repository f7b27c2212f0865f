//! Exact totals of few groups: the host's side of `cl/lib/planes.cl`.

use crate::plan::programs::Programs;
use crate::plan::recipe::{Fuses, Recipe};
use crate::primitives::grouped::matrix::on_whole;
use crate::primitives::histogram::counter_words;
use crate::primitives::keyed::codes::{Codes, fill, with_word, word, written};
use crate::primitives::keyed::table::{Kept, without_gaps};
use crate::primitives::reading::Reading;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::memory::scratch::Scratch;
use crate::runtime::transfer::source::Columns;
use crate::types::cl::{self, FIRST_DIGIT, TOTALS_ALONE};
use crate::types::dtype::DType;
use crate::types::element::Element;
use crate::types::element::float_lanes::FloatLanes;
use crate::types::error::Result;
use crate::types::tuning::Workload;

/// With more, a bin could overflow.
pub const MOST_ROWS: usize = i32::MAX as usize;

/// How values of one type are cut into digits.
#[derive(Clone, Copy)]
struct Digits {
    name: &'static str,
    count: usize,
    bits: usize,
    /// Those that one value reaches.
    parts: usize,
    unit_exponent: i32,
}

impl Digits {
    fn of(value: DType) -> Self {
        let (name, count, bits, parts, unit_exponent) = match (value.is_float(), value.bytes) {
            // A shifted mantissa fits 32 bits, so most values take one local addition. With a unit of
            // half the smallest subnormal, the shift is the exponent as it stands.
            (true, ..=4) => ("f32", 32, 8, 1, -150),
            (true, _) => ("f64", 66, 32, 3, -1074),
            (false, bytes) => ("integer", 2, 32, bytes.div_ceil(4), 0),
        };
        Self { name, count, bits, parts, unit_exponent }
    }

    fn define_in(self, recipe: Recipe) -> Recipe {
        recipe.define("DIGITS", self.count).define("DIGIT_BITS", self.bits)
    }
}

pub struct Planes<'p> {
    /// Those that read the bins.
    programs: Programs,
    bins: Scratch<'p>,
    codes: usize,
    /// The codes that keys have. It is empty if some key had none.
    pub listed: Region,
}

impl<'p> Planes<'p> {
    /// Adds up `values`, and waits for the list of codes.
    pub fn new<T: Element>(
        plan: &'p Programs,
        keys: &Codes,
        values: &dyn Columns<T>,
        counts_rows: bool,
    ) -> Result<Self> {
        let (programs, slots) = adding(plan, DType::of::<T>(), word(keys.key_bytes()))?;
        let values = Reading::new(&programs, &values)?;
        Self::of(plan, keys, (values, Digits::of(DType::of::<T>())), slots, counts_rows)
    }

    fn of(
        plan: &'p Programs,
        keys: &Codes,
        (values, digits): (Reading, Digits),
        slots: usize,
        counts_rows: bool,
    ) -> Result<Self> {
        let (queue, codes) = (plan.queue(), keys.last as usize + 1);
        let bins = queue.scratch((FIRST_DIGIT + 2 * digits.count) * codes + 1, size_of::<u64>())?;
        fill(plan, keys.key_bytes(), &bins, 0)?;
        // Neighbouring planes share no slot if there is room, and else no slot of their low codes.
        let slots = slots.min(bins.len.next_power_of_two());
        let between_planes = codes.min(slots * 3 / 8 + 1);
        on_whole(values, &bins, |kernels, values| {
            let tiling = kernels.tile_by_device(values);
            kernels.launch("keyed_add", tiling.groups, |launch| {
                let launch = keys.bind(tiling.share_of(values, launch)).pointer(&*bins);
                launch
                    .value(u32::from(counts_rows))
                    .value(slots as u32)
                    .value(between_planes as u32)
            })
        })?;
        let programs = plan.relative(["totals", digits.name], word(8), || {
            let recipe =
                Recipe::new::<u64>(plan.recipe().primitive, "keyed_totals.cl", Workload::Gather);
            let recipe = digits
                .define_in(recipe)
                .define("UNIT_EXPONENT", format!("({})", digits.unit_exponent));
            Ok(Programs::new(queue, recipe))
        })?;
        let marks = queue.scratch(codes, size_of::<u32>())?;
        launch(&programs, "keyed_mark", codes, |launch| {
            launch.pointer(&*bins).count(codes).pointer(&*marks)
        })?;
        let listed = without_gaps(plan, &marks, keys.len(), Kept::Rows)?;
        Ok(Self { programs, bins, codes, listed })
    }

    /// One of the `TOTAL`s of `cl/keyed_totals.cl` for each group.
    pub fn totals<O: Element>(&self, total: usize, skips_nan: bool) -> Result<Region> {
        let infinity = FloatLanes::of::<O>().map_or(0, |lanes| lanes.infinity);
        written(&self.programs, self.listed.len, size_of::<O>(), |totals| {
            launch(&self.programs, "keyed_totals", totals.len, |launch| {
                let launch = launch.pointer(&*self.bins).count(self.codes).pointer(&self.listed);
                let launch = launch.value(total as u32).value(u32::from(skips_nan));
                launch
                    .value(size_of::<O>() as u32)
                    .value(infinity)
                    .pointer(totals)
                    .count(totals.len)
            })
        })
    }
}

/// The programs of `cl/keyed_bins.cl`, and their slots in local memory.
fn adding(plan: &Programs, value: DType, key: DType) -> Result<(Programs, usize)> {
    let (queue, digits) = (plan.queue(), Digits::of(value));
    let slots = 1 << (counter_words(queue) / (2 + 2 * digits.parts)).ilog2();
    let programs = plan.relative(["bins", key.name], value, || {
        let recipe =
            Recipe::of(value, plan.recipe().primitive, "keyed_bins.cl", Workload::Histogram);
        let recipe = Recipe { accumulator: word(8), ..with_word(digits.define_in(recipe), key) }
            .define("PARTS", digits.parts)
            .define("SLOTS", slots)
            .switch(cl::HAS_WIDE_ATOMICS, queue.settings().int64_atomics);
        Programs::checked(queue, recipe.fusing(Fuses::MAP))
    })?;
    Ok((programs, slots))
}

/// Of a kernel that runs `FOR_EACH_OWN` up to `len`.
fn launch(
    programs: &Programs,
    kernel: &str,
    len: usize,
    arguments: impl FnOnce(Launch) -> Launch,
) -> Result<()> {
    let kernels = programs.kernels()?;
    let each = if kernels.shape.group > 1 { kernels.shape.group } else { TOTALS_ALONE };
    kernels.launch(kernel, len.div_ceil(each), arguments)
}
