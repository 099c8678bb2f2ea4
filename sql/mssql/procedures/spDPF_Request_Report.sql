-- Leaves work for dpf serve, which does each report's requests once and in order. It is one insert,
-- so inside a caller's transaction it stands or falls with that.
alter procedure dbo.spDPF_Request_Report
    @Report_CD nvarchar(4000),
    @Task varchar(40),
    @Report_Log_ID int output,
    @Keep_For varchar(40) = null,
    @Additional_Subject nvarchar(max) = null,
    @Additional_Message nvarchar(max) = null
as
begin
    set nocount on;
    set implicit_transactions off;
    declare @Report_ID int;
    exec dbo.spDPF_Find_Report @Report_CD, @Report_ID output;
    insert into dbo.Report_Log
        (Report_ID, Task, Outcome, Origin, Started_By, Requested_At, Keep_For, Additional_Subject, Additional_Message)
    values
        (@Report_ID, @Task, 'pending', 'tsql', suser_sname(), sysutcdatetime(), @Keep_For, @Additional_Subject, @Additional_Message);
    set @Report_Log_ID = scope_identity();
end
