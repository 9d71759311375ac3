//! The paper's Figure 1 and reliability diagrams, as SVG.

use itertools::Itertools;

use super::experiment::{SenseEvaluation, TaskResult, compute_mean};
use crate::ml::{BetaPrior, softmax};

const PLOT_SIZE: f64 = 240.0;
const MARGIN: f64 = 50.0;
const PANEL_SIZE: f64 = PLOT_SIZE + 2.0 * MARGIN;
const PANELS_PER_ROW: usize = 3;

/// Draws, for each evidence type, a histogram of its rules' reliabilities under the fitted density.
pub fn draw_priors(task: &TaskResult) -> String {
    const BIN_COUNT: usize = 20;
    let panels = task.priors.iter().map(|fitted| {
        let mut heights = vec![0.0; BIN_COUNT];
        for &value in &fitted.sample {
            heights[compute_bin_index(value, BIN_COUNT)] +=
                BIN_COUNT as f64 / fitted.sample.len() as f64;
        }
        let BetaPrior { a, b } = fitted.prior;
        Panel {
            title: format!("{}: {}, Beta({a:.2}, {b:.2})", task.task, fitted.evidence),
            axes: [format!("reliability ({} rules)", fitted.sample.len()), "density".to_owned()],
            y_max: (1.2 * heights.iter().copied().fold(1.0, f64::max)).ceil(),
            bars: heights.into_iter().map(|height| (height, String::new())).collect(),
            line: sample_density(fitted.prior),
        }
    });
    draw_panels(panels.collect())
}

/// Draws, for each evaluation, actual against stated accuracy, with the number of decisions in each
/// bin.
pub fn draw_reliability_diagram(evaluations: &[SenseEvaluation]) -> String {
    const BIN_COUNT: usize = 10;
    let panels = evaluations.iter().map(|evaluation| {
        let outcomes = evaluation.tasks.iter().flat_map(|task| &task.outcomes);
        let bins =
            outcomes.into_group_map_by(|outcome| compute_bin_index(outcome.probability, BIN_COUNT));
        let create_bar = |index| match bins.get(&index) {
            Some(bin) => (
                compute_mean(bin.iter().map(|outcome| f64::from(outcome.is_correct))),
                bin.len().to_string(),
            ),
            None => (0.0, String::new()),
        };
        Panel {
            title: evaluation.estimator.to_owned(),
            axes: ["probability of the decision".to_owned(), "share that is right".to_owned()],
            y_max: 1.0,
            bars: (0..BIN_COUNT).map(create_bar).collect(),
            line: vec![(0.0, 0.0), (1.0, 1.0)],
        }
    });
    draw_panels(panels.collect())
}

fn compute_bin_index(value: f64, bin_count: usize) -> usize {
    ((value * bin_count as f64) as usize).min(bin_count - 1)
}

/// Returns points of the Beta density. Normalising by their sum avoids the Beta function.
fn sample_density(BetaPrior { a, b }: BetaPrior) -> Vec<(f64, f64)> {
    const POINT_COUNT: u32 = 200;
    let x_values = (0..POINT_COUNT).map(|step| (f64::from(step) + 0.5) / f64::from(POINT_COUNT));
    let compute_log_density = |x: f64| ((a - 1.0) * x.ln() + (b - 1.0) * (1.0 - x).ln()) as f32;
    let mut probabilities = x_values.clone().map(compute_log_density).collect_vec();
    softmax(&mut probabilities);
    x_values
        .zip(probabilities)
        .map(|(x, fraction)| (x, f64::from(fraction) * f64::from(POINT_COUNT)))
        .collect()
}

/// Labelled bars of equal width and a line, over 0..1 by 0..`y_max`.
struct Panel {
    title: String,
    axes: [String; 2],
    y_max: f64,
    bars: Vec<(f64, String)>,
    line: Vec<(f64, f64)>,
}

impl Panel {
    fn draw(&self) -> String {
        let y = |value: f64| PLOT_SIZE * (1.0 - (value / self.y_max).min(1.0));
        let draw_label = |x: f64, y: f64, attributes: &str, text: &str| {
            let text = html_escape::encode_text(text);
            format!("<text x=\"{x:.1}\" y=\"{y:.1}\"{attributes}>{text}</text>\n")
        };
        let width = PLOT_SIZE / self.bars.len() as f64;
        let mut svg = String::new();
        for (index, (value, note)) in self.bars.iter().enumerate() {
            let (left, top) = (index as f64 * width, y(*value));
            svg += &format!(
                "<rect x=\"{left:.1}\" y=\"{top:.1}\" width=\"{width:.1}\" height=\"{:.1}\" \
                 fill=\"#9ecae1\" stroke=\"white\"/>\n",
                PLOT_SIZE - top
            );
            if !note.is_empty() {
                svg += &draw_label(left + width / 2.0, PLOT_SIZE - 4.0, " font-size=\"8\"", note);
            }
        }
        let points =
            self.line.iter().map(|&(x, value)| format!("{:.1},{:.1}", x * PLOT_SIZE, y(value)));
        svg += &format!(
            "<polyline points=\"{}\" fill=\"none\" stroke=\"#b2182b\" stroke-width=\"1.5\"/>\n\
             <rect width=\"{PLOT_SIZE}\" height=\"{PLOT_SIZE}\" fill=\"none\" stroke=\"black\"/>\n",
            points.format(" ")
        );
        for fraction in (0..=5).map(|tick| f64::from(tick) / 5.0) {
            let value = fraction * self.y_max;
            svg +=
                &draw_label(fraction * PLOT_SIZE, PLOT_SIZE + 15.0, "", &format!("{fraction:.1}"));
            svg +=
                &draw_label(-5.0, y(value) + 4.0, " text-anchor=\"end\"", &format!("{value:.1}"));
        }
        svg += &draw_label(PLOT_SIZE / 2.0, -12.0, " font-weight=\"bold\"", &self.title);
        svg += &draw_label(PLOT_SIZE / 2.0, PLOT_SIZE + 34.0, "", &self.axes[0]);
        svg + &draw_label(-PLOT_SIZE / 2.0, -36.0, " transform=\"rotate(-90)\"", &self.axes[1])
    }
}

fn draw_panels(panels: Vec<Panel>) -> String {
    let width = PANEL_SIZE * panels.len().min(PANELS_PER_ROW) as f64;
    let height = PANEL_SIZE * panels.len().div_ceil(PANELS_PER_ROW) as f64;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" font-size=\"12\" \
         text-anchor=\"middle\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
    );
    for (index, panel) in panels.iter().enumerate() {
        let [x, y] = [index % PANELS_PER_ROW, index / PANELS_PER_ROW]
            .map(|grid_index| MARGIN + PANEL_SIZE * grid_index as f64);
        svg += &format!("<g transform=\"translate({x} {y})\">\n{}</g>\n", panel.draw());
    }
    svg + "</svg>\n"
}
