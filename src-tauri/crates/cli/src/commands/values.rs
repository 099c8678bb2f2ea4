use clap::{Args, Subcommand};
use dpf_engine::{
    Result,
    api::processes::{self, ChangeValue},
    saved_values::{NewValue, SavedValue},
};

use crate::{Context, Exit, output};

#[derive(Subcommand)]
pub enum Values {
    /// List a process's saved values
    List { process: String },
    /// Choose the value that the next run gets
    Set {
        #[command(flatten)]
        which: Which,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Forget a value, so that the next run starts from the step's own
    Reset(Which),
}

#[derive(Args)]
pub struct Which {
    process: String,
    /// The step, or * for a value that the whole process shares
    step: String,
    name: String,
}

impl Which {
    fn with(&self, value: Option<String>) -> ChangeValue {
        let step = (self.step != "*").then(|| self.step.clone());
        ChangeValue { process: self.process.clone(), value: NewValue { step, name: self.name.clone(), value } }
    }
}

impl Values {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        let process = match self {
            Self::List { process } => process,
            Self::Set { which, value } => {
                processes::set_saved_value(studio, which.with(Some(value))).await.map(|()| which.process)?
            }
            Self::Reset(which) => {
                processes::reset_saved_value(studio, which.with(None)).await.map(|()| which.process)?
            }
        };
        let row = |saved: &SavedValue| {
            let [value, doubted] = [&saved.value, &saved.doubted_value].map(|text| text.as_deref().unwrap_or("NULL"));
            let value = if saved.doubted { format!("in doubt: {value} or {doubted}") } else { value.to_owned() };
            [
                saved.step.clone().unwrap_or_else(|| "*".to_owned()),
                saved.name.clone(),
                value,
                output::local_time(saved.saved),
            ]
        };
        context.print(&processes::list_saved_values(studio, process).await?, |values| match values.as_slice() {
            [] => "No saved values.".to_owned(),
            _ => output::table(["step", "name", "value", "saved"], values.iter().map(row)),
        })?;
        Ok(Exit::Done)
    }
}
