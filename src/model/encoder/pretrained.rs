//! Loads a pretrained encoder, and turns the vectors of its word pieces into those of tokens.

use std::fmt::Display;

use itertools::Itertools;
use tokenizers::{EncodeOptions, Tokenizer};
use xxhash_rust::xxh3::Xxh3Default;

use super::hub::{DIRECTORY_VARIABLE, EncoderLocation, FILE_NAMES, locate_encoder};
use super::identity::{EncoderIdentity, VECTOR_STEP};
use super::transformer::{Transformer, TransformerConfig};
use super::windows::{Window, list_windows};
use crate::error::{Error, Result};
use crate::files::SharedBytes;
use crate::formats::corpus::normalize_spelling;
use crate::ml::neural::add_scaled;

/// Later pieces of a token, such as a URL, are not read.
const MAX_PIECES_PER_TOKEN: usize = 12;
/// A larger batch is run in parts, which bounds its memory.
const MAX_BATCH_PIECES: usize = 768;

pub struct PretrainedEncoder {
    tokenizer: Tokenizer,
    transformer: Transformer,
    /// The pieces before and after each sequence.
    delimiters: [u32; 2],
    vector_size: usize,
}

/// A piece of one sentence.
#[derive(Clone, Copy)]
struct WordPiece {
    id: u32,
    token_index: usize,
    /// The reciprocal of its token's piece count.
    weight: f32,
}

/// Candle appends a backtrace to its messages.
fn get_first_line(cause: impl Display) -> String {
    cause.to_string().lines().next().unwrap_or_default().to_owned()
}

impl PretrainedEncoder {
    /// Returns an error if there is a `recorded` identity, and the files have another checksum.
    pub fn open(name: &str, recorded: Option<&EncoderIdentity>) -> Result<(Self, EncoderIdentity)> {
        let EncoderLocation { directory, name, revision } = locate_encoder(name, recorded)?;
        let paths = FILE_NAMES.map(|file_name| directory.join(file_name));
        let [config, tokenizer, weights] = paths.each_ref().map(|path| SharedBytes::map(path));
        let (contents, mut hasher) = ([config?, tokenizer?, weights?], Xxh3Default::new());
        contents.iter().for_each(|content| hasher.update(content));
        let checksum = format!("{:032x}", hasher.digest128());
        if let Some(recorded) = recorded.filter(|recorded| recorded.checksum != checksum) {
            let message = format!(
                "{}: this is not the encoder that the model was trained with: its checksum is \
                 {checksum}, but that of {} was {}",
                directory.display(),
                recorded.name,
                recorded.checksum
            );
            let help = format!("set {DIRECTORY_VARIABLE} to the original files, or train again");
            return Err(Error::new(message).with_help(help));
        }
        let create_error = |index: usize, cause: &dyn Display| {
            Error::new(format!("{}: {}", paths[index].display(), get_first_line(cause)))
        };
        let config: TransformerConfig =
            serde_json::from_slice(&contents[0]).map_err(|cause| create_error(0, &cause))?;
        let tokenizer =
            tokenizers::from_bytes(&contents[1][..]).map_err(|cause| create_error(1, &cause))?;
        let transformer = Transformer::load(&config, &contents[2]).map_err(|cause| {
            Error::new(format!("{}: {}", directory.display(), get_first_line(cause)))
        })?;
        let delimiters = list_piece_ids(&tokenizer, "", true)?.try_into();
        let delimiters = (delimiters.ok().filter(|_| transformer.max_length() > 2))
            .ok_or_else(|| create_error(1, &"it must add one piece at each end of a sequence"))?;
        let vector_size = config.hidden_size;
        let identity = EncoderIdentity { name, revision, checksum, vector_size };
        Ok((Self { tokenizer, transformer, delimiters, vector_size }, identity))
    }

    /// Returns the concatenated vectors of the tokens of each of `sentences`. It uses one thread.
    pub fn encode_sentences(&self, sentences: &[&[&str]]) -> Result<Vec<Vec<i8>>> {
        let pieces = sentences.iter().map(|tokens| self.split_into_pieces(tokens));
        let pieces = pieces.collect::<Result<Vec<_>>>()?;
        let mut windows = Vec::new();
        for (index, pieces) in pieces.iter().enumerate() {
            let max_length = self.transformer.max_length() - self.delimiters.len();
            windows.extend(list_windows(pieces.len(), max_length).into_iter().map(|w| (index, w)));
        }
        windows.sort_by_key(|(_, window)| window.input.len());
        let create_sums = |tokens: &&[&str]| vec![0.0; tokens.len() * self.vector_size];
        let mut sums = sentences.iter().map(create_sums).collect_vec();
        // Candle's operations run on all threads of the current pool.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().map_err(Error::new)?;
        let mut remaining = &windows[..];
        while !remaining.is_empty() {
            let mut piece_count = 0;
            let batch = remaining.iter().take_while_inclusive(|(_, window)| {
                piece_count += window.input.len();
                piece_count < MAX_BATCH_PIECES
            });
            let batch = remaining.split_off(..batch.count()).unwrap_or_default();
            pool.install(|| self.add_window_vectors(batch, &pieces, &mut sums))?;
        }
        // The cast saturates, which also clips the few dimensions that have outliers.
        let quantize = |value: f32| (value / VECTOR_STEP).round() as i8;
        Ok(sums.into_iter().map(|sums| sums.into_iter().map(quantize).collect()).collect())
    }

    /// Each token is split as if a space preceded it, so that tokenised and raw text agree.
    fn split_into_pieces(&self, tokens: &[&str]) -> Result<Vec<WordPiece>> {
        let mut pieces = Vec::new();
        for (token_index, token) in tokens.iter().enumerate() {
            let text = format!(" {}", normalize_spelling(token));
            let mut ids = list_piece_ids(&self.tokenizer, &text, false)?;
            ids.truncate(MAX_PIECES_PER_TOKEN);
            let weight = 1.0 / ids.len() as f32;
            pieces.extend(ids.into_iter().map(|id| WordPiece { id, token_index, weight }));
        }
        Ok(pieces)
    }

    /// `windows` are paired with the index of their sentence in `pieces` and `sums`.
    fn add_window_vectors(
        &self,
        windows: &[(usize, Window)],
        pieces: &[Vec<WordPiece>],
        sums: &mut [Vec<f32>],
    ) -> Result<()> {
        let list_ids = |(index, window): &(usize, Window)| {
            let ids = pieces[*index][window.input.clone()].iter().map(|piece| piece.id);
            [self.delimiters[0]].into_iter().chain(ids).chain([self.delimiters[1]]).collect_vec()
        };
        let rows = self.transformer.forward(&windows.iter().map(list_ids).collect_vec());
        let rows = rows.map_err(|cause| {
            Error::new(format!("the encoder failed: {}", get_first_line(cause)))
        })?;
        let mut first_row = 0;
        for (index, Window { input, output }) in windows {
            let output_rows = &rows[first_row + 1 + output.start - input.start..];
            for (piece, row) in pieces[*index][output.clone()].iter().zip(output_rows) {
                let sum = &mut sums[*index][piece.token_index * self.vector_size..];
                add_scaled(&mut sum[..self.vector_size], piece.weight, row);
            }
            first_row += input.len() + self.delimiters.len();
        }
        Ok(())
    }
}

fn list_piece_ids(tokenizer: &Tokenizer, text: &str, adds_delimiters: bool) -> Result<Vec<u32>> {
    let options = EncodeOptions::default().with_add_special_tokens(adds_delimiters);
    let options = options.with_encode_special_tokens(true).without_padding().without_truncation();
    let encodings = tokenizer.encode(text, &options).wait().map_err(Error::new)?;
    Ok(encodings.iter().flat_map(|encoding| encoding.ids()).copied().collect())
}
