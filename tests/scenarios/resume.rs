use crate::support::*;

scenarios! {
    ALL: r7_a_resumed_run_can_fail_again_and_repeats_nothing,
    ALL: a_resume_or_retry_reaches_into_a_nested_process,
    ALL: from_runs_a_step_and_what_waits_for_it,
    SQLITE: a_resume_keeps_the_parameters_and_refuses_a_renamed_step,
}

/// Fails until the gate's statement has run once.
const UNTIL_MENDED: &str = "insert into mark select case when n > 0 then 'mended' end from gate";

fn r7_a_resumed_run_can_fail_again_and_repeats_nothing(w: &World) {
    w.apply(
        &(process("p", "")
            + &sql_step("a", &w.mark("a"), "")
            + &sql_step("b", UNTIL_MENDED, "")
            + &sql_step("c", &w.mark("c"), "")),
    );
    w.dpf(&["run", "p", "--resume"]).exits(2).says("nothing to resume");
    let first = w.run(&["p"], 1);
    let second = w.run(&["p", "--resume"], 1);
    assert_eq!((&second["status"], &second["resumed_run"]), (&json!("failed"), &first["run"]));
    w.dw.run(w.gate());
    assert_eq!(step_statuses(&w.run(&["p", "--resume"], 0)), ["a:skipped", "b:success", "c:success"]);
    w.dpf(&["run", "p", "--resume"]).exits(2).says("nothing to resume");
    assert_eq!(w.marks(), ["a", "c", "mended"]);
}

fn a_resume_or_retry_reaches_into_a_nested_process(w: &World) {
    w.apply(&(process("inner", "") + &sql_step("a", &w.mark("a"), "") + &sql_step("b", UNTIL_MENDED, "")));
    w.apply(&(process("outer", "") + &step("n", "process", "process = 'inner'\nretries = 1")));
    w.run(&["outer"], 1);
    w.run(&["outer", "--resume"], 1);
    w.dw.run(w.gate());
    w.run(&["inner", "--resume"], 0);
    assert_contains(&w.run(&["outer", "--resume"], 0)["steps"][0]["comment"], "Already done");
    assert_eq!(w.marks(), ["a", "mended"]);
}

fn from_runs_a_step_and_what_waits_for_it(w: &World) {
    let steps = [("a", ""), ("b", ""), ("c", ""), ("beside", "after = ['a']")]
        .map(|(name, after)| sql_step(name, &w.mark(name), after));
    w.apply(&(process("p", "") + &steps.concat()));
    w.dpf(&["run", "p", "--from", "x"]).exits(2).says("no step named `x`");
    assert_eq!(
        step_statuses(&w.run(&["p", "--from", "b"], 0)),
        ["a:skipped", "b:success", "c:success", "beside:skipped"]
    );
    assert_eq!(w.marks(), ["b", "c"]);
}

fn a_resume_keeps_the_parameters_and_refuses_a_renamed_step(w: &World) {
    let with_first = |name| {
        let rest = sql_step("b", UNTIL_MENDED, "") + &sql_step("c", "insert into mark values (:word)", "");
        w.apply(&(process("p", "parameters = { word = 'default' }") + &sql_step(name, &w.mark("a"), "") + &rest));
    };
    with_first("a");
    w.run(&["p", "--set", "word=chosen"], 1);
    w.dw.run(w.gate());
    with_first("renamed");
    w.dpf(&["run", "p", "--resume"]).exits(3).says("might repeat its work");
    with_first("a");
    w.run(&["p", "--resume"], 0);
    assert_eq!(w.marks(), ["a", "chosen", "mended"]);
}
