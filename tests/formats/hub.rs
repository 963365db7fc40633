//! The binary against a hub on a loopback port.

use crate::{
    harness::{Ran, program},
    support::folder,
    tokenizer_json::byte_bpe,
};
use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};
use tempfile::TempDir;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";

struct Server {
    url: String,
    /// The head of each request, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

fn read_head(stream: &TcpStream) -> String {
    let lines = BufReader::new(stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    lines.collect::<Vec<_>>().join("\n").to_lowercase()
}

impl Server {
    /// Answers by path. As a proxy, it plays the far end of the tunnel itself.
    fn start(answer: impl Fn(&str) -> String + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = Arc::clone(&server.requests);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut head = read_head(&stream);
                if head.starts_with("connect ") {
                    stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
                    head = read_head(&stream);
                }
                let reply = answer(head.split(' ').nth(1).unwrap_or_default());
                requests.lock().unwrap().push(head);
                stream.write_all(reply.as_bytes()).ok();
            }
        });
        server
    }

    fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

fn reply(status: u16, header: &str, body: &str) -> String {
    format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{header}\r\n\r\n{body}", body.len())
}

fn model(path: &str) -> String {
    if path.ends_with("/tokenizer.json") {
        reply(200, &format!("x-repo-commit: {COMMIT}"), &byte_bpe().to_string())
    } else {
        reply(404, &format!("x-error-code: EntryNotFound\r\nx-repo-commit: {COMMIT}"), "")
    }
}

/// The address of a port that was just released, so nothing is listening on it.
fn closed_port() -> String {
    format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

/// Encodes `abc`. No proxy or token is inherited.
fn run(name: &str, home: &TempDir, endpoint: &str, settings: &[(&str, &str)]) -> Ran {
    let mut command = program(home.path(), &["encode", "abc", "-t", name]);
    command.env_clear().env("HF_HOME", home.path()).env("HF_ENDPOINT", endpoint).envs(settings.iter().copied());
    Ran::of(command, "")
}

/// The ids of `abc`, or the error.
fn encode(name: &str, home: &TempDir, endpoint: &str, settings: &[(&str, &str)]) -> Result<String, String> {
    match run(name, home, endpoint, settings) {
        Ran { code: 0, out, .. } => Ok(out.trim().to_owned()),
        Ran { code: 2, err, .. } => Err(err),
        ran => panic!("{ran:?}"),
    }
}

/// Checks that opening fails with these words, and leaves the cache empty.
#[track_caller]
fn assert_fails(endpoint: &str, settings: &[(&str, &str)], words: &str) {
    let home = folder(&[]);
    let message = encode("org/model", &home, endpoint, settings).unwrap_err();
    assert!(message.contains(words), "{message}");
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);
}

/// Checks that the only request after `earlier` was one HEAD request for the branch, which downloads nothing.
#[track_caller]
fn assert_only_checked_since(hub: &Server, earlier: &[String]) {
    let later = &hub.requests()[earlier.len()..];
    assert!(matches!(later, [only] if only.starts_with("head /org/model/resolve/main/")), "{later:?}");
}

#[test]
fn a_download_fills_the_standard_cache_which_then_comes_first() {
    let hub = Server::start(model);
    let home = folder(&[]);
    assert_eq!(encode("org/model", &home, &hub.url, &[]).unwrap(), "258");
    let repo = home.path().join("hub/models--org--model");
    let requests = hub.requests();
    assert_eq!(fs::read_to_string(repo.join("refs/main")).unwrap(), COMMIT);
    assert!(repo.join("snapshots").join(COMMIT).join("tokenizer.json").is_file());

    assert_eq!(encode("org/model", &home, &hub.url, &[]).unwrap(), "258");
    assert_eq!(encode(&format!("org/model@{COMMIT}"), &home, &hub.url, &[]).unwrap(), "258");
    assert_only_checked_since(&hub, &requests);
}

#[test]
fn a_revision_is_asked_for_by_name() {
    let hub = Server::start(model);
    assert_eq!(encode("org/model@refs/pr/1", &folder(&[]), &hub.url, &[]).unwrap(), "258");
    assert!(hub.requests()[0].starts_with("get /org/model/resolve/refs%2fpr%2f1/tokenizer.json "));
}

#[test]
fn the_token_goes_to_the_hub_and_not_to_where_it_redirects() {
    let storage = Server::start(model);
    let elsewhere = storage.url.clone();
    let hub = Server::start(move |path| reply(302, &format!("location: {elsewhere}{path}"), ""));
    assert_eq!(encode("org/model", &folder(&[]), &hub.url, &[("HF_TOKEN", "made-up")]).unwrap(), "258");
    assert!(hub.requests().iter().all(|head| head.contains("authorization: bearer made-up")));
    assert!(!storage.requests().is_empty() && !storage.requests().concat().contains("made-up"));
}

#[test]
fn a_proxy_carries_the_requests() {
    let hub = Server::start(model);
    let proxy = Server::start(model);
    assert_eq!(encode("org/model", &folder(&[]), &hub.url, &[("HTTP_PROXY", &proxy.url)]).unwrap(), "258");
    assert!(hub.requests().is_empty() && !proxy.requests().is_empty());
}

#[test]
fn offline_asks_nothing() {
    let hub = Server::start(model);
    assert_fails(&hub.url, &[("HF_HUB_OFFLINE", "1")], "HF_HUB_OFFLINE forbids");
    assert!(hub.requests().is_empty());
}

#[test]
fn refusals_are_put_plainly() {
    for (status, code, words) in [
        (401, "GatedRepo", "the model is gated"),
        (401, "RepoNotFound", "was not found"),
        (404, "RevisionNotFound", "no revision `main`"),
        (404, "EntryNotFound", "with tokenizer files"),
        (503, "\r\nretry-after: 0", "HTTP 503"),
        (429, "\r\nretry-after: 3600", "in 3600 seconds"),
        (429, "\r\nratelimit: \"resolvers\";r=0;t=200", "in 201 seconds"),
    ] {
        assert_fails(&Server::start(move |_| reply(status, &format!("x-error-code: {code}"), "")).url, &[], words);
    }
    assert_fails(&closed_port(), &[], "unreachable");
}

#[test]
fn a_broken_download_or_an_error_page_is_not_cached() {
    assert_fails(&Server::start(|path| model(path).chars().take(300).collect()).url, &[], "interrupted");
    assert_fails(&Server::start(|_| reply(200, "server: portal", "<html>Sign in</html>")).url, &[], "HTML page");
}

/// A model whose `tokenizer_config.json` makes `abc` an added token of its own, and that has a named template.
fn configured(path: &str) -> String {
    let commit = format!("x-repo-commit: {COMMIT}");
    match path.rsplit('/').next().unwrap() {
        "tokenizer_config.json" => reply(200, &commit, r#"{"pad_token": "bc"}"#),
        "additional_chat_templates" => {
            reply(200, &commit, r#"[{"path": "additional_chat_templates/rag.jinja"}, {"path": "../x.jinja"}]"#)
        }
        "rag.jinja" => reply(200, &commit, "rag"),
        _ => model(path),
    }
}

/// A cache in which another client has fetched only `tokenizer.json`.
fn partial_cache() -> TempDir {
    let home = folder(&[]);
    let repo = home.path().join("hub/models--org--model");
    [repo.join("refs"), repo.join("snapshots").join(COMMIT)].iter().for_each(|path| fs::create_dir_all(path).unwrap());
    fs::write(repo.join("refs/main"), COMMIT).unwrap();
    fs::write(repo.join("snapshots").join(COMMIT).join("tokenizer.json"), byte_bpe().to_string()).unwrap();
    home
}

#[test]
fn a_partial_snapshot_is_completed_at_its_own_commit() {
    let hub = Server::start(configured);
    let home = partial_cache();
    let whole = encode("org/model", &folder(&[]), &Server::start(configured).url, &[]).unwrap();
    assert_ne!(whole, "258");
    assert_eq!(encode("org/model", &home, &hub.url, &[]).unwrap(), whole);
    let repo = home.path().join("hub/models--org--model");
    let requests = hub.requests();
    assert!(
        requests[1..].iter().all(|head| head.contains(COMMIT) && !head.contains("/tokenizer.json")),
        "{requests:?}"
    );
    assert!(repo.join(".no_exist").join(COMMIT).join("added_tokens.json").is_file());
    assert!(repo.join("snapshots").join(COMMIT).join("additional_chat_templates/rag.jinja").is_file());
    assert_eq!(encode("org/model", &home, &hub.url, &[]).unwrap(), whole);
    assert_only_checked_since(&hub, &requests);
}

#[test]
fn every_file_after_the_first_is_asked_for_at_its_commit() {
    let hub = Server::start(configured);
    encode("org/model", &folder(&[]), &hub.url, &[]).unwrap();
    assert!(hub.requests().len() > 6 && hub.requests()[1..].iter().all(|head| head.contains(COMMIT)));
}

#[test]
fn without_the_hub_a_partial_snapshot_opens_and_says_what_is_unknown() {
    let hub = Server::start(configured);
    for (endpoint, switch) in [(&hub.url, "TRANSFORMERS_OFFLINE"), (&closed_port(), "UNUSED")] {
        let Ran { out, err: notes, .. } = run("org/model", &partial_cache(), endpoint, &[(switch, "1")]);
        assert_eq!(out, "258\n");
        assert!(
            notes.contains("does not say whether the model has") && notes.contains("tokenizer_config.json"),
            "{notes}"
        );
    }
    assert!(hub.requests().is_empty());
}

#[test]
fn passing_failures_are_tried_again() {
    let failures = Mutex::new(vec![
        reply(408, "retry-after: 0", ""),
        String::new(),
        reply(429, "retry-after: Sun, 06 Nov 1994 08:49:37 GMT", ""),
    ]);
    let hub = Server::start(move |path| failures.lock().unwrap().pop().unwrap_or_else(|| model(path)));
    assert_eq!(encode("org/model", &folder(&[]), &hub.url, &[]).unwrap(), "258");
}

#[test]
fn a_hub_that_stays_silent_is_given_up_on() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", silent.local_addr().unwrap());
    assert_eq!(encode("org/model", &partial_cache(), &endpoint, &[("HF_HUB_ETAG_TIMEOUT", "1")]).unwrap(), "258");
}

#[test]
fn the_token_can_be_kept_back() {
    let hub = Server::start(model);
    let settings = [("HF_TOKEN", "made-up"), ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")];
    assert_eq!(encode("org/model", &folder(&[]), &hub.url, &settings).unwrap(), "258");
    assert!(!hub.requests().concat().contains("made-up"));
}

#[test]
fn the_older_name_of_the_token_and_variables_in_the_home_are_followed() {
    let hub = Server::start(model);
    let home = folder(&[]);
    let settings = [
        ("HUGGING_FACE_HUB_TOKEN", "made-up"),
        ("SCRATCH", home.path().to_str().unwrap()),
        ("HF_HOME", "${SCRATCH}/hf"),
    ];
    assert_eq!(encode("org/model", &home, &hub.url, &settings).unwrap(), "258");
    assert!(hub.requests()[0].contains("bearer made-up") && home.path().join("hf/hub/models--org--model").is_dir());
}

#[test]
fn a_bare_404_is_not_recorded_as_an_absence() {
    let proxy = Server::start(|path| {
        if path.ends_with("/tokenizer_config.json") { reply(404, "server: proxy", "") } else { configured(path) }
    });
    let home = folder(&[]);
    assert_eq!(encode("org/model", &home, &proxy.url, &[]).unwrap(), "258");
    let absences = home.path().join("hub/models--org--model/.no_exist").join(COMMIT);
    assert!(absences.join("config.json").exists() && !absences.join("tokenizer_config.json").exists());
    assert_ne!(encode("org/model", &home, &Server::start(configured).url, &[]).unwrap(), "258");
}

/// The same model as `configured`, at a later commit.
fn updated(path: &str) -> String {
    configured(path).replace(COMMIT, &"f".repeat(40))
}

#[test]
fn a_branch_that_has_moved_is_followed() {
    let home = folder(&[]);
    assert_eq!(encode("org/model", &home, &Server::start(model).url, &[]).unwrap(), "258");
    let latest = encode("org/model", &home, &Server::start(updated).url, &[]).unwrap();
    assert_ne!(latest, "258");
    assert_eq!(encode("org/model", &home, &closed_port(), &[]).unwrap(), latest);
    assert_eq!(encode(&format!("org/model@{COMMIT}"), &home, &closed_port(), &[]).unwrap(), "258");
}

#[test]
fn the_tokenizers_of_a_pipeline_are_fetched_from_their_subfolders() {
    let hub = Server::start(|path| match path.rsplit('/').nth(1) {
        Some("tokenizer") => model(path),
        Some("tokenizer_2") => configured(path),
        _ => model("absent"),
    });
    let home = folder(&[]);
    assert_eq!(encode("org/model", &home, &hub.url, &[]).unwrap(), "258");
    let second = format!("./hub/models--org--model/snapshots/{COMMIT}/tokenizer_2");
    assert_ne!(encode(&second, &home, &hub.url, &[]).unwrap(), "258");
}

#[test]
fn weights_are_downloaded_only_when_asked_for() {
    let with_weights = |path: &str| match path.rsplit('/').next() {
        Some("model.safetensors.index.json") => {
            reply(200, "server: test", r#"{"weight_map": {"wte.weight": "a.safetensors"}}"#)
        }
        Some("a.safetensors") => reply(200, "server: test", "cut"),
        _ => model(path),
    };
    let (hub, home) = (Server::start(with_weights), tempfile::tempdir().unwrap());
    let rank = |flags: &str| {
        let mut command = program(home.path(), &["vocab", "--undertrained", "-t", "org/model"]);
        command.args(flags.split_whitespace()).env_clear().env("HF_HOME", home.path()).env("HF_ENDPOINT", &hub.url);
        Ran::of(command, "")
    };
    rank("").assert_refused("--download-weights");
    assert!(hub.requests().iter().all(|request| !request.contains("safetensors")));
    rank("--download-weights").assert_refused("a.safetensors cannot be read: it is cut short");
}
