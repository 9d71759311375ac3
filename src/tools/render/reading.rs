//! Renders a reading as a caption, a tree and an argument graph.

use super::figure::Figure;
use super::graph::ArgumentGraph;
use super::latex::format_latex_page;
use super::svg::Svg;
use super::text::sanitize_text;
use crate::pipeline::{Analysis, Reading};

impl Analysis {
    /// Returns the sentence, followed by its reading count or the reason why it has no reading.
    pub fn format_caption(&self) -> String {
        let count = self.count.as_ref().map(|count| match count.to_string().as_str() {
            "1" => "1 reading".to_owned(),
            count => format!("{count} readings"),
        });
        let sentence = sanitize_text(&itertools::join(self.input.split_whitespace(), " "));
        match self.problem().or(count) {
            Some(remark) => format!("{sentence}  [{}]", sanitize_text(&remark)),
            None => sentence,
        }
    }
}

impl Reading<'_> {
    fn format_caption(self) -> String {
        let mut caption = format!("Reading {}", self.rank() + 1);
        match self.probability() {
            Some(probability) if probability < 0.001 => {
                caption += &format!(", probability {probability:.1e}")
            }
            Some(probability) => caption += &format!(", probability {probability:.3}"),
            None => {}
        }
        if let repairs @ [_, ..] = &self.repairs()[..] {
            caption += &format!(", repaired by {}", repairs.join(" and "));
        }
        caption
    }

    fn render_figures<T>(self, render: impl Fn(&dyn Figure) -> T) -> Vec<T> {
        let (structure, tokens) = (self.arguments(), &self.analysis().tokens);
        let graph =
            structure.as_ref().map(|structure| render(&ArgumentGraph { structure, tokens }));
        std::iter::once(render(&self.tree())).chain(graph).collect()
    }
}

impl Figure for Reading<'_> {
    fn to_text(&self) -> String {
        format!(
            "{}\n\n{}",
            self.format_caption(),
            self.render_figures(|figure| figure.to_text()).join("\n")
        )
    }

    fn to_svg(&self) -> Svg {
        let caption = Svg::from_caption(&self.format_caption());
        Svg::stack_vertically(
            std::iter::once(caption).chain(self.render_figures(|figure| figure.to_svg())),
        )
    }

    /// Returns a complete page.
    fn to_latex(&self) -> String {
        let caption =
            format!("{} \u{2013} {}", self.analysis().format_caption(), self.format_caption());
        format_latex_page(&caption, &self.render_figures(|figure| figure.to_latex()))
    }
}
