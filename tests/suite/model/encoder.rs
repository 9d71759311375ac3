//! Models with an encoder, which here is a tiny BERT with random weights.

use std::num::NonZeroUsize;
use std::path::Path;

use headward::model::encoder::Encoder;
use headward::training::{self, TrainingOptions};
use headward::{Options, Parser, Status};
use itertools::Itertools;
use serde_json::json;
use tempfile::TempDir;

use super::toy_grammar::{ToyGrammar, create_toy_treebank, format_gold_derivation};

const PIECES: [&str; 9] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "b", "c", "d", "##a"];
const VECTOR_SIZE: usize = 8;
const POSITION_COUNT: usize = 14;

fn write_weights(path: &Path, seed: u64) {
    let mut shapes = vec![
        ("embeddings.word_embeddings.weight".to_owned(), vec![PIECES.len(), VECTOR_SIZE]),
        ("embeddings.position_embeddings.weight".to_owned(), vec![POSITION_COUNT, VECTOR_SIZE]),
        ("embeddings.token_type_embeddings.weight".to_owned(), vec![2, VECTOR_SIZE]),
    ];
    let layer_parts = "attention.self.query attention.self.key attention.self.value \
        attention.output.dense attention.output.LayerNorm intermediate.dense output.dense \
        output.LayerNorm";
    let names = (0..2).cartesian_product(layer_parts.split(' ').collect_vec());
    let names = names.map(|(layer, part)| format!("encoder.layer.{layer}.{part}"));
    for name in names.chain(["embeddings.LayerNorm".to_owned()]) {
        let rank = if name.ends_with("Norm") { 1 } else { 2 };
        shapes.push((format!("{name}.weight"), vec![VECTOR_SIZE; rank]));
        shapes.push((format!("{name}.bias"), vec![VECTOR_SIZE]));
    }
    let (mut rng, mut header, mut data) = (fastrand::Rng::with_seed(seed), json!({}), Vec::new());
    for (name, shape) in shapes {
        let start = data.len();
        let values = (0..shape.iter().product()).map(|_| 2.0 * rng.f32() - 1.0);
        data.extend(values.flat_map(f32::to_le_bytes));
        header[name] = json!({"dtype": "F32", "shape": shape, "data_offsets": [start, data.len()]});
    }
    let header = header.to_string().into_bytes();
    std::fs::write(path, [&(header.len() as u64).to_le_bytes()[..], &header, &data].concat())
        .unwrap();
}

fn create_encoder_directory() -> TempDir {
    let config = json!({
        "model_type": "bert", "hidden_size": VECTOR_SIZE, "num_hidden_layers": 2,
        "num_attention_heads": 2, "hidden_act": "gelu",
    });
    let vocabulary: serde_json::Map<_, _> =
        PIECES.iter().zip(0..).map(|(&piece, id)| (piece.into(), id.into())).collect();
    let tokenizer = json!({
        "version": "1.0", "added_tokens": [], "normalizer": null, "decoder": null,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100, "vocab": vocabulary,
        },
    });
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("config.json"), config.to_string()).unwrap();
    std::fs::write(directory.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
    write_weights(&directory.path().join("model.safetensors"), 1);
    directory
}

fn encode_sentences(directory: &TempDir, sentences: &[&str]) -> Vec<Vec<i8>> {
    let encoder = Encoder::open(directory.path().to_str().unwrap()).unwrap();
    let batch = sentences.iter().map(|text| text.split_whitespace().collect()).collect_vec();
    encoder.encode_batch(&batch).unwrap().iter().map(|vectors| vectors.to_vec()).collect()
}

#[test]
fn a_sentence_has_the_same_vectors_alone_and_in_a_batch() {
    let directory = create_encoder_directory();
    let long_sentence = "a baa c d ".repeat(200);
    let sentences = ["c b a", "", "a", "d d zebra", &long_sentence, "caa b"];
    for (sentence, actual) in sentences.iter().zip(encode_sentences(&directory, &sentences)) {
        let expected = encode_sentences(&directory, &[sentence]).remove(0);
        assert_eq!(actual.len(), sentence.split_whitespace().count() * VECTOR_SIZE);
        assert!(actual.iter().zip_eq(expected).all(|(left, right)| left.abs_diff(right) <= 1));
    }
}

#[test]
fn a_long_sentence_is_read_in_overlapping_windows() {
    let (directory, window_length) = (create_encoder_directory(), POSITION_COUNT - 2);
    let tokens = "a b c d c a a d b b c a d c b a d d a c b c a b".split(' ').collect_vec();
    let texts =
        [&tokens[..], &tokens[..window_length], &tokens[6..6 + window_length], &tokens[12..]];
    let texts = texts.map(|tokens| tokens.join(" "));
    let vectors = encode_sentences(&directory, &texts.each_ref().map(String::as_str));
    let outputs = [(1, 0..9), (2, 3..9), (3, 3..12)].map(|(window, range)| {
        &vectors[window][range.start * VECTOR_SIZE..range.end * VECTOR_SIZE]
    });
    assert_eq!(vectors[0], outputs.concat());
}

#[test]
fn both_kinds_of_model_learn_with_an_encoder_and_refuse_another() {
    let (toy, directory) = (ToyGrammar::new(), create_encoder_directory());
    let gold = create_toy_treebank().into_iter().step_by(3).collect_vec();
    let encoder = Some(directory.path().display().to_string());
    let options = TrainingOptions { encoder, ..TrainingOptions::default() };
    let models = [training::train, training::train_linear_models]
        .map(|train| train(&toy.grammar, &gold, &options, &|_, _, _| Ok(())).unwrap().model);
    let sentences = ["b a c", "a d a c", "c b a d"];
    for model in &models {
        let (parser, mut actual) = (toy.create_parser(model.clone()), Vec::new());
        let consume = |analysis: headward::Analysis| {
            actual.push(analysis.best().unwrap().udf().top.format_outline());
            Ok(())
        };
        parser
            .parse_all(sentences.iter(), &Options::default(), NonZeroUsize::MIN, consume)
            .unwrap();
        let format_gold = |sentence: &str| {
            let udf = format_gold_derivation(&sentence.split(' ').collect_vec(), 0);
            udf.parse::<headward::formats::tsdb::Udf>().unwrap().top.format_outline()
        };
        assert_eq!(actual, sentences.map(format_gold));
        assert_eq!(parser.parse(&"a b c d ".repeat(6)).status, Status::Ok);
    }
    let load_model = || Parser::with_model(&toy.grammar, Some(models[0].clone())).err().unwrap();
    write_weights(&directory.path().join("model.safetensors"), 2);
    assert!(load_model().message().contains("not the encoder that the model was trained with"));
    std::fs::remove_file(directory.path().join("tokenizer.json")).unwrap();
    assert!(load_model().message().contains("has no tokenizer.json"));
}

#[test]
fn invalid_encoder_files_give_errors_that_name_them() {
    let unsupported =
        r#"{"model_type": "gpt2", "dim": 8, "n_layers": 1, "n_heads": 1, "activation": "gelu"}"#;
    for (file_name, content, expected) in [
        ("config.json", "{", "config.json: "),
        ("config.json", unsupported, "model_type is `gpt2`"),
        ("tokenizer.json", "[]", "tokenizer.json: "),
        ("model.safetensors", "version https://git-lfs.github.com/spec/v1", "header"),
    ] {
        let directory = create_encoder_directory();
        std::fs::write(directory.path().join(file_name), content).unwrap();
        let error = Encoder::open(directory.path().to_str().unwrap()).err().unwrap();
        assert!(error.message().contains(expected), "{error}");
    }
    assert!(Encoder::open("./missing").err().unwrap().message().contains("has no config.json"));
}
