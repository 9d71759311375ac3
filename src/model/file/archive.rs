//! The container format of a model file: a signature, a version, a checksum and named sections.
//!
//! Sections are not decoded or copied, so opening a file costs little more than reading it.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use crate::files::SharedBytes;

const SIGNATURE: &[u8; 16] = b"headward model\n\0";
/// Version 2 adds the sections of a chart model.
const MAX_VERSION: u64 = 2;
/// The size of the signature, the version and the checksum of the remaining bytes.
const HEADER_SIZE: usize = SIGNATURE.len() + 16;

#[derive(Clone)]
pub struct Archive {
    bytes: SharedBytes,
    /// The byte ranges of each section's name and content.
    sections: Vec<(Range<usize>, Range<usize>)>,
}

impl Archive {
    /// Builds an archive from `(name, content)` pairs.
    pub fn from_sections(version: u64, sections: &[(&str, &[u8])]) -> Result<Self> {
        let mut bytes = [SIGNATURE, &version.to_le_bytes()[..], &[0; 8]].concat();
        for &(name, content) in sections {
            for field in [name.as_bytes(), content] {
                bytes.extend((field.len() as u64).to_le_bytes());
                bytes.extend(field);
            }
        }
        let checksum = xxh3_64(&bytes[HEADER_SIZE..]).to_le_bytes();
        bytes[HEADER_SIZE - checksum.len()..HEADER_SIZE].copy_from_slice(&checksum);
        let archive = Self::index_sections(SharedBytes::copy_from(&bytes)?);
        Ok(archive.expect("the section lengths were just written"))
    }

    /// Returns whether `bytes` start like an archive, even a corrupt one.
    pub fn has_signature(bytes: &[u8]) -> bool {
        bytes.starts_with(&SIGNATURE[..8])
    }

    /// Validates the signature, checksum and version of `bytes`. Errors start with `file_name`.
    pub fn open(file_name: &str, bytes: SharedBytes) -> Result<Self> {
        let corruption_error =
            || Error::new(format!("{file_name}: this model is truncated or corrupt"));
        let version = read_u64(&bytes, SIGNATURE.len()).ok_or_else(corruption_error)?;
        let checksum = read_u64(&bytes, SIGNATURE.len() + 8).ok_or_else(corruption_error)?;
        if !bytes.starts_with(SIGNATURE)
            || xxh3_64(&bytes[HEADER_SIZE..]) != checksum
            || version == 0
        {
            return Err(corruption_error());
        }
        if version > MAX_VERSION {
            let message =
                format!("{file_name}: this model has format {version}, from a later Headward");
            return Err(Error::new(message).with_help("upgrade Headward"));
        }
        Self::index_sections(bytes).ok_or_else(corruption_error)
    }

    /// Opens `bytes` that are embedded in the executable, without verifying the checksum.
    pub fn open_embedded(bytes: &'static [u8]) -> Option<Self> {
        Self::index_sections(SharedBytes::from_static(bytes))
            .filter(|_| bytes.starts_with(SIGNATURE))
    }

    fn index_sections(bytes: SharedBytes) -> Option<Self> {
        let locate_field = |offset: usize| {
            let end = (offset + 8).checked_add(read_u64(&bytes, offset)?.try_into().ok()?)?;
            (end <= bytes.len()).then_some(offset + 8..end)
        };
        let (mut offset, mut sections) = (HEADER_SIZE, Vec::new());
        while offset < bytes.len() {
            let name = locate_field(offset)?;
            let content = locate_field(name.end)?;
            offset = content.end;
            sections.push((name, content));
        }
        Some(Self { bytes, sections })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns the content of the section `name`, which is empty if the section is missing.
    pub fn get_section(&self, name: &str) -> &[u8] {
        &self.bytes[self.find_section(name)]
    }

    /// Like [`Self::get_section`], but the result may outlive the archive.
    pub fn share_section(&self, name: &str) -> SharedBytes {
        self.bytes.slice(self.find_section(name))
    }

    fn find_section(&self, name: &str) -> Range<usize> {
        let has_name = |(name_range, _): &&(Range<usize>, _)| {
            self.bytes[name_range.clone()] == *name.as_bytes()
        };
        self.sections.iter().find(has_name).map_or(0..0, |(_, content)| content.clone())
    }
}

fn read_u64(bytes: &[u8], offset: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}
