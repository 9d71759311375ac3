//! Computes node labels, such as `VP/NP`, from the templates in `parse-node-labels`.

use crate::engine::grammar::{Grammar, Instance, LABEL_STATUS};
use crate::engine::tfs::{Feature, FeatureStructureRef, Unifier, UnifierCell};
use crate::engine::types::TypeId;

/// A sign has the label of the first template that unifies with it.
pub(super) struct LabelMatcher {
    grammar: Grammar,
    templates: Vec<LabelTemplate>,
    /// Meta-templates with their suffixes. The label of a gap is written between the text of the
    /// template and the suffix.
    gap_templates: Vec<(LabelTemplate, String)>,
    gap_path_in_sign: Option<Vec<Feature>>,
    gap_path_in_template: Option<Vec<Feature>>,
}

struct LabelTemplate {
    text: String,
    instance: Instance,
}

impl LabelMatcher {
    pub fn new(grammar: &Grammar) -> Self {
        let (config, hierarchy) = (grammar.config(), grammar.hierarchy());
        let label_path = grammar.resolve_path(&config.label_path);
        let mut matcher = Self {
            grammar: grammar.clone(),
            templates: Vec::new(),
            gap_templates: Vec::new(),
            gap_path_in_sign: grammar.resolve_path(&config.recursive_label_path_in_sign),
            gap_path_in_template: grammar.resolve_path(&config.recursive_label_path_in_label),
        };
        let list_instances = |status: Option<&'static str>| {
            grammar.instances().iter().filter(move |instance| instance.status.as_deref() == status)
        };
        // Without a label file, the templates are the instances with a label text and no status.
        let status = list_instances(Some(LABEL_STATUS)).next().map(|_| LABEL_STATUS);
        for instance in list_instances(status) {
            let get_text = |path: &[Feature]| {
                let root = grammar.get_root_node(grammar.get_structure(instance));
                let value = root.follow_path(path)?.type_id();
                hierarchy.is_string(value).then(|| hierarchy.name(value).to_owned())
            };
            let get_affix = |name| get_text(&[grammar.find_feature(name)?]);
            let make_template = |text| LabelTemplate { text, instance: instance.clone() };
            if let Some(prefix) = get_affix("META-PREFIX") {
                let suffix = get_affix("META-SUFFIX").unwrap_or_default();
                matcher.gap_templates.push((make_template(prefix), suffix));
            } else if let Some(text) = label_path.as_deref().and_then(get_text) {
                matcher.templates.push(make_template(text));
            }
        }
        matcher
    }

    pub fn find_label(
        &self,
        unifier: &mut Unifier,
        sign: FeatureStructureRef<'_>,
    ) -> Option<String> {
        let mut templates = self.templates.iter();
        let label = &templates.find(|template| self.matches_sign(template, unifier, sign))?.text;
        Some(match self.format_gap(unifier, sign) {
            Some(gap) => format!("{label}{gap}"),
            None => label.clone(),
        })
    }

    /// Returns the label suffix for the gap of `sign`, such as `/NP`. Returns `None` if `sign` has
    /// no gap or matches no meta-template.
    fn format_gap(&self, unifier: &mut Unifier, sign: FeatureStructureRef<'_>) -> Option<String> {
        let gap_path = self.gap_path_in_sign.as_ref()?;
        self.grammar.get_root_node(sign).follow_path(gap_path)?;
        let (meta_template, suffix) = (self.gap_templates.iter())
            .find(|(template, _)| self.matches_sign(template, unifier, sign))?;
        let gap_template = self.templates.iter().find(|template| {
            let (sign, template) = self.load_sign_and_template(template, unifier, sign);
            let template_path = self.gap_path_in_template.as_ref();
            let local = template_path.and_then(|path| follow_path(unifier, template, path));
            let pair = local.zip(follow_path(unifier, sign, gap_path));
            pair.is_some_and(|(local, gap)| unifier.unify(local, gap))
        });
        let gap_label = gap_template.map_or("?", |template| &template.text);
        Some(format!("{}{gap_label}{suffix}", meta_template.text))
    }

    fn load_sign_and_template(
        &self,
        template: &LabelTemplate,
        unifier: &mut Unifier,
        sign: FeatureStructureRef<'_>,
    ) -> (UnifierCell, UnifierCell) {
        unifier.clear();
        (unifier.load(sign), unifier.load(self.grammar.get_structure(&template.instance)))
    }

    fn matches_sign(
        &self,
        template: &LabelTemplate,
        unifier: &mut Unifier,
        sign: FeatureStructureRef<'_>,
    ) -> bool {
        let (sign, template) = self.load_sign_and_template(template, unifier, sign);
        // The root type of a template is not compatible with that of a sign.
        unifier.widen_type(template, TypeId::TOP);
        unifier.unify(sign, template)
    }
}

/// Like [`Unifier::find_value`], but also follows the arcs of a template that are not appropriate.
fn follow_path(unifier: &mut Unifier, start: UnifierCell, path: &[Feature]) -> Option<UnifierCell> {
    path.iter().try_fold(start, |cell, &feature| {
        unifier.find_stored_value(cell, [feature]).or_else(|| unifier.find_value(cell, &[feature]))
    })
}
