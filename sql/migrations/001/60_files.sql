-- Each file that a file step took up. What prevents a second load is the ledger in the target database, not this log.
create table File_Load (
    File_Load_ID {id},
    Process_ID int not null,
    ProcessLog_ID int not null references ProcessLog (ProcessLog_ID) on delete cascade,
    Step_Name {name} not null,
    File_Type {name} not null,
    File_Name {key} not null,
    Folder {text} not null,
    File_Size bigint not null,
    Connection_Name {name} not null,
    Table_Name {name} not null,
    Started_At {time} not null,
    -- loading, loaded, repeat, failed or stopped.
    Status {code} not null,
    Percent_Read int not null default 0,
    Rows_Read bigint not null default 0,
    Rows_Loaded bigint not null default 0,
    Rows_Rejected bigint not null default 0,
    Ended_At {time} null,
    -- BLAKE3, and for a workbook the sheet: how the ledger knows the file.
    File_Hash varchar(64) null,
    Sheet {name} null,
    Message {text} null,
    Rejects_File {text} null,
    Archived_As {text} null,
    -- Who asked for it to be loaded again.
    Reload_By {name} null
);

create index IX_File_Load_Run on File_Load (ProcessLog_ID);

create index IX_File_Load_Process on File_Load (Process_ID, File_Load_ID);

create index IX_File_Load_Name on File_Load (File_Name, Process_ID);
