//! Times compilation, unification and parsing with the bundled grammar.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use headward::engine::grammar::{Grammar, GrammarOrigin};
use headward::engine::tfs::Restrictor;
use headward::pipeline::{Options, Parser};

fn compile_bundled_grammar() -> Grammar {
    Grammar::compile(&GrammarOrigin::Bundled).into_result().expect("the bundled grammar compiles")
}

/// Returns the sentences of the project's treebank.
fn read_sentences() -> Vec<&'static str> {
    let rows = include_str!("../treebank/general.tsv").lines().filter(|row| !row.starts_with('#'));
    rows.filter_map(|row| Some(row.split_once('\t')?.0)).collect()
}

fn bench_compilation(criterion: &mut Criterion) {
    criterion.bench_function("compile", |bencher| bencher.iter(compile_bundled_grammar));
}

/// Unifies each rule's first daughter with a sample of words, and copies the mother on success.
fn bench_unification(criterion: &mut Criterion) {
    let grammar = compile_bundled_grammar();
    let mut unifier = grammar.create_unifier();
    let words: Vec<_> = (grammar.entries().step_by(100))
        .filter_map(|entry| {
            unifier.clear();
            let root = grammar.entry(entry).load(&mut unifier)?;
            unifier.freeze(root, &Restrictor::NONE)
        })
        .collect();
    criterion.bench_function("unify", |bencher| {
        bencher.iter(|| {
            for ((rule, _), word) in itertools::iproduct!(grammar.rules(), &words) {
                unifier.clear();
                let (cells, word) = (grammar.load_rule(rule, &mut unifier), unifier.load(word));
                if unifier.unify(cells[1], word) {
                    black_box(unifier.freeze_in_place(cells[0], &[], &Restrictor::NONE));
                }
            }
        })
    });
}

/// Each run has a new parser, so that its caches start empty.
fn bench_parsing(criterion: &mut Criterion) {
    let (grammar, sentences) = (compile_bundled_grammar(), read_sentences());
    let mut group = criterion.benchmark_group("parse");
    group.sample_size(10).throughput(criterion::Throughput::Elements(sentences.len() as u64));
    for (name, count) in [("best", false), ("count", true)] {
        let options = Options { count, ..Options::default() };
        group.bench_function(BenchmarkId::from_parameter(name), |bencher| {
            bencher.iter(|| {
                let parser = Parser::new(&grammar).expect("the bundled model loads");
                sentences
                    .iter()
                    .for_each(|sentence| _ = black_box(parser.parse_with(sentence, &options)));
            })
        });
    }
}

criterion_group!(benches, bench_compilation, bench_unification, bench_parsing);
criterion_main!(benches);
