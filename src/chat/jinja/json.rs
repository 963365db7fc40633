//! The `tojson` of transformers, which is Python's `json.dumps`: spaces after separators, keys in
//! their own order, and no escaping for HTML.

use super::python::{self, Generator, error};
use minijinja::{
    Error, Value,
    value::{Kwargs, ValueKind},
};
use std::fmt::Write;

/// Far beyond any real use, and small enough that padding cannot blow up the output.
const MAX_INDENT: usize = 64;
const MAX_DEPTH: usize = 200;

struct Style {
    indent: Option<String>,
    between_items: String,
    after_key: String,
    ensure_ascii: bool,
    sort_keys: bool,
}

/// Unlike Jinja's own, it takes `ensure_ascii` first, and then `indent`.
pub fn to_json(value: &Value, first: Option<Value>, second: Option<Value>, options: Kwargs) -> Result<String, Error> {
    let option = |name| options.get::<Option<Value>>(name);
    let indent = option("indent")?.or(second).map(|indent| match indent.as_str() {
        Some(unit) => unit.chars().take(MAX_INDENT).collect(),
        None => " ".repeat(indent.as_usize().unwrap_or(0).min(MAX_INDENT)),
    });
    let separators = option("separators")?;
    let separator = |index, default: &str| {
        let given =
            separators.as_ref().and_then(|both| both.get_item_by_index(index).ok()?.as_str().map(str::to_owned));
        given.unwrap_or_else(|| default.to_owned())
    };
    let style = Style {
        between_items: separator(0, if indent.is_some() { "," } else { ", " }),
        indent,
        after_key: separator(1, ": "),
        ensure_ascii: option("ensure_ascii")?.or(first).is_some_and(|flag| flag.is_true()),
        sort_keys: option("sort_keys")?.is_some_and(|flag| flag.is_true()),
    };
    options.assert_all_used()?;
    let mut out = String::new();
    style.write(value, 0, &mut out).map(|()| out)
}

impl Style {
    fn write(&self, value: &Value, depth: usize, out: &mut String) -> Result<(), Error> {
        let brackets = match value.kind() {
            _ if depth > MAX_DEPTH => return Err(error("the value nests too deeply for JSON")),
            ValueKind::Seq | ValueKind::Iterable if !Generator::is(value) => ['[', ']'],
            ValueKind::Map => ['{', '}'],
            _ => return self.write_scalar(value, out),
        };
        let is_map = value.kind() == ValueKind::Map;
        let mut items = Vec::from_iter(value.try_iter()?);
        if is_map && self.sort_keys {
            items.sort();
        }
        let newline =
            |depth, out: &mut String| self.indent.iter().for_each(|unit| out.extend(["\n", &unit.repeat(depth)]));
        out.push(brackets[0]);
        for (index, item) in items.iter().enumerate() {
            out.push_str(if index > 0 { &self.between_items } else { "" });
            newline(depth + 1, out);
            if is_map {
                let quote = if item.as_str().is_some() { "" } else { "\"" };
                out.push_str(quote);
                self.write_scalar(item, out)?;
                out.extend([quote, &self.after_key]);
            }
            self.write(&if is_map { value.get_item(item)? } else { item.clone() }, depth + 1, out)?;
        }
        if !items.is_empty() {
            newline(depth, out);
        }
        out.push(brackets[1]);
        Ok(())
    }

    fn write_scalar(&self, value: &Value, out: &mut String) -> Result<(), Error> {
        match (value.kind(), value.as_str()) {
            (_, Some(text)) => {
                for c in serde_json::Value::from(text).to_string().chars() {
                    if self.ensure_ascii && c > '~' {
                        c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}"));
                    } else {
                        out.push(c);
                    }
                }
            }
            (ValueKind::None, _) => out.push_str("null"),
            (ValueKind::Bool, _) => out.push_str(if value.is_true() { "true" } else { "false" }),
            (ValueKind::Number, _) => out.push_str(&python::str(value)),
            (ValueKind::Undefined, _) => return Err(error("an undefined value cannot be written as JSON")),
            (kind, _) => return Err(error(format!("a value of the kind {kind} cannot be written as JSON"))),
        }
        Ok(())
    }
}
