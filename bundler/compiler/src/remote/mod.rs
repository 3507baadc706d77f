//! Code for a device behind a driver, which may have its own address spaces and back end.
//!
//! The passes see SPIR's address spaces and one size of pointer. The device's own come in last.

mod printf;
mod spaces;

use crate::kernel::KernelCompiler;
use crate::llvm::{Function, Machine, Module};
use crate::passes::memory_copies::lower_memory_copies;
use crate::{Compiled, Error, Footprint, Kernel, Remote, Settings, Signature, Target};

/// The module for the back end, and the machine that it is for.
pub fn lower(
    modules: &[&[u8]],
    target: &Target,
    remote: &Remote,
    settings: &Settings,
) -> Result<(Machine, Module, Vec<Kernel>), Error> {
    let physical = match &remote.data_layout {
        Some(layout) => Machine::for_layout(&target.triple, layout)?,
        None => Machine::new(target, settings)?,
    };
    let logical_layout = spaces::logical_layout(&physical, target, remote)?;
    let stand_in = logical_layout.map(|layout| Machine::for_layout(&target.triple, &layout)).transpose()?;
    let logical = stand_in.as_ref().unwrap_or(&physical);
    let (module, kernels) = crate::lower(modules, logical, target, settings)?;
    let module = spaces::to_physical(module, &physical, remote.address_spaces)?;
    if let Some(name) = &remote.kernel_convention {
        let entries = kernels.iter().filter_map(|kernel| module.function(&kernel.code.symbol));
        Function::use_convention(entries, name)?;
    }
    if remote.lockstep.is_some() {
        physical.run_on_module(&module, "default<O3>");
        module.definitions().into_iter().for_each(lower_memory_copies);
        physical.run_on_module(&module, "globaldce");
    }
    module.verify()?;
    Ok((physical, module, kernels))
}

/// For an external back end, which alone knows what the code will take.
pub fn as_bitcode(module: &Module, kernels: Vec<Kernel>) -> Compiled {
    let footprints = vec![Footprint { code_bytes: 0, stack_bytes: 0 }; kernels.len()];
    Compiled { object: module.to_bitcode(), kernels, footprints }
}

/// Stands for [`KernelCompiler::compile`].
pub fn compile_kernel(
    mut compiler: KernelCompiler,
    mut signature: Signature,
    remote: &Remote,
) -> Result<(Kernel, Vec<Function>), Error> {
    let own_args = signature.args.len();
    let printing = printf::with_print_buffer(compiler.kernel, &mut signature, remote.lockstep.is_some());
    compiler.kernel = printing.unwrap_or(compiler.kernel);
    let (mut kernel, functions) = match remote.lockstep {
        Some(lockstep) => compiler.compile_for_threads(signature, lockstep)?,
        None => compiler.compile(signature)?,
    };
    kernel.signature.args.truncate(own_args);
    kernel.code.prints = printing.is_some();
    Ok((kernel, functions))
}
