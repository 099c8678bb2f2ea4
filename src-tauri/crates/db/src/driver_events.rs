//! sqlx and tiberius report NOTICE and PRINT text, later errors and row counts only through `tracing`.
//! This listens to one future's events, whatever subscriber the program has.

use std::{
    fmt::{self, Write},
    sync::{Arc, LazyLock},
};

use tracing::{
    Dispatch, Event, Metadata, Subscriber,
    field::{Field, Visit},
    instrument::WithSubscriber,
    span,
    subscriber::Interest,
};

const TARGETS: [&str; 2] = ["sqlx::postgres::notice", "tiberius::tds::stream::token"];

pub(crate) type Listener = Arc<dyn Fn(&Event<'_>) + Send + Sync>;

tokio::task_local! {
    static LISTENER: Listener;
}

// With only one dispatcher, tracing would cache "nobody listens" for events first seen outside `listen`.
static DISPATCHERS: LazyLock<[Dispatch; 2]> = LazyLock::new(|| [Dispatch::new(Relay), Dispatch::new(Relay)]);

pub(crate) async fn listen<F: Future>(listener: Listener, future: F) -> F::Output {
    LISTENER.scope(listener, future.with_subscriber(DISPATCHERS[0].clone())).await
}

/// The event's message, if it starts with `prefix`. Formatting stops early when it does not: rows are events too.
pub(crate) fn message(event: &Event<'_>, prefix: &str) -> Option<String> {
    let mut reader = MessageReader { prefix, text: String::new() };
    event.record(&mut reader);
    reader.text.starts_with(prefix).then_some(reader.text)
}

struct MessageReader<'a> {
    prefix: &'a str,
    text: String,
}

impl Write for MessageReader<'_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.text.push_str(piece);
        if self.text.starts_with(self.prefix) || self.prefix.starts_with(&self.text) { Ok(()) } else { Err(fmt::Error) }
    }
}

impl Visit for MessageReader<'_> {
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if field.name() == "message" {
            let _ = write!(self, "{value:?}");
        }
    }
}

struct Relay;

impl Subscriber for Relay {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        if self.enabled(metadata) { Interest::sometimes() } else { Interest::never() }
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        !metadata.is_span() && TARGETS.contains(&metadata.target())
    }

    fn event(&self, event: &Event<'_>) {
        if self.enabled(event.metadata()) {
            let _ = LISTENER.try_with(|listener| listener(event));
        }
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}
