use std::path::Path;

use proptest::{collection::vec, option, prelude::*, test_runner::RngSeed};

use super::*;
use crate::{steps::*, *};

const STEP: &str = "[[process]]\nname = 'p'\nconnection = 'c'\n\n[[process.step]]\nname = 's'\nkind = 'sql'\n";

/// The first complaint about `text`, from parsing or from validation.
fn complaint(text: &str) -> String {
    match DefinitionFile::parse("a.toml", text, Path::new("/defs")) {
        Err(problems) => problems[0].to_string(),
        Ok(file) => {
            let entry = &file.entries[0];
            let problem = entry.definition.problems().remove(0);
            file.locate(&Problem { path: format!("{}.{}", entry.path, problem.path), ..problem }).to_string()
        }
    }
}

#[test]
fn a_mistake_is_reported_with_its_line_and_cause() {
    for (tail, expected) in [
        ("sql = 'x'\ncritcal = false", "a.toml:9: Unknown key `critcal`. Did you mean `critical`?"),
        ("\nsqll = 'x'", "a.toml:9: Unknown key `sqll`. Did you mean `sql`?"),
        ("sql = 5", "a.toml:8: `sql`: found integer `5`, expected text in quotes"),
        ("sql = 'x'\nretries = -1", "a.toml:9: `retries`: found integer `-1`, expected a whole number, not negative"),
        ("", "a.toml:5: `sql` is required"),
        ("sql = 'x'\ntimeout = '5M'", "a.toml:9: `5M` is not a length of time. Write it like 45s, 30m, 24h or 7d"),
        ("sql = 'x'\nafter = [\n't']", "a.toml:10: There is no step named `t`. Did you mean `s`?"),
        ("sql = 'x'\nafter = ['s']", "a.toml:9: These steps wait for each other in a cycle: s → s"),
        ("sql = 'x'\n[[proces]]", "a.toml:9: Unknown section `proces`. Did you mean `process`?"),
        ("sql = 'x'\n[[process.email]]\non = 'fail'", "a.toml:10: `fail` is not one of: error, warning, success"),
        (
            "sql = 'x'\n[[process.email]]\nbody = '{{ eror }}'",
            "a.toml:10: The template uses an unknown variable `eror`. Did you mean `error`?",
        ),
    ] {
        assert_eq!(complaint(&format!("{STEP}{tail}")), expected);
    }
    assert!(complaint(&STEP.replace("'sql'", "'sequel'")).starts_with("a.toml:7: `sequel` is not one of: sql,"));
}

#[test]
fn a_password_is_refused_and_never_repeated() {
    for text in ["[smtp]\npassword = 'hunter2'", "[smtp]\npassword = hunter2"] {
        let message = complaint(text);
        assert!(message.starts_with("a.toml:2: ") && !message.contains("hunter2"), "{message}");
    }
}

#[test]
fn dates_and_long_numbers_stay_exact() {
    let text = "[[process]]\nparameters = { day = 2027-01-02, id = 700000000000000123, sum = 12345678901234.5678 }";
    let file = DefinitionFile::parse("a.toml", text, Path::new("/")).unwrap();
    let Definition::Process(process) = &file.entries[0].definition else { panic!("not a process") };
    let values: Vec<String> = process.parameters.values().map(ToString::to_string).collect();
    assert_eq!(values, ["2027-01-02", "700000000000000123", "12345678901234.5678"]);
}

fn any_text() -> impl Strategy<Value = String> {
    r#"([a-z '"\\\n\r\t#=\[\]{}é😀]|'''|"""){0,12}"#
}

fn any_step() -> impl Strategy<Value = Step> {
    let scalar = prop_oneof![
        any::<bool>().prop_map(Scalar::Bool),
        any::<i32>().prop_map(|number| Scalar::Number(number.into())),
        any_text().prop_map(Scalar::Text)
    ];
    let action = prop_oneof![
        any_text().prop_map(|sql| Action::Sql(SqlStep { sql })),
        (any_text(), scalar, any::<bool>()).prop_map(|(name, value, overrides)| {
            let settings = ArgumentSettings { value: Some(value), overrides, ..Default::default() };
            let parameters = [(name, Argument::Settings(settings))].into();
            Action::Procedure(ProcedureStep { parameters, ..Default::default() })
        })
    ];
    (any_text(), action, any::<bool>(), option::of(vec(any_text(), 0..2)))
        .prop_map(|(name, action, critical, after)| Step { critical, after, ..Step::new(&name, action) })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back_the_same(name in any_text(), steps in vec(any_step(), 0..4)) {
        let definition = Definition::Process(Process { name, steps, ..Default::default() });
        let text = to_toml([&definition]);
        let file = DefinitionFile::parse("a.toml", &text, Path::new("/")).unwrap();
        prop_assert_eq!(&file.entries[0].definition, &definition);
    }
}
