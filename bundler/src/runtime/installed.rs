//! The runtimes that a release carries in `PREFIX/lib/clbake`, so that a bake needs no Cargo.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_bytes::ByteBuf;

use super::Runtime;
use crate::cache::{executable_id, read_checked, write_checked};

/// The executable that it belongs to, the two objects, and rustc's version.
type Stored = (Vec<u8>, ByteBuf, ByteBuf, String);

/// The folder above this executable's.
pub fn own_prefix() -> Result<PathBuf> {
    let executable = std::env::current_exe()?;
    Ok(executable.ancestors().nth(2).unwrap_or(Path::new("/")).to_owned())
}

fn path(prefix: &Path, target: &str, feature: &str) -> PathBuf {
    prefix.join(format!("lib/clbake/{target}.{feature}"))
}

/// One that another build of clbake left there counts as absent.
pub fn find(target: &str, feature: &str) -> Result<Option<Runtime>> {
    let path = path(&own_prefix()?, target, feature);
    if !path.is_file() {
        return Ok(None);
    }
    let (owner, object, support, rustc): Stored = read_checked(&path).with_context(|| {
        format!("{} is damaged or unreadable\n  help: install clbake again", path.display())
    })?;
    let runtime = Runtime { object: object.into_vec(), support: support.into_vec(), rustc };
    Ok((owner == executable_id()?).then_some(runtime))
}

pub fn store(prefix: &Path, target: &str, feature: &str, runtime: Runtime) -> Result<()> {
    let stored: Stored = (executable_id()?, runtime.object.into(), runtime.support.into(), runtime.rustc);
    write_checked(&path(prefix, target, feature), &stored)
}
