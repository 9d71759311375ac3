//! A hash that identifies a compiled grammar.

use super::compiled::Grammar;
use crate::engine::types::TypeId;

impl Grammar {
    /// Returns a hash of the compiled grammar, its settings and the files that they name.
    pub fn compute_digest(&self) -> u64 {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        hasher.update(bytemuck::cast_slice(self.signature.pool.words()));
        // Equal structures may belong to differently named types, entries and rules.
        let mut add_text = |text: &str| [text.as_bytes(), &[0]].map(|bytes| hasher.update(bytes));
        let hierarchy = self.hierarchy();
        let statements = self.config().statements.iter();
        let settings = statements
            .flat_map(|statement| std::iter::once(&statement.key).chain(&statement.value));
        let irregulars = self.irregular_forms().iter().flat_map(|irregular| {
            [&*irregular.form, self.rule(irregular.rule()).name(), &irregular.stem]
        });
        let texts = (settings.map(String::as_str))
            .chain((0..hierarchy.first_free_id()).map(|id| hierarchy.name(TypeId(id))))
            .chain(self.signature.features.names.iter())
            .chain(self.entries().map(|id| self.entry(id).name()))
            .chain(self.instances().iter().flat_map(|instance| {
                let patterns = instance.patterns.iter().map(|(_, text)| text.as_str());
                patterns.chain([&*instance.name, instance.status.as_deref().unwrap_or_default()])
            }))
            .chain(self.tables.letter_sets.iter().flat_map(|(name, set)| [&**name, &**set]))
            .chain(irregulars);
        texts.for_each(|text| _ = add_text(text));
        for (_, rule) in self.rules() {
            add_text(&format!("{} {:?}", rule.name(), rule.affix()));
        }
        for type_id in hierarchy.types() {
            add_text(&format!("{:?}", hierarchy.parents(type_id)));
        }
        hasher.digest()
    }
}
