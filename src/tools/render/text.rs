//! Prepares text for display in a fixed-width font.

use unicode_width::UnicodeWidthStr;

/// Replaces control characters, which a terminal would interpret and XML forbids, with U+FFFD.
pub fn sanitize_text(text: &str) -> String {
    let is_unprintable =
        |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    text.replace(is_unprintable, "\u{fffd}")
}

/// Returns the width of `text` in columns of a fixed-width font.
pub(super) fn measure_width(text: &str) -> usize {
    sanitize_text(text).width()
}
