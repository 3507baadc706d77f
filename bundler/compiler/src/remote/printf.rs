//! Turns each `printf` into a record in a buffer, which the runtime reads back and formats.

use clbake_format::abi::{print_buffer, printf_kind};
use rustc_hash::FxHashMap;

use crate::idioms::copy_blocks;
use crate::llvm::{Builder, Function, Place, Type, Value};
use crate::passes::printf::{is_printf, kind_of};
use crate::{Access, Arg, ArgKind, Signature, space};

/// A copy of a kernel that prints, with the buffer as a further argument. Gives none for other kernels.
pub fn with_print_buffer(kernel: Function, signature: &mut Signature, inline: bool) -> Option<Function> {
    kernel.instructions().into_iter().find(|&call| is_printf(call))?;
    let types = [kernel.param_types(), vec![Type::pointer(space::GLOBAL)]].concat();
    let copy = kernel.sibling("clbake.printing", Type::void(), &types);
    copy.0.make_internal();
    copy.copy_param_attributes(kernel);
    copy_blocks(
        &kernel.blocks(),
        copy,
        &mut kernel.params().into_iter().zip(copy.params()).collect::<FxHashMap<_, _>>(),
    );
    for call in copy.instructions().into_iter().filter(|&call| is_printf(call)) {
        let args = [vec![copy.param(types.len() - 1)], call.operands()].concat();
        let printer =
            copy.sibling("clbake.printf", call.ty(), &args.iter().map(|arg| arg.ty()).collect::<Vec<_>>());
        printer.0.make_internal();
        // A gang calls it for one work-item at a time.
        printer.add_attribute(Place::Function, if inline { "alwaysinline" } else { "noinline" });
        write_record(printer, &strings_among(&call.operands()));
        call.replace_and_erase(Builder::before(call).call(printer, &args));
    }

    let bytes = kernel.layout().size(kernel.layout().usize()) as u32;
    let offset = signature.arg_block_bytes.next_multiple_of(bytes);
    signature.arg_block_bytes = offset + bytes;
    signature.args.push(Arg {
        name: String::new(),
        type_name: String::new(),
        kind: ArgKind::Global,
        access: Access::None,
        is_const: false,
        is_restrict: false,
        is_volatile: false,
        may_write: true,
        offset,
        bytes,
    });
    Some(copy)
}

/// Which operands of a `printf` are text, whose characters the record must hold.
fn strings_among(operands: &[Value]) -> Vec<bool> {
    let conversions = operands[0].constant_text().map(|format| conversions(&format));
    let is_string = |(index, operand): (usize, &Value)| {
        operand.ty().is_pointer()
            && match &conversions {
                Some(conversions) => index == 0 || conversions.get(index - 1) == Some(&b's'),
                None => operand.ty().address_space() == space::CONSTANT,
            }
    };
    operands.iter().enumerate().map(is_string).collect()
}

/// The letter, or the `*`, that takes each argument.
fn conversions(format: &[u8]) -> Vec<u8> {
    let (mut letters, mut is_open) = (Vec::new(), false);
    for &byte in format {
        let is_letter = b"diouxXfFeEgGaAcsp".contains(&byte);
        letters.extend((is_open && (is_letter || byte == b'*')).then_some(byte));
        is_open = if byte == b'%' { !is_open } else { is_open && !is_letter };
    }
    letters
}

/// Fills in a function of the buffer, the format and the arguments.
fn write_record(printer: Function, is_string: &[bool]) {
    let (builder, word) = (Builder::at_end(printer.add_block("")), Type::int(32));
    let params = printer.params();
    let fields: Vec<_> = params[1..]
        .iter()
        .zip(is_string)
        .map(|(&value, &is_string)| Field::new(&builder, value, is_string))
        .collect();
    let bytes =
        fields.iter().fold(word.constant(4), |sum, field| builder.add(sum, field.whole_bytes(&builder)));
    let header = |offset: usize| builder.offset_by(params[0], offset as i64);
    let at = |offset| builder.offset(params[0], builder.resize(offset, builder.layout().usize()));
    let capacity = builder.load(word, header(print_buffer::CAPACITY));
    let result = builder.slot(printer.result_type());
    builder.set(result, printer.result_type().constant(-1));
    // Looking first keeps the counter of a full buffer from wrapping.
    builder.if_then(builder.ult(builder.load(word, header(print_buffer::END)), capacity), || {
        let start = builder.add_atomically(header(print_buffer::END), bytes);
        let write = || {
            builder.store(bytes, at(start));
            fields.iter().fold(builder.add_constant(start, 4), |offset, field| {
                field.write(&builder, at(offset));
                builder.add(offset, field.whole_bytes(&builder))
            });
            builder.set(result, printer.result_type().zero());
        };
        let end_list = || {
            builder.if_then(builder.ule(builder.add_constant(start, 4), capacity), || {
                builder.set(at(start), word.zero())
            });
        };
        builder.either(builder.ule(builder.add(start, bytes), capacity), write, end_list);
    });
    builder.ret(Some(builder.get(result)));
}

struct Field {
    value: Value,
    is_string: bool,
    head: Value,
    bytes: Value,
}

impl Field {
    fn new(builder: &Builder, mut value: Value, is_string: bool) -> Self {
        let word = Type::int(32);
        if is_string {
            let bytes = builder.repeat_while(word.zero(), |index| {
                let letter = builder.load(Type::int(8), builder.offset(value, index));
                (builder.add_constant(index, 1), builder.not(builder.is_zero(letter)))
            });
            let head =
                builder.add_constant(builder.mul(bytes, word.constant(256)), print_buffer::STRING.into());
            return Self { value, is_string, head, bytes };
        }
        let kind = kind_of(value.ty());
        if kind == printf_kind::POINTER {
            value = builder.address_bits(value);
        }
        let (element_bytes, lanes) =
            (builder.layout().size(value.ty().scalar()) as i64, i64::from(value.ty().lanes()));
        let head = word.constant(i64::from(kind) | element_bytes << 8 | lanes << 16);
        Self { value, is_string, head, bytes: word.constant(element_bytes * lanes) }
    }

    fn whole_bytes(&self, builder: &Builder) -> Value {
        builder.and_constant(builder.add_constant(self.bytes, 4 + 3), !3)
    }

    fn write(&self, builder: &Builder, address: Value) {
        builder.store(self.head, address);
        let data = builder.offset_by(address, 4);
        if self.is_string {
            builder.count_up(self.bytes, 1, |index| {
                builder.set(
                    builder.offset(data, index),
                    builder.load(Type::int(8), builder.offset(self.value, index)),
                );
            });
        } else {
            builder.store(self.value, data).set_align(4);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_argument_gets_its_conversion() {
        assert_eq!(super::conversions(b"%%s %-5s and %v4hlf%*.*d, 100%% %p"), b"sf**dp");
    }
}
