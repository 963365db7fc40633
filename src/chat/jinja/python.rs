//! Values as Python prints them and iterates over them.

use minijinja::{
    Error, ErrorKind, Value,
    value::{Enumerator, Object, ObjectRepr, ValueKind},
};
use std::{
    borrow::Cow,
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

/// A value can hold itself through a namespace.
const MAX_DEPTH: usize = 128;

pub fn error(message: impl Into<Cow<'static, str>>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}

pub fn str(value: &Value) -> Cow<'_, str> {
    match value.as_str() {
        Some(text) => text.into(),
        None if value.is_undefined() => "".into(),
        None => repr(value, 0).into(),
    }
}

fn repr(value: &Value, depth: usize) -> String {
    let items = || value.try_iter().into_iter().flatten();
    let joined = |item: &dyn Fn(Value) -> String| items().map(item).collect::<Vec<_>>().join(", ");
    let inner = |item: Value| repr(&item, depth + 1);
    match value.kind() {
        _ if depth > MAX_DEPTH => "...".to_owned(),
        _ if Generator::is(value) => "<generator>".to_owned(),
        ValueKind::Undefined => "Undefined".to_owned(),
        ValueKind::Number if !value.is_integer() => {
            f64::try_from(value.clone()).map_or_else(|_| value.to_string(), float)
        }
        ValueKind::Seq if value.is_tuple() => {
            format!("({}{})", joined(&inner), if value.len() == Some(1) { "," } else { "" })
        }
        ValueKind::Seq | ValueKind::Iterable => format!("[{}]", joined(&inner)),
        ValueKind::Map => {
            let entry =
                |key: Value| format!("{}: {}", inner(key.clone()), inner(value.get_item(&key).unwrap_or_default()));
            format!("{{{}}}", joined(&entry))
        }
        _ => format!("{value:?}"),
    }
}

/// Python switches to an exponent earlier than Rust, and gives it a sign and two digits.
pub fn float(number: f64) -> String {
    match format!("{number:e}").split_once('e') {
        Some((digits, exponent)) if number != 0.0 && !(1e-4..1e16).contains(&number.abs()) => {
            format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
        }
        _ => format!("{number:?}").to_lowercase(),
    }
}

/// Python also counts the four ASCII separators.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1C'..='\x1F').contains(&c)
}

pub fn is_iterable(value: &Value) -> bool {
    !value.is_none() && (Generator::is(value) || value.try_iter().is_ok())
}

pub fn iterable(value: Value) -> Result<Value, Error> {
    if value.is_none() { Err(error("none is not iterable")) } else { Ok(value) }
}

/// What filters such as `select` give in Jinja: always true, without a length, and used up by one pass.
#[derive(Debug)]
pub struct Generator(Mutex<VecDeque<Value>>);

impl Generator {
    pub fn over(items: &Value) -> Result<Value, Error> {
        Ok(Value::from_object(Generator(Mutex::new(items.try_iter()?.collect()))))
    }

    pub fn is(value: &Value) -> bool {
        value.downcast_object_ref::<Generator>().is_some()
    }

    fn left(&self) -> MutexGuard<'_, VecDeque<Value>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Object for Generator {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Iterable
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        let generator = Arc::clone(self);
        let len = self.left().len();
        // An exact length gives a loop its `last`.
        Enumerator::Iter(Box::new((0..len).map(move |_| generator.left().pop_front().unwrap_or_default())))
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}
