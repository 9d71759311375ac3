//! The trait that all renderable values implement.

use super::svg::Svg;

/// A value that can be rendered as terminal text, SVG and LaTeX.
pub trait Figure {
    /// Returns lines for a terminal, each ending in a newline.
    fn to_text(&self) -> String;

    fn to_svg(&self) -> Svg;

    /// Returns a fragment for a document that loads the packages `forest` and `langsci-avm`.
    fn to_latex(&self) -> String;
}
