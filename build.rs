//! Lists the kernel files, and builds the stand-in for `-lOpenCL` that lets programs link and
//! start without OpenCL.

use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=cl");
    println!("cargo::rerun-if-changed=loader");
    #[cfg(feature = "dynamic-loader")]
    build_loader();
    list_kernel_files()
}

fn var(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn list_kernel_files() -> io::Result<()> {
    let mut rows = Vec::new();
    for folder in ["", "lib/"] {
        for entry in fs::read_dir(format!("cl/{folder}"))? {
            let name = format!("{folder}{}", entry?.file_name().display());
            if name.ends_with(".cl") {
                let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/cl/{name}\")");
                rows.push(format!("({name:?}, include_str!({path}))"));
            }
        }
    }
    rows.sort();
    fs::write(format!("{}/kernel_files.rs", var("OUT_DIR")), format!("&[{}]", rows.join(",\n")))
}

#[cfg(feature = "dynamic-loader")]
fn build_loader() {
    if var("CARGO_CFG_TARGET_OS") == "linux" && var("CARGO_CFG_TARGET_POINTER_WIDTH") == "64" {
        // `cl-sys` already asks for `-lOpenCL`; only the search path is ours to add.
        cc::Build::new().file("loader/forward.c").cargo_metadata(false).compile("OpenCL");
        println!("cargo::rustc-link-search=native={}", var("OUT_DIR"));
    }
}
