-- A SQLite catalog of format 1, as the sqlite3 program dumps it.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE Catalog_Version (Version int not null primary key, Applied_At text not null);
INSERT INTO Catalog_Version VALUES(1,'2027-01-02 19:48:02.917');
CREATE TABLE Catalog_Info (
    -- Part of every lock's name, since some servers share lock names between databases.
    Catalog_Key text not null primary key,
    Environment text not null
        constraint CK_Catalog_Info_Environment check (Environment in ('development', 'staging', 'uat', 'production')),
    Is_Demo integer not null default 0
);
INSERT INTO Catalog_Info VALUES('a323cdf2-86e3-427b-ac9c-7fc44eb96c8d','development',0);
CREATE TABLE Change_Counter (
    Stamp bigint not null
);
INSERT INTO Change_Counter VALUES(1);
CREATE TABLE Mail_Server (
    Name_Key text not null primary key,
    Version int not null,
    Definition text not null
);
CREATE TABLE Data_Connection (
    Name_Key text not null primary key,
    Version int not null,
    Definition text not null
);
INSERT INTO Data_Connection VALUES('dw',1,'{"name":"dw","url":"sqlite:/tmp/dw.db"}');
CREATE TABLE Test_Case (
    Name_Key text not null primary key,
    Version int not null,
    Definition text not null
);
INSERT INTO Test_Case VALUES('zero is refused',1,'{"name":"Zero is refused","process":"totals","step":"divide","setup":null,"parameters":{"share":0},"watch":[],"outcome":"failed","error":null,"rows":{},"outputs":{},"query":null,"returns":[]}');
CREATE TABLE LOOK_Business_Errors (
    Error_Number int not null primary key,
    Message text not null,
    Severity text not null,
    Error_Group text not null,
    Advice text not null,
    Version int not null
);
INSERT INTO LOOK_Business_Errors VALUES(51001,'%d orders have no customer','error','','Ask sales operations',1);
CREATE TABLE Business_Errors (
    Error_Number int not null references LOOK_Business_Errors (Error_Number) on delete cascade,
    Application text not null,
    primary key (Error_Number, Application)
);
CREATE TABLE Process (
    Process_ID integer primary key autoincrement,
    Name text not null,
    Name_Key text not null,
    Description text not null,
    -- Such as 'uat,production'.
    Environments text not null,
    Version int not null,
    -- Rises in place of Version when only the recipients change. An editor's version is the sum of the two.
    List_Version int not null default 0,
    Is_Locked integer not null default 0,
    Locked_By text null,
    -- A deleted process keeps its row, so that its history stays whole.
    Is_Deleted integer not null default 0
);
INSERT INTO Process VALUES(1,'loads','loads','','development,staging,uat,production',1,0,0,NULL,0);
INSERT INTO Process VALUES(2,'totals','totals','','development,staging,uat,production',1,0,0,NULL,0);
CREATE TABLE Process_Version (
    Process_ID int not null references Process (Process_ID),
    Version int not null,
    Definition text not null,
    primary key (Process_ID, Version)
);
INSERT INTO Process_Version VALUES(1,1,'{"name":"loads","description":"","connection":"dw","environments":["development","staging","uat","production"],"depends_on":[{"process":"totals","within":"24h"}],"max_parallel":4,"parameters":{},"step":[{"name":"file","kind":"file","pattern":"/srv/etl/inbox/*.csv","archive":null,"table":"totals","mode":"append","keys":[],"delete_missing":false,"file_type":null,"required":false,"allow_empty":false,"max_rejects":0,"settle":null,"quote":"\"","separator":null,"row_separator":null,"encoding":null,"null":null,"decimal":null,"date_format":null,"sheet":null,"header":true,"columns":[],"rename":{},"ignore":[],"description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"mirror","kind":"mirror","source_connection":"dw","linked_server":null,"source_schema":null,"tables":["t*"],"schema":"stage","allow_empty":false,"description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"merge","kind":"merge","source_connection":null,"source":"stage.totals","table":"totals","tables":[],"source_schema":null,"schema":null,"keys":["n"],"watermark":null,"overlap":null,"window":null,"delete_missing":false,"allow_empty":false,"description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"check","kind":"check","sql":"select * from totals where n < 0","error":51001,"table":null,"column":null,"company_column":null,"fix":null,"description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"call","kind":"procedure","procedure":"load_totals","parameters":{},"filter":null,"description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"nested","kind":"process","process":"totals","description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"send","kind":"report","report":"TOTALS","description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]}],"email":[]}');
INSERT INTO Process_Version VALUES(2,1,'{"name":"totals","description":"","connection":"dw","environments":["development","staging","uat","production"],"depends_on":[],"max_parallel":4,"parameters":{"share":1},"step":[{"name":"build","kind":"sql","sql":"create table if not exists totals (n int not null)","description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"divide","kind":"sql","sql":"insert into totals values (10 / :share)","description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]}],"email":[]}');
CREATE TABLE ProcessStep (
    Process_ID int not null references Process (Process_ID),
    Step_Num int not null,
    Name text not null,
    Kind text not null,
    Description text not null,
    Is_Critical integer not null,
    Is_Enabled integer not null,
    Environments text not null,
    primary key (Process_ID, Step_Num)
);
INSERT INTO ProcessStep VALUES(1,1,'file','file','',1,1,'development,staging,uat,production');
INSERT INTO ProcessStep VALUES(1,2,'mirror','mirror','',1,1,'development,staging,uat,production');
INSERT INTO ProcessStep VALUES(1,3,'merge','merge','',1,1,'development,staging,uat,production');
INSERT INTO ProcessStep VALUES(1,4,'check','check','',1,1,'development,staging,uat,production');
INSERT INTO ProcessStep VALUES(1,5,'call','procedure','',1,1,'development,staging,uat,production');
INSERT INTO ProcessStep VALUES(1,6,'nested','process','',1,1,'development,staging,uat,production');
INSERT INTO ProcessStep VALUES(1,7,'send','report','',1,1,'development,staging,uat,production');
INSERT INTO ProcessStep VALUES(2,1,'build','sql','',1,1,'development,staging,uat,production');
INSERT INTO ProcessStep VALUES(2,2,'divide','sql','',1,1,'development,staging,uat,production');
CREATE TABLE Process_Dependency (
    Process_ID int not null references Process (Process_ID),
    Needs_Process_ID int not null references Process (Process_ID),
    Within_Seconds bigint null,
    primary key (Process_ID, Needs_Process_ID)
);
INSERT INTO Process_Dependency VALUES(1,2,86400);
CREATE TABLE Saved_Value (
    Process_ID int not null references Process (Process_ID),
    Step_Key text not null,
    Name_Key text not null,
    Name text not null,
    Saved_Text text null,
    -- Set when a runner died while committing: the value is Saved_Text or Doubted_Text, and a person must choose.
    Is_Doubted integer not null default 0,
    Doubted_Text text null,
    Saved_At text not null
);
CREATE TABLE Recipient (
    Recipient_ID integer primary key autoincrement,
    -- In lower case.
    Address text not null,
    Name text not null,
    -- What the list is sorted and searched by: the name in lower case, or the address when there is none.
    Name_Key text not null default '',
    Is_Active integer not null,
    Version int not null
);
INSERT INTO Recipient VALUES(1,'oncall@example.com','On-call DBA','on-call dba',1,1);
CREATE TABLE Recipient_Group (
    Group_ID integer primary key autoincrement,
    Name text not null,
    Name_Key text not null,
    Version int not null
);
INSERT INTO Recipient_Group VALUES(1,'Operations','operations',1);
CREATE TABLE Recipient_Group_Member (
    Group_ID int not null references Recipient_Group (Group_ID),
    Recipient_ID int not null references Recipient (Recipient_ID),
    primary key (Group_ID, Recipient_ID)
);
INSERT INTO Recipient_Group_Member VALUES(1,1);
CREATE TABLE Email (
    Email_ID integer primary key autoincrement,
    Process_ID int null references Process (Process_ID),
    Report_ID int null,
    Email_Num int not null,
    -- SU success, WA warning, ER error, RP a report.
    EMTP_CD char(2) not null constraint CK_Email_Type check (EMTP_CD in ('SU', 'WA', 'ER', 'RP')),
    -- Templates; NULL is the standard text.
    Subject text null,
    Body text null
);
INSERT INTO Email VALUES(1,NULL,1,1,'RP',NULL,NULL);
INSERT INTO Email VALUES(2,2,NULL,1,'ER',NULL,NULL);
CREATE TABLE Recipient_Email (
    Email_ID int not null references Email (Email_ID) on delete cascade,
    Entry_Num int not null,
    Field text not null constraint CK_Recipient_Email_Field check (Field in ('to', 'cc', 'bcc')),
    Recipient_ID int null references Recipient (Recipient_ID),
    Group_ID int null references Recipient_Group (Group_ID),
    primary key (Email_ID, Entry_Num)
);
INSERT INTO Recipient_Email VALUES(1,1,'to',NULL,1);
INSERT INTO Recipient_Email VALUES(2,1,'to',NULL,1);
CREATE TABLE Recipient_Replacement (
    Replacement_ID integer primary key autoincrement,
    Leaver_ID int not null,
    Leaver_Address text not null,
    Successor_ID int not null,
    Successor_Address text not null,
    Replaced_At text not null,
    Replaced_By text not null,
    -- JSON: what moved, and how it was before.
    Handover text not null,
    Undone_At text null
);
CREATE TABLE ProcessLog (
    ProcessLog_ID integer primary key autoincrement,
    Process_ID int not null references Process (Process_ID),
    Process_Version int not null,
    -- R running, S success, F failure. Outcome says it more exactly.
    Status char(1) not null,
    Outcome text not null,
    -- 1 while the run, or a statement that it left behind, may still be working.
    Holds_Process integer not null,
    Started_At text not null,
    Ended_At text null,
    -- command, window, schedule, process, tsql or sample.
    Origin text not null,
    Started_By text not null,
    Machine text not null,
    -- The lock that a live runner holds. A run from T-SQL has none.
    Runner_Lock text null,
    Parent_Log_ID int null,
    Parent_Step_Name text null,
    Resumed_Log_ID int null,
    -- JSON: every parameter's value, and those that were set for this run alone.
    Parameters text null,
    Overrides text null,
    Cancelled_By text null,
    -- The step and error that explain a warning or failure.
    Error_Step_Name text null,
    Error_Message text null,
    -- JSON: sessions that the runner could not see ended.
    Leftover_Sessions text null,
    constraint CK_ProcessLog_Outcome check (
        (Status = 'R' and Outcome = 'running' and Holds_Process = 1)
        or (Status = 'S' and Outcome in ('success', 'warning', 'no_work'))
        or (Status = 'F' and Outcome in ('failed', 'cancelled', 'interrupted'))
    )
);
INSERT INTO ProcessLog VALUES(1,2,1,'S','success',0,'2027-01-02 19:48:02.972','2027-01-02 19:48:02.983','command','etl','host','dpf:a323cdf2-86e3-427b-ac9c-7fc44eb96c8d:ec3ceeaf12e4418c915e71f9544a88f5',NULL,NULL,NULL,'{"share":1}','{}',NULL,NULL,NULL,NULL);
INSERT INTO ProcessLog VALUES(2,2,1,'F','failed',0,'2027-01-02 19:48:02.999','2027-01-02 19:48:03.009','command','etl','host','dpf:a323cdf2-86e3-427b-ac9c-7fc44eb96c8d:4b2c152ee1064f59a4386ee813fe3e27',NULL,NULL,NULL,'{"share":0}','{"share":"0"}',NULL,'divide','NOT NULL constraint failed: totals.n',NULL);
CREATE TABLE ProcessLog_Step (
    ProcessLog_Step_ID integer primary key autoincrement,
    ProcessLog_ID int not null,
    Step_Num int not null,
    Attempt int not null,
    Is_End integer not null,
    Step_Name text not null,
    -- R running, S success, E error.
    Status char(1) not null,
    Outcome text not null,
    Logged_At text not null,
    -- JSON. On a start row, the step's session; on an end row, its parameters and other details.
    Detail text null,
    Step_Comment text null,
    Rows_Read bigint null,
    Rows_Inserted bigint null,
    Rows_Updated bigint null,
    Rows_Deleted bigint null,
    Rows_Rejected bigint null,
    Error_Code text null,
    Error_Message text null,
    Error_Line int null,
    -- Set when the error is in LOOK_Business_Errors.
    Business_Error int null
);
INSERT INTO ProcessLog_Step VALUES(1,1,1,1,0,'build','R','running','2027-01-02 19:48:02.976','{"session":null,"ticket":null,"repeatable":true}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO ProcessLog_Step VALUES(2,1,1,1,1,'build','S','success','2027-01-02 19:48:02.978',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO ProcessLog_Step VALUES(3,1,2,1,0,'divide','R','running','2027-01-02 19:48:02.980','{"session":null,"ticket":null,"repeatable":true}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO ProcessLog_Step VALUES(4,1,2,1,1,'divide','S','success','2027-01-02 19:48:02.982',NULL,NULL,NULL,1,0,0,0,NULL,NULL,NULL,NULL);
INSERT INTO ProcessLog_Step VALUES(5,2,1,1,0,'build','R','running','2027-01-02 19:48:03.002','{"session":null,"ticket":null,"repeatable":true}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO ProcessLog_Step VALUES(6,2,1,1,1,'build','S','success','2027-01-02 19:48:03.004',NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO ProcessLog_Step VALUES(7,2,2,1,0,'divide','R','running','2027-01-02 19:48:03.005','{"session":null,"ticket":null,"repeatable":true}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO ProcessLog_Step VALUES(8,2,2,1,1,'divide','E','failed','2027-01-02 19:48:03.008',NULL,NULL,NULL,0,0,0,0,'1299','NOT NULL constraint failed: totals.n',1,NULL);
CREATE TABLE ProcessLog_Skip (
    ProcessLog_ID int not null,
    Step_Num int not null,
    -- disabled, environment, done_before, before_start or no_work.
    Reason text not null,
    primary key (ProcessLog_ID, Step_Num)
);
CREATE TABLE ProcessLog_Commit (
    ProcessLog_ID int not null,
    Step_Num int not null,
    Attempt int not null,
    Saved_Values text not null,
    primary key (ProcessLog_ID, Step_Num, Attempt)
);
INSERT INTO ProcessLog_Commit VALUES(1,1,1,'[]');
INSERT INTO ProcessLog_Commit VALUES(1,2,1,'[]');
INSERT INTO ProcessLog_Commit VALUES(2,1,1,'[]');
CREATE TABLE ProcessLog_Message (
    ProcessLog_Message_ID integer primary key autoincrement,
    ProcessLog_ID int not null,
    Step_Num int not null,
    Attempt int not null,
    Message_Num int not null,
    Logged_At text not null,
    Message text not null
);
CREATE TABLE ProcessDataErrorLog (
    ProcessDataErrorLog_ID integer primary key autoincrement,
    ProcessLog_ID int not null,
    Step_Num int null,
    Logged_At text not null,
    Error_Number int null,
    Database_Name text null,
    Table_Name text null,
    Column_Name text null,
    Company text null,
    Failed_Rows bigint not null,
    Is_Fixed integer not null,
    -- JSON: a few of the rows.
    Sample_Rows text null
);
CREATE TABLE Error_Log (
    Error_Log_ID integer primary key autoincrement,
    ProcessLog_ID int null references ProcessLog (ProcessLog_ID) on delete cascade,
    Step_Num int null,
    Logged_At text not null,
    User_Name text null,
    Machine text null,
    Source text null,
    Program text null,
    Section text null,
    Error_Number int null,
    Error_Message text null,
    Error_Group text null,
    Database_Name text null,
    Error_Line int null,
    Error_Severity int null,
    Error_State int null
);
CREATE TABLE ProcessLog_Table (
    ProcessLog_Table_ID integer primary key autoincrement,
    ProcessLog_ID int not null,
    Step_Num int not null,
    Source_Name text not null,
    Table_Name text not null,
    Outcome text not null,
    Started_At text not null,
    Ended_At text not null,
    Rows_Read bigint null,
    Rows_Inserted bigint null,
    Rows_Updated bigint null,
    Rows_Deleted bigint null
);
CREATE TABLE Process_EmailLog (
    EmailLog_ID integer primary key autoincrement,
    Process_ID int null references Process (Process_ID),
    ProcessLog_ID int null,
    Email_ID int null,
    EMTP_CD char(2) not null,
    Created_At text not null,
    -- NULL is the standard text.
    Subject_Template text null,
    Body_Template text null,
    -- JSON: further values for the templates.
    Variables text null,
    -- Plain text from a T-SQL caller, added to the rendered subject and body.
    Additional_Subject text null,
    Additional_Message text null,
    Attachment text null,
    -- Not finished: waiting, sending, held. Finished: sent, refused, repeat, no_recipients, discarded.
    Status text not null default 'waiting',
    -- Why it is not sent, or who did not get it.
    Reason text null,
    -- Mail from another environment never reaches real recipients, even once the catalog is production.
    Environment text null,
    -- As rendered; NULL until a sender has seen it.
    Subject text null,
    Body_Text text null,
    Body_Html text null,
    -- Paragraphs above the body: those known when it was rendered, and those added as it was sent.
    Notes text null,
    Sending_Notes text null,
    -- The same for every repeat of one failure.
    Fingerprint text null,
    -- The summary that counts this repeat, or the copy that was sent in its place.
    Covered_By int null,
    -- 1 for held mail that only a person may release.
    Is_Parked integer not null default 0,
    -- The lock that its live sender holds.
    Sender_Lock text null,
    Attempts int not null default 0,
    -- Attempts that the server put off for this mail in particular.
    Deferrals int not null default 0,
    Next_Attempt_At text null,
    Sent_At text null,
    Message_ID text null,
    From_Address text null,
    Redirected_To text null,
    Is_Attached integer not null default 0
);
INSERT INTO Process_EmailLog VALUES(1,2,2,2,'ER','2027-01-02 19:48:03.009',NULL,NULL,NULL,NULL,NULL,NULL,'held','No mail server is set up. Add one in Settings, or as [smtp] in a definition file','development','[development] totals failed at divide',replace('totals failed at divide\n\nNOT NULL constraint failed: totals.n\n\nEnvironment: development\nRun: 2\nStep: divide\nError code: 1299\nStarted: 2027-01-02 19:48:02 UTC\nTook: 10 ms\nMachine: vm\n\nSteps\n- build: success; 2 ms\n- divide: failed; 3 ms\n\nOpen run 2 in DPF Studio, or use: dpf show 2\n','\n',char(10)),replace('<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<meta name="viewport" content="width=device-width, initial-scale=1">\n<title>[development] totals failed at divide</title>\n</head>\n<body style="margin:0;padding:16px;background:#f2f4f7">\n<table role="presentation" align="center" width="100%" cellpadding="0" cellspacing="0" style="max-width:680px;table-layout:fixed;background:#ffffff;border:1px solid #e4e7ec;border-top:4px solid #b42318;border-radius:8px">\n<tr><td style="padding:20px 24px;font-family:&#x27;Segoe UI&#x27;,system-ui,Helvetica,Arial,sans-serif;font-size:14px;line-height:1.5;color:#101828;overflow-wrap:break-word">\n<!--notes-->\n<div style="font-size:12px;font-weight:600;letter-spacing:.04em;text-transform:uppercase;color:#667085">development &middot; run 2</div>\n<h1 style="margin:2px 0 16px;font-size:20px;line-height:1.3;color:#b42318">totals failed at divide</h1>\n<div style="margin:0 0 16px;padding:10px 12px;background:#f9fafb;border-left:3px solid #b42318;font-family:Consolas,Menlo,monospace;font-size:13px;white-space:pre-wrap">NOT NULL constraint failed: totals.n</div>\n<table role="presentation" cellpadding="0" cellspacing="0" style="font-family:&#x27;Segoe UI&#x27;,system-ui,Helvetica,Arial,sans-serif;font-size:13px">\n<tr><td style="padding:1px 16px 1px 0;color:#667085">Error code</td><td>1299</td></tr>\n<tr><td style="padding:1px 16px 1px 0;color:#667085">Started</td><td>2027-01-02 19:48:02 UTC</td></tr>\n<tr><td style="padding:1px 16px 1px 0;color:#667085">Took</td><td>10 ms</td></tr>\n<tr><td style="padding:1px 16px 1px 0;color:#667085">Machine</td><td>vm</td></tr>\n</table>\n<table width="100%" cellpadding="0" cellspacing="0" style="margin-top:20px;font-family:&#x27;Segoe UI&#x27;,system-ui,Helvetica,Arial,sans-serif;font-size:13px">\n<tr><th style="padding:0 12px 6px 0;text-align:left;font-size:12px;font-weight:600;color:#667085">Step</th><th style="padding:0 12px 6px 0;text-align:left;font-size:12px;font-weight:600;color:#667085">Result</th><th style="padding:0 12px 6px 0;text-align:left;font-size:12px;font-weight:600;color:#667085">Took</th><th style="padding:0 12px 6px 0;text-align:left;font-size:12px;font-weight:600;color:#667085">Rows</th></tr>\n<tr>\n<td style="padding:6px 12px 6px 0;border-top:1px solid #eaecf0;vertical-align:top;text-align:left;overflow-wrap:anywhere">build</td>\n<td style="padding:6px 12px 6px 0;border-top:1px solid #eaecf0;vertical-align:top;text-align:left;white-space:nowrap;font-weight:600;color:#067647">Success</td>\n<td style="padding:6px 12px 6px 0;border-top:1px solid #eaecf0;vertical-align:top;text-align:left;white-space:nowrap">2 ms</td>\n<td style="padding:6px 12px 6px 0;border-top:1px solid #eaecf0;vertical-align:top;text-align:left"></td>\n</tr>\n<tr>\n<td style="padding:6px 12px 6px 0;border-top:1px solid #eaecf0;vertical-align:top;text-align:left;overflow-wrap:anywhere">divide</td>\n<td style="padding:6px 12px 6px 0;border-top:1px solid #eaecf0;vertical-align:top;text-align:left;white-space:nowrap;font-weight:600;color:#b42318">Failed</td>\n<td style="padding:6px 12px 6px 0;border-top:1px solid #eaecf0;vertical-align:top;text-align:left;white-space:nowrap">3 ms</td>\n<td style="padding:6px 12px 6px 0;border-top:1px solid #eaecf0;vertical-align:top;text-align:left"></td>\n</tr>\n</table>\n<p style="margin:20px 0 0;font-size:12px;color:#667085">Open run 2 in DPF Studio, or use <span style="font-family:Consolas,Menlo,monospace">dpf show 2</span></p>\n</td></tr>\n</table>\n</body>\n</html>','\n',char(10)),NULL,NULL,'4ee7e0b067aab2b79c4f34ae243dd408',NULL,0,NULL,0,0,NULL,NULL,NULL,NULL,NULL,0);
CREATE TABLE Process_EmailLog_Attachment (
    EmailLog_ID int not null primary key references Process_EmailLog (EmailLog_ID) on delete cascade,
    Content blob null
);
CREATE TABLE Process_EmailLog_Recipient (
    EmailLog_ID int not null references Process_EmailLog (EmailLog_ID) on delete cascade,
    Address text not null,
    Name text not null,
    Field text not null,
    -- waiting, sent, refused or redirected.
    Status text not null default 'waiting',
    -- The server's words, when it refused or put off this address.
    Reply text null,
    primary key (EmailLog_ID, Address)
);
INSERT INTO Process_EmailLog_Recipient VALUES(1,'oncall@example.com','On-call DBA','to','waiting',NULL);
CREATE TABLE Recipient_Refusal (
    Address text not null primary key,
    Refused_At text not null,
    Reason text not null
);
CREATE TABLE Mail_Storm (
    Fingerprint text not null primary key,
    Process_ID int not null,
    Email_ID int null,
    Is_Failure integer not null,
    Started_At text not null,
    Quiet_Until text not null,
    First_Mail_ID int not null,
    Last_Mail_ID int not null,
    Last_Run_ID int not null,
    Occurrences int not null,
    -- Repeats that no mail has reported yet.
    Unreported int not null
);
INSERT INTO Mail_Storm VALUES('4ee7e0b067aab2b79c4f34ae243dd408',2,2,1,'2027-01-02 19:48:03.009','2027-01-02 20:48:03.009',1,1,2,1,0);
CREATE TABLE Mail_Counter (
    Stamp bigint not null
);
INSERT INTO Mail_Counter VALUES(2);
CREATE TABLE File_Load (
    File_Load_ID integer primary key autoincrement,
    Process_ID int not null,
    ProcessLog_ID int not null references ProcessLog (ProcessLog_ID) on delete cascade,
    Step_Name text not null,
    File_Type text not null,
    File_Name text not null,
    Folder text not null,
    File_Size bigint not null,
    Connection_Name text not null,
    Table_Name text not null,
    Started_At text not null,
    -- loading, loaded, repeat, failed or stopped.
    Status text not null,
    Percent_Read int not null default 0,
    Rows_Read bigint not null default 0,
    Rows_Loaded bigint not null default 0,
    Rows_Rejected bigint not null default 0,
    Ended_At text null,
    -- BLAKE3, and for a workbook the sheet: how the ledger knows the file.
    File_Hash varchar(64) null,
    Sheet text null,
    Message text null,
    Rejects_File text null,
    Archived_As text null,
    -- Who asked for it to be loaded again.
    Reload_By text null
);
CREATE TABLE Report (
    Report_ID integer primary key autoincrement,
    Code text not null,
    -- The code in lower case.
    Name_Key text not null,
    Name text not null,
    Folder text not null,
    Version int not null,
    -- JSON, without its lists and templates.
    Definition text not null
);
INSERT INTO Report VALUES(1,'TOTALS','totals','Totals','/srv/etl/reports',1,'{"code":"TOTALS","name":"Totals","connection":"dw","format":"xlsx","folder":"/srv/etl/reports","keep":"90d","skip_empty":false,"split_by":null,"timeout":null,"parameters":{},"subject":null,"body":null,"to":[],"cc":[],"bcc":[],"alert":[],"sheet":[{"name":"Rows","sql":"select * from totals","procedure":null,"parameters":{}}],"email":[]}');
CREATE TABLE Report_Log (
    Report_Log_ID integer primary key autoincrement,
    Report_ID int not null references Report (Report_ID),
    -- run builds and sends, send mails the newest files again, archive renames them, purge deletes old ones.
    Task text not null constraint CK_Report_Log_Task check (Task in ('run', 'send', 'archive', 'purge')),
    -- pending, running, success, warning, no_work, failed, cancelled or interrupted.
    Outcome text not null,
    Origin text not null,
    Started_By text not null,
    Requested_At text not null,
    Started_At text null,
    Ended_At text null,
    -- The run and step, when a process ran it.
    ProcessLog_ID int null,
    Step_Name text null,
    -- From T-SQL: a retention such as '30d' in place of the report's, and plain text to add to the mail.
    Keep_For text null,
    Additional_Subject text null,
    Additional_Message text null,
    -- The lock that a live runner holds, and the session that its queries run in.
    Runner_Lock text null,
    Connection_Name text null,
    Session_ID text null,
    Cancelled_By text null,
    Is_Alerted integer not null default 0,
    Rows_Read bigint null,
    -- What it did, its warnings or its error.
    Message text null
);
CREATE TABLE Report_File (
    Report_File_ID integer primary key autoincrement,
    Report_ID int not null references Report (Report_ID),
    Split_Value text null,
    File_Path text not null,
    Is_Archived integer not null,
    Written_At text not null,
    Rows_Written bigint not null,
    Bytes_Written bigint not null,
    -- BLAKE3. A file that someone has changed or replaced since is no longer the report's.
    Digest text not null,
    -- JSON: the parameters that its queries ran with.
    Parameters text not null
);
CREATE TABLE Schedule (
    Schedule_ID integer primary key autoincrement,
    Name text not null,
    Name_Key text not null,
    -- What it runs: one or the other.
    Process_ID int null references Process (Process_ID),
    Report_Code text null,
    Is_Paused integer not null,
    Version int not null,
    Definition text not null,
    -- Every due time up to this moment is in Schedule_Due, or came before the schedule's last change.
    Counted_To text not null,
    -- NULL when it is paused or over. Schedulers look at nothing else while they wait.
    Next_Due text null,
    -- When its owners were last told that it is not running on time. A punctual run clears it.
    Alerted_At text null
);
INSERT INTO Schedule VALUES(1,'nightly','nightly',2,NULL,1,1,'{"name":"nightly","process":"totals","report":null,"cron":null,"repeat":"daily","interval":1,"weekdays":[],"week_start":"monday","day":null,"nth":null,"day_type":null,"at":"02:15","every":null,"until":null,"time_zone":"Europe/Berlin","start":null,"end":null,"holidays":[],"paused":true,"catch_up":true,"late_after":null,"overlong_after":null}','2027-01-02 19:48:02.953',NULL,NULL);
CREATE TABLE Schedule_Due (
    Schedule_Due_ID integer primary key autoincrement,
    Schedule_ID int not null references Schedule (Schedule_ID) on delete cascade,
    Due_At text not null,
    Schedule_Version int not null,
    Process_ID int null,
    Report_Code text null,
    -- claimed and building (a report) are open; fired, skipped, missed and failed are final.
    Outcome text not null constraint CK_Schedule_Due_Outcome
        check (Outcome in ('claimed', 'building', 'fired', 'skipped', 'missed', 'failed')),
    Reason text null,
    Logged_At text not null,
    -- While it is open, the lock of the scheduler that answers for it.
    Claimed_By text null,
    ProcessLog_ID int null,
    Started_At text null,
    -- When it becomes late; NULL once that is settled.
    Late_At text null,
    Is_Late integer not null default 0,
    -- NULL judges the run by its usual duration, and 0 not at all.
    Overlong_Seconds bigint null
);
CREATE TABLE Scheduler (
    Lock_Name text not null primary key,
    Machine text not null,
    Started_By text not null,
    Is_Window integer not null,
    Started_At text not null
);
CREATE TABLE ProcessLog_Overlong (
    ProcessLog_ID int not null primary key,
    Limit_Seconds bigint not null,
    Logged_At text not null
);
CREATE TABLE Retention (
    Keep_Days int null
);
INSERT INTO Retention VALUES(NULL);
CREATE TABLE Procedure_Source (
    Procedure_Source_ID integer primary key autoincrement,
    Source_Hash varchar(64) not null,
    Source_Text text not null
);
CREATE TABLE Audit_Log (
    Audit_ID integer primary key autoincrement,
    -- The database fills in these two: roles insert through Audit_Inlet, which lacks them. SQLite has no login.
    Changed_At text not null default (strftime('%Y-%m-%d %H:%M:%f', 'now')),
    Login_Name text null default (null),
    -- As the client reports them.
    User_Name text not null,
    Machine text not null,
    -- Shared by the rows of one save, apply or import.
    Edit_Num bigint not null,
    -- Checked, since a row that the list could not read could not be deleted either.
    Kind text not null constraint CK_Audit_Log_Kind check (
        Kind in ('smtp', 'connection', 'group', 'recipient', 'business_error', 'report', 'process', 'schedule', 'test')
    ),
    Name text not null,
    Name_Key text not null,
    -- Set when the change gave it a new name.
    Old_Name_Key text null,
    Change_Kind text not null constraint CK_Audit_Log_Change check (Change_Kind in ('created', 'changed', 'deleted')),
    -- The settings and steps that differ.
    Summary text not null,
    Before_Version int null,
    -- JSON.
    Before_Definition text null,
    After_Definition text null,
    -- How many rows this one stands for in an unfiltered list: a large edit shows one row for each kind.
    Stands_For int not null
);
INSERT INTO Audit_Log VALUES(1,'2027-01-02 19:48:02.956',NULL,'etl','host',1,'connection','dw','dw',NULL,'created','',NULL,NULL,'{"name":"dw","url":"sqlite:/tmp/dw.db"}',1);
INSERT INTO Audit_Log VALUES(2,'2027-01-02 19:48:02.956',NULL,'etl','host',1,'group','Operations','operations',NULL,'created','',NULL,NULL,'{"name":"Operations"}',1);
INSERT INTO Audit_Log VALUES(3,'2027-01-02 19:48:02.956',NULL,'etl','host',1,'recipient','oncall@example.com','oncall@example.com',NULL,'created','',NULL,NULL,'{"email":"oncall@example.com","name":"On-call DBA","groups":["Operations"],"active":true}',1);
INSERT INTO Audit_Log VALUES(4,'2027-01-02 19:48:02.956',NULL,'etl','host',1,'business_error','51001','51001',NULL,'created','',NULL,NULL,'{"number":51001,"message":"%d orders have no customer","severity":"error","group":"","applications":[],"advice":"Ask sales operations"}',1);
INSERT INTO Audit_Log VALUES(5,'2027-01-02 19:48:02.956',NULL,'etl','host',1,'report','TOTALS','totals',NULL,'created','',NULL,NULL,'{"code":"TOTALS","name":"Totals","connection":"dw","format":"xlsx","folder":"/srv/etl/reports","keep":"90d","skip_empty":false,"split_by":null,"timeout":null,"parameters":{},"subject":null,"body":null,"to":["Operations"],"cc":[],"bcc":[],"alert":[],"sheet":[{"name":"Rows","sql":"select * from totals","procedure":null,"parameters":{}}],"email":[]}',1);
INSERT INTO Audit_Log VALUES(6,'2027-01-02 19:48:02.956',NULL,'etl','host',1,'process','loads','loads',NULL,'created','',NULL,NULL,'{"name":"loads","description":"","connection":"dw","environments":["development","staging","uat","production"],"depends_on":[{"process":"totals","within":"24h"}],"max_parallel":4,"parameters":{},"step":[{"name":"file","kind":"file","pattern":"/srv/etl/inbox/*.csv","archive":null,"table":"totals","mode":"append","keys":[],"delete_missing":false,"file_type":null,"required":false,"allow_empty":false,"max_rejects":0,"settle":null,"quote":"\"","separator":null,"row_separator":null,"encoding":null,"null":null,"decimal":null,"date_format":null,"sheet":null,"header":true,"columns":[],"rename":{},"ignore":[],"description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"mirror","kind":"mirror","source_connection":"dw","linked_server":null,"source_schema":null,"tables":["t*"],"schema":"stage","allow_empty":false,"description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"merge","kind":"merge","source_connection":null,"source":"stage.totals","table":"totals","tables":[],"source_schema":null,"schema":null,"keys":["n"],"watermark":null,"overlap":null,"window":null,"delete_missing":false,"allow_empty":false,"description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"check","kind":"check","sql":"select * from totals where n < 0","error":51001,"table":null,"column":null,"company_column":null,"fix":null,"description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"call","kind":"procedure","procedure":"load_totals","parameters":{},"filter":null,"description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"nested","kind":"process","process":"totals","description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"send","kind":"report","report":"TOTALS","description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]}],"email":[]}',1);
INSERT INTO Audit_Log VALUES(7,'2027-01-02 19:48:02.956',NULL,'etl','host',1,'process','totals','totals',NULL,'created','',NULL,NULL,'{"name":"totals","description":"","connection":"dw","environments":["development","staging","uat","production"],"depends_on":[],"max_parallel":4,"parameters":{"share":1},"step":[{"name":"build","kind":"sql","sql":"create table if not exists totals (n int not null)","description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]},{"name":"divide","kind":"sql","sql":"insert into totals values (10 / :share)","description":"","connection":null,"after":null,"enabled":true,"critical":true,"transaction":true,"timeout":null,"retries":0,"retry_delay":null,"environments":["development","staging","uat","production"]}],"email":[{"on":"error","subject":null,"body":null,"to":["Operations"],"cc":[],"bcc":[]}]}',1);
INSERT INTO Audit_Log VALUES(8,'2027-01-02 19:48:02.956',NULL,'etl','host',1,'schedule','nightly','nightly',NULL,'created','',NULL,NULL,'{"name":"nightly","process":"totals","report":null,"cron":null,"repeat":"daily","interval":1,"weekdays":[],"week_start":"monday","day":null,"nth":null,"day_type":null,"at":"02:15","every":null,"until":null,"time_zone":"Europe/Berlin","start":null,"end":null,"holidays":[],"paused":true,"catch_up":true,"late_after":null,"overlong_after":null}',1);
INSERT INTO Audit_Log VALUES(9,'2027-01-02 19:48:02.956',NULL,'etl','host',1,'test','Zero is refused','zero is refused',NULL,'created','',NULL,NULL,'{"name":"Zero is refused","process":"totals","step":"divide","setup":null,"parameters":{"share":0},"watch":[],"outcome":"failed","error":null,"rows":{},"outputs":{},"query":null,"returns":[]}',1);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('Recipient_Group',1);
INSERT INTO sqlite_sequence VALUES('Recipient',1);
INSERT INTO sqlite_sequence VALUES('Report',1);
INSERT INTO sqlite_sequence VALUES('Email',2);
INSERT INTO sqlite_sequence VALUES('Process',2);
INSERT INTO sqlite_sequence VALUES('Schedule',1);
INSERT INTO sqlite_sequence VALUES('Audit_Log',9);
INSERT INTO sqlite_sequence VALUES('ProcessLog',2);
INSERT INTO sqlite_sequence VALUES('ProcessLog_Step',8);
INSERT INTO sqlite_sequence VALUES('Process_EmailLog',1);
CREATE UNIQUE INDEX UX_Process_Name on Process (Name_Key);
CREATE UNIQUE INDEX UX_Saved_Value on Saved_Value (Process_ID, Step_Key, Name_Key);
CREATE UNIQUE INDEX UX_Recipient_Address on Recipient (Address);
CREATE INDEX IX_Recipient_Name on Recipient (Name_Key, Address);
CREATE UNIQUE INDEX UX_Recipient_Group_Name on Recipient_Group (Name_Key);
CREATE INDEX IX_Recipient_Group_Member_Recipient on Recipient_Group_Member (Recipient_ID);
CREATE INDEX IX_Email_Process on Email (Process_ID);
CREATE INDEX IX_Recipient_Email_Recipient on Recipient_Email (Recipient_ID);
CREATE INDEX IX_Recipient_Email_Group on Recipient_Email (Group_ID);
CREATE UNIQUE INDEX UX_ProcessLog_Running on ProcessLog (Process_ID) where Holds_Process = 1;
CREATE INDEX IX_ProcessLog_Process on ProcessLog (Process_ID, ProcessLog_ID);
CREATE INDEX IX_ProcessLog_Started on ProcessLog (Started_At);
CREATE INDEX IX_ProcessLog_Parent on ProcessLog (Parent_Log_ID) where Parent_Log_ID is not null;
CREATE UNIQUE INDEX UX_ProcessLog_Step on ProcessLog_Step (ProcessLog_ID, Step_Num, Attempt, Is_End);
CREATE INDEX IX_ProcessLog_Step_Business on ProcessLog_Step (Business_Error, Logged_At) where Business_Error is not null;
CREATE INDEX IX_ProcessLog_Message_Run on ProcessLog_Message (ProcessLog_ID, Step_Num);
CREATE INDEX IX_ProcessDataErrorLog_Run on ProcessDataErrorLog (ProcessLog_ID);
CREATE INDEX IX_ProcessDataErrorLog_Error on ProcessDataErrorLog (Error_Number, Logged_At);
CREATE INDEX IX_Error_Log_Run on Error_Log (ProcessLog_ID);
CREATE INDEX IX_Error_Log_Number on Error_Log (Error_Number);
CREATE INDEX IX_ProcessLog_Table_Run on ProcessLog_Table (ProcessLog_ID, Step_Num);
CREATE INDEX IX_Process_EmailLog_Status on Process_EmailLog (Status, Is_Parked, EmailLog_ID);
CREATE INDEX IX_Process_EmailLog_Run on Process_EmailLog (ProcessLog_ID);
CREATE INDEX IX_File_Load_Run on File_Load (ProcessLog_ID);
CREATE INDEX IX_File_Load_Process on File_Load (Process_ID, File_Load_ID);
CREATE INDEX IX_File_Load_Name on File_Load (File_Name, Process_ID);
CREATE UNIQUE INDEX UX_Report_Code on Report (Name_Key);
CREATE INDEX IX_Email_Report on Email (Report_ID);
CREATE UNIQUE INDEX UX_Report_Log_Running on Report_Log (Report_ID) where Outcome = 'running';
CREATE INDEX IX_Report_Log_Report on Report_Log (Report_ID, Report_Log_ID);
CREATE INDEX IX_Report_Log_Run on Report_Log (ProcessLog_ID);
CREATE INDEX IX_Report_Log_Outcome on Report_Log (Outcome);
CREATE INDEX IX_Report_File_Report on Report_File (Report_ID, Is_Archived, Written_At);
CREATE UNIQUE INDEX UX_Schedule_Name on Schedule (Name_Key);
CREATE INDEX IX_Schedule_Next on Schedule (Next_Due);
CREATE UNIQUE INDEX UX_Schedule_Due on Schedule_Due (Schedule_ID, Due_At);
CREATE UNIQUE INDEX UX_Schedule_Due_Run on Schedule_Due (ProcessLog_ID) where ProcessLog_ID is not null;
CREATE INDEX IX_Schedule_Due_Time on Schedule_Due (Due_At);
CREATE INDEX IX_Schedule_Due_Open on Schedule_Due (Claimed_By) where Claimed_By is not null;
CREATE INDEX IX_Schedule_Due_Late on Schedule_Due (Late_At) where Late_At is not null;
CREATE INDEX IX_Procedure_Source_Hash on Procedure_Source (Source_Hash);
CREATE INDEX IX_Audit_Log_Name on Audit_Log (Name_Key, Kind);
CREATE INDEX IX_Audit_Log_Edit on Audit_Log (Edit_Num);
CREATE INDEX IX_Audit_Log_Renamed on Audit_Log (Old_Name_Key) where Old_Name_Key is not null;
CREATE INDEX IX_Audit_Log_Listed on Audit_Log (Audit_ID) where Stands_For > 0;
CREATE VIEW Audit_Inlet as
select User_Name, Machine, Edit_Num, Kind, Name, Name_Key, Old_Name_Key, Change_Kind, Summary, Before_Version,
    Before_Definition, After_Definition, Stands_For
from Audit_Log;
CREATE VIEW ETL_PROCESS_STAT as
select
    x.Step_Name as ETL_JOB_NAME,
    cast(substring(cast(x.Started_At as varchar(30)), 1, 10) as text) as ETL_RUN_DATE,
    x.Source_Name as SRC_TABLE,
    x.Table_Name as TGT_TABLE,
    x.Started_At as ETL_START_TIME,
    x.Ended_At as ETL_END_TIME,
    x.Rows_Read as SRC_RECORD_COUNT,
    x.Rows_Inserted as INS_RECORD_COUNT,
    x.Rows_Updated as UPD_RECORD_COUNT,
    x.Rows_Rejected as ERR_RECORD_COUNT,
    case when x.Is_Done = 1 then 'SUCCESS' else 'FAILURE' end as ETL_STATUS,
    x.Started_At as ETL_CREATE_TIME,
    x.Ended_At as ETL_UPDATE_TIME,
    p.Name as PROCESS_NAME,
    x.ProcessLog_ID as RUN_ID,
    x.Rows_Deleted as DEL_RECORD_COUNT
from (
    -- A table of a merge or mirror, as its last attempt left it. What earlier attempts wrote was kept, so it counts.
    select t.ProcessLog_ID, s.Step_Name, t.Source_Name, t.Table_Name, g.Started_At, t.Ended_At,
        t.Rows_Read, g.Rows_Inserted, g.Rows_Updated, g.Rows_Deleted, cast(null as bigint) as Rows_Rejected,
        case when t.Outcome in ('success', 'warning', 'no_work') then 1 else 0 end as Is_Done
    from (
        select ProcessLog_ID, max(ProcessLog_Table_ID) as Last_ID, min(Started_At) as Started_At,
            cast(sum(Rows_Inserted) as bigint) as Rows_Inserted, cast(sum(Rows_Updated) as bigint) as Rows_Updated,
            cast(sum(Rows_Deleted) as bigint) as Rows_Deleted
        from ProcessLog_Table group by ProcessLog_ID, Step_Num, Source_Name, Table_Name
    ) g
    join ProcessLog_Table t on t.ProcessLog_Table_ID = g.Last_ID and t.ProcessLog_ID = g.ProcessLog_ID
    join ProcessLog_Step s on s.ProcessLog_ID = t.ProcessLog_ID and s.Step_Num = t.Step_Num and s.Attempt = 1 and s.Is_End = 0
    union all
    -- A file of a file step, as its last attempt left it.
    select f.ProcessLog_ID, f.Step_Name, f.File_Name, f.Table_Name, f.Started_At, f.Ended_At,
        f.Rows_Read, f.Rows_Loaded, null, null, f.Rows_Rejected, case when f.Status in ('loaded', 'repeat') then 1 else 0 end
    from File_Load f
    where f.Status <> 'loading' and (f.Status = 'loaded' or not exists (
        select 1 from File_Load n where n.ProcessLog_ID = f.ProcessLog_ID and n.Step_Name = f.Step_Name
            and n.File_Name = f.File_Name and n.Table_Name = f.Table_Name and n.File_Load_ID > f.File_Load_ID
    ))
    union all
    -- Any other step, and one that failed although none of its tables did, whose counts are on the rows above.
    select ProcessLog_ID, Step_Name, null, null, Started_At, Ended_At,
        case when Parts = 0 then Rows_Read end, case when Parts = 0 then Rows_Inserted end,
        case when Parts = 0 then Rows_Updated end, case when Parts = 0 then Rows_Deleted end,
        case when Parts = 0 then Rows_Rejected end, Is_Done
    from (
        select e.ProcessLog_ID, e.Step_Name, s.Logged_At as Started_At, e.Logged_At as Ended_At,
            e.Rows_Read, e.Rows_Inserted, e.Rows_Updated, e.Rows_Deleted, e.Rows_Rejected,
            case when e.Outcome in ('success', 'warning', 'no_work') then 1 else 0 end as Is_Done,
            (select count(*) from ProcessLog_Table t where t.ProcessLog_ID = e.ProcessLog_ID and t.Step_Num = e.Step_Num)
            + (select count(*) from File_Load f where f.ProcessLog_ID = e.ProcessLog_ID and f.Step_Name = e.Step_Name
                and f.Status <> 'loading')
            as Parts,
            (select count(*) from ProcessLog_Table t where t.ProcessLog_ID = e.ProcessLog_ID and t.Step_Num = e.Step_Num
                and t.Outcome not in ('success', 'warning', 'no_work') and t.Ended_At >= a.Logged_At)
            + (select count(*) from File_Load f where f.ProcessLog_ID = e.ProcessLog_ID and f.Step_Name = e.Step_Name
                and f.Status in ('failed', 'stopped') and f.Started_At >= a.Logged_At)
            as Failed_Parts
        from ProcessLog_Step e
        join ProcessLog_Step a on a.ProcessLog_ID = e.ProcessLog_ID and a.Step_Num = e.Step_Num and a.Attempt = e.Attempt and a.Is_End = 0
        join ProcessLog_Step s on s.ProcessLog_ID = e.ProcessLog_ID and s.Step_Num = e.Step_Num and s.Attempt = 1 and s.Is_End = 0
        where e.Is_End = 1 and not exists (
            select 1 from ProcessLog_Step n where n.ProcessLog_ID = e.ProcessLog_ID and n.Step_Num = e.Step_Num and n.Attempt > e.Attempt
        )
    ) ended
    where Parts = 0 or (Is_Done = 0 and Failed_Parts = 0)
) x
join ProcessLog l on l.ProcessLog_ID = x.ProcessLog_ID
join Process p on p.Process_ID = l.Process_ID
;
CREATE VIEW Email_Audience as
select listed.Email_ID, r.Recipient_ID, r.Address, r.Name, max(listed.Field) as Field
from (
    select e.Email_ID, e.Recipient_ID, e.Field from Recipient_Email e where e.Recipient_ID is not null
    union all
    select e.Email_ID, m.Recipient_ID, e.Field from Recipient_Email e join Recipient_Group_Member m on m.Group_ID = e.Group_ID
) listed
join Recipient r on r.Recipient_ID = listed.Recipient_ID
where r.Is_Active = 1
group by listed.Email_ID, r.Recipient_ID, r.Address, r.Name;
COMMIT;
