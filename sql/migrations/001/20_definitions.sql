-- Name_Key is the name in lower case. Version rises with each change, so that a stale save is refused.

create table Mail_Server (
    Name_Key {key} not null primary key,
    Version int not null,
    Definition {text} not null
);

create table Data_Connection (
    Name_Key {key} not null primary key,
    Version int not null,
    Definition {text} not null
);

create table Test_Case (
    Name_Key {key} not null primary key,
    Version int not null,
    Definition {text} not null
);

create table LOOK_Business_Errors (
    Error_Number int not null primary key,
    Message {name} not null,
    Severity {code} not null,
    Error_Group {name} not null,
    Advice {text} not null,
    Version int not null
);

create table Business_Errors (
    Error_Number int not null references LOOK_Business_Errors (Error_Number) on delete cascade,
    Application {key} not null,
    primary key (Error_Number, Application)
);

create table Process (
    Process_ID {id},
    Name {name} not null,
    Name_Key {key} not null,
    Description {text} not null,
    -- Such as 'uat,production'.
    Environments {name} not null,
    Version int not null,
    -- Rises in place of Version when only the recipients change. An editor's version is the sum of the two.
    List_Version int not null default 0,
    Is_Locked {flag} not null default 0,
    Locked_By {name} null,
    -- A deleted process keeps its row, so that its history stays whole.
    Is_Deleted {flag} not null default 0
);

create unique index UX_Process_Name on Process (Name_Key);

-- Every version as JSON, without its emails. A run points at the one that it ran.
create table Process_Version (
    Process_ID int not null references Process (Process_ID),
    Version int not null,
    Definition {text} not null,
    primary key (Process_ID, Version)
);

-- The current version's steps and dependencies again, for T-SQL and for people's own queries.
create table ProcessStep (
    Process_ID int not null references Process (Process_ID),
    Step_Num int not null,
    Name {name} not null,
    Kind {code} not null,
    Description {text} not null,
    Is_Critical {flag} not null,
    Is_Enabled {flag} not null,
    Environments {name} not null,
    primary key (Process_ID, Step_Num)
);

create table Process_Dependency (
    Process_ID int not null references Process (Process_ID),
    Needs_Process_ID int not null references Process (Process_ID),
    Within_Seconds bigint null,
    primary key (Process_ID, Needs_Process_ID)
);

-- What a step hands to its next run. Step_Key is '' for a value that the whole process shares.
create table Saved_Value (
    Process_ID int not null references Process (Process_ID),
    Step_Key {key} not null,
    Name_Key {key} not null,
    Name {name} not null,
    Saved_Text {text} null,
    -- Set when a runner died while committing: the value is Saved_Text or Doubted_Text, and a person must choose.
    Is_Doubted {flag} not null default 0,
    Doubted_Text {text} null,
    Saved_At {time} not null
);

create unique index UX_Saved_Value on Saved_Value (Process_ID, Step_Key, Name_Key);
