//! The one table of who may write what. Every role may read all that is listed here.

use dpf_db::Dialect;

use super::AccessRole::{self, Architect, Developer, Operator, RecipientAdmin};

const WRITE: &str = "insert, update, delete";
/// History only grows, until retention deletes it.
const LOG: &str = "insert, delete";
const ARCHITECT: (AccessRole, &str) = (Architect, WRITE);

/// Tables and views, with the rights of each role that may write them, the least role first.
type Entry = (&'static [&'static str], &'static [(AccessRole, &'static str)]);

const CATALOG: &[Entry] = &[
    (&["Catalog_Version", "Audit_Log", "Email_Audience", "ETL_PROCESS_STAT"], &[]),
    (&["Audit_Inlet"], &[(RecipientAdmin, "insert"), (Developer, "insert"), (Architect, "insert")]),
    (
        &["Change_Counter"],
        &[(RecipientAdmin, "update"), (Developer, "update"), (Operator, "update"), (Architect, "update")],
    ),
    (&["Catalog_Info", "Retention"], &[(Architect, "update")]),
    (
        &[
            "Mail_Server",
            "Data_Connection",
            "LOOK_Business_Errors",
            "Business_Errors",
            "Process_Version",
            "ProcessStep",
            "Process_Dependency",
            "Email",
        ],
        &[ARCHITECT],
    ),
    // Not Version, which chooses the SQL that runs.
    (
        &["Process"],
        &[(RecipientAdmin, "update (List_Version)"), (Operator, "update (Is_Locked, Locked_By)"), ARCHITECT],
    ),
    (&["Report"], &[(RecipientAdmin, "update (Version)"), ARCHITECT]),
    // A scheduler locks a schedule's row by setting Version to itself.
    (&["Schedule"], &[(Operator, "update (Counted_To, Next_Due, Alerted_At, Version)"), ARCHITECT]),
    (&["Test_Case"], &[(Developer, WRITE), ARCHITECT]),
    (
        &["Recipient", "Recipient_Group", "Recipient_Group_Member", "Recipient_Email", "Recipient_Replacement"],
        &[(RecipientAdmin, WRITE), ARCHITECT],
    ),
    (
        &[
            "ProcessLog_Step",
            "ProcessLog_Skip",
            "ProcessLog_Commit",
            "ProcessLog_Message",
            "ProcessLog_Table",
            "ProcessLog_Overlong",
            "ProcessDataErrorLog",
            "Error_Log",
            "Procedure_Source",
        ],
        &[(Operator, LOG), ARCHITECT],
    ),
    (
        &[
            "ProcessLog",
            "Saved_Value",
            "File_Load",
            "Process_EmailLog",
            "Process_EmailLog_Attachment",
            "Process_EmailLog_Recipient",
            "Recipient_Refusal",
            "Mail_Storm",
            "Mail_Counter",
            "Report_Log",
            "Report_File",
            "Schedule_Due",
            "Scheduler",
        ],
        &[(Operator, WRITE), ARCHITECT],
    ),
];

/// Babelfish checks a foreign key as the caller, who must be able to update some column of the parent.
/// These are identity columns, which cannot be set to a value of the caller's choice.
const FOR_BABELFISH_KEYS: &[(&str, AccessRole, &str)] =
    &[("Email", RecipientAdmin, "update (Email_ID)"), ("Report", Operator, "update (Report_ID)")];

/// For T-SQL jobs. EXECUTE is all that they need: the procedures reach the tables through ownership chaining.
pub const PROCESS_ROLE: &str = "dpf_process";
const PROCEDURES: &[&str] = &[
    "spOPER_Start_Process",
    "spOPER_ProcessRunning",
    "spOPER_Verify_Process_Status",
    "spOPER_Set_Process_Status",
    "spOPER_Set_Process_Lock",
    "spOPER_Add_Process_Step",
    "spOPER_Get_Email_Info",
    "spOPER_Send_Email",
    "spOPER_ProcessDataErrorLog",
    "spERROR_LOG",
    "spRPRT_Get_Email_Info",
    "spRPRT_Send_Report",
    "spRPRT_RenameReportFile",
    "spRPRT_DeleteOldReports",
    // Generated driver procedures call these from their own database.
    "spDPF_Verify_Driver",
    "spDPF_Log_Step",
    "spDPF_End_Nested_Step",
];

/// No role is a member of another: PostgreSQL shares roles between databases, and a grant stays in its own.
pub(super) fn statements(dialect: Dialect) -> Vec<String> {
    let everyone = AccessRole::ALL.map(|role| role.to_string()).join(", ");
    let mut statements = Vec::new();
    let mut grant = |rights: &str, objects: &[&str], to: &str| match dialect {
        Dialect::Mssql => {
            statements.extend(objects.iter().map(|name| format!("grant {rights} on dbo.{name} to {to};")))
        }
        _ => statements.push(format!("grant {rights} on {} to {to};", objects.join(", "))),
    };
    for (objects, writers) in CATALOG {
        grant("select", objects, &everyone);
        for alike in writers.chunk_by(|one, other| one.1 == other.1) {
            let roles: Vec<String> = alike.iter().map(|(role, _)| role.to_string()).collect();
            grant(alike[0].1, objects, &roles.join(", "));
        }
    }
    if dialect == Dialect::Mssql {
        FOR_BABELFISH_KEYS.iter().for_each(|(table, role, rights)| grant(rights, &[table], &role.to_string()));
        grant("execute", PROCEDURES, &format!("{PROCESS_ROLE}, {Operator}, {Architect}"));
    }
    statements
}

/// The least role that may do this to a table. `column` is one that an update sets.
pub(super) fn least_role(verb: &str, table: &str, column: &str) -> AccessRole {
    let allows = |rights: &str| match rights.split_once('(') {
        Some((_, columns)) => verb == "update" && columns.split([',', ')']).any(|own| own.trim() == column),
        None => rights.contains(verb),
    };
    let mut writers = CATALOG.iter().filter(|(objects, _)| objects.contains(&table)).flat_map(|(_, writers)| *writers);
    writers.find(|(_, rights)| allows(rights)).map_or(Architect, |(role, _)| *role)
}
