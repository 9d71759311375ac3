//! A parallel map over sentences, which gives them to the model's encoder in batches.

use std::num::NonZeroUsize;

use itertools::Itertools;

use super::options::{Form, Limits};
use super::parallel::parallel_map_ordered;
use super::parser::Parser;
use crate::error::Result;
use crate::files;
use crate::model::encoder::{ENCODER_BATCH_SIZE, Encoder, TokenVectors};

/// Returns the sentence of an input, if it has one.
pub type SentenceReader<'a, I> = dyn Fn(&I) -> Option<(String, Form)> + Sync + 'a;

impl Parser {
    /// Like [`parallel_map_ordered`], for a `map` that parses the sentences of `inputs`.
    ///
    /// A batch has only the inputs that `size_hint` promises, so no result waits for later input.
    pub(crate) fn map_sentences<I, S, T: Send>(
        &self,
        jobs: NonZeroUsize,
        (mut inputs, read_sentence): (impl Iterator<Item = I> + Send, &SentenceReader<I>),
        create_state: impl Fn() -> S + Sync,
        map: impl Fn(&mut S, I) -> T + Sync,
        mut sink: impl FnMut(T) -> Result<()> + Send,
    ) -> Result<()> {
        let Some(encoder) = self.ranker().encoder() else {
            return parallel_map_ordered(jobs, inputs, create_state, map, sink);
        };
        let batches = std::iter::from_fn(move || {
            let first = inputs.next()?;
            let count = (inputs.size_hint().0 / jobs).min(ENCODER_BATCH_SIZE - 1);
            Some(std::iter::once(first).chain(inputs.by_ref().take(count)).collect_vec())
        });
        let map_batch = |state: &mut S, batch: Vec<I>| {
            let _vectors =
                self.encode_sentences(encoder, batch.iter().filter_map(read_sentence).collect());
            batch.into_iter().map(|input| map(state, input)).collect_vec()
        };
        parallel_map_ordered(jobs, batches, create_state, map_batch, |results| {
            results.into_iter().try_for_each(&mut sink)
        })
    }

    /// Errors are ignored, because parsing the sentence meets and reports them again.
    fn encode_sentences(
        &self,
        encoder: &Encoder,
        sentences: Vec<(String, Form)>,
    ) -> Vec<TokenVectors> {
        let mut worker = self.create_worker();
        let build_lattice = |(text, form): (String, Form)| {
            worker.build_lattice(form.to_input(&files::normalize(&text)), &Limits::default()).ok()
        };
        let lattices = sentences.into_iter().filter_map(build_lattice).collect_vec();
        let batch = lattices
            .iter()
            .map(|lattice| lattice.tokens.iter().map(|token| &*token.text).collect());
        encoder.encode_batch(&batch.collect_vec()).unwrap_or_default()
    }
}
