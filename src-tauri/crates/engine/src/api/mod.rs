//! Every operation of the window and the command, declared once. TypeScript is generated from these lists.

/// `operations!(Name { function(Input) -> Output; })` makes a module's functions callable by name with JSON.
/// Each is `async fn(&Studio, Input) -> Result<Output>`.
macro_rules! operations {
    ($list:ident { $($name:ident($input:ty) -> $output:ty;)* }) => {
        #[derive(specta::Type)]
        #[allow(dead_code, reason = "it only describes the operations to specta")]
        pub(super) struct $list { $($name: super::Operation<$input, $output>),* }

        pub(super) fn describe(types: specta::Types, lists: &mut Vec<&'static str>) -> specta::Types {
            lists.push(stringify!($list));
            types.register::<$list>()
        }

        pub(super) fn find(name: &str) -> Option<super::Handler> {
            match name {
                $(stringify!($name) => Some(|studio, input| Box::pin(async move {
                    let input: $input = super::decode(input)?;
                    let output: $output = $name(studio, input).await?;
                    Ok(serde_json::to_value(output)?)
                })),)*
                _ => None,
            }
        }
    };
}

macro_rules! modules {
    ($($module:ident),* $(,)?) => {
        /// Every type of the API, and the names of the lists of operations.
        pub fn types() -> (specta::Types, Vec<&'static str>) {
            let (mut types, mut lists) = (specta::Types::default().register::<ApiError>(), Vec::new());
            $(types = $module::describe(types, &mut lists);)*
            (types, lists)
        }

        fn find(name: &str) -> Option<Handler> {
            None$(.or_else(|| $module::find(name)))*
        }
    };
}

pub mod access;
pub mod audit;
pub mod bench;
pub mod business_errors;
pub mod catalogs;
pub mod commands;
pub mod connections;
pub mod definitions;
pub mod files;
pub mod health;
pub mod history;
pub mod import;
pub mod loads;
pub mod mail;
pub mod processes;
pub mod promotion;
pub mod recipients;
pub mod reports;
pub mod runs;
pub mod schedules;
pub mod tsql;

modules!(
    access,
    audit,
    bench,
    business_errors,
    catalogs,
    commands,
    connections,
    definitions,
    files,
    health,
    history,
    import,
    loads,
    mail,
    processes,
    promotion,
    recipients,
    reports,
    runs,
    schedules,
    tsql
);

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::{ApiError, Result, Studio};

type Handler = for<'a> fn(&'a Studio, Value) -> BoxFuture<'a, Result<Value>>;

#[derive(specta::Type)]
#[allow(dead_code, reason = "it only describes an operation to specta")]
struct Operation<Input, Output> {
    input: Input,
    output: Output,
}

fn decode<T: serde::de::DeserializeOwned>(input: Value) -> Result<T> {
    serde_json::from_value(input)
        .map_err(|error| ApiError::invalid(format!("A value is not of the kind expected: {error}")))
}

/// The window's one way in.
pub async fn call(studio: &Studio, operation: &str, input: Value) -> Result<Value> {
    let handler = find(operation).ok_or_else(|| ApiError::invalid(format!("There is no operation `{operation}`")))?;
    handler(studio, input).await
}
