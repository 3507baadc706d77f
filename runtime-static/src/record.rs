//! The hooks through which `clbake record` compiles and saves what an application asks for.

use clbake_format::Digest;
use clbake_format::linked::Linked;
use clbake_format::lookup::Request;
use clbake_format::token::Token;

/// The bundle in which to look up a request, in place of those that are linked.
pub fn build(_request: &Request, _device_name: &str) -> Option<Linked> {
    None
}

/// The bundle in which to look up a binary.
pub fn binary(_token: &Token) -> Option<Linked> {
    None
}

/// A kernel of the program was launched with a local size of the application's choosing.
pub fn launched(_program: &Digest, _local_size: [usize; 3]) {}
