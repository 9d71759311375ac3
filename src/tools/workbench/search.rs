//! The route that searches the corpus.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::context::{ListPage, RequestContext};
use crate::formats::tsdb;
use crate::{Error, Options, Result, SearchOptions, SearchQuery};

#[derive(Deserialize)]
pub(super) struct SearchRequest {
    query: String,
    #[serde(default)]
    group_by: Vec<String>,
    #[serde(default)]
    once: bool,
    #[serde(default)]
    offset: usize,
    #[serde(default)]
    group_offset: usize,
}

/// Responds with the totals, a page of groups and a page of matches.
pub(super) fn search_corpus(context: &RequestContext, request: SearchRequest) -> Result<Value> {
    let (parser, data) = (&context.grammar.parser, &context.data);
    let mut corpus = data.corpus.clone();
    if corpus.is_empty() {
        if !tsdb::is_profile(data.treebank.directory()) {
            return Err(Error::new(
                "there is nothing to search; start `headward serve` with --corpus",
            ));
        }
        corpus.push(data.treebank.directory().to_owned());
    }
    let query = SearchQuery::new(parser, &request.query)?.count_once(request.once);
    let query = request.group_by.iter().try_fold(query, |query, path| query.group_by(path))?;
    let parsing = Options { limits: context.limits.clone(), ..Options::default() };
    let options = SearchOptions { parsing, encoding: data.encoding, ..SearchOptions::default() };
    let mut sentences = Vec::new();
    let mut summary = parser.search(&query, &corpus, &options, |sentence| {
        sentences.push(sentence);
        Ok(())
    })?;
    summary.warnings.extend(query.warnings());
    let groups = std::mem::take(&mut summary.groups);
    let matches = sentences
        .iter()
        .flat_map(|sentence| sentence.matches.iter().map(move |found| (sentence, found)));
    Ok(json!({
        "corpus": corpus.iter().map(|path| path.display()).join(", "),
        "names": query.names().collect_vec(),
        "paths": query.group_paths().collect_vec(),
        "summary": summary,
        "groups": ListPage::new(groups, request.group_offset, |group| group),
        "matches": ListPage::new(matches.collect_vec(), request.offset, |(sentence, found)| json!({
            "number": sentence.number.to_string(),
            "name": found.name,
            "count": found.count,
            "parts": found.split_sentence(&sentence.input),
        })),
    }))
}
