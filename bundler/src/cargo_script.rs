//! What a build script learns from Cargo, and tells it.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::archive;
use crate::builder::Build;
use crate::files;
use crate::link;

impl Build {
    /// Bakes the bundle `name` and links it into the crate. On an error, prints it and exits.
    pub fn compile(&self, name: &str) {
        if let Err(error) = self.try_compile(name) {
            eprintln!("error: {error:#}");
            std::process::exit(1);
        }
    }

    /// Bakes the bundle `name` into `$OUT_DIR/name`, and links it into the crate.
    pub fn try_compile(&self, name: &str) -> Result<()> {
        let from_cargo =
            |name| env::var(name).with_context(|| format!("{name} is not set, as it is for a build script"));
        let out_dir = PathBuf::from(from_cargo("OUT_DIR")?);
        let mut build = self.clone();
        build.target = Some(from_cargo("TARGET")?);
        build.platform.cache_dir = Some(out_dir.join(".clbake-cache"));
        let out = out_dir.join(name);
        let report = build.bake(Some(name), &out)?;

        // The depfile has refused any path with a line end in it.
        for path in &report.inputs {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        if report.used_c_compiler {
            for name in link::compiler_variables(&from_cargo("TARGET")?) {
                println!("cargo::rerun-if-env-changed={name}");
            }
        }
        for line in report.warnings.iter().flat_map(|warning| warning.lines()) {
            println!("cargo::warning={}", line.trim_start_matches("warning: "));
        }
        println!("cargo::rustc-link-search=native={}", out.display());
        if self.icd {
            // Unlike a RUNPATH, an RPATH comes before LD_LIBRARY_PATH, which may hold another OpenCL.
            for argument in ["--disable-new-dtags", "-rpath", &format!("$ORIGIN:{}", out.display())] {
                println!("cargo::rustc-link-arg=-Xlinker\ncargo::rustc-link-arg={argument}");
            }
            return Ok(());
        }
        // Bindings ask for -lOpenCL, which must find neither the system's library nor the bundle again.
        if name != "OpenCL" {
            files::write_whole(&out.join("libOpenCL.a"), &archive::write(&[])?)?;
        }
        // `-u` would not pass from a library crate to its users, and a whole archive does. The
        // runtime stays out of it, so that several bundles share one.
        files::write_whole(
            &out.join(format!("lib{name}_bundle.a")),
            &archive::write(&[(archive::BUNDLE_MEMBER, &report.bundle)])?,
        )?;
        println!("cargo::rustc-link-lib=static:+whole-archive={name}_bundle");
        println!("cargo::rustc-link-lib=static={name}");
        for library in &report.libraries {
            println!("cargo::rustc-link-lib={}", &library["-l".len()..]);
        }
        Ok(())
    }
}
