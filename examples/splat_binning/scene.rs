//! Made-up splats, and their binning on the CPU.

/// Centre x, centre y and radius, in pixels; then the depth, which is positive.
pub type Splat = [f32; 4];

/// A screen of 1920 × 1088 pixels.
pub const TILE_PIXELS: f32 = 16.0;
pub const TILES_ACROSS: u32 = 120;
pub const TILES_DOWN: u32 = 68;
pub const TILES: u32 = TILES_ACROSS * TILES_DOWN;

/// Mostly small ones, and some off the screen. None covers more than 36 tiles.
pub fn make_splats(count: u32) -> Vec<Splat> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut splat = || {
        let [x, y, size, depth] = [(); 4].map(|()| rng.f32());
        [2000.0 * x - 40.0, 1160.0 * y - 40.0, 1.0 + 32.0 * size.powi(3), 0.2 + 100.0 * depth]
    };
    (0..count).map(|_| splat()).collect()
}

/// For each tile, the ids of the splats that cover it, nearest first.
pub fn bin_on_host(splats: &[Splat], pan: f32) -> Vec<Vec<u32>> {
    let covered = |centre: f32, radius: f32, tiles: u32| {
        let [low, high] = [centre - radius, centre + radius].map(|edge| edge / TILE_PIXELS);
        low.floor() as u32..tiles.min(high.ceil() as u32)
    };
    let mut tiles = vec![Vec::new(); TILES as usize];
    for (id, &[x, y, radius, depth]) in (0..).zip(splats) {
        for row in covered(y, radius, TILES_DOWN) {
            for column in covered(x + pan, radius, TILES_ACROSS) {
                tiles[(row * TILES_ACROSS + column) as usize].push((depth, id));
            }
        }
    }
    let nearest_first = |mut tile: Vec<(f32, u32)>| {
        tile.sort_by(|a, b| a.0.total_cmp(&b.0));
        tile.into_iter().map(|(_, id)| id).collect()
    };
    tiles.into_iter().map(nearest_first).collect()
}
