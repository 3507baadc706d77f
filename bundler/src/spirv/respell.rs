//! Says in other words what clang writes and older versions of the translator abort on.

use std::collections::BTreeMap;

use clbake_format::spirv::op::{TYPE_BOOL, TYPE_INT};
use clbake_format::spirv::{Instruction, Module, Scalar};

const UNDEF: u32 = 1;
const EXT_INST: u32 = 12;
const TYPE_VECTOR: u32 = 23;
const TYPE_POINTER: u32 = 32;
const CONSTANT_FALSE: u32 = 42;
const CONSTANT: u32 = 43;
const CONSTANT_NULL: u32 = 46;
const FUNCTION: u32 = 54;
const COMPOSITE_CONSTRUCT: u32 = 80;
const COMPOSITE_INSERT: u32 = 82;
const CONVERT_PTR_TO_U: u32 = 117;
const BITCAST: u32 = 124;
const I_EQUAL: u32 = 170;
const I_NOT_EQUAL: u32 = 171;
const COMPARE_EXCHANGE: u32 = 230;
const COMPARE_EXCHANGE_WEAK: u32 = 231;
const PTR_EQUAL: u32 = 401;
const PTR_NOT_EQUAL: u32 = 402;
/// In the instruction set OpenCL.std.
const PRINTF: u32 = 184;
const UNIFORM_CONSTANT: u32 = 0;
/// The place in the header of the number that every id is below.
const BOUND: usize = 3;

struct Writer {
    words: Vec<u32>,
    scalars: BTreeMap<u32, Scalar>,
    vector_lanes: BTreeMap<u32, usize>,
    /// The types of an address as an integer and of a format, once they are declared.
    added_types: Option<(u32, u32)>,
}

pub fn for_translator(module: &Module, address_bits: u32) -> Vec<u8> {
    let vector = |next: Instruction| match *next.operands {
        [id, _, lanes] if next.opcode == TYPE_VECTOR => Some((id, lanes as usize)),
        _ => None,
    };
    let mut writer = Writer {
        words: module.header().to_vec(),
        scalars: module.instructions().filter_map(Instruction::scalar).collect(),
        vector_lanes: module.instructions().filter_map(vector).collect(),
        added_types: None,
    };
    for next in module.instructions() {
        if next.opcode == FUNCTION && writer.added_types.is_none() {
            let (address, byte, format) = (writer.integer(address_bits), writer.integer(8), writer.new_id());
            writer.emit(TYPE_POINTER, &[format, UNIFORM_CONSTANT, byte]);
            writer.added_types = Some((address, format));
        }
        writer.respell(next);
    }
    writer.words.into_iter().flat_map(u32::to_le_bytes).collect()
}

impl Writer {
    fn new_id(&mut self) -> u32 {
        let id = self.words[BOUND];
        self.words[BOUND] = id.saturating_add(1);
        id
    }

    fn emit(&mut self, opcode: u32, operands: &[u32]) {
        self.words.push((1 + operands.len() as u32) << 16 | opcode);
        self.words.extend(operands);
    }

    fn compute(&mut self, opcode: u32, ty: u32, operands: &[u32]) -> u32 {
        let id = self.new_id();
        self.emit(opcode, &[&[ty, id], operands].concat());
        id
    }

    fn integer(&mut self, bits: u32) -> u32 {
        let wanted = Scalar { kind: TYPE_INT, bytes: bits as usize / 8 };
        self.scalars.iter().find_map(|(&id, &ty)| (ty == wanted).then_some(id)).unwrap_or_else(|| {
            let id = self.new_id();
            self.emit(TYPE_INT, &[id, bits, 0]);
            id
        })
    }

    fn respell(&mut self, Instruction { opcode, operands, .. }: Instruction) {
        match (opcode, operands, self.added_types) {
            (CONSTANT_NULL, &[ty, id], _) if let Some(&scalar) = self.scalars.get(&ty) => {
                let opcode = if scalar.kind == TYPE_BOOL { CONSTANT_FALSE } else { CONSTANT };
                self.emit(opcode, &[ty, id, 0, 0][..2 + scalar.words()]);
            }
            (COMPOSITE_CONSTRUCT, &[ty, id, ref parts @ .., last], _)
                if self.vector_lanes.get(&ty).is_none_or(|&lanes| lanes == parts.len() + 1) =>
            {
                let mut so_far = self.compute(UNDEF, ty, &[]);
                for (&part, index) in parts.iter().zip(0..) {
                    so_far = self.compute(COMPOSITE_INSERT, ty, &[part, so_far, index]);
                }
                self.emit(COMPOSITE_INSERT, &[ty, id, last, so_far, parts.len() as u32]);
            }
            (PTR_EQUAL | PTR_NOT_EQUAL, &[ty, id, left, right], Some((address, _))) => {
                let [left, right] =
                    [left, right].map(|pointer| self.compute(CONVERT_PTR_TO_U, address, &[pointer]));
                self.emit(if opcode == PTR_EQUAL { I_EQUAL } else { I_NOT_EQUAL }, &[ty, id, left, right]);
            }
            (EXT_INST, &[ty, id, set, PRINTF, text, ref values @ ..], Some((_, format))) => {
                let text = self.compute(BITCAST, format, &[text]);
                self.emit(opcode, &[&[ty, id, set, PRINTF, text], values].concat());
            }
            (COMPARE_EXCHANGE_WEAK, ..) => self.emit(COMPARE_EXCHANGE, operands),
            _ => self.emit(opcode, operands),
        }
    }
}
