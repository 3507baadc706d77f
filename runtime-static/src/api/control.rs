//! Those of clbake's own entry points that every target has. `clbake.h` declares them.

use clbake_format::linked;

use super::pointer::Out;
use super::{Status, status};
use crate::core::schedule;
use crate::error::Error;

#[unsafe(no_mangle)]
pub extern "C" fn clbake_poll(max_groups: usize) -> i32 {
    schedule::poll(max_groups).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn clbake_get_hash(bundle: usize, hash: Out<u8>) -> Status {
    status(|| {
        let linked = linked::bundles().nth(bundle).filter(|_| !hash.is_null()).ok_or(Error::InvalidValue)?;
        hash.set_bytes(0, &linked.bundle.hash.0);
        Ok(())
    })
}
