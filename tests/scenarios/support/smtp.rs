use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
};

use serde_json::Value;

/// A real SMTP server; `tests/support/smtp-server.mjs` lists its options.
pub struct SmtpServer {
    child: Child,
    /// Its `port`, `ca_file` and `token_url`.
    pub info: Value,
    received: Arc<Mutex<Vec<Value>>>,
}

impl SmtpServer {
    pub fn start(options: Value) -> Self {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/support/smtp-server.mjs");
        let mut child = Command::new("node")
            .args([script, &options.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let mut lines = lines.map(|line| serde_json::from_str::<Value>(&line).unwrap());
        let (info, received) = (lines.next().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let inbox = received.clone();
        std::thread::spawn(move || lines.for_each(|message| inbox.lock().unwrap().push(message)));
        Self { child, info, received }
    }

    /// An `[smtp]` section for it without TLS; further keys may follow.
    pub fn section(&self) -> String {
        format!(
            "[smtp]\nhost = '127.0.0.1'\nport = {}\nsecurity = 'none'\nfrom = 'etl@example.com'\n",
            self.info["port"]
        )
    }

    /// Waits for this many messages, and checks that there are no more.
    #[track_caller]
    pub fn expect(&self, count: usize) -> Vec<Value> {
        super::wait_until(&format!("{count} messages arrive"), || self.received.lock().unwrap().len() >= count);
        std::thread::sleep(std::time::Duration::from_millis(100));
        let messages = self.received.lock().unwrap().clone();
        assert_eq!(messages.len(), count, "{messages:#?}");
        messages
    }
}

impl Drop for SmtpServer {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let _ = self.child.wait();
    }
}
