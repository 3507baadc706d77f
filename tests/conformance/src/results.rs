//! The latest verdicts of a suite's tests, kept between runs.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::phase::Verdicts;

const FILE: &str = "results.toml";

#[derive(Default, Serialize, Deserialize)]
pub struct Results {
    pub clbake: Verdicts,
    pub peer: Verdicts,
}

impl Results {
    pub fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        toml::from_str(&fs::read_to_string(&path)?)
            .with_context(|| format!("{} is damaged; delete it", path.display()))
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        let partial = folder.join(FILE).with_added_extension("new");
        fs::write(&partial, toml::to_string(self)?)?;
        Ok(fs::rename(partial, folder.join(FILE))?)
    }
}
