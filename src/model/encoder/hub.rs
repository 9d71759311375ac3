//! Finds an encoder's files: in a directory, in the cache of the Hugging Face hub, or on the hub.

use std::path::{Path, PathBuf};

use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::identity::EncoderIdentity;
use crate::error::{Error, Result};

pub const FILE_NAMES: [&str; 3] = ["config.json", "tokenizer.json", "model.safetensors"];
/// Names a directory that has the files of a model's encoder.
pub const DIRECTORY_VARIABLE: &str = "HEADWARD_ENCODER";

pub struct EncoderLocation {
    pub directory: PathBuf,
    /// See [`EncoderIdentity`].
    pub name: String,
    pub revision: Option<String>,
}

/// `recorded` is the identity in a model, if the encoder is opened for one.
pub fn locate_encoder(name: &str, recorded: Option<&EncoderIdentity>) -> Result<EncoderLocation> {
    let revision = recorded.and_then(|identity| identity.revision.as_deref());
    let local_directory = match recorded {
        Some(_) => {
            let variable = std::env::var_os(DIRECTORY_VARIABLE).filter(|value| !value.is_empty());
            variable.map(PathBuf::from).or(revision.is_none().then(|| name.into()))
        }
        None => Some(PathBuf::from(name)).filter(|path| path.exists() || !is_repository_name(name)),
    };
    let Some(directory) = local_directory else { return download_encoder(name, revision) };
    if let Some(missing) = FILE_NAMES.iter().find(|file| !directory.join(file).is_file()) {
        let error = Error::new(format!("{}: the encoder has no {missing}", directory.display()));
        let file_names = FILE_NAMES.join(", ");
        return Err(error.with_help(match recorded {
            Some(_) => {
                format!("set {DIRECTORY_VARIABLE} to a directory with {file_names} of {name}")
            }
            None => format!("name a repository as OWNER/MODEL, or a directory with {file_names}"),
        }));
    }
    let directory = directory.canonicalize().map_err(|cause| Error::io(&directory, cause))?;
    Ok(EncoderLocation { name: directory.display().to_string(), directory, revision: None })
}

/// A mistyped path is not sent to the hub.
fn is_repository_name(name: &str) -> bool {
    let is_valid_part = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric())
            && part.chars().all(|next| next.is_ascii_alphanumeric() || "-_.".contains(next))
    };
    name.splitn(2, '/').all(is_valid_part)
}

fn download_encoder(name: &str, revision: Option<&str>) -> Result<EncoderLocation> {
    let create_error = |cause: HFError| {
        let usage = match revision {
            Some(_) => format!("set {DIRECTORY_VARIABLE} to it"),
            None => "pass it to --encoder".to_owned(),
        };
        Error::new(format!("cannot download the encoder {name}: {cause}")).with_help(format!(
            "copy {} from https://huggingface.co/{name}/tree/{} into a directory, and {usage}",
            FILE_NAMES.join(", "),
            revision.unwrap_or("main"),
        ))
    };
    let (owner, model) = hf_hub::split_id(name);
    let repository = HFClientSync::new().map_err(create_error)?.model(owner, model);
    let (mut directory, mut revision) = (PathBuf::new(), revision.map(str::to_owned));
    for file_name in FILE_NAMES {
        let request =
            || repository.download_file().filename(file_name).maybe_revision(revision.clone());
        // The files of a commit never change, so the cache answers for them without the network.
        let cached = revision.as_ref().and_then(|_| request().local_files_only(true).send().ok());
        let download = || request().progress(DownloadBar::new(file_name)).send();
        directory = cached.map_or_else(download, Ok).map_err(create_error)?;
        directory.pop();
        revision = directory.file_name().map(|commit| Path::new(commit).display().to_string());
    }
    Ok(EncoderLocation { directory, name: name.to_owned(), revision })
}

/// It is drawn only if standard error is a terminal.
struct DownloadBar(ProgressBar);

impl DownloadBar {
    fn new(file_name: &'static str) -> Self {
        let template = "downloading {msg} {wide_bar} {bytes}/{total_bytes}, {eta} left";
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style).with_message(file_name);
        Self(bar.with_finish(ProgressFinish::AndClear))
    }
}

impl ProgressHandler for DownloadBar {
    fn on_progress(&self, event: &ProgressEvent) {
        let (completed, total) = match event {
            ProgressEvent::Download(DownloadEvent::Progress { files }) if !files.is_empty() => {
                (files[0].bytes_completed, files[0].total_bytes)
            }
            ProgressEvent::Download(DownloadEvent::AggregateProgress {
                bytes_completed,
                total_bytes,
                ..
            }) => (*bytes_completed, *total_bytes),
            _ => return,
        };
        self.0.set_length(total);
        self.0.set_position(completed);
    }
}
