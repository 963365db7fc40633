//! Python's methods of strings, lists and dicts, beyond those that `minijinja_contrib` gets right.

use super::python::{self, error};
use minijinja::{
    Error, ErrorKind, State, Value,
    value::{Kwargs, Tuple, ValueKind, from_args},
};
use minijinja_contrib::pycompat::unknown_method_callback;

pub fn call(state: &mut State<'_, '_>, value: &Value, method: &str, arguments: &[Value]) -> Result<Value, Error> {
    let own = match (value.as_str(), value.kind(), method) {
        (Some(text), ..) => of_string(text, method, arguments),
        (_, ValueKind::Seq | ValueKind::Iterable, "index") => {
            let (wanted,): (&Value,) = from_args(arguments)?;
            value
                .try_iter()?
                .position(|item| item == *wanted)
                .map(Value::from)
                .ok_or_else(|| error("it is not in the list"))
        }
        (_, ValueKind::Seq | ValueKind::Iterable | ValueKind::Map, "copy") => Ok(value.clone()),
        _ => Err(ErrorKind::UnknownMethod.into()),
    };
    match own {
        Err(unknown) if unknown.kind() == ErrorKind::UnknownMethod => {
            unknown_method_callback(state, value, method, arguments)
        }
        own => own,
    }
}

fn of_string(text: &str, method: &str, arguments: &[Value]) -> Result<Value, Error> {
    let argument = || from_args::<(&str,)>(arguments).map(|(first,)| first);
    Ok(match method {
        "strip" | "lstrip" | "rstrip" => {
            let (chars,): (Option<&str>,) = from_args(arguments)?;
            let is_stripped = |c| chars.map_or_else(|| python::is_space(c), |chars| chars.contains(c));
            let text = if method == "rstrip" { text } else { text.trim_start_matches(is_stripped) };
            if method == "lstrip" { text } else { text.trim_end_matches(is_stripped) }.into()
        }
        "split" | "rsplit" => {
            let (separator, limit, named): (Option<&str>, Option<i64>, Kwargs) = from_args(arguments)?;
            let limit = named.get::<Option<i64>>("maxsplit")?.or(limit).and_then(|limit| usize::try_from(limit).ok());
            let separator = named.get::<Option<&str>>("sep")?.or(separator);
            Value::from_iter(split(text, separator, limit.unwrap_or(usize::MAX), method == "rsplit")?)
        }
        "partition" | "rpartition" => {
            let separator = argument()?;
            let (halves, whole) = match method {
                "partition" => (text.split_once(separator), [text, "", ""]),
                _ => (text.rsplit_once(separator), ["", "", text]),
            };
            let parts = halves.map_or(whole, |(before, after)| [before, separator, after]);
            Tuple::from(parts.map(Value::from).to_vec()).into()
        }
        "removeprefix" => text.strip_prefix(argument()?).unwrap_or(text).into(),
        "removesuffix" => text.strip_suffix(argument()?).unwrap_or(text).into(),
        "find" | "rfind" => find(text, arguments, method == "rfind")?.map_or(Value::from(-1), Value::from),
        "index" | "rindex" => {
            find(text, arguments, method == "rindex")?.ok_or_else(|| error("substring not found"))?.into()
        }
        "ljust" | "rjust" | "zfill" => {
            let (width, fill): (u16, Option<char>) = from_args(arguments)?;
            let fill = if method == "zfill" { '0' } else { fill.unwrap_or(' ') };
            let padding = fill.to_string().repeat(usize::from(width).saturating_sub(text.chars().count()));
            let at = match method {
                "ljust" => text.len(),
                "zfill" => usize::from(text.starts_with(['+', '-'])),
                _ => 0,
            };
            [&text[..at], &padding, &text[at..]].concat().into()
        }
        _ => return Err(ErrorKind::UnknownMethod.into()),
    })
}

fn split<'t>(text: &'t str, separator: Option<&str>, limit: usize, from_end: bool) -> Result<Vec<&'t str>, Error> {
    let mut parts = Vec::new();
    match separator {
        Some("") => return Err(error("empty separator")),
        Some(separator) if from_end => parts.extend(text.rsplitn(limit.saturating_add(1), separator)),
        Some(separator) => parts.extend(text.splitn(limit.saturating_add(1), separator)),
        None => {
            let trim = |rest: &'t str| {
                if from_end {
                    rest.trim_end_matches(python::is_space)
                } else {
                    rest.trim_start_matches(python::is_space)
                }
            };
            let mut rest = trim(text);
            while !rest.is_empty() {
                let halves = match from_end {
                    true => rest.rsplit_once(python::is_space).map(|(others, word)| (word, others)),
                    false => rest.split_once(python::is_space),
                };
                let (word, others) = halves.filter(|_| parts.len() < limit).unwrap_or((rest, ""));
                parts.push(word);
                rest = trim(others);
            }
        }
    }
    if from_end {
        parts.reverse();
    }
    Ok(parts)
}

/// Python counts characters, and a negative bound from the end.
fn find(text: &str, arguments: &[Value], from_end: bool) -> Result<Option<usize>, Error> {
    let (wanted, start, end): (&str, Option<i64>, Option<i64>) = from_args(arguments)?;
    let offset = |bound: i64| {
        let chars = if bound < 0 { bound.saturating_add(text.chars().count() as i64).max(0) } else { bound };
        text.char_indices().nth(chars as usize).map_or(text.len(), |(at, _)| at)
    };
    let start = start.map_or(0, offset);
    let end = end.map_or(text.len(), offset);
    let found = text.get(start..end).and_then(|part| if from_end { part.rfind(wanted) } else { part.find(wanted) });
    Ok(found.map(|at| text[..start + at].chars().count()))
}
