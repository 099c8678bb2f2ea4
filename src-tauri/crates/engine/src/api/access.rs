operations!(AccessOperations {});
