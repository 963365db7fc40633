//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// Property tests run the same cases every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0x6D65_7267), failure_persistence: None, ..Config::default() }
}

/// Short texts made of the things that split patterns and normalizers treat specially.
pub fn awkward_text() -> impl proptest::strategy::Strategy<Value = String> {
    concat!(
        "([ ]|[ \t\r\n]|[a-e]{1,3}|[A-C]|[0-9]{1,4}|'[sStTdmſ]|'(re|LL|ve|l)|[!/.,_<>-]",
        "|[中文ǅʰéÉß²٣\u{301}\u{93F}\u{A0}\u{3000}\u{85}\u{200D}😀▁。]){0,24}"
    )
}
