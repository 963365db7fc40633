//! The filters, tests and functions that MiniJinja lacks, or has otherwise than Jinja.

use super::{
    json,
    python::{self, Generator, error},
    rewrite,
};
use minijinja::{
    Environment, Error, State, Value, filters,
    formatting::{self, FormatStyle},
    value::{Kwargs, Rest, ValueKind, ValueOrKwargs},
};

/// Marks an error that the template raised itself.
#[derive(Debug, thiserror::Error)]
#[error("raised by the template")]
pub struct Raised;

pub fn add_to(environment: &mut Environment<'static>) {
    environment.add_function(rewrite::CONCAT, |parts: &[Value]| parts.iter().map(python::str).collect::<String>());
    environment.add_function(rewrite::MODULO, |first: Value, rest: &[Value]| rest.iter().try_fold(first, modulo));
    environment.add_function(rewrite::ADD, |first: Value, rest: &[Value]| rest.iter().try_fold(first, add));
    environment.add_function(rewrite::ITERATE, python::iterable);
    environment.add_function("raise_exception", |message: &Value| {
        Err::<Value, _>(error(python::str(message).into_owned()).with_source(Raised))
    });
    environment.add_function("strftime_now", |format: &str| {
        jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::now()).map_err(|cause| error(cause.to_string()))
    });

    environment.add_test("iterable", python::is_iterable);
    environment.add_test("sequence", |value: &Value| {
        !Generator::is(value)
            && !matches!(value.kind(), ValueKind::None | ValueKind::Bool | ValueKind::Number | ValueKind::Plain)
    });
    environment.add_test("number", |value: &Value| matches!(value.kind(), ValueKind::Number | ValueKind::Bool));

    environment.add_filter("tojson", json::to_json);
    environment.add_filter("string", |value: &Value| marked_like(value, python::str(value).into_owned()));
    environment.add_filter("trim", |value: &Value, chars: Option<&str>| {
        let is_trimmed = |c| chars.map_or_else(|| python::is_space(c), |chars| chars.contains(c));
        marked_like(value, python::str(value).trim_matches(is_trimmed).to_owned())
    });
    environment.add_filter("safe", |value: &Value| Value::from_safe_string(python::str(value).into_owned()));
    for name in ["e", "escape"] {
        environment.add_filter(name, |value: &Value| Value::from_safe_string(escaped(value)));
    }
    environment.add_filter("indent", indent);
    environment.add_filter("join", join);
    for name in ["length", "count"] {
        environment.add_filter(name, |value: &Value| match value {
            _ if value.is_undefined() => Ok(0),
            _ if Generator::is(value) => Err(error("a generator has no length")),
            _ => filters::length(value),
        });
    }
    environment.add_filter("items", |value: &Value| {
        Generator::over(&if value.is_undefined() { Value::from(Vec::<Value>::new()) } else { filters::items(value)? })
    });
    environment
        .add_filter("list", |value: Value| Ok::<_, Error>(Value::from_iter(python::iterable(value)?.try_iter()?)));
    let lazy = [
        ("select", Value::from_function(filters::select)),
        ("reject", Value::from_function(filters::reject)),
        ("selectattr", Value::from_function(filters::selectattr)),
        ("rejectattr", Value::from_function(filters::rejectattr)),
        ("map", Value::from_function(filters::map)),
        ("unique", Value::from_function(filters::unique)),
    ];
    for (name, eager) in lazy {
        environment.add_filter(name, move |state: &mut State<'_, '_>, arguments: Rest<ValueOrKwargs>| {
            Generator::over(&eager.call(state, &arguments.into_values())?)
        });
    }
}

fn marked_like(original: &Value, text: String) -> Value {
    if original.is_safe() { Value::from_safe_string(text) } else { text.into() }
}

fn escaped(value: &Value) -> String {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("'", "&#39;"), ("\"", "&#34;")];
    let entities = entities.into_iter().filter(|_| !value.is_safe());
    entities.fold(python::str(value).into_owned(), |text, (plain, entity)| text.replace(plain, entity))
}

/// Adding a safe string to a plain one escapes the plain one, even where nothing else is escaped.
fn add(left: Value, right: &Value) -> Result<Value, Error> {
    let is_list = |value: &Value| matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable) && !Generator::is(value);
    let number = |value: &Value| f64::try_from(value.clone()).ok();
    let sum = match (left.as_str(), right.as_str()) {
        (Some(_), Some(_)) if left.is_safe() || right.is_safe() => {
            Some(Value::from_safe_string(escaped(&left) + &escaped(right)))
        }
        (Some(left), Some(right)) => Some([left, right].concat().into()),
        _ if is_list(&left) && is_list(right) => Some(left.try_iter()?.chain(right.try_iter()?).collect()),
        _ => match integer(&left).zip(integer(right)) {
            Some((left, right)) => left.checked_add(right).map(Value::from),
            None => number(&left).zip(number(right)).map(|(left, right)| (left + right).into()),
        },
    };
    sum.ok_or_else(|| {
        error(format!("cannot add a value of the kind {} to one of the kind {}", right.kind(), left.kind()))
    })
}

fn integer(value: &Value) -> Option<i64> {
    (value.is_integer() || value.kind() == ValueKind::Bool).then(|| value.as_i64()).flatten()
}

/// Unlike MiniJinja's, it keeps a last newline.
fn indent(
    text: &Value,
    width: Option<Value>,
    first: Option<bool>,
    blank: Option<bool>,
    options: Kwargs,
) -> Result<Value, Error> {
    let width = options.get::<Option<Value>>("width")?.or(width).unwrap_or(Value::from(4));
    let unit =
        width.as_str().map_or_else(|| " ".repeat(width.as_usize().unwrap_or(0).min(u8::MAX.into())), str::to_owned);
    let flag = |name, given: Option<bool>| Ok::<_, Error>(options.get::<Option<bool>>(name)?.or(given) == Some(true));
    let first = flag("first", first)?;
    let blank = flag("blank", blank)?;
    let lines = python::str(text).replace("\r\n", "\n");
    let indented = |(number, line): (usize, &str)| {
        let is_indented = if number == 0 { first } else { blank || !line.is_empty() };
        [if is_indented { &unit } else { "" }, line].concat()
    };
    Ok(marked_like(text, Vec::from_iter(lines.split('\n').enumerate().map(indented)).join("\n")))
}

fn join(items: Value, separator: Option<&Value>, options: Kwargs) -> Result<String, Error> {
    let separator = options.get::<Option<&Value>>("d")?.or(separator).map(python::str).unwrap_or_default();
    let attribute = options.get::<Option<&Value>>("attribute")?;
    let text =
        |item: Value| Ok(python::str(&attribute.map_or(Ok(item.clone()), |name| item.get_item(name))?).into_owned());
    Ok(python::iterable(items)?.try_iter()?.map(text).collect::<Result<Vec<_>, Error>>()?.join(&separator))
}

fn modulo(left: Value, right: &Value) -> Result<Value, Error> {
    if let Some(format) = left.as_str() {
        let arguments = if right.is_tuple() { right.try_iter()?.collect() } else { vec![right.clone()] };
        return formatting::format(FormatStyle::Printf, format, &arguments).map(Value::from);
    }
    // The result has the sign of the divisor.
    let impossible = || error(format!("cannot take {} % {}", python::str(&left), python::str(right)));
    if let Some((dividend, divisor)) = integer(&left).zip(integer(right)) {
        let rest = dividend.checked_rem(divisor).ok_or_else(impossible)?;
        return Ok(Value::from(if rest != 0 && (rest < 0) != (divisor < 0) { rest + divisor } else { rest }));
    }
    match (f64::try_from(left.clone()), f64::try_from(right.clone())) {
        (Ok(dividend), Ok(divisor)) if divisor != 0.0 => {
            let rest = dividend % divisor;
            Ok(Value::from(if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) { rest + divisor } else { rest }))
        }
        _ => Err(impossible()),
    }
}
