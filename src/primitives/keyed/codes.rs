//! Keys as small unsigned integers in their order: the host's side of `cl/lib/codes.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::radix_sort::job::{Route, pass_count};
use crate::primitives::radix_sort::key_sort::KeySort;
use crate::runtime::launch::Launch;
use crate::runtime::ledger::spoilage::Access;
use crate::runtime::memory::region::Region;
use crate::runtime::memory::scratch::Scratch;
use crate::runtime::queue::Queue;
use crate::types::dtype::{DType, Kind};
use crate::types::element::Element;
use crate::types::element::float_lanes::FloatLanes;
use crate::types::error::Result;
use crate::types::tuning::Workload;

const SAMPLED_TILES: usize = 64;

/// What the order of a number type depends on, besides its size.
#[derive(Clone, Copy, Default)]
pub struct Format {
    is_signed: bool,
    /// 0 for integers.
    pub infinity: u64,
}

impl Format {
    pub fn of<T: Element>() -> Self {
        let infinity = FloatLanes::of::<T>().map_or(0, |lanes| lanes.infinity);
        Self { is_signed: DType::of::<T>().kind != Kind::Unsigned, infinity }
    }
}

/// One column of keys.
#[derive(Clone)]
pub struct Keys {
    pub region: Region,
    pub format: Format,
}

/// Keys whose codes are at most `last`.
#[derive(Clone)]
pub struct Codes {
    pub keys: Keys,
    low: u64,
    shift: u32,
    pub last: u64,
}

/// The unsigned type of this size.
pub fn word(bytes: usize) -> DType {
    match bytes {
        1 => DType::of::<u8>(),
        2 => DType::of::<u16>(),
        4 => DType::of::<u32>(),
        _ => DType::of::<u64>(),
    }
}

/// Defines what `cl/lib/codes.cl` requires.
pub fn with_word(recipe: Recipe, word: DType) -> Recipe {
    recipe.define("WORD", word.name).define("WORD_BYTES", word.bytes)
}

/// The plan that all work on keys starts from: its own program surveys keys of `bytes`.
pub fn plan(queue: &Queue, primitive: &'static str, bytes: usize) -> Programs {
    let recipe = Recipe::of(word(bytes), primitive, "keys_survey.cl", Workload::Reduce);
    Programs::new(queue, with_word(Recipe { carry_bytes: 3 * bytes.max(4), ..recipe }, word(bytes)))
}

/// The programs of `cl/keys.cl`, for keys of `bytes`.
pub fn steps(plan: &Programs, bytes: usize) -> Result<Programs> {
    plan.relative(["keys", "stretches"], word(bytes), || {
        let recipe = Recipe::of(word(bytes), plan.recipe().primitive, "keys.cl", Workload::Gather);
        Ok(Programs::new(plan.queue(), with_word(recipe, word(bytes))))
    })
}

/// Launches one of their kernels on `len` indices.
pub fn launch(
    plan: &Programs,
    (kernel, bytes): (&str, usize),
    len: usize,
    arguments: impl FnOnce(Launch) -> Launch,
) -> Result<()> {
    if len == 0 {
        return Ok(());
    }
    let programs = steps(plan, bytes)?;
    let kernels = programs.kernels()?;
    kernels.launch(kernel, kernels.stretches(len), arguments)
}

/// `len` new elements of `bytes`, which `write` fills.
pub fn written(
    plan: &Programs,
    len: usize,
    bytes: usize,
    write: impl FnOnce(&Region) -> Result<()>,
) -> Result<Region> {
    let region = plan.queue().allocate(len, bytes)?;
    write(&region.clone().allowing(Access::Update)).map(|()| region)
}

/// Sets each 32 bits of some scratch, by the programs for keys of `bytes`.
pub fn fill(plan: &Programs, bytes: usize, scratch: &Region, word: u32) -> Result<()> {
    let len = scratch.bytes() / size_of::<u32>();
    launch(plan, ("keys_fill", bytes), len, |launch| launch.pointer(scratch).value(word).count(len))
}

/// `0..len`.
pub fn all_rows(plan: &Programs, len: usize) -> Result<Region> {
    written(plan, len, size_of::<u32>(), |rows| {
        launch(plan, ("keys_list_rows", 4), len, |launch| launch.pointer(rows).count(len))
    })
}

/// The elements at `rows`, or at those of them at `places`. Both start their allocations.
pub fn take(
    plan: &Programs,
    from: &Region,
    rows: &Region,
    places: Option<&Region>,
) -> Result<Region> {
    let len = places.unwrap_or(rows).len;
    written(plan, len, from.element_bytes, |taken| {
        launch(plan, ("keys_take", from.element_bytes), len, |launch| {
            launch.region(from).pointer(rows).pointer(places).pointer(taken).count(len)
        })
    })
}

impl Keys {
    /// Others of the same type.
    pub fn like(&self, region: Region) -> Self {
        Self { region, format: self.format }
    }

    /// With no claim about their range.
    pub fn uncoded(&self) -> Codes {
        Codes { keys: self.clone(), low: 0, shift: 0, last: 0 }
    }

    /// With codes that any keys have.
    pub fn widest(&self) -> Codes {
        Codes { last: u64::MAX >> (64 - 8 * self.region.element_bytes), ..self.uncoded() }
    }

    /// Waits for the smallest codes that all the keys have.
    pub fn survey(&self, plan: &Programs) -> Result<Codes> {
        self.scan(plan, false).map(|(codes, _)| codes)
    }

    /// Waits for codes that most keys are likely to have, by a sample. Tells whether that was all.
    pub fn guess(&self, plan: &Programs) -> Result<(Codes, bool)> {
        let (Codes { keys, low, shift, last }, saw_all) = self.scan(plan, true)?;
        let margin = if saw_all { 0 } else { last / 16 + 1 };
        let [below, above] = [low >> shift, ((self.widest().last - low) >> shift) - last]
            .map(|room| room.min(margin));
        Ok((
            Codes { keys, low: low - (below << shift), shift, last: below + last + above },
            saw_all,
        ))
    }

    fn scan(&self, main: &Programs, samples: bool) -> Result<(Codes, bool)> {
        let (bytes, codes) = (self.region.element_bytes, self.uncoded());
        if self.region.len == 0 {
            return Ok((codes, true));
        }
        let programs = main.relative(["keys", "survey"], word(bytes), || {
            Ok(plan(main.queue(), main.recipe().primitive, bytes))
        })?;
        let kernels: Kernels = programs.kernels()?;
        let (tiling, tiles) =
            (kernels.tile_by_device(&self.region), self.region.len.div_ceil(kernels.shape.tile()));
        let (groups, share) = match samples && tiles > SAMPLED_TILES {
            true => (SAMPLED_TILES, 0),
            false => (tiling.groups, tiling.share),
        };
        let partials = main.queue().compute_values::<u64>(3 * groups, |partials| {
            kernels.launch("keys_survey", groups, |launch| {
                tiling.extent(codes.bind(launch)).count(share).pointer(partials)
            })
        })?;
        let [low, high, differences] = partials.chunks(3).fold([u64::MAX, 0, 0], |all, part| {
            [all[0].min(part[0]), all[1].max(part[1]), all[2] | part[2]]
        });
        let shift = differences.trailing_zeros() % u64::BITS;
        Ok((Codes { low, shift, last: (high - low) >> shift, ..codes }, share > 0))
    }
}

impl Codes {
    /// Unsigned keys that are their own codes.
    pub fn plain(region: Region, last: u64) -> Self {
        Self { last, ..Keys { region, format: Format::default() }.uncoded() }
    }

    pub fn len(&self) -> usize {
        self.keys.region.len
    }

    pub fn key_bytes(&self) -> usize {
        self.keys.region.element_bytes
    }

    /// Whether there are at most so many.
    pub fn span_is_within(&self, limit: usize) -> bool {
        self.last < limit as u64
    }

    /// Some of the same keys.
    pub fn like(&self, region: Region) -> Self {
        Self { keys: self.keys.like(region), ..*self }
    }

    /// The kernels' `KEYS_ARGS`.
    pub fn bind<'k>(&self, launch: Launch<'k>) -> Launch<'k> {
        launch.region(&self.keys.region).value(self.scale())
    }

    fn scale(&self) -> [u64; 5] {
        let Format { is_signed, infinity } = self.keys.format;
        let sign = u64::from(is_signed) << (8 * self.key_bytes() - 1);
        [sign, infinity, self.low, self.shift.into(), self.last]
    }

    fn encode(&self, plan: &Programs, radix: u64, to: &Region) -> Result<()> {
        launch(plan, ("keys_encode", self.key_bytes()), to.len, |launch| {
            self.bind(launch).count(to.len).value(radix).pointer(to).value(is_wide(to))
        })
    }

    /// The keys of `codes`, or of those at `places`. Zeros and NaNs lose their own bits.
    pub fn decode(
        &self,
        plan: &Programs,
        codes: &Region,
        places: Option<&Region>,
    ) -> Result<Region> {
        let len = places.unwrap_or(codes).len;
        written(plan, len, self.key_bytes(), |keys| {
            launch(plan, ("keys_decode", self.key_bytes()), len, |launch| {
                let launch = launch.pointer(codes).value(is_wide(codes)).pointer(places);
                launch.value(self.scale()).pointer(keys).count(len)
            })
        })
    }

    /// The highest code of a pair of these and `minor`, if 64 bits can hold it.
    pub fn last_with(&self, minor: &Self) -> Option<u64> {
        let [major, minor] = [self.last, minor.last].map(u128::from);
        u64::try_from(major * (minor + 1) + minor).ok()
    }

    /// One key for each pair of these and `minor`, in their order.
    pub fn followed_by(&self, plan: &Programs, minor: &Self, last: u64) -> Result<Self> {
        let packed = written(plan, self.len(), code_bytes(last), |packed| {
            self.encode(plan, 0, packed)?;
            // It wraps only if these are all 0.
            minor.encode(plan, minor.last.wrapping_add(1), packed)
        })?;
        Ok(Self::plain(packed, last))
    }

    /// The codes in order, and `moved` with them. Ties keep their order.
    pub fn sort<'p>(&self, plan: &'p Programs, moved: Option<Moved>) -> Result<Scratch<'p>> {
        let (queue, bytes, len) = (plan.queue(), code_bytes(self.last), self.len());
        let new = if bytes == size_of::<u32>() { KeySort::new::<u32> } else { KeySort::new::<u64> };
        let mut sort = plan.kept(["keys", "sort"], word(bytes), || Ok(new(queue)))?;
        sort.bits = 0..u64::from(u64::BITS - self.last.leading_zeros());
        let passes = pass_count(&sort.check_bits()?);
        // These are buffers, so that their memory serves the groups' offsets and keys afterwards.
        let copy =
            |bytes| Ok(queue.allocate(len + 1, bytes)?.part(0, len).allowing(Access::Update));
        let (sorted, other) = (queue.scratch(len, bytes)?, copy(bytes)?);
        let spare: Option<Result<_>> =
            moved.filter(|_| passes > 1).map(|moved| copy(moved.to.element_bytes));
        let spare = spare.transpose()?;
        let turns = [[Some(&*sorted), moved.map(|moved| moved.to)], [Some(&other), spare.as_ref()]];
        let codes = [&*sorted, &other][passes % 2];
        self.encode(plan, 0, codes)?;
        let source = [Some(codes), moved.and_then(|moved| moved.from)];
        sort.sort_through(codes, Route { source, turns, keeps_keys: true }).map(|()| sorted)
    }
}

/// What a sort brings into the order of the keys.
#[derive(Clone, Copy)]
pub struct Moved<'a> {
    /// `None` for the numbers of the rows.
    pub from: Option<&'a Region>,
    pub to: &'a Region,
}

fn code_bytes(last: u64) -> usize {
    if u32::try_from(last).is_ok() { size_of::<u32>() } else { size_of::<u64>() }
}

fn is_wide(codes: &Region) -> u32 {
    (codes.element_bytes == size_of::<u64>()).into()
}
