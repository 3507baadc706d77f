//! A design on a serial line. The overlay's `serial_port.sv` is the other end.

use core::fmt::{self, Display};

use super::frames::{MOST_LINE_BYTES, MOST_WORDS, Receiver, encode};
use super::{Attempt, Settings, dev_root, open_and_lock, problem};
use crate::os::files::{self, Errno, File};
use crate::os::now_ns;

const WRITE: u32 = 1 << 8;
/// Each has this share of the link's time limit.
const TRIES: u64 = 8;

/// A port's path, of which `/dev` may be elsewhere.
#[derive(Clone, Copy)]
pub struct Port(&'static str);

impl Display for Port {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.0.strip_prefix("/dev/") {
            Some(name) => write!(out, "{}/{name}", dev_root()),
            None => out.write_str(self.0),
        }
    }
}

pub struct Serial {
    port: Port,
    line: File,
    /// For one try.
    patience_ns: u64,
    /// Of the last request; none until the design has been told one.
    sequence: Option<u8>,
}

impl Serial {
    pub(super) fn find(settings: Settings) -> Attempt<Port> {
        let port = Port(settings.required(c"serial")?);
        if files::exists(port) { Ok(port) } else { Err(problem!("there is no serial port {port}")) }
    }

    pub(super) fn open(settings: Settings) -> Attempt<Self> {
        let (port, baud) = (Self::find(settings)?, settings.number(c"baud")?.clamp(1, u32::MAX.into()));
        let line = open_and_lock(port)?;
        line.make_raw(baud as u32).map_err(|error| problem!("cannot set {port} to {baud} baud: {error}"))?;
        let longest_exchange_ns = MOST_LINE_BYTES as u64 * 10 * 1_000_000_000 / baud;
        let patience_ns = settings.nanoseconds(c"link-time-limit-ms")? / TRIES + longest_exchange_ns;
        Ok(Self { port, line, patience_ns, sequence: None })
    }

    pub(super) fn read(&mut self, offset: u32, words: &mut [u32]) -> Attempt {
        let mut parts = addresses(offset).zip(words.chunks_mut(MOST_WORDS));
        parts.try_for_each(|(address, part)| self.exchange(address, &[], part))
    }

    pub(super) fn write(&mut self, offset: u32, words: &[u32]) -> Attempt {
        if self.sequence.is_none() {
            // A first write might have the number of an earlier process's last, and pass for a retry.
            self.exchange(0, &[], &mut [])?;
        }
        let mut parts = addresses(offset).zip(words.chunks(MOST_WORDS));
        parts.try_for_each(|(address, part)| self.exchange(address, part, &mut []))
    }

    /// One of `sent` and `wanted` is empty.
    fn exchange(&mut self, address: u32, sent: &[u32], wanted: &mut [u32]) -> Attempt {
        let sequence = self.sequence.map_or(now_ns() as u8, |last| last.wrapping_add(1));
        self.sequence = Some(sequence);
        let kind = if sent.is_empty() { 0 } else { WRITE };
        let header = [u32::from(sequence) | kind | ((sent.len() + wanted.len()) as u32) << 16, address];
        let request = encode(header.iter().chain(sent).flat_map(|word| word.to_le_bytes()));
        for _ in 0..TRIES {
            let answered = self.line.write_all(request.bytes(), self.patience_ns * TRIES);
            match answered.and_then(|()| self.receive(header, wanted)) {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(error) => return Err(problem!("the link on {} is lost: {error}", self.port)),
            }
        }
        Err(problem!(
            "no intact answer came on {} in {TRIES} tries\n  help: check the cable, `baud`, and that the design is loaded",
            self.port
        ))
    }

    /// Says whether the answer came in time. Damaged frames, and answers to earlier requests, are passed over.
    fn receive(&self, header: [u32; 2], wanted: &mut [u32]) -> Result<bool, Errno> {
        let mut receiver = Receiver::new();
        let (mut input, end) = ([0; 512], now_ns().saturating_add(self.patience_ns));
        // What has arrived counts even when this process comes to it late, unless it is endless noise.
        let mut late_reads = 0..4 * MOST_LINE_BYTES / input.len();
        while self.line.wait_to_read(end.saturating_sub(now_ns()))?
            && (now_ns() < end || late_reads.next().is_some())
        {
            let count = match self.line.read(&mut input) {
                Ok(0) => return Err(Errno::IO),
                Err(Errno::WOULD_BLOCK) => 0,
                count => count?,
            };
            if receiver.take(&input[..count], header, wanted) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn addresses(first: u32) -> impl Iterator<Item = u32> {
    (0..).map(move |part: u32| first.wrapping_add(part * 4 * MOST_WORDS as u32))
}
