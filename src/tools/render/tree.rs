//! Draws constituent trees with the root at the top.

use std::fmt::Write;

use super::figure::Figure;
use super::latex::escape_latex;
use super::svg::{COLUMN_WIDTH, LINE_HEIGHT, Svg, TextStyle};
use super::text::{measure_width, sanitize_text};
use crate::formats::corpus::Tree;

/// A wider tree would wrap in a terminal, and is shown as an outline.
const MAX_TERMINAL_COLUMNS: usize = 100;
const SIBLING_GAP: usize = 2;
const LEVEL_HEIGHT: usize = LINE_HEIGHT + 14;

/// A label or a word with its position.
struct LayoutNode<'a> {
    text: &'a str,
    is_word: bool,
    depth: usize,
    /// The column of its centre.
    center: usize,
    daughters: Vec<usize>,
}

/// Returns the nodes of `tree` in preorder, and the total width in columns.
fn compute_layout(tree: &Tree) -> (Vec<LayoutNode<'_>>, usize) {
    let mut nodes: Vec<LayoutNode> = Vec::new();
    let mut pending = vec![(tree, None::<usize>)];
    while let Some((tree, mother)) = pending.pop() {
        let mut add_node = |text, is_word, mother: Option<usize>| {
            let index = nodes.len();
            let depth = mother.map_or(0, |mother| nodes[mother].depth + 1);
            mother.into_iter().for_each(|mother| nodes[mother].daughters.push(index));
            nodes.push(LayoutNode { text, is_word, depth, center: 0, daughters: Vec::new() });
            Some(index)
        };
        let node = add_node(&tree.label, false, mother);
        tree.word.iter().for_each(|word| _ = add_node(word, true, node));
        pending.extend(tree.children.iter().rev().map(|child| (child, node)));
    }

    // Bottom-up, each subtree gets a block of columns; `offsets` are from the mother's block.
    let (mut widths, mut offsets) = (vec![0; nodes.len()], vec![0; nodes.len()]);
    for index in (0..nodes.len()).rev() {
        let (text_width, daughters) =
            (measure_width(nodes[index].text).max(1), &nodes[index].daughters);
        let mut right = 0;
        for &daughter in daughters {
            offsets[daughter] = right;
            right += widths[daughter] + SIBLING_GAP;
        }
        let get_center = |&daughter: &usize| offsets[daughter] + nodes[daughter].center;
        let ends = daughters.first().map(get_center).zip(daughters.last().map(get_center));
        let center = ends.map_or(0, |(first, last)| first.midpoint(last));
        let shift = (text_width / 2).saturating_sub(center);
        daughters.iter().for_each(|&daughter| offsets[daughter] += shift);
        widths[index] = (shift + right.saturating_sub(SIBLING_GAP))
            .max(shift + center + text_width - text_width / 2);
        nodes[index].center = shift + center;
    }
    for index in 0..nodes.len() {
        let left = offsets[index];
        nodes[index].center += left;
        nodes[index].daughters.iter().for_each(|&daughter| offsets[daughter] += left);
    }
    (nodes, widths[0])
}

/// Pads `row` with spaces up to `column`, and appends `text`.
fn append_at_column(row: &mut String, column: usize, text: &str) {
    row.extend(std::iter::repeat_n(' ', column.saturating_sub(measure_width(row))));
    row.push_str(&sanitize_text(text));
}

fn format_top_down(nodes: &[LayoutNode]) -> String {
    let depth = nodes.iter().map(|node| node.depth).max().unwrap_or(0);
    let mut rows = vec![String::new(); 2 * depth + 1];
    for node in nodes {
        append_at_column(
            &mut rows[2 * node.depth],
            node.center - measure_width(node.text) / 2,
            node.text,
        );
        let centers: Vec<usize> =
            node.daughters.iter().map(|&daughter| nodes[daughter].center).collect();
        let (Some(&first), Some(&last)) = (centers.first(), centers.last()) else { continue };
        let branch = |column| match (column == node.center, centers.contains(&column)) {
            _ if first == last => '│',
            _ if column == first => '┌',
            _ if column == last => '┐',
            (true, true) => '┼',
            (true, false) => '┴',
            (false, true) => '┬',
            (false, false) => '─',
        };
        append_at_column(
            &mut rows[2 * node.depth + 1],
            first,
            &(first..=last).map(branch).collect::<String>(),
        );
    }
    rows.join("\n") + "\n"
}

/// Writes one node per line, except that an only daughter is on its mother's line.
fn format_outline(nodes: &[LayoutNode]) -> String {
    let mut text = String::new();
    let mut pending = vec![(0, String::new(), String::new())];
    while let Some((mut index, prefix, indent)) = pending.pop() {
        text += &(prefix + &sanitize_text(nodes[index].text));
        while let [daughter] = nodes[index].daughters[..] {
            let link = if nodes[daughter].is_word { "  " } else { " ─ " };
            _ = write!(text, "{link}{}", sanitize_text(nodes[daughter].text));
            index = daughter;
        }
        text.push('\n');
        for (from_end, &daughter) in nodes[index].daughters.iter().rev().enumerate() {
            let (branch, continuation) =
                if from_end == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            pending.push((
                daughter,
                format!("{indent}{branch}"),
                format!("{indent}{continuation}"),
            ));
        }
    }
    text
}

impl Figure for Tree {
    fn to_text(&self) -> String {
        let (nodes, width) = compute_layout(self);
        if width <= MAX_TERMINAL_COLUMNS { format_top_down(&nodes) } else { format_outline(&nodes) }
    }

    /// Aligns all words in the bottom row. Each label's `data-node` is its index in
    /// [`Tree::nodes`].
    fn to_svg(&self) -> Svg {
        let (nodes, _) = compute_layout(self);
        let bottom = nodes.iter().map(|node| node.depth).max().unwrap_or(0);
        let get_anchor = |node: &LayoutNode| {
            let x = node.center * COLUMN_WIDTH + COLUMN_WIDTH / 2;
            (x, LEVEL_HEIGHT * if node.is_word { bottom } else { node.depth })
        };
        let (mut svg, mut label_index) = (Svg::default(), 0);
        for node in &nodes {
            let (x, top) = get_anchor(node);
            if node.is_word {
                svg.draw_centered_text(x, top, node.text, TextStyle::Word, "");
                continue;
            }
            svg.draw_centered_text(
                x,
                top,
                node.text,
                TextStyle::Label,
                &format!(r#" data-node="{label_index}""#),
            );
            label_index += 1;
            for daughter in node.daughters.iter().map(|&daughter| &nodes[daughter]) {
                let (to_x, to_y) = get_anchor(daughter);
                let dash_attribute =
                    if daughter.is_word { r#" stroke-dasharray="1 3""# } else { "" };
                svg.draw_path(
                    format_args!("M{x} {}L{to_x} {to_y}", top + LINE_HEIGHT),
                    dash_attribute,
                );
            }
        }
        svg
    }

    fn to_latex(&self) -> String {
        let (nodes, _) = compute_layout(self);
        let mut text = String::from("\\begin{forest}");
        for (index, node) in nodes.iter().enumerate() {
            let label = escape_latex(node.text);
            _ = match node.is_word {
                true => write!(text, " [{{\\textit{{{label}}}}}"),
                false => write!(text, "\n{:indent$}[{{{label}}}", "", indent = node.depth.min(40)),
            };
            let next_depth = nodes.get(index + 1).map_or(0, |next| next.depth);
            text += &"]".repeat(node.depth + 1 - next_depth);
        }
        text + "\n\\end{forest}\n"
    }
}
