//! Grammars load and behave as they do in ACE. Each test extends `tests/grammars/frogs`.

use headward::engine::grammar::{Grammar, GrammarOrigin};
use headward::files::UTF_8;
use headward::pipeline::{Options, Parser};
use itertools::Itertools;

use crate::common::Project;

struct FrogsGrammar(Project);

impl FrogsGrammar {
    fn new() -> Self {
        let project = Project::new();
        project.write("ace/config.tdl", include_str!("../../grammars/frogs/ace/config.tdl"));
        project.write("frogs.tdl", include_str!("../../grammars/frogs/frogs.tdl"));
        project.write("frogs.vpm", include_str!("../../grammars/frogs/frogs.vpm"));
        Self(project)
    }

    fn add_settings(self, text: &str) -> Self {
        self.0.append("ace/config.tdl", text);
        self
    }

    fn add_types(self, text: &str) -> Self {
        self.0.append("frogs.tdl", &format!(":begin :type.\n{text}\n:end :type."));
        self
    }

    /// An empty `status` adds plain instances.
    fn add_instances(self, status: &str, text: &str) -> Self {
        let status = if status.is_empty() { String::new() } else { format!(":status {status}") };
        self.0.append("frogs.tdl", &format!(":begin :instance {status}.\n{text}\n:end :instance."));
        self
    }

    fn add_file(self, name: &str, text: &str) -> Self {
        self.0.write(name, text);
        self
    }

    fn compile(&self) -> headward::Result<Grammar> {
        Grammar::compile(&GrammarOrigin::from_config_path(&self.0.path("ace/config.tdl"), UTF_8)?)
            .into_result()
    }

    fn load_parser(&self) -> Parser {
        Parser::new(&self.compile().unwrap()).unwrap()
    }

    /// Returns the reading count of each sentence.
    fn count_readings<const N: usize>(&self, sentences: [&str; N]) -> [usize; N] {
        let (parser, options) = (self.load_parser(), Options { readings: 9, ..Options::default() });
        sentences.map(|sentence| parser.parse_with(sentence, &options).readings().len())
    }

    fn format_mrs(&self, sentence: &str) -> String {
        self.load_parser().parse(sentence).best().unwrap().mrs().unwrap().to_string()
    }

    /// Asserts that a saved image has one warning for each of `expected_texts`, and no others.
    #[track_caller]
    fn assert_warnings(&self, expected_texts: &[&str]) {
        self.compile().unwrap().save(&self.0.path("image")).unwrap();
        let grammar = Grammar::load(&self.0.path("image"), UTF_8).unwrap();
        let warnings = grammar.warnings();
        assert_eq!(warnings.len(), expected_texts.len(), "{warnings:?}");
        for (warning, expected) in warnings.iter().zip(expected_texts) {
            assert!(warning.contains(expected), "{warning}");
        }
    }
}

#[test]
fn config_blocks_apply_unless_they_name_another_processor() {
    let frogs = FrogsGrammar::new().add_settings(
        ":begin :config.
           :begin :config ACE. strict-roots := utterance. :end :config.
           :begin :config LKB.
             strict-roots := other. preprocessor := \"setup.lsp\".
             :begin :config. fallback-roots := other. :end :config.
           :end :config.
           strict-roots :+ utterance.
         :end :config.
         exact-packing := T.",
    );
    frogs.assert_warnings(&[]);
    let grammar = frogs.compile().unwrap();
    assert_eq!(grammar.config().strict_roots.value, ["utterance", "utterance"]);
    assert!(grammar.config().fallback_roots.value.is_empty());
    assert!(grammar.config().exact_packing.value);
}

#[test]
fn file_names_are_relative_to_the_file_that_has_the_setting() {
    let frogs = FrogsGrammar::new()
        .add_settings(":include \"../shared/common\".")
        .add_file("shared/common.tdl", "preprocessor := \"a.rpp\". irregular-forms := a.tab.")
        .add_file("shared/a.rpp", ":-")
        .add_file("shared/a.tab", "swam past_form swim");
    assert_eq!(frogs.count_readings(["frogs-swam"]), [1]);
}

#[test]
fn ignored_and_malformed_settings_warn_on_every_load() {
    let frogs = FrogsGrammar::new().add_settings(
        "cleanup-rules := \"a.mtr\". transfer := no. enable-icons := maybe.
         parsing-roots := utterance absent.\nparsing-roots := unfinished",
    );
    frogs.assert_warnings(&[
        "does not end in `.`, so it is ignored",
        "`enable-icons` takes `yes` or `no`",
        "`cleanup-rules` is not supported",
        "the root `absent`",
    ]);
    assert_eq!(frogs.count_readings(["frogs croaked"]), [1]);
}

#[test]
fn missing_include_is_an_error_only_if_the_grammar_needs_it() {
    let frogs = FrogsGrammar::new().add_types(":include \"private\".");
    frogs.assert_warnings(&["private.tdl"]);
    let error = frogs.add_types("toad := amphibian.").compile().err().unwrap().to_string();
    assert!(error.contains("private.tdl"), "{error}");
}

#[test]
fn top_type_can_be_renamed() {
    let frogs = FrogsGrammar::new().add_settings("top-type := anything.");
    frogs.0.write("frogs.tdl", frogs.0.read("frogs.tdl").replace("*top*", "anything"));
    assert_eq!(frogs.count_readings(["frogs croaked"]), [1]);
}

#[test]
fn plain_docstrings_stray_commas_and_odd_names_are_read() {
    let frogs = FrogsGrammar::new()
        .add_types(
            r#"n/a := noun & "Before a matrix." [ FINITE +, ].
               n' := "First." & n/a & "Between." & [ , FINITE + ] & "Last."."#,
        )
        .add_instances("lex-entry", "&c._n := n' & [ SPELLING < 'toads > ].");
    frogs.assert_warnings(&[]);
    assert_eq!(frogs.count_readings(["toads croaked"]), [1]);
    let grammar = frogs.compile().unwrap();
    assert_eq!(grammar.entry(grammar.find_entry("&c._n").unwrap()).stem().join(" "), "TOADS");
}

#[test]
fn redefinition_discards_earlier_addenda() {
    let frogs = FrogsGrammar::new()
        .add_types("clause :+ [ FINITE + ].")
        .add_instances("", "utterance :+ [ FINITE - ].\nutterance := sign & [ PART clausal ].");
    assert_eq!(frogs.count_readings(["frogs croaked"]), [1]);
}

#[test]
fn second_introducer_becomes_the_common_subtype_inside_a_structure() {
    let frogs = FrogsGrammar::new().add_types(
        "wet := *top* & [ DEEP flag ]. cold := *top* & [ DEEP + ]. pond := wet & cold.
         noun :+ [ EXTRA cold ].",
    );
    frogs.assert_warnings(&["`DEEP` is introduced by both `wet` and `cold`"]);
    let grammar = frogs.compile().unwrap();
    let noun = grammar.get_root_node(
        grammar.signature().constraint(grammar.hierarchy().find_type("noun").unwrap()),
    );
    let get_type = |path| noun.follow_path(&grammar.parse_path(path).unwrap()).unwrap().type_id();
    let names = ["EXTRA", "EXTRA DEEP"].map(|path| grammar.hierarchy().name(get_type(path)));
    assert_eq!(names, ["pond", "+"]);
}

#[test]
fn quick_check_instances_are_skipped_and_other_unused_ones_may_be_ill_typed() {
    let instances =
        r#"paths := *top* & [ ARGS.PART "0", ARGS.OLD "1" ]. odd := noun & [ PART + ]."#;
    FrogsGrammar::new().add_instances("", instances).assert_warnings(&["`odd` is inconsistent"]);
}

#[test]
fn root_feature_constrains_only_the_signs_that_have_it() {
    let frogs = FrogsGrammar::new()
        .add_types("marked := part & [ LOUD flag ].")
        .add_instances("", "loud := sign & [ PART.LOUD + ].")
        .add_instances(
            "lex-entry",
            r#"yell := sign & [ SPELLING < "yell" >, PART marked ].
               hush := sign & [ SPELLING < "hush" >, PART.LOUD - ]."#,
        )
        .add_settings("parsing-roots := loud.");
    assert_eq!(frogs.count_readings(["frogs", "yell", "hush"]), [1, 1, 0]);
}

#[test]
fn roots_are_tried_in_definition_order() {
    let frogs = FrogsGrammar::new()
        .add_instances("", "any := sign.")
        .add_settings("parsing-roots := any utterance.");
    let analysis = frogs.load_parser().parse("frogs croaked");
    assert_eq!(analysis.best().unwrap().root(), Some("utterance"));
}

#[test]
fn deleted_daughters_leave_every_depth_of_a_mother() {
    let frogs = FrogsGrammar::new()
        .add_types("box := *top* & [ SECRET flag ]. verb :+ [ EXTRA.SECRET + ].")
        .add_instances("rule", "predication :+ [ ARGS.REST.FIRST.EXTRA.SECRET - ].");
    assert_eq!(frogs.count_readings(["frogs croaked"]), [0]);
    let frogs = frogs.add_settings("deleted-daughters :+ SECRET.");
    assert!(frogs.format_mrs("frogs croaked").contains("_croak_v_rel"));
}

#[test]
fn spelling_rule_gives_its_mother_the_inflected_form() {
    let frogs = FrogsGrammar::new().add_file("irregs.tab", "swam past_form swim");
    let frogs = frogs.add_types(
        "named := relation & [ CARG string ].
         finite :+ [ SPELLING.FIRST #form, MEANING.RELS.FIRST.CARG #form ].",
    );
    assert!(frogs.format_mrs("frogs croaked").contains("CARG: \"croaked\""));
    let frogs =
        frogs.add_instances("rule", r#"predication :+ [ ARGS.REST.FIRST.SPELLING < "swam" > ]."#);
    assert_eq!(frogs.count_readings(["frogs swam", "frogs croaked"]), [1, 0]);
}

#[test]
fn default_irregulars_table_takes_the_rule_suffix() {
    let frogs = FrogsGrammar::new()
        .add_settings("irregular-form-rule-suffix := _form.")
        .add_file("irregs.tab", "swam PAST swim ignored\nshort line\n");
    frogs.assert_warnings(&["irregs.tab:1: expected an irregular form"]);
    assert_eq!(frogs.count_readings(["frogs swam", "frogs swimed"]), [1, 0]);
}

#[test]
fn irregular_form_makes_a_rule_without_an_affix_a_spelling_rule() {
    let frogs = FrogsGrammar::new()
        .add_instances("lex-rule", "plain_form := finite.")
        .add_file("irregs.tab", "swam plain_form swim");
    assert_eq!(frogs.count_readings(["frogs swam", "frogs swim", "frogs croak"]), [1, 0, 1]);
}

#[test]
fn missing_irregulars_table_is_named_with_its_setting() {
    let frogs = FrogsGrammar::new().add_settings("irregular-forms := gone.tab.");
    frogs.assert_warnings(&["cannot read the table that `irregular-forms` names: "]);
    frogs.assert_warnings(&["gone.tab"]);
    assert_eq!(frogs.count_readings(["frogs croaked"]), [1]);
}

#[test]
fn preprocessor_sees_no_break_spaces() {
    let frogs = FrogsGrammar::new()
        .add_settings("preprocessor := \"a.rpp\".")
        .add_file("ace/a.rpp", ": \n!\u{A0}\t");
    assert_eq!(frogs.count_readings(["frogs cro\u{A0}aked"]), [1]);
}

#[test]
fn labels_come_from_their_file_and_from_each_nodes_own_sign() {
    let frogs = FrogsGrammar::new()
        .add_types("label := sign & [ LNAME string ]. clause :+ [ ARGS.FIRST.FINITE - ].")
        .add_instances("", r#"outside := label & [ LNAME "X" ]."#)
        .add_settings("parse-node-labels := \"../labels.tdl\".")
        .add_file(
            "labels.tdl",
            r#"s := label & [ PART clausal, LNAME "S" ].
               open := label & [ PART nominal, FINITE +, LNAME "OPEN" ].
               vp := label & [ FINITE +, LNAME "VP" ]."#,
        );
    let tree = frogs.load_parser().parse("frogs croaked").best().unwrap().labelled_tree();
    assert_eq!(tree.to_string(), "(S (OPEN frogs) (VP (croak croaked)))");
}

#[test]
fn role_that_cannot_be_a_variable_is_a_constant() {
    let frogs = FrogsGrammar::new().add_types(
        "odd-index := semarg. relation :+ [ LOUD flag, ARG1 odd-index ].
         verb :+ [ MEANING.RELS.FIRST.LOUD + ].",
    );
    let mrs = frogs.format_mrs("frogs croaked");
    assert!(mrs.contains("ARG0: e2 ARG1: odd-index3 LOUD: + ]"), "{mrs}");
}

#[test]
fn constant_is_quoted_only_if_it_is_a_string() {
    let frogs = FrogsGrammar::new().add_types(
        r#"pitch := *top*.
           shrill := pitch.
           relation :+ [ NOTE string, PITCH pitch ].
           verb :+ [ MEANING.RELS.FIRST [ NOTE "shrill", PITCH shrill ] ]."#,
    );
    let mrs = frogs.format_mrs("frogs croaked");
    assert!(mrs.contains(r#"NOTE: "shrill" PITCH: shrill ]"#), "{mrs}");
    assert_eq!(mrs.parse::<headward::Mrs>().unwrap().to_string(), mrs);
}

#[test]
fn semantic_interface_keeps_the_case_of_predicates() {
    let frogs =
        FrogsGrammar::new().add_settings("semantic-interface-2016 := \"a.smi\".").add_instances(
            "lex-entry",
            r#"hop := verb & [ SPELLING < "hop" >, MEANING.RELS < [ PRED "_hop/VB_u_rel" ] > ]."#,
        );
    assert!(frogs.format_mrs("frogs hoped").contains("[ _hop/VB_u<"));
}

#[test]
fn digest_follows_settings_names_and_affixes_but_not_the_directory() {
    let compute_digest = |frogs: FrogsGrammar| frogs.load_parser().grammar_digest();
    let edit = |old, new| {
        let frogs = FrogsGrammar::new();
        frogs.0.replace("frogs.tdl", old, new);
        frogs
    };
    assert_eq!(compute_digest(FrogsGrammar::new()), compute_digest(FrogsGrammar::new()));
    let variants = [
        FrogsGrammar::new(),
        FrogsGrammar::new().add_settings("strict-roots := utterance."),
        FrogsGrammar::new().add_file("irregs.tab", "swam past_form swim"),
        edit("(* ed)", "(* t)"),
        edit("\"frogs\"", "\"toads\""),
    ];
    assert!(variants.map(compute_digest).iter().all_unique());
}

#[test]
fn lexical_filter_cannot_give_a_shared_node_two_types() {
    let frogs = FrogsGrammar::new()
        .add_types(
            "filter := *top* & [ +INPUT list, +CONTEXT list, +OUTPUT list, +POSITION string ].",
        )
        .add_instances("lex-rule", "plain_form := finite.")
        .add_instances(
            "lexical-filtering-rule",
            r#"prefer := filter &
                 [ +INPUT < [ EXTRA -, FINITE + ] >, +CONTEXT < [ EXTRA +, FINITE flag ] >,
                   +OUTPUT < >, +POSITION "I1@C1" ]."#,
        );
    assert_eq!(frogs.count_readings(["frogs croak"]), [1]);
    let frogs = frogs
        .add_instances("lex-entry", r#"a_croak := noun & [ SPELLING < "croak" >, FINITE - ]."#);
    assert_eq!(frogs.count_readings(["frogs croak"]), [0]);
}

#[test]
fn image_copied_with_its_grammar_is_checked_against_the_copy() {
    let (original, copy) = (FrogsGrammar::new(), FrogsGrammar::new());
    original.compile().unwrap().save(&original.0.path("image")).unwrap();
    std::fs::copy(original.0.path("image"), copy.0.path("image")).unwrap();
    let _original = original.add_types("toad := noun.");
    assert!(Grammar::load(&copy.0.path("image"), UTF_8).is_ok());
    let copy = copy.add_types("newt := noun.");
    let error = Grammar::load(&copy.0.path("image"), UTF_8).err().unwrap().to_string();
    assert!(error.contains("frogs.tdl has changed"), "{error}");
}
