//! The `tojson` of transformers, which is Python's `json.dumps`: spaces after separators, keys in
//! their own order, and no escaping for HTML.

use minijinja::{Error, ErrorKind, Value, value::Kwargs};
use serde_json::Value as Json;
use std::fmt::Write;

/// Far beyond any real use, and small enough that padding cannot blow up the output.
const MAX_INDENT: usize = 64;

struct Style {
    indent: Option<usize>,
    between_items: String,
    after_key: String,
    ensure_ascii: bool,
}

pub(super) fn to_json(value: &Value, options: Kwargs) -> Result<String, Error> {
    let mut json =
        serde_json::to_value(value).map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))?;
    if options.get::<Option<bool>>("sort_keys")? == Some(true) {
        json.sort_all_objects();
    }
    let indent = options.get::<Option<usize>>("indent")?.map(|indent| indent.min(MAX_INDENT));
    let separators = options.get::<Option<Value>>("separators")?;
    let separator = |index, default: &str| {
        let given =
            separators.as_ref().and_then(|both| both.get_item_by_index(index).ok()?.as_str().map(str::to_owned));
        given.unwrap_or_else(|| default.to_owned())
    };
    let style = Style {
        indent,
        between_items: separator(0, if indent.is_some() { "," } else { ", " }),
        after_key: separator(1, ": "),
        ensure_ascii: options.get::<Option<bool>>("ensure_ascii")? == Some(true),
    };
    let mut out = String::new();
    style.write(&json, 0, &mut out);
    Ok(out)
}

impl Style {
    fn write(&self, json: &Json, depth: usize, out: &mut String) {
        let (brackets, items): (_, Vec<(Option<&String>, &Json)>) = match json {
            Json::Array(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
            Json::Object(items) => (['{', '}'], items.iter().map(|(key, item)| (Some(key), item)).collect()),
            scalar => return self.write_scalar(scalar, out),
        };
        let newline =
            |depth: usize| self.indent.map_or_else(String::new, |indent| format!("\n{}", " ".repeat(indent * depth)));
        out.push(brackets[0]);
        for (index, (key, item)) in items.iter().enumerate() {
            out.extend([if index > 0 { &self.between_items } else { "" }, &newline(depth + 1)]);
            if let Some(key) = key {
                self.write_scalar(&key.as_str().into(), out);
                out.push_str(&self.after_key);
            }
            self.write(item, depth + 1, out);
        }
        out.extend((!items.is_empty()).then(|| newline(depth)));
        out.push(brackets[1]);
    }

    fn write_scalar(&self, scalar: &Json, out: &mut String) {
        // Python switches to an exponent earlier, and gives it a sign and two digits.
        if let Some(number) =
            scalar.as_f64().filter(|&number| scalar.is_f64() && number != 0.0 && !(1e-4..1e16).contains(&number.abs()))
            && let Some((digits, exponent)) = format!("{number:e}").split_once('e')
        {
            let _ = write!(out, "{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0));
            return;
        }
        for c in scalar.to_string().chars() {
            if self.ensure_ascii && c > '~' {
                c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}"));
            } else {
                out.push(c);
            }
        }
    }
}
