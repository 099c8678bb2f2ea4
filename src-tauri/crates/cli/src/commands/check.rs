use dpf_engine::{
    Result,
    api::health as api,
    health::{Finding, FindingKind},
    text,
};

use crate::{Context, Exit, output};

#[derive(clap::Args)]
pub struct Check {
    /// Print a script that would delete what is unused, with every line commented out
    #[arg(long)]
    script: bool,
}

fn errors(findings: &[Finding]) -> usize {
    findings.iter().filter(|found| found.kind == FindingKind::Error).count()
}

fn describe(findings: &[Finding]) -> String {
    if findings.is_empty() {
        return "No problems found.".to_owned();
    }
    let line = |Finding { kind, object_kind, object, message, .. }: &Finding| {
        let kind = if *kind == FindingKind::Error { "error" } else { "warning" };
        format!("{kind}: {object_kind} {object}: {}\n", message.replace('\n', "\n    "))
    };
    let (lines, errors): (String, _) = (findings.iter().map(line).collect(), errors(findings));
    let has_unused = findings.iter().any(|found| found.unused);
    let advice = if has_unused { " `dpf check --script` prints a script to remove what is unused." } else { "" };
    format!("{lines}\n{}, {}.{advice}", text::count(errors, "error"), text::count(findings.len() - errors, "warning"))
}

impl Check {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let studio = context.studio().await?;
        if self.script {
            output::print_raw(&api::cleanup_script(studio, ()).await?)?;
            return Ok(Exit::Done);
        }
        let findings = api::check_health(studio, ()).await?;
        context.print(&findings, |findings| describe(findings))?;
        Ok(if errors(&findings) > 0 { Exit::Failed } else { Exit::Done })
    }
}
