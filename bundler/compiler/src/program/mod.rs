//! The steps that work on a whole program, before its kernels go their own ways.

mod builtins;
mod contract;
mod inline;
mod layout;
mod link;
pub mod object;
mod pin;
mod signature;

use crate::llvm::{Function, Machine, Module};
use crate::{Error, Settings, Signature, Target};

/// A module for the real target, whose kernels call only intrinsics, primitives and `printf`.
pub struct Program {
    pub module: Module,
    pub kernels: Vec<(Function, Signature)>,
}

pub fn prepare(
    modules: &[&[u8]],
    machine: &Machine,
    target: &Target,
    settings: &Settings,
) -> Result<Program, Error> {
    let module = link::join(modules)?;
    let kernels = module.definitions().into_iter().filter(|function| function.is_kernel());
    let signatures: Vec<Signature> = kernels.map(signature::read).collect();
    let is_kernel = |name: String| signatures.iter().any(|signature| signature.name == name);
    let hide_all_but_kernels = |module: &Module| {
        let functions = module.definitions().into_iter().filter(|function| !is_kernel(function.name()));
        let variables = module.variables().into_iter().filter(|variable| !variable.is_declaration());
        functions.map(|function| function.0).chain(variables).for_each(|global| global.make_internal());
        machine.run_on_module(module, "globaldce");
    };
    builtins::add_builtins(&module, target, settings)?;
    link::add_library(&module)?;
    hide_all_but_kernels(&module);
    link::check_all_defined(&module)?;
    let module = link::handles_to_pointers(module)?;
    pin::pin_meaning(&module, target, settings);
    layout::pin_layout(&module, machine);
    machine.adopt(&module);
    inline::inline_all(&module, machine)?;
    module.definitions().into_iter().for_each(contract::fuse);
    let find =
        |signature: Signature| (module.function(&signature.name).expect("kernels are kept"), signature);
    let kernels = signatures.into_iter().map(find).collect();
    Ok(Program { module, kernels })
}
