//! Reads the list at a configured path.

use crate::engine::grammar::Grammar;
use crate::engine::tfs::{Feature, Node};

/// The path to a list or to a list wrapper, such as a difference list.
pub(super) struct ListPath {
    path: Option<Vec<Feature>>,
    first: Option<Feature>,
    rest: Option<Feature>,
    list: Option<Feature>,
    last: Option<Feature>,
}

impl ListPath {
    /// A final `LIST` in `path` is dropped, so that the wrapper's `LAST` can end the list.
    pub fn new(grammar: &Grammar, mut path: Option<Vec<Feature>>) -> Self {
        let [first, rest, list, last] =
            ["FIRST", "REST", "LIST", "LAST"].map(|name| grammar.find_feature(name));
        if let Some(path) = &mut path {
            path.pop_if(|feature| Some(*feature) == list);
        }
        Self { path, first, rest, list, last }
    }

    /// Yields the elements of the list at this path from `node`, or nothing if there is no list.
    pub fn iterate_elements<'a>(&self, node: Node<'a>) -> impl Iterator<Item = Node<'a>> {
        let wrapper = self.path.as_ref().and_then(|path| node.follow_path(path));
        let end = wrapper.and_then(|wrapper| wrapper.get(self.last?)).map(Node::id);
        let start = wrapper.and_then(|wrapper| wrapper.get(self.list?)).or(wrapper);
        std::iter::successors(start, |cons| cons.get(self.rest?))
            .take_while(move |cons| Some(cons.id()) != end)
            .map_while(|cons| cons.get(self.first?))
    }
}
