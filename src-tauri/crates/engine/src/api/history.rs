operations!(HistoryOperations {});
