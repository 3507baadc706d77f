//! What the bundler tells the driver of fixed-function hardware.
//!
//! A kernel's image is a list of [`Step`]s. The blob `layout` is 64-bit words: the offset, size and
//! address of the buffer memory, and then each kernel's control register.

/// The registers from a kernel's `control` on, as in Vitis HLS's `ap_ctrl_hs`.
pub const CONTROL_BYTES: u32 = 16;

/// `from` is the offset of a 32-bit word in the launch's block.
#[derive(Clone, Copy)]
pub enum Step {
    Write {
        from: u32,
        register: u32,
    },
    /// The hardware can do only launches in which the word has this value.
    Expect {
        from: u32,
        value: u32,
    },
    Start {
        control: u32,
    },
}

impl Step {
    pub fn encode(self) -> impl Iterator<Item = u8> {
        let words = match self {
            Self::Write { from, register } => [0, from, register],
            Self::Expect { from, value } => [1, from, value],
            Self::Start { control } => [2, 0, control],
        };
        words.into_iter().flat_map(u32::to_le_bytes)
    }

    pub fn decode_all(image: &[u8]) -> impl Iterator<Item = Self> {
        image.as_chunks().0.as_chunks().0.iter().map(|words| match words.map(u32::from_le_bytes) {
            [0, from, register] => Self::Write { from, register },
            [1, from, value] => Self::Expect { from, value },
            [_, _, control] => Self::Start { control },
        })
    }
}
