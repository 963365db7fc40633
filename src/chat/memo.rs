//! What a template does to any conversation, kept so that a dataset need not ask again for each row.

use super::{ChatTemplate, framing::Framing, invocation::Invocation};
use minijinja::value::Serde;
use rustc_hash::FxHashMap;
use serde_json::{Map, Value};
use std::{
    cell::{OnceCell, RefCell},
    rc::Rc,
};

const MAX_SKELETONS: usize = 64;
/// In bytes.
const MAX_SKELETON_LEN: usize = 64 << 10;

/// It holds for as long as the template and the variables that it names stay the same.
pub(super) struct Memo {
    template: ChatTemplate<'static>,
    variables: Map<String, Value>,
    framing: OnceCell<Framing>,
    skeletons: RefCell<FxHashMap<String, Rc<str>>>,
}

impl Memo {
    /// This thread's last one, if that still holds.
    pub fn of(invocation: &Invocation<'_>) -> Rc<Memo> {
        thread_local!(static LAST: RefCell<Option<Rc<Memo>>> = RefCell::default());
        let variables = || {
            invocation
                .conversation
                .0
                .iter()
                .filter(|(name, _)| *name != "messages" && invocation.template.source.contains(*name))
        };
        let holds = |memo: &Rc<Memo>| {
            memo.template == *invocation.template
                && variables().count() == memo.variables.len()
                && variables().all(|(name, value)| memo.variables.get(name) == Some(value))
        };
        let memo = LAST.take().filter(holds).unwrap_or_else(|| {
            Rc::new(Memo {
                template: invocation.template.detached(),
                variables: variables().map(|(name, value)| (name.clone(), value.clone())).collect(),
                framing: OnceCell::new(),
                skeletons: RefCell::default(),
            })
        });
        LAST.set(Some(Rc::clone(&memo)));
        memo
    }

    pub fn framing(&self, invocation: &Invocation<'_>) -> &Framing {
        let render = |messages: &[Value], prompt| {
            invocation.text(&Vec::from_iter(messages.iter().map(|message| Serde(message).into())), prompt)
        };
        self.framing.get_or_init(|| Framing::of(&render).unwrap_or_default())
    }

    /// The skeleton of every plain chat with these roles, from `render` if it is not known.
    pub fn skeleton(&self, roles: String, render: impl FnOnce() -> String) -> Rc<str> {
        let mut known = self.skeletons.borrow_mut();
        known.get(&roles).cloned().unwrap_or_else(|| {
            let skeleton = Rc::<str>::from(render());
            if known.len() < MAX_SKELETONS && roles.len() + skeleton.len() <= MAX_SKELETON_LEN {
                known.insert(roles, Rc::clone(&skeleton));
            }
            skeleton
        })
    }
}
