//! The steps of the search that a chart model guides: tagging, and the choice of lexical items.

use rustc_hash::FxHashSet;

use super::options::Options;
use super::parse_error::ParseError;
use super::parser::Pass;
use super::worker::Worker;
use crate::engine::chart::{ChartCosts, LexicalItem, LexicalItems};
use crate::engine::grammar::RuleId;
use crate::engine::lexical::Lattice;
use crate::model::chart_model::{ChartInput, ChartScores};
use crate::model::encoder::{Encoder, TokenVectors};

impl Worker {
    /// Returns `None` if the model has no chart model. The vectors keep the encoder's cache alive.
    fn compute_chart_scores(
        &self,
        lattice: &Lattice,
    ) -> Result<Option<(ChartScores, Vec<TokenVectors>)>, ParseError> {
        let ranker = self.parser.ranker();
        let Some(model) = ranker.chart_model() else { return Ok(None) };
        let mut input = ChartInput::new(self.parser.grammar(), self.parser.lexical(), lattice);
        let encode = |encoder: &Encoder| encoder.encode_batch(&[input.list_token_texts()]);
        let vectors = ranker.encoder().map(encode).transpose()?.unwrap_or_default();
        input.vectors = vectors.concat();
        Ok(Some((ChartScores::new(model, &input), vectors)))
    }

    /// Returns `None` if the model has no chart model. Unless `keeps_tags`, the unknown words of
    /// `lattice` first get the parts of speech that it predicts. Tags from the input are kept.
    pub(super) fn tag_and_score(
        &mut self,
        lattice: &mut Lattice,
        options: &Options,
        keeps_tags: bool,
    ) -> Result<Option<ChartScores>, ParseError> {
        let Some((scores, _vectors)) = self.compute_chart_scores(lattice)? else { return Ok(None) };
        if keeps_tags || scores.predicted_tags.is_empty() {
            return Ok(Some(scores));
        }
        let has_input_tag = |offset| {
            let token = lattice.find_input_token(offset).map(|index| &lattice.input_tokens[index]);
            options.form.to_input("").is_yy() && token.is_some_and(|token| !token.tags.is_empty())
        };
        let tags: Vec<_> = (scores.predicted_tags.iter())
            .map(|(index, tag)| (lattice.tokens[*index].from, tag.clone()))
            .filter(|&(offset, _)| !has_input_tag(offset))
            .collect();
        let is_changed = self.retag_lattice(lattice, &tags)?;
        if !is_changed {
            return Ok(Some(scores));
        }
        Ok(self.compute_chart_scores(lattice)?.map(|(scores, _)| scores))
    }

    /// Builds the items whose supertags cost at most `max_cost`.
    pub(super) fn build_probable_items(
        &mut self,
        lattice: &Lattice,
        pass: &Pass,
        scores: &ChartScores,
        max_cost: f32,
    ) -> Result<LexicalItems, ParseError> {
        let is_probable = |word, rules: &[RuleId]| scores.has_supertag(word, rules, max_cost);
        let mut items =
            self.chart().build_selected_items(lattice, pass.excluded_rules, &is_probable)?;
        // An improbable word can still block a probable one in the same span by a lexical filter.
        let (parser, chart) = (self.parser.clone(), self.chart());
        let filtered_spans: FxHashSet<_> = (items.complete.iter())
            .filter(|item| parser.lexical().has_contextual_filter(chart.get_sign(item.sign)))
            .map(|item| (item.start, item.end))
            .collect();
        if !filtered_spans.is_empty() {
            let is_selected = |index: u32, rules: &[RuleId]| {
                let word = &lattice.words[index as usize];
                filtered_spans.contains(&(word.start, word.end)) || is_probable(index, rules)
            };
            items = chart.build_selected_items(lattice, pass.excluded_rules, &is_selected)?;
        }
        self.filter_lexical_items(lattice, &mut items)?;
        let is_in_beam = |item: &&LexicalItem| {
            scores.get_supertag_cost(item.word, &items.list_rules(item)) <= max_cost
        };
        items.complete = items.complete.iter().filter(is_in_beam).copied().collect();
        Ok(items)
    }
}
