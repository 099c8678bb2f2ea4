//! The `command` step: `permission` says whether this machine runs it, and `tree` starts and stops it.

pub mod permission;
pub mod secrets;
mod tree;

use std::{
    collections::VecDeque,
    io,
    path::Path,
    process::Stdio,
    sync::{Mutex, PoisonError},
};

use dpf_model::steps::CommandStep;
use permission::CommandRule;
use secrets::Secrets;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    process::Command,
};
use tree::Tree;

use super::{StepContext, StepError, Verdict};
use crate::text;

/// The end of the output goes with an error, since that is where programs explain, and the log may be full by then.
const LAST_LINES: usize = 5;
const LAST_LINE_CHARACTERS: usize = 500;
/// More than the log keeps of a line, so that a secret is masked before the line is cut.
const LINE_BYTES: u64 = 64 << 10;

pub(super) async fn execute(context: &mut StepContext<'_>, settings: &CommandStep) -> Result<(), StepError> {
    let refusal = CommandRule::here(context.catalog)?.refusal(&settings.program);
    let secrets = Secrets::of(settings);
    if context.run.is_none() {
        (context.say)(format!("A run would start {} with the arguments {:?}", settings.program, settings.arguments));
        refusal.into_iter().chain(secrets.err()).for_each(|obstacle| (context.say)(obstacle));
        context.report.comment = Some("Not run: a test never starts a program, since nothing could undo it".to_owned());
        context.report.verdict = Verdict::NoWork;
        return Ok(());
    }
    if let Some(refusal) = refusal {
        return Err(StepError::new(refusal));
    }
    let secrets = secrets.map_err(StepError::new)?;
    if let Some(folder) = settings.folder.as_ref().filter(|folder| !Path::new(folder).is_dir()) {
        return Err(StepError::new(format!("There is no folder {folder} to run {} in", settings.program)));
    }

    let last_lines = Mutex::new(VecDeque::new());
    let log = |line: &str| {
        let line = secrets.mask(line);
        let mut last = last_lines.lock().unwrap_or_else(PoisonError::into_inner);
        if last.len() == LAST_LINES {
            last.pop_front();
        }
        last.push_back(text::shorten(&line, LAST_LINE_CHARACTERS));
        (context.say)(line);
    };
    let cannot =
        |doing: &str, error: io::Error| StepError::new(format!("Cannot {doing} {}: {error}", settings.program));
    let mut tree = Tree::start(command(context, settings, &secrets)).map_err(|error| cannot("start", error))?;
    let (output, errors) = tree.output();
    let ending = async {
        tokio::try_join!(read_lines(output, &log), read_lines(errors, &log))?;
        tree.wait().await
    };
    let status = ending.await.map_err(|error| cannot("wait for", error))?;

    context.report.detail.return_code = status.code();
    let message = match status.code() {
        Some(code) if settings.success_codes.contains(&code) => return Ok(()),
        Some(code) => format!("{} ended with exit code {code}", settings.program),
        None => format!("{} was stopped from outside ({status})", settings.program),
    };
    let details = last_lines.into_inner().unwrap_or_else(PoisonError::into_inner).into();
    Err(StepError { code: status.code().map(|code| code.to_string()), details, ..StepError::new(message) })
}

fn command(context: &StepContext<'_>, settings: &CommandStep, secrets: &Secrets) -> Command {
    let mut command = Command::new(&settings.program);
    for argument in &settings.arguments {
        // cmd.exe does not understand the escapes with which other programs are given their quotes.
        #[cfg(windows)]
        if Path::new(&settings.program).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("cmd")) {
            command.raw_arg(secrets.fill(argument));
            continue;
        }
        command.arg(secrets.fill(argument));
    }
    if let Some(folder) = &settings.folder {
        command.current_dir(folder);
    }
    command.env_clear().envs(std::env::vars_os().filter(|(name, _)| !secrets::is_private(name)));
    command.env("DPF_PROCESS", &context.process.process.name).env("DPF_STEP", &context.step.name);
    command.envs(context.run.map(|run| ("DPF_RUN", run.to_string())));
    for (name, value) in &context.parameters.values {
        command.env(format!("DPF_PARAMETER_{}", name.to_uppercase()), value.to_string());
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Passes over empty lines, and over the rest of a very long one.
async fn read_lines(stream: Option<impl AsyncRead + Unpin>, log: &impl Fn(&str)) -> io::Result<()> {
    let Some(mut reader) = stream.map(BufReader::new) else { return Ok(()) };
    let (mut piece, mut starts_line) = (Vec::new(), true);
    while (&mut reader).take(LINE_BYTES).read_until(b'\n', &mut piece).await? > 0 {
        if starts_line && !piece.trim_ascii().is_empty() {
            log(String::from_utf8_lossy(&piece).trim_end_matches(['\r', '\n']));
        }
        starts_line = piece.ends_with(b"\n");
        piece.clear();
    }
    Ok(())
}
