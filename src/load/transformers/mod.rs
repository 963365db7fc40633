//! A model folder as `AutoTokenizer` opens it.
//!
//! The pipelines of transformers 4 and 5 are both built in full. A stage that only one of them changes is left as it is
//! in the tokenizer's own file. Both pipelines are kept so that `check` can show where they differ.

mod class;
mod convert;
mod marian;
mod output;
mod sentence;
mod setup;

use super::{
    Result,
    config::Config,
    sentencepiece::{self, ModelProto},
    source::Source,
};
use crate::{
    Tokenizer,
    account::{Remark, Topic},
    pipeline::{AddedToken, Claim, FileKey, Format, Setting, Stage, Versions},
    text::{counted, printable},
};
use class::Class;
use rustc_hash::{FxHashMap, FxHashSet};
use setup::{Builder, Setup, Version};
use std::collections::BTreeMap;

/// Applies a model's settings to its tokenizer, if the user opened the folder.
pub(super) fn open(own: Tokenizer, config: &Config) -> Result<Tokenizer> {
    let classes = Class::of(config, own.vocab().is_byte_level());
    let class = classes.as_ref().map_or(Class::Generic, |classes| classes[0]);
    let is_hugging_face = matches!(own.about.format, Format::TokenizerJson | Format::VocabAndMerges | Format::VocabTxt);
    let mut tokenizer = match classes {
        _ if !config.is_folder => Ok(own),
        Ok(classes) if is_hugging_face && !classes.contains(&Class::Marian) => follow([&own; 2], classes, config),
        Ok([Class::Generic, _]) => Ok(own),
        Ok([class, _]) => Ok(unfollowed(own, place_of_class(config).claims(class.name().to_owned()))),
        Err(class) if is_hugging_face => {
            let as_generic = Builder { version: Version::Five, class: Class::Generic, config, base: &own };
            let mut tokenizer = as_generic.setup()?.around(&own, splits_special(config))?;
            tokenizer.about.settings = sources_of_added(&as_generic, &tokenizer);
            Ok(unfollowed(tokenizer, class))
        }
        Err(class) => Ok(unfollowed(own, class)),
    }?;
    name_default_tokens(&mut tokenizer, class);
    finish(tokenizer, class, config)
}

pub(super) fn open_sentencepiece(bytes: &[u8], config: &Config, source: &Source<'_>) -> Result<Tokenizer> {
    let proto = ModelProto::parse(bytes)?;
    let is_convertible = proto.is_unigram() || proto.is_bpe();
    let mut tokenizer = match Class::of(config, false).ok().filter(|_| config.is_folder) {
        Some([Class::Marian, _]) if proto.is_unigram() => {
            follow([&marian::read(proto, config, source)?; 2], [Class::Marian; 2], config)?
        }
        Some(classes @ [class, _]) if is_convertible && wraps_sentencepiece(class) => {
            let in_four = convert::convert(&proto, class, Version::Four, config)?;
            // The two versions convert the model differently only in these cases.
            let differs = class == Class::Albert || (proto.is_bpe() && classes[1] != Class::Generic);
            let in_five = differs.then(|| convert::convert(&proto, class, Version::Five, config)).transpose()?;
            follow([&in_four, in_five.as_ref().unwrap_or(&in_four)], classes, config)?
        }
        _ => return open(sentencepiece::read(proto, config)?, config),
    };
    let class = Class::of(config, false).map_or(Class::Generic, |[class, _]| class);
    name_default_tokens(&mut tokenizer, class);
    finish(tokenizer, class, config)
}

/// Applies what does not depend on the version of transformers.
fn finish(mut tokenizer: Tokenizer, class: Class, config: &Config) -> Result<Tokenizer> {
    if !config.is_folder {
        return Ok(tokenizer);
    }
    output::set_up(&mut tokenizer, class, config);
    sentence::apply(tokenizer, config)
}

fn wraps_sentencepiece(class: Class) -> bool {
    matches!(class, Class::Llama | Class::Gemma | Class::T5 | Class::XlmRoberta | Class::DebertaV2 | Class::Albert)
}

fn splits_special(config: &Config) -> bool {
    config.flag("split_special_tokens") == Some(true)
}

fn place_of_class(config: &Config) -> FileKey {
    config.class().or(config.model_type()).map(|claim| claim.place).unwrap_or_default()
}

/// Makes the class's default special tokens available to chat templates.
fn name_default_tokens(tokenizer: &mut Tokenizer, class: Class) {
    let mut defaults = class.default_tokens();
    defaults.retain(|(_, content)| tokenizer.vocab().id_of_spelling(content).is_some());
    defaults.retain(|(role, _)| tokenizer.about.named_tokens.iter().all(|(known, _)| known != role));
    tokenizer.about.named_tokens.extend(defaults.into_iter().map(|(role, content)| (role.into(), content.into())));
}

fn unfollowed(mut tokenizer: Tokenizer, Claim { value: class, place }: Claim<String>) -> Tokenizer {
    let note = format!("{} is not implemented in mergewalk, so transformers may give different ids", printable(&class));
    let remark = Remark::unused_key(place.key.as_deref().unwrap_or_default()).in_file(place.file);
    tokenizer.about.account.add(remark.because(note).notable().affecting(&[Topic::Ids]));
    tokenizer
}

/// `bases` and `classes` are those of version 4 and of version 5.
fn follow(bases: [&Tokenizer; 2], classes: [Class; 2], config: &Config) -> Result<Tokenizer> {
    let builder =
        |version: Version| Builder { version, class: classes[version as usize], config, base: bases[version as usize] };
    let is_converted = bases[0].about.format == Format::SentencePiece;
    // How the generic class converts SentencePiece is known only for Llama's models.
    let is_five_known = !is_converted || classes[1] != Class::Generic || classes[0] == Class::Llama;
    let setups =
        [builder(Version::Four).setup()?, builder(if is_five_known { Version::Five } else { Version::Four }).setup()?];
    // A SentencePiece file has no stages to fall back on, so use the version that is closer to SentencePiece itself.
    let is_five_nearer = !bases[0].model.kind().is_bpe() && classes[1] != Class::Generic;
    let leader = if is_converted && is_five_nearer { Version::Five } else { Version::Four };
    let base = bases[leader as usize];
    let chosen = if is_converted { setups[leader as usize].clone() } else { common(&setups, Setup::of(base)) };

    let is_applied = |stage| match stage {
        Stage::Template => chosen.template == setups[0].template,
        Stage::Normalize | Stage::Split => chosen.text == setups[0].text || chosen.text == setups[1].text,
        _ => true,
    };
    let keys = classes[0].settings().iter().copied().chain([(Stage::AddedTokens, "split_special_tokens")]);
    let stated = keys.filter_map(|(stage, key)| {
        let (file, value) = config.setting(key).filter(|(_, value)| value.is_boolean() || value.is_number())?;
        Some(Setting { stage, what: format!("{key}={value}"), source: file.to_owned(), is_applied: is_applied(stage) })
    });
    let mut settings: Vec<_> = stated.collect();
    let own = Setup::of(base);
    let changed = [
        (Stage::Normalize, chosen.text.normalizers != own.text.normalizers),
        (Stage::Split, chosen.text.splitters != own.text.splitters),
        (Stage::Template, chosen.template != own.template),
    ];
    settings.extend(changed.into_iter().filter(|(_, is_changed)| *is_changed).map(|(stage, _)| Setting {
        stage,
        what: classes[leader as usize].name().to_owned(),
        source: place_of_class(config).file,
        is_applied: true,
    }));

    let mut tokenizer = chosen.around(base, splits_special(config))?;
    settings.extend(sources_of_added(&builder(leader), &tokenizer));
    tokenizer.about.settings = settings;
    if setups[0] != setups[1] || !std::ptr::eq(bases[0], bases[1]) {
        let [four, five] = setups;
        let tokenizers =
            [four.around(bases[0], splits_special(config))?, five.around(bases[1], splits_special(config))?];
        let cause = match classes[1] {
            Class::Generic => {
                "Version 4 adjusts the tokenizer according to its class and settings, while version 5 uses it \
                 unchanged."
                    .into()
            }
            class if is_converted => {
                format!("Each version of {} converts the SentencePiece model differently.", class.name())
            }
            class => {
                format!(
                    "Version 5 rebuilds the stages as {} defines them, while version 4 uses those in the file.",
                    class.name()
                )
            }
        };
        let names = ["transformers 4.57", "transformers 5.27"];
        let cause = place_of_class(config).claims(cause);
        tokenizer.depend_on(Versions { tokenizers, names, cause });
    }
    Ok(tokenizer)
}

/// The file's own setup, with the changes that both versions make to it.
fn common([four, five]: &[Setup; 2], own: Setup) -> Setup {
    fn by_content(tokens: &[AddedToken]) -> FxHashMap<&str, &AddedToken> {
        tokens.iter().map(|token| (&*token.content, token)).collect()
    }
    let in_five = by_content(&five.added);
    let in_file = by_content(&own.added);
    let added =
        four.added.iter().filter_map(|token| match (in_five.get(&*token.content), in_file.get(&*token.content)) {
            (Some(&other), _) if other == token => Some(token.clone()),
            (_, Some(&own)) => Some(own.clone()),
            (other, None) => other.map(|_| token.clone()),
        });
    Setup {
        added: added.collect(),
        text: if five.text == own.text { own.text } else { four.text.clone() },
        template: if four.template == five.template { four.template.clone() } else { own.template },
    }
}

/// Counts, for each settings file, the added tokens that it supplies and the tokenizer's own file lacks.
fn sources_of_added(builder: &Builder<'_>, tokenizer: &Tokenizer) -> Vec<Setting> {
    let mut new: FxHashSet<_> = tokenizer.added.tokens().iter().map(|token| &*token.content).collect();
    // These formats list no added tokens, so their loaders took them all from the configuration.
    if !matches!(tokenizer.about.format, Format::VocabAndMerges | Format::VocabTxt) {
        builder.base.added.tokens().iter().for_each(|token| _ = new.remove(&*token.content));
    }
    let mut counts = BTreeMap::new();
    for wanted in builder.wanted().iter().filter(|wanted| new.remove(wanted.content())) {
        *counts.entry(wanted.file.unwrap_or(builder.class.name())).or_insert(0) += 1;
    }
    let setting = |(source, count): (&str, _)| Setting {
        stage: Stage::AddedTokens,
        what: counted(count, "token"),
        source: source.to_owned(),
        is_applied: true,
    };
    counts.into_iter().map(setting).collect()
}
