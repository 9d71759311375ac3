//! Loads and saves a trained model, and loads a DELPH-IN `.mem` file.

use std::path::Path;

use super::archive::Archive;
use super::fingerprint::{GrammarFingerprint, format_grammar_name};
use super::sections::{ModelHeader, ModelSections, RankingMethod, SectionId};
use crate::engine::grammar::{Grammar, GrammarOrigin, find_bundled_file};
use crate::error::{Error, Result, Source};
use crate::files::{self, Encoding, SharedBytes};
use crate::formats::mem::is_mem;
use crate::ml::WeightTable;
use crate::model::chart_model::ChartModel;
use crate::model::conversion::ConversionModel;
use crate::model::indicators::IndicatorSummary;
use crate::model::mem::Mem;

#[derive(Clone)]
pub enum ModelContent {
    Trained(ModelHeader, Archive),
    Mem(Mem),
}

#[derive(Clone)]
pub struct Model {
    /// The file name that errors cite.
    name: String,
    pub(in crate::model) content: ModelContent,
}

impl Model {
    /// Serialises `sections` into a model for `grammar`.
    pub fn new(grammar: &Grammar, sections: &ModelSections) -> Result<Self> {
        let header = ModelHeader {
            fingerprint: GrammarFingerprint::new(grammar),
            method: sections.method,
            credit: sections.credit.clone(),
        };
        let contents: [(SectionId, &[u8]); _] = [
            (SectionId::Header, &serde_json::to_vec(&header).map_err(Error::new)?),
            (SectionId::ForestWeights, &WeightTable::serialize(&sections.forest_weights)),
            (SectionId::SpanWeights, &WeightTable::serialize(&sections.span_weights)),
            (SectionId::IndicatorWeights, &WeightTable::serialize(&sections.indicator_weights)),
            (SectionId::UserIndicators, sections.user_indicators.as_bytes()),
            (
                SectionId::IndicatorSummaries,
                &serde_json::to_vec(&sections.indicator_summaries).map_err(Error::new)?,
            ),
            (SectionId::SenseLists, sections.sense_lists.as_bytes()),
            (SectionId::Supertagger, &sections.supertagger),
            (SectionId::Conversion, &sections.conversion.to_bytes()),
        ];
        let mut contents = contents.map(|(id, bytes)| (id.name(), bytes)).to_vec();
        // A model has the lowest version that can hold it, so that older releases can open it.
        let mut version = 1;
        if sections.method.has_chart_model() {
            let names = SectionId::CHART_MODEL.map(SectionId::name).into_iter();
            contents.extend(names.zip(sections.chart_model.iter().map(Vec::as_slice)));
            contents.push((SectionId::WordClasses.name(), sections.word_classes.as_bytes()));
            version = 2;
        }
        let archive = Archive::from_sections(version, &contents)?;
        Ok(Self {
            name: "the new model".to_owned(),
            content: ModelContent::Trained(header, archive),
        })
    }

    /// Reads a model file or a `.mem` file. Returns an error if it was not trained for `grammar`.
    pub fn load(path: &Path, grammar: &Grammar, encoding: &'static Encoding) -> Result<Self> {
        // A pipe cannot be mapped, and a compressed file has no signature.
        let mapped = path.is_file().then(|| SharedBytes::map(path)).transpose()?;
        let bytes = match mapped.filter(|bytes| Archive::has_signature(bytes)) {
            Some(bytes) => bytes,
            None => SharedBytes::copy_from(&files::read_bytes(path)?)?,
        };
        Self::from_bytes(&path.display().to_string(), bytes, grammar, encoding)
    }

    /// Loads the model that the configuration of `grammar` names, if that file exists.
    pub fn load_configured(grammar: &Grammar, encoding: &'static Encoding) -> Result<Option<Self>> {
        let names = [&grammar.config().ranking_model, &grammar.config().maxent_model];
        let names = names.map(|setting| setting.value.first());
        let mut existing_files = names
            .into_iter()
            .flatten()
            .filter_map(|name| Some((name, grammar.find_attachment(name)?)));
        let Some((name, bytes)) = existing_files.next() else { return Ok(None) };
        // The compiler leaves the file that `maxent-model` names empty once it has read it.
        if bytes.is_empty() && Some(name) == names[1] {
            let content = Mem::from_grammar(grammar).map(ModelContent::Mem);
            return Ok(content.map(|content| Self { name: name.to_owned(), content }));
        }
        let embedded = find_bundled_file(Path::new(name))
            .filter(|_| *grammar.origin() == GrammarOrigin::Bundled);
        match embedded.and_then(Archive::open_embedded) {
            Some(archive) => Self::from_archive(name, archive).map(Some),
            None => {
                Self::from_bytes(name, SharedBytes::copy_from(bytes)?, grammar, encoding).map(Some)
            }
        }
    }

    fn from_bytes(
        name: &str,
        bytes: SharedBytes,
        grammar: &Grammar,
        encoding: &'static Encoding,
    ) -> Result<Self> {
        let model = if Archive::has_signature(&bytes) {
            Self::from_archive(name, Archive::open(name, bytes)?)?
        } else {
            let format_error =
                || Error::new(format!("{name}: this is neither a Headward model nor a .mem file"));
            let is_mem_name = name.trim_end_matches(".gz").ends_with(".mem");
            let text = files::decode(name, &bytes, encoding);
            let source = text.map_err(|cause| if is_mem_name { cause } else { format_error() })?;
            let source = Some(source).filter(is_mem).ok_or_else(format_error)?;
            Self { name: name.to_owned(), content: ModelContent::Mem(Mem::read(&source, grammar)?) }
        };
        let trained_for = match &model.content {
            ModelContent::Trained(header, _) if !header.fingerprint.matches(grammar) => {
                &header.fingerprint.grammar_name
            }
            ModelContent::Mem(mem) if !mem.fits(grammar) => "a grammar with other rules",
            _ => return Ok(model),
        };
        let message = format!(
            "{name}: this model is for {trained_for}, not for {}",
            format_grammar_name(grammar)
        );
        Err(Error::new(message).with_help("name its grammar with --grammar, or train a new model"))
    }

    fn from_archive(name: &str, archive: Archive) -> Result<Self> {
        let header = serde_json::from_slice(archive.get_section(SectionId::Header.name()))
            .map_err(|cause| Error::new(format!("{name}: the model header is invalid: {cause}")))?;
        Ok(Self { name: name.to_owned(), content: ModelContent::Trained(header, archive) })
    }

    /// Returns a warning if the model was trained with rules that `grammar` does not define.
    pub fn check_rules(&self, grammar: &Grammar) -> Option<String> {
        let header = match &self.content {
            ModelContent::Trained(header, _) => header,
            ModelContent::Mem(mem) => {
                return Some(format!("{}: {}", self.name, mem.check_rules(grammar)?));
            }
        };
        let missing_rules = header.fingerprint.list_missing_rules(grammar).join(", ");
        (!missing_rules.is_empty()).then(|| {
            format!(
                "{}: the grammar lacks rules that this model was trained with ({missing_rules}), \
                 which may lower its accuracy; train it again",
                self.name
            )
        })
    }

    /// Returns `None` for a `.mem` model.
    pub fn method(&self) -> Option<RankingMethod> {
        match &self.content {
            ModelContent::Trained(header, _) => Some(header.method),
            ModelContent::Mem(_) => None,
        }
    }

    /// Writes the model to `path` atomically.
    pub fn save(&self, path: &Path) -> Result<()> {
        let bytes = self.bytes().ok_or_else(|| Error::new("a .mem model cannot be saved"))?;
        files::write_atomically(path, bytes)
    }

    /// Returns the content of the model file, or `None` for a `.mem` model.
    pub fn bytes(&self) -> Option<&[u8]> {
        match &self.content {
            ModelContent::Trained(_, archive) => Some(archive.bytes()),
            ModelContent::Mem(_) => None,
        }
    }

    pub(in crate::model) fn get_section(&self, id: SectionId) -> &[u8] {
        match &self.content {
            ModelContent::Trained(_, archive) => archive.get_section(id.name()),
            ModelContent::Mem(_) => &[],
        }
    }

    pub(in crate::model) fn get_section_text(&self, id: SectionId) -> Source {
        Source::new(
            format!("{} ({})", self.name, id.name()),
            String::from_utf8_lossy(self.get_section(id)),
        )
    }

    pub(in crate::model) fn decode_indicator_summaries(&self) -> Result<Vec<IndicatorSummary>> {
        match self.get_section(SectionId::IndicatorSummaries) {
            [] => Ok(Vec::new()),
            bytes => serde_json::from_slice(bytes).map_err(|cause| {
                Error::new(format!("{}: the indicator summaries are invalid: {cause}", self.name))
            }),
        }
    }

    /// Returns `None` unless the method has a chart model.
    pub(in crate::model) fn open_chart_model(
        &self,
        grammar: &Grammar,
    ) -> Result<Option<ChartModel>> {
        let archive = match &self.content {
            ModelContent::Trained(header, archive) if header.method.has_chart_model() => archive,
            _ => return Ok(None),
        };
        let sections = SectionId::CHART_MODEL.map(|id| archive.share_section(id.name()));
        let create_error = || Error::new(format!("{}: the chart model is corrupt", self.name));
        ChartModel::open(grammar, sections).ok_or_else(create_error).map(Some)
    }

    pub(in crate::model) fn decode_conversion_model(&self) -> Result<ConversionModel> {
        match self.get_section(SectionId::Conversion) {
            [] => Ok(ConversionModel::default()),
            bytes => ConversionModel::from_bytes(bytes).ok_or_else(|| {
                let message =
                    format!("{}: the conversion section has an unsupported format", self.name);
                Error::new(message).with_help("train the model again")
            }),
        }
    }
}
