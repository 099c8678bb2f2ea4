operations!(AuditOperations {});
