//! The routes that draw a reading: its tree, its graph and the feature structures of its nodes.

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::context::{RequestContext, SentenceQuery};
use super::readings::get_reading;
use crate::engine::forest::{Derivation, EdgeLabel};
use crate::formats::tsdb::UdfNode;
use crate::tools::diagnose::DefinitionKind;
use crate::tools::render::{
    Avm, AvmDetail, LATEX_FOOTER, LATEX_HEADER, convert_dmrs_to_graph, format_latex_page,
};
use crate::{ArgumentGraph, Dmrs, Error, Figure, Mrs, Reading, Result, Tree};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum TreeView {
    /// Treebank brackets if the grammar declares them, and otherwise its node labels.
    Labels,
    Rules,
}

#[derive(Deserialize)]
pub(super) struct ReadingRequest {
    #[serde(flatten)]
    query: SentenceQuery,
    /// `None` is the stored gold of the query's item, which the grammar need not give.
    rank: Option<usize>,
    view: TreeView,
}

fn convert_udf_node(node: &UdfNode) -> Tree {
    match node.terminals.first() {
        Some(terminal) => Tree::leaf(&node.entity, &terminal.form),
        None => Tree::phrase(&node.entity, node.daughters.iter().map(convert_udf_node).collect()),
    }
}

/// Iterates over the word and rule nodes of `reading`, in the order of its sign's parts.
fn list_parts(reading: Reading<'_>) -> impl Iterator<Item = &Derivation> {
    reading
        .derivation()
        .preorder()
        .filter(|tree| !matches!(tree.label, EdgeLabel::Glue | EdgeLabel::Gap))
}

/// For each node of a tree that is drawn from the derivation, the index of its part.
fn map_nodes_to_parts(reading: Reading) -> Vec<Option<usize>> {
    let top = reading.derivation();
    let nodes =
        top.preorder().filter(|&tree| tree.label != EdgeLabel::Glue || std::ptr::eq(tree, &**top));
    nodes.map(|node| list_parts(reading).position(|part| std::ptr::eq(part, node))).collect()
}

/// For each bracket, the topmost of the narrowest parts that cover its words.
fn map_brackets_to_parts(reading: Reading, brackets: &Tree) -> Vec<Option<usize>> {
    let mut start = 0;
    let find_covering_part = |node: &Tree| {
        let end = start + node.tagged_words().count() as u32;
        let covering = list_parts(reading)
            .enumerate()
            .filter(|(_, part)| part.start <= start && end <= part.end);
        let narrowest =
            covering.min_by_key(|(_, part)| part.end - part.start).map(|(index, _)| index);
        start += u32::from(node.word.is_some());
        narrowest
    };
    brackets.nodes().map(find_covering_part).collect()
}

/// Returns `figure` as an image and as a LaTeX document.
fn export_figure(figure: &impl Figure, caption: &str) -> Value {
    let page = format_latex_page(caption, &[figure.to_latex()]);
    json!({ "svg": figure.to_svg().to_string(), "latex": format!("{LATEX_HEADER}{page}{LATEX_FOOTER}") })
}

/// The `keys` identify the nodes across the readings of a sentence.
fn describe_tree(tree: &Tree, parts: &[Option<usize>], caption: &str) -> Value {
    let mut start = 0;
    let keys = tree.nodes().map(|node| {
        // A leaf may have several words.
        let width: usize = node.tagged_words().map(|(word, _)| word.replace(' ', "").len()).sum();
        let key = format!("{} {start} {width}", node.label);
        start += if node.word.is_some() { width } else { 0 };
        key
    });
    let mut description = export_figure(tree, caption);
    description["keys"] = json!(keys.collect_vec());
    description["parts"] = json!(parts);
    description
}

/// The `keys` and `link_keys` identify the predicates and their roles across the readings of a
/// sentence. `get_position` returns the position of the predicate with an index.
fn describe_graph(
    graph: ArgumentGraph,
    caption: &str,
    get_position: impl Fn(usize) -> Option<usize>,
) -> Value {
    let predicates = &graph.structure.predicates;
    let format_key = |index: usize| format!("{} {:?}", predicates[index].name, get_position(index));
    let link_keys = predicates.iter().enumerate().flat_map(|(head, predicate)| {
        let arguments = predicate.arguments.iter();
        arguments
            .map(move |(role, index)| format!("{} {role} {}", format_key(head), format_key(*index)))
    });
    let mut description = export_figure(&graph, caption);
    description["keys"] = json!((0..predicates.len()).map(format_key).collect_vec());
    description["link_keys"] = json!(link_keys.collect_vec());
    description
}

fn describe_dmrs(mrs: &Mrs, sentence: &str) -> Value {
    let dmrs = Dmrs::from(mrs);
    let (structure, tokens) = &convert_dmrs_to_graph(&dmrs, sentence);
    let get_position = |index: usize| Some(dmrs.nodes[index].span.as_ref()?.start);
    describe_graph(ArgumentGraph { structure, tokens }, sentence, get_position)
}

pub(super) fn render_reading(
    context: &RequestContext,
    ReadingRequest { query, rank, view }: ReadingRequest,
) -> Result<Value> {
    let sentence = &query.key.sentence;
    let (tree, graph, mrs) = match rank {
        None => {
            let gold = query.load_gold(context)?;
            let (result, udf) = gold.ok_or_else(|| Error::new("the item has no gold"))?;
            let mrs = result.mrs.parse::<Mrs>().ok();
            let mrs = mrs.filter(|_| context.grammar.parser.semantics().has_mrs());
            (describe_tree(&convert_udf_node(&udf.top), &[], sentence), None, mrs)
        }
        Some(rank) => {
            let analysis = query.list_readings(context)?;
            let reading = get_reading(&analysis, rank)?;
            let (parts, tree) = match (view, reading.brackets()) {
                (TreeView::Labels, Some(brackets)) => {
                    (map_brackets_to_parts(reading, &brackets), brackets)
                }
                (TreeView::Labels, None) => (map_nodes_to_parts(reading), reading.labelled_tree()),
                (TreeView::Rules, _) => {
                    (map_nodes_to_parts(reading), convert_udf_node(&reading.udf().top))
                }
            };
            let (mrs, arguments) = reading.extract_semantics();
            let graph = arguments.as_ref().filter(|_| mrs.is_none()).map(|structure| {
                let graph = ArgumentGraph { structure, tokens: &analysis.tokens };
                describe_graph(graph, sentence, |index| structure.predicates[index].token)
            });
            (describe_tree(&tree, &parts, sentence), graph, mrs)
        }
    };
    Ok(json!({
        "tree": tree,
        "graph": graph.or_else(|| Some(describe_dmrs(mrs.as_ref()?, sentence))),
        "mrs": mrs.map(|mrs| format!("{mrs:#}")),
    }))
}

/// How a route that responds with a feature structure presents it.
#[derive(Clone, Copy, Deserialize)]
pub(super) struct MatrixOptions {
    #[serde(default)]
    pub detail: AvmDetail,
    /// Whether to respond with an image and a LaTeX document.
    #[serde(default)]
    export: bool,
}

impl MatrixOptions {
    pub fn describe_matrix(self, matrix: &Avm, caption: &str) -> Value {
        if self.export { export_figure(matrix, caption) } else { json!(matrix) }
    }
}

#[derive(Deserialize)]
pub(super) struct StructureRequest {
    #[serde(flatten)]
    query: SentenceQuery,
    rank: usize,
    part: usize,
    /// The grammar revision in which `rank` and `part` were chosen.
    revision: String,
    #[serde(flatten)]
    options: MatrixOptions,
}

pub(super) fn get_structure(
    context: &RequestContext,
    StructureRequest { query, rank, part, revision, options }: StructureRequest,
) -> Result<Value> {
    if revision != context.revision {
        return Err(Error::new("the grammar has changed; click the node again"));
    }
    let analysis = query.list_readings(context)?;
    let response = get_reading(&analysis, rank)?.with_sign(|sign| {
        let part = sign.parts().get(part)?;
        let (kind, name) = DefinitionKind::identify_step(sign.grammar, part.derivation.label)?;
        let words =
            analysis.lattice.join_original_texts(part.derivation.start..part.derivation.end);
        let matrix = Avm::new(sign.grammar, part.node, sign.strings, options.detail);
        let matrix = options.describe_matrix(&matrix, &words);
        Some(json!({ "kind": kind, "name": name, "words": words, "matrix": matrix }))
    });
    response.flatten().ok_or_else(|| Error::new("there is no such node"))
}
