operations!(HealthOperations {});
