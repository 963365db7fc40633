//! What the explorer is showing, in a form that can be saved, reopened, or handed on as a command.

mod command;
mod recent;
mod store;

pub use recent::{Kind, Recent};
pub use store::Store;

use super::{App, CorpusSpec, Place, Session, ThemeChoice, chess::KeptGame, train::KeptCorpus};
use crate::settings::{DEFAULT_TOKENIZER, DatasetSpec, TokenizerSpec, absolute};
use anyhow::Result;
use mergewalk::{
    Options, Tokenizer,
    text::{short_name, visible_within},
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// None if it existed only in memory, as one from the Train screen does.
    tokenizer: Option<TokenizerSpec>,
    /// The rows of the Compare screen.
    compared: Vec<Option<TokenizerSpec>>,
    /// The stack of the Chess screen.
    stacked: Vec<Option<TokenizerSpec>>,
    text: String,
    /// The user's own text, if `text` was lent by another screen.
    own_text: Option<String>,
    pair: Option<String>,
    add_special: bool,
    no_parse_special: bool,
    pub place: Place,
    corpus: Option<KeptCorpus>,
    game: Option<KeptGame>,
    dataset: Option<DatasetSpec>,
    /// The corpus that Compare shows.
    compared_corpus: Option<CorpusSpec>,
    /// The second vocabulary of the Vocab screen.
    beside: Option<TokenizerSpec>,
}

impl State {
    pub fn of(app: &App) -> State {
        let (session, screens) = (&app.session, &app.screens);
        State {
            tokenizer: TokenizerSpec::of(session.tokenizer()),
            compared: screens.compare.tokenizers().map(TokenizerSpec::of).collect(),
            stacked: screens.chess.tokenizers().map(TokenizerSpec::of).collect(),
            text: session.text().to_owned(),
            own_text: session.text_set_aside().map(str::to_owned),
            pair: session.input().pair.map(str::to_owned),
            add_special: session.options().add_special,
            no_parse_special: !session.options().parse_special,
            place: screens.get(screens.tab).place(session),
            corpus: screens.train.kept_corpus(),
            game: screens.chess.kept_game(),
            dataset: screens.data.spec().map(|spec| {
                let paths = spec
                    .paths
                    .iter()
                    .filter_map(|path| std::path::absolute(path).ok().filter(|path| path.to_str().is_some()));
                DatasetSpec { paths: paths.collect(), ..spec.clone() }
            }),
            compared_corpus: screens
                .compare
                .shown_corpus()
                .map(|spec| CorpusSpec { path: absolute(&spec.path.to_string_lossy()).into(), ..spec.clone() }),
            beside: screens.vocab.other().and_then(TokenizerSpec::of),
        }
    }

    fn users_text(&self) -> &str {
        self.own_text.as_ref().unwrap_or(&self.text)
    }

    /// Whether nothing that the user has brought would be lost if one state replaced the other.
    fn has_same_input(&self, other: &State) -> bool {
        self.users_text() == other.users_text()
            && (&self.pair, &self.corpus, &self.game) == (&other.pair, &other.corpus, &other.game)
            && (&self.dataset, &self.compared_corpus) == (&other.dataset, &other.compared_corpus)
    }

    /// Its screen, its tokenizer and the start of its text.
    fn summary(&self) -> String {
        let (screen, text) = (self.place.views.first().map_or("walk", String::as_str), self.users_text());
        let tokenizer = self.tokenizer.as_ref().map_or(DEFAULT_TOKENIZER, |spec| short_name(&spec.name));
        format!("{screen}, {tokenizer}: {}", visible_within(text.as_bytes(), 40))
    }

    /// Puts other tokenizers in the place of all that were saved.
    pub fn replace_tokenizers(&mut self, specs: &[TokenizerSpec]) {
        self.tokenizer = specs.first().cloned();
        (self.compared, self.stacked) = (specs.iter().cloned().map(Some).collect(), Vec::new());
    }

    /// The explorer as it was. `open` is asked once for each tokenizer.
    pub fn resume(self, theme: ThemeChoice, mut open: impl FnMut(&TokenizerSpec) -> Result<Tokenizer>) -> Result<App> {
        let mut opened: Vec<(TokenizerSpec, Tokenizer)> = Vec::new();
        let mut open_once = |spec: &TokenizerSpec| -> Result<Tokenizer> {
            if let Some((_, tokenizer)) = opened.iter().find(|(known, _)| known == spec) {
                return Ok(tokenizer.clone());
            }
            open(spec).inspect(|tokenizer| opened.push((spec.clone(), tokenizer.clone())))
        };
        let tokenizer = open_once(self.tokenizer.as_ref().unwrap_or(&TokenizerSpec::named(DEFAULT_TOKENIZER)))?;
        let options = Options::default().add_special(self.add_special).parse_special(!self.no_parse_special);
        let (own_text, lent) = match self.own_text {
            Some(own_text) => (own_text, Some(self.text)),
            None => (self.text, None),
        };
        let mut app = App::new(Session::new(tokenizer, options, own_text, self.pair), theme);
        lent.iter().for_each(|text| app.session.lend_text(text));

        let [compared, stacked] = [&self.compared, &self.stacked]
            .map(|specs| specs.iter().flatten().map(&mut open_once).collect::<Result<Vec<_>>>());
        Some(compared?).filter(|rows| rows.len() > 1).into_iter().for_each(|rows| app.screens.compare.set_rows(rows));
        app.screens.chess.set_stack(stacked?)?;
        self.corpus.into_iter().try_for_each(|corpus| app.screens.train.restore(&corpus, &mut open_once))?;
        self.game.into_iter().try_for_each(|game| app.screens.chess.restore(&game))?;
        self.beside
            .as_ref()
            .map(open_once)
            .transpose()?
            .into_iter()
            .for_each(|other| app.screens.vocab.compare_with(other));
        self.compared_corpus.into_iter().for_each(|spec| app.screens.compare.open_corpus(spec));
        self.dataset.into_iter().for_each(|spec| app.screens.data.open(spec));
        app.open_at(&self.place, Vec::new())?;
        if self.tokenizer.is_none() || self.compared.contains(&None) {
            app.session.tell(
                "A vocabulary that existed only in memory is left out. Its corpus is on the Train screen, \
                 where Ctrl-s saves one as a file.",
            );
        } else if !self.place.left_out.is_empty() {
            app.session.tell(format!("Resumed without {}.", self.place.left_out.join(" and ")));
        }
        Ok(app)
    }
}
