//! The drivers that come with the runtime. They use only the public driver interface, and `os`.

mod almaif;
mod board;
mod registers;
