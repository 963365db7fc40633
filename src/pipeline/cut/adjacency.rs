//! Whether a regular expression can ever match across two given characters.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

/// What the matches of an expression may do. Each field errs on the side of true.
#[derive(Clone, Copy, Default)]
struct Reach {
    can_be_empty: bool,
    starts_with_after: bool,
    ends_with_before: bool,
    spans: bool,
}

const EMPTY: Reach = Reach { can_be_empty: true, starts_with_after: false, ends_with_before: false, spans: false };

impl Reach {
    fn then(self, next: Reach) -> Reach {
        Reach {
            can_be_empty: self.can_be_empty && next.can_be_empty,
            starts_with_after: self.starts_with_after || (self.can_be_empty && next.starts_with_after),
            ends_with_before: next.ends_with_before || (next.can_be_empty && self.ends_with_before),
            spans: self.spans || next.spans || (self.ends_with_before && next.starts_with_after),
        }
    }

    fn or(self, other: Reach) -> Reach {
        Reach {
            can_be_empty: self.can_be_empty || other.can_be_empty,
            starts_with_after: self.starts_with_after || other.starts_with_after,
            ends_with_before: self.ends_with_before || other.ends_with_before,
            spans: self.spans || other.spans,
        }
    }
}

/// False only if no match of `pattern` can take `before` and then take or look at `after`.
pub(super) fn may_span(pattern: &str, before: char, after: char) -> bool {
    // POSIX classes mean different things in different dialects.
    let parsed =
        (!pattern.contains("[:")).then(|| regex_syntax::parse(&pattern.replace(r"(?!\S)", "$")).ok()).flatten();
    parsed.map(|hir| reach(&hir, before, after)).is_none_or(|reach| reach.spans || reach.can_be_empty)
}

fn reach(hir: &Hir, before: char, after: char) -> Reach {
    let one_of = |contains: &dyn Fn(char) -> bool| Reach {
        starts_with_after: contains(after),
        ends_with_before: contains(before),
        ..Reach::default()
    };
    let parts = |parts: &[Hir]| parts.iter().map(|part| reach(part, before, after)).collect::<Vec<_>>().into_iter();
    match hir.kind() {
        HirKind::Empty => EMPTY,
        HirKind::Literal(literal) => {
            String::from_utf8_lossy(&literal.0).chars().map(|own| one_of(&|c| c == own)).fold(EMPTY, Reach::then)
        }
        HirKind::Class(Class::Unicode(class)) => {
            one_of(&|c| class.iter().any(|range| (range.start()..=range.end()).contains(&c)))
        }
        HirKind::Look(Look::End) => Reach { starts_with_after: true, ..EMPTY },
        HirKind::Capture(capture) => reach(&capture.sub, before, after),
        HirKind::Concat(all) => parts(all).fold(EMPTY, Reach::then),
        HirKind::Alternation(any) => parts(any).fold(Reach::default(), Reach::or),
        HirKind::Repetition(repetition) => {
            let once = reach(&repetition.sub, before, after);
            let repeated = if repetition.max == Some(1) { once } else { once.or(once.then(once)) };
            if repetition.min == 0 { repeated.or(EMPTY) } else { repeated }
        }
        HirKind::Class(Class::Bytes(_)) | HirKind::Look(_) => Reach { spans: true, ..EMPTY },
    }
}

#[cfg(test)]
mod tests {
    use super::may_span;

    #[test]
    fn only_provably_separate_characters_are_separate() {
        for separate in [r" ?\p{L}+|\s+(?!\S)|\s+", r"\d{1,3}", "a, "] {
            assert!(!may_span(separate, 'a', ' '), "{separate}");
        }
        for joined in [r"\w+ \w+", r"(?:\w| )+", r"a,? ", r"a$", r"(?<=a) ", r"\b ", r"^ ", "b*"] {
            assert!(may_span(joined, 'a', ' '), "{joined}");
        }
    }
}
