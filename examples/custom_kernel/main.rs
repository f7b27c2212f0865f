//! Runs kernels from .cl files: `cargo run --release --example custom_kernel -- -n 134217728`.

use std::io::{Write, stdout};
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use clprims::{Device, Kernel, Map, Op, Queue, Reduce};

/// Lists the devices, then runs two kernels of its own on the fastest
#[derive(Parser)]
struct Flags {
    /// The length of the vector
    #[arg(short, default_value_t = 1 << 20)]
    n: usize,
}

fn main() -> Result<()> {
    let flags = Flags::parse();
    for device in Device::all()? {
        let info = device.info();
        writeln!(
            stdout(),
            "{device}: {} on {}, {} compute units at {} MHz, {} MiB",
            info.kind,
            info.platform,
            info.compute_units,
            info.clock_mhz,
            info.global_memory >> 20
        )?;
    }
    let queue = Queue::best()?;
    writeln!(stdout(), "Using {}", queue.device())?;
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/custom_kernel");

    // Host data is uploaded for the launch and read back after it.
    let scale = Kernel::from_file(&queue, folder.join("scale.cl"), "scale_matrix")?;
    let mut matrix: Vec<i32> = (1..=16).collect();
    // SAFETY: there is one work-item for each element.
    unsafe { scale.launch([4, 4], (&mut matrix, 3))? };
    writeln!(stdout(), "\nThe matrix of 1 to 16, times 3:")?;
    for row in matrix.chunks(4) {
        writeln!(stdout(), "{:4}{:4}{:4}{:4}", row[0], row[1], row[2], row[3])?;
    }

    // A buffer stays on the device, between primitives and kernels of your own.
    let add_scalar = Kernel::builder(&queue)
        .compiler_options("-cl-mad-enable")
        .build_file(folder.join("add_scalar.cl"), "add_scalar")?;
    let mut vector = queue.zeros::<f32>(flags.n)?;
    Map::new(&queue, "i % 1000")?.run((), &mut vector)?;
    queue.finish()?;
    let start = Instant::now();
    // SAFETY: there is one work-item for each element.
    unsafe { add_scalar.launch(vector.len(), (&mut vector, 0.5f32))? };
    queue.finish()?;
    writeln!(stdout(), "\nAdded 0.5 to {} elements in {:.2?}.", vector.len(), start.elapsed())?;

    let count_wrong = Op::<u64>::sum().map("x != i % 1000 + 0.5f");
    let wrong = Reduce::new(&queue, count_wrong)?.run(&vector)?;
    ensure!(wrong == 0, "{wrong} elements are wrong");
    writeln!(
        stdout(),
        "All are right. The first: {:?}",
        vector.slice(..flags.n.min(4))?.to_vec()?
    )?;
    Ok(())
}
