-- 'S' or 'F' ends the run and queues its mail; 'R' starts one. The steps' log decides whether 'S' is a success,
-- and when it is not, the run ends as failed and this raises the reason.
alter procedure dbo.spOPER_Set_Process_Status
    @PROCESS_ID int,
    @STATUS varchar(40),
    @ProcessLog_ID int = null,
    -- Why it failed. Called from a CATCH block, the default is the error that was caught.
    @ERRORMESSAGE nvarchar(max) = null
as
begin
    set nocount on;
    set implicit_transactions off;
    declare @Error int = case when @ERRORMESSAGE is null then error_number() end, @Callers int = @@trancount;
    declare @Run_Status char(1), @Has_Runner bit, @Obstacle nvarchar(max), @Message nvarchar(max);
    declare @Run_Key nvarchar(128) = concat(N'dpf_run_', db_id(), N'_', @PROCESS_ID), @Last_Key nvarchar(128) = concat(N'dpf_last_run_', db_id());
    declare @Own_Run int = coalesce(@ProcessLog_ID, cast(session_context(@Run_Key) as int), cast(session_context(@Last_Key) as int), 0);
    set @ERRORMESSAGE = coalesce(@ERRORMESSAGE, error_message());
    exec dbo.spDPF_Check_Code '@STATUS', @STATUS output, 'R, S, F';
    if @STATUS = 'R'
    begin
        exec dbo.spOPER_Start_Process @PROCESS_ID;
        return 0;
    end

    exec dbo.spDPF_Find_Run @PROCESS_ID, @ProcessLog_ID output, null, @Run_Status output, @Has_Runner output, @Obstacle output;
    if @STATUS = 'F' and @Run_Status = 'F' return 0;
    -- A CATCH block also gets here when its session failed before it had a run. The one that is going is someone else's.
    if @STATUS = 'F' and error_number() is not null and @Own_Run <> coalesce(@ProcessLog_ID, -1)
    begin
        print N'No run was ended, because this session has not started one or logged a step of one.';
        return 0;
    end
    if @Obstacle is not null exec dbo.spDPF_Fail @Obstacle;
    if @Has_Runner = 1
    begin
        set @Message = concat(N'Run ', @ProcessLog_ID, N' belongs to a dpf runner, which ends it. To stop it, use `dpf cancel ', @ProcessLog_ID, N'`');
        exec dbo.spDPF_Fail @Message;
    end

    -- An end that was written inside the caller's transaction could be rolled back, and its alert with it.
    if @Callers > 0
    begin
        rollback;
        set @ERRORMESSAGE = concat(@ERRORMESSAGE + nchar(10), N'The caller left a transaction open, so that transaction was rolled back');
    end
    declare @Asked char(1) = case when @Callers > 0 then 'F' else @STATUS end;
    exec dbo.spDPF_Close_Run @ProcessLog_ID, @Asked, @ERRORMESSAGE, @Error;

    select @Message = concat(N'Run ', ProcessLog_ID, N' ended as ', Outcome, N' at step `' + Error_Step_Name + N'`', N': ', Error_Message)
    from dbo.ProcessLog where ProcessLog_ID = @ProcessLog_ID and Status = 'F';
    if @Message is not null and (@STATUS = 'S' or @Callers > 0) exec dbo.spDPF_Fail @Message;
end
