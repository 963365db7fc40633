//! The palette: every action of every screen by name, made from the key tables.

use super::{
    keys::{Command, Section},
    screens::Tab,
    session::{Request, Session},
    widgets::menu::{Entry, Menu},
};

pub const KEY: &str = "Ctrl-p";

/// Each group of key tables comes with its screen, unless it works on any. Of two equal entries the first stays.
pub fn open(groups: Vec<(Option<Tab>, Vec<Section>)>, session: &mut Session) {
    let mut entries = Vec::<Entry<(Option<Tab>, Command)>>::new();
    for (tab, sections) in groups {
        let group = tab.map_or("", Tab::name);
        for mut hint in sections.into_iter().flat_map(|section| section.hints).filter(|hint| hint.first_key() != KEY) {
            if !entries.iter().any(|entry| entry.group == group && entry.name == hint.help) {
                hint.action.is_from_palette = true;
                entries.push(Entry {
                    group,
                    name: hint.help,
                    note: hint.first_key().to_owned(),
                    value: (tab, hint.action),
                });
            }
        }
    }
    session.open(Menu::new("Commands", entries), |(tab, command), session| {
        if let Some(tab) = tab {
            session.request(Request::Perform(tab.command()));
        }
        session.request(Request::Perform(command));
        Ok(())
    });
}
