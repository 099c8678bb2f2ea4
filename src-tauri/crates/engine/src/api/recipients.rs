operations!(RecipientOperations {});
