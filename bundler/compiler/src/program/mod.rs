//! The steps that work on a whole program, before its kernels go their own ways.

mod builtins;
mod contract;
mod generic;
mod globals;
mod halves;
mod inline;
mod layout;
mod link;
pub mod object;
mod pin;
pub mod range_guards;
mod signature;
mod translated;

pub use self::globals::Globals;
pub use self::link::unmangled;
use crate::llvm::{Function, Machine, Module};
use crate::{Error, Settings, Signature, Target};

/// A module for the real target, whose kernels call only intrinsics, primitives and `printf`.
pub struct Program {
    pub module: Module,
    pub kernels: Vec<(Function, Signature)>,
    pub variables: Option<Globals>,
}

pub fn prepare(
    modules: &[&[u8]],
    machine: &Machine,
    target: &Target,
    settings: &Settings,
) -> Result<Program, Error> {
    let module = link::join(modules, &settings.source_files)?;
    globals::add_initialiser(&module);
    let kernels = module.definitions().into_iter().filter(|function| function.is_kernel());
    let signatures: Vec<Signature> = kernels.map(|kernel| signature::read(kernel, settings)).collect();
    let is_root = |name: String| {
        name == globals::INITIALISER || signatures.iter().any(|signature| signature.name == name)
    };
    let hide_all_but_kernels = |module: &Module| {
        let functions = module.definitions().into_iter().filter(|function| !is_root(function.name()));
        let variables = module.variables().into_iter().filter(|variable| !variable.is_declaration());
        functions.map(|function| function.0).chain(variables).for_each(|global| global.make_internal());
        machine.run_on_module(module, "globaldce");
    };
    builtins::add_builtins(&module, target, settings)?;
    translated::mend_names(&module);
    halves::lower_halves(&module, target, settings);
    link::add_library(&module)?;
    generic::lower_checked_casts(&module);
    hide_all_but_kernels(&module);
    link::check_all_defined(&module)?;
    let module = link::handles_to_pointers(module)?;
    translated::mend_calls(&module);
    let has_partial_groups = signatures.iter().any(|signature| signature.allows_partial_groups);
    pin::pin_meaning(&module, target, settings, has_partial_groups);
    link::add_group_memory(&module, target);
    layout::pin_layout(&module, machine);
    machine.adopt(&module);
    for signature in signatures.iter().filter(|_| target.has_threads()) {
        module.function(&signature.name).inspect(|&kernel| range_guards::add_range_guard(&module, kernel));
    }
    inline::inline_all(&module, machine)?;
    generic::infer_spaces(&module, machine)?;
    module.definitions().into_iter().for_each(contract::fuse);
    let find =
        |signature: Signature| (module.function(&signature.name).expect("kernels are kept"), signature);
    let kernels = signatures.into_iter().map(find).collect();
    Ok(Program { variables: Globals::of(&module, settings)?, module, kernels })
}
