//! The frames of the serial link, which the overlay's `serial_port.sv` describes.

const END: u8 = 0xc0;
const ESCAPE: u8 = 0xdb;
const ESCAPED_END: u8 = 0xdc;
const ESCAPED_ESCAPE: u8 = 0xdd;
pub const MOST_WORDS: usize = 256;
/// With the command, the address and the CRC.
const MOST_FRAME_BYTES: usize = 4 * (MOST_WORDS + 3);
pub const MOST_LINE_BYTES: usize = 2 * MOST_FRAME_BYTES + 2;

/// Gathers frames from the bytes of a line.
pub struct Receiver {
    frame: Bytes<{ MOST_FRAME_BYTES + 1 }>,
    is_escaped: bool,
}

impl Receiver {
    pub fn new() -> Self {
        Self { frame: Bytes::new(), is_escaped: false }
    }

    /// Says whether `input` completes an intact frame with this header, and then fills `wanted` from it.
    pub fn take(&mut self, input: &[u8], header: [u32; 2], wanted: &mut [u32]) -> bool {
        for &byte in input {
            match byte {
                END if take_answer(self.frame.bytes(), header, wanted) => return true,
                END => self.frame.length = 0,
                ESCAPE => {}
                _ if !self.is_escaped => self.frame.push(byte),
                _ => self.frame.push(if byte == ESCAPED_END { END } else { ESCAPE }),
            }
            self.is_escaped = byte == ESCAPE;
        }
        false
    }
}

/// Bytes past its capacity are dropped.
pub struct Bytes<const CAPACITY: usize> {
    room: [u8; CAPACITY],
    length: usize,
}

impl<const CAPACITY: usize> Bytes<CAPACITY> {
    fn new() -> Self {
        Self { room: [0; _], length: 0 }
    }

    fn push(&mut self, byte: u8) {
        if let Some(place) = self.room.get_mut(self.length) {
            *place = byte;
            self.length += 1;
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.room[..self.length]
    }
}

fn crc32(bytes: impl Iterator<Item = u8>) -> u32 {
    let step = |crc: u32, _| crc >> 1 ^ if crc & 1 == 0 { 0 } else { 0xedb8_8320 };
    !bytes.fold(!0, |crc, byte| (0..8).fold(crc ^ u32::from(byte), step))
}

pub fn encode(message: impl Iterator<Item = u8> + Clone) -> Bytes<MOST_LINE_BYTES> {
    let mut line = Bytes::new();
    // Ends whatever noise came before.
    line.push(END);
    for byte in message.clone().chain(crc32(message).to_le_bytes()) {
        let escaped = match byte {
            END => &[ESCAPE, ESCAPED_END][..],
            ESCAPE => &[ESCAPE, ESCAPED_ESCAPE],
            _ => &[byte],
        };
        escaped.iter().for_each(|&byte| line.push(byte));
    }
    line.push(END);
    line
}

fn take_answer(frame: &[u8], header: [u32; 2], wanted: &mut [u32]) -> bool {
    let ([command, address, data @ .., crc], []) = frame.as_chunks::<4>() else { return false };
    let is_answer = [*command, *address].map(u32::from_le_bytes) == header
        && data.len() == wanted.len()
        && u32::from_le_bytes(*crc) == crc32(frame[..frame.len() - 4].iter().copied());
    if is_answer {
        wanted.iter_mut().zip(data).for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
    }
    is_answer
}
