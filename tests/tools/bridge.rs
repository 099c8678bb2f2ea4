//! Lets browser tests reach the real engine: JSON lines in and out, so no port listens. It is never shipped.

use std::sync::Arc;

use dpf_engine::{Studio, api, home::Home};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let studio = Arc::new(Studio::for_window(Home::find()));
    let mut lines = BufReader::new(stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        let (mut request, studio): (Value, _) = (serde_json::from_str(&line)?, studio.clone());
        tokio::spawn(async move {
            let input = request["input"].take();
            let answer = match api::call(&studio, request["operation"].as_str().unwrap_or_default(), input).await {
                Ok(output) => json!({ "id": request["id"], "ok": output }),
                Err(error) => json!({ "id": request["id"], "error": error }),
            };
            println!("{answer}");
        });
    }
    studio.shut_down().await;
    Ok(())
}
