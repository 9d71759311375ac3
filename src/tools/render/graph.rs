//! Draws an argument structure as a row of predicates with an arc for each role.

use std::fmt::Write;

use itertools::Itertools;

use super::figure::Figure;
use super::latex::escape_latex;
use super::svg::{COLUMN_WIDTH, LINE_HEIGHT, Svg, TextStyle};
use super::text::{measure_width, sanitize_text};
use crate::engine::semantics::ArgumentStructure;

const LEVEL_HEIGHT: usize = LINE_HEIGHT + 4;
/// The distance between the endpoints of arcs at one predicate, in pixels.
const PORT_SPACING: usize = 8;
/// TeX points per pixel of the layout.
const POINTS_PER_PIXEL: f64 = 0.75;

/// An argument structure with the tokens of its sentence.
#[derive(Clone, Copy)]
pub struct ArgumentGraph<'a> {
    pub structure: &'a ArgumentStructure,
    pub tokens: &'a [String],
}

struct RoleArc<'a> {
    /// Its index among the roles of all predicates, in their order.
    index: usize,
    role: &'a str,
    from: usize,
    to: usize,
    level: usize,
}

/// In pixels. Arcs run between x coordinates, and levels count upwards from 1.
struct GraphLayout<'a> {
    centers: Vec<usize>,
    arcs: Vec<RoleArc<'a>>,
    level_count: usize,
}

impl<'a> ArgumentGraph<'a> {
    /// Returns the predicate indices in token order. A predicate without a token precedes its first
    /// argument.
    fn sort_predicates(&self) -> Vec<usize> {
        let predicates = &self.structure.predicates;
        let get_sort_key = |&index: &usize| {
            let arguments = predicates[index].arguments.iter();
            let first_argument =
                arguments.filter_map(|&(_, argument)| predicates[argument].token).min();
            let token = predicates[index].token;
            (token.or(first_argument).unwrap_or(usize::MAX), token.is_some())
        };
        (0..predicates.len()).sorted_by_key(get_sort_key).collect()
    }

    /// Returns the token of the predicate at `index`, or "" if it has none or equals the
    /// predicate's name.
    fn get_word(&self, index: usize) -> &'a str {
        let predicate = &self.structure.predicates[index];
        let word = predicate.token.and_then(|token| self.tokens.get(token));
        word.filter(|word| word.to_lowercase() != predicate.name.to_lowercase())
            .map_or("", String::as_str)
    }

    fn compute_layout(&self) -> GraphLayout<'a> {
        let (predicates, order) = (&self.structure.predicates, self.sort_predicates());
        let mut ranks = vec![0; predicates.len()];
        order.iter().enumerate().for_each(|(rank, &index)| ranks[index] = rank);
        let links = predicates.iter().enumerate().flat_map(|(head, predicate)| {
            predicate.arguments.iter().map(move |(role, filler)| (&**role, head, *filler))
        });
        let links = links
            .enumerate()
            .sorted_by_key(|&(_, (_, source, target))| ranks[source].abs_diff(ranks[target]))
            .collect_vec();

        // The number of endpoints on the left and right of each predicate. Short arcs take the
        // outer ones.
        let mut endpoint_counts = vec![[0, 0]; predicates.len()];
        let list_endpoints = |source: usize, target: usize| {
            [(source, ranks[source] <= ranks[target]), (target, ranks[source] > ranks[target])]
        };
        for &(_, (_, from, to)) in &links {
            list_endpoints(from, to)
                .into_iter()
                .for_each(|(index, side)| endpoint_counts[index][usize::from(side)] += 1);
        }
        let max_role_width = links.iter().map(|(_, link)| measure_width(link.0)).max().unwrap_or(0);
        let (mut centers, mut right) = (vec![0; predicates.len()], 0);
        for &index in &order {
            let text_width =
                measure_width(&predicates[index].name).max(measure_width(self.get_word(index))) + 2;
            let ports_width =
                2 * PORT_SPACING * endpoint_counts[index][0].max(endpoint_counts[index][1]);
            let width =
                (text_width * COLUMN_WIDTH).max(ports_width + max_role_width * COLUMN_WIDTH);
            centers[index] = right + width / 2;
            right += width;
        }

        let mut heights = vec![0; predicates.len()];
        let arcs = links.into_iter().map(|(link_index, (role, from, to))| {
            let (first, last) = (ranks[from].min(ranks[to]), ranks[from].max(ranks[to]));
            let crossed = &mut heights[first..last.max(first + 1)];
            let level = crossed.iter().max().map_or(1, |below| below + 1);
            crossed.fill(level);
            let [from, to] = list_endpoints(from, to).map(|(index, is_rightwards)| {
                let remaining_count = &mut endpoint_counts[index][usize::from(is_rightwards)];
                let distance = *remaining_count * PORT_SPACING - PORT_SPACING / 2;
                *remaining_count -= 1;
                if is_rightwards { centers[index] + distance } else { centers[index] - distance }
            });
            RoleArc { index: link_index, role, from, to, level }
        });
        let arcs = arcs.collect();
        GraphLayout { centers, arcs, level_count: heights.into_iter().max().unwrap_or(0) }
    }
}

impl Figure for ArgumentGraph<'_> {
    /// Writes a line for each predicate that has arguments or is not an argument. `*` marks the
    /// top.
    fn to_text(&self) -> String {
        let ArgumentStructure { predicates, top } = self.structure;
        let order = self.sort_predicates();
        let name = |index: usize| {
            let name = &predicates[index].name;
            let homonyms = order.iter().filter(|&&other| predicates[other].name == *name);
            match homonyms.clone().position(|&other| other == index) {
                Some(rank) if homonyms.count() > 1 => {
                    format!("{}#{}", sanitize_text(name), rank + 1)
                }
                _ => sanitize_text(name),
            }
        };
        let fillers = predicates
            .iter()
            .flat_map(|predicate| &predicate.arguments)
            .map(|argument| argument.1)
            .collect_vec();
        let is_shown =
            |index: &&usize| !predicates[**index].arguments.is_empty() || !fillers.contains(index);
        let shown = order.iter().filter(is_shown).map(|&index| (index, name(index))).collect_vec();
        let width = shown.iter().map(|(_, name)| measure_width(name)).max().unwrap_or(0);
        let format_line = |(index, label): &(usize, String)| {
            let mark = if *top == Some(*index) { '*' } else { ' ' };
            let arguments = predicates[*index].arguments.iter();
            let mut roles = arguments
                .map(|(role, argument)| format!("{} → {}", sanitize_text(role), name(*argument)));
            let padding = " ".repeat(width - measure_width(label));
            format!("{mark} {label}{padding}  {}", roles.join("   ")).trim_end().to_owned() + "\n"
        };
        shown.iter().map(format_line).collect()
    }

    /// A predicate's `data-node` is its index, and an arc's `data-link` is that of its role among
    /// the roles of all predicates.
    fn to_svg(&self) -> Svg {
        let GraphLayout { centers, arcs, level_count } = self.compute_layout();
        let (mut svg, base_y) = (Svg::default(), level_count * LEVEL_HEIGHT + LINE_HEIGHT);
        for (index, predicate) in self.structure.predicates.iter().enumerate() {
            let is_top = self.structure.top == Some(index);
            let mark = if is_top { r#" text-decoration="underline""# } else { "" };
            let attributes = format!(r#" data-node="{index}"{mark}"#);
            svg.draw_centered_text(
                centers[index],
                base_y,
                &predicate.name,
                TextStyle::Word,
                &attributes,
            );
            if !self.get_word(index).is_empty() {
                svg.draw_centered_text(
                    centers[index],
                    base_y + LINE_HEIGHT,
                    self.get_word(index),
                    TextStyle::Type,
                    "",
                );
            }
        }
        for RoleArc { index, role, from, to, level } in arcs {
            let attribute = format!(r#" data-link="{index}""#);
            let (y, radius) = (base_y - level * LEVEL_HEIGHT, if from < to { 5 } else { -5 });
            let (corner_y, corner_x) = (y + 5, to as i64 - radius);
            svg.draw_path(
                format_args!(
                    "M{from} {base_y}V{corner_y}q0 -5 {radius} -5H{corner_x}q{radius} 0 {radius} 5V{base_y}\
                     m-3 -6l3 6l3 -6"
                ),
                &attribute,
            );
            svg.draw_centered_text(
                from.midpoint(to),
                y + 2 - LINE_HEIGHT,
                role,
                TextStyle::Role,
                &attribute,
            );
            svg.extend_to(from.max(to) + PORT_SPACING, base_y);
        }
        svg
    }

    fn to_latex(&self) -> String {
        let GraphLayout { centers, arcs, .. } = self.compute_layout();
        let mut text =
            format!("\\begin{{tikzpicture}}[x={POINTS_PER_PIXEL}pt, y={POINTS_PER_PIXEL}pt]\n");
        for (index, predicate) in self.structure.predicates.iter().enumerate() {
            let (x, name) = (centers[index], escape_latex(&predicate.name));
            let weight = if self.structure.top == Some(index) { "\\bfseries " } else { "" };
            _ = writeln!(text, "\\node[anchor=base] at ({x},-14) {{{weight}{name}}};");
            if !self.get_word(index).is_empty() {
                let word = escape_latex(self.get_word(index));
                _ = writeln!(text, "\\node[anchor=base] at ({x},-30) {{\\itshape {word}}};");
            }
        }
        for RoleArc { role, from, to, level, .. } in arcs {
            let (y, role) = (level * LEVEL_HEIGHT, escape_latex(role));
            _ = writeln!(
                text,
                "\\draw[->, rounded corners=2pt] ({from},0) -- ({from},{y}) -- \
                 node[above, inner sep=1pt] {{\\scriptsize {role}}} ({to},{y}) -- ({to},0);"
            );
        }
        text + "\\end{tikzpicture}\n"
    }
}
