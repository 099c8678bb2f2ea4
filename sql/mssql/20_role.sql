-- EXECUTE is all that a job needs: the procedures reach the tables through ownership chaining.
if not exists (select 1 from sys.database_principals where name = N'dpf_process') create role dpf_process
GO
grant execute on dbo.spOPER_Start_Process to dpf_process;
grant execute on dbo.spOPER_ProcessRunning to dpf_process;
grant execute on dbo.spOPER_Verify_Process_Status to dpf_process;
grant execute on dbo.spOPER_Set_Process_Status to dpf_process;
grant execute on dbo.spOPER_Set_Process_Lock to dpf_process;
grant execute on dbo.spOPER_Add_Process_Step to dpf_process;
grant execute on dbo.spOPER_Get_Email_Info to dpf_process;
grant execute on dbo.spOPER_Send_Email to dpf_process;
grant execute on dbo.spOPER_ProcessDataErrorLog to dpf_process;
grant execute on dbo.spERROR_LOG to dpf_process;
-- Generated driver procedures call these from their own database.
grant execute on dbo.spDPF_Verify_Driver to dpf_process;
grant execute on dbo.spDPF_Log_Step to dpf_process;
grant execute on dbo.spDPF_End_Nested_Step to dpf_process;
