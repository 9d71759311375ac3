//! Stands in for `pretrained` in a build without the feature `encoder`.

use super::identity::EncoderIdentity;
use crate::error::{Error, Result};

pub enum PretrainedEncoder {}

impl PretrainedEncoder {
    pub fn open(name: &str, _: Option<&EncoderIdentity>) -> Result<(Self, EncoderIdentity)> {
        let error = Error::new(format!("this build of Headward cannot run the encoder {name}"));
        Err(error.with_help("build it with `--features encoder`, or install the Python package"))
    }

    pub fn encode_sentences(&self, _: &[&[&str]]) -> Result<Vec<Vec<i8>>> {
        match *self {}
    }
}
