//! The one-line formats in which an MRS can be written.

use super::dmrs::Dmrs;
use super::eds::Eds;
use super::structure::Mrs;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SemanticFormat {
    Mrs,
    MrsJson,
    Dmrs,
    DmrsJson,
    Eds,
    EdsJson,
}

impl SemanticFormat {
    /// Each format with its value of `--format`.
    pub const NAMES: [(&str, Self); 6] = [
        ("mrs", Self::Mrs),
        ("mrs-json", Self::MrsJson),
        ("dmrs", Self::Dmrs),
        ("dmrs-json", Self::DmrsJson),
        ("eds", Self::Eds),
        ("eds-json", Self::EdsJson),
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| *known == name).map(|&(_, format)| format)
    }

    pub fn encode_mrs(self, mrs: &Mrs) -> String {
        match self {
            Self::Mrs => mrs.to_string(),
            Self::MrsJson => encode_json(mrs),
            Self::Dmrs => Dmrs::from(mrs).to_string(),
            Self::DmrsJson => encode_json(&Dmrs::from(mrs)),
            Self::Eds => Eds::from(mrs).to_string(),
            Self::EdsJson => encode_json(&Eds::from(mrs)),
        }
    }
}

fn encode_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("every map key is a string")
}
