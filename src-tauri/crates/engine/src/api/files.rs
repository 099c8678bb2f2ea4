operations!(FileOperations {});
