//! Locates a model's files. They may be in a subfolder, or in the base model of an adapter.

use super::{
    Loader, Problem, Result, bearing,
    folder::best_file,
    formats, hub,
    modules::{ADAPTER_CONFIG, MODULES, Module},
    settings::Settings,
    source::SettingsFolders,
};
use crate::{
    account::{Account, Remark, Topic},
    pipeline::{About, Claim, FileKey, Folder, WeightFolder},
};
use serde_json::Value;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

const BASE_KEY: &str = "base_model_name_or_path";
/// An adapter's base may be another adapter, or by mistake the adapter itself, so the chain needs a limit.
const MAX_ADAPTERS: usize = 4;

#[derive(Default)]
pub(super) struct Layout {
    tokenizer_file: Option<(PathBuf, String)>,
    pub folders: SettingsFolders,
    weight_folders: Vec<WeightFolder>,
    /// The folders whose unread files are reported.
    listed: Vec<Folder>,
    files_read: Vec<PathBuf>,
    unreadable: Vec<Claim<String>>,
    account: Account,
    is_unconfirmed: bool,
}

impl Layout {
    pub fn of_folder(path: &Path, loader: &Loader<'_>) -> Result<Layout> {
        Layout::find(Folder { path: path.to_owned(), prefix: String::new() }, loader, 0)
    }

    pub fn of_snapshot(snapshot: hub::Snapshot, loader: &Loader<'_>) -> Result<Layout> {
        Ok(Layout::of_folder(&snapshot.folder, loader)?.cached_as(snapshot))
    }

    /// The file that best describes the tokenizer, with its name in messages.
    pub fn tokenizer_file(&self) -> Result<(&Path, &str)> {
        if let Some((path, label)) = &self.tokenizer_file {
            return Ok((path, label));
        }
        let lost_base = self.account.iter().find(|remark| remark.key.as_deref() == Some(BASE_KEY));
        Err(match (lost_base.and_then(Remark::note), self.unreadable.first()) {
            (Some(why), _) => Problem::NotATokenizer(format!("this adapter has no tokenizer of its own, and {why}")),
            (None, Some(damage)) => Problem::damaged(&damage.value).within(&damage.place.file),
            (None, None) => Problem::EmptyFolder(formats::names()),
        })
    }

    fn cached_as(mut self, snapshot: hub::Snapshot) -> Layout {
        self.account.extend(snapshot.account);
        self.is_unconfirmed |= snapshot.is_unconfirmed;
        self
    }

    fn find(root: Folder, loader: &Loader<'_>, adapters_above: usize) -> Result<Layout> {
        let mut layout = Layout::default();
        let module = layout.read(&root, MODULES, Module::first_in);
        let model = module.as_ref().and_then(Module::subfolder).map_or_else(|| root.clone(), |name| root.child(name));
        if let Some(module) = &module {
            layout.folders.sentence = vec![model.clone(), root.clone()];
            layout.account.extend((!module.class.ends_with("Transformer")).then(|| {
                let why = format!("its first module is {}, which may encode text differently", module.class);
                Remark::unused_key("type").in_file(root.label(MODULES)).because(why).notable().affecting(&[Topic::Ids])
            }));
        }
        layout.listed = vec![root, model.clone()];
        layout.folders.model.push(model.clone());
        layout.folders.tokenizer.push(model.clone());

        let best = best_file(&model.path).map_err(|error| match module.as_ref().and_then(Module::subfolder) {
            Some(name) => Problem::from(error).within(name),
            None => error.into(),
        });
        if let Some(file) = best? {
            let name = file.strip_prefix(&model.path).unwrap_or(&file);
            if let Some(nested) = name.parent().and_then(Path::to_str).filter(|nested| !nested.is_empty()) {
                layout.folders.tokenizer = vec![model.child(nested)];
                layout.folders.model.insert(0, model.child(nested));
                layout.listed.push(model.child(nested));
            }
            layout.tokenizer_file = Some((file.clone(), model.label(&name.to_string_lossy())));
        }

        let adapter = layout.read(&model, ADAPTER_CONFIG, |bytes| Settings::parse(&model.label(ADAPTER_CONFIG), bytes));
        layout.weight_folders.push(WeightFolder { folder: model, is_adapter: adapter.is_some() });
        if let Some(adapter) = adapter {
            match Layout::of_base(&adapter, loader, adapters_above) {
                Ok(base) => layout.inherit(base),
                Err(why) => {
                    let remark = Remark::unused_key(BASE_KEY).in_file(&adapter.file).because(why).notable();
                    layout.account.add(remark.affecting(bearing::of_file(ADAPTER_CONFIG)));
                }
            }
            layout.account.extend(adapter.unused(|_| &[]));
        }
        layout.listed.dedup();
        Ok(layout)
    }

    /// As in PEFT, the base model is a path relative to the working directory, or else a hub id.
    fn of_base(adapter: &Settings, loader: &Loader<'_>, adapters_above: usize) -> Result<Layout, String> {
        let name = adapter.take(BASE_KEY).and_then(Value::as_str).filter(|name| !name.is_empty());
        let name = name.ok_or_else(|| format!("{} names no base model", adapter.file))?;
        let failed = |why: &str| format!("the adapter's base model `{name}` cannot be opened: {why}");
        if adapters_above == MAX_ADAPTERS {
            return Err(failed("the chain of adapters is circular or too long"));
        }
        let find = |path: &Path| {
            let prefix = format!("{}/", name.trim_end_matches('/'));
            Layout::find(Folder { path: path.to_owned(), prefix }, loader, adapters_above + 1)
        };
        let revision = adapter.take("revision").and_then(Value::as_str);
        let at_revision = revision.map_or_else(|| name.to_owned(), |revision| format!("{name}@{revision}"));
        let found = match hub::Id::parse(&at_revision).filter(|_| hub::could_be_id(name)) {
            Some(id) => hub::fetch(&id, loader).and_then(|snapshot| Ok(find(&snapshot.folder)?.cached_as(snapshot))),
            None if Path::new(name).is_dir() => find(Path::new(name)),
            None => return Err(failed("there is no such folder")),
        };
        found.map_err(|problem| failed(&problem.with_causes()))
    }

    /// What an adapter lacks comes from its base.
    fn inherit(&mut self, base: Layout) {
        if self.tokenizer_file.is_none() {
            self.tokenizer_file = base.tokenizer_file;
            self.folders.tokenizer.extend(base.folders.tokenizer);
        }
        self.folders.model.extend(base.folders.model);
        self.weight_folders.extend(base.weight_folders);
        self.files_read.extend(base.files_read);
        self.unreadable.extend(base.unreadable);
        self.account.extend(base.account);
        self.is_unconfirmed |= base.is_unconfirmed;
    }

    fn read<T>(&mut self, folder: &Folder, name: &str, parse: impl FnOnce(&[u8]) -> Result<T>) -> Option<T> {
        let bytes = folder.read(name)?;
        self.files_read.push(folder.path.join(name));
        let problem = match bytes.and_then(|bytes| parse(&bytes)) {
            Ok(parsed) => return Some(parsed),
            Err(problem) => problem,
        };
        self.account.add(bearing::unreadable(&folder.label(name), name, &problem));
        self.unreadable.push(FileKey::whole(&folder.label(name)).claims(problem.to_string()));
        None
    }

    /// Adds the layout's information to `about`, with a remark for every file that was not read.
    pub fn account_for_files(self, about: &mut About) {
        about.files.extend(self.files_read);
        about.account.extend(self.account);
        about.is_unconfirmed = self.is_unconfirmed;
        for folder in &self.listed {
            let is_read = |name: &String| about.files.iter().any(|file| file.starts_with(folder.path.join(name)));
            let unread = Vec::from_iter(folder.names().into_iter().filter(|name| !is_read(name)));
            about.account.extend(unread.iter().map(|name| {
                let remark = Remark::unused_file(folder.label(name)).affecting(bearing::of_file(name));
                match folder.path.join(name) {
                    path if bearing::is_further_tokenizer(name) => {
                        let why = format!(
                            "the model has another tokenizer in {name}, which you can open as `{}`",
                            path.display()
                        );
                        remark.because(why).notable()
                    }
                    _ => remark,
                }
            }));
        }
        let claims = Arc::make_mut(&mut about.claims);
        claims.root = self.listed.first().map(|root| root.path.clone());
        claims.tokenizer_folder = self.folders.tokenizer.last().cloned();
        claims.weight_folders = self.weight_folders;
        claims.unreadable.extend(self.unreadable);
    }
}
