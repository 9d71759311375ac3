//! The LaTeX document that contains figures, and the escaping of text.

use super::text::sanitize_text;

/// The preamble of a document in which each [`format_latex_page`] is cropped to its content.
/// pdfLaTeX has only Latin letters, so for any other it prints a warning and `?` instead of
/// failing.
pub const LATEX_HEADER: &str = r"\documentclass[multi=sheet,border=6pt]{standalone}
\usepackage{iftex}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \makeatletter
  \def\UTFviii@undefined@err#1{\@latex@warning{Use LuaLaTeX and a font that has \string#1}?}
  \makeatother
\else
  \usepackage{fontspec} % For other scripts, add \setmainfont{...}.
\fi
\usepackage[linguistics]{forest}
\usepackage{langsci-avm}
\newenvironment{sheet}{}{}
\begin{document}
";

/// Ends the document. It adds an empty page if there is none, because LaTeX would write no file.
pub const LATEX_FOOTER: &str = "\\ifdefined\\hassheet\\else\\begin{sheet}\\strut\\end{sheet}\\fi\n\
                                 \\end{document}\n";

/// Returns a page with the plain-text `caption` above `figures`.
pub fn format_latex_page(caption: &str, figures: &[String]) -> String {
    let rows = std::iter::once(escape_latex(caption)).chain(figures.iter().cloned());
    let rows: String = rows.map(|row| format!("\\hbox{{{}}}\\medskip\n", row.trim_end())).collect();
    format!("\\def\\hassheet{{}}\\begin{{sheet}}\\vbox{{\n{rows}}}\\end{{sheet}}\n")
}

/// Escapes the special characters of TeX, `forest` and `\avm`.
pub(super) fn escape_latex(text: &str) -> String {
    let mut escaped = String::new();
    for character in sanitize_text(text).chars() {
        match character {
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => escaped.extend(['\\', character]),
            '\\' | '^' | '~' | '<' | '>' | '[' | ']' | '(' | ')' | '|' | '"' | '!' | '+' | '`' => {
                escaped.push_str(&format!("\\symbol{{{}}}", u32::from(character)));
            }
            // Braces keep these from forming ligatures.
            '-' | ',' | '\'' if escaped.ends_with(character) => {
                escaped.extend(['{', '}', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}
