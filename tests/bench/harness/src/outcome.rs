//! What became of each case, kept as a file a case so that it outlives a crash.

use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use bincode::{Decode, Encode, config};

use crate::{Case, Scalar};

/// A measurement, or why there is none.
pub type Outcome = Result<Measurement, String>;

#[derive(Debug, Default, Encode, Decode)]
pub struct Measurement {
    /// The best launch, from enqueue to finish.
    pub seconds: f64,
    /// Building the program, and what the first launch took beyond the best.
    pub compile_seconds: f64,
    /// After the first launch.
    pub outputs: Vec<Output>,
    /// Whether that launch changed any of them.
    pub wrote: bool,
}

#[derive(Debug, Encode, Decode)]
pub struct Output {
    pub argument: usize,
    pub scalar: Scalar,
    pub bytes: Vec<u8>,
}

impl Output {
    pub fn new(argument: usize, scalar: Scalar, values: &[f64]) -> Self {
        let mut bytes = Vec::new();
        values.iter().for_each(|&value| scalar.append(value, &mut bytes));
        Self { argument, scalar, bytes }
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> {
        self.bytes.chunks_exact(self.scalar.bytes()).map(|bytes| self.scalar.value(bytes))
    }
}

/// The folder that holds one runtime's outcomes.
pub struct Outcomes {
    folder: PathBuf,
}

impl Outcomes {
    pub fn in_folder(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder)?;
        Ok(Self { folder: folder.canonicalize()? })
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn get(&self, case: &Case) -> Outcome {
        let mut file = self.open(case).ok_or("not run")?;
        bincode::decode_from_std_read(&mut file, config::standard()).map_err(|error| error.to_string())?
    }

    /// Whether there is an outcome for the case as it now stands, source included.
    pub fn has(&self, case: &Case) -> bool {
        self.open(case).is_some()
    }

    pub fn put(&self, case: &Case, outcome: &Outcome) -> Result<()> {
        let partial = self.folder.join("partial");
        let mut file = BufWriter::new(File::create(&partial)?);
        bincode::encode_into_std_write((identity(case), outcome), &mut file, config::standard())?;
        file.flush()?;
        Ok(fs::rename(partial, self.file(case))?)
    }

    pub fn remove(&self, case: &Case) -> Result<()> {
        if self.file(case).exists() {
            fs::remove_file(self.file(case))?;
        }
        Ok(())
    }

    /// Everything that kernels and the runtime have printed.
    pub fn log(&self) -> PathBuf {
        self.folder.join("log")
    }

    fn file(&self, case: &Case) -> PathBuf {
        self.folder.join(format!("{}.outcome", case.name))
    }

    fn open(&self, case: &Case) -> Option<BufReader<File>> {
        let mut file = BufReader::new(File::open(self.file(case)).ok()?);
        let stored: String = bincode::decode_from_std_read(&mut file, config::standard()).ok()?;
        (stored == identity(case)).then_some(file)
    }
}

fn identity(case: &Case) -> String {
    let source = fs::read_to_string(&case.source).unwrap_or_default();
    format!("{:?}{source}", Case { source: PathBuf::new(), ..case.clone() })
}
