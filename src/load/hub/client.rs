//! Requests to the hub, with the redirects, retries, token and timeouts of huggingface_hub.

use super::{
    Download, cache,
    environment::{is_on, setting},
    id::Id,
};
use crate::load::{
    Problem, Result,
    source::{read_limited, reject_placeholder},
};
use crate::text::{AtomicFile, Overwrite};
use serde::Deserialize;
use std::{
    fs,
    io::{self, Read},
    path::PathBuf,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};
use ureq::{
    Agent, Body,
    http::{Method, Response, Uri},
    tls::{RootCerts, TlsConfig},
};

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const MAX_REDIRECTS: usize = 8;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_RETRIES: u32 = 4;
/// The number of entries in one page of a folder listing.
const PAGE_LEN: usize = 1000;
/// The wait before the first retry. It doubles with each retry.
const FIRST_WAIT: Duration = Duration::from_millis(200);
/// If the server asks for a longer wait, an error is more useful than waiting.
const MAX_WAIT: Duration = Duration::from_secs(60);

/// The server's response for one file.
pub(super) enum Answer {
    Found(Vec<u8>),
    /// The commit has no such file. `is_lasting` means that the hub confirmed this for the exact commit, so the cache
    /// may record it.
    Absent {
        is_lasting: bool,
    },
    /// A 404 without the hub's error code, which a proxy may return for any URL.
    Unclear,
}

enum Failure {
    Lasting(Problem),
    /// A failure that is worth retrying, with the wait that the server asks for, if any.
    Passing(Problem, Option<Duration>),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Failure::Lasting(problem)
    }
}

pub(super) struct Client<'a> {
    agent: Agent,
    endpoint: String,
    token: Option<String>,
    id: &'a Id<'a>,
    /// The commit hash. Once it is known, every request uses it.
    pub commit: Option<String>,
    /// Whether to skip retries. This is set while a cached copy is available and the hub has not yet responded.
    gives_up_on_silence: bool,
    /// The longest pause within a download.
    read_timeout: Duration,
    progress: &'a dyn Fn(Download<'_>),
    /// Where the file that is being fetched goes, if it is too large for memory.
    sink: Option<PathBuf>,
}

fn timeout(name: &str) -> Duration {
    let seconds = setting(name).and_then(|seconds| seconds.parse().ok()).filter(|&seconds| seconds > 0);
    seconds.map_or(DEFAULT_TIMEOUT, Duration::from_secs).min(MAX_TIMEOUT)
}

impl<'a> Client<'a> {
    pub fn new(id: &'a Id<'a>, has_fallback: bool, progress: &'a dyn Fn(Download<'_>)) -> Self {
        let answer_timeout = timeout("HF_HUB_ETAG_TIMEOUT");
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
            .timeout_resolve(Some(answer_timeout))
            .timeout_connect(Some(answer_timeout))
            .timeout_recv_response(Some(answer_timeout));
        let token_file = || setting("HF_TOKEN_PATH").map(cache::expand).or_else(|| Some(cache::home()?.join("token")));
        let token = setting("HF_TOKEN")
            .or_else(|| setting("HUGGING_FACE_HUB_TOKEN"))
            .or_else(|| Some(fs::read_to_string(token_file()?).ok()?.trim().to_owned()));
        let endpoint =
            setting("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_ENDPOINT.into()).trim_end_matches('/').to_owned();
        Client {
            agent: config.build().into(),
            endpoint,
            token: token.filter(|token| !token.is_empty() && !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            id,
            commit: id.is_pinned().then(|| id.revision.to_owned()),
            gives_up_on_silence: has_fallback,
            read_timeout: timeout("HF_HUB_DOWNLOAD_TIMEOUT"),
            progress,
            sink: None,
        }
    }

    fn revision(&self) -> String {
        self.commit.as_deref().unwrap_or(self.id.revision).replace('/', "%2F")
    }

    fn url_of(&self, file: &str) -> String {
        format!("{}/{}/resolve/{}/{file}", self.endpoint, self.id.repo, self.revision())
    }

    pub fn get(&mut self, file: &str) -> Result<Answer> {
        self.fetch(&Method::GET, &self.url_of(file), file)
    }

    /// Streams `file` to `path`. The answer has none of its bytes.
    pub fn save(&mut self, file: &str, path: PathBuf) -> Result<Answer> {
        self.sink = Some(path);
        let answer = self.get(file);
        self.sink = None;
        answer
    }

    /// Finds the commit that the revision currently points to, if the server reports it, without downloading `file`.
    pub fn find_commit(&mut self, file: &str) -> Result<()> {
        match self.fetch(&Method::HEAD, &self.url_of(file), file)? {
            Answer::Unclear => Err(Problem::Hub(format!("{} answered with HTTP 404", self.endpoint))),
            _ => Ok(()),
        }
    }

    /// The names in a folder that are safe in a URL and in a path, or `None` if the server does not list it.
    pub fn list(&mut self, folder: &str) -> Option<Vec<String>> {
        #[derive(Deserialize)]
        struct Entry {
            path: String,
        }
        let url = format!("{}/api/models/{}/tree/{}/{folder}", self.endpoint, self.id.repo, self.revision());
        let entries: Vec<Entry> = match self.fetch(&Method::GET, url.trim_end_matches('/'), folder).ok()? {
            Answer::Found(json) => serde_json::from_slice(&json).ok()?,
            Answer::Absent { .. } | Answer::Unclear => return None,
        };
        let names = entries.iter().filter_map(|entry| Some(entry.path.strip_prefix(folder)?.trim_start_matches('/')));
        // A full page may be followed by others, so it cannot show that a file is absent.
        (entries.len() < PAGE_LEN).then(|| names.filter(|name| Id::is_word(name)).map(str::to_owned).collect())
    }

    fn fetch(&mut self, method: &Method, url: &str, file: &str) -> Result<Answer> {
        let mut retries = 0;
        loop {
            let (problem, asked) = match self.fetch_once(method, url, file) {
                Ok(answer) => return Ok(answer),
                Err(Failure::Lasting(problem)) => return Err(problem),
                Err(Failure::Passing(problem, asked)) => (problem, asked),
            };
            let wait = asked.unwrap_or(FIRST_WAIT * (1 << retries));
            if wait > MAX_WAIT {
                return Err(Problem::Hub(format!("{problem}, in {} seconds", wait.as_secs())));
            }
            if retries == MAX_RETRIES || self.gives_up_on_silence {
                return Err(problem);
            }
            thread::sleep(wait);
            retries += 1;
        }
    }

    fn fetch_once(&mut self, method: &Method, url: &str, file: &str) -> Result<Answer, Failure> {
        let mut url = url.to_owned();
        for _ in 0..MAX_REDIRECTS {
            let response = self.request(method, &url)?;
            let commit = header(&response, "x-repo-commit").filter(|commit| cache::is_hash(commit));
            self.commit = self.commit.take().or(commit.map(str::to_owned));
            let status = response.status().as_u16();
            let code = header(&response, "x-error-code");
            self.gives_up_on_silence &= status >= 500;
            match (status, header(&response, "location")) {
                (200..=399, _) if method == Method::HEAD && commit.is_some() => return Ok(Answer::Found(Vec::new())),
                (300..=399, Some(location)) => url = join_url(&url, location),
                (200, _) => return self.read_body(file, response).map(Answer::Found),
                (404, _) if code == Some("EntryNotFound") => {
                    return Ok(Answer::Absent { is_lasting: commit.is_some() && commit == self.commit.as_deref() });
                }
                _ => {
                    let Some(why) = self.refusal(status, code) else { return Ok(Answer::Unclear) };
                    return Err(match status {
                        408 | 429 | 500.. => {
                            Failure::Passing(Problem::Hub(why), rate_limit_reset(&response).or(retry_after(&response)))
                        }
                        _ => Problem::Hub(why).into(),
                    });
                }
            }
        }
        Err(Problem::Hub(format!("{} redirects too many times", self.endpoint)).into())
    }

    fn request(&self, method: &Method, url: &str) -> Result<Response<Body>, Failure> {
        let mut request = if method == Method::HEAD { self.agent.head(url) } else { self.agent.get(url) };
        if let Some(token) =
            self.token.as_ref().filter(|_| origin(url).is_some_and(|to| Some(to) == origin(&self.endpoint)))
        {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        request.call().map_err(|error| {
            let host = origin(url).unwrap_or_else(|| self.endpoint.clone());
            let lead = if self.gives_up_on_silence {
                ""
            } else {
                "it is not a built-in, a file or in the Hugging Face cache, and "
            };
            let problem = Problem::Hub(format!("{lead}{host} is unreachable ({error})"));
            match error {
                ureq::Error::BadUri(_) | ureq::Error::Http(_) | ureq::Error::Rustls(_) => problem.into(),
                _ => Failure::Passing(problem, None),
            }
        })
    }

    /// Why the hub refused the request, or `None` for a 404 that gives no cause.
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
                    "the model `{repo}` was not found on the hub, nor as a built-in or a file; if it is private or \
                     gated, {advice}"
                )
            }
            (403, _) => format!(
                "it is not a built-in or a file, and the hub refused access (HTTP 403); if the model is gated or \
                 private, {advice}"
            ),
            (404, _) => return None,
            (429, _) => "the hub is limiting requests (HTTP 429); try again later".to_owned(),
            _ => format!("the hub answered with HTTP {status}; try again later"),
        })
    }

    fn read_body(&self, file: &str, response: Response<Body>) -> Result<Vec<u8>, Failure> {
        let download = Download { file, received: 0, total: response.body().content_length() };
        let chunks = read_apart(response.into_body().into_reader());
        let timeout = self.read_timeout;
        let mut reader = Receiving { chunks, chunk: io::Cursor::default(), timeout, download, progress: self.progress };
        let mut save = |path| {
            let mut out = AtomicFile::create(path, Overwrite::Allowed)?;
            io::copy(&mut reader, &mut out)?;
            out.commit()
        };
        let bytes = match &self.sink {
            Some(path) => save(path).map(|()| Vec::new()).map_err(Problem::from),
            None => read_limited(reader, download.total),
        };
        let bytes = bytes.map_err(|problem| match problem {
            Problem::Io(error) => {
                Failure::Passing(Problem::Hub(format!("the download was interrupted ({error})")).within(file), None)
            }
            other => other.within(file).into(),
        })?;
        reject_placeholder(&bytes).map(|()| bytes).map_err(|problem| problem.within(file).into())
    }
}

/// `RateLimit: "api";r=0;t=55` says that no request remains for 55 seconds. Every response has this header.
fn rate_limit_reset(response: &Response<Body>) -> Option<Duration> {
    let parameters = header(response, "ratelimit").filter(|_| response.status() == 429)?;
    let number = |name: &str| {
        let mut pairs = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        pairs.find(|(own, _)| own.trim() == name)?.1.trim().parse::<u64>().ok()
    };
    // The time is rounded down, so huggingface_hub waits one more second.
    (number("r")? == 0).then_some(Duration::from_secs(number("t")?.saturating_add(1)))
}

/// `Retry-After` holds seconds or a date.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let value = header(response, "retry-after")?.trim();
    let until_date = || {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        Some(jiff::Timestamp::now().duration_until(date).try_into().unwrap_or_default())
    };
    value.parse().ok().map(Duration::from_secs).or_else(until_date)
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

/// Reads the body on another thread so that a stall can time out. ureq only has a timeout for the whole body.
fn read_apart(mut body: impl Read + Send + 'static) -> mpsc::Receiver<io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::sync_channel(4);
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let chunk = body.read(&mut buffer).map(|len| buffer[..len].to_vec());
            let is_last = chunk.as_ref().map_or(true, Vec::is_empty);
            if sender.send(chunk).is_err() || is_last {
                return;
            }
        }
    });
    receiver
}

struct Receiving<'a> {
    chunks: mpsc::Receiver<io::Result<Vec<u8>>>,
    chunk: io::Cursor<Vec<u8>>,
    timeout: Duration,
    download: Download<'a>,
    progress: &'a dyn Fn(Download<'_>),
}

impl Read for Receiving<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let stalled = |_| io::Error::other(format!("no data arrived for {} s", self.timeout.as_secs()));
            self.chunk = io::Cursor::new(self.chunks.recv_timeout(self.timeout).map_err(stalled)??);
            self.download.received += self.chunk.get_ref().len() as u64;
            (self.progress)(self.download);
        }
        self.chunk.read(buffer)
    }
}
