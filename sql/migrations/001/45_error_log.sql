-- What T-SQL code reports through spERROR_LOG. A row that belongs to a run is purged with it.
create table Error_Log (
    Error_Log_ID {bigid},
    ProcessLog_ID int null references ProcessLog (ProcessLog_ID) on delete cascade,
    Step_Num int null,
    Logged_At {time} not null,
    User_Name {name} null,
    Machine {name} null,
    Source {text} null,
    Program {name} null,
    Section {name} null,
    Error_Number int null,
    Error_Message {text} null,
    Error_Group {name} null,
    Database_Name {name} null,
    Error_Line int null,
    Error_Severity int null,
    Error_State int null
);

create index IX_Error_Log_Run on Error_Log (ProcessLog_ID);
