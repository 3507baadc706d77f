//! clbake's kernel compiler: SPIR bitcode in, vectorised work-group functions out.
//!
//! `program` links and inlines, `kernel` lists the passes, `plan` is the cost model, `widen` writes a
//! gang's code and `wrap` the loops around it.

mod analysis;
mod checked;
mod idioms;
mod interface;
mod item;
mod kernel;
mod llvm;
mod optimisations;
mod passes;
mod plan;
mod program;
mod region;
mod remote;
mod scratch;
mod widen;
mod wrap;

pub use interface::*;
use llvm::{Context, Machine, Module};
pub use optimisations::OPTIMISATIONS;
use optimisations::Optimisation;

/// SPIR's numbers for the address spaces.
mod space {
    pub const PRIVATE: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const CONSTANT: u32 = 2;
    pub const LOCAL: u32 = 3;
    pub const GENERIC: u32 = 4;
}

/// Cleans up after widening and wrapping.
const FINISH: &str = "sroa,early-cse<memssa>,simplifycfg,instcombine,adce,jump-threading,simplifycfg,\
    loop-mssa(licm<allowspeculation>,loop-rotate,licm<allowspeculation>,simple-loop-unswitch<no-nontrivial;trivial>),\
    simplifycfg,instcombine,loop(indvars,loop-deletion),gvn,instcombine,loop-mssa(licm<allowspeculation>),adce,simplifycfg";

/// The version of the LLVM that is linked, such as `22.1.0`.
pub fn llvm_version() -> String {
    llvm::version()
}

/// Links the front end's modules with kernel-lib and compiles every kernel in them.
///
/// Calls from several threads are independent.
pub fn compile(modules: &[&[u8]], target: &Target, settings: &Settings) -> Result<Compiled, Error> {
    let _context = Context::enter();
    let (machine, module, kernels) = for_back_end(modules, target, settings)?;
    if target.has_external_back_end() {
        return Ok(remote::as_bitcode(&module, kernels));
    }
    let (object, frames) = machine.emit_object(&module)?;
    let file = object::File::parse(&*object).map_err(|error| Error::Llvm(error.to_string()))?;
    program::object::check_self_contained(&file, settings)?;
    let footprints = program::object::footprints(&kernels, &module, &file, &frames);
    Ok(Compiled { object, kernels, footprints })
}

/// Assembles text into an object. `features` and `abi` may be empty.
pub fn assemble(text: &str, triple: &str, features: &str, abi: &str) -> Result<Vec<u8>, Error> {
    let _context = Context::enter();
    let (machine, module) = (Machine::with(triple, "", features, abi)?, Module::from_assembly(text));
    machine.adopt(&module);
    Ok(machine.emit_object(&module)?.0)
}

/// The LLVM IR that [`compile`] hands to the code generator.
pub fn final_ir(modules: &[&[u8]], target: &Target, settings: &Settings) -> Result<String, Error> {
    let _context = Context::enter();
    let (_, module, _) = for_back_end(modules, target, settings)?;
    Ok(module.to_string())
}

fn for_back_end(
    modules: &[&[u8]],
    target: &Target,
    settings: &Settings,
) -> Result<(Machine, Module, Vec<Kernel>), Error> {
    if let Some(remote) = &target.remote {
        return remote::lower(modules, target, remote, settings);
    }
    let machine = Machine::new(target, settings)?;
    lower(modules, &machine, target, settings).map(|(module, kernels)| (machine, module, kernels))
}

fn lower(
    modules: &[&[u8]],
    machine: &Machine,
    target: &Target,
    settings: &Settings,
) -> Result<(Module, Vec<Kernel>), Error> {
    let program::Program { module, kernels: sources, variables } =
        program::prepare(modules, machine, target, settings)?;
    let (mut kernels, mut functions) = (Vec::new(), Vec::new());
    for (source, signature) in sources {
        if settings.checked {
            checked::add_checks(source, &signature, target.max_work_group_size, machine);
        }
        let compiler = kernel::KernelCompiler {
            kernel: source,
            variables: variables.as_ref(),
            machine,
            target,
            settings,
        };
        let (kernel, own) = match &target.remote {
            Some(remote) => remote::compile_kernel(compiler, signature, remote)?,
            None => compiler.compile(signature)?,
        };
        source.0.make_internal();
        source.0.set_name("");
        kernels.push(kernel);
        functions.push(own);
    }
    for (kernel, own) in kernels.iter().zip(&functions) {
        // Any helper or constant of the same name is private, and gives way.
        module.global(&kernel.code.symbol).inspect(|other| other.set_name(""));
        own[0].0.set_name(&kernel.code.symbol);
    }
    if !settings.debug_info {
        module.strip_source_places();
    }
    machine.run_on_module(&module, "globaldce");
    module.verify()?;
    machine.run_on_module(&module, "always-inline,globaldce");
    module.definitions().into_iter().for_each(passes::byte_dots::lower_byte_dots);
    if target.has_threads() {
        return Ok((module, kernels));
    }
    for function in module.definitions() {
        passes::memory_copies::lower_memory_copies(function);
        passes::local_atomics::lower_local_atomics(function);
        // Analysing a loop's counters takes time in proportion to all the loops before it.
        let counters = if function.blocks().len() <= 2000 { "indvars," } else { "" };
        machine.run(function, &FINISH.replace("indvars,", counters));
        let isa = target.isa;
        if isa.vector_bits > 0 && !isa.mask_registers && Optimisation::WideMasks.is_on(settings) {
            passes::masks::widen_masks(function, isa);
            machine.run(function, "adce");
        }
        passes::vectors::pad_shuffled_triples(function);
        if !isa.long_vectors {
            passes::vectors::shift_for_long_products(function);
        }
        if isa.incoherent_caches {
            passes::stale_lines::drop_stale_lines(function);
        }
        if isa.custom_port {
            passes::custom_port::use_custom_port(function, machine);
        }
        if !target.has_external_back_end() {
            passes::long_blocks::cut_long_blocks(function);
            passes::odd_vectors::confine_odd_vectors(function);
            function.0.set_section(&format!(".text.{}", function.name()));
        }
    }
    machine.run_on_module(&module, "globaldce");
    if settings.debug_info {
        module.rebuild_line_table(|place| place);
    }
    module.verify()?;
    Ok((module, kernels))
}

/// ` (file:line)`, or nothing where that is not known.
fn place_of(instruction: llvm::Value) -> String {
    instruction.place().map(|(file, line)| format!(" ({file}:{line})")).unwrap_or_default()
}
