//! Immutable bytes that are mapped from a file or held in memory, and shared without copying.

use std::fs::File;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, MmapMut, MmapOptions};

use crate::error::{Error, Result};

/// Cloning and slicing share the bytes. Unless they are static, they start at a page boundary.
#[derive(Clone)]
pub struct SharedBytes {
    owner: Arc<dyn AsRef<[u8]> + Send + Sync>,
    range: Range<usize>,
}

/// Maps the first `size` bytes of `file`, which has at least as many.
pub(crate) fn map_file(file: &File, size: usize) -> std::io::Result<Mmap> {
    // SAFETY: mapping is sound while nobody writes to the file in place. Headward replaces images
    // and models by renaming, and reads the mapped words only through checked indexing.
    #[allow(unsafe_code)]
    unsafe {
        MmapOptions::new().len(size).map(file)
    }
}

impl SharedBytes {
    fn new(owner: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self { range: 0..owner.as_ref().len(), owner: Arc::new(owner) }
    }

    pub fn from_static(bytes: &'static [u8]) -> Self {
        Self::new(bytes)
    }

    pub fn copy_from(bytes: &[u8]) -> Result<Self> {
        let mut memory = MmapMut::map_anon(bytes.len())?;
        memory.copy_from_slice(bytes);
        Ok(Self::new(memory))
    }

    /// Maps the regular file at `path`.
    pub fn map(path: &Path) -> Result<Self> {
        let map = |file: File| map_file(&file, file.metadata()?.len() as usize);
        File::open(path).and_then(map).map(Self::new).map_err(|cause| Error::io(path, cause))
    }

    /// `range` must be within these bytes.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let range = self.range.start + range.start..self.range.start + range.end;
        Self { owner: self.owner.clone(), range }
    }
}

impl Deref for SharedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &(*self.owner).as_ref()[self.range.clone()]
    }
}
