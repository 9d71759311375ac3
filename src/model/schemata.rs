//! The heads and categories of a grammar's rules and signs, as its configuration declares them.

use crate::engine::grammar::{EntryId, Grammar, GrammarRule, RuleId};
use crate::engine::tfs::{Feature, Node};
use crate::engine::types::TypeId;
use crate::ml::{Symbol, SymbolTable};

/// The DELPH-IN conventions, which apply if the configuration declares no paths.
const DEFAULT_HEAD_DAUGHTER_PATHS: [&str; 2] = ["HEAD-DTR", "HD-DTR"];
const DEFAULT_CATEGORY_PATHS: [&str; 4] = [
    "SYNSEM LOCAL CAT HEAD",
    "SYNSEM LOCAL CAT VAL SUBJ",
    "SYNSEM LOCAL CAT VAL SPR",
    "SYNSEM LOCAL CAT VAL COMPS",
];

#[derive(Clone, Copy)]
pub struct RuleSchema {
    /// The rule's lower-case name.
    pub name: Symbol,
    pub head_daughter: usize,
    /// Whether the mother has the same label and heads as the head daughter, as in a lexical rule.
    pub is_transparent: bool,
    /// Whether the complement of a function word becomes the lexical head of the mother.
    pub takes_complement: bool,
}

/// The types at a sign's category paths.
#[derive(Clone, Copy, Default)]
pub struct SignCategory {
    /// The type at the first path.
    pub coarse: Symbol,
    /// The types at all paths.
    pub fine: Symbol,
}

pub struct Schemata {
    grammar: Grammar,
    rules: Vec<RuleSchema>,
    category_paths: Vec<Vec<Feature>>,
    function_word_type: Option<TypeId>,
}

impl Schemata {
    pub fn new(grammar: &Grammar) -> Self {
        let config = grammar.config();
        let head_path = grammar.resolve_path(&grammar.config().head_daughter_path).or_else(|| {
            DEFAULT_HEAD_DAUGHTER_PATHS.iter().find_map(|path| grammar.parse_path(path))
        });
        let create_schema = |rule: &GrammarRule| {
            let is_listed =
                |names: &[String]| names.iter().any(|name| rule.instance.is_named(name));
            let rule_node = grammar.get_root_node(grammar.get_structure(&rule.instance));
            let head_daughter =
                head_path.as_ref().and_then(|path| find_daughter_index(grammar, rule_node, path));
            RuleSchema {
                name: Symbol::from_text(&rule.name().to_lowercase()),
                head_daughter: head_daughter.filter(|&index| index < rule.arity()).unwrap_or(0),
                is_transparent: rule.is_lexical
                    || is_listed(&config.ranking_transparent_rules.value.0),
                takes_complement: is_listed(&config.ranking_complement_rules.value.0),
            }
        };
        let category_paths = match &config.ranking_category_paths.value[..] {
            [] => {
                DEFAULT_CATEGORY_PATHS.iter().filter_map(|path| grammar.parse_path(path)).collect()
            }
            paths => paths.iter().filter_map(|path| grammar.parse_path(path)).collect(),
        };
        Self {
            grammar: grammar.clone(),
            rules: grammar.rules().map(|(_, rule)| create_schema(rule)).collect(),
            category_paths,
            function_word_type: config
                .function_word_type
                .value
                .as_deref()
                .and_then(|name| grammar.hierarchy().find_type(name)),
        }
    }

    pub fn rule(&self, id: RuleId) -> RuleSchema {
        self.rules[id.index()]
    }

    pub fn is_function_word(&self, entry: EntryId) -> bool {
        let lexical_type = self.grammar.entry(entry).lexical_type();
        self.function_word_type
            .is_some_and(|supertype| self.grammar.hierarchy().subsumes(supertype, lexical_type))
    }

    pub fn compute_category(&self, sign: Node, symbols: &SymbolTable) -> SignCategory {
        let hierarchy = self.grammar.hierarchy();
        // Generated glb types are omitted, because their names change with every edit to the
        // grammar.
        let get_type_name = |path: &Vec<Feature>| match sign.follow_path(path).map(Node::type_id) {
            Some(id) if id.index() < hierarchy.type_count() && !hierarchy.is_generated(id) => {
                hierarchy.name(id)
            }
            _ => "-",
        };
        let type_names: Vec<_> = self.category_paths.iter().map(get_type_name).collect();
        let coarse = type_names.first().map_or(Symbol::NONE, |name| symbols.intern(name));
        SignCategory { coarse, fine: symbols.intern(&type_names.join("/")) }
    }
}

/// Returns the index in the `ARGS` list of `rule` of the node at `path`.
fn find_daughter_index(grammar: &Grammar, rule: Node, path: &[Feature]) -> Option<usize> {
    let [arguments, first, rest] = ["ARGS", "FIRST", "REST"].map(|name| grammar.find_feature(name));
    let target = rule.follow_path(path)?.id();
    std::iter::successors(rule.get(arguments?), |list| list.get(rest?))
        .map_while(|list| list.get(first?))
        .position(|daughter| daughter.id() == target)
}
