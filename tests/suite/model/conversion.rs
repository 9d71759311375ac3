//! Conversion: the notation on a toy grammar, and the English declarations without any model.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use headward::engine::forest::Derivation;
use headward::engine::grammar::Grammar;
use headward::error::Source;
use headward::formats::corpus::{Corpus, GoldInput, GoldSentence, conllu};
use headward::model::conversion::{ConversionModel, RelationExtractor};
use headward::{Form, Options, Parser, Status};
use itertools::Itertools;

use crate::common::compile_grammar;

const CATEGORIES: &str = "categories N NP V P S
marks name
word: CAT=noun => N
word: name-word => NP+name
word: CAT=verb|vp => V
word: CAT=prep => P
bare_noun: => NP
subject: => 2 S
";

const BRACKETS: &str = "root-label TOP
default-tag W
close: _+name => (NAME 1)   ;; the first line that applies
close: NP => (NP 1)
close: V => (VP 1)
close: P => (PP 1)
  | (ADVP 1)
close: S => (S 1)
root: => [1]
tokens: => 1 2
complement adjunct: => 1 [2]
";

const DEPENDENCIES: &str = "function-labels case
tag *: V => VERB
tag *: => X
root: => root(0,1)
glue: => dep(1,2)
tokens: => compound(2,1) | flat(1,2)
subject: => nsubj(2,1)
verb_object: => obj(1,2)
prep_object: => case(2,1)
noun_adjunct: => nmod(1,2)
verb_adjunct: => obl(1,2)
";

static OWLS: LazyLock<Parser> = LazyLock::new(|| load_owls_with_declarations(&[]).unwrap());
static ENGLISH: LazyLock<Parser> =
    LazyLock::new(|| Parser::with_model(&Grammar::bundled().unwrap(), None).unwrap());

/// Loads the `owls` grammar with declarations. `overrides` holds file stems and their contents.
fn load_owls_with_declarations(overrides: &[(&str, &str)]) -> headward::Result<Parser> {
    let directory = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(directory.path().join(name), text).unwrap();
    let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/grammars/owls");
    let read = |name| std::fs::read_to_string(original.join(name)).unwrap();
    std::fs::create_dir(directory.path().join("convert")).unwrap();
    write("owls.tdl", &read("owls.tdl"));
    write("idioms.mtr", &read("idioms.mtr"));
    write(
        "config.tdl",
        &(read("fallback.tdl") + "repair-rules := careless_subject. conversion := \"convert/\"."),
    );
    let files =
        [("categories", CATEGORIES), ("brackets", BRACKETS), ("dependencies", DEPENDENCIES)];
    for (name, text) in files.iter().chain(overrides) {
        write(&format!("convert/{name}.txt"), text);
    }
    let grammar = compile_grammar(&directory.path().join("config.tdl"));
    RelationExtractor::new(&grammar)?;
    Parser::with_model(&grammar, None)
}

fn parse_gold(text: &str) -> GoldSentence {
    let mut corpus = Corpus::default();
    corpus.add_source(&Source::new("gold", text)).unwrap();
    corpus.sentences.remove(0)
}

/// Builds gold dependencies from words written `form:head:label`.
fn parse_gold_arcs(words: &str) -> GoldSentence {
    let format_row = |(id, word): (usize, &str)| {
        let (form, head, label) = word.splitn(3, ':').collect_tuple().unwrap();
        format!("{id}\t{form}\t_\t_\t_\t_\t{head}\t{label}\t_\t_\n")
    };
    parse_gold(&(1..).zip(words.split_whitespace()).map(format_row).collect::<String>())
}

fn format_arcs(sentence: &conllu::ConlluSentence) -> String {
    let words = sentence.words.iter();
    words.map(|word| format!("{}:{}:{}", word.form, word.head, word.relation)).join(" ")
}

/// Returns the reading that agrees best with `gold`.
fn derive_oracle_reading(parser: &Parser, gold: &GoldSentence) -> Arc<Derivation> {
    headward::training::derive_gold(&mut parser.create_worker(), gold).unwrap().reading
}

/// Converts the oracle reading to the format of `gold`, using only `model`.
fn convert_gold(parser: &Parser, gold: &GoldSentence, model: &ConversionModel) -> String {
    let (converter, fragments) =
        (parser.converter().unwrap(), [derive_oracle_reading(parser, gold)]);
    let GoldInput::Tokens(tokens) = &gold.input else { panic!("no tokens") };
    match gold.tree {
        Some(_) => converter.to_brackets(&fragments, tokens, model).unwrap().to_string(),
        None => format_arcs(&converter.to_dependencies(&fragments, tokens, model).unwrap()),
    }
}

const HIGH_ATTACHMENT: &str =
    "(TOP (S (NAME (W Zoë)) (VP (W saw) (NP (W owls)) (PP (W near) (NP (W oil))))))";
const LOW_ATTACHMENT: &str =
    "(TOP (S (NAME (W Zoë)) (VP (W saw) (NP (W owls) (PP (W near) (NP (W oil)))))))";

#[test]
fn each_reading_gets_the_brackets_and_arcs_that_its_rules_declare() {
    let options = Options { readings: 9, ..Options::default() };
    let analysis = OWLS.parse_with("Zoë saw owls near oil", &options);
    let conversions = analysis.readings().map(|reading| {
        (reading.brackets().unwrap().to_string(), format_arcs(&reading.dependencies().unwrap()))
    });
    let expected = [(LOW_ATTACHMENT, "3:nmod"), (HIGH_ATTACHMENT, "2:obl")].map(|(tree, oil)| {
        (tree.into(), format!("Zoë:2:nsubj saw:0:root owls:2:obj near:5:case oil:{oil}"))
    });
    assert_eq!(conversions.sorted().collect_vec(), expected);
}

#[test]
fn oracle_readings_are_found_without_enumeration() {
    let phrases = " near oil".repeat(14);
    let options = Options { form: Form::Tokenized, ..Options::default() };
    let mut analysis =
        OWLS.create_worker().parse_keeping_forest(&format!("Zoë saw owls{phrases}"), &options);
    let forest = analysis.forest.take().unwrap();
    assert!(forest.count_trees() > 1_000_000_u32.into());
    let phrases = " (PP (W near) (NP (W oil)))".repeat(14);
    let flat = parse_gold(&format!("(TOP (S (NAME (W Zoë)) (VP (W saw) (NP (W owls)){phrases})))"));
    let best = OWLS.converter().unwrap().find_oracle_forest(&forest, &flat).unwrap().forest;
    assert_eq!(best.count_trees(), 1_u32.into());
    let reading = best.iterate_best_first(&vec![0.0; best.hyperedges().len()]).next().unwrap();
    assert_eq!(analysis.add_reading(reading).brackets(), flat.tree);
}

#[test]
fn a_partial_analysis_is_one_tree_over_all_its_tokens() {
    let analysis = OWLS.parse("Zoë zzz barn owls hoot");
    assert_eq!(analysis.status, Status::Partial);
    let best = analysis.best().unwrap();
    assert_eq!(best.brackets().unwrap().words(), analysis.tokens);
    let expected = "Zoë:0:root zzz:1:dep barn:4:compound owls:5:nsubj hoot:1:dep";
    assert_eq!(format_arcs(&best.dependencies().unwrap()), expected);
}

#[test]
fn conventions_are_learned_and_stored() {
    let trees =
        [HIGH_ATTACHMENT.replace("PP", "ADVP").replace("W saw", "V saw"), LOW_ATTACHMENT.into()];
    let texts = [&trees[0], &trees[1], "barn:3:nsubj owls:1:flat hoot:0:root"];
    let golds = [parse_gold(texts[0]), parse_gold(texts[1]), parse_gold_arcs(texts[2])];
    let readings =
        golds.iter().map(|gold| (derive_oracle_reading(&OWLS, gold), gold)).collect_vec();
    let readings = readings.iter().cycle().take(150).cloned().collect_vec();
    let bytes = OWLS.converter().unwrap().train_model(&golds, &readings).to_bytes();
    let trained = ConversionModel::from_bytes(&bytes).unwrap();
    for index in [0, 2] {
        assert_ne!(convert_gold(&OWLS, &golds[index], &ConversionModel::default()), texts[index]);
    }
    assert!(convert_gold(&OWLS, &golds[0], &trained).contains("(ADVP (W near)"));
    assert!(convert_gold(&OWLS, &golds[1], &trained).contains("(PP (W near)"));
    assert_eq!(convert_gold(&OWLS, &golds[2], &trained), texts[2]);
    assert!(ConversionModel::from_bytes(&bytes[1..]).is_none());
}

#[test]
fn declarations_accept_bom_crlf_and_no_break_spaces() {
    let saved = format!("\u{feff}{}", BRACKETS.trim_end().replace(' ', "\u{a0}"));
    let parser =
        load_owls_with_declarations(&[("brackets", &saved.replace('\n', "\r\n\r\n"))]).unwrap();
    assert_eq!(
        convert_gold(&parser, &parse_gold(HIGH_ATTACHMENT), &ConversionModel::default()),
        HIGH_ATTACHMENT
    );
}

#[test]
fn declaration_errors_have_line_numbers() {
    for (file, line, expected_message) in [
        ("categories", "categories N N", "declared twice"),
        ("categories", "word: => Noun", "is no category or mark"),
        ("brackets", "subject: => 2 1", "daughters in order"),
        ("brackets", "subject: => (S 1 2", "daughters in order"),
        ("brackets", "subject => 1 2", "expected `names:"),
        ("brackets", "subject: =>", "nothing follows"),
        ("brackets", "root-labl TOP", "is not a setting"),
        ("dependencies", "subject: => nsubj(2)", "label(head,dependent)"),
        ("annotation", "punctuation PUNCT", "expected 2 words"),
        ("annotation", "nominal obl: NOUN => nmod", "3 conditions"),
        ("annotation", "tag det: => DET", "is not a keyword"),
        ("sentences", "title Dr.", "is not a setting"),
        ("traces", "subject NP", "expected 2 words"),
        ("relations", "head: VP => some VB", "expected `first`"),
        ("relations", "role: _ _ @verbs => none", "no set"),
    ] {
        let error = load_owls_with_declarations(&[(file, &format!(";; first\n{line}"))])
            .err()
            .expect(line)
            .to_string();
        assert!(
            error.contains(&format!("{file}.txt:2: ")) && error.contains(expected_message),
            "{error}"
        );
    }
}

#[test]
fn a_declaration_that_matches_no_rule_is_a_warning() {
    let parser =
        load_owls_with_declarations(&[("brackets", "subjcet: => 1 2\nbare_noun: => 1 2")]).unwrap();
    assert_eq!(parser.converter().unwrap().warnings().len(), 2);
    let warnings = ENGLISH.converter().unwrap().warnings();
    assert!(warnings.is_empty(), "{}", warnings.iter().join("\n"));
}

#[test]
fn english_brackets_follow_penn_conventions() {
    for tree in [
        "(S (NP (DT The) (JJ old) (NN railway) (NN station)) (VP (VBZ has) (VP (VBN closed))) (. .))",
        "(SBARQ (WHNP (WP What)) (SQ (VBP do) (NP (PRP you)) (VP (VB want) \
         (S (VP (TO to) (VP (VB drink)))))) (. ?))",
        "(SBARQ (WHNP (WP Who)) (SQ (VP (VBD left))) (. ?))",
        "(S (VP (VB Read) (NP (NP (DT the) (NN book)) (PP (IN on) (NP (DT the) (NN table))) \
         (SBAR (WHNP (WDT that)) (S (NP (PRP I)) (VP (VBD bought)))))) (. .))",
        "(S (NP (NP (DT The) (NN king) (POS 's)) (NN dog)) (VP (VBD ate) \
         (NP (QP (RB nearly) (CD fifty)) (NNS eggs))) (. .))",
        "(S (NP (NP (PRP It))) (VP (MD will) (VP (VB be) (ADJP (JJ clear)) \
         (SBAR (IN that) (S (NP (PRP she)) (VP (VBD left)))))) (. .))",
        "(S (PP (IN After) (NP (NN lunch))) (, ,) (NP (PRP we)) (VP (VBD slept)) (. .))",
        "(INTJ (UH Hello) (. .))",
    ] {
        let tree = format!("(TOP {tree})");
        assert_eq!(convert_gold(&ENGLISH, &parse_gold(&tree), &ConversionModel::default()), tree);
    }
}

#[test]
fn english_dependencies_follow_the_universal_guidelines() {
    for words in [
        "What:6:obj do:4:aux you:4:nsubj want:0:root to:6:mark drink:4:xcomp",
        "She:5:nsubj has:5:aux been:5:cop very:5:advmod happy:0:root",
        "Who:4:obl did:4:aux you:4:nsubj talk:0:root to:1:case",
        "We:2:nsubj saw:0:root cats:2:obj ,:5:punct hens:3:conj and:7:cc dogs:3:conj",
        "There:2:expl is:0:root a:4:det train:2:nsubj to:6:case Rome:4:nmod",
    ] {
        assert_eq!(
            convert_gold(&ENGLISH, &parse_gold_arcs(words), &ConversionModel::default()),
            words
        );
    }
}

/// Marks long-distance relations with `*`.
fn format_extracted_relations(tree: &str) -> Option<String> {
    let tree = parse_gold(tree).tree.unwrap();
    let extracted =
        RelationExtractor::new(ENGLISH.grammar()).unwrap().unwrap().extract_relations(&tree)?;
    let words = tree.words();
    let formatted = extracted.relations.iter().map(|relation| {
        let marker = if relation.is_long_distance { "*" } else { "" };
        format!(
            "{} {}{marker} {}",
            words[relation.predicate], relation.role, words[relation.argument]
        )
    });
    Some(formatted.format("; ").to_string())
}

#[test]
fn relations_are_extracted_from_function_tags_and_traces() {
    for (tree, relations) in [
        (
            "(SBARQ (WHNP-1 (WP What)) (SQ (VBP do) (NP-SBJ-2 (PRP you)) (VP (VB want) \
             (S (NP-SBJ (-NONE- *-2)) (VP (TO to) (VP (VB drink) (NP (-NONE- *T*-1))))))))",
            "want ARG1 you; want ARG2 drink; drink ARG1* you; drink ARG2* What",
        ),
        (
            "(S (NP-SBJ-1 (PRP It)) (VP (VBD was) (VP (VBN sold) (NP (-NONE- *-1)) \
             (PP (IN by) (NP-LGS (NNP Kim) (CC and) (NNP Lee))))))",
            "sold ARG1 Kim; sold ARG1 Lee; sold ARG2 It",
        ),
        (
            "(NP (NP (NNS owls)) (SBAR (WHNP-1 (WDT that)) (S (NP-SBJ (-NONE- *T*-1)) \
             (VP (VBP are) (ADJP-PRD (JJ old))))))",
            "are ARG1* owls; are ARG2 old; old ARG1* owls",
        ),
        (
            "(S (NP-SBJ (EX There)) (VP (MD may) (VP (VB be) (NP-PRD (NN rain)) \
             (PP-TMP (IN at) (NP (NN noon))))))",
            "be ARG1 rain; at ARG1 be; at ARG2 noon",
        ),
        ("(S-1 (NP-SBJ (PRP I)) (VP (VBD said) (S (-NONE- *T*-1))))", "said ARG1 I"),
    ] {
        assert_eq!(format_extracted_relations(tree).unwrap(), relations);
    }
    assert_eq!(format_extracted_relations("(S (NP (PRP I)) (VP (VBD left)))"), None);
}
