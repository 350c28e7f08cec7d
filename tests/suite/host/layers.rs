//! The top-level modules of each crate depend on each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use tsdl_tests::{entries, repository};

/// The source files at or below `path`, apart from tests.
fn source_files(path: &Path) -> Vec<PathBuf> {
    let name = path.file_stem().unwrap().to_str().unwrap();
    if name.ends_with("tests") || name == "fixtures" {
        Vec::new()
    } else if path.is_dir() {
        entries(path)
            .iter()
            .flat_map(|entry| source_files(entry))
            .collect()
    } else {
        vec![path.to_owned()]
    }
}

/// The code of `file` before its unit tests, with no comments.
fn code(file: &Path) -> String {
    let text = fs::read_to_string(file).unwrap();
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines = before_tests.lines();
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect()
}

/// The names that follow `crate::` in `code`, also within braces.
fn names_from_root(code: &str) -> Vec<String> {
    let first_word = |text: &str| {
        let characters = text.trim_start().chars();
        characters
            .take_while(|c| c.is_alphanumeric() || *c == '_')
            .collect::<String>()
    };
    let mut names = Vec::new();
    for rest in code.split("crate::").skip(1) {
        match rest.strip_prefix('{') {
            Some(list) => names.extend(list.split(';').next().unwrap().split(',').map(first_word)),
            None => names.push(first_word(rest)),
        }
    }
    names
}

/// Each top-level module of the crate in `folder`, with the others that it uses.
fn dependencies(folder: &str) -> BTreeMap<String, BTreeSet<String>> {
    let mut graph = BTreeMap::new();
    for entry in entries(&repository(folder).join("src")) {
        let module = entry.file_stem().unwrap().to_str().unwrap().to_owned();
        let files = source_files(&entry);
        let mut used: BTreeSet<_> = files
            .iter()
            .flat_map(|file| names_from_root(&code(file)))
            .collect();
        used.remove(&module);
        graph.insert(module, used);
    }
    graph
}

#[test]
fn no_crate_has_a_cycle_of_modules() {
    for folder in [
        "runtime",
        "tsdl-metadata",
        "tsdl-codegen",
        "tsdl-trace",
        "tsdl-analysis",
        "tsdl-tracing",
        "tsdl-formats",
        "tsdl-cli",
    ] {
        let mut graph = dependencies(folder);
        assert!(graph.values().any(|used| !used.is_empty()), "{folder}");
        // Taking away modules that use none of the rest leaves only cycles, and what depends on them.
        loop {
            let is_leaf =
                |used: &BTreeSet<String>| used.iter().all(|name| !graph.contains_key(name));
            let Some((leaf, _)) = graph.iter().find(|(_, used)| is_leaf(used)) else {
                break;
            };
            graph.remove(&leaf.clone());
        }
        assert!(graph.is_empty(), "{folder} has a cycle among {graph:#?}");
    }
}
