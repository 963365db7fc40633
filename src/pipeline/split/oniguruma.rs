//! Respells the parts of an Oniguruma expression that fancy-regex would read differently.

/// Oniguruma's word characters leave out the two joiners.
const WORD: &str = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}";
/// Outside brackets, it also counts these.
const LATIN1_NUMBERS: &str = "²³¹¼½¾";

/// What a POSIX class holds. fancy-regex would keep it to ASCII.
fn posix_class(name: &str) -> Option<&'static str> {
    Some(match name {
        "alnum" => r"\p{Alphabetic}\p{Nd}",
        "alpha" => r"\p{Alphabetic}",
        "blank" => r"\p{Zs}\t",
        "cntrl" => r"\p{Cc}",
        "digit" => r"\p{Nd}",
        "graph" => r"[^\s\p{Cc}\p{Cn}]",
        "lower" => r"\p{Lowercase}",
        "print" => r"[^\s\p{Cc}\p{Cn}]\p{Zs}",
        "punct" => r"\p{P}\p{S}",
        "space" => r"\s",
        "upper" => r"\p{Uppercase}",
        "word" => WORD,
        _ => return None,
    })
}

/// An expression that means to fancy-regex what `source` means to Oniguruma.
pub(super) fn respell(source: &str) -> String {
    let mut respelled = String::new();
    let mut rest = source;
    let mut depth = 0_usize;
    while let Some(first) = rest.chars().next() {
        if let Some((with, after)) = if depth == 0 { outside_brackets(rest) } else { within_brackets(rest) } {
            respelled.push_str(&with);
            rest = after;
            continue;
        }
        let len = match first {
            '\\' => 1 + rest[1..].chars().next().map_or(0, char::len_utf8),
            '[' => {
                depth += 1;
                // A bracket that comes first in a class is one of its members.
                ["[]", "[^]"].into_iter().find(|start| rest.starts_with(start)).map_or(1, str::len)
            }
            _ => {
                depth = depth.saturating_sub(usize::from(first == ']'));
                first.len_utf8()
            }
        };
        respelled.push_str(&rest[..len]);
        rest = &rest[len..];
    }
    respelled
}

/// The new spelling of what starts `rest`, if it needs one, and what follows it.
fn outside_brackets(rest: &str) -> Option<(String, &str)> {
    if let Some(group) = rest.strip_prefix("(?") {
        let (flags, after) = group.split_at(group.find(|c| !"imx-".contains(c))?);
        // Its `m` lets a dot match a newline.
        return after.starts_with([':', ')']).then(|| (format!("(?{}", flags.replace('m', "s")), after));
    }
    let (escape, after) = rest.split_at_checked(2)?;
    let word = format!("[{WORD}{LATIN1_NUMBERS}]");
    let with = match escape {
        r"\w" => word,
        r"\W" => format!("[^{word}]"),
        r"\b" => format!("(?:(?<={word})(?!{word})|(?<!{word})(?={word}))"),
        r"\B" => format!("(?:(?<={word})(?={word})|(?<!{word})(?!{word}))"),
        _ => return None,
    };
    Some((with, after))
}

fn within_brackets(rest: &str) -> Option<(String, &str)> {
    let (name, after) = match rest.split_at_checked(2)? {
        (r"\w", after) => ("word", after),
        (r"\W", after) => ("^word", after),
        ("[:", class) => class.split_once(":]")?,
        _ => return None,
    };
    let (negation, name) = name.strip_prefix('^').map_or(("", name), |name| ("^", name));
    Some((format!("[{negation}{}]", posix_class(name)?), after))
}
