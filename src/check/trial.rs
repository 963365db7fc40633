//! Finds a form of conversation that a model's template accepts, or reports that there is none.

use super::{Example, Finding, FindingKind, Report};
use crate::{
    Tokenizer,
    chat::{
        ChatTemplate, Conversation, Detail, Failure, FailureKind, Framing, Renderer, Rendering,
        samples::{in_parts, sample},
    },
    pipeline::{About, FileKey},
    text::{list, printable},
};
use serde_json::Value;

const OF_TEMPLATE: [FindingKind; 7] = [
    FindingKind::TemplateFails,
    FindingKind::NeverStops,
    FindingKind::DoubleBos,
    FindingKind::MarkerNotToken,
    FindingKind::MessageDropped,
    FindingKind::PrefixRewritten,
    FindingKind::MarkerUntrained,
];
const PLAIN_EXCHANGES: [&str; 3] = ["u>", "ua", "uav>"];

/// What a template demands of every conversation.
#[derive(Clone, Copy, Default)]
struct Form {
    in_parts: bool,
    with_system: bool,
}

pub(super) struct Trial<'a> {
    pub tokenizer: &'a Tokenizer,
    pub renderer: &'a dyn Renderer,
    form: Form,
    pub framing: Framing,
}

/// A conversation and its rendered text.
pub(super) struct Rendered {
    pub conversation: Value,
    pub rendering: Rendering,
}

impl Rendered {
    pub fn example(&self, at: usize) -> Example {
        Example { at, conversation: Some(self.conversation.clone()), ..Example::of(&self.rendering.text) }
    }
}

impl<'a> Trial<'a> {
    pub fn start(tokenizer: &'a Tokenizer, renderer: &'a dyn Renderer, report: &mut Report) -> Option<Self> {
        let about = tokenizer.about();
        if about.chat_templates.is_empty() {
            report.cannot_check(&OF_TEMPLATE, "Chats: the model has no chat template.");
            return None;
        }
        let mut trial = Trial { tokenizer, renderer, form: Form::default(), framing: Framing::default() };
        let others = about.chat_templates.iter().filter(|(name, _)| name != About::DEFAULT_TEMPLATE);
        for (name, source) in others {
            let template = ChatTemplate::new(source, tokenizer);
            let outcome = renderer.render(&template, &Conversation::of_sample(&sample("u>+")), Detail::Text);
            if let Some(failure) = outcome.err().filter(|failure| failure.kind == FailureKind::Syntax) {
                report.add(
                    fails(&format!("template `{}`", printable(name)), &failure).at(about.claims.templates.get(name)),
                );
            }
        }
        if let Err(error) = Conversation::of_sample(&sample("u")).template(tokenizer) {
            let finding = Finding::new(FindingKind::TemplateFails, format!("A chat without tools fails: {error}."));
            let names = list(about.chat_templates.iter().map(|(name, _)| format!("`{}`", printable(name))), "or");
            report.add(
                finding.at(about.claims.templates.values()).with_fix(format!("Copy {names} to chat_template.jinja.")),
            );
        } else if let Err((letters, failure)) = trial.find_form() {
            let finding = fails("chat template", &failure).at(trial.place("u"));
            let conversation = (failure.kind != FailureKind::Syntax).then(|| sample(letters));
            let example =
                conversation.map(|conversation| Example { conversation: Some(conversation), ..Example::default() });
            report.add(finding.shown_by(example));
        } else {
            let render = |messages: &[Value], prompt: bool| {
                let lead = sample(if trial.form.with_system { "s" } else { "" })["messages"]
                    .as_array()
                    .cloned()
                    .unwrap_or_default();
                let conversation =
                    serde_json::json!({ "messages": ([&lead, messages].concat()), "add_generation_prompt": prompt });
                Some(Conversation::of_sample(&conversation).try_on(tokenizer, renderer, Detail::Text).ok()?.text)
            };
            trial.framing = Framing::of(&render).unwrap_or_default();
            return Some(trial);
        }
        report.cannot_check(&OF_TEMPLATE[1..], "Chats: the chat template could not be rendered.");
        None
    }

    /// Picks the first form that renders simple conversations without dropping a message, or else the first that
    /// renders them at all.
    fn find_form(&mut self) -> Result<(), (&'static str, Failure)> {
        let mut first_failure = None;
        let mut usable = None;
        for (with_system, in_parts) in [(false, false), (false, true), (true, false), (true, true)] {
            self.form = Form { in_parts, with_system };
            let outcomes =
                PLAIN_EXCHANGES.into_iter().map(|letters| self.render(letters).map_err(|failure| (letters, failure)));
            match outcomes.collect::<Result<Vec<_>, _>>() {
                Ok(all) if all.iter().all(|rendered| rendered.rendering.dropped.is_empty()) => return Ok(()),
                Ok(_) => usable = usable.or(Some(self.form)),
                Err(failed) if matches!(failed.1.kind, FailureKind::Syntax | FailureKind::Limit) => return Err(failed),
                // Try adding a system message only if the template refused the conversation by raising an exception.
                Err(failed) => {
                    let may_want_system = first_failure.get_or_insert(failed).1.kind == FailureKind::Refusal;
                    if in_parts && !may_want_system {
                        break;
                    }
                }
            }
        }
        self.form = usable.unwrap_or_default();
        first_failure.filter(|_| usable.is_none()).map_or(Ok(()), Err)
    }

    /// Renders the [sample] that `letters` describes, in the form that the template accepts.
    pub fn render(&self, letters: &str) -> Result<Rendered, Failure> {
        let lead = if self.form.with_system && !letters.starts_with('s') { "s" } else { "" };
        let conversation = sample(&[lead, letters].concat());
        let conversation = if self.form.in_parts { in_parts(conversation) } else { conversation };
        let rendering = Conversation::of_sample(&conversation).try_on(self.tokenizer, self.renderer, Detail::Parts)?;
        Ok(Rendered { conversation, rendering })
    }

    /// The file and key of the template that is used for the sample that `letters` describes.
    pub fn place(&self, letters: &str) -> Option<&'a FileKey> {
        let (name, _) = Conversation::of_sample(&sample(letters)).template(self.tokenizer).ok()?;
        self.tokenizer.about().claims.templates.get(name)
    }
}

fn fails(template: &str, failure: &Failure) -> Finding {
    let how = match failure.kind {
        FailureKind::Syntax => "does not parse",
        FailureKind::Refusal => "refuses a simple conversation",
        _ => "fails on a simple conversation",
    };
    let problem = format!("The {template} {how}: {}. No chat can be rendered with it.", printable(&failure.message));
    Finding::new(FindingKind::TemplateFails, problem)
        .with_fix("Correct the template, or restore the base model's template.")
}
