-- One row for each change to a definition. No role can update or delete a row, and retention leaves them all.
create table Audit_Log (
    Audit_ID {id},
    -- The database fills in these two: roles insert through Audit_Inlet, which lacks them. SQLite has no login.
    Changed_At {time} not null default ({now}),
    Login_Name {name} null default ({login}),
    -- As the client reports them.
    User_Name {name} not null,
    Machine {name} not null,
    -- Shared by the rows of one save, apply or import.
    Edit_Num bigint not null,
    -- Checked, since a row that the list could not read could not be deleted either.
    Kind {code} not null constraint CK_Audit_Log_Kind check (
        Kind in ('smtp', 'connection', 'group', 'recipient', 'business_error', 'report', 'process', 'schedule', 'test')
    ),
    Name {name} not null,
    Name_Key {key} not null,
    -- Set when the change gave it a new name.
    Old_Name_Key {key} null,
    Change_Kind {code} not null constraint CK_Audit_Log_Change check (Change_Kind in ('created', 'changed', 'deleted')),
    -- The settings and steps that differ.
    Summary {name} not null,
    Before_Version int null,
    -- JSON.
    Before_Definition {text} null,
    After_Definition {text} null,
    -- How many rows this one stands for in an unfiltered list: a large edit shows one row for each kind.
    Stands_For int not null
);

create index IX_Audit_Log_Name on Audit_Log (Name_Key, Kind);

create index IX_Audit_Log_Edit on Audit_Log (Edit_Num);

create index IX_Audit_Log_Renamed on Audit_Log (Old_Name_Key) where Old_Name_Key is not null;

create index IX_Audit_Log_Listed on Audit_Log (Audit_ID) where Stands_For > 0;
