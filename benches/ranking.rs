//! Times ranking and training with the bundled grammar.

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::path::Path;

use criterion::{Criterion, criterion_group, criterion_main};
use headward::engine::chart::UnpackRequest;
use headward::files::UTF_8;
use headward::formats::corpus::Corpus;
use headward::pipeline::{Options, Parser};
use headward::training::{self, Preset};

/// Each further phrase multiplies the readings, which the ranker must not list.
fn bench_ranking(criterion: &mut Criterion) {
    let parser = Parser::bundled().expect("the bundled model loads");
    let mut group = criterion.benchmark_group("rank");
    for phrase_count in [2, 8, 16] {
        let sentence = format!("I saw a man{}.", " in a park".repeat(phrase_count));
        let mut worker = parser.create_worker();
        let exhaustive = Options { count: true, ..Options::default() };
        let search_result = worker
            .search_forest(&sentence, &exhaustive, Default::default())
            .expect("within the limits");
        let (ranker, forest) = (parser.ranker(), &search_result.forest);
        group.bench_function(format!("{} readings", forest.count_trees()), |bencher| {
            bencher.iter(|| {
                let sentence = search_result.sentence_context();
                let request = &mut UnpackRequest {
                    max_count: 1,
                    unchecked_chart: None,
                    filter: &mut |_, _| Ok(true),
                };
                black_box(ranker.rank_readings(
                    worker.chart(),
                    forest,
                    sentence,
                    request,
                    &mut |_, _| None,
                ))
            })
        });
    }
}

fn bench_training(criterion: &mut Criterion) {
    let parser = Parser::bundled().expect("the bundled model loads");
    let treebank = Path::new(env!("CARGO_MANIFEST_DIR")).join("treebank");
    let gold = Corpus::read(&[treebank], UTF_8).expect("the treebank is valid").sentences;
    let mut group = criterion.benchmark_group("train");
    group.sample_size(10).throughput(criterion::Throughput::Elements(gold.len() as u64));
    for (name, preset) in [("default", None), ("paper-both", Some(Preset::PaperBoth))] {
        let options =
            training::TrainingOptions { preset, jobs: NonZeroUsize::MIN, ..Default::default() };
        let train = || training::train(parser.grammar(), &gold, &options, &|_, _, _| Ok(()));
        group.bench_function(name, |bencher| bencher.iter(|| train().expect("training succeeds")));
    }
}

criterion_group!(benches, bench_ranking, bench_training);
criterion_main!(benches);
