//! A program's own `global` variables, of which each `cl_program` has a copy.

use clbake_format::abi::MAX_VARIABLE_BYTES;

use crate::llvm::{Builder, Function, Module, Place, Type, Value};
use crate::passes::variables::Variables;
use crate::scratch::Scratch;
use crate::{Error, Settings, space};

pub const INITIALISER: &str = "clbake.initialise";

pub struct Globals {
    pub variables: Variables,
    pub block_bytes: u32,
    /// Takes the block, and gives each variable its first value.
    pub initialiser: Function,
}

/// Starts the initialiser off with the constructors of C++ for OpenCL, which arrive as kernels.
pub fn add_initialiser(module: &Module) {
    let Some(beside) = module.definitions().pop() else { return };
    let initialiser = beside.sibling(INITIALISER, Type::void(), &[Type::pointer(space::GLOBAL)]);
    let builder = Builder::at_end(initialiser.add_block(""));
    if let Some(list) = module.global("llvm.global_ctors") {
        for constructor in
            list.parts()[0].elements().into_iter().filter_map(|entry| entry.elements()[1].as_function())
        {
            constructor.use_c_calling_convention();
            builder.call(constructor, &[]);
        }
        module.remove(list);
    }
    builder.ret(None);
}

impl Globals {
    /// The functions must have been inlined.
    pub fn of(module: &Module, settings: &Settings) -> Result<Option<Self>, Error> {
        let Some(initialiser) = module.function(INITIALISER) else { return Ok(None) };
        initialiser.0.make_internal();
        let (mut variables, mut block, mut moved) = (Variables::default(), Scratch::default(), Vec::new());
        let mut staying = module.variables();
        // A constant that holds the address of one differs between copies too.
        loop {
            let moves = |variable: &mut Value| match variable.ty().address_space() {
                space::LOCAL => false,
                space::GLOBAL if !variable.is_read_only() => true,
                _ => variables.are_named_in(variable.parts()[0]),
            };
            let found: Vec<Value> = staying.extract_if(.., moves).collect();
            if found.is_empty() {
                break;
            }
            found.iter().for_each(|&variable| variables.add(variable, initialiser, &mut block, 1));
            moved.extend(found);
        }
        let Some(first) = moved.first() else { return Ok(None) };
        let cure = "keep the data in a buffer, or make it `constant`";
        if !settings.has_variables {
            let message = format!("`{}` is a program-scope variable, and the device has none", first.name());
            return Err(Error::program(message, cure));
        }
        let fitting = u32::try_from(block.bytes().max(1)).ok().filter(|&bytes| bytes <= MAX_VARIABLE_BYTES);
        let block_bytes = fitting.ok_or_else(|| {
            Error::program(format!("the program's variables take over {MAX_VARIABLE_BYTES} bytes"), cure)
        })?;
        initialiser.remove_attribute(Place::Function, "alwaysinline");
        initialiser.add_attribute(Place::Function, "noinline");
        let builder = Builder::at_start(initialiser.entry());
        for variable in moved {
            initialise(&builder, &variables, variable, variable.parts()[0]);
        }
        variables.move_to(initialiser, initialiser.param(0));
        Ok(Some(Self { variables, block_bytes, initialiser }))
    }
}

fn initialise(builder: &Builder, variables: &Variables, at: Value, contents: Value) {
    let (layout, ty) = (builder.layout(), contents.ty());
    if !ty.is_aggregate() {
        builder.store(contents, at).set_align(1);
    } else if contents.is_zero() || contents.is_undefined() {
        builder.clear_memory(at, layout.size(ty), 1);
    } else if variables.are_named_in(contents) {
        for (part, index) in contents.elements().into_iter().zip(0..) {
            let offset = match ty.is_struct() {
                true => layout.field_offset(ty, index),
                false => layout.size(part.ty()) * u64::from(index),
            };
            initialise(builder, variables, builder.offset_by(at, offset as i64), part);
        }
    } else {
        builder.copy_memory(
            at,
            builder.function().add_variable("", contents, space::CONSTANT),
            layout.size(ty),
        );
    }
}
