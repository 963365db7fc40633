//! The palette: every action of every screen by name, made from the key tables.

use super::{
    app::{self, App},
    keys::{Key, Section},
    screens::{self, Tab},
    widgets::menu::{Entry, Menu},
};

#[derive(Clone, Copy)]
pub struct Command {
    /// The screen to show first, unless it works on any.
    pub tab: Option<Tab>,
    pub key: Key,
}

/// The screen in view comes first, then what works everywhere, then the other screens.
pub fn open(app: &App) -> Menu<Command> {
    let (shown, mut entries) = (app.screens.tab, Vec::<Entry<Command>>::new());
    let mut add = |tab: Option<Tab>, sections: Vec<Section>| {
        let group = tab.map_or("", Tab::name);
        for hint in
            sections.iter().flat_map(|section| &section.hints).filter(|hint| hint.first_key() != app::PALETTE_KEY)
        {
            if !entries.iter().any(|entry| entry.group == group && entry.name == hint.help) {
                let value = Command { tab, key: Key::command(hint) };
                entries.push(Entry { group, name: hint.help, note: hint.first_key().to_owned(), value });
            }
        }
    };
    add(None, app.guide.active_keys());
    add(Some(shown), [app.screens.get(shown).commands(), app.screens.get(shown).active_keys()].concat());
    add(None, [app.guide.offered_keys(), vec![app::KEYS.section(), screens::KEYS.section()]].concat());
    Tab::ALL.iter().for_each(|&tab| add(Some(tab), app.screens.get(tab).commands()));
    Menu::new("Commands", entries)
}
