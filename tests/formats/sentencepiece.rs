use crate::support::*;
use prost::encoding::{bool, bytes, float, int32};

pub const UNIGRAM: i32 = 1;
pub const BPE: i32 = 2;
pub const CHAR: i32 = 4;

const NORMAL: i32 = 1;
const USER_DEFINED: i32 = 4;
pub const UNUSED: i32 = 5;

/// The encoded parts of a model.
#[derive(Default)]
pub struct Model {
    pub pieces: Vec<u8>,
    trainer: Vec<u8>,
    normalizer: Vec<u8>,
}

impl Model {
    pub fn piece(mut self, text: &str, score: f32, piece_type: i32) -> Self {
        let mut piece = Vec::new();
        bytes::encode(1, &text.as_bytes().to_vec(), &mut piece);
        float::encode(2, &score, &mut piece);
        int32::encode(3, &piece_type, &mut piece);
        bytes::encode(1, &piece, &mut self.pieces);
        self
    }

    pub fn with_byte_fallback(mut self) -> Self {
        bool::encode(35, &true, &mut self.trainer);
        (0..=255).fold(self, |model, byte| model.piece(&format!("<0x{byte:02X}>"), 0.0, 6))
    }

    pub fn with_charsmap(mut self) -> Self {
        bytes::encode(2, &charsmap(), &mut self.normalizer);
        self
    }

    fn with_suffix_spaces(mut self) -> Self {
        bool::encode(24, &true, &mut self.trainer);
        self
    }

    pub fn keeping_extra_spaces(mut self) -> Self {
        bool::encode(4, &false, &mut self.normalizer);
        self
    }

    fn without_escapes(mut self) -> Self {
        bool::encode(5, &false, &mut self.normalizer);
        self
    }

    pub fn bytes(mut self) -> Vec<u8> {
        bytes::encode(2, &self.trainer, &mut self.pieces);
        bytes::encode(3, &self.normalizer, &mut self.pieces);
        self.pieces
    }
}

/// A character map whose one rule turns `A` into `ab`.
pub fn charsmap() -> Vec<u8> {
    let mut units = [0_u32; 256];
    units[0] = 0x80 << 10;
    units[0x80 ^ usize::from(b'A')] = 1 << 10 | 1 << 8 | u32::from(b'A');
    units[0x80 ^ usize::from(b'A') ^ 1] = 1 << 31;
    [1024].into_iter().chain(units).flat_map(u32::to_le_bytes).chain(*b"ab\0").collect()
}

pub fn sample(model_type: i32) -> Model {
    let mut model = Model::default().piece("<unk>", 0.0, 2).piece("<s>", 0.0, 3).piece("</s>", 0.0, 3);
    int32::encode(3, &model_type, &mut model.trainer);
    let pieces = [("bc", -1.0), ("ab", -1.5), ("▁ab", -2.0), ("▁", -3.0), ("a", -4.0), ("b", -5.0), ("c", -6.0)];
    pieces.into_iter().fold(model, |model, (text, score)| model.piece(text, score, NORMAL))
}

#[test]
fn bpe_takes_the_best_pair_and_unigram_the_best_path() {
    assert_eq!(tokens(&open(sample(BPE).bytes()), "abc"), "▁|a|bc");
    assert_eq!(tokens(&open(sample(UNIGRAM).piece("▁abc", -7.0, NORMAL).bytes()), "abc ab"), "▁abc|▁ab");
    assert_eq!(tokens(&open(sample(CHAR).bytes()), "ab"), "▁|a|b");
}

#[test]
fn unknown_text_fuses_or_falls_back_to_bytes() {
    for model_type in [BPE, UNIGRAM, CHAR] {
        assert_eq!(tokens(&open(sample(model_type).bytes()), "éx"), "▁|<unk>");
        let tokenizer = open(sample(model_type).with_byte_fallback().bytes());
        assert_eq!(tokens(&tokenizer, "é"), "▁|<0xC3>|<0xA9>");
        assert_eq!(tokenizer.decode(&ids(&tokenizer, "é a")).unwrap(), "é a");
    }
}

#[test]
fn spaces_and_the_character_map() {
    assert_eq!(pieces(&open(sample(BPE).with_charsmap().bytes()), "  A  c "), "▁ab▁c");
    assert_eq!(pieces(&open(sample(BPE).keeping_extra_spaces().bytes()), " a  c"), "▁▁a▁▁c");
    assert_eq!(pieces(&open(sample(BPE).with_suffix_spaces().bytes()), "a c"), "a▁c▁");
    let unescaped = open(sample(BPE).without_escapes().bytes());
    assert_eq!(pieces(&unescaped, "a c"), " a c");
    assert_eq!(unescaped.decode(&[5, 5]).unwrap(), "ab ab");
}

#[test]
fn control_pieces_come_only_from_the_template() {
    let tokenizer = open(sample(BPE).bytes());
    assert_eq!(tokens(&tokenizer, templated("<s>")), "<s>|▁|<unk>");
    assert_eq!(tokenizer.unrecognised_special("a<s>"), Some(1));
}

#[test]
fn a_user_defined_piece_escapes_the_map_and_the_merges() {
    for model_type in [BPE, UNIGRAM] {
        assert_eq!(
            tokens(&open(sample(model_type).with_charsmap().piece("Ab", 0.0, USER_DEFINED).bytes()), "Abc"),
            "▁|Ab|c"
        );
    }
}

#[test]
fn unused_pieces_are_merged_through_but_never_given() {
    let model =
        |model_type| sample(model_type).piece("ca", 0.0, UNUSED).piece("x", 0.0, UNUSED).piece("xa", 0.0, NORMAL);
    let bpe = open(model(BPE).bytes());
    assert_eq!(["cab", "xa", "x"].map(|text| tokens(&bpe, text)), ["▁|c|a|b", "▁|xa", "▁|<unk>"]);
    assert_eq!(tokens(&open(model(CHAR).bytes()), "x"), "▁|<unk>");
    assert_eq!(tokens(&open(model(UNIGRAM).bytes()), "cab"), "▁|c|ab");
}

#[test]
fn models_that_sentencepiece_rejects_are_refused() {
    assert_refused(try_open(sample(BPE).piece("a", 0.0, NORMAL).bytes()), "are both `a`");
    assert_refused(try_open(sample(BPE).piece("?", 0.0, 2).bytes()), "2 unknown pieces");
}

#[test]
fn a_file_that_ends_between_two_pieces_is_cut_short() {
    assert_refused(try_open(sample(BPE).pieces), "cut short");
}
