operations!(ImportOperations {});
