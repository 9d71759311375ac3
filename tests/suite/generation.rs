//! Generation, through the library and the commands.

use headward::{GenerationOptions, Generator, Mrs, Options, Parser};

use crate::common::Project;

const CONFIG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/grammars/herons/config.tdl");

/// Returns the MRS in which the subject that `subject` describes fishes.
fn format_mrs(subject: &str, tense: &str) -> String {
    format!(
        "[ LTOP: h0 INDEX: e1 [ e TENSE: {tense} ] \
         RELS: < [ _fish_v LBL: h0 ARG0: e1 ARG1: x2 ] {subject} > HCONS: < > ]"
    )
}

const HERONS: &str = "[ _heron_n LBL: h3 ARG0: x2 ]";
const ADJECTIVES: &str =
    "[ _grey_a LBL: h3 ARG0: e4 ARG1: x2 ] [ _tall_a LBL: h3 ARG0: e5 ARG1: x2 ]";

fn load_generator(config: impl AsRef<std::path::Path>) -> Generator {
    let grammar = crate::common::compile_grammar(config.as_ref());
    Generator::new(&Parser::new(&grammar).unwrap()).unwrap()
}

fn create_exhaustive_options() -> GenerationOptions {
    GenerationOptions { realizations: Options::ALL, ..GenerationOptions::default() }
}

/// Returns the sorted texts of all realisations of `mrs`, or else the problem.
fn generate_all(generator: &Generator, mrs: &str) -> Result<Vec<String>, String> {
    let generation =
        generator.generate_with(&mrs.parse::<Mrs>().unwrap(), &create_exhaustive_options());
    let texts = generation.realizations.iter().map(|realization| realization.text.clone());
    generation.describe_problem().map_or_else(|| Ok(itertools::sorted(texts).collect()), Err)
}

fn copy_grammar() -> Project {
    let project = Project::new();
    for entry in std::fs::read_dir(std::path::Path::new(CONFIG).parent().unwrap()).unwrap() {
        let entry = entry.unwrap();
        project.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    project
}

#[test]
fn all_realizations_are_generated() {
    let generator = load_generator(CONFIG);
    let modified = format!("{HERONS} {ADJECTIVES}");
    for (subject, tense, expected) in [
        (HERONS, "past", &["Herons fished"][..]),
        (HERONS, "fut", &["Herons will fish"]),
        (HERONS, "tense", &["Herons fished", "Herons will fish"]),
        ("[ wader LBL: h3 ARG0: x2 ]", "past", &["Egrets fished", "Herons fished"]),
        ("[ named LBL: h3 ARG0: x2 CARG: \"Ardea\" ]", "past", &["Ardea fished"]),
        (&modified, "past", &["Grey tall herons fished", "Tall grey herons fished"]),
    ] {
        assert_eq!(generate_all(&generator, &format_mrs(subject, tense)).unwrap(), expected);
    }
}

#[test]
fn failures_name_their_cause() {
    let generator = load_generator(CONFIG);
    let detached = format!("{HERONS} [ _egret_n LBL: h7 ARG0: x8 ]");
    for (subject, expected) in [
        ("[ _herron_n LBL: h3 ARG0: x2 ]", "`_herron_n`; the nearest are `_heron_n`"),
        (&detached, "never combined with h7:_egret_n(x8)"),
        ("[ _heron_n LBL: h3 ARG0: x2 [ x NUM: pl ] ]", "NUM of x2 is unspecified, not `pl`"),
        ("[ _heron_n LBL: h3 ARG0: x2 ARG9: x2 ]", "no role ARG9"),
    ] {
        let problem = generate_all(&generator, &format_mrs(subject, "past")).unwrap_err();
        assert!(problem.contains(expected), "{problem}");
    }
}

#[test]
fn a_missing_trigger_rule_is_named_or_overridden() {
    let project = copy_grammar();
    project.write("trigger.mtr", "");
    let (generator, mrs) = (load_generator(project.path("config.tdl")), format_mrs(HERONS, "fut"));
    let problem = generate_all(&generator, &mrs).unwrap_err();
    assert_eq!(problem, "`Herons will fish` needs a trigger rule for `will`");
    let best = &generator.generate(&mrs.parse().unwrap()).realizations[0];
    assert_eq!((best.text.as_str(), best.relaxations.len()), ("Herons will fish", 1));
}

#[test]
fn a_beam_names_an_unexpressed_property() {
    let subject = format!("{HERONS} [ _grey_a LBL: h3 ARG0: e4 [ e TENSE: past ] ARG1: x2 ]");
    let generation =
        load_generator(CONFIG).generate(&format_mrs(&subject, "past").parse().unwrap());
    let problem = generation.describe_problem().unwrap();
    assert!(problem.ends_with("TENSE of e4 is unspecified, not `past`"), "{problem}");
}

#[test]
fn a_missing_property_has_the_default_of_the_vpm() {
    let project = copy_grammar();
    project.append("herons.vpm", "  past << [e]");
    let subject = format!("{HERONS} [ _grey_a LBL: h3 ARG0: e4 [ e TENSE: past ] ARG1: x2 ]");
    let texts =
        generate_all(&load_generator(project.path("config.tdl")), &format_mrs(&subject, "past"));
    assert_eq!(texts.unwrap(), ["Grey herons fished"]);
}

#[test]
fn an_ignored_entry_is_used_only_if_nothing_replaces_it() {
    let project = copy_grammar();
    project.append("ignored.set", "egrets");
    let generator = load_generator(project.path("config.tdl"));
    let options = GenerationOptions { realizations: 5, ..GenerationOptions::default() };
    for (subject, text, relaxation_count) in
        [(HERONS, "Herons fished", 0), ("[ _egret_n LBL: h3 ARG0: x2 ]", "Egrets fished", 1)]
    {
        let mrs = format_mrs(subject, "past").parse().unwrap();
        let [only] = &generator.generate_with(&mrs, &options).realizations[..] else {
            panic!("expected one realisation for {subject}");
        };
        assert_eq!((only.text.as_str(), only.relaxations.len()), (text, relaxation_count));
    }
}

#[test]
fn limits_hold() {
    let mut options = create_exhaustive_options();
    options.limits.edges = 1;
    let mrs = format_mrs(HERONS, "past").parse().unwrap();
    assert_eq!(load_generator(CONFIG).generate_with(&mrs, &options).status(), "limit");
}

#[test]
fn a_malformed_mrs_does_not_end_the_batch() {
    let (project, valid) = (copy_grammar(), format_mrs(HERONS, "past"));
    let indented: Mrs = format_mrs(HERONS, "fut").parse().unwrap();
    let json =
        serde_json::to_string(&valid.replace("heron", "egret").parse::<Mrs>().unwrap()).unwrap();
    project.write("input.mrs", format!("{valid}\n[ LTOP: h0 RELS: < [\n{indented:#}\n{json}\n"));
    let expected = ["Herons fished", "Herons will fish", "Egrets fished", "input.mrs:2"];
    project.assert_output(&["generate", "-i", "input.mrs"], 1, &expected);
}

#[test]
fn the_bundled_grammar_is_refused() {
    Project::new().assert_output(&["generate", "--paraphrase", "Hello."], 1, &["builds no MRS"]);
}

#[test]
fn a_round_trip_reports_new_strings() {
    let project = copy_grammar();
    project.write("suite.txt", "herons fished\nhernshaws fished\n*fished herons\n");
    let run = |option, exit_code, expected: &[&str]| {
        let arguments = ["test", "--generate", "suite.txt", option, "saved"];
        project.assert_output(&arguments, exit_code, expected);
    };
    run("--save", 0, &["hernshaws fished", "1 of 2"]);
    run("--against", 0, &["1 of 2"]);
    project.write("ignored.set", "");
    run("--against", 1, &["`Hernshaws fished`", "2 of 2"]);
}

#[test]
fn training_learns_the_order_of_adjectives() {
    use headward::formats::tsdb::GoldItem;

    let (project, generator) = (copy_grammar(), load_generator(CONFIG));
    let mrs: Mrs = format_mrs(&format!("{HERONS} {ADJECTIVES}"), "past").parse().unwrap();
    project.write("input.mrs", mrs.to_string());
    for text in ["Grey tall herons fished", "Tall grey herons fished"] {
        let derivation = generator.generate(&mrs).realizations[0].derivation.clone();
        let item = GoldItem {
            id: 1,
            input: text.into(),
            derivation,
            mrs: Some(mrs.clone()),
            alternatives: vec![],
        };
        let job_count = std::num::NonZeroUsize::MIN;
        let result = headward::training::train_realization_model(
            &generator,
            &[item],
            None,
            job_count,
            || (),
        );
        project.write("order.mem", result.unwrap().0);
        project.assert_output(&["generate", "-m", "order.mem", "-i", "input.mrs"], 0, &[text]);
    }
}

/// For sentences drawn from the Matrix grammars' suites, every string that is generated from a
/// reading has a reading whose MRS the input subsumes.
#[test]
#[cfg_attr(not(reference_data), ignore)]
fn generated_strings_parse_to_a_subsumed_mrs() {
    let (mut random, mut checked_count) = (fastrand::Rng::with_seed(1), 0);
    let cases = std::fs::read_dir(crate::common::get_reference_path("ace-cases/generate")).unwrap();
    let cases = itertools::sorted(cases.map(|entry| entry.unwrap().path()));
    for case in
        cases.filter(|case| case.file_name().unwrap().to_string_lossy().starts_with("matrix-"))
    {
        let read = |name| std::fs::read_to_string(case.join(name)).unwrap();
        let description: serde_json::Value = serde_json::from_str(&read("case.json")).unwrap();
        let generator = load_generator(case.join(description["config"].as_str().unwrap()));
        let options = Options { readings: Options::ALL, ..Options::default() };
        for mut input in
            random.choose_multiple(Mrs::read_all("input", &read("input.txt")).unwrap(), 4)
        {
            // An underspecified input has more realisations than the recorded ones.
            for variable in &mut input.variables {
                variable.properties.retain(|_| random.u8(..8) > 0);
            }
            let realizations =
                generator.generate_with(&input, &create_exhaustive_options()).realizations;
            for realization in random.choose_multiple(realizations, 10) {
                let forms = realization.derivation.top.nodes().flat_map(|node| &node.terminals);
                let text = itertools::join(forms.map(|terminal| &terminal.form), " ");
                let analysis = generator.parser().parse_with(&text, &options);
                let mut outputs = analysis.readings().filter_map(|reading| reading.mrs());
                assert!(
                    outputs.any(|output| generator.subsumes(&input, &output)),
                    "{case:?}: {text}"
                );
                checked_count += 1;
            }
        }
    }
    assert!(checked_count > 200, "{checked_count}");
}
