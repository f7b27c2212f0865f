//! Builds the stand-in for `-lOpenCL` that lets programs link and start without OpenCL.

fn main() {
    println!("cargo::rerun-if-changed=loader/forward.c");
    #[cfg(feature = "dynamic-loader")]
    build_loader();
}

#[cfg(feature = "dynamic-loader")]
fn build_loader() {
    let var = |name| std::env::var(name).unwrap_or_default();
    if var("CARGO_CFG_TARGET_OS") == "linux" && var("CARGO_CFG_TARGET_POINTER_WIDTH") == "64" {
        // `cl-sys` already asks for `-lOpenCL`; only the search path is ours to add.
        cc::Build::new().file("loader/forward.c").cargo_metadata(false).compile("OpenCL");
        println!("cargo::rustc-link-search=native={}", var("OUT_DIR"));
    }
}
