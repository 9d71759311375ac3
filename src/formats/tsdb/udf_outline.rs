//! The names and the shape of a derivation, read without decoding its numbers and tokens. That is
//! several times as fast as building a [`super::Udf`].

use std::ops::Range;

use super::udf::split_entity;

pub struct OutlineNode<'a> {
    /// The rule or the entry. It is empty for a root condition.
    pub name: &'a str,
    /// The indices of its leaves among those of the derivation.
    pub words: Range<usize>,
    pub daughter_count: usize,
    /// The index of its mother, and its position among her daughters.
    pub mother: Option<(usize, usize)>,
}

/// Returns the nodes of the UDF `text` in preorder, or `None` if its brackets or quotes do not match.
pub fn read_outline(text: &str) -> Option<Vec<OutlineNode<'_>>> {
    let (bytes, mut offset) = (text.as_bytes(), 0);
    let (mut nodes, mut word_count) = (Vec::<OutlineNode>::with_capacity(text.len() / 32), 0);
    // The index of each open node, or `None` for a terminal.
    let mut open_nodes: Vec<Option<usize>> = Vec::new();
    while let Some(distance) = memchr::memchr3(b'(', b')', b'"', &bytes[offset..]) {
        offset += distance + 1;
        match bytes[offset - 1] {
            b'"' => offset = find_string_end(bytes, offset)?,
            b'(' if bytes[offset..].trim_ascii_start().starts_with(b"\"") => open_nodes.push(None),
            b'(' => {
                let mother = open_nodes.last().copied().flatten().map(|index| {
                    nodes[index].daughter_count += 1;
                    (index, nodes[index].daughter_count - 1)
                });
                let name = text[offset..].split_ascii_whitespace().nth(1);
                let name = name.filter(|name| !name.starts_with('(')).unwrap_or_default();
                let (name, words) =
                    (split_entity(name.trim_matches('"')).0, word_count..word_count);
                open_nodes.push(Some(nodes.len()));
                nodes.push(OutlineNode { name, words, daughter_count: 0, mother });
            }
            _ => {
                if let Some(index) = open_nodes.pop()? {
                    word_count += usize::from(nodes[index].daughter_count == 0);
                    nodes[index].words.end = word_count;
                }
            }
        }
    }
    open_nodes.is_empty().then_some(nodes)
}

/// Returns the offset after the quote that closes the string whose content starts at `offset`.
fn find_string_end(bytes: &[u8], mut offset: usize) -> Option<usize> {
    loop {
        offset += memchr::memchr2(b'"', b'\\', bytes.get(offset..)?)? + 1;
        if bytes[offset - 1] == b'"' {
            return Some(offset);
        }
        offset += 1;
    }
}
