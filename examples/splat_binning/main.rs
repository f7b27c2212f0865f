//! Bins Gaussian splats into screen tiles, nearest first, as a renderer does in every frame.
//!
//! Only the number of pairs comes back to the host during a frame.

mod scene;

use std::io::{Write, stdout};
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, value_parser};
use clprims::*;

use scene::{Splat, TILE_PIXELS, TILES, TILES_ACROSS, TILES_DOWN};

/// So that a `u32` can count the pairs.
const MOST_SPLATS: i64 = 100_000_000;
/// A key has its tile's number above 32 bits of depth: 45 bits in all.
const KEY_BITS: u32 = 32 + TILES.next_power_of_two().ilog2();

/// The left, top, right and bottom of the tiles that a splat covers.
type Cover = [u8; 4];
const COVER: &str = "
    float2 centre = x.xy + (float2)(pan, 0);
    float2 low = floor((centre - x.z) * per_pixel), high = ceil((centre + x.z) * per_pixel);
    return min(convert_uchar4_sat((float4)(low, high)), tiles.xyxy);";

/// Bins made-up splats into tiles for a few frames, and checks the last frame on the CPU
#[derive(Parser)]
struct Flags {
    /// How many splats; real scenes have 1000000 to 6000000
    #[arg(short, default_value_t = 200_000)]
    #[arg(value_parser = value_parser!(u32).range(1..=MOST_SPLATS))]
    n: u32,
    /// How many frames to time, as the camera pans by a pixel in each
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u16).range(1..))]
    frames: u16,
}

/// The plans and buffers that last from frame to frame.
struct Binner {
    queue: Queue,
    cover: Map<Splat, Cover>,
    count_pairs: Scan<Cover, u32>,
    expand: Kernel,
    sort: RadixSort<u64>,
    search: Search<u64>,
    splats: Buffer<Splat>,
    covers: Buffer<Cover>,
    starts: Buffer<u32>,
    keys: Buffer<u64>,
    ids: Buffer<u32>,
    lowest_keys: Buffer<u64>,
    /// Tile `t` draws `ids[offsets[t]..offsets[t + 1]]`.
    offsets: Buffer<u32>,
}

impl Binner {
    fn new(queue: &Queue, splats: &[Splat]) -> Result<Self> {
        let lowest_keys = Vec::from_iter((0..=TILES).map(|tile| u64::from(tile) << 32));
        Ok(Self {
            queue: queue.clone(),
            cover: Map::new(queue, COVER)?
                .with("per_pixel", TILE_PIXELS.recip())
                .with("tiles", [TILES_ACROSS as u8, TILES_DOWN as u8]),
            count_pairs: Scan::new(queue, Op::sum().map("(x.z - x.x) * (x.w - x.y)"))?,
            expand: Kernel::new(queue, include_str!("expand.cl"), "expand")?,
            sort: RadixSort::new(queue)?.bits(0..KEY_BITS),
            search: Search::new(queue)?,
            splats: queue.upload(splats)?,
            covers: queue.zeros(splats.len())?,
            starts: queue.zeros(splats.len())?,
            keys: queue.zeros(0)?,
            ids: queue.zeros(0)?,
            offsets: queue.zeros(lowest_keys.len())?,
            lowest_keys: queue.upload(&lowest_keys)?,
        })
    }

    fn bin(&mut self, pan: f32) -> Result<()> {
        self.cover.with("pan", pan).run(&self.splats, &mut self.covers)?;
        let pairs = self.count_pairs.exclusive_with_total(&self.covers, &mut self.starts)? as usize;
        if pairs > self.keys.len() {
            let room = pairs + pairs / 8;
            (self.keys, self.ids) = (self.queue.zeros(room)?, self.queue.zeros(room)?);
        }
        let (mut keys, mut ids) = (self.keys.slice_mut(..pairs)?, self.ids.slice_mut(..pairs)?);

        let arguments =
            (&self.splats, &self.covers, &self.starts, TILES_ACROSS, &mut keys, &mut ids);
        // SAFETY: there is one work-item for each splat, and it writes the pairs that the scan
        // counted for it.
        unsafe { self.expand.launch(self.splats.len(), arguments)? };
        self.sort.sort_pairs(&mut keys, &mut ids)?;
        Ok(self.search.lower_bounds(&keys, &self.lowest_keys, &mut self.offsets)?)
    }
}

fn main() -> Result<()> {
    let (flags, queue, mut out) = (Flags::parse(), Queue::best()?, stdout());
    writeln!(out, "Device    {}", queue.device())?;
    let splats = scene::make_splats(flags.n);
    let mut binner = Binner::new(&queue, &splats)?;

    // The first frame compiles and allocates, so it is not timed.
    binner.bin(0.0)?;
    queue.finish()?;
    let started = Instant::now();
    for frame in 1..=flags.frames {
        binner.bin(frame.into())?;
    }
    queue.finish()?;
    let frame_time = started.elapsed() / flags.frames.into();

    let (offsets, ids) = (binner.offsets.to_vec()?, binner.ids.to_vec()?);
    writeln!(out, "Splats    {}", splats.len())?;
    writeln!(
        out,
        "Pairs     {} in {TILES} tiles, sorted on {KEY_BITS} bits",
        offsets[TILES as usize]
    )?;
    writeln!(out, "Pipeline  {frame_time:.2?} a frame, the mean of {}", flags.frames)?;
    for (tile, expected) in scene::bin_on_host(&splats, flags.frames.into()).iter().enumerate() {
        let found = ids.get(offsets[tile] as usize..offsets[tile + 1] as usize);
        ensure!(found == Some(expected), "tile {tile} has other splats than on the CPU");
    }
    Ok(writeln!(out, "Every tile's splats and their order agree with the CPU.")?)
}
