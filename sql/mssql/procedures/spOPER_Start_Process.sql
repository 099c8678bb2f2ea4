-- Starts a run, or raises the reason why it may not start.
alter procedure dbo.spOPER_Start_Process
    @PROCESS_ID int,
    @ProcessLog_ID int = null output,
    -- For a nested run.
    @Parent_Log_ID int = null,
    @Parent_Step_Name nvarchar(300) = null
as
begin
    set nocount on;
    set implicit_transactions off;
    set ansi_padding, ansi_warnings, arithabort, concat_null_yields_null on;
    set numeric_roundabort off;
    declare @Name nvarchar(300), @Message nvarchar(max), @Version int, @Parameters nvarchar(max), @Run int, @Callers int = @@trancount;
    declare @Key nvarchar(128) = concat(N'dpf_run_', db_id(), N'_', @PROCESS_ID);
    set @ProcessLog_ID = null;
    exec dbo.spDPF_Find_Run @PROCESS_ID, @Name = @Name output;

    -- Until it wins, this session has no run, unless it is starting its own a second time.
    set @Run = cast(session_context(@Key) as int);
    if not exists (select 1 from dbo.ProcessLog with (readcommitted) where ProcessLog_ID = @Run and Status = 'R')
        exec sp_set_session_context @Key, 0;

    if @Callers > 0
        exec dbo.spDPF_Fail N'A run cannot start inside a transaction, because a rollback would erase it. Commit first';
    if @Parent_Log_ID is not null and (@Parent_Step_Name is null
            or not exists (select 1 from dbo.ProcessLog where ProcessLog_ID = @Parent_Log_ID and Status = 'R'))
        exec dbo.spDPF_Fail N'@Parent_Log_ID must be a running run, and needs @Parent_Step_Name';
    exec dbo.spDPF_Refuse_If_Barred @PROCESS_ID;

    set xact_abort on;
    begin try
        begin transaction;
        select @Version = p.Version, @Parameters = nullif(json_query(v.Definition, '$.parameters'), N'{}')
        from dbo.Process p join dbo.Process_Version v on v.Process_ID = p.Process_ID and v.Version = p.Version
        where p.Process_ID = @PROCESS_ID;

        -- UX_ProcessLog_Running decides who wins.
        insert into dbo.ProcessLog (Process_ID, Process_Version, Status, Outcome, Holds_Process, Started_At, Origin, Started_By,
                                    Machine, Parent_Log_ID, Parent_Step_Name, Parameters, Overrides)
        values (@PROCESS_ID, @Version, 'R', 'running', 1, sysutcdatetime(), 'tsql', coalesce(suser_sname(), original_login()),
                coalesce(host_name(), N''), @Parent_Log_ID, @Parent_Step_Name, @Parameters,
                case when @Parameters is not null then N'{}' end);
        set @Run = scope_identity();

        insert into dbo.ProcessLog_Skip (ProcessLog_ID, Step_Num, Reason)
        select @Run, s.Step_Num, case when s.Is_Enabled = 0 then 'disabled' else 'environment' end
        from dbo.ProcessStep s cross join dbo.Catalog_Info i
        where s.Process_ID = @PROCESS_ID
          and (s.Is_Enabled = 0 or charindex(concat(',', i.Environment, ','), concat(',', s.Environments, ',')) = 0);
        commit;
    end try
    begin catch
        declare @Error int = error_number();
        if @@trancount > 0 rollback;
        if @Error not in (2601, 2627) throw;
        exec dbo.spDPF_Refuse_If_Held @PROCESS_ID;
        set @Message = concat(N'`', @Name, N'` is already running');
        exec dbo.spDPF_Fail @Message;
    end catch

    set @ProcessLog_ID = @Run;
    exec sp_set_session_context @Key, @Run;
    exec dbo.spDPF_Remember_Step @Run, null;
end
