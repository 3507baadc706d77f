//! Compiles a kernel for a device that runs each work-item on a hardware thread.

use std::mem::offset_of;

use clbake_format::abi::{Geometry, SCRATCH_ALIGN};

use super::KernelCompiler;
use crate::analysis::buffers;
use crate::item::{Input, Item};
use crate::llvm::{Builder, Function, Place, Type, Value};
use crate::passes::private_arrays;
use crate::passes::variables::Variables;
use crate::program::range_guards::has_range_guard;
use crate::scratch::Scratch;
use crate::{ArgKind, Code, Error, Kernel, Signature, space, wrap};

/// An array that the back end or the driver must place. `local` arguments are offsets into it.
const LOCAL_ARGUMENTS: &str = "__clbake_local_arguments";

const USUAL_GROUP_SIZE: u32 = 256;

impl KernelCompiler<'_> {
    /// The entry takes one struct by value: the arguments, and then the geometry.
    pub fn compile_for_threads(
        &self,
        mut signature: Signature,
        lockstep: u32,
    ) -> Result<(Kernel, Vec<Function>), Error> {
        let local_bytes = Variables::local_to(self.kernel, &mut Scratch::default(), false).bytes;
        let item = Item::from_kernel(self.kernel, &signature, false, self.machine);
        let private_bytes = private_arrays::private_bytes(item.function);
        self.check_limits(&signature, local_bytes, private_bytes)?;
        buffers::note_unwritten(&item, &mut signature);
        let max_work_group_size = self.max_group_size(&signature, 0);
        let has_local_arguments = signature.args.iter().any(|arg| arg.kind == ArgKind::Local);
        let is_free = has_range_guard(self.kernel) && local_bytes == 0 && !has_local_arguments;
        let code = Code {
            variable_bytes: 0,
            symbol: format!("{}{}", signature.name, self.settings.symbol_suffix),
            scratch_bytes: 0,
            local_memory_bytes: local_bytes,
            private_memory_bytes: private_bytes,
            max_work_group_size,
            gang: [lockstep, 1, 1],
            free_tile: is_free.then_some([max_work_group_size.min(USUAL_GROUP_SIZE), 1, 1]),
            launch_flags: 0,
            prints: false,
            scalar_reason: None,
        };
        let entry = self.thread_entry(&item, &signature);
        Ok((Kernel { signature, code, remarks: Vec::new() }, vec![entry]))
    }

    fn thread_entry(&self, item: &Item, signature: &Signature) -> Function {
        let usize = self.kernel.layout().usize();
        let word_bytes = self.kernel.layout().size(usize);
        let geometry_offset = u64::from(signature.arg_block_bytes).next_multiple_of(word_bytes);
        let block_bytes = geometry_offset + (size_of::<Geometry>() / size_of::<usize>()) as u64 * word_bytes;
        let entry = self.kernel.sibling("clbake.entry", Type::void(), &[Type::pointer(0)]);
        entry.add_attribute(Place::Function, "convergent");
        entry.set_by_value_type(0, Type::int(8).array(block_bytes));
        entry.set_param_align(0, 8);

        let (builder, block) = (Builder::at_end(entry.add_block("")), entry.param(0));
        let locals = match signature.args.iter().any(|arg| arg.kind == ArgKind::Local) {
            true => entry.external_bytes(LOCAL_ARGUMENTS, space::LOCAL).set_align(SCRATCH_ALIGN as u32),
            false => Type::pointer(space::LOCAL).zero(),
        };
        let args = wrap::read_args(&builder, block, locals, self.kernel, signature);
        let geometry = builder.offset_by(block, geometry_offset as i64);
        let word = |field: usize, dimension: usize| {
            builder.load(usize, builder.word(geometry, field + dimension * size_of::<usize>()))
        };
        let answer = |(input, param): (Input, Value)| match input {
            Input::Arg(index) => args[index],
            Input::GlobalSize(dimension) => word(offset_of!(Geometry, global_size), dimension),
            Input::GlobalOffset(dimension) => word(offset_of!(Geometry, global_offset), dimension),
            Input::NumGroups(dimension) => word(offset_of!(Geometry, num_groups), dimension),
            Input::LocalSize(dimension) => word(offset_of!(Geometry, local_size), dimension),
            Input::WorkDim => word(offset_of!(Geometry, work_dim), 0),
            // The device's `builtins` have answered the ids, and the rest is for loops.
            _ => param.ty().zero(),
        };
        builder.call(item.function, &item.params().map(answer).collect::<Vec<_>>());
        builder.ret(None);
        entry
    }
}
