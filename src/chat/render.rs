//! Runs a Jinja chat template, set up as transformers sets it up.

use super::{ChatError, python};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, Value, syntax::SyntaxConfig, value::Serde};
use std::io::{self, Write};

/// The most text that a template may write.
pub const MAX_OUTPUT_LEN: usize = 16 << 20;

/// Instructions. A real template takes a few hundred for each message.
const FUEL: u64 = 20_000_000;

/// Renders `template` with the variables in `context`.
///
/// The template gets no files, and stops after 20 million instructions or [`MAX_OUTPUT_LEN`] bytes
/// of output. One instruction can still build a huge value, so run a template that you do not trust
/// in a process with a memory limit, as the `mergewalk` program does.
pub fn render(template: &str, context: &serde_json::Value) -> Result<String, ChatError> {
    let (source, mut output) = (without_generation_tags(template), Bounded(Vec::new()));
    let rendered = environment().and_then(|environment| {
        environment.template_from_str(&source)?.render_captured_to(Value::from(Serde(context)), &mut output).map(drop)
    });
    rendered.map_err(|error| ChatError::Template(describe(&error)))?;
    Ok(String::from_utf8_lossy(&output.0).into_owned())
}

fn environment<'source>() -> Result<Environment<'source>, Error> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_fuel(Some(FUEL));
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_filter("tojson", python::to_json);
    environment.add_function("raise_exception", |message: String| {
        Err::<Value, _>(Error::new(ErrorKind::InvalidOperation, message))
    });
    environment.add_function("strftime_now", |format: &str| {
        jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::now())
            .map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))
    });
    Ok(environment)
}

/// `{% generation %}` only marks the assistant's text for a mask. A block that always runs keeps
/// its handling of whitespace. Jinja also reads every line end as LF.
fn without_generation_tags(template: &str) -> String {
    static TAG: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"(\{%[-+]?\s*)(end)?generation(\s*[-+]?%\})").expect("this expression is valid")
    });
    let replace =
        |tag: &regex::Captures<'_>| [&tag[1], if tag.get(2).is_some() { "endif" } else { "if true" }, &tag[3]].concat();
    let template = template.replace("\r\n", "\n");
    if template.contains("endgeneration") { TAG.replace_all(&template, replace).into_owned() } else { template }
}

fn describe(error: &Error) -> String {
    match (error.kind(), error.detail(), error.line()) {
        (ErrorKind::OutOfFuel, ..) => "it ran past the limit of 20 million instructions".to_owned(),
        (ErrorKind::WriteFailure, ..) => format!("it wrote more than the limit of {} MiB", MAX_OUTPUT_LEN >> 20),
        (kind, detail, line) => {
            let place = line.map_or_else(String::new, |line| format!(" (line {line})"));
            detail.map_or_else(|| kind.to_string(), str::to_owned) + &place
        }
    }
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT_LEN {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn renders_as_python_does() {
        let context = json!({ "tool": { "b": "é<'", "a": [1, 2.0, null, true], "c": {} } });
        let cases = [
            ("{{ tool | tojson }}", r#"{"b": "é<'", "a": [1, 2.0, null, true], "c": {}}"#),
            ("{{ tool.a[:1] | tojson(indent=2) }}{{ tool.b | tojson(ensure_ascii=true) }}", "[\n  1\n]\"\\u00e9<'\""),
            (
                "{{ tool | tojson(sort_keys=true, separators=(',', ':')) }}",
                r#"{"a":[1,2.0,null,true],"b":"é<'","c":{}}"#,
            ),
            ("{{ tool.a }} {{ tool.a[2] }} {{ true }}", "[1, 2.0, None, True] None True"),
            ("  {% generation %}\r\n{{ ' x '.strip().upper() }}{%- endgeneration %}\n", "X"),
        ];
        for (template, expected) in cases {
            assert_eq!(render(template, &context).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn a_template_is_bounded_and_has_no_files() {
        let cases = [
            ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "instructions"),
            ("{% for a in range(99999) %}{{ 'x' * 9999 }}{% endfor %}", "16 MiB"),
            ("{% include 'Cargo.toml' %}", "non-existing template"),
            ("{{ raise_exception('roles must alternate') }}", "roles must alternate (line 1)"),
        ];
        for (template, cause) in cases {
            let error = render(template, &json!({})).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
