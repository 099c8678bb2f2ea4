use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex, mpsc},
};

use serde_json::Value;

/// A real SMTP server; `tests/support/smtp-server.mjs` lists its options.
pub struct SmtpServer {
    child: Child,
    /// Its `port`, `ca_file` and `token_url`.
    pub info: Value,
    received: Arc<Mutex<Vec<Value>>>,
    configured: Mutex<mpsc::Receiver<()>>,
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
        let (confirm, configured) = mpsc::channel();
        std::thread::spawn(move || {
            lines.for_each(|line| match line.is_string() {
                true => confirm.send(()).unwrap(),
                false => inbox.lock().unwrap().push(line),
            });
        });
        Self { child, info, received, configured: Mutex::new(configured) }
    }

    /// Changes options such as `down` or `refuse`, and returns once they hold.
    pub fn configure(&self, changes: Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{changes}").unwrap();
        self.configured.lock().unwrap().recv().unwrap();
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
        // Its answer follows every message that it has accepted so far.
        self.configure(serde_json::json!({}));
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
