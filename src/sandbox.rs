//! Runs chat templates in a process of their own.
//!
//! A template comes with a model, and is not trusted. Counting its instructions does not stop one
//! that doubles a string forty times, or nests deeply enough to overflow the stack, so it also gets
//! limits on time and memory that only the operating system can enforce. Each thread keeps one
//! worker, and starts another only when a conversation has broken a limit.

use mergewalk::{
    Options, Tokenizer,
    chat::{
        Chat, ChatEncoder, ChatError, ChatTemplate, Conversation, Detail, Failure, FailureKind, InProcess, Renderer,
        Rendering,
    },
};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    cell::RefCell,
    env,
    io::{self, BufRead, BufReader, Write},
    process::{self, Child, ChildStdin, ChildStdout, Command, ExitCode, Stdio},
    sync::{Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

/// Set in the environment of the worker.
const ROLE: &str = "MERGEWALK_RENDER_TEMPLATE";
const TIME_LIMIT: Duration = Duration::from_secs(5);
const MEMORY_LIMIT: u64 = 1 << 30;
/// The worker's exit status when it has run out of time.
const OUT_OF_TIME: i32 = 3;
/// Room for a usual request or reply, so that it takes one system call.
const BUFFER_LEN: usize = 32 << 10;

pub struct Sandbox;

type Replies = Vec<Result<Rendering, Failure>>;

impl Renderer for Sandbox {
    fn render(
        &self,
        template: &ChatTemplate<'_>,
        conversation: &Conversation,
        detail: Detail,
    ) -> Result<Rendering, Failure> {
        exchange(template, &[conversation], detail)?.remove(0)
    }

    /// If the worker is lost, they are tried one by one, so that only the culprit fails.
    fn render_each(&self, template: &ChatTemplate<'_>, conversations: &[&Conversation], detail: Detail) -> Replies {
        exchange(template, conversations, detail).unwrap_or_else(|failure| match conversations {
            [_] => vec![Err(failure)],
            _ => conversations.iter().map(|conversation| self.render(template, conversation, detail)).collect(),
        })
    }
}

/// A reply for each conversation, or the limit that ended this thread's worker.
fn exchange(template: &ChatTemplate<'_>, conversations: &[&Conversation], detail: Detail) -> Result<Replies, Failure> {
    // A test's executable is not this program.
    if cfg!(test) {
        return Ok(InProcess.render_each(template, conversations, detail));
    }
    thread_local!(static WORKER: RefCell<Option<Worker>> = RefCell::default());
    let limit = |message| Failure::new(FailureKind::Limit, message);
    let started = WORKER.take().map_or_else(Worker::start, Ok);
    let mut worker = started.map_err(|error| limit(format!("its process could not be run ({error})")))?;
    match worker.ask(template, conversations, detail) {
        Ok(replies) => {
            WORKER.set(Some(worker));
            Ok(replies)
        }
        Err(error) if error.kind() == io::ErrorKind::InvalidData => Err(limit(error.to_string())),
        Err(_) if worker.process.wait().is_ok_and(|status| status.code() == Some(OUT_OF_TIME)) => {
            Err(limit(format!("it ran past the limit of {} seconds", TIME_LIMIT.as_secs())))
        }
        Err(_) => {
            Err(limit(format!("it passed the limit of {} GiB of memory, or nests too deeply", MEMORY_LIMIT >> 30)))
        }
    }
}

pub fn chat(tokenizer: &Tokenizer, conversation: &Conversation, options: Options) -> Result<Chat, ChatError> {
    ChatEncoder::new(&tokenizer.for_chats(), &Sandbox, options).encode(conversation)
}

struct Worker {
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    /// The one that it holds, which a request need not repeat.
    template: Option<ChatTemplate<'static>>,
}

impl Worker {
    fn start() -> io::Result<Worker> {
        let mut command = Command::new(env::current_exe()?);
        // An arena for each thread would take much of the address space that it may use.
        command.env(ROLE, "1").env("MALLOC_ARENA_MAX", "1");
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (requests, replies) = process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Worker { process, requests, replies: BufReader::with_capacity(BUFFER_LEN, replies), template: None })
    }

    /// A request is a line that says what to do, and then a line for each conversation.
    fn ask(
        &mut self,
        template: &ChatTemplate<'_>,
        conversations: &[&Conversation],
        detail: Detail,
    ) -> io::Result<Replies> {
        let new_template =
            (self.template.as_ref() != Some(template)).then(|| &*self.template.insert(template.detached()));
        let mut request = Vec::with_capacity(BUFFER_LEN);
        write_line(&mut request, &(new_template, conversations.len(), detail))?;
        conversations.iter().try_for_each(|conversation| write_line(&mut request, conversation))?;
        self.requests.write_all(&request)?;
        let mut line = String::new();
        conversations.iter().map(|_| read_line(&mut self.replies, &mut line)).collect()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn write_line(buffer: &mut Vec<u8>, message: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *buffer, message)?;
    buffer.write_all(b"\n")
}

fn read_line<T: DeserializeOwned>(pipe: &mut impl BufRead, line: &mut String) -> io::Result<T> {
    line.clear();
    pipe.read_line(line)?;
    Ok(serde_json::from_str(line)?)
}

/// If this process is a worker, renders until its input ends.
pub fn serve() -> Option<ExitCode> {
    env::var_os(ROLE)?;
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        // A limit that is already lower stays.
        for (resource, limit) in [(Resource::As, MEMORY_LIMIT), (Resource::Core, 0)] {
            let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
        }
    }
    static BUSY_SINCE: Mutex<Option<Instant>> = Mutex::new(None);
    let busy_since = || BUSY_SINCE.lock().unwrap_or_else(PoisonError::into_inner);
    thread::spawn(move || {
        loop {
            let spent = busy_since().map_or(Duration::ZERO, |since| since.elapsed());
            thread::sleep(TIME_LIMIT.checked_sub(spent).unwrap_or_else(|| process::exit(OUT_OF_TIME)));
        }
    });

    // It ends with an error when the program closes the pipe.
    let _ = answer_requests(|since| *busy_since() = since);
    Some(ExitCode::SUCCESS)
}

fn answer_requests(set_busy_since: impl Fn(Option<Instant>)) -> io::Result<()> {
    let mut requests = BufReader::with_capacity(BUFFER_LEN, io::stdin());
    let mut replies = io::stdout().lock();
    let mut known_template = None;
    let mut line = String::new();
    loop {
        let (new_template, count, detail): (Option<ChatTemplate<'_>>, usize, _) = read_line(&mut requests, &mut line)?;
        known_template = new_template.or(known_template);
        let template = known_template.as_ref().ok_or(io::ErrorKind::InvalidInput)?;
        // Held back until the whole request is read, or both pipes could fill.
        let mut reply = Vec::with_capacity(BUFFER_LEN);
        for _ in 0..count {
            let conversation = read_line(&mut requests, &mut line)?;
            set_busy_since(Some(Instant::now()));
            let rendering = InProcess.render(template, &conversation, detail);
            set_busy_since(None);
            write_line(&mut reply, &rendering)?;
        }
        replies.write_all(&reply).and_then(|()| replies.flush())?;
    }
}
