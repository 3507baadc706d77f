//! clbake's kernel compiler: SPIR bitcode in, vectorised work-group functions out.

mod interface;

pub use interface::*;

/// The optimisations that [`Settings::disabled`] can name.
pub const OPTIMISATIONS: &[&str] = &[];

/// The version of the LLVM that is linked, such as `22.1.0`.
pub fn llvm_version() -> String {
    "22".to_owned()
}

/// Links the front end's modules with kernel-lib and compiles every kernel in them.
///
/// Calls from several threads are independent.
pub fn compile(_modules: &[&[u8]], _target: &Target, _settings: &Settings) -> Result<Compiled, Error> {
    Err(Error::Llvm("no back end is linked".to_owned()))
}
