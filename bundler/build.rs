//! Builds the host's runtime ahead of time, so that a first bake does not wait for Cargo.

#[path = "src/runtime/cargo.rs"]
mod cargo;
#[expect(dead_code, reason = "nothing here is cached by a tool's identity")]
#[path = "src/tools.rs"]
mod tools;

use std::env;
use std::path::PathBuf;

use anyhow::Result;
use cargo::Flavour;

/// A folder in which several checkouts share what is built here.
const SHARED_CACHE: &str = "CLBAKE_RUNTIME_CACHE";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed={SHARED_CACHE}");
    let target = env::var("TARGET")?;
    println!("cargo::rustc-env=CLBAKE_HOST={target}");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let cache = env::var_os(SHARED_CACHE).map_or_else(|| out.clone(), PathBuf::from);
    let is_lint = env::var("RUSTC_WORKSPACE_WRAPPER").is_ok_and(|wrapper| wrapper.contains("clippy"));
    let is_release = env::var("PROFILE")? == "release";

    // Whatever is left empty here, clbake builds in the same way when it first needs it.
    for flavour in [Flavour::Static, Flavour::Drivers, Flavour::Icd, Flavour::Record] {
        let is_wanted = !is_lint && (is_release || matches!(flavour, Flavour::Static | Flavour::Icd));
        let built = is_wanted.then(|| cargo::build(&target, flavour, &cache)).transpose();
        let built = built.unwrap_or_else(|error| {
            format!("{error:#}").lines().for_each(|line| println!("cargo::warning={line}"));
            None
        });
        let runtime = built.unwrap_or_default();
        fs_err::write(out.join(format!("{}.o", flavour.feature())), runtime.object)?;
        fs_err::write(out.join(format!("{}.rustc", flavour.feature())), runtime.rustc)?;
    }
    Ok(())
}
