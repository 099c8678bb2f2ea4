use std::{
    io::{Read, Seek},
    path::PathBuf,
    process::{Child, Command},
};

use serde_json::Value;

/// A program that `cargo build --workspace` made.
pub fn built(name: &str) -> PathBuf {
    let test_program = std::env::current_exe().unwrap();
    test_program.ancestors().nth(2).unwrap().join(format!("{name}{}", std::env::consts::EXE_SUFFIX))
}

#[derive(Debug)]
pub struct Output {
    /// -1 when a signal ended it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stderr:\n{}\nstdout:\n{:.600}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }

    /// Checks its standard error.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        super::assert_contains(&self.stderr, text);
        self
    }
}

/// A command in the background, killed when dropped.
pub struct Running {
    pub child: Child,
    streams: [std::fs::File; 2],
}

impl Running {
    /// Its output goes to files, so it never blocks on a full pipe.
    pub fn start(mut command: Command) -> Self {
        let streams = [tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap()];
        command.stdout(streams[0].try_clone().unwrap()).stderr(streams[1].try_clone().unwrap());
        Self { child: command.spawn().expect("run `cargo build --workspace` first"), streams }
    }

    /// `name` is TERM, INT or KILL.
    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("kill").args([&format!("-{name}"), &self.child.id().to_string()]).status().unwrap().success()
        );
    }

    pub fn finish(mut self) -> Output {
        let started = std::time::Instant::now();
        let status = loop {
            match self.child.try_wait().unwrap() {
                Some(status) => break status,
                None => std::thread::sleep(std::time::Duration::from_millis(5)),
            }
            assert!(started.elapsed().as_secs() < 300, "the command hangs");
        };
        let [stdout, stderr] = self.streams.each_mut().map(|file| {
            let mut text = String::new();
            file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
            text
        });
        Output { code: status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
