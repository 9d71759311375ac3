//! Trees, attribute-value matrices and argument graphs as terminal text, SVG and LaTeX.

mod avm;
mod avm_figure;
mod dmrs;
mod feature_node;
mod figure;
mod graph;
mod latex;
mod reading;
mod svg;
mod text;
mod tree;

pub(crate) use avm::get_null_type;
pub use avm::{Avm, AvmContent, AvmDetail};
pub use dmrs::convert_dmrs_to_graph;
pub use figure::Figure;
pub use graph::ArgumentGraph;
pub use latex::{LATEX_FOOTER, LATEX_HEADER, format_latex_page};
pub use svg::Svg;
pub use text::sanitize_text;
