-- Checks @PROCESS_ID and finds the run that a call is about: the one it names, else the one that this session
-- started, else the latest. A session whose start was refused has none, so it cannot touch the run that won.
alter procedure dbo.spDPF_Find_Run
    @PROCESS_ID int,
    @ProcessLog_ID int = null output,
    @Name nvarchar(300) = null output,
    @Run_Status char(1) = null output,
    @Has_Runner bit = null output,
    -- Why the run cannot be written to; NULL while it is running.
    @Obstacle nvarchar(max) = null output
as
begin
    set nocount on;
    declare @Message nvarchar(max), @Outcome varchar(40), @Is_Named bit = case when @ProcessLog_ID is null then 0 else 1 end;
    declare @Key nvarchar(128) = concat(N'dpf_run_', db_id(), N'_', @PROCESS_ID);
    select @Name = null, @Run_Status = null, @Has_Runner = 0, @Obstacle = null;

    select @Name = Name from dbo.Process with (readcommitted) where Process_ID = @PROCESS_ID and Is_Deleted = 0;
    if @Name is null
    begin
        set @Message = concat(N'@PROCESS_ID: there is no process ', coalesce(cast(@PROCESS_ID as nvarchar(20)), N'NULL'));
        exec dbo.spDPF_Fail @Message;
    end

    if @ProcessLog_ID is null set @ProcessLog_ID = cast(session_context(@Key) as int);
    if @ProcessLog_ID is null
        select top (1) @ProcessLog_ID = ProcessLog_ID from dbo.ProcessLog with (readcommitted)
        where Process_ID = @PROCESS_ID and Origin <> 'sample' order by ProcessLog_ID desc;

    select @Run_Status = Status, @Outcome = Outcome, @Has_Runner = case when Runner_Lock is null then 0 else 1 end
    from dbo.ProcessLog with (readcommitted) where ProcessLog_ID = @ProcessLog_ID and Process_ID = @PROCESS_ID;

    if @Run_Status is null and @Is_Named = 1
    begin
        set @Message = concat(N'@ProcessLog_ID: ', @ProcessLog_ID, N' is not a run of `', @Name, N'`');
        exec dbo.spDPF_Fail @Message;
    end
    set @Obstacle = case
        when @ProcessLog_ID = 0 then concat(N'This session was refused a run of `', @Name, N'`. To act on another run, pass @ProcessLog_ID')
        when @Run_Status is null then concat(N'`', @Name, N'` is not running. Call spOPER_Start_Process first')
        when @Run_Status <> 'R' then concat(N'Run ', @ProcessLog_ID, N' of `', @Name, N'` has already ended as ', replace(@Outcome, '_', ' '))
    end;
    if @Run_Status is null set @ProcessLog_ID = null;
end
