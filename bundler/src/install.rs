//! `clbake install-files`: all that goes beside the executable in a prefix.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap_complete::Shell;

use crate::cache::Cache;
use crate::files;
use crate::runtime::{self, installed};
use crate::target::{TARGETS, Triple};

const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "share/bash-completion/completions/clbake"),
    (Shell::Fish, "share/fish/vendor_completions.d/clbake.fish"),
    (Shell::Zsh, "share/zsh/vendor-completions/_clbake"),
];
const CMAKE_FILES: [(&str, &str); 2] = [
    ("clbake-config.cmake", include_str!("../cmake/clbake-config.cmake")),
    ("clbake-config-version.cmake", include_str!("../cmake/clbake-config-version.cmake")),
];

#[derive(clap::Args)]
pub struct InstallFiles {
    /// [default: the folder above this executable's, such as ~/.cargo]
    prefix: Option<PathBuf>,
    /// Also build the runtime for these targets, so that PREFIX/bin/clbake needs no Cargo for them
    #[arg(long, value_name = "all|overlay|TRIPLE", value_delimiter = ',')]
    runtimes: Vec<String>,
    /// Where runtimes are built [default: $XDG_CACHE_HOME/clbake]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

impl InstallFiles {
    pub fn run(&self, command: clap::Command) -> Result<String> {
        let prefix = self.prefix.clone().map_or_else(installed::own_prefix, Ok)?;
        self.write_runtimes(&prefix)?;
        for (shell, path) in COMPLETIONS {
            files::write_whole(&prefix.join(path), completions(shell, command.clone()).as_bytes())?;
        }
        for (name, text) in CMAKE_FILES {
            let text = text.replace("@VERSION@", env!("CARGO_PKG_VERSION"));
            files::write_whole(&prefix.join("share/cmake/clbake").join(name), text.as_bytes())?;
        }
        let manuals = prefix.join("share/man/man1");
        fs_err::create_dir_all(&manuals)?;
        clap_mangen::generate_to(command, manuals)?;
        Ok(format!(
            "The manual pages, completions and CMake package are in {}\n",
            prefix.join("share").display()
        ))
    }

    fn write_runtimes(&self, prefix: &Path) -> Result<()> {
        let named = |name: &str| self.runtimes.iter().any(|given| given == name);
        let mut targets: Vec<_> = self.runtimes.iter().map(String::as_str).collect();
        targets.retain(|name| !["all", "overlay"].contains(name));
        targets.extend(TARGETS.iter().filter(|_| named("all")));
        let cache = Cache::open(self.cache_dir.as_deref())?;
        for target in targets.into_iter().map(Triple::parse).collect::<Result<Vec<_>>>()? {
            eprintln!("clbake: adding the runtime for {}", target.as_str());
            runtime::install(prefix, &target, &cache)?;
        }
        if named("all") || named("overlay") {
            runtime::install_overlay_firmware(prefix, &cache)?;
        }
        Ok(())
    }
}

pub fn completions(shell: Shell, mut command: clap::Command) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "clbake", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

pub fn manual(command: clap::Command) -> Result<String> {
    let mut page = Vec::new();
    clap_mangen::Man::new(command).render(&mut page)?;
    Ok(String::from_utf8(page)?)
}
