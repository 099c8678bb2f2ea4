use dpf_db::params;
use dpf_model::{Kind, report::Report, steps::ReportStep};
use tokio_util::sync::CancellationToken;

use super::{StepContext, StepError, Verdict};
use crate::{Result, RunId, Status, definitions, report};

/// Written with the step's end row. It finds something only if the step was stopped from outside.
const CLOSE_ABANDONED: &str = "
    update Report_Log set Outcome = 'cancelled', Message = 'Its step was cancelled or passed its time-out',
        Ended_At = (select max(Logged_At) from ProcessLog_Step where ProcessLog_ID = ?)
    where Report_Log_ID = ? and Outcome = 'running'";

pub(super) async fn execute(context: &mut StepContext<'_>, settings: &ReportStep) -> Result<(), StepError> {
    let (catalog, say) = (context.catalog, context.say.clone());
    let report: Report = definitions::get_as(&mut *catalog.db().await?, Kind::Report, &settings.report).await?;
    let parameters = report::parameters_within(&report, context.parameters);
    let Some(run) = context.run else {
        context.report.rows.read = Some(report::try_out(catalog, &report, &parameters, context.results, say).await?);
        context.report.comment = Some("A test writes no file and sends no mail".to_owned());
        return Ok(());
    };
    if was_sent_unnoticed(context, run).await? {
        context.report.comment = Some("An earlier try had written and sent it just before it was cut off".to_owned());
        return Ok(());
    }

    let on_wait = || say(format!("Waiting for another run of {} to end", settings.report));
    let mut job = report::start_for_step(catalog, report, parameters, (run, &context.step.name), on_wait).await?;
    context.report.records.push((CLOSE_ABANDONED, params![run, job.id()].into()));
    job.say = say;
    // The runner stops a step by dropping it.
    let done = job.perform(&CancellationToken::new()).await?;

    context.report.rows.read = done.rows;
    context.report.comment = Some(done.summary);
    context.report.verdict = match done.warnings.split_first() {
        Some((first, more)) => {
            Verdict::Problem(StepError { status: Status::Warning, details: more.to_vec(), ..StepError::new(first) })
        }
        None if done.had_no_work => Verdict::NoWork,
        None => Verdict::Success,
    };
    Ok(())
}

/// Whether this step, in this run or the one that it resumes, finished the report without logging its own success.
async fn was_sent_unnoticed(context: &mut StepContext<'_>, run: RunId) -> Result<bool> {
    let sql = "select count(*) from Report_Log l
               join ProcessLog p on l.ProcessLog_ID in (p.ProcessLog_ID, p.Resumed_Log_ID)
               where p.ProcessLog_ID = ? and l.Step_Name = ? and l.Outcome in ('success', 'warning')
                 and not exists (select 1 from ProcessLog_Step s where s.ProcessLog_ID = l.ProcessLog_ID
                     and s.Step_Name = l.Step_Name and s.Is_End = 1 and s.Status = 'S')";
    Ok(context.catalog.db().await?.one::<i64>(sql, &params![run, &context.step.name]).await? > 0)
}
