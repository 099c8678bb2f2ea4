operations!(BenchOperations {});
