use crate::support::*;

scenarios! {
    ALL: output_is_logged_and_the_exit_code_decides,
    SQLITE: only_this_machines_settings_allow_a_program,
    SQLITE: arguments_stay_text_and_passwords_stay_here,
    SQLITE: a_flood_of_output_is_capped_and_its_end_is_in_the_error,
    SQLITE: a_cancel_a_time_out_and_the_end_of_the_step_stop_every_child,
    ALL: a_crash_stops_every_child_and_leaves_the_step_in_doubt,
    SQLITE: the_test_bench_starts_nothing,
    SQLITE: the_health_check_looks_for_the_program,
    MSSQL: a_driver_procedure_is_refused,
}

fn program(name: &str, arguments: &[&str], settings: &str) -> String {
    step("c", "command", &format!("program = '{name}'\narguments = {}\n{settings}", json!(arguments)))
}

/// Defines the process `p`, which runs this script.
fn define(w: &World, script: &str, settings: &str) {
    w.apply(&(process("p", "") + &program("sh", &["-c", script], settings)));
}

fn allow(w: &World) {
    w.dpf(&["commands", "allow"]).ok();
}

/// A grandchild that ignores polite signals, and leaves its process id in the file `pid`.
const STUBBORN: &str = "sh -c 'trap \"\" TERM HUP INT; echo $$ > pid.new; mv pid.new pid; exec sleep 600'";

fn wait_for_child(w: &World) -> String {
    let file = w.folder().join("pid");
    wait_until("the child starts", || file.exists());
    let pid = std::fs::read_to_string(&file).unwrap();
    std::fs::remove_file(file).unwrap();
    pid.trim().to_owned()
}

fn wait_for_death(pid: &str) {
    wait_until("the child is gone", || {
        let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
        state.trim_ascii().first().is_none_or(|state| *state == b'Z')
    });
}

fn output_is_logged_and_the_exit_code_decides(w: &World) {
    allow(w);
    define(w, r"printf 'one\r\n\ncaf\351\0 two'; exit 3", "success_codes = [0, 3]");
    let step = &w.run(&["p"], 0)["steps"][0];
    assert_eq!(
        (&step["messages"], &step["detail"]["return_code"]),
        (&json!(["one", "caf\u{fffd}\u{fffd} two"]), &json!(3))
    );

    define(w, "echo x >> tries; echo no such file >&2; exit 2", "retries = 1");
    let error = &w.run(&["p"], 1)["steps"][0]["error"];
    assert_eq!((&error["code"], &error["message"]), (&json!("2"), &json!("sh ended with exit code 2\nno such file")));
    assert_eq!(std::fs::read_to_string(w.folder().join("tries")).unwrap(), "x\nx\n");

    define(w, "kill -9 $$", "");
    w.dpf(&["run", "p"]).exits(1).says("stopped from outside");
    define(w, "true", "folder = 'nowhere'");
    w.dpf(&["run", "p"]).exits(1).says("There is no folder");
    w.apply(&(process("p", "") + &program("no-such-program", &[], "")));
    w.dpf(&["run", "p"]).exits(1).says("Cannot start no-such-program");
    w.try_apply(&(process("p", "") + &program(" ", &[], "success_codes = []")))
        .exits(2)
        .says("`program` is required")
        .says("exit code");
}

fn only_this_machines_settings_allow_a_program(w: &World) {
    define(w, "touch ran", "");
    w.dpf(&["run", "p"]).exits(1).says("does not allow command steps");
    w.dpf(&["commands", "allow", "dtexec"]).ok();
    w.dpf(&["run", "p"]).exits(1).says("allows only dtexec, not sh");
    assert!(!w.folder().join("ran").exists());
    w.dpf(&["commands", "allow", "dtexec", "sh"]).ok();
    w.run(&["p"], 0);

    // Neither a copy of the catalog nor another user of it gains anything.
    w.catalog.run(&format!("vacuum into '{}'", w.folder().join("catalog.db.copy").display()));
    w.dpf(&["run", "p", "--catalog", "catalog.db.copy"]).exits(1).says("does not allow");
    let mut other_user = w.command("dpf", &["run", "p"]);
    other_user.env("DPF_HOME", w.folder().join("other"));
    Running::start(other_user).finish().exits(1).says("does not allow");

    w.dpf(&["commands", "deny"]).ok();
    assert_eq!(w.dpf(&["commands", "status", "--json"]).ok().json()["allowed"], false);
    w.run(&["p"], 1);
    w.set_variable("DPF_ALLOW_COMMANDS", "1");
    w.run(&["p"], 0);
    w.dpf(&["commands", "deny"]).exits(2).says("Unset it first");
}

fn arguments_stay_text_and_passwords_stay_here(w: &World) {
    allow(w);
    let texts = ["a b", "$(touch hacked); `touch hacked` *", "\"'\\", "x{secret:key}y"];
    w.apply(&(process("p", "") + &program("printf", &[&["<%s>\\n"][..], &texts].concat(), "")));
    w.dpf(&["run", "p"]).exits(1).says("DPF_SECRET_KEY, which is not set");
    w.set_variable("DPF_SECRET_KEY", "hunter2");
    w.set_variable("dpf_password_lower", "hunter2");
    let expected = texts.map(|text| format!("<{}>", text.replace("{secret:key}", "***")));
    assert_eq!(w.run(&["p"], 0)["steps"][0]["messages"], json!(expected));
    assert!(!w.folder().join("hacked").exists());

    w.write("work/.keep", "");
    w.apply(
        &(process("p", "parameters = { region = 'EU' }") + &program("sh", &["-c", "env > seen"], "folder = 'work'")),
    );
    let run = w.run(&["p", "--set", "region=US; ls"], 0);
    let seen = std::fs::read_to_string(w.folder().join("work/seen")).unwrap();
    assert!(!seen.to_uppercase().contains("DPF_PASSWORD_") && !seen.contains("hunter2"));
    for line in ["DPF_PARAMETER_REGION=US; ls", "DPF_PROCESS=p", "DPF_STEP=c", &format!("DPF_RUN={}", run["run"])] {
        assert!(seen.lines().any(|own| own == line), "{line}");
    }
}

fn a_flood_of_output_is_capped_and_its_end_is_in_the_error(w: &World) {
    allow(w);
    define(w, "head -c 3000000 /dev/zero | tr '\\0' x; echo; seq 12000; exit 1", "");
    let step = &w.run(&["p"], 1)["steps"][0];
    assert_contains(&step["error"]["message"], "11999\\n12000");
    assert_eq!(w.catalog.value("select count(*), max(length(Message)) from ProcessLog_Message"), "10001|8001");
}

fn a_cancel_a_time_out_and_the_end_of_the_step_stop_every_child(w: &World) {
    allow(w);
    define(w, &format!("{STUBBORN} & wait"), "");
    let running = w.spawn(&["run", "p", "--json"]);
    let pid = wait_for_child(w);
    w.dpf(&["cancel", &w.wait_for_step("c")]).ok();
    assert_eq!(running.finish().exits(1).json()["status"], "cancelled");
    wait_for_death(&pid);

    // The window outlives these runs, so it is the step that stops the child, and not the runner's end.
    let leave = format!("{STUBBORN} > /dev/null 2>&1 & until [ -e pid ]; do sleep 0.1; done");
    for (script, settings, outcome) in
        [(format!("{STUBBORN} & wait"), "timeout = '5s'", "failed"), (leave, "", "success")]
    {
        define(w, &script, settings);
        w.call("start_run", json!({ "process": "p", "resume": false, "from": null, "set": {} }));
        let last = "select Outcome from ProcessLog order by ProcessLog_ID";
        wait_until("the run ends", || w.catalog.value(last) != "running");
        assert_eq!(w.catalog.value(last), outcome);
        wait_for_death(&wait_for_child(w));
    }
}

fn a_crash_stops_every_child_and_leaves_the_step_in_doubt(w: &World) {
    allow(w);
    define(w, &format!("[ -e once ] && exit; touch once; {STUBBORN} & wait"), "retries = 3");
    let running = w.spawn(&["run", "p"]);
    let pid = wait_for_child(w);
    running.signal("KILL");
    running.finish();
    wait_for_death(&pid);
    w.dpf(&["run", "p", "--resume"]).exits(3).says("its work may have been kept");
    w.run(&["p", "--resume", "--from", "c"], 0);
}

fn the_test_bench_starts_nothing(w: &World) {
    allow(w);
    define(w, "touch ran", "");
    w.apply(&(process("outer", "") + &step("n", "process", "process = 'p'")));
    for arguments in [&["p", "c"][..], &["p", "c", "--commit"], &["outer", "n"]] {
        let tried = w.dpf(&[&["test", "--json"], arguments].concat()).ok().json();
        assert_eq!(tried["status"], "no_work");
        assert_contains(tried, "a test never starts a program");
    }
    assert!(!w.folder().join("ran").exists());
}

fn the_health_check_looks_for_the_program(w: &World) {
    w.apply(&(process("p", "") + &program("no-such-program", &["{secret:FTP}"], "")));
    assert_contains(w.dpf(&["check"]).ok().stdout, "does not allow command steps");
    allow(w);
    let found = w.dpf(&["check"]).exits(1).stdout;
    assert_contains(&found, "no program no-such-program");
    assert_contains(&found, "DPF_SECRET_FTP");
    define(w, "true", "");
    w.dpf(&["check"]).ok();
}

fn a_driver_procedure_is_refused(w: &World) {
    define(w, "true", "");
    w.dpf(&["script", "driver", "p"]).exits(2).says("is a command step, which needs dpf");
}
