use crate::support::*;

scenarios! {
    SERVERS: independent_steps_run_side_by_side_up_to_the_limit,
    ALL: no_step_starts_before_its_predecessors_or_after_a_critical_failure,
    ALL: a_retry_is_logged_as_an_attempt_and_keeps_its_work_once,
    ALL: a_nested_process_has_its_own_run_and_passes_on_its_result,
    ALL: a_dependency_must_have_succeeded_recently,
}

fn independent_steps_run_side_by_side_up_to_the_limit(w: &World) {
    let steps = ["a", "b", "c"].map(|name| sql_step(name, w.gate(), "after = []")).concat();
    w.apply(&(process("p", "max_parallel = 2") + &steps + &sql_step("join", "select 1", "after = ['a', 'b', 'c']")));
    let gate = w.close_gate();
    let running = w.spawn(&["run", "p"]);
    w.wait_for_step("a");
    assert_eq!(step_statuses(&w.show(w.wait_for_step("b"))), ["a:running", "b:running", "c:pending", "join:pending"]);
    drop(gate);
    running.finish().ok();
}

fn no_step_starts_before_its_predecessors_or_after_a_critical_failure(w: &World) {
    for seed in 0..w.pick(25, 25, 10) {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(2..10);
        // Ranks, not positions, give the order, so a step may wait for one listed after it.
        let mut ranks: Vec<usize> = (0..count).collect();
        random.shuffle(&mut ranks);
        let steps: Vec<(Vec<usize>, bool, bool)> = (0..count)
            .map(|own| {
                (
                    (0..count).filter(|other| ranks[*other] < ranks[own] && random.u8(..3) == 0).collect(),
                    random.u8(..6) == 0,
                    random.bool(),
                )
            })
            .collect();
        let sections = steps.iter().enumerate().map(|(index, (after, fails, critical))| {
            let sql = w.mark(&format!("{seed}-{index}")) + if *fails { "; insert into mark values (null)" } else { "" };
            let after: Vec<String> = after.iter().map(|before| format!("s{before}")).collect();
            sql_step(&format!("s{index}"), &sql, &format!("after = {}\ncritical = {critical}", json!(after)))
        });
        w.apply(&(process("p", &format!("max_parallel = {}", random.u8(1..5))) + &sections.collect::<String>()));
        let must_fail = steps.iter().any(|(_, fails, critical)| *fails && *critical);
        let run = w.run(&["p"], must_fail.into());

        let log = format!(
            "select Step_Num - 1, Status from ProcessLog_Step where ProcessLog_ID = {} order by ProcessLog_Step_ID",
            run["run"]
        );
        let (mut passed, mut kept, mut halted) = (Vec::new(), Vec::new(), false);
        for row in w.catalog.rows(&log) {
            let (index, status) =
                row.split_once('|').map(|(index, status)| (index.parse::<usize>().unwrap(), status)).unwrap();
            match status {
                "R" => assert!(
                    !halted && steps[index].0.iter().all(|before| passed.contains(before)),
                    "seed {seed}: s{index}"
                ),
                "E" if steps[index].2 => halted = true,
                _ => passed.push(index),
            }
            kept.extend((status == "S").then(|| format!("{seed}-{index}")));
        }
        kept.sort();
        assert!(must_fail || passed.len() == count, "seed {seed}");
        assert_eq!(
            w.dw.rows(&format!("select name from mark where name like '{seed}-%' order by name")),
            kept,
            "seed {seed}"
        );
    }
}

fn a_retry_is_logged_as_an_attempt_and_keeps_its_work_once(w: &World) {
    let sql = format!("{}; insert into mark select case when n > 0 then 'second' end from gate", w.mark("first"));
    w.apply(&(process("p", "") + &sql_step("s", &sql, "retries = 100\nretry_delay = '200ms'")));
    let running = w.spawn(&["run", "p", "--json"]);
    wait_until("two attempts fail", || w.catalog.rows("select 1 from ProcessLog_Step where Status = 'E'").len() >= 2);
    w.dw.run(w.gate());
    let step = &running.finish().ok().json()["steps"][0];
    assert_eq!(
        (&step["status"], &step["error"], &step["attempts"][1]["status"]),
        (&json!("success"), &Value::Null, &json!("failed"))
    );
    assert_eq!(w.marks(), ["first", "second"]);
    w.apply(&(process("p", "") + &sql_step("s", "select * from nowhere", "retries = 2")));
    assert_eq!(w.run(&["p"], 1)["steps"][0]["attempts"].as_array().unwrap().len(), 3);
}

fn a_nested_process_has_its_own_run_and_passes_on_its_result(w: &World) {
    w.mark("");
    let outer = process("outer", "") + &step("n", "process", "process = 'inner'");
    w.apply(
        &(outer
            + &process("inner", "parameters = { word = 'x' }")
            + &sql_step("s", "insert into mark values (:word)", "")),
    );
    let run = w.run(&["outer", "--set", "word=passed"], 0);
    let child = w.show(&run["steps"][0]["child_run"]);
    assert_eq!(
        (&child["process"], &child["parent_run"], w.marks()),
        (&json!("inner"), &run["run"], vec!["passed".into()])
    );

    w.apply(&(process("inner", "") + &sql_step("s", "select * from nowhere", "critical = false")));
    assert_eq!(w.run(&["outer"], 0)["status"], "warning");
    w.apply(&(process("inner", "") + &sql_step("s", "select * from nowhere", "")));
    assert_contains(&w.run(&["outer"], 1)["steps"][0]["error"]["message"], "failed at step `s`");
    w.dpf(&["lock", "inner"]).ok();
    assert_contains(&w.run(&["outer"], 1)["steps"][0]["error"]["message"], "is locked");
}

fn a_dependency_must_have_succeeded_recently(w: &World) {
    w.apply(&(process("raw", "") + &process("mart", "depends_on = [{ process = 'raw', within = '24h' }]")));
    w.dpf(&["run", "mart"]).exits(3).says("depends on `raw`, which has not succeeded yet");
    w.run(&["raw"], 0);
    w.run(&["mart"], 0);
    w.catalog.run("update ProcessLog set Ended_At = '2020-01-01 00:00:00'");
    w.dpf(&["run", "mart"]).exits(3).says("the limit is 24 h");
    w.run(&["raw"], 0);
    w.apply(&(process("raw", "") + &sql_step("s", "select * from nowhere", "")));
    w.run(&["raw"], 1);
    w.dpf(&["run", "mart"]).exits(3).says("ended as failed");
}
