//! Moves punctuation from where the grammar attaches it to where treebanks do.

use crate::formats::corpus::Tree;

#[derive(Debug, Default)]
pub struct PunctuationRules {
    pub tags: Vec<String>,
    /// The tags that attach directly to the root.
    pub outermost_tags: Vec<String>,
    /// Alternating opening and closing tags. The members of a pair stay in the same bracket.
    pub paired_tags: Vec<String>,
    /// The labels of brackets that keep the punctuation at their boundaries.
    pub enclosing_labels: Vec<String>,
}

impl PunctuationRules {
    pub fn is_punctuation(&self, tag: &str) -> bool {
        self.tags.iter().chain(&self.outermost_tags).any(|listed| listed == tag)
    }

    /// Raises punctuation out of each bracket that it starts or ends, up to the highest phrase.
    pub fn raise_punctuation(&self, root: Tree) -> Tree {
        let is_outermost = |leaf: &Tree| self.outermost_tags.contains(&leaf.label);
        let mut children = Vec::new();
        for child in root.children {
            self.raise_from_phrase(child, &is_outermost, &mut children);
        }
        Tree::phrase(root.label, children)
    }

    /// Appends `phrase` to `sisters`, between those of its boundary leaves that satisfy
    /// `is_raised`.
    fn raise_from_phrase(
        &self,
        mut phrase: Tree,
        is_raised: &dyn Fn(&Tree) -> bool,
        sisters: &mut Vec<Tree>,
    ) {
        let is_punctuation = |leaf: &Tree| self.is_punctuation(&leaf.label);
        let mut children = Vec::with_capacity(phrase.children.len());
        for child in std::mem::take(&mut phrase.children) {
            self.raise_from_phrase(child, &is_punctuation, &mut children);
        }
        let is_kept = |child: &Tree| child.word.is_none() || !is_raised(child);
        let kept_range = children.iter().position(is_kept).zip(children.iter().rposition(is_kept));
        let Some((first, last)) =
            kept_range.filter(|_| !self.enclosing_labels.contains(&phrase.label))
        else {
            return sisters.push(Tree { children, ..phrase });
        };
        let (first, last) = self.extend_to_pairs(&children, first, last);
        let trailing = children.split_off(last + 1);
        sisters.extend(children.drain(..first));
        sisters.push(Tree { children, ..phrase });
        sisters.extend(trailing);
    }

    /// Extends `first..=last` to include the partner of each unbalanced paired tag in it.
    fn extend_to_pairs(
        &self,
        sisters: &[Tree],
        mut first: usize,
        mut last: usize,
    ) -> (usize, usize) {
        for [opening, closing] in self.paired_tags.as_chunks().0 {
            let count_tag = |tag: &String| {
                sisters[first..=last].iter().filter(|sister| sister.label == *tag).count()
            };
            let (opening_count, closing_count) = (count_tag(opening), count_tag(closing));
            if opening_count > closing_count {
                last = (last..sisters.len())
                    .find(|&index| sisters[index].label == *closing)
                    .unwrap_or(last);
            } else if closing_count > opening_count {
                first =
                    (0..first).rfind(|&index| sisters[index].label == *opening).unwrap_or(first);
            }
        }
        (first, last)
    }
}
