//! The character classes that split patterns use. The build script shares this file.

/// Code points per block of the two-level table.
pub const BLOCK_LEN: usize = 256;

/// A set of character properties, one per bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Class(pub u8);

impl Class {
    pub const NONE: Class = Class(0);
    pub const LETTER: Class = Class(1);
    pub const NUMBER: Class = Class(1 << 1);
    pub const SPACE: Class = Class(1 << 2);
    /// A letter that is not lower case, or a mark.
    pub const MAY_BE_UPPER: Class = Class(1 << 3);
    /// A letter that is not upper or title case, or a mark.
    pub const MAY_BE_LOWER: Class = Class(1 << 4);
    pub const WORD: Class = Class(1 << 5);
    /// Known to the normalizers of Hugging Face's tokenizers 0.23.
    pub const IN_UNICODE_9: Class = Class(1 << 6);
    /// Known to llama.cpp, whose tables are from Unicode 15.1.
    pub const IN_UNICODE_15: Class = Class(1 << 7);

    pub const fn or(self, other: Class) -> Class {
        Class(self.0 | other.0)
    }

    /// Whether any property of `other` is in this set.
    pub const fn has(self, other: Class) -> bool {
        self.0 & other.0 != 0
    }
}
