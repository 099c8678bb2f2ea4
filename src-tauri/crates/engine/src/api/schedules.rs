operations!(ScheduleOperations {});
