//! An append-only file of compressed records, which survives an interruption at any point.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use rkyv::api::high::{HighDeserializer, HighSerializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Error as ArchiveError;
use rkyv::ser::allocator::ArenaHandle;
use rkyv::util::AlignedVec;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};

/// A value that a checkpoint can hold.
pub trait StoredValue: Sized {
    fn encode(&self) -> Result<AlignedVec>;

    /// `bytes` must be aligned like the result of [`Self::encode`].
    fn decode(bytes: &[u8]) -> Result<Self>;
}

impl<T> StoredValue for T
where
    T: for<'a> rkyv::Serialize<HighSerializer<AlignedVec, ArenaHandle<'a>, ArchiveError>>,
    T::Archived: for<'a> CheckBytes<HighValidator<'a, ArchiveError>>
        + rkyv::Deserialize<T, HighDeserializer<ArchiveError>>,
{
    fn encode(&self) -> Result<AlignedVec> {
        rkyv::to_bytes(self).map_err(Error::new)
    }

    fn decode(bytes: &[u8]) -> Result<Self> {
        rkyv::from_bytes(bytes).map_err(Error::new)
    }
}

/// The length and the checksum that precede each record.
type RecordHeader = [u64; 2];

pub struct RecordFile<T> {
    path: PathBuf,
    file: Mutex<File>,
    /// The offset of each record, followed by the length of the file.
    offsets: Vec<u64>,
    record_type: PhantomData<fn() -> T>,
}

/// The bytes of a record. Encoding is separate from appending, so that threads can share the work.
pub struct EncodedRecord<T>(Vec<u8>, PhantomData<fn() -> T>);

impl<T: StoredValue> EncodedRecord<T> {
    pub fn new(record: &T) -> Result<Self> {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&record.encode()?)?;
        Ok(Self(encoder.finish()?, PhantomData))
    }
}

impl<T: StoredValue> RecordFile<T> {
    /// Opens or creates the file, and removes everything from its first incomplete record on.
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let options = File::options().read(true).write(true).create(true).clone();
            let (mut file, mut offsets) = (options.open(path)?, vec![0]);
            while read_record(&mut file).is_ok() {
                offsets.push(file.stream_position()?);
            }
            file.set_len(offsets[offsets.len() - 1])?;
            Ok((file, offsets))
        };
        let (file, offsets) = open().map_err(|cause| Error::io(path, cause))?;
        Ok(Self { path: path.to_owned(), file: file.into(), offsets, record_type: PhantomData })
    }

    pub fn record_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn append(&mut self, EncodedRecord(bytes, _): EncodedRecord<T>) -> Result<()> {
        let header: RecordHeader = [bytes.len() as u64, xxh3_64(&bytes)];
        let bytes = [bytemuck::bytes_of(&header), &bytes].concat();
        self.access_record(self.record_count(), |file| file.write_all(&bytes))?;
        self.offsets.push(self.offsets[self.record_count()] + bytes.len() as u64);
        Ok(())
    }

    pub fn read(&self, index: usize) -> Result<T> {
        let compressed = self.access_record(index, read_record)?;
        let mut bytes = AlignedVec::<16>::new();
        bytes.extend_from_reader(&mut DeflateDecoder::new(&compressed[..]))?;
        T::decode(&bytes).map_err(|cause| {
            Error::new(format!("{}: record {index} is invalid: {cause}", self.path.display()))
        })
    }

    fn access_record<R>(
        &self,
        index: usize,
        access: impl FnOnce(&mut File) -> io::Result<R>,
    ) -> Result<R> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let result =
            file.seek(SeekFrom::Start(self.offsets[index])).and_then(|_| access(&mut file));
        result.map_err(|cause| Error::io(&self.path, cause))
    }
}

fn read_record(file: &mut File) -> io::Result<Vec<u8>> {
    let mut header = RecordHeader::default();
    file.read_exact(bytemuck::bytes_of_mut(&mut header))?;
    let ([length, checksum], mut bytes) = (header, Vec::new());
    file.take(length).read_to_end(&mut bytes)?;
    if xxh3_64(&bytes) == checksum { Ok(bytes) } else { Err(io::ErrorKind::InvalidData.into()) }
}
