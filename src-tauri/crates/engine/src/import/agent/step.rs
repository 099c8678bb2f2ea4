//! One row of `sysjobsteps` as a step.

use dpf_db::{
    Dialect, Server,
    script::{TokenKind, tokenize},
};
use dpf_model::{
    Action, Definition, Step, limits,
    steps::{CommandStep, SqlStep},
};

use super::{
    command_line,
    databases::Databases,
    msdb::{Job, JobStep},
    tokens,
};
use crate::{
    import::{
        Destination,
        Fidelity::{self, Changed, Exact, Unfinished},
        draft::Draft,
        names::Names,
        passwords::{self, Language},
    },
    steps::command::secrets,
};

/// What the steps of all jobs name together.
pub(super) struct Shared {
    pub databases: Databases,
    /// A password must never go to another job's program.
    pub secrets: Names,
}

struct Converter<'a> {
    shared: &'a mut Shared,
    draft: &'a mut Draft,
    destination: &'a Destination,
    job: &'a Job,
    row: &'a JobStep,
    name: &'a str,
}

pub(super) fn convert(
    draft: &mut Draft,
    destination: &Destination,
    shared: &mut Shared,
    job: &Job,
    row: &JobStep,
    name: &str,
) -> Step {
    let mut converter = Converter { shared, draft, destination, job, row, name };
    let mut step = match row.subsystem.to_lowercase().as_str() {
        "tsql" => converter.sql(),
        "cmdexec" => converter.command(Converter::command_line),
        "powershell" => converter.command(Converter::powershell),
        "ssis" => converter.command(Converter::package),
        _ => {
            let reason = format!("It is a step of the kind {}, which has no counterpart here.", row.subsystem);
            return Step::new(name, draft.placeholder(name, &reason, &row.command));
        }
    };
    step.retries = row.retry_attempts.min(limits::RETRIES);
    step.retry_delay = (step.retries > 0 && row.retry_interval > 0).then(|| format!("{}m", row.retry_interval));
    if row.retry_attempts > step.retries {
        converter
            .note(Changed, format!("It has {} retries, and here the most is {}.", row.retry_attempts, step.retries));
    }
    if !row.output_file_name.is_empty() {
        converter.note(Changed, format!("Its output goes to the run's log, not to {}.", row.output_file_name));
    }
    step
}

impl Converter<'_> {
    fn note(&mut self, fidelity: Fidelity, message: impl AsRef<str>) {
        self.draft.note(fidelity, Some(self.name), message);
    }

    /// The step's text. `server` is what a program would have to connect to.
    fn text(&mut self, server: Option<&Server>) -> String {
        let (job, row) = (self.job, self.row);
        let mut values = vec![
            ("JOBNAME", job.name.clone()),
            ("STEPNAME", row.step_name.clone()),
            ("STEPID", row.step_id.to_string()),
        ];
        values.extend(server.map(|server| {
            let instance = server.option("instance").map(|name| format!("\\{name}")).unwrap_or_default();
            let port = server.port.map(|port| format!(",{port}")).unwrap_or_default();
            ("SRVR", format!("{}{instance}{port}", server.host))
        }));
        let (text, left) = tokens::fill(&row.command.replace("\r\n", "\n"), &values);
        if !left.is_empty() {
            let names = Vec::from_iter(left).join(", ");
            self.note(Unfinished, format!("It holds tokens that only SQL Agent fills in: {names}. Replace them."));
        }
        text
    }

    fn sql(&mut self) -> Step {
        let original = self.text(None);
        let (mut sql, removed) = passwords::remove(&original, Language::Sql);
        let code = |sql| tokenize(sql, Dialect::Mssql).map(|token| token.text);
        if removed > 0 && code(&original).eq(code(&sql)) {
            self.note(Exact, "A password was taken out of a comment.");
        } else if removed > 0 {
            self.note(Unfinished, "A password was taken out of its SQL. Move that statement into a procedure, or use a linked server or credential.");
        }
        if sql.trim().is_empty() {
            sql = "select 1 -- This step was empty in SQL Agent".to_owned();
        }
        if sql.to_lowercase().contains("sp_start_job") {
            self.note(
                Changed,
                "It calls sp_start_job, which still starts a job in SQL Agent. Use a `process` step instead.",
            );
        }
        let has_double_quotes =
            tokenize(&sql, Dialect::Mssql).any(|token| token.kind == TokenKind::Quoted && token.text.starts_with('"'));
        if has_double_quotes && self.destination.database.endpoint.target.dialect() == Dialect::Mssql {
            sql = format!("set quoted_identifier off -- as under SQL Agent\nGO\n{sql}");
        }
        if !self.row.database_user_name.is_empty() {
            self.note(
                Changed,
                format!(
                    "It ran as the database user {}, and runs as the connection's user.",
                    self.row.database_user_name
                ),
            );
        }

        let database = if self.row.database_name.is_empty() { "master" } else { &self.row.database_name };
        let (connection, is_new) = self.shared.databases.connection(database);
        let is_default =
            *self.draft.process.connection.get_or_insert_with(|| connection.name.clone()) == connection.name;
        let own_connection = (!is_default).then(|| connection.name.clone());
        self.draft.needs.extend(is_new.then_some(Definition::Connection(connection)));
        // SQL Agent opens no transaction, and BACKUP or a script's own COMMIT would fail in one.
        Step { connection: own_connection, transaction: false, ..Step::new(self.name, Action::Sql(SqlStep { sql })) }
    }

    fn command(&mut self, read: fn(&mut Self, &str) -> CommandStep) -> Step {
        let destination = self.destination;
        let text = self.text(destination.database.endpoint.target.server());
        // A package's step holds only the switches, and those that take a password are known by their program.
        let lead = if self.row.subsystem.eq_ignore_ascii_case("ssis") { "dtexec " } else { "" };
        let mut variables = Vec::new();
        let mention = || {
            let name = self.secret_name();
            variables.push(secrets::variable(&name));
            secrets::mention(&name)
        };
        let (text, count) = passwords::replace(&format!("{lead}{text}"), Language::Command, mention);
        if count > 0 {
            self.note(
                Changed,
                format!("A password was taken out. Set {} on the machine that runs it.", variables.join(" and ")),
            );
        }
        if text.trim().is_empty() {
            return Step::new(self.name, self.draft.placeholder(self.name, "It has no command.", ""));
        }
        let settings = read(self, text.trim());
        let account = if self.row.proxy_id == 0 { "SQL Agent's account" } else { "a proxy's account" };
        let program = &settings.program;
        self.note(Changed, format!("{program} ran on the server under {account}. Now the machine and user that run the process start it, if they allow command steps."));
        Step::new(self.name, Action::Command(settings))
    }

    fn secret_name(&mut self) -> String {
        let words = |text: &str| {
            let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            words.collect::<Vec<_>>().join("_").to_uppercase()
        };
        let wanted = words(&format!("{:.60} {}", self.draft.process.name, self.row.step_id));
        // A namesake's number must not make it another step's name.
        self.shared.secrets.claim(&wanted).replace(" (", "__").replace(')', "")
    }

    fn command_line(&mut self, text: &str) -> CommandStep {
        if text.contains('\n') {
            self.note(Unfinished, "Its command has several lines, and a step starts one program. Put them in a script, or in steps of their own.");
        }
        let (program, arguments) = command_line::program_and_arguments(text);
        CommandStep { program, arguments, success_codes: vec![self.row.cmdexec_success_code], folder: None }
    }

    fn powershell(&mut self, script: &str) -> CommandStep {
        if script.to_lowercase().contains("sqlserver:") {
            self.note(
                Changed,
                "SQL Agent loaded the SQLSERVER: drive for it. Begin the script with Import-Module SqlServer.",
            );
        }
        let arguments = ["-NoProfile", "-NonInteractive", "-Command", script].map(str::to_owned).into();
        CommandStep { program: "powershell.exe".to_owned(), arguments, ..CommandStep::default() }
    }

    fn package(&mut self, line: &str) -> CommandStep {
        let arguments: Vec<String> = command_line::split(line).into_iter().skip(1).collect();
        let has = |part: &str| arguments.iter().any(|argument| argument.to_uppercase().contains(part));
        if has("/X86") {
            self.note(Changed, "It needs the 32-bit dtexec. Give that one's full path as the program.");
        }
        if has("/ISSERVER") && !has("SYNCHRONIZED") {
            self.note(
                Unfinished,
                "Without the option SYNCHRONIZED, dtexec reports success as soon as the package starts. Add it.",
            );
        }
        CommandStep { program: "dtexec".to_owned(), arguments, ..CommandStep::default() }
    }
}
