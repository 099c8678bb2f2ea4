operations!(ReportOperations {});
