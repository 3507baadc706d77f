//! Between a gang's `floatN` values as they lie in memory and one vector for each element.
//!
//! LLVM makes poor code of a long strided shuffle. These spell out steps that are each one
//! instruction: shifts for pixels that fit a word, and unpacking within 128 bits for the rest.

use crate::llvm::{Builder, Op, Type, Value};

const CHUNK_BITS: u64 = 128;

pub struct Transposer<'a> {
    pub builder: &'a Builder,
    pub width: u32,
    pub register_bits: u32,
}

impl Transposer<'_> {
    /// Element `element` of each lane's `count`.
    pub fn component(&self, vector: Value, count: u32, element: u32) -> Value {
        let (builder, scalar) = (self.builder, vector.ty().scalar());
        if let Some(word) = self.word(scalar, count) {
            let shifted = builder.binary(
                Op::LLVMLShr,
                builder.bitcast(builder.freeze(vector), word),
                word.constant((element * scalar.int_bits()).into()),
            );
            return builder.resize(shifted, scalar.vector(self.width));
        }
        let Some((side, lanes)) = self.square(scalar, count) else {
            return builder.pick(vector, (0..self.width).map(|lane| lane * count + element));
        };
        let chunk = |lane: u32| {
            let start = lane * count + element / side * side;
            builder.pick(vector, start..start + side)
        };
        let register = |first: u32| {
            let row = |row| {
                builder.concatenate(
                    &(0..lanes / side).map(|square| chunk(first + square * side + row)).collect::<Vec<_>>(),
                )
            };
            self.transposed((0..side).map(row).collect())[(element % side) as usize]
        };
        builder.concatenate(&(0..self.width).step_by(lanes as usize).map(register).collect::<Vec<_>>())
    }

    /// Lane 0 of each part, then lane 1 of each, and so on.
    pub fn interleave(&self, parts: &[Value]) -> Value {
        let (builder, count, scalar) = (self.builder, parts.len() as u32, parts[0].ty().scalar());
        if let Some(word) = self.word(scalar, count) {
            // One part that is poison must not spoil the others.
            let placed = |(index, &part): (u32, &Value)| {
                builder.binary(
                    Op::LLVMShl,
                    builder.resize(builder.freeze(part), word),
                    word.constant((index * scalar.int_bits()).into()),
                )
            };
            let words = (0..).zip(parts).map(placed).fold(word.zero(), |all, part| builder.or(all, part));
            return builder.bitcast(words, scalar.vector(count * self.width));
        }
        let Some((side, lanes)) = self.square(scalar, count) else {
            let mut padded = parts.to_vec();
            padded.resize(parts.len().next_power_of_two(), parts[0].ty().poison());
            return builder.pick(
                builder.concatenate(&padded),
                (0..self.width * count).map(|index| index % count * self.width + index / count),
            );
        };
        let mut chunks = Vec::new();
        for first in (0..self.width).step_by(lanes as usize) {
            let rows_of = |group: &[Value]| {
                self.transposed(group.iter().map(|&part| builder.pick(part, first..first + lanes)).collect())
            };
            let groups: Vec<Vec<Value>> = parts.chunks(side as usize).map(rows_of).collect();
            for lane in 0..lanes {
                let start = lane / side * side;
                chunks.extend(
                    groups.iter().map(|rows| builder.pick(rows[(lane % side) as usize], start..start + side)),
                );
            }
        }
        builder.concatenate(&chunks)
    }

    /// The vector of integers that hold a lane's elements whole, if they are that small.
    fn word(&self, scalar: Type, count: u32) -> Option<Type> {
        let bits = scalar.int_bits() * count;
        (scalar.int_bits() >= 8 && count > 1 && matches!(bits, 16 | 32))
            .then(|| Type::int(bits).vector(self.width))
    }

    /// The elements in a chunk and in a register, if the lanes fall into squares of chunks.
    fn square(&self, scalar: Type, count: u32) -> Option<(u32, u32)> {
        let bits = self.builder.layout().bits(scalar);
        let (side, lanes) = ((CHUNK_BITS / bits) as u32, (self.register_bits / bits as u32).min(self.width));
        (matches!(bits, 32 | 64) && count >= 4 && count.is_power_of_two() && lanes >= side)
            .then_some((side, lanes))
    }

    /// Transposes each square that the same chunk of all `rows` makes.
    fn transposed(&self, rows: Vec<Value>) -> Vec<Value> {
        let (side, lanes) = (rows.len() as u32, rows[0].ty().lanes());
        // Takes runs of `run` elements in turn from the low or the high halves of two rows' chunks.
        let unpack = |a: Value, b: Value, run: u32, half: u32| {
            let source = |index: u32| {
                let turn = index % side / run;
                index / side * side + half * side / 2 + turn / 2 * run + index % run + turn % 2 * lanes
            };
            self.builder.shuffle(a, b, (0..lanes).map(|index| Some(source(index))))
        };
        let pairs: Vec<Value> =
            rows.chunks(2).flat_map(|pair| [0, 1].map(|half| unpack(pair[0], pair[1], 1, half))).collect();
        if side == 2 {
            pairs
        } else {
            (0..4)
                .map(|column| unpack(pairs[column / 2], pairs[column / 2 + 2], 2, column as u32 % 2))
                .collect()
        }
    }
}
