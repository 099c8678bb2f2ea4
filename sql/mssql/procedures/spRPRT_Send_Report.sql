-- Asks for the report to be built and sent. With @Rebuild = 'N' its newest files are sent again as they are.
alter procedure dbo.spRPRT_Send_Report
    @Report_CD nvarchar(4000),
    @Rebuild varchar(40) = 'Y',
    @Additional_Subject nvarchar(max) = null,
    @Additional_Message nvarchar(max) = null,
    @Report_Log_ID int = null output
as
begin
    set nocount on;
    exec dbo.spDPF_Check_Code '@Rebuild', @Rebuild output, 'Y, N';
    declare @Task varchar(40) = case @Rebuild when 'Y' then 'run' else 'send' end;
    exec dbo.spDPF_Request_Report @Report_CD, @Task, @Report_Log_ID output, null, @Additional_Subject, @Additional_Message;
end
