//! A ranking model or a tagger's model is rejected, or can be queried.
#![no_main]

use headward::engine::grammar::{CompiledMem, MemLabel, MemTable};
use headward::error::Source;
use headward::formats::hmm::read_hmm;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let source = Source::new("model", input);
    if let Ok(hmm) = read_hmm(&source) {
        let word_tags = hmm.words.iter().flat_map(|(_, tags)| tags.iter().map(|&(tag, _)| tag));
        let trigram_tags = hmm.transitions.iter().flat_map(|&(trigram, _)| trigram);
        assert!(word_tags.chain(trigram_tags).all(|tag| tag < hmm.tags.len()));
    }
    if let Ok(compiled) = CompiledMem::compile(&source) {
        let table = MemTable::new(&compiled.words);
        let labels: Vec<_> = input.split([' ', ']']).map(MemLabel::from_name).collect();
        let mut context = table.get_root_context();
        for local_tree in labels.windows(3) {
            table.visit_weights(local_tree, |weights| _ = table.get_weight(weights, context));
            context = table.get_daughter_context(context, local_tree[0]);
        }
    }
});
