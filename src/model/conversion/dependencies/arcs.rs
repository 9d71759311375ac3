//! The arcs that one step adds between the heads of its daughters.

use crate::error::{Result, Source};
use crate::model::conversion::case_table::CaseAction;
use crate::model::conversion::flags::FlagInventory;
use crate::model::conversion::notation::parse_daughter_index;

/// The tokens of a phrase to which later arcs can attach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttachmentSites {
    pub head: usize,
    /// The token that lacks a dependent which a filler will supply.
    pub gap: Option<usize>,
}

impl AttachmentSites {
    pub fn from_token(head: usize) -> Self {
        Self { head, gap: None }
    }
}

/// An action such as `obj/obl(2.gap,1)`, which lists labels, a head and a dependent, or `gap(1)`,
/// which opens a gap.
#[derive(Debug)]
pub struct ArcTemplate {
    arcs: Vec<DaughterArc>,
    gap_daughter: Option<usize>,
}

/// An arc between daughters.
#[derive(Debug)]
struct DaughterArc {
    labels: String,
    /// `None` for the sentence root, which is written 0.
    head: Option<usize>,
    fills_gap: bool,
    dependent: usize,
}

/// An arc between tokens.
pub struct TokenArc<'a> {
    /// The label, followed by other labels that the analysis permits, separated by slashes.
    pub labels: &'a str,
    pub head: Option<usize>,
    pub dependent: usize,
    pub fills_gap: bool,
}

impl<'a> TokenArc<'a> {
    pub fn label(&self) -> &'a str {
        self.labels.split('/').next().unwrap_or_default()
    }
}

impl DaughterArc {
    fn parse(labels: &str, head: &str, dependent: &str) -> Option<Self> {
        let head_number = head.trim_end_matches(".gap");
        Some(Self {
            labels: labels.into(),
            head: if head == "0" { None } else { Some(parse_daughter_index(head_number)?) },
            fills_gap: head_number != head,
            dependent: parse_daughter_index(dependent)?,
        })
    }
}

impl CaseAction for ArcTemplate {
    fn parse(source: &Source, _: &FlagInventory, text: &str) -> Result<Self> {
        let mut template = Self { arcs: Vec::new(), gap_daughter: None };
        for word in text.split_whitespace() {
            let syntax_error =
                || source.error_in(word, "expected `label(head,dependent)` or `gap(1)`");
            let (labels, arguments) = word
                .strip_suffix(')')
                .and_then(|word| word.split_once('('))
                .ok_or_else(syntax_error)?;
            match arguments.split_once(',') {
                Some((head, dependent)) => {
                    let arc =
                        DaughterArc::parse(labels, head, dependent).ok_or_else(syntax_error)?;
                    template.arcs.push(arc);
                }
                None if labels == "gap" => {
                    template.gap_daughter =
                        Some(parse_daughter_index(arguments).ok_or_else(syntax_error)?);
                }
                None => return Err(syntax_error()),
            }
        }
        Ok(template)
    }

    /// The arcs must connect all daughters into one tree.
    fn is_valid_for(&self, arity: usize) -> bool {
        let find_incoming_arc = |daughter| self.arcs.iter().find(|arc| arc.dependent == daughter);
        let find_root = |daughter| {
            let path = std::iter::successors(Some(daughter), |&node| find_incoming_arc(node)?.head);
            let (depth, root) = path.take(arity + 1).enumerate().last()?;
            (depth < arity).then_some(root)
        };
        let root = find_root(0);
        root.is_some_and(|root| root < arity)
            && (0..arity).all(|daughter| find_root(daughter) == root)
            && (0..arity).filter_map(find_incoming_arc).count() == self.arcs.len()
            && self.gap_daughter.is_none_or(|daughter| daughter < arity)
    }
}

impl ArcTemplate {
    /// The template of a step that no case matches: unlabelled arcs from the first daughter.
    pub const DEFAULT: &Self = &Self { arcs: Vec::new(), gap_daughter: None };

    pub fn instantiate_arcs<'a>(
        &'a self,
        daughters: &[AttachmentSites],
    ) -> impl Iterator<Item = TokenArc<'a>> {
        let declared_arcs = self.arcs.iter().map(|arc| TokenArc {
            labels: &arc.labels,
            head: arc.head.map(|head| match daughters[head].gap {
                Some(gap) if arc.fills_gap => gap,
                _ => daughters[head].head,
            }),
            dependent: daughters[arc.dependent].head,
            fills_gap: arc.fills_gap,
        });
        let default_arcs =
            daughters[1..].iter().filter(|_| self.arcs.is_empty()).map(|daughter| TokenArc {
                labels: "",
                head: Some(daughters[0].head),
                dependent: daughter.head,
                fills_gap: false,
            });
        declared_arcs.chain(default_arcs)
    }

    pub fn compute_mother_sites(&self, daughters: &[AttachmentSites]) -> AttachmentSites {
        let is_dependent = |daughter| self.arcs.iter().any(|arc| arc.dependent == daughter);
        let head_daughter =
            (0..daughters.len()).find(|&daughter| !is_dependent(daughter)).unwrap_or(0);
        let fills_gap = self.arcs.iter().any(|arc| arc.fills_gap);
        let inherited_gap =
            if fills_gap { None } else { daughters.iter().find_map(|daughter| daughter.gap) };
        let new_gap = self.gap_daughter.map(|daughter| daughters[daughter].head);
        AttachmentSites { head: daughters[head_daughter].head, gap: new_gap.or(inherited_gap) }
    }
}
