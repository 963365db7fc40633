//! Runs a Jinja chat template, set up as transformers sets it up and with Python's ways.

mod builtins;
mod json;
mod methods;
mod python;
mod rewrite;
#[cfg(test)]
mod tests;

use super::{Failure, FailureKind};
use minijinja::{AutoEscape, Environment, Error, ErrorKind, Value, syntax::SyntaxConfig};
use std::{cell::RefCell, io, ops::Range, rc::Rc};

/// The most text that a template may write.
pub const MAX_OUTPUT_LEN: usize = 16 << 20;

/// Instructions. A real template takes a few hundred for each message.
const FUEL: u64 = 20_000_000;
/// Two models with two templates each.
const MAX_KEPT: usize = 4;
const NAME: &str = "template";

/// What a template wrote.
#[derive(Default)]
pub(super) struct Output {
    pub text: String,
    /// What its `{% generation %}` blocks wrote.
    pub generated: Vec<Range<usize>>,
}

thread_local! {
    static COMPILED: RefCell<Vec<Rc<Template>>> = RefCell::default();
    /// Filters have no other way to the output.
    static WRITTEN: RefCell<(Vec<u8>, Vec<Range<usize>>)> = RefCell::default();
}

pub(super) struct Template {
    source: String,
    environment: Environment<'static>,
    pub has_generation_blocks: bool,
}

impl Template {
    /// The last few templates of this thread are compiled only once.
    pub fn compiled(source: &str) -> Result<Rc<Template>, Failure> {
        COMPILED.with_borrow_mut(|kept| {
            if let Some(known) = kept.iter().find(|known| known.source == source) {
                return Ok(Rc::clone(known));
            }
            let syntax_error = |error| Failure { kind: FailureKind::Syntax, ..Failure::from(error) };
            let template = Rc::new(Template::compile(source).map_err(syntax_error)?);
            kept.truncate(MAX_KEPT - 1);
            kept.insert(0, Rc::clone(&template));
            Ok(template)
        })
    }

    fn compile(source: &str) -> Result<Template, Error> {
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?;
        let rewritten = rewrite::with_python_semantics(source, &syntax)?;
        let mut environment = Environment::new();
        environment.set_syntax(syntax);
        environment.set_fuel(Some(FUEL));
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.set_unknown_method_callback(methods::call);
        environment.set_formatter(|out, _, value| Ok(out.write_str(&python::str(value))?));
        environment.add_filter(rewrite::GENERATION, |text: String| {
            WRITTEN.with_borrow_mut(|(written, generated)| generated.push(written.len()..written.len() + text.len()));
            text
        });
        builtins::add_to(&mut environment);
        environment.add_template_owned(NAME, rewritten.source)?;
        Ok(Template { source: source.to_owned(), environment, has_generation_blocks: rewritten.has_generation_blocks })
    }

    pub fn render(&self, context: Value) -> Result<Output, Failure> {
        let rendered = self.environment.get_template(NAME)?.render_captured_to(context, Bounded).map(drop);
        let (written, generated) = WRITTEN.take();
        rendered?;
        Ok(Output { text: String::from_utf8(written).unwrap_or_default(), generated })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let is_raised = std::error::Error::source(&error).is_some_and(|source| source.is::<builtins::Raised>());
        let limit = |message| Failure { kind: FailureKind::Limit, message };
        match error.kind() {
            ErrorKind::OutOfFuel => limit("it ran past the limit of 20 million instructions".to_owned()),
            ErrorKind::WriteFailure => limit(format!("it wrote more than the limit of {} MiB", MAX_OUTPUT_LEN >> 20)),
            kind => {
                let place = error.line().map_or_else(String::new, |line| format!(" (line {line})"));
                let message = error.detail().map_or_else(|| kind.to_string(), str::to_owned) + &place;
                Failure { kind: if is_raised { FailureKind::Refusal } else { FailureKind::Fault }, message }
            }
        }
    }
}

struct Bounded;

impl io::Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        WRITTEN.with_borrow_mut(|(written, _)| {
            if written.len() + bytes.len() > MAX_OUTPUT_LEN {
                Err(io::ErrorKind::FileTooLarge.into())
            } else {
                written.write(bytes)
            }
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
