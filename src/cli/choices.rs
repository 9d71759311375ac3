//! Value parsers, with help texts, for the enumerations of the library.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::{Estimator, FeatureGroup, Preset, RareFeatureMethod};

/// Returns a parser that accepts the names in `choices`, and lists each with `get_help`.
pub fn create_choice_parser<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
    get_help: fn(T) -> Option<&'static str>,
) -> impl TypedValueParser<Value = T> {
    let values = choices.map(|(name, value)| {
        get_help(value).into_iter().fold(PossibleValue::new(name), PossibleValue::help)
    });
    PossibleValuesParser::new(values).try_map(move |argument| {
        let choice = choices.iter().find(|(name, _)| *name == argument);
        choice.map(|&(_, value)| value).ok_or("unknown value")
    })
}

pub fn create_preset_parser() -> impl TypedValueParser<Value = Preset> {
    create_choice_parser(Preset::NAMES, |preset| {
        Some(match preset {
            Preset::PaperPos => "p(B|s) with predicates named by part of speech",
            Preset::PaperSurface => "p(B|s) with predicates named by surface word",
            Preset::PaperBoth => "p(B|s) with both kinds of indicator",
        })
    })
}

pub fn create_rare_feature_method_parser() -> impl TypedValueParser<Value = RareFeatureMethod> {
    create_choice_parser(RareFeatureMethod::NAMES, |method| {
        Some(match method {
            RareFeatureMethod::Gaussian => "A Gaussian prior shrinks every weight towards 0",
            RareFeatureMethod::CutOff => "Omit features with oracle readings in under 3 sentences",
            RareFeatureMethod::Bayesian => "Estimate counts under a Beta prior for each template",
        })
    })
}

pub fn create_feature_group_parser() -> impl TypedValueParser<Value = FeatureGroup> {
    use FeatureGroup::*;
    create_choice_parser(FeatureGroup::NAMES, |group| {
        Some(match group {
            Schemata => "Rules with the categories of their mothers and daughters",
            LexicalTypes => "Lexical types with their words, neighbours and filter probabilities",
            Spans => "Words and classes at the boundaries of phrases",
            Pairs => "Heads with their dependents, by word and by class",
            Distance => "The distance from each dependent to its head",
            Triples => "Predicates with both their arguments, scored in the forest",
            Indicators => "Indicators over whole argument structures, for reranking",
        })
    })
}

pub fn create_estimator_parser() -> impl TypedValueParser<Value = Estimator> {
    create_choice_parser(
        Estimator::ALL.map(|estimator| (estimator.name(), estimator)),
        |estimator| {
            Some(match estimator {
                Estimator::Pruned { .. } => "Relative frequency, without rare evidence",
                Estimator::LogOdds { .. } => "Smoothed log-likelihood ratio",
                Estimator::Uniform => "Bayesian, with a uniform prior",
                Estimator::Beta => "Bayesian, with a prior fitted to each evidence type",
                Estimator::Maxent => "The sum of jointly fitted weights of all applicable rules",
            })
        },
    )
}
