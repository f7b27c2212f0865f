//! The imports of `src/` form no cycle, and point down the layers. This needs no device.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};
use syn::{ItemMod, ItemUse, UseTree, Visibility};

/// The folders of `src/` that keep the rules.
const CHECKED: &[&str] =
    &["types", "expr", "driver", "runtime", "plan", "primitives", "kernel", "array", "reference"];

/// The lowest comes first. `reference` is in none, so nothing may import it.
const LAYERS: &[&[&str]] = &[
    &["types"],
    &["expr"],
    &["driver"],
    &["runtime"],
    &["plan"],
    &["primitives", "kernel"],
    &["array"],
];

/// From the crate's root, as in `["runtime", "queue"]`.
type Names = Vec<String>;

/// The paths that one file names outside its tests, as they are written.
#[derive(Default)]
struct File {
    imports: Vec<Names>,
    re_exports: Vec<Names>,
    /// How many inline modules the visit is inside.
    depth: usize,
}

impl<'ast> Visit<'ast> for File {
    fn visit_item_use(&mut self, item: &'ast ItemUse) {
        for path in leaves(&item.tree) {
            match item.vis {
                Visibility::Inherited => self.import(path),
                _ => self.re_exports.push(path),
            }
        }
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        if path.segments.len() > 1 {
            self.import(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_visibility(&mut self, _: &'ast Visibility) {}

    fn visit_item_mod(&mut self, item: &'ast ItemMod) {
        if item.ident != "tests" {
            self.depth += 1;
            visit::visit_item_mod(self, item);
            self.depth -= 1;
        }
    }
}

impl File {
    fn parse(source: &str) -> Self {
        let mut file = Self::default();
        file.visit_file(&syn::parse_file(source).unwrap());
        file
    }

    fn import(&mut self, path: Names) {
        let within_file = path.iter().take(self.depth).take_while(|name| *name == "super").count();
        self.imports.push(path[within_file..].to_vec());
    }
}

fn leaves(tree: &UseTree) -> Vec<Names> {
    match tree {
        UseTree::Path(path) => {
            let under = |rest| [vec![path.ident.to_string()], rest].concat();
            leaves(&path.tree).into_iter().map(under).collect()
        }
        UseTree::Name(name) => vec![vec![name.ident.to_string()]],
        UseTree::Rename(name) => vec![vec![name.ident.to_string()]],
        UseTree::Glob(_) => vec![vec!["*".into()]],
        UseTree::Group(group) => group.items.iter().flat_map(leaves).collect(),
    }
}

#[derive(Default)]
struct Crate(BTreeMap<Names, File>);

impl Crate {
    fn read(&mut self, folder: &Path, module: &[String]) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_stem().unwrap().to_string_lossy().into_owned();
            let is_own = name == "mod" || name == "lib";
            let inner = if is_own { module.to_vec() } else { [module, &[name]].concat() };
            if path.is_dir() {
                self.read(&path, &inner);
            } else if path.extension().is_some_and(|ending| ending == "rs") {
                self.0.insert(inner, File::parse(&fs::read_to_string(path).unwrap()));
            }
        }
    }

    /// The module that `path` leads to from `module`, and the item there. `None` for other crates.
    fn locate(&self, module: &Names, path: &Names) -> Option<(Names, Option<String>)> {
        let mut place = module.clone();
        for (index, name) in path.iter().enumerate() {
            let child = [&place[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => place.clear(),
                "super" => drop(place.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => place = child,
                _ => return (index > 0).then(|| (place, Some(name.clone()))),
            }
        }
        Some((place, None))
    }

    /// Follows re-exports to the module that defines the item.
    fn definer(&self, (module, item): (Names, Option<String>)) -> Names {
        let re_export = self.0[&module].re_exports.iter().find(|path| path.last() == item.as_ref());
        match re_export.and_then(|path| self.locate(&module, path)) {
            Some(next) if next.0 != module => self.definer(next),
            _ => module,
        }
    }

    fn problems(&self) -> BTreeSet<String> {
        let (mut problems, mut edges) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
        let is_checked =
            |module: &Names| module.first().is_some_and(|top| CHECKED.contains(&&**top));
        for (module, file) in self.0.iter().filter(|(module, _)| is_checked(module)) {
            let name = module.join("::");
            let imports = file.imports.iter().map(|path| (path, true));
            for (path, is_import) in imports.chain(file.re_exports.iter().map(|path| (path, false)))
            {
                let mut refuse =
                    |why| problems.insert(format!("{name}: {} {why}", path.join("::")));
                let may_name_ocl = module[0] == "driver" || name == "runtime::interop";
                if path.first().is_some_and(|first| first == "ocl") && !may_name_ocl {
                    refuse("is for the driver's layer");
                }
                let Some(found) = self.locate(module, path) else { continue };
                if found.0.is_empty() {
                    refuse("comes from the crate's root");
                } else if !may_import(&module[0], &found.0[0]) {
                    refuse("points the wrong way");
                } else if is_import {
                    let definer = self.definer(found).join("::");
                    edges
                        .entry(name.clone())
                        .or_default()
                        .extend((definer != name).then_some(definer));
                }
            }
        }
        problems.extend(cycle(edges).map(|cycle| format!("a cycle: {}", cycle.join(" > "))));
        problems
    }
}

fn may_import(importer: &str, imported: &str) -> bool {
    let layer = |folder| LAYERS.iter().position(|folders| folders.contains(&folder));
    let own = layer(importer).unwrap_or(LAYERS.len());
    importer == imported || layer(imported).is_some_and(|theirs| theirs <= own)
}

fn cycle(mut edges: BTreeMap<String, BTreeSet<String>>) -> Option<Vec<String>> {
    // Once the dead ends are gone, every walk comes back on itself.
    while let Some(dead_end) =
        edges.keys().find(|from| !edges[*from].iter().any(|to| edges.contains_key(to))).cloned()
    {
        edges.remove(&dead_end);
    }
    let mut walk = vec![edges.keys().next()?.clone()];
    loop {
        let next = edges[walk.last()?].iter().find(|to| edges.contains_key(*to))?;
        let start = walk.iter().position(|seen| seen == next);
        walk.push(next.clone());
        if let Some(start) = start {
            return Some(walk.split_off(start));
        }
    }
}

#[test]
fn the_crate_keeps_its_layers() {
    let mut modules = Crate::default();
    modules.read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[]);
    assert!(CHECKED.iter().all(|folder| modules.0.contains_key(&vec![folder.to_string()])));
    let problems = modules.problems();
    assert!(problems.is_empty(), "{problems:#?}");
}

#[test]
fn each_kind_of_breach_is_found() {
    let files = [
        ("", "pub use runtime::B;"),
        ("reference", ""),
        ("types", "use crate::{runtime::a::A, B}; mod tests { use crate::*; }"),
        ("driver", "use ocl::ffi; fn f() { crate::reference::sum() }"),
        ("runtime", "pub use b::B;"),
        ("runtime a", "use super::B; use crate::driver::f;"),
        ("runtime b", "use ocl::ffi; mod inner { use super::super::a::A; }"),
    ];
    let parse = |(module, source): (&str, _)| {
        (module.split_whitespace().map(String::from).collect(), File::parse(source))
    };
    assert_eq!(
        Vec::from_iter(Crate(files.map(parse).into()).problems()),
        [
            "a cycle: runtime::a > runtime::b > runtime::a",
            "driver: crate::reference::sum points the wrong way",
            "runtime::b: ocl::ffi is for the driver's layer",
            "types: crate::B comes from the crate's root",
            "types: crate::runtime::a::A points the wrong way",
        ]
    );
}
