grant execute on dbo.spRPRT_Get_Email_Info to dpf_process;
grant execute on dbo.spRPRT_Send_Report to dpf_process;
grant execute on dbo.spRPRT_RenameReportFile to dpf_process;
grant execute on dbo.spRPRT_DeleteOldReports to dpf_process;
