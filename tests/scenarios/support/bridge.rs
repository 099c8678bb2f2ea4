use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Command, Stdio},
};

use serde_json::{Value, json};

/// The engine as an open window has it, which also sends mail and closes crashed runs.
pub struct Bridge {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Bridge {
    pub fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut bridge = Self { answers: BufReader::new(child.stdout.take().unwrap()), child };
        assert_eq!(bridge.call("startup", Value::Null).unwrap()["error"], Value::Null);
        bridge
    }

    pub fn call(&mut self, operation: &str, input: Value) -> Result<Value, Value> {
        writeln!(self.child.stdin.as_mut().unwrap(), "{}", json!({ "id": 1, "operation": operation, "input": input }))
            .unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let mut answer: Value = serde_json::from_str(&line).unwrap();
        if answer["error"].is_null() { Ok(answer["ok"].take()) } else { Err(answer["error"].take()) }
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}
