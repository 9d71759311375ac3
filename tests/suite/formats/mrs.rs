//! The MRS model and its formats.

use headward::formats::mrs::SemanticFormat;
use headward::formats::mrs::{Mrs, Value};
use headward::{Dmrs, Eds};
use proptest::prelude::*;

use crate::common::create_seeded_config;

const OLD_OWL: &str = "[ LTOP: h0 INDEX: e2 [ e TENSE: past ] RELS: < \
    [ _the_q<0:3> LBL: h4 ARG0: x3 [ x NUM: sg ] RSTR: h5 BODY: h6 ] \
    [ \"_old_a_rel\"<4:7> LBL: h7 ARG0: e8 ARG1: x3 ] \
    [ named<8:11> LBL: h7 CARG: \"Owl\" ARG0: x3 ] \
    [ _try_v<12:17> LBL: h1 ARG0: e2 ARG1: x3 ARG2: h9 ] \
    [ _well_a<-1:-1> LBL: h10 ARG0: e12 ARG1: e11 ] \
    [ _hoot_v<21:25> LBL: h10 ARG0: e11 ARG1: x3 ARG2: i13 ] > \
    HCONS: < h0 qeq h1 h5 qeq h7 h9 qeq h10 > ICONS: < e2 topic x3 > ]";

#[test]
fn simple_mrs_round_trips() {
    let mrs: Mrs = OLD_OWL.parse().unwrap();
    assert_eq!(mrs.to_string(), OLD_OWL);
    assert_eq!(format!("{mrs:#}").parse::<Mrs>().unwrap(), mrs);
}

#[test]
fn simple_mrs_variants_are_read() {
    let text = "[ <0:4> \"a<b!\" TOP: h0 RELS: <[ _a<b/nn_u_unknown<0:3> \"a<b\" LBL: h0 \
                ARG0: X1 [ num: sg ]] [ 'mark<1 2> LBL: h0 CARG: 7 ]> ]";
    let mrs: Mrs = text.parse().unwrap();
    assert_eq!(
        mrs.to_string(),
        "[ LTOP: h0 RELS: < [ \"_a<b/nn_u_unknown\"<0:3> LBL: h0 ARG0: x1 [ x NUM: sg ] ] \
         [ mark<-1:-1> LBL: h0 CARG: \"7\" ] > HCONS: < > ]"
    );
}

#[test]
fn every_truncation_is_an_error() {
    assert!((0..OLD_OWL.len()).all(|end| OLD_OWL[..end].parse::<Mrs>().is_err()));
}

#[test]
fn dependencies_skip_modifiers_and_handle_constraints() {
    let mrs: Mrs = OLD_OWL.parse().unwrap();
    let actual: Vec<_> =
        mrs.list_dependencies().iter().map(|arc| (arc.head, arc.role, arc.dependent)).collect();
    let expected = [
        (0, "RSTR", 2),
        (1, "ARG1", 2),
        (3, "ARG1", 2),
        (3, "ARG2", 5),
        (4, "ARG1", 5),
        (5, "ARG1", 2),
    ];
    assert_eq!(actual, expected);
    assert_eq!(mrs.find_top_predication(), Some(3));
}

#[test]
fn json_has_the_usual_fields() {
    let json = serde_json::to_value(OLD_OWL.parse::<Mrs>().unwrap()).unwrap();
    assert_eq!(json["relations"][1]["predicate"], "_old_a");
    assert_eq!(json["relations"][2]["arguments"]["CARG"], "Owl");
    assert_eq!(json["relations"][2]["lnk"]["to"], 11);
    assert_eq!(json["constraints"][3]["right"], "x3");
    assert_eq!(json["variables"]["e2"]["properties"]["TENSE"], "past");
}

#[test]
fn a_role_may_have_an_unquoted_constant() {
    let text = "[ RELS: < [ neg<0:3> LBL: h1 ARG0: e2 POL: + CARG: \"x1\" ] > HCONS: < > ]";
    let mrs: Mrs = text.parse().unwrap();
    assert_eq!(mrs.predications[0].arguments[1], ("POL".into(), Value::Symbol("+".into())));
    assert_eq!((mrs.predications[0].constant(), &*mrs.to_string()), (Some("x1"), text));
    assert!(text.replace("e2", "e").parse::<Mrs>().is_err());
}

#[test]
fn syntax_errors_name_their_line_and_column() {
    for (text, expected) in [
        ("[ TOP: h0\n  RELS: < [ é ARG0: e2 ] > ]", "in:2: column 15: expected LBL, found `ARG0:`"),
        ("[ TOP: h0 ]\n[ TOP: h0 TOP: h1 ]", "in:2: column 11: expected each feature once"),
        ("[ TOP: h0", "in:1: column 10: expected TOP, INDEX"),
        ("{\"relations\": []}\n{\"relations\": [],\n \"top\": \"h\"}", "in:3: column"),
        ("{\"nodes\": []}", "in:1: column 13: missing field `relations`"),
    ] {
        let message = Mrs::read_all("in", text).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn json_is_read_alone_in_sequence_and_in_an_array() {
    let encode_json = |mrs: &Mrs| SemanticFormat::MrsJson.encode_mrs(mrs);
    let json = encode_json(&OLD_OWL.parse().unwrap());
    assert_eq!(encode_json(&json.parse().unwrap()), json);
    for text in [format!("{json}\n{OLD_OWL}\n"), format!("[ {json}, {json} ]")] {
        let sequence = Mrs::read_all("in", &text).unwrap();
        assert_eq!(Vec::from_iter(sequence.iter().map(encode_json)), [&*json, &*json]);
    }
}

/// "Nearly all owls try to hoot", where *nearly* shares a label with the quantifier.
const ALL_OWLS: &str = "[ TOP: h0 INDEX: e2 [ e TENSE: PRES SF: prop ] RELS: < \
    [ _nearly_x<0:6> LBL: h4 ARG0: e5 ARG1: u6 ] \
    [ _all_q<7:10> LBL: h4 ARG0: x3 RSTR: h7 BODY: h8 ] [ named LBL: h9 ARG0: x3 CARG: \"Owl\" ] \
    [ _try_v LBL: h1 ARG0: e2 ARG2: h10 ARG1: x3 ] [ _hoot_v LBL: h10 ARG0: e11 ARG1: x3 ] > \
    HCONS: < h0 qeq h1 h7 qeq h9 > ]";

#[test]
fn dmrs_has_scopal_and_label_equality_links() {
    assert_eq!(
        Dmrs::from(&ALL_OWLS.parse().unwrap()).to_string(),
        "dmrs { [top=10003 index=10003] 10000 [_nearly_x<0:6> e]; 10001 [_all_q<7:10>]; \
         10002 [named<-1:-1>(\"Owl\") x]; 10003 [_try_v<-1:-1> e TENSE=pres SF=prop]; \
         10004 [_hoot_v<-1:-1> e]; \
         10001:RSTR/H -> 10002; 10003:ARG2/HEQ -> 10004; 10003:ARG1/NEQ -> 10002; \
         10004:ARG1/NEQ -> 10002; 10000:MOD/EQ -> 10001; }"
    );
}

#[test]
fn eds_has_bound_variables_and_predicate_modifiers() {
    assert_eq!(
        Eds::from(&ALL_OWLS.parse().unwrap()).to_string(),
        "{e2: e5:_nearly_x<0:6>{e}[ARG1 _1] _1:_all_q<7:10>[BV x3] x3:named(\"Owl\"){x}[] \
         e2:_try_v{e SF prop, TENSE pres}[ARG1 x3, ARG2 e11] e11:_hoot_v{e}[ARG1 x3]}"
    );
}

#[test]
fn a_cyclic_mrs_without_intrinsic_variables_is_converted() {
    let text = "[ TOP: h0 RELS: < [ a LBL: h1 ARG1: h2 ] [ b LBL: h2 ARG1: h1 ] > ]";
    assert_eq!(
        Eds::from(&text.parse().unwrap()).to_string(),
        "{_1:a{u}[ARG1 _2] _2:b{u}[ARG1 _1]}"
    );
}

proptest! {
    #![proptest_config(create_seeded_config(200))]

    #[test]
    fn any_string_survives_a_round_trip(text in r#"["'\\ \[\]<>:()a1é]{0,8}"#, is_quoted: bool) {
        let mut mrs: Mrs = OLD_OWL.parse().unwrap();
        let named = &mut mrs.predications[2];
        (named.predicate, named.is_quoted) = (text.clone(), is_quoted);
        named.arguments[0].1 = Value::Constant(text.clone());
        let reread: Mrs = mrs.to_string().parse().unwrap();
        prop_assert_eq!(&reread.predications[2].predicate, &text);
        prop_assert_eq!(reread.predications[2].constant(), Some(&*text));
    }
}
