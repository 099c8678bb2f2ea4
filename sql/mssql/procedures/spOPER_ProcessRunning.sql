-- 'Y' while a run holds the process, whoever started it; otherwise 'N'.
alter procedure dbo.spOPER_ProcessRunning
    @Process_ID int,
    @ProcessRun char(1) output
as
begin
    set nocount on;
    exec dbo.spDPF_Find_Run @Process_ID;
    set @ProcessRun = case
        when exists (select 1 from dbo.ProcessLog with (readcommitted) where Process_ID = @Process_ID and Holds_Process = 1) then 'Y'
        else 'N'
    end;
end
