//! What one device's programs are compiled with.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use clbake_compiler::Settings;
use clbake_format::options::Options;

use crate::cache::Cache;
use crate::device::{Builtins, Device, WorkItems};
use crate::driver::backend::Backend;
use crate::frontend::{Clang, SOURCE_NAME};
use crate::program::{Source, explain_options};

pub struct Toolchain<'d> {
    pub settings: Settings,
    pub backend: Option<Backend<'d>>,
}

impl<'d> Toolchain<'d> {
    /// `host` holds the settings for the application's own processor.
    pub fn new(device: &'d Device, host: &Settings, clang: &Clang, cache: &Cache) -> Result<Self> {
        let mut settings = host.clone();
        if device.driver.is_some() {
            ensure!(
                !settings.checked,
                "--checked works on the application's own processor, and `{}` is another\n  help: leave that --device out",
                device.name()
            );
            settings.abi_name.clear();
            settings.support_routines =
                device.toolkit.iter().flat_map(|toolkit| toolkit.support_routines.clone()).collect();
        }
        if device.description.work_items == Some(WorkItems::Loop) {
            settings.gang_width = Some(1);
        }
        settings.builtins =
            device.builtins.iter().map(|file| as_ir(file, device, clang)).collect::<Result<_>>()?;
        Ok(Self { settings, backend: Backend::find(device, cache)? })
    }
}

fn as_ir(Builtins { name, bytes }: &Builtins, device: &Device, clang: &Clang) -> Result<Vec<u8>> {
    match Path::new(name).extension().and_then(|extension| extension.to_str()) {
        Some("bc" | "ll") => Ok(bytes.clone()),
        Some("cl") => {
            let source = Source::standalone(bytes);
            let (module, _) =
                clang.translate(&source, &Options::parse("").map_err(explain_options)?, device)?;
            let diagnostics = module.diagnostics.replace(SOURCE_NAME, name);
            module.bitcode.with_context(|| {
                format!("cannot compile the `builtins` of `{}`:\n{}", device.name(), diagnostics.trim_end())
            })
        }
        _ => bail!("`builtins` names {name}, which is no .cl, .ll or .bc file"),
    }
}
