-- Ends a run that someone has cancelled, or whose parent they have, and raises an error.
alter procedure dbo.spDPF_Stop_If_Cancelled
    @ProcessLog_ID int
as
begin
    set nocount on;
    declare @By nvarchar(300), @Asked int = @ProcessLog_ID, @Message nvarchar(max);
    while @By is null and @Asked is not null
    begin
        set @By = (select Cancelled_By from dbo.ProcessLog where ProcessLog_ID = @Asked);
        set @Asked = (select Parent_Log_ID from dbo.ProcessLog where ProcessLog_ID = @Asked);
    end
    if @By is null return 0;

    update dbo.ProcessLog set Cancelled_By = @By where ProcessLog_ID = @ProcessLog_ID and Cancelled_By is null;
    -- A step that another session is still running keeps the process held.
    if not exists (select 1 from dbo.fnDPF_Run_Steps(@ProcessLog_ID) where Is_End = 0)
        exec dbo.spDPF_Close_Run @ProcessLog_ID, 'F', null, null;
    set @Message = concat(N'Run ', @ProcessLog_ID, N' was cancelled by ', @By);
    exec dbo.spDPF_Fail @Message;
end
