operations!(TsqlOperations {});
