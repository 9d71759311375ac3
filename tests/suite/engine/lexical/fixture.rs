use headward::engine::grammar::Grammar;
use headward::engine::grammar::GrammarOrigin;
use headward::engine::lexical::{Lattice, LexicalAnalyzer, LexicalCache, SentenceInput};
use headward::engine::types::StringTable;
use headward::files::UTF_8;
use itertools::Itertools;

const TYPES: &str = r#"
string := *top*. list := *top*. null := list. cons := list & [ FIRST *top*, REST list ].
diff-list := *top* & [ LIST list, LAST list ].
kind := *top*. noun := kind. verb := kind. bool := *top*. + := bool. - := bool.
token := *top* & [ +FORM string, +FROM string, +TO string, +ID diff-list, +TAGS list, +PRBS list, +NEW bool ].
sign := *top* & [ STEM list, KIND kind, DONE bool, ARGS list, TOKENS list, FINAL token ].
word := sign & [ DONE - ].
inflect := sign & [ KIND #kind, DONE +, ARGS < sign & [ KIND #kind, DONE - ] > ].
mark := sign & [ KIND #kind, DONE +, ARGS < sign & [ KIND #kind ] > ].
map := *top* & [ +INPUT list, +CONTEXT list, +OUTPUT list, +POSITION string, +JUMP string ].
"#;

const CONFIG: &str = r#"
grammar-top := "top.tdl". orth-path := STEM. parsing-roots := root.
list-type := list. cons-type := cons. null-type := null. diff-list-type := diff-list.
"#;

pub struct Fixture {
    pub grammar: Grammar,
    pub analyzer: LexicalAnalyzer,
    pub cache: LexicalCache,
    pub strings: StringTable,
}

impl Fixture {
    /// `instances` holds pairs of a status and TDL, and `files` pairs of a name and its content.
    pub fn new(
        config: &str,
        instances: &[(&str, &str)],
        files: &[(&str, &str)],
    ) -> headward::Result<Self> {
        let directory = tempfile::tempdir()?;
        let format_block = |(status, text): &(&str, &str)| {
            format!(":begin :instance :status {status}.\n{text}\n:end :instance.\n")
        };
        let top = format!(
            "{}:begin :instance. root := sign. :end :instance.{TYPES}",
            instances.iter().map(format_block).join("")
        );
        let config = format!("{CONFIG}{config}");
        for (name, text) in files.iter().chain(&[("top.tdl", &*top), ("config.tdl", &*config)]) {
            std::fs::write(directory.path().join(name), text)?;
        }
        let grammar = Grammar::compile(&GrammarOrigin::from_config_path(
            &directory.path().join("config.tdl"),
            UTF_8,
        )?)
        .into_result()?;
        let analyzer = LexicalAnalyzer::new(&grammar)?;
        Ok(Self {
            cache: analyzer.create_cache(),
            strings: grammar.create_string_table(),
            grammar,
            analyzer,
        })
    }

    pub fn build_lattice(&mut self, input: SentenceInput<'_>) -> headward::Result<Lattice> {
        self.analyzer.build_lattice(&mut self.cache, &mut self.strings, input)
    }

    /// Formats each word as `start-end entry=stem+rule+rule`.
    pub fn format_lattice(&mut self, input: SentenceInput<'_>) -> String {
        let lattice = self.build_lattice(input).unwrap();
        let words = lattice.words.iter().map(|word| {
            let stem =
                word.stem.map_or(String::new(), |stem| format!("={}", self.strings.text(stem)));
            let rules = word
                .orthographic_rules
                .iter()
                .map(|&rule| format!("+{}", self.grammar.rule(rule).name()))
                .join("");
            format!(
                "{}-{} {}{stem}{rules}",
                word.start,
                word.end,
                self.grammar.entry(word.entry).name()
            )
        });
        words.sorted().join(", ")
    }

    pub fn format_words(&mut self, text: &str) -> String {
        self.format_lattice(SentenceInput::Text(text))
    }
}
