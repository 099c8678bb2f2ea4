//! A program with all that it starts. None of it outlives this value, or the runner.

use std::{io, process::ExitStatus};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::process::{ChildStderr, ChildStdout, Command};

pub(super) struct Tree {
    program: Box<dyn ChildWrapper>,
    /// On Unix, the leader of the program's process group.
    watchdog: Option<Box<dyn ChildWrapper>>,
}

impl Tree {
    /// Nothing ends a process group when its owner is killed, so its leader waits for our end of a pipe to close.
    /// The leader also keeps the group's number from being given to a stranger.
    #[cfg(unix)]
    pub fn start(mut command: Command) -> io::Result<Self> {
        use std::process::Stdio;

        const WATCH: &str = "trap '' HUP INT TERM TTIN TTOU; read _; kill -s KILL 0";
        let mut watchdog = CommandWrap::with_new("/bin/sh", |shell| {
            shell.args(["-c", WATCH]).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        });
        let watchdog = watchdog.wrap(process_wrap::tokio::ProcessGroup::leader()).spawn()?;
        let group = watchdog.id().ok_or_else(|| io::Error::other("its process group has gone"))?;
        // A program that leaves the group, as `timeout` does, is still stopped itself.
        command.process_group(group.cast_signed()).kill_on_drop(true);
        Ok(Self { program: CommandWrap::from(command).spawn()?, watchdog: Some(watchdog) })
    }

    /// Windows ends a job object's processes when its last handle closes.
    #[cfg(windows)]
    pub fn start(command: Command) -> io::Result<Self> {
        use process_wrap::tokio::{CreationFlags, JobObject, KillOnDrop};

        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        let mut command = CommandWrap::from(command);
        command.wrap(CreationFlags(CREATE_NO_WINDOW)).wrap(KillOnDrop).wrap(JobObject);
        Ok(Self { program: command.spawn()?, watchdog: None })
    }

    pub fn output(&mut self) -> (Option<ChildStdout>, Option<ChildStderr>) {
        (self.program.stdout().take(), self.program.stderr().take())
    }

    /// For the program itself, not for what it leaves behind.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.program.inner_mut().wait().await
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let _ = self.watchdog.as_mut().unwrap_or(&mut self.program).start_kill();
    }
}
