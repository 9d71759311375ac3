//! File access: opening and listing input, decoding it, and replacing output.

mod input;
mod output;
mod shared_bytes;
mod text;

pub use encoding_rs::{Encoding, UTF_8};
pub(crate) use input::{GZIP_MAGIC, decompress};
pub use input::{list_files_recursively, open, read_bytes};
pub use output::{OutputKind, validate_outputs, write_atomically};
pub use shared_bytes::SharedBytes;
pub(crate) use shared_bytes::map_file;
pub(crate) use text::{MALFORMED_MARKER, TextDecoder};
pub use text::{
    compose, decode, decode_as_written, decode_grammar_source, normalize, read_text, read_utf8,
};
