//! SVG images, laid out on the grid of a fixed-width font so that no font metrics are needed.

use std::fmt::{self, Display, Write};

use super::text::{measure_width, sanitize_text};

/// The width of a character and the height of a line, in pixels.
pub(super) const COLUMN_WIDTH: usize = 8;
pub(super) const LINE_HEIGHT: usize = 18;
const MARGIN: usize = 8;
/// The distance from the top of a line to its baseline, in pixels.
const BASELINE_OFFSET: usize = 13;

/// Escapes `text` for an XML or HTML element or attribute.
fn escape_xml(text: &str) -> String {
    html_escape::encode_quoted_attribute(&sanitize_text(text)).into_owned()
}

/// An image. It displays as an `<svg>` element, which is valid as a file and inside HTML.
#[derive(Clone, Debug, Default)]
pub struct Svg {
    width: usize,
    height: usize,
    body: String,
}

/// Each style sets a CSS class, so that a page can restyle it.
#[derive(Clone, Copy)]
pub(super) enum TextStyle {
    Label,
    Word,
    Type,
    Role,
}

impl TextStyle {
    fn attributes(self) -> &'static str {
        match self {
            Self::Label => r#"class="label""#,
            Self::Word => r#"class="word" font-weight="bold""#,
            Self::Type => r#"class="type" font-style="italic""#,
            Self::Role => r#"class="role" font-size="11""#,
        }
    }
}

impl Svg {
    /// Creates an image of one line of `text`.
    pub fn from_caption(text: &str) -> Self {
        let mut caption = Self::default();
        caption.draw_text(0, 0, text, TextStyle::Label);
        caption
    }

    /// Concatenates `images` from top to bottom.
    pub fn stack_vertically(images: impl IntoIterator<Item = Self>) -> Self {
        let mut stack = Self::default();
        for Self { width, height, body } in images {
            let top = if stack.height == 0 { 0 } else { stack.height + LINE_HEIGHT };
            _ = writeln!(stack.body, "<g transform=\"translate(0 {top})\">\n{body}</g>");
            stack.extend_to(width, top + height);
        }
        stack
    }

    /// Enlarges the image to include the point (`right`, `bottom`).
    pub(super) fn extend_to(&mut self, right: usize, bottom: usize) {
        self.width = self.width.max(right);
        self.height = self.height.max(bottom);
    }

    /// Draws `text` with its top left corner at (`left`, `top`).
    pub(super) fn draw_text(&mut self, left: usize, top: usize, text: &str, style: TextStyle) {
        self.write_text_element(left, top, text, style, "");
        self.extend_to(left + measure_width(text) * COLUMN_WIDTH, top + LINE_HEIGHT);
    }

    /// Draws `text` centred on `x`, with additional XML `attributes`.
    pub(super) fn draw_centered_text(
        &mut self,
        x: usize,
        top: usize,
        text: &str,
        style: TextStyle,
        attributes: &str,
    ) {
        self.write_text_element(
            x,
            top,
            text,
            style,
            &format!(r#" text-anchor="middle"{attributes}"#),
        );
        self.extend_to(x + measure_width(text) * COLUMN_WIDTH / 2, top + LINE_HEIGHT);
    }

    fn write_text_element(
        &mut self,
        x: usize,
        top: usize,
        text: &str,
        style: TextStyle,
        attributes: &str,
    ) {
        let (y, style, text) = (top + BASELINE_OFFSET, style.attributes(), escape_xml(text));
        _ = writeln!(self.body, r#"<text x="{x}" y="{y}" {style}{attributes}>{text}</text>"#);
    }

    /// Draws a line along the SVG path data `path`, with additional XML `attributes`.
    pub(super) fn draw_path(&mut self, path: fmt::Arguments, attributes: &str) {
        _ = writeln!(self.body, r##"<path d="{path}" fill="none" stroke="#777"{attributes}/>"##);
    }
}

impl Display for Svg {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, height) = (self.width + 2 * MARGIN, self.height + 2 * MARGIN);
        writeln!(
            out,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"-{MARGIN} -{MARGIN} {width} {height}\" font-size=\"13\" fill=\"currentColor\" \
             font-family=\"Menlo, Consolas, 'DejaVu Sans Mono', monospace\">\n{}</svg>",
            self.body
        )
    }
}
