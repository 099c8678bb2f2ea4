-- The health check asks whether a business error was ever logged.
create index IX_Error_Log_Number on Error_Log (Error_Number);
