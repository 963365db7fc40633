//! Runs chat templates in a process of their own.
//!
//! A template comes with a model, and is not trusted. Counting its instructions does not stop one
//! that doubles a string forty times, or nests deeply enough to overflow the stack, so it also gets
//! limits on time and memory that only the operating system can enforce.

use mergewalk::{
    Options, Tokenizer,
    chat::{Chat, ChatError, Conversation, render},
};
use serde_json::Value;
use std::{
    env,
    io::{self, Read, Write},
    process::{Command, ExitCode, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

/// Set in the environment of the child.
const ROLE: &str = "MERGEWALK_RENDER_TEMPLATE";
const TIME_LIMIT: Duration = Duration::from_secs(5);
const MEMORY_LIMIT: u64 = 1 << 30;

pub fn chat(tokenizer: &Tokenizer, conversation: &Conversation, options: Options) -> Result<Chat, ChatError> {
    // A test's executable is not this program.
    if cfg!(test) {
        return Chat::new(tokenizer, conversation, options);
    }
    Chat::rendered_by(tokenizer, conversation, options, |template, context| {
        let cannot_run = |error| Err(format!("its process could not be run ({error})"));
        render_apart(template, context).unwrap_or_else(cannot_run).map_err(ChatError::Template)
    })
}

fn render_apart(template: &str, context: &Value) -> io::Result<Result<String, String>> {
    let mut command = Command::new(env::current_exe()?);
    let mut child =
        command.env(ROLE, "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (request, pipes) = (serde_json::to_vec(&(template, context))?, child.stdin.take().zip(child.stdout.take()));
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let (mut input, output) = pipes?;
        input.write_all(&request).ok()?;
        drop(input);
        sender.send(serde_json::from_reader(io::BufReader::new(output)).ok()?).ok()
    });
    let reply = receiver.recv_timeout(TIME_LIMIT);
    child.kill().and_then(|()| child.wait())?;
    Ok(reply.unwrap_or_else(|error| match error {
        mpsc::RecvTimeoutError::Timeout => Err(format!("it ran past the limit of {} seconds", TIME_LIMIT.as_secs())),
        mpsc::RecvTimeoutError::Disconnected => {
            Err(format!("it passed the limit of {} GiB of memory, or nests too deeply", MEMORY_LIMIT >> 30))
        }
    }))
}

/// If this process is such a child, renders one template and says how that went.
pub fn serve() -> Option<ExitCode> {
    env::var_os(ROLE)?;
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        // A limit that is already lower stays.
        for (resource, limit) in
            [(Resource::As, MEMORY_LIMIT), (Resource::Core, 0), (Resource::Cpu, 2 * TIME_LIMIT.as_secs())]
        {
            let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
        }
    }
    let answer = || -> io::Result<()> {
        let mut request = Vec::new();
        io::stdin().read_to_end(&mut request)?;
        let (template, context): (String, Value) = serde_json::from_slice(&request)?;
        let reply = render(&template, &context)
            .map_err(|error| if let ChatError::Template(why) = error { why } else { error.to_string() });
        io::stdout().write_all(&serde_json::to_vec(&reply)?).and_then(|()| io::stdout().flush())
    };
    Some(if answer().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
