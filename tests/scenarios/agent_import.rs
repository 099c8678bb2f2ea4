use crate::support::*;

scenarios! {
    ALL: jobs_arrive_with_their_databases_retries_flow_and_operators_and_run,
    SQLITE: every_kind_of_schedule_is_due_on_the_days_that_a_calendar_shows,
    SQLITE: what_has_no_counterpart_is_reported_and_stops_the_run_before_any_work,
    SQLITE: programs_get_their_arguments_and_no_password_is_kept,
    SQLITE: a_second_import_overwrites_nothing_by_itself,
    SQLITE: awkward_names_and_bad_requests,
    POSTGRES: reading_changes_nothing,
    MSSQL: t_sql_runs_as_it_did_under_the_agent,
}

fn import(w: &World, more: &[&str]) -> Output {
    w.dpf(&[&["import", "agent", "--connection", "dw", "--time-zone", "Europe/Berlin"], more].concat())
}

fn import_and_apply(w: &World) -> Output {
    let output = import(w, &[]).ok();
    w.apply(&output.stdout);
    output
}

fn stored(w: &World, kind: &str, name: &str) -> Value {
    w.call("get_definition", json!({ "kind": kind, "name": name }))["definition"]["value"].take()
}

fn sql(command: &str) -> Value {
    json!({ "command": command })
}

fn jobs_arrive_with_their_databases_retries_flow_and_operators_and_run(w: &World) {
    let (msdb, other) = (Msdb::create(&w.dw), Database::create(w.dialect, w.folder(), "other"));
    other.run("create table seen (n int)");
    w.set_variable(&dpf_model::password_variable(&other.name), &password(w.dialect));
    let addresses = "Oncall@example.com; Night desk <night@example.com>";
    msdb.insert("sysoperators", json!({ "id": 7, "name": "DBA team" }), &json!({ "email_address": addresses }));
    let job = msdb.job(
        "Nightly load",
        json!({ "description": "Fills the mart", "start_step_id": 2, "notify_level_email": 2, "notify_email_operator_id": 7 }),
        &[
            sql(&w.mark("before the start")),
            json!({ "command": w.mark("first"), "retry_attempts": 3, "retry_interval": 5, "on_success_action": 4, "on_success_step_id": 4 }),
            json!({ "command": w.mark("last"), "on_success_action": 1 }),
            json!({ "command": "insert into mark values (null)", "on_fail_action": 3 }),
            json!({ "command": "insert into seen values (1)", "database_name": other.name, "on_success_action": 4, "on_success_step_id": 3 }),
        ],
    );
    msdb.schedule(
        &job,
        "Often",
        &json!({ "freq_type": 4, "freq_interval": 1, "freq_subday_type": 2, "freq_subday_interval": 1 }),
    );

    import_and_apply(w).says("1 job: 1 exact").says("step `s1`: The job never reaches it").says(&other.name);
    let run = w.run(&["Nightly load"], 0);
    assert_eq!(step_statuses(&run), ["s2:success", "s4:failed", "s5:success", "s3:success", "s1:skipped"]);
    assert_eq!(run["status"], "warning");
    assert_eq!((w.marks(), other.rows("select n from seen")), (vec!["first".into(), "last".into()], vec!["1".into()]));
    w.dpf(&["serve", "--once"]).ok();
    assert_eq!(w.catalog.value("select count(*) from ProcessLog"), "1", "a schedule arrives paused");

    let process = stored(w, "process", "Nightly load");
    let first = &process["step"][0];
    assert_eq!(json!([first["retries"], first["retry_delay"], first["transaction"]]), json!([3, "5m", false]));
    assert_eq!(
        json!([process["description"], process["email"][0]["on"], process["email"][0]["to"]]),
        json!(["Fills the mart", "error", ["DBA team"]])
    );
    for email in ["oncall@example.com", "night@example.com"] {
        assert_eq!(stored(w, "recipient", email)["groups"], json!(["DBA team"]));
    }
    assert_eq!(stored(w, "schedule", "Nightly load: Often")["paused"], true);
}

/// 2027 begins on a Friday. Berlin is an hour ahead of UTC until 28 March, and two hours from then.
fn every_kind_of_schedule_is_due_on_the_days_that_a_calendar_shows(w: &World) {
    let at_noon = |kind: u32, interval: u32, factor: u32, start: u32| json!({ "freq_type": kind, "freq_interval": interval, "freq_recurrence_factor": factor, "active_start_date": start, "active_start_time": 120_000 });
    let with = |mut row: Value, more: Value| {
        row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        row
    };
    let relative = |nth: u32, day: u32| with(at_noon(32, day, 1, 20200101), json!({ "freq_relative_interval": nth }));
    let every = |unit: u32, count: u32, from: u32, until: u32| {
        let window = json!({ "freq_subday_type": unit, "freq_subday_interval": count, "active_start_time": from, "active_end_time": until });
        with(at_noon(4, 1, 0, 20270101), window)
    };
    let cases = [
        (at_noon(1, 0, 0, 20270704), "07-04T10:00:00"),
        (
            with(at_noon(4, 1, 0, 20200101), json!({ "active_start_time": 507 })),
            "01-01T23:05:07 01-02T23:05:07 01-03T23:05:07 01-04T23:05:07",
        ),
        (at_noon(4, 10, 0, 20261225), "01-04 01-14 01-24 02-03"),
        (with(at_noon(4, 1, 0, 20270327), json!({ "active_end_date": 20270328 })), "03-27 03-28T10:00:00"),
        (at_noon(8, 2 + 8 + 64, 1, 20200101), "01-02 01-04 01-06 01-09"),
        (at_noon(8, 4 + 16 + 32, 1, 20200101), "01-01 01-05 01-07 01-08"),
        (at_noon(8, 1 + 2, 2, 20270103), "01-03 01-04 01-17 01-18"),
        (at_noon(16, 15, 1, 20200101), "01-15 02-15 03-15 04-15T10:00:00"),
        (at_noon(16, 31, 1, 20200101), "01-31 03-31T10:00:00 05-31T10:00:00 07-31T10:00:00"),
        (at_noon(16, 2, 3, 20261101), "02-02 05-02T10:00:00 08-02T10:00:00 11-02"),
        (relative(1, 1), "01-03 02-07 03-07 04-04T10:00:00"),
        (relative(2, 2), "01-11 02-08 03-08 04-12T10:00:00"),
        (relative(4, 3), "01-19 02-16 03-16 04-20T10:00:00"),
        (relative(8, 4), "01-27 02-24 03-24 04-28T10:00:00"),
        (relative(16, 5), "01-28 02-25 03-25 04-29T10:00:00"),
        (relative(1, 6), "01-01 02-05 03-05 04-02T10:00:00"),
        (relative(16, 7), "01-30 02-27 03-27 04-24T10:00:00"),
        (relative(16, 8), "01-31 02-28 03-31T10:00:00 04-30T10:00:00"),
        (relative(2, 9), "01-04 02-02 03-02 04-02T10:00:00"),
        (relative(4, 10), "01-09 02-13 03-13 04-10T10:00:00"),
        (
            with(relative(16, 9), json!({ "freq_recurrence_factor": 6 })),
            "01-29 07-30T10:00:00 2028-01-31T11:00:00 2028-07-31T10:00:00",
        ),
        (every(2, 40, 90_000, 90_130), "01-01T08:00:00 01-01T08:00:40 01-01T08:01:20 01-02T08:00:00"),
        (every(4, 45, 63_000, 80_000), "01-01T05:30:00 01-01T06:15:00 01-01T07:00:00 01-02T05:30:00"),
        (every(8, 7, 50_000, 235_959), "01-01T04:00:00 01-01T11:00:00 01-01T18:00:00 01-02T04:00:00"),
        (every(8, 2, 220_000, 23_000), "01-01T21:00:00 01-01T23:00:00 01-02T01:00:00 01-02T21:00:00"),
    ];
    let msdb = Msdb::create(&w.dw);
    let job = msdb.job("j", json!({}), &[sql("select 1")]);
    cases.iter().enumerate().for_each(|(index, (row, _))| msdb.schedule(&job, &index.to_string(), row));
    msdb.schedule(&job, "start-up", &at_noon(64, 0, 0, 20200101));
    msdb.schedule(&job, "idle", &at_noon(128, 0, 0, 20200101));
    msdb.schedule(&job, "broken", &at_noon(16, 1, 1, 20271340));
    msdb.schedule(&job, "old", &with(at_noon(4, 1, 0, 20200101), json!({ "enabled": 0 })));

    import_and_apply(w)
        .says("`start-up` is left out. It is due when SQL Agent starts")
        .says("`idle` is left out. It is due when the server is idle")
        .says("`broken` is left out. `2027-13-40` is not a date");
    assert_eq!(stored(w, "schedule", "j: old (was disabled)")["paused"], true);
    for (index, (row, expected)) in cases.iter().enumerate() {
        let in_full = |time: &str| match time.len() {
            5 => format!("2027-{time}T11:00:00"),
            14 => format!("2027-{time}"),
            _ => time.to_owned(),
        };
        let name = format!("j: {index}");
        let due =
            w.dpf(&["schedule", "next", &name, "--from", "2027-01-01T00:00:00Z", "--count", "4", "--json"]).ok().json();
        let due: Vec<&str> = due.as_array().unwrap().iter().map(|time| &time.as_str().unwrap()[..19]).collect();
        assert_eq!(due, expected.split(' ').map(in_full).collect::<Vec<_>>(), "{row}");
    }
}

fn what_has_no_counterpart_is_reported_and_stops_the_run_before_any_work(w: &World) {
    let (msdb, work) = (Msdb::create(&w.dw), w.mark("work"));
    let handled = json!({ "command": work, "on_success_action": 1, "on_fail_action": 4, "on_fail_step_id": 2 });
    let cube =
        json!({ "subsystem": "ANALYSISCOMMAND", "command": "<Process>\rCube's\n</Process>", "on_fail_action": 1 });
    let unfinished = [
        ("handler", vec![handled, json!({ "command": work, "on_success_action": 2 })], "On failure it goes to `s2`"),
        (
            "loop",
            vec![sql(&work), json!({ "command": work, "on_success_action": 4, "on_success_step_id": 1 })],
            "goes back to `s1`",
        ),
        ("cube", vec![sql(&work), cube], "of the kind ANALYSISCOMMAND"),
        ("token", vec![sql(&work), sql("select '$(ESCAPE_SQUOTE(STRTDT))'")], "only SQL Agent fills in: STRTDT"),
        ("lines", vec![sql(&work), json!({ "subsystem": "CmdExec", "command": "a.exe\r\nb.exe" })], "several lines"),
        ("empty", vec![], "It has no steps"),
    ];
    unfinished.iter().for_each(|(name, steps, _)| drop(msdb.job(name, json!({}), steps)));
    let gate = json!({ "command": "select '$(ESCAPE_SQUOTE(JOBNAME))'", "on_fail_action": 1, "retry_attempts": 500 });
    let job = msdb.job(
        "it's",
        json!({ "notify_level_email": 3, "notify_email_operator_id": 9, "delete_level": 1 }),
        &[gate, sql(""), sql("select 1 -- old password: hunter2")],
    );
    msdb.insert("sysalerts", json!({ "id": 1, "name": "Log full" }), &json!({ "job_id": job }));

    let output = import_and_apply(w).says("7 jobs: 0 exact, 1 changed, 6 unfinished");
    for part in [
        "reports success. Here it ends the run as failed",
        "500 retries",
        "operator 9",
        "deletes itself",
        "alert `Log full`",
        "out of a comment",
    ] {
        assert_contains(&output.stderr, part);
    }
    assert_contains(&output.stdout, "select 'it''s'");
    assert_eq!(w.run(&["it's"], 0)["status"], "success");
    for (name, steps, cause) in &unfinished {
        assert_contains(&output.stderr, cause);
        let run = w.run(&[name], 1);
        assert_eq!(
            (step_statuses(&run).len(), step_statuses(&run)[0].as_str()),
            (steps.len() + 1, "Unfinished import:failed")
        );
        assert_contains(&run["data_errors"], cause);
    }
    assert!(w.marks().is_empty());
    // Without its guard, a step that has no counterpart still fails.
    assert_eq!(step_statuses(&w.run(&["cube", "--from", "s2"], 1))[2], "s2:failed");
    assert_contains(&stored(w, "process", "cube")["step"][2]["sql"], "-- Cube's");
}

fn programs_get_their_arguments_and_no_password_is_kept(w: &World) {
    let msdb = Msdb::create(&w.dw);
    let program =
        |subsystem: &str, command: &str| json!({ "subsystem": subsystem, "command": command, "database_name": null });
    msdb.job(
        "Windows",
        json!({ "description": "FTP password: hunter2a" }),
        &[
            program("SSIS", r#"/FILE "\"D:\My packages\load.dtsx\"" /DECRYPT hunter2b /CONNECTION dw;"\"User ID=etl;Password=hunter2c;\"""#),
            program("CmdExec", r#"sqlcmd -U etl -P hunter2d -Q "exec load" -b"#),
            program("PowerShell", "$password = 'hunter2e'\r\nSend-File $(Get-Date)"),
            sql("select * from openrowset('MSOLEDBSQL', 'Server=erp;Uid=etl;Pwd=hunter2f', 'select 1')"),
            program("Distribution", "-Publisher erp -PublisherPassword hunter2g"),
        ],
    );
    let script = r#"sh -c "echo $2 | tee got; echo $2; exit 4" sh --password hunter2h"#;
    msdb.job(
        "Send files",
        json!({}),
        &[json!({ "subsystem": "CmdExec", "command": script, "cmdexec_success_code": 4 })],
    );

    let output = import_and_apply(w).says("Set DPF_SECRET_WINDOWS_1 and DPF_SECRET_WINDOWS_1__2 on the machine");
    let steps = &stored(w, "process", "Windows")["step"];
    let line = |step: &Value| json!([step["program"], step["arguments"]]);
    let connection = r#"dw;"User ID=etl;Password={secret:WINDOWS_1__2};""#;
    assert_eq!(
        line(&steps[1]),
        json!([
            "dtexec",
            ["/FILE", r#""D:\My packages\load.dtsx""#, "/DECRYPT", "{secret:WINDOWS_1}", "/CONNECTION", connection]
        ])
    );
    assert_eq!(line(&steps[2]), json!(["sqlcmd", ["-U", "etl", "-P", "{secret:WINDOWS_2}", "-Q", "exec load", "-b"]]));
    assert_eq!(steps[3]["arguments"][3], "$password = '{secret:WINDOWS_3}'\nSend-File $(Get-Date)");
    for text in [output.stdout, output.stderr, import(w, &["--json"]).ok().stdout, w.dpf(&["export"]).ok().stdout] {
        assert!(!text.contains("hunter2"), "{text}");
    }

    w.dpf(&["run", "Send files"]).exits(1).says("does not allow command steps");
    w.dpf(&["commands", "allow"]).ok();
    w.set_variable("DPF_SECRET_SEND_FILES_1", "new secret");
    assert_eq!(w.run(&["Send files"], 0)["steps"][0]["messages"], json!(["***", "***"]));
    assert_eq!(std::fs::read_to_string(w.folder().join("got")).unwrap(), "new secret\n");
}

fn a_second_import_overwrites_nothing_by_itself(w: &World) {
    w.apply("[[recipient]]\nemail = 'a@example.com'\nname = 'Desk'\ngroups = ['Finance']");
    let msdb = Msdb::create(&w.dw);
    for (id, name) in [(1, "Ops"), (2, "finance"), (3, "Night")] {
        msdb.insert(
            "sysoperators",
            json!({ "id": id, "name": name }),
            &json!({ "email_address": "a@example.com;b@example.com" }),
        );
        let job = msdb.job(
            &format!("job {id}"),
            json!({ "notify_level_email": 1, "notify_email_operator_id": id }),
            &[sql("select 1")],
        );
        msdb.schedule(&job, "daily", &json!({ "freq_type": 4, "freq_interval": 1 }));
    }
    import_and_apply(w).says("group `finance`, whose members are not the operator's");
    let person = stored(w, "recipient", "a@example.com");
    assert_eq!(json!([person["name"], person["groups"]]), json!(["Desk", ["Finance", "Night", "Ops"]]));
    assert_eq!(stored(w, "recipient", "b@example.com")["groups"], json!(["Night", "Ops"]));
    assert_contains(w.apply(&import(w, &[]).ok().stdout).stdout, "No changes");

    w.dpf(&["schedule", "resume", "job 1: daily"]).ok();
    assert!(!import(w, &[]).ok().says("`job 1` is left out").stdout.contains("job 1"));
    let forced = import(w, &["--replace", "--job", "JOB 1"]).ok().stdout;
    assert!(forced.contains("job 1") && !forced.contains("job 2"), "{forced}");

    let request = json!({ "source": { "kind": "agent" }, "connection": "dw", "time_zone": "UTC" });
    let stamp = w.call("preview_import", request.clone())["stamp"].take();
    w.dw.run("update sysjobsteps set command = 'select 2'");
    let finish = json!({ "request": request, "stamp": stamp, "processes": ["job 2"], "file": null });
    assert_eq!(w.try_call("finish_import", finish).unwrap_err()["kind"], "conflict");
}

fn awkward_names_and_bad_requests(w: &World) {
    w.dw.run("create table other (n int)");
    import(w, &[]).exits(2).says("has no table sysjobs");
    let msdb = Msdb::create(&w.dw);
    import(w, &[]).ok().says("0 jobs");
    let step = |name: &str| json!({ "step_name": name, "command": "select 1", "database_name": "../catalog" });
    for name in ["Load", "LOAD", " \"x\"\n[[process]] ", &"é".repeat(128)] {
        let job = msdb.job(name, json!({}), &[step("a"), step("A ")]);
        (0..2).for_each(|_| msdb.schedule(&job, "same", &json!({ "freq_type": 4, "freq_interval": 1 })));
    }
    msdb.job("huge", json!({}), &[sql(&"select 1;\n".repeat(430_000))]);
    w.dw.run("drop table sysalerts");
    import_and_apply(w).says("Its name was `Load`").says("at most 4 MB").says("Cannot read sysalerts");
    assert_eq!(w.catalog.value("select count(*) from Process"), "5");
    assert_eq!(w.dpf(&["schedule", "list", "--json"]).ok().json().as_array().unwrap().len(), 8);

    import(w, &["--job", "Laod"]).exits(2).says("Did you mean");
    w.dpf(&["import", "agent", "--connection", "dw", "--time-zone", "Mars"]).exits(2).says("not a time zone");
    w.dpf(&["import", "agent", "--connection", "dv"]).exits(2).says("no connection named `dv`");
    w.dw.run("alter table sysjobsteps drop column on_fail_action");
    import(w, &[]).exits(2).says("on_fail_action");
    keep_tsql("agent_import", &dpf_engine::import::agent::queries().join("\nGO\n"));
}

fn reading_changes_nothing(w: &World) {
    Msdb::create(&w.dw).job("j", json!({}), &[sql("select 1")]);
    w.dw.run(&format!("alter database {} set default_transaction_read_only = on", w.dw.name));
    let before = w.dpf(&["export"]).ok().stdout;
    import(w, &[]).ok().says("1 job: 1 exact");
    assert_eq!(w.dpf(&["export"]).ok().stdout, before);
}

fn t_sql_runs_as_it_did_under_the_agent(w: &World) {
    w.mark("");
    let script =
        "begin tran\r\ninsert into mark values (\"quoted\")\r\ncommit\r\nGO\r\ninsert into mark values ('second')";
    Msdb::create(&w.dw).job("j", json!({}), &[sql(script)]);
    let offset = w.dw.value("select datepart(tzoffset, sysdatetimeoffset())");
    let elsewhere = if offset == "345" { "UTC" } else { "Asia/Kathmandu" };
    let output = w
        .dpf(&["import", "agent", "--connection", "dw", "--time-zone", elsewhere])
        .ok()
        .says("The server's clock is at UTC");
    w.apply(&output.stdout);
    w.run(&["j"], 0);
    assert_eq!(w.marks(), ["quoted", "second"]);
}
