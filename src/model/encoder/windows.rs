//! Divides a sequence that is longer than the encoder's input into overlapping windows.

use std::ops::Range;

pub struct Window {
    /// The positions that the encoder reads.
    pub input: Range<usize>,
    /// The positions whose vectors are taken from this window.
    pub output: Range<usize>,
}

/// Returns windows of at most `max_length` positions, whose outputs partition `0..length`. Each
/// output has a quarter of a window as context on both sides, where the sequence has that.
pub fn list_windows(length: usize, max_length: usize) -> Vec<Window> {
    let (margin, mut windows, mut output_start) = (max_length / 4, Vec::new(), 0);
    while output_start < length {
        let start = output_start.saturating_sub(margin).min(length.saturating_sub(max_length));
        let end = length.min(start + max_length);
        let output_end = if end == length { end } else { end - margin };
        windows.push(Window { input: start..end, output: output_start..output_end });
        output_start = output_end;
    }
    windows
}
