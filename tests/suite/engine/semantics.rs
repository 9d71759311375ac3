//! Tests of `semantics`.

use headward::engine::grammar::{Grammar, GrammarOrigin};
use headward::engine::semantics::{ArgumentStructure, Predicate};
use headward::pipeline::{Options, Parser};

use crate::common::{OWLS, Project, compile_grammar, load_owls_parser};

fn format_best_mrs(parser: &Parser, sentence: &str) -> String {
    parser.parse(sentence).best().unwrap().mrs().unwrap().to_string()
}

/// Loads the `owls` grammar with `old` replaced by `new` in `file`.
fn load_edited_owls(file: &str, old: &str, new: &str) -> headward::Result<Parser> {
    let directory = tempfile::tempdir().unwrap();
    for name in ["config.tdl", "owls.tdl", "semi.vpm", "idioms.mtr"] {
        let text = std::fs::read_to_string(format!("{OWLS}/{name}")).unwrap();
        assert!(name != file || text.contains(old));
        let text = if name == file { text.replace(old, new) } else { text };
        std::fs::write(directory.path().join(name), text).unwrap();
    }
    let origin = GrammarOrigin::from_config_path(
        &directory.path().join("config.tdl"),
        headward::files::UTF_8,
    )?;
    Parser::new(&Grammar::compile(&origin).into_result()?)
}

#[test]
fn an_mrs_has_mapped_properties_spans_and_individual_constraints() {
    assert_eq!(
        format_best_mrs(&load_owls_parser("config.tdl"), "Zoë  saw barn owls"),
        "[ LTOP: h0 INDEX: e2 [ e TENSE: past ] RELS: < \
         [ named_rel<0:3> LBL: h3 CARG: \"Zoë \\\"Z\\\" [1]\" ARG0: x4 [ x PERS: 3 NUM: sg ] ] \
         [ \"_see_v_rel\"<5:8> LBL: h1 ARG0: e2 ARG1: x4 ARG2: x5 [ x PERS: 3 NUM: pl ] ] \
         [ bare_q_rel<9:18> LBL: h6 ARG0: x5 RSTR: h7 BODY: h8 ] \
         [ \"_barn+owl_n_rel\"<9:18> LBL: h9 ARG0: x5 ] > \
         HCONS: < h0 qeq h1 h7 qeq h9 > ICONS: < e2 focus x4 > ]"
    );
}

#[test]
fn configuration_settings_change_the_mrs() {
    let format_mrs_with = |setting: &str| {
        let parser =
            load_edited_owls("config.tdl", "icons-left", &format!("{setting}\nicons-left"));
        format_best_mrs(&parser.unwrap(), "owls hoot")
    };
    assert!(format_mrs_with("invent-ltop := no.").contains("[ \"_hoot_v_rel\"<5:9> LBL: h0 "));
    assert!(!format_mrs_with("mrs-deleted-roles := BODY.").contains("BODY"));
    assert!(!format_mrs_with("enable-icons := no.").contains("ICONS"));
    assert!(format_mrs_with("semantic-interface-2016 := x.smi.").contains("[ _hoot_v<5:9>"));
    assert!(
        format_best_mrs(&load_owls_parser("fallback.tdl"), "owls hoot")
            .contains("x4 [ x PN: 3pl ]")
    );
}

#[test]
fn mapping_rules_match_by_subsumption_equality_or_absence() {
    let format_mrs_with = |rule| {
        format_best_mrs(
            &load_edited_owls("semi.vpm", "present <> pres", rule).unwrap(),
            "owls hoot",
        )
    };
    assert!(format_mrs_with("tense <> any").contains("[ e TENSE: any ]"));
    assert!(format_mrs_with("tense == any").contains("[ e TENSE: present ]"));
    assert!(format_mrs_with("tense << any").contains("[ e TENSE: present ]"));
    assert!(format_mrs_with("[ref-ind] >> none").contains("NUM: pl TENSE: none ]"));
    assert!(format_mrs_with("[event] >> any").contains("[ e TENSE: any ]"));
    assert!(!format_mrs_with("[x] >> none").contains("none"));
    let error = load_edited_owls("semi.vpm", "3pl <> 3 pl", "3pl <> pl").err().unwrap().to_string();
    assert!(error.contains("semi.vpm:8: expected 1 values before"), "{error}");
}

#[test]
fn an_idiom_matches_a_more_general_predicate() {
    let project = Project::with_owls();
    project.replace("owls.tdl", "\"_oil_n_rel\"", "predsort");
    project.replace("idioms.mtr", "\"_oil_n_rel\"", "named_rel");
    let parser = Parser::new(&compile_grammar(&project.path("config.tdl"))).unwrap();
    let options = Options { readings: 5, ..Options::default() };
    assert_eq!(parser.parse_with("owls burn oil", &options).readings().len(), 2);
    assert_eq!(parser.parse_with("owls burn owls", &options).readings().len(), 1);
}

#[test]
fn an_idiomatic_predicate_needs_the_rest_of_its_idiom() {
    let parser = load_owls_parser("config.tdl");
    for (sentence, readings) in
        [("owls burn oil", 2_usize), ("owls burn owls", 1), ("oil burn owls", 1)]
    {
        let list_options = Options { readings: 5, ..Options::default() };
        assert_eq!(
            parser.parse_with(sentence, &list_options).readings().len(),
            readings,
            "{sentence}"
        );
        let count_options = Options { count: true, ..Options::default() };
        assert_eq!(parser.parse_with(sentence, &count_options).count, Some(readings.into()));
    }
}

#[test]
fn a_node_has_the_first_matching_label_or_else_its_name() {
    let tree = load_owls_parser("config.tdl").parse("Zoë saw owls").best().unwrap().labelled_tree();
    assert_eq!(tree.to_string(), "(S (NP Zoë) (VP (saw saw) (NPS (owls owls))))");
}

fn format_relations(structure: &ArgumentStructure) -> Vec<String> {
    structure
        .relations()
        .iter()
        .map(|relation| format!("{} {} {}", relation.predicate, relation.role, relation.argument))
        .collect()
}

#[test]
fn relations_come_from_the_mrs_by_token() {
    let structure =
        load_owls_parser("config.tdl").parse("barn owls hoot near Zoë").best().unwrap().arguments();
    let structure = structure.unwrap();
    assert_eq!(format_relations(&structure), ["2 ARG1 0", "3 ARG1 2", "3 ARG2 4"]);
    assert_eq!(structure.predicates[structure.top.unwrap()].name, "_hoot_v");
}

#[test]
fn a_relation_reaches_every_conjunct_despite_a_cycle() {
    let predicate = |token, is_coordination, fillers: &[usize]| Predicate {
        name: String::new(),
        tag: None,
        token,
        is_coordination,
        arguments: fillers.iter().map(|&filler| ("ARG1".into(), filler)).collect(),
    };
    let predicates = vec![
        predicate(Some(0), false, &[1]),
        predicate(None, true, &[2, 3]),
        predicate(Some(1), false, &[]),
        predicate(Some(2), true, &[4, 1]),
        predicate(Some(3), false, &[]),
    ];
    assert_eq!(
        format_relations(&ArgumentStructure { predicates, top: None }),
        ["0 ARG1 1", "0 ARG1 3"]
    );
}

#[test]
fn the_bundled_grammar_shares_a_controlled_subject() {
    let analysis = Parser::bundled().unwrap().parse("They want to sleep");
    let structure = analysis.best().unwrap().arguments().unwrap();
    assert_eq!(format_relations(&structure), ["1 ARG1 0", "1 ARG2 3", "3 ARG1 0"]);
    assert_eq!(structure.predicates.len(), 3);
}
