//! Generates the TDL parser, computes the version of the image format, and tells the tests whether
//! the reference data is available.

use std::hash::{DefaultHasher, Hasher};

use walkdir::WalkDir;

/// The files and directories whose code determines the content of an image.
const COMPILER_PATHS: [&str; 10] = [
    "src/engine/grammar",
    "src/engine/tfs",
    "src/engine/types",
    "src/error.rs",
    "src/files",
    "src/formats/hmm.rs",
    "src/formats/irregulars.rs",
    "src/formats/mem.rs",
    "src/formats/semi.rs",
    "src/formats/tdl",
];

/// Returns a hash of every file at or below `COMPILER_PATHS`.
fn hash_compiler_sources() -> std::io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    for path in COMPILER_PATHS {
        println!("cargo::rerun-if-changed={path}");
        for entry in WalkDir::new(path).sort_by_file_name() {
            let entry = entry?;
            if entry.path().is_file() {
                hasher.write(&std::fs::read(entry.path())?);
            }
        }
    }
    Ok(hasher.finish())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=HEADWARD_DATA");
    if std::env::var_os("HEADWARD_DATA").is_some() {
        println!("cargo::rustc-cfg=reference_data");
    }
    // The bundled grammar and the page are embedded by a macro that does not track their files.
    println!("cargo::rerun-if-changed=src/tools/workbench/page");
    println!("cargo::rerun-if-changed=grammar");
    println!("cargo::rustc-env=HEADWARD_IMAGE_VERSION={:016x}", hash_compiler_sources()?);
    lalrpop::Configuration::new().emit_rerun_directives(true).use_cargo_dir_conventions().process()
}
