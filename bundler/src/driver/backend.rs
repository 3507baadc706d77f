//! A device's external back end: commands that turn bitcode into what its driver loads.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use clbake_format::Digest;
use clbake_format::digest::Hasher;

use crate::cache::Cache;
use crate::device::Device;
use crate::files;
use crate::tools;

const INPUT: &str = "{input}";
const OUTPUT: &str = "{output}";
const SCRATCH: &str = "{scratch}";
const CPU: &str = "{cpu}";
const DEFAULT_SECONDS: u32 = 600;
/// Of what a failing command printed, only the end is shown.
const MOST_SHOWN_BYTES: usize = 8 << 10;

pub struct Backend<'d> {
    device: &'d str,
    cpu: &'d str,
    /// Each program, and its arguments.
    steps: Vec<(PathBuf, &'d [String])>,
    folder: PathBuf,
    time_limit: Duration,
    /// Of the commands, and of the contents of each file that they name.
    pub digest: Digest,
    pub files: Vec<PathBuf>,
}

pub fn check(steps: &[Vec<String>]) -> Result<()> {
    let example = "as in `backend = [\"./my-llc\", \"{input}\", \"-o\", \"{output}\"]`";
    ensure!(
        steps.iter().all(|step| !step.is_empty()),
        "`backend` has an empty command\n  help: give one, {example}"
    );
    for name in [INPUT, OUTPUT] {
        let is_named = steps.iter().flatten().any(|argument| argument.contains(name));
        ensure!(is_named, "`backend` never names `{name}`\n  help: make it an argument, {example}");
    }
    Ok(())
}

impl<'d> Backend<'d> {
    /// Gives none where LLVM's own back end makes the device's code.
    pub fn find(device: &'d Device, cache: &Cache) -> Result<Option<Self>> {
        let description = &device.description;
        let Some(commands) = &description.backend else { return Ok(None) };
        let folder = std::path::absolute(Path::new(".").join(&description.backend_folder))?;
        let (mut steps, mut files, mut hasher) = (Vec::new(), Vec::new(), Hasher::new("backend"));
        hasher.field(&device.variants[0].target.cpu);
        for (program, arguments) in commands.as_slice().iter().filter_map(|words| words.split_first()) {
            let path = find_program(program, &folder).with_context(|| {
                format!(
                    "cannot find `{program}`, the back end of `{}`\n  help: put it on PATH, or give its path from \
                     the device file's folder, as in `./{}`; it must be executable",
                    device.name(),
                    program.rsplit('/').next().unwrap_or_default()
                )
            })?;
            let named =
                arguments.iter().flat_map(|argument| names_in(argument)).map(|name| folder.join(name));
            files.extend([path.clone()].into_iter().chain(named.filter(|path| path.is_file())));
            arguments.iter().fold(hasher.field(program), Hasher::field).field([]);
            steps.push((path, arguments));
        }
        for path in &files {
            let key = ("file", tools::identity(path)?);
            hasher.field(cache.get_or_make(&key, || Ok(Digest::of(&fs_err::read(path)?).0))?);
        }
        let time_limit = Duration::from_secs(description.backend_seconds.unwrap_or(DEFAULT_SECONDS).into());
        Ok(Some(Self {
            device: device.name(),
            cpu: &device.variants[0].target.cpu,
            steps,
            folder,
            time_limit,
            digest: hasher.finish(),
            files,
        }))
    }

    /// The inner error concerns this program alone.
    pub fn run(&self, bitcode: &[u8]) -> Result<Result<Vec<u8>, String>> {
        let scratch = files::scratch()?;
        let folder = std::path::absolute(scratch.path())?;
        let [input, output, log, empty] =
            ["program.bc", "program.out", "log", "scratch"].map(|name| folder.join(name));
        fs_err::create_dir(&empty)?;
        fs_err::write(&input, bitcode)?;
        // A file, since a pipe could be kept open by a process that the back end leaves behind.
        let printed = std::fs::File::create(&log)?;
        let shown = || -> Result<String> {
            let bytes = fs_err::read(&log)?;
            let text = String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(MOST_SHOWN_BYTES)..]);
            let text = [(&input, INPUT), (&output, OUTPUT), (&empty, SCRATCH)]
                .iter()
                .fold(text.into_owned(), |text, (path, name)| text.replace(&*path.to_string_lossy(), name));
            Ok(if text.trim().is_empty() { String::new() } else { format!("\n{}", text.trim_end()) })
        };
        let mut name = String::new();
        for (program, arguments) in &self.steps {
            name = format!(
                "`{}`, the back end of `{}`,",
                program.file_name().unwrap_or_default().display(),
                self.device
            );
            let places = [(INPUT, &*input), (OUTPUT, &output), (SCRATCH, &empty), (CPU, Path::new(self.cpu))];
            let mut command = Command::new(program);
            command
                .args(arguments.iter().map(|argument| fill_in(argument, &places)))
                .current_dir(&self.folder);
            command.stdin(Stdio::null()).stdout(printed.try_clone()?).stderr(printed.try_clone()?);
            match run_within(&mut command, self.time_limit)
                .with_context(|| format!("{name} cannot be run"))?
            {
                Some(status) if status.success() => {}
                Some(status) => return Ok(Err(format!("{name} failed with {status}{}", shown()?))),
                None => bail!(
                    "{name} did not end within {} s{}\n  help: if it needs longer, set `backend-seconds`",
                    self.time_limit.as_secs(),
                    shown()?
                ),
            }
        }
        let image = if output.is_file() { fs_err::read(&output)? } else { Vec::new() };
        if image.is_empty() {
            return Ok(Err(format!("{name} wrote nothing to `{OUTPUT}`{}", shown()?)));
        }
        Ok(Ok(image))
    }
}

fn find_program(name: &str, folder: &Path) -> Option<PathBuf> {
    let beside = || Some(folder.join(name)).filter(|path| tools::is_executable(path));
    std::path::absolute(if name.contains('/') { beside() } else { tools::on_path(name) }?).ok()
}

/// What may be a file's name in an argument such as `--script=a.ld`, `-Ta.ld`, `-Wl,-T,a.ld` or `@args`.
fn names_in(argument: &str) -> impl Iterator<Item = &str> {
    [argument].into_iter().chain(argument.split(['=', ','])).flat_map(|piece| {
        let after_letter = piece.strip_prefix('-').and_then(|option| option.get(1..));
        [Some(piece), piece.strip_prefix('@'), after_letter].into_iter().flatten()
    })
}

/// In one pass, so that a path is never taken for a placeholder.
fn fill_in(mut argument: &str, places: &[(&str, &Path)]) -> std::ffi::OsString {
    let mut filled = std::ffi::OsString::new();
    while let Some((at, (name, path))) =
        places.iter().filter_map(|place| Some((argument.find(place.0)?, place))).min_by_key(|&(at, _)| at)
    {
        filled.extend([argument[..at].as_ref(), path.as_os_str()]);
        argument = &argument[at + name.len()..];
    }
    filled.push(argument);
    filled
}

/// Gives none if the command had to be killed.
fn run_within(command: &mut Command, limit: Duration) -> std::io::Result<Option<ExitStatus>> {
    let (start, mut child) = (Instant::now(), command.spawn()?);
    while start.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(
            (start.elapsed() / 32).clamp(Duration::from_millis(1), Duration::from_millis(100)),
        );
    }
    child.kill()?;
    child.wait().and(Ok(None))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_is_found_however_it_is_attached() {
        for argument in ["a.ld", "--script=a.ld", "-Ta.ld", "-Wl,-T,a.ld", "@a.ld"] {
            assert!(super::names_in(argument).any(|name| name == "a.ld"), "{argument}");
        }
    }
}
