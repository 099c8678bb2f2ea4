operations!(PromotionOperations {});
