//! Runs of one script, as Hugging Face's `UnicodeScripts` sees them: by Unicode 9.

use regex_syntax::hir::{self, HirKind};
use std::sync::LazyLock;

/// The four-letter codes of Unicode 9's scripts, apart from the three that count as Han.
const SCRIPTS: &str = "Adlm Aghb Ahom Arab Armi Armn Avst Bali Bamu Bass Batk Beng Bhks Bopo Brah Brai Bugi Buhd \
    Cakm Cans Cari Cham Cher Copt Cprt Cyrl Deva Dsrt Dupl Egyp Elba Ethi Geor Glag Goth Gran Grek Gujr Guru Hang \
    Hano Hatr Hebr Hluw Hmng Hung Ital Java Kali Khar Khmr Khoj Knda Kthi Lana Laoo Latn Lepc Limb Lina Linb Lisu \
    Lyci Lydi Mahj Mand Mani Marc Mend Merc Mero Mlym Modi Mong Mroo Mtei Mult Mymr Narb Nbat Newa Nkoo Ogam Olck \
    Orkh Orya Osge Osma Palm Pauc Perm Phag Phli Phlp Phnx Plrd Prti Rjng Runr Samr Sarb Saur Sgnw Shaw Shrd Sidd \
    Sind Sinh Sora Sund Sylo Syrc Tagb Takr Tale Talu Taml Tang Tavt Telu Tfng Tglg Thaa Thai Tibt Tirh Ugar Vaii \
    Wara Xpeo Xsux Yiii Zinh Zyyy";

/// Characters whose script has changed since Unicode 9, with the one that they had.
const MOVED: [(&[char], &str); 3] =
    [(&['\u{61C}'], "Zyyy"), (&['\u{953}', '\u{954}'], "Deva"), (&['\u{16FE0}'], "Tang")];

/// Sorted ranges of characters, each with the code of its script.
static RANGES: LazyLock<Vec<(char, char, &str)>> = LazyLock::new(|| {
    let mut ranges = Vec::new();
    let han = ["Hani", "Hira", "Kana"].map(|code| (code, "Hani"));
    for (code, script) in SCRIPTS.split_whitespace().map(|code| (code, code)).chain(han) {
        let class = regex_syntax::parse(&format!(r"[\p{{Script={code}}}&&\p{{Age=9.0}}]")).map(hir::Hir::into_kind);
        if let Ok(HirKind::Class(hir::Class::Unicode(class))) = class {
            ranges.extend(class.ranges().iter().map(|range| (range.start(), range.end(), script)));
        }
    }
    ranges.sort_unstable();
    ranges
});

/// `None` for a character that joins any run.
fn script_of(c: char) -> Option<&'static str> {
    match c {
        ' ' => None,
        'ー' => Some("Hani"),
        _ => MOVED.iter().find(|(chars, _)| chars.contains(&c)).map(|&(_, script)| script).or_else(|| {
            let &(start, _, script) = RANGES.get(RANGES.partition_point(|&(_, end, _)| end < c))?;
            (start <= c).then_some(script)
        }),
    }
}

/// Where each run starts. What comes before the first run is dropped, as in the reference.
pub(super) fn run_starts(text: &str) -> impl Iterator<Item = usize> {
    let mut current = None;
    text.char_indices().filter_map(move |(at, c)| {
        let script = script_of(c)?;
        (current.replace(script) != Some(script)).then_some(at)
    })
}
