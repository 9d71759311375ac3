//! Reads another parser's output, and pairs it with the gold sentences.

use std::path::Path;

use super::alignment::ConlluDocument;
use super::{Coverage, Prediction, Scorer, SentenceOutcome, SentenceScore};
use crate::error::{Error, Result, Source};
use crate::files::{self, Encoding};
use crate::formats::corpus::{CorpusFormat, GoldSentence, Tree, conllu, list_data_files, penn};

/// Scores a file or directory of Penn trees or CoNLL-U. It has one analysis for each gold sentence,
/// or else dependencies for the same text.
pub fn score_file(
    scorer: &Scorer,
    path: &Path,
    encoding: &'static Encoding,
    gold: &[GoldSentence],
    warnings: &mut Vec<Error>,
) -> Result<Vec<SentenceOutcome>> {
    let (mut analyses, mut sentences) = (Vec::new(), Vec::new());
    for file in list_data_files(path)? {
        let source = files::read_text(&file, encoding)?;
        if CorpusFormat::detect(&source.text) == Some(CorpusFormat::Conllu) {
            for (_, sentence) in conllu::read_sentences(&source)? {
                analyses.push(Prediction::from_dependencies(sentence.clone()));
                sentences.push(sentence);
            }
        } else {
            analyses.extend(read_trees(&source, gold.len(), warnings)?);
        }
    }
    let mut help = "write (()) or a blank line for a sentence without a parse".to_owned();
    let gold_sentences: Option<Vec<_>> =
        gold.iter().map(|gold| gold.dependencies.as_ref()).collect();
    if let Some(gold_sentences) = gold_sentences.filter(|_| sentences.len() == analyses.len())
        && !gold_sentences
            .iter()
            .map(|gold| gold.forms())
            .eq(sentences.iter().map(|sentence| sentence.forms()))
    {
        let documents = [ConlluDocument::new(gold_sentences), ConlluDocument::new(&sentences)];
        match documents[0].find_difference(&documents[1]) {
            None => return Ok(score_aligned(&documents[0], &documents[1])),
            Some(index) => {
                let location = gold.get(index).map_or("the start", |gold| &gold.location);
                help = format!("they cannot be aligned, because their text differs at {location}");
            }
        }
    }
    if analyses.len() != gold.len() {
        let (name, count, expected) = (path.display(), analyses.len(), gold.len());
        let error = Error::new(format!("{name}: {count} analyses for {expected} gold sentences"));
        return Err(error.with_help(help));
    }
    let is_comparable = |(gold, analysis): (&GoldSentence, &Prediction)| {
        gold.tree.is_some() && analysis.tree.is_some()
            || gold.dependencies.is_some() && analysis.dependencies.is_some()
    };
    let has_any_parse = analyses.iter().any(|analysis| !analysis.tokens.is_empty());
    if has_any_parse && !gold.iter().zip(&analyses).any(is_comparable) {
        let message = "trees can be scored only against trees, and CoNLL-U against CoNLL-U";
        return Err(Error::new(format!("{}: {message}", path.display())));
    }
    Ok(score_analyses(scorer, gold, analyses, warnings))
}

fn score_aligned(gold: &ConlluDocument, predicted: &ConlluDocument) -> Vec<SentenceOutcome> {
    let create_outcome = |(sentence, scores)| {
        let analysis = Prediction::from_dependencies(sentence);
        let coverage = if analysis.tokens.is_empty() { Coverage::NoParse } else { Coverage::Full };
        let scored = SentenceScore { scores, ..SentenceScore::default() };
        SentenceOutcome { analysis, scored, coverage, ..SentenceOutcome::default() }
    };
    gold.score_document(predicted).into_iter().map(create_outcome).collect()
}

/// The file's trees or, if only its line count equals `expected`, the trees of each line:
/// that is how EVALB reads, and parsers leave a line blank or in pieces when they fail.
fn read_trees(
    source: &Source,
    expected: usize,
    warnings: &mut Vec<Error>,
) -> Result<Vec<Prediction>> {
    let is_markup = |tree: &Tree| {
        tree.tagged_words().next().is_some() && tree.without_tags(penn::MARKUP_TAGS).is_none()
    };
    let mut trees = penn::read_trees(source, warnings)?;
    trees.retain(|located| !is_markup(&located.tree));
    let strip_markup = |located: penn::LocatedTree| {
        located.tree.without_tags(penn::MARKUP_TAGS).unwrap_or_default()
    };
    let lines: Vec<&str> = source.text.split_inclusive('\n').collect();
    let is_one_per_line = trees.len() != expected
        && lines.len() >= expected
        && lines[expected..].iter().all(|line| line.trim().is_empty())
        && trees.iter().all(|located| !source.text[located.byte_range.clone()].contains('\n'));
    if !is_one_per_line {
        return Ok(trees.into_iter().map(strip_markup).map(Prediction::from_tree).collect());
    }
    let (mut trees, mut end) = (trees.into_iter().peekable(), 0);
    let line_analyses = lines[..expected].iter().map(|line| {
        end += line.len();
        let pieces = std::iter::from_fn(|| trees.next_if(|located| located.byte_range.end <= end));
        let tree = Tree::phrase("", pieces.map(strip_markup).collect());
        Prediction { has_added_root: true, ..Prediction::from_tree(tree) }
    });
    Ok(line_analyses.collect())
}

/// Scores each analysis against its gold sentence, with a warning for each that has other words.
fn score_analyses(
    scorer: &Scorer,
    gold: &[GoldSentence],
    analyses: Vec<Prediction>,
    warnings: &mut Vec<Error>,
) -> Vec<SentenceOutcome> {
    let outcomes = gold.iter().zip(analyses).map(|(gold, analysis)| {
        let scored = scorer.score_analysis(gold, &analysis);
        if scored.words_differ {
            let (expected, predicted) = (gold.input.text(), analysis.tokens.join(" "));
            let message = format!(
                "{}: the words differ: `{expected}`, but predicted `{predicted}`",
                gold.location
            );
            warnings.push(Error::new(message).into_warning());
        }
        let is_parsed = !analysis.tokens.is_empty() && !scored.words_differ;
        let coverage = if is_parsed { Coverage::Full } else { Coverage::NoParse };
        SentenceOutcome { analysis, scored, coverage, ..SentenceOutcome::default() }
    });
    outcomes.collect()
}
