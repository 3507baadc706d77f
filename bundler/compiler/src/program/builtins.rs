//! A device's own definitions, which stand before kernel-lib's and behind the program's.

use crate::llvm::{Builder, Module, Type};
use crate::passes::BARRIER;
use crate::{Error, Settings, Target};

pub const GLOBAL_ID: &str = "__clbake_global_id";
/// What only the hardware can do, where it runs the work-items.
pub const OF_HARDWARE: [&str; 3] = ["__clbake_local_id", "__clbake_group_id", BARRIER];

/// kernel-lib's fences leave out local memory, as one thread runs a whole group there.
const FENCES: &str = "
    define weak_odr void @_Z9mem_fencej(i32) { fence acq_rel ret void }
    define weak_odr void @_Z14read_mem_fencej(i32) { fence acquire ret void }
    define weak_odr void @_Z15write_mem_fencej(i32) { fence release ret void }
    define weak_odr void @_Z22atomic_work_item_fencej12memory_order12memory_scope(i32, i32, i32) {
        fence seq_cst ret void
    }";

pub fn add_builtins(module: &Module, target: &Target, settings: &Settings) -> Result<(), Error> {
    let mut defined = Vec::new();
    for file in &settings.builtins {
        let own = Module::from_text(file).map_err(|error| {
            Error::program(format!("the device's `builtins` are not LLVM IR: {error}"), "mend that file")
        })?;
        own.functions().into_iter().for_each(|function| function.use_c_calling_convention());
        for function in own.definitions() {
            defined.push(function.name());
            function.0.make_replaceable();
        }
        module.link(own)?;
    }
    let (is_defined, has_threads) =
        (|name: &str| defined.iter().any(|own| own == name), target.has_threads());
    match OF_HARDWARE.into_iter().find(|name| is_defined(name) != has_threads) {
        Some(name) if has_threads => Err(Error::program(
            format!("the device's `builtins` do not define `{name}`"),
            format!("with `work-items = \"hardware\"` they must define {}", OF_HARDWARE.join(", ")),
        )),
        Some(name) => Err(Error::program(
            format!("the device's `builtins` define `{name}`, which clbake's own loops answer"),
            "remove it, or set `work-items = \"hardware\"`",
        )),
        None if has_threads => {
            module.link(Module::from_text(FENCES.as_bytes())?)?;
            if is_defined(GLOBAL_ID) { Ok(()) } else { define_global_id(module) }
        }
        None => Ok(()),
    }
}

fn define_global_id(module: &Module) -> Result<(), Error> {
    let local_id = module.function(OF_HARDWARE[0]).expect("the builtins define it");
    let (usize, dimension) = (local_id.layout().usize(), Type::int(32));
    let primitive = |name: &str| {
        let function = local_id.import(name, usize, &[dimension]);
        let fits = function.result_type() == usize && function.param_types() == [dimension];
        fits.then_some(function).ok_or_else(|| {
            Error::program(
                format!("`{name}` has the wrong type"),
                format!("it is `size_t {name}(uint dimension)`"),
            )
        })
    };
    let global_id = primitive(GLOBAL_ID)?;
    let builder = Builder::at_end(global_id.add_block(""));
    let ask = |name| primitive(name).map(|function| builder.call(function, &global_id.params()));
    let first = builder.mul(ask("__clbake_group_id")?, ask("__clbake_local_size")?);
    builder.ret(Some(
        builder.add(builder.add(first, ask("__clbake_local_id")?), ask("__clbake_global_offset")?),
    ));
    Ok(())
}
