//! The driver's side of `clbake record`: each request is compiled by another process, then loaded.
//!
//! The bundler's `recorder` module describes the session folder through which the two speak.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clbake_format::linked::{self, Link, Linked};
use clbake_format::lookup::Request;
use clbake_format::token::Token;
use clbake_format::{Digest, recording};

use crate::core::lookup::save;
use crate::device::{Driver, cpu::Cpu};
use crate::os;

/// The bundle in which to look up a request, in place of those that are linked.
pub fn build(request: &Request) -> Option<Linked> {
    let session = Session::open()?;
    session.load(&format!("built/{}-{}.so", request.key, session.variant)).or_else(|| {
        let work = new_work_folder();
        // Only the compiler can tell which headers it needs, and reads them itself.
        let program = recording::Program::missed(request, &mut |_| None);
        let answer = save(&session.path(&work), &program.files()).and_then(|()| session.ask(&work, None));
        if answer.is_none() {
            os::warn(b"clbake: the recorder could not compile a program\n");
        }
        answer
    })
}

/// The bundle in which to look up a binary, if the recording has its program.
pub fn binary(token: &Token) -> Option<Linked> {
    let session = Session::open()?;
    // A client makes the same binary's program for each device, and often many times.
    let work = format!("work/{}-{}", token.id, session.variant);
    session.load(&format!("{work}/bundle.so")).or_else(|| session.ask(&work, Some(token.id)))
}

/// A kernel of the program was launched with a local size of the application's choosing.
pub fn launched(program: &Digest, local_size: [usize; 3]) {
    mark(&format!("recording/{}", recording::local_size_path(program, local_size)));
}

/// Leaves an empty file in the session's folder. Whatever it tells of is only advice.
pub fn mark(name: &str) {
    let path = os::environment(Session::VARIABLE).map(|folder| [folder, b"/", name.as_bytes()].concat());
    if let Some(path) = path.filter(|path| os::read_file(path) == Ok(None)) {
        os::replace_file(&path, b"");
    }
}

/// A process id alone could be that of an earlier process.
fn new_work_folder() -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    format!("work/{}-{}-{}", os::process_id(), os::now_ns(), COUNT.fetch_add(1, Relaxed))
}

struct Session {
    folder: &'static [u8],
    /// The instruction set to compile for. All the recorder's devices have the same ones.
    variant: &'static str,
}

impl Session {
    const VARIABLE: &core::ffi::CStr = c"CLBAKE_RECORD_SESSION";

    fn open() -> Option<Self> {
        let device = linked::bundles().next()?.bundle.devices.get(0)?;
        let variant = device.variants.get(Cpu.choose_variant(&device)?)?.name;
        Some(Self { folder: os::environment(Self::VARIABLE)?, variant })
    }

    fn path(&self, name: &str) -> Vec<u8> {
        [self.folder, b"/", name.as_bytes()].concat()
    }

    fn ask(&self, work: &str, binary: Option<Digest>) -> Option<Linked> {
        let environment = os::read_file(&self.path("environment")).ok()??;
        let environment: Vec<_> =
            environment.split(|&byte| byte == 0).filter(|text| !text.is_empty()).collect();
        let (clbake, folder, binary) =
            (self.path("clbake"), self.path(work), binary.map(|id| id.to_string()));
        let mut arguments =
            Vec::from([&clbake, &b"answer-recorder"[..], self.folder, &folder, self.variant.as_bytes()]);
        arguments.extend(binary.as_ref().map(String::as_bytes));
        os::run_process(&arguments, &environment)?;
        self.load(&format!("{work}/bundle.so"))
    }

    fn load(&self, name: &str) -> Option<Linked> {
        // SAFETY: clbake makes these libraries, which run nothing on loading and have a link of this name.
        Some(
            unsafe { os::load_symbol(&self.path(name), c"clbake_bundle_recorded")?.cast::<Link>().as_ref() }
                .open(),
        )
    }
}
