operations!(MailOperations {});
