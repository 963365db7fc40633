//! Fetches only a model's tokenizer files, and stores them once all have arrived.

use super::{Download, Id, cache, setting};
use crate::{
    load::{
        Problem, Result,
        formats::FORMATS,
        source::{read_limited, reject_placeholder},
    },
    text::{AtomicFile, Overwrite},
};
use std::{
    fs,
    io::{self, Read, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};
use ureq::{
    Agent, Body,
    http::{Response, Uri},
    tls::{RootCerts, TlsConfig},
};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const MAX_REDIRECTS: usize = 8;

const CONFIG_FILES: [&str; 3] = ["tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja"];

pub(super) fn download(id: &Id<'_>, progress: &dyn Fn(Download<'_>)) -> Result<PathBuf> {
    let repo = cache::repo_folder(id)
        .ok_or_else(|| Problem::Hub("there is no home folder for the cache; set HF_HOME".into()))?;
    let mut client = Client::new(id, progress);
    let mut files = Vec::new();
    let wanted = FORMATS.iter().flat_map(|format| format.hub_names.iter().map(|&name| (name, format.companions)));
    for (name, companions) in wanted {
        let Some(bytes) = client.get(name)? else { continue };
        for &companion in companions.iter().chain(&CONFIG_FILES) {
            files.extend(client.get(companion)?.map(|bytes| (companion, bytes)));
        }
        // Last, because its presence is what marks a snapshot as usable.
        files.push((name, bytes));
        break;
    }
    if files.is_empty() {
        return Err(Problem::Hub(format!(
            "the hub has no model `{}` with tokenizer files (for a GGUF, download the file and open that)",
            id.repo
        )));
    }

    let snapshot = repo.join("snapshots").join(client.commit.as_deref().unwrap_or(id.revision));
    let commit = client
        .commit
        .filter(|commit| commit != id.revision)
        .map(|commit| (repo.join("refs").join(id.revision), commit.into_bytes()));
    for (path, bytes) in files.into_iter().map(|(name, bytes)| (snapshot.join(name), bytes)).chain(commit) {
        store(&path, &bytes)
            .map_err(|error| Problem::Hub(format!("cannot write {} in the cache: {error}", path.display())))?;
    }
    Ok(snapshot)
}

fn store(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = AtomicFile::create(path, Overwrite::Allowed)?;
    file.write_all(bytes)?;
    file.commit()
}

struct Client<'a> {
    agent: Agent,
    endpoint: String,
    token: Option<String>,
    id: &'a Id<'a>,
    /// The commit that the revision turned out to be.
    commit: Option<String>,
    progress: &'a dyn Fn(Download<'_>),
}

impl<'a> Client<'a> {
    fn new(id: &'a Id<'a>, progress: &'a dyn Fn(Download<'_>)) -> Self {
        #[allow(deprecated, reason = "ring builds in seconds where the post-quantum provider takes minutes")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(
                TlsConfig::builder()
                    .root_certs(RootCerts::PlatformVerifier)
                    .unversioned_rustls_crypto_provider(crypto)
                    .build(),
            )
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("mergewalk/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(Duration::from_secs(15)))
            .timeout_recv_response(Some(Duration::from_secs(60)))
            .timeout_recv_body(Some(Duration::from_secs(900)));
        let token_file = || setting("HF_TOKEN_PATH").map(PathBuf::from).or_else(|| Some(cache::home()?.join("token")));
        let token = setting("HF_TOKEN").or_else(|| Some(fs::read_to_string(token_file()?).ok()?.trim().to_owned()));
        let endpoint =
            setting("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_ENDPOINT.into()).trim_end_matches('/').to_owned();
        Client {
            agent: config.build().into(),
            endpoint,
            token: token.filter(|token| !token.is_empty()),
            id,
            commit: None,
            progress,
        }
    }

    /// The file, or `None` if the model does not have it.
    fn get(&mut self, file: &str) -> Result<Option<Vec<u8>>> {
        let mut url =
            format!("{}/{}/resolve/{}/{file}", self.endpoint, self.id.repo, self.id.revision.replace('/', "%2F"));
        for _ in 0..MAX_REDIRECTS {
            let response = self.request(&url)?;
            let commit = header(&response, "x-repo-commit")
                .filter(|commit| !commit.is_empty() && commit.bytes().all(|byte| byte.is_ascii_hexdigit()));
            self.commit = self.commit.take().or(commit.map(str::to_owned));
            match (response.status().as_u16(), header(&response, "location")) {
                (300..=399, Some(location)) => url = join_url(&url, location),
                (200, _) => return self.read_body(file, response).map(Some).map_err(|problem| problem.within(file)),
                (status, _) => {
                    return self
                        .refusal(status, header(&response, "x-error-code"))
                        .map_or(Ok(None), |why| Err(Problem::Hub(why)));
                }
            }
        }
        Err(Problem::Hub(format!("{} redirects without end", self.endpoint)))
    }

    fn request(&self, url: &str) -> Result<Response<Body>> {
        let mut request = self.agent.get(url);
        if let Some(token) =
            self.token.as_ref().filter(|_| origin(url).is_some_and(|to| Some(to) == origin(&self.endpoint)))
        {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        request.call().map_err(|error| {
            let host = origin(url).unwrap_or_else(|| self.endpoint.clone());
            Problem::Hub(format!(
                "it is not a built-in, a file or in the Hugging Face cache, and {host} is unreachable ({error})"
            ))
        })
    }

    /// Why the hub said no, or `None` if only this file is absent.
    fn refusal(&self, status: u16, code: Option<&str>) -> Option<String> {
        let Id { repo, revision } = self.id;
        let advice = if self.token.is_some() { "check that your HF_TOKEN has access" } else { "set HF_TOKEN" };
        Some(match (status, code) {
            (_, Some("GatedRepo")) => {
                format!("the model is gated: accept its terms at {}/{repo}, and {advice}", self.endpoint)
            }
            (_, Some("RevisionNotFound")) => format!("the model has no revision `{revision}`"),
            (_, Some("RepoNotFound")) | (401, _) => {
                format!(
                    "the model `{repo}` was not found on the hub, nor as a built-in or a file; if it is private or gated, {advice}"
                )
            }
            (403, _) => format!(
                "it is not a built-in or a file, and the hub refused access (HTTP 403); if the model is gated or private, {advice}"
            ),
            (404, _) => return None,
            (429, _) => "the hub is limiting requests (HTTP 429); try again later".to_owned(),
            _ => format!("the hub answered with HTTP {status}; try again later"),
        })
    }

    fn read_body(&self, file: &str, response: Response<Body>) -> Result<Vec<u8>> {
        let download = Download { file, received: 0, total: response.body().content_length() };
        let reader = Reporting { source: response.into_body().into_reader(), download, progress: self.progress };
        let bytes = read_limited(reader, download.total).map_err(|problem| match problem {
            Problem::Io(error) => Problem::Hub(format!("the download broke off ({error})")),
            other => other,
        })?;
        reject_placeholder(&bytes).map(|()| bytes)
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The scheme, host and port of a URL.
fn origin(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    Some(format!("{}://{}", uri.scheme_str()?, uri.authority()?).to_lowercase())
}

fn join_url(base: &str, location: &str) -> String {
    let up_to = |end: Option<usize>| &base[..end.map_or(0, |end| end + 1)];
    match location.as_bytes() {
        _ if origin(location).is_some() => location.to_owned(),
        [b'/', b'/', ..] => [up_to(base.find(':')), location].concat(),
        [b'/', ..] => origin(base).unwrap_or_default() + location,
        _ => [up_to(base.rfind('/')), location].concat(),
    }
}

struct Reporting<'a, R> {
    source: R,
    download: Download<'a>,
    progress: &'a dyn Fn(Download<'_>),
}

impl<R: Read> Read for Reporting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.source.read(buffer)?;
        self.download.received += len as u64;
        (self.progress)(self.download);
        Ok(len)
    }
}
