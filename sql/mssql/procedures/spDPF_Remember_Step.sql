-- spERROR_LOG's callers name no process, so it reads where their session last was.
alter procedure dbo.spDPF_Remember_Step
    @ProcessLog_ID int,
    @Step_Num int
as
begin
    declare @Run_Key nvarchar(128) = concat(N'dpf_last_run_', db_id()), @Step_Key nvarchar(128) = concat(N'dpf_last_step_', db_id());
    declare @Step int = coalesce(@Step_Num, 0);
    exec sp_set_session_context @Run_Key, @ProcessLog_ID;
    exec sp_set_session_context @Step_Key, @Step;
end
