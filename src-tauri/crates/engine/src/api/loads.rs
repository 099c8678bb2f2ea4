operations!(LoadOperations {});
