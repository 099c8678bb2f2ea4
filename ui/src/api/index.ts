export type * from "./bindings";
export { forgetAll, refresh, usePulse } from "./cache";
export { call, type Input, type OperationName, type Output } from "./call";
export { useAction, useOperation, usePages } from "./hooks";
export { type PathRequest, pickPath } from "./window";
