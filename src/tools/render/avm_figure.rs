//! Draws attribute-value matrices.

use std::fmt::Write;

use itertools::Itertools;

use super::avm::{Avm, AvmContent};
use super::figure::Figure;
use super::latex::escape_latex;
use super::svg::{COLUMN_WIDTH, LINE_HEIGHT, Svg, TextStyle};
use super::text::{measure_width, sanitize_text};
use crate::formats::mrs::Quoted;

const ELISION: &str = "…";
/// In pixels.
const BRACKET_WIDTH: usize = 8;

impl Avm {
    /// Returns the text of an atomic value: a string, a type without features, or an elision.
    fn to_atom(&self) -> Option<(String, TextStyle)> {
        match &self.content {
            AvmContent::Elided => Some((ELISION.into(), TextStyle::Label)),
            AvmContent::String { text } => Some((Quoted(text).to_string(), TextStyle::Label)),
            AvmContent::Matrix { name, features } if features.is_empty() => {
                Some((name.clone(), TextStyle::Type))
            }
            _ => None,
        }
    }

    /// Formats the value in a TDL-like notation, with one feature per line.
    fn format_lines(&self) -> Vec<String> {
        let indent_lines = |lines: Vec<String>| lines.into_iter().map(|line| format!("  {line}"));
        let mut lines = match &self.content {
            AvmContent::Matrix { name, features } if !features.is_empty() => {
                let mut lines = vec![sanitize_text(name)];
                for (feature, value) in features {
                    let mut value = value.format_lines();
                    value[0] = format!("{} {}", sanitize_text(feature), value[0]);
                    lines.extend(value.into_iter().map(|line| format!("│ {line}")));
                }
                lines
            }
            AvmContent::List { members, rest } => {
                let mut parts =
                    members.iter().chain(rest.as_deref()).map(Self::format_lines).collect_vec();
                if let Some(rest) = parts.get_mut(members.len()) {
                    rest[0].insert_str(0, ". ");
                }
                if parts.iter().all(|part| part.len() == 1) {
                    let (members, rest) = parts.split_at(members.len());
                    let members = members.iter().map(|member| &member[0]).join(", ");
                    let tokens =
                        ["<", &members].into_iter().chain(rest.iter().map(|rest| &*rest[0]));
                    vec![tokens.chain([">"]).filter(|part| !part.is_empty()).join(" ")]
                } else {
                    let inner = parts.into_iter().flat_map(indent_lines);
                    ["<".into()].into_iter().chain(inner).chain([">".into()]).collect()
                }
            }
            _ => vec![self.to_atom().map(|(text, _)| sanitize_text(&text)).unwrap_or_default()],
        };
        if let Some(tag) = self.tag {
            lines[0] = format!("#{tag} {}", lines[0]).trim_end().to_owned();
        }
        lines
    }

    /// Draws the value with its top left corner at (`left`, `top`). Returns its bottom right
    /// corner.
    fn draw_value(&self, svg: &mut Svg, mut left: usize, top: usize) -> (usize, usize) {
        if let Some(tag) = self.tag.map(|tag| tag.to_string()) {
            let width = tag.len() * COLUMN_WIDTH + 4;
            svg.draw_path(format_args!("M{left} {}h{width}v14h-{width}z", top + 2), "");
            svg.draw_centered_text(left + width / 2, top, &tag, TextStyle::Role, "");
            left += width + 4;
        }
        let content_left = left + BRACKET_WIDTH;
        let (mut right, mut bottom) = (content_left, top);
        match &self.content {
            AvmContent::Matrix { name, features } if !features.is_empty() => {
                svg.draw_text(content_left, top, name, TextStyle::Type);
                (right, bottom) =
                    (content_left + measure_width(name) * COLUMN_WIDTH, top + LINE_HEIGHT);
                let max_feature_width =
                    features.iter().map(|(name, _)| measure_width(name)).max().unwrap_or(0);
                for (feature, value) in features {
                    svg.draw_text(content_left, bottom, feature, TextStyle::Label);
                    let corner = value.draw_value(
                        svg,
                        content_left + (max_feature_width + 1) * COLUMN_WIDTH,
                        bottom,
                    );
                    (right, bottom) = (right.max(corner.0), corner.1);
                }
                let (start_y, end_y, outer_right) =
                    (top + 2, bottom - 1, right + BRACKET_WIDTH - 2);
                svg.draw_path(format_args!("M{} {start_y}h-4V{end_y}h4", left + 5), "");
                svg.draw_path(format_args!("M{} {start_y}h4V{end_y}h-4", outer_right - 4), "");
            }
            AvmContent::List { members, rest } => {
                for (index, member) in members.iter().chain(rest.as_deref()).enumerate() {
                    let is_rest = index == members.len();
                    if is_rest {
                        svg.draw_text(content_left, bottom, ".", TextStyle::Word);
                    }
                    let corner = member.draw_value(
                        svg,
                        content_left + usize::from(is_rest) * 2 * COLUMN_WIDTH,
                        bottom,
                    );
                    (right, bottom) = (right.max(corner.0), corner.1);
                }
                bottom = bottom.max(top + LINE_HEIGHT);
                let (start_y, middle_y, end_y) = (top + 2, top.midpoint(bottom), bottom - 2);
                for (base_x, tip_x) in [(left + 6, left + 1), (right + 2, right + 7)] {
                    svg.draw_path(
                        format_args!("M{base_x} {start_y}L{tip_x} {middle_y}L{base_x} {end_y}"),
                        "",
                    );
                }
            }
            _ => {
                let Some((text, style)) = self.to_atom() else { return (left, top + LINE_HEIGHT) };
                svg.draw_text(left, top, &text, style);
                return (left + measure_width(&text) * COLUMN_WIDTH, top + LINE_HEIGHT);
            }
        }
        svg.extend_to(right + BRACKET_WIDTH, bottom + 2);
        (right + BRACKET_WIDTH, bottom + 2)
    }

    fn write_latex(&self, text: &mut String, depth: usize) {
        if let Some(tag) = self.tag {
            _ = write!(text, "\\tag{{{tag}}} ");
        }
        match &self.content {
            AvmContent::Matrix { name, features } if !features.is_empty() => {
                _ = write!(text, "[\\type*{{{}}}", escape_latex(name));
                for (index, (feature, value)) in features.iter().enumerate() {
                    // The package sets features in small capitals.
                    let feature = escape_latex(&feature.to_lowercase());
                    let row_end = if index == 0 { "" } else { " \\\\" };
                    _ = write!(text, "{row_end}\n{:depth$} {feature} & ", "");
                    value.write_latex(text, depth + 1);
                }
                text.push(']');
            }
            AvmContent::List { members, rest } => {
                text.push_str("< ");
                for (index, member) in members.iter().chain(rest.as_deref()).enumerate() {
                    text.push_str(match index {
                        0 => "",
                        _ if index == members.len() => " . ",
                        _ => ", ",
                    });
                    member.write_latex(text, depth + 1);
                }
                text.push_str(" >");
            }
            _ => text.extend(self.to_atom().map(|(atom, _)| escape_latex(&atom))),
        }
    }
}

impl Figure for Avm {
    fn to_text(&self) -> String {
        self.format_lines().join("\n") + "\n"
    }

    fn to_svg(&self) -> Svg {
        let mut svg = Svg::default();
        self.draw_value(&mut svg, 0, 0);
        svg
    }

    fn to_latex(&self) -> String {
        let mut text = String::from("\\avm{");
        self.write_latex(&mut text, 0);
        text + "}\n"
    }
}
