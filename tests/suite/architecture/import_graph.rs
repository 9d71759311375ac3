//! Resolves the paths in a crate's source files to the files that define their targets.

use std::collections::{BTreeMap, BTreeSet};

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, Item, Token, UseTree, Visibility};

/// The segments of a path. The module path of the crate root is empty.
pub type Segments = Vec<String>;

/// For each file module, the other file modules whose items it names. A re-export is no edge.
pub type ImportGraph = BTreeMap<Segments, BTreeSet<Segments>>;

/// Bounds the recursion through imports that refer to each other, such as `use name::name`.
const MAX_RESOLUTION_DEPTH: usize = 12;

/// The names that one file defines, imports and uses.
#[derive(Default)]
struct ModuleScope {
    definitions: BTreeSet<String>,
    imports: BTreeMap<String, Segments>,
    glob_imports: Vec<Segments>,
    used_paths: Vec<Segments>,
}

impl ModuleScope {
    fn add_use_tree(&mut self, prefix: &[String], tree: &UseTree, is_reexport: bool) {
        let extend_prefix = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        let (path, alias) = match tree {
            UseTree::Path(path) => {
                return self.add_use_tree(&extend_prefix(&path.ident), &path.tree, is_reexport);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_use_tree(prefix, tree, is_reexport);
                }
                return;
            }
            UseTree::Glob(_) => return self.glob_imports.push(prefix.to_vec()),
            UseTree::Name(name) if name.ident == "self" => {
                (prefix.to_vec(), prefix[prefix.len() - 1].clone())
            }
            UseTree::Name(name) => (extend_prefix(&name.ident), name.ident.to_string()),
            UseTree::Rename(rename) => (extend_prefix(&rename.ident), rename.rename.to_string()),
        };
        if !is_reexport {
            self.used_paths.push(path.clone());
        }
        self.imports.insert(alias, path);
    }
}

impl Visit<'_> for ModuleScope {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use_tree(&[], &item.tree, !matches!(item.vis, Visibility::Inherited));
    }

    /// Skips inline modules, such as unit tests, in which `super` has another meaning.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    /// Skips the path in `pub(in path)`, which uses no item.
    fn visit_visibility(&mut self, _: &Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        // A single segment is a local name, or else its `use` item has recorded it.
        if path.segments.len() > 1 {
            let segments = path.segments.iter().map(|segment| segment.ident.to_string());
            self.used_paths.push(segments.collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, invocation: &syn::Macro) {
        self.visit_path(&invocation.path);
        let arguments = invocation.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
    }
}

fn get_defined_name(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        _ => None,
    }
}

fn parse_scope(source: &str) -> ModuleScope {
    let file = syn::parse_file(source).unwrap();
    let definitions = file.items.iter().filter_map(get_defined_name).map(ToString::to_string);
    let mut scope = ModuleScope { definitions: definitions.collect(), ..ModuleScope::default() };
    scope.visit_file(&file);
    scope
}

enum PathTarget {
    Module(Segments),
    ItemIn(Segments),
}

struct PathResolver(BTreeMap<Segments, ModuleScope>);

impl PathResolver {
    /// Resolves `path` as written in `module`. Returns `None` if it leads out of the crate.
    fn resolve(&self, module: &[String], path: &[String], depth: usize) -> Option<PathTarget> {
        let mut module = module.to_vec();
        for (index, segment) in path.iter().enumerate() {
            match segment.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ => match self.find_name(&module, segment, index + 1 == path.len(), depth)? {
                    PathTarget::Module(child) => module = child,
                    item => return Some(item),
                },
            }
        }
        Some(PathTarget::Module(module))
    }

    /// A function may have the name of a module. It takes precedence only if `is_last_segment`.
    fn find_name(
        &self,
        module: &[String],
        name: &String,
        is_last_segment: bool,
        depth: usize,
    ) -> Option<PathTarget> {
        let scope = self.0.get(module).filter(|_| depth < MAX_RESOLUTION_DEPTH)?;
        let child = [module, std::slice::from_ref(name)].concat();
        let is_module = self.0.contains_key(&child);
        if is_last_segment || !is_module {
            if scope.definitions.contains(name) {
                return Some(PathTarget::ItemIn(module.to_vec()));
            }
            if let Some(path) = scope.imports.get(name) {
                return self.resolve(module, path, depth + 1);
            }
        }
        if is_module {
            return Some(PathTarget::Module(child));
        }
        let mut glob_imports = scope.glob_imports.iter().filter(|path| path[0] != *name);
        glob_imports.find_map(|path| match self.resolve(module, path, depth + 1)? {
            PathTarget::Module(source) => self.find_name(&source, name, is_last_segment, depth + 1),
            PathTarget::ItemIn(_) => None,
        })
    }
}

/// Builds the graph from pairs of a module path and the source text of its file.
pub fn build_import_graph(sources: impl IntoIterator<Item = (Segments, String)>) -> ImportGraph {
    let scopes = sources.into_iter().map(|(module, source)| (module, parse_scope(&source)));
    let resolver = PathResolver(scopes.collect());
    let list_dependencies = |(module, scope): (&Segments, &ModuleScope)| {
        let targets = scope.used_paths.iter().filter_map(|path| resolver.resolve(module, path, 0));
        let dependencies = targets.filter_map(|target| match target {
            PathTarget::ItemIn(dependency) if dependency != *module => Some(dependency),
            _ => None,
        });
        (module.clone(), dependencies.collect())
    };
    resolver.0.iter().map(list_dependencies).collect()
}
