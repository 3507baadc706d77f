//! Joins a program's modules and what they use of kernel-lib.

use clbake_kernel_lib::Library;

use crate::llvm::{Builder, Module, Op, Type};
use crate::passes::variables::GROUP_MEMORY;
use crate::{Error, SourceFiles, Target, space};

const SAMPLER_CONSTRUCTOR: &str = "__translate_sampler_initializer";

pub fn join(modules: &[&[u8]], files: &[SourceFiles]) -> Result<Module, Error> {
    let mut modules = modules.iter().enumerate().map(|(index, bitcode)| {
        let module = Module::from_bitcode(bitcode)?;
        files.get(index).inspect(|files| module.rebuild_line_table(|place| files.rename(place)));
        Ok(module)
    });
    let module = modules.next().ok_or_else(|| Error::Llvm("no module to compile".to_owned()))??;
    for other in modules {
        module.link(other?).map_err(|error| {
            Error::program(error.to_string(), "define each function and constant in one program only")
        })?;
    }
    Ok(module)
}

/// The functions and variables that the module names and does not define, but for any back end's intrinsics.
fn undefined(module: &Module) -> Vec<String> {
    let functions = module.functions().into_iter().filter(|function| !function.name().starts_with("llvm."));
    let globals = functions.map(|function| function.0).chain(module.variables());
    globals.filter(|global| global.is_declaration()).map(|global| global.name()).collect()
}

pub fn add_library(module: &Module) -> Result<(), Error> {
    let Some(any) = module.functions().pop() else { return Ok(()) };
    let built_ins = Library::for_pointer_bits(any.layout().usize().int_bits());
    while let Some(bitcode) = undefined(module).iter().find_map(|name| built_ins.module_defining(name)) {
        let library = Module::from_bitcode_lazily(bitcode)?;
        let functions = library.definitions().into_iter().map(|function| function.0);
        let variables = library.variables().into_iter().filter(|variable| !variable.is_declaration());
        functions.chain(variables).for_each(|global| global.make_linkable_on_demand());
        module.link(library)?;
    }
    Ok(())
}

pub fn add_group_memory(module: &Module, target: &Target) {
    let Some(primitive) = module.function("__clbake_group_memory") else { return };
    let bytes = Type::int(8).array(16 * u64::from(target.max_work_group_size) + 1024);
    let memory = primitive.add_variable(GROUP_MEMORY, bytes.poison(), space::LOCAL).set_align(64);
    primitive.0.users().into_iter().for_each(|call| call.replace_and_erase(memory));
}

pub fn check_all_defined(module: &Module) -> Result<(), Error> {
    let is_ours = |name: &String| name == "printf" || name == SAMPLER_CONSTRUCTOR || is_primitive(name);
    let Some(name) = undefined(module).into_iter().find(|name| !is_ours(name)) else { return Ok(()) };
    let first_use = module.function(&name).and_then(|function| {
        function
            .0
            .users()
            .into_iter()
            .filter(|user| user.is_instruction())
            .filter_map(|user| user.place())
            .min()
    });
    let place = first_use.map(|(file, line)| format!(" ({file}:{line})")).unwrap_or_default();
    Err(match unmangled(&name) {
        Some(plain) => Error::program(
            format!(
                "the built-in or overloaded function `{plain}` is not defined for these arguments{place}"
            ),
            format!("define it in the program; its symbol is `{name}`"),
        ),
        None => Error::program(
            format!("`{name}` is declared but never defined{place}"),
            "define it in the program, or link the program that does",
        ),
    })
}

fn is_primitive(name: &str) -> bool {
    unmangled(name).unwrap_or(name).starts_with("__clbake_")
}

/// The name in an Itanium symbol such as `_Z3sinf`.
pub fn unmangled(symbol: &str) -> Option<&str> {
    let rest = symbol.strip_prefix("_Z")?;
    let digits = rest.find(|c: char| !c.is_ascii_digit())?;
    rest[digits..].get(..rest[..digits].parse().ok()?)
}

/// Images, samplers and events become plain pointers.
///
/// LLVM cannot change a type in place, so this goes through text. A string in the program cannot
/// be mistaken for a type there, as LLVM escapes its quotes.
pub fn handles_to_pointers(module: Module) -> Result<Module, Error> {
    let has_handles = module.functions().into_iter().any(|function| {
        let locals = function.instructions().into_iter().filter(|instruction| instruction.is(Op::LLVMAlloca));
        let types = function.param_types().into_iter().chain([function.result_type()]);
        types.chain(locals.map(|local| local.held_type())).any(Type::is_handle)
    });
    if !has_handles && module.function(SAMPLER_CONSTRUCTOR).is_none() {
        return Ok(module);
    }
    let text = module.to_string();
    drop(module);
    let mut pieces = text.split("target(\"spirv.");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        plain.push_str("ptr addrspace(1)");
        plain.push_str(piece.split_once(')').map_or(piece, |(_, rest)| rest));
    }
    let module = Module::from_text(plain.as_bytes())?;
    for function in module.functions() {
        let name = function.name();
        let is_constructor = name == SAMPLER_CONSTRUCTOR;
        if is_constructor || unmangled(&name) == Some("__clbake_unwrap") {
            for call in function.0.users() {
                let op = if is_constructor { Op::LLVMIntToPtr } else { Op::LLVMBitCast };
                let pointer = Builder::before(call).cast(op, call.operand(0), call.ty());
                call.replace_and_erase(pointer);
            }
        }
    }
    Ok(module)
}
