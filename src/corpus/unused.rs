//! The names of the fields that a reader of many records has left unused.

use crate::account::Remark;
use rustc_hash::FxHashSet;

/// More than an account names.
const MAX_NAMES: usize = 4096;

/// Most records have the fields of the one before, so a name that is known costs no allocation.
#[derive(Default)]
pub(crate) struct UnusedFields {
    names: FxHashSet<String>,
    new: Vec<Remark>,
}

impl UnusedFields {
    pub fn add<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) {
        for name in names {
            if self.names.len() < MAX_NAMES && !self.names.contains(name) {
                self.names.insert(name.to_owned());
                self.new.push(Remark::unused_key(name));
            }
        }
    }

    /// A remark for each name that was added since the last call.
    pub fn take_remarks(&mut self) -> Vec<Remark> {
        std::mem::take(&mut self.new)
    }
}
