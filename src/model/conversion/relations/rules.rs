//! Parses `relations.txt`.

use rustc_hash::FxHashMap;

use crate::error::{Result, Source};
use crate::model::conversion::notation::{
    CaseLine, DeclarationLine, create_unknown_setting_error, parse_lines,
};
use crate::model::conversion::query::{IndexedTree, TreeQuery};

const SETTING_KEYWORDS: &str = "set, long-distance, unscored";

#[derive(Debug, Default)]
pub struct RelationRules {
    /// For each kind of phrase, the ways to find its head daughters, in order of priority.
    pub head_rules: Vec<(TreeQuery, Vec<HeadSearch>)>,
    /// For each kind of word, the ancestor to which it refers.
    pub antecedent_rules: Vec<(TreeQuery, TreeQuery)>,
    pub role_rules: Vec<RoleRule>,
    long_distance_traces: Vec<TreeQuery>,
    /// The words whose relations a treebank cannot represent.
    unscored_words: Vec<TreeQuery>,
}

/// Selections of daughters, whose results are concatenated.
type HeadSearch = Vec<(DaughterSelector, TreeQuery)>;

#[derive(Clone, Copy, Debug)]
pub enum DaughterSelector {
    First,
    Last,
    /// All matches, such as the conjuncts of a coordination.
    Every,
}

#[derive(Debug)]
pub struct RoleRule {
    pub mother: TreeQuery,
    pub head: TreeQuery,
    pub sister: TreeQuery,
    pub roles: Vec<RoleTemplate>,
}

/// An action such as `ARG1(2,1)` or `ARG1(2,1.ARG1)`.
#[derive(Debug)]
pub struct RoleTemplate {
    pub name: String,
    /// Whether the predicate is the head rather than the sister.
    pub is_head_predicate: bool,
    /// If present, the argument is the filler of this role of the other word.
    pub indirect_role: Option<String>,
}

impl RoleTemplate {
    fn parse(source: &Source, text: &str) -> Result<Self> {
        let (name, arguments) =
            text.strip_suffix(')').and_then(|text| text.split_once('(')).unwrap_or_default();
        let (order, indirect_role) = arguments
            .split_once('.')
            .map_or((arguments, None), |(order, role)| (order, Some(role)));
        if !matches!(order, "1,2" | "2,1") {
            let message = "expected `ROLE(1,2)`, `ROLE(2,1)`, `ROLE(2,1.ROLE)` or `none`";
            return Err(source.error_in(text, message));
        }
        Ok(Self {
            name: name.into(),
            is_head_predicate: order == "1,2",
            indirect_role: indirect_role.map(String::from),
        })
    }
}

impl RelationRules {
    pub fn parse(source: &Source) -> Result<Self> {
        let (mut rules, mut sets) = (Self::default(), FxHashMap::default());
        for line in parse_lines(source)? {
            let parse_query = |text: &str| TreeQuery::parse(source, &sets, text);
            match line {
                DeclarationLine::Case(case) => rules.add_case(source, &case, parse_query)?,
                DeclarationLine::Setting { keyword: "set", words } if !words.is_empty() => {
                    sets.insert(words[0], words[1..].to_vec());
                }
                DeclarationLine::Setting { keyword, words } => {
                    let queries = match keyword {
                        "long-distance" => &mut rules.long_distance_traces,
                        "unscored" => &mut rules.unscored_words,
                        _ => {
                            return Err(create_unknown_setting_error(
                                source,
                                keyword,
                                SETTING_KEYWORDS,
                            ));
                        }
                    };
                    queries.extend(words.into_iter().map(parse_query).collect::<Result<Vec<_>>>()?);
                }
            }
        }
        Ok(rules)
    }

    fn add_case(
        &mut self,
        source: &Source,
        case: &CaseLine,
        parse_query: impl Fn(&str) -> Result<TreeQuery>,
    ) -> Result<()> {
        let parse_search = |text: &&str| -> Result<HeadSearch> {
            let parse_selection =
                |words: &[&str]| match *words {
                    ["first", query] => Ok((DaughterSelector::First, parse_query(query)?)),
                    ["last", query] => Ok((DaughterSelector::Last, parse_query(query)?)),
                    ["every", query] => Ok((DaughterSelector::Every, parse_query(query)?)),
                    _ => Err(source
                        .error_in(text, "expected `first`, `last` or `every`, and a condition")),
                };
            text.split_whitespace().collect::<Vec<_>>().chunks(2).map(parse_selection).collect()
        };
        match (&case.names[..], &case.conditions[..]) {
            (["head"], [phrase]) => {
                self.head_rules.push((
                    parse_query(phrase)?,
                    case.choices.iter().map(parse_search).collect::<Result<_>>()?,
                ));
            }
            (["antecedent"], [word]) => {
                self.antecedent_rules.push((parse_query(word)?, parse_query(case.choices[0])?))
            }
            (["role"], [mother, head, sister]) => {
                let roles = case.choices[0]
                    .split_whitespace()
                    .filter(|&word| word != "none")
                    .map(|text| RoleTemplate::parse(source, text))
                    .collect::<Result<_>>()?;
                self.role_rules.push(RoleRule {
                    mother: parse_query(mother)?,
                    head: parse_query(head)?,
                    sister: parse_query(sister)?,
                    roles,
                });
            }
            _ => {
                let message =
                    "expected `head: PHRASE`, `antecedent: WORD` or `role: MOTHER HEAD SISTER`";
                return Err(source.error_in(case.names[0], message));
            }
        }
        Ok(())
    }

    pub fn is_long_distance(&self, tree: &IndexedTree, trace: usize) -> bool {
        self.long_distance_traces.iter().any(|query| query.matches(tree, trace, None))
    }

    pub fn is_scored(&self, tree: &IndexedTree, leaf: usize) -> bool {
        !self.unscored_words.iter().any(|query| query.matches(tree, leaf, None))
    }
}
