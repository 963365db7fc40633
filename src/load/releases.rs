//! The special tokens that Meta's and Alibaba's own loaders add to their rank files.

use crate::{pipeline::split::Known, vocab::TokenId};
use std::ops::Range;

/// A rank file that is recognised by its fingerprint.
pub(super) struct Release {
    pub name: &'static str,
    /// The number of ranks, which is also the first special id.
    pub len: TokenId,
    pub fingerprint: u64,
    pub pattern: Known,
    /// Whether its first special token is BOS.
    pub has_bos: bool,
    pub applies_nfc: bool,
    specials: &'static [Names],
}

enum Names {
    Listed(&'static str),
    /// Reserved slots, by their prefix and numbers.
    Reserved(&'static str, Range<u32>),
    Extra(Range<u32>),
}

use Names::{Extra, Listed, Reserved};

pub(super) const RELEASES: &[Release] = &[
    Release {
        name: "Llama 3",
        len: 128_000,
        fingerprint: 0x02ED_9C0A_DE6E_0D96,
        pattern: Known::LLAMA3,
        has_bos: true,
        applies_nfc: false,
        specials: &[
            Listed("begin_of_text end_of_text"),
            Reserved("", 0..2),
            Listed("finetune_right_pad_id step_id start_header_id end_header_id eom_id eot_id python_tag image"),
            Reserved("", 2..246),
        ],
    },
    Release {
        name: "Llama 4",
        len: 200_000,
        fingerprint: 0x4608_3E66_4F51_F4F6,
        pattern: Known::O200K,
        has_bos: true,
        applies_nfc: false,
        specials: &[
            Listed("begin_of_text end_of_text fim_prefix fim_middle fim_suffix header_start header_end eom eot step"),
            Reserved("text_post_train_", 0..6),
            Listed("python_start python_end finetune_right_pad"),
            Reserved("text_post_train_", 8..69),
            Listed("image_start image_end"),
            Reserved("vision_", 0..2),
            Listed("tile_x_separator tile_y_separator"),
            Reserved("vision_", 2..6),
            Listed("image"),
            Reserved("vision_", 6..7),
            Listed("patch"),
            Reserved("vision_", 7..1048),
            Reserved("reasoning_", 0..8),
            Listed("reasoning_thinking_start reasoning_thinking_end"),
            Reserved("", 0..904),
        ],
    },
    Release {
        name: "Qwen",
        len: 151_643,
        fingerprint: 0x4FAB_8241_A383_5EE8,
        pattern: Known::QWEN2,
        has_bos: false,
        applies_nfc: true,
        specials: &[Listed("endoftext im_start im_end"), Extra(0..205)],
    },
];

impl Release {
    /// Its special tokens, in the order of their ids.
    pub fn specials(&self) -> impl Iterator<Item = String> {
        self.specials.iter().flat_map(|names| -> Vec<String> {
            match names {
                Listed(names) => names.split(' ').map(|name| format!("<|{name}|>")).collect(),
                Extra(numbers) => numbers.clone().map(|number| format!("<|extra_{number}|>")).collect(),
                Reserved(prefix, numbers) => {
                    numbers.clone().map(|number| format!("<|{prefix}reserved_special_token_{number}|>")).collect()
                }
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::RELEASES;

    #[test]
    fn each_release_fills_its_block_of_special_ids() {
        let [llama3, llama4, qwen] = [0, 1, 2].map(|index| RELEASES[index].specials().collect::<Vec<_>>());
        assert_eq!((llama3.len(), llama4.len(), qwen.len()), (256, 2048, 208));
        assert_eq!([&llama3[9], &llama4[8], &llama4[90]], ["<|eot_id|>", "<|eot|>", "<|image|>"]);
    }
}
