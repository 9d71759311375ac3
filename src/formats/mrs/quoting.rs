//! Double-quoted strings as the DELPH-IN formats write them.

use std::fmt::{self, Display, Write};

/// Displays text between double quotes, with `"` and `\` escaped.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        let mut written_length = 0;
        for (offset, _) in self.0.match_indices(['"', '\\']) {
            out.write_str(&self.0[written_length..offset])?;
            out.write_char('\\')?;
            written_length = offset;
        }
        out.write_str(&self.0[written_length..])?;
        out.write_char('"')
    }
}

/// The content of the quoted string that `text` starts with, and the text after it.
pub fn split_quoted(text: &str) -> Option<(String, &str)> {
    let mut characters = text.strip_prefix('"')?.chars();
    let mut content = String::new();
    loop {
        match characters.next()? {
            '"' => return Some((content, characters.as_str())),
            '\\' => content.push(characters.next()?),
            other => content.push(other),
        }
    }
}
