//! The choices that a caller can make for a loader.

use crate::model::LookupUnit;

/// The progress of one file's download.
#[derive(Clone, Copy, Debug)]
pub struct Download<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The bytes received.
    pub received: u64,
    /// The bytes expected, if the server said.
    pub total: Option<u64>,
}

/// Opens tokenizers, with options for what their files do not specify.
#[derive(Clone, Copy, Default)]
pub struct Loader<'a> {
    pub(super) pattern: Option<&'a str>,
    pub(super) lookup: Option<LookupUnit>,
    pub(super) strict: bool,
    pub(super) trusts_cache: bool,
    #[cfg_attr(not(feature = "hub"), expect(dead_code, reason = "only a download has progress"))]
    pub(super) progress: Option<&'a (dyn Fn(Download<'_>) + Sync)>,
}

impl<'a> Loader<'a> {
    /// A loader with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Splits by this [pattern](crate::Tokenizer::with_pattern). An unfamiliar rank file needs one.
    pub fn pattern(self, pattern: Option<&'a str>) -> Self {
        Loader { pattern, ..self }
    }

    /// Reads a flat `vocab.json` this way instead of guessing.
    pub fn lookup(self, lookup: Option<LookupUnit>) -> Self {
        Loader { lookup, ..self }
    }

    /// Refuses a vocabulary that has [faults](crate::vocab::Vocab::faults).
    pub fn strict(self, strict: bool) -> Self {
        Loader { strict, ..self }
    }

    /// Opens a cached hub model without asking the hub. It is then
    /// [unconfirmed](crate::pipeline::About::is_unconfirmed).
    pub fn trust_cache(self, trusts_cache: bool) -> Self {
        Loader { trusts_cache, ..self }
    }

    /// Reports on downloads as they run.
    pub fn on_progress(self, progress: &'a (dyn Fn(Download<'_>) + Sync)) -> Self {
        Loader { progress: Some(progress), ..self }
    }
}
