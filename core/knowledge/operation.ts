/** What a parser makes of a command, a request or a function call. Packs say what it does. */
export interface Operation {
  kind: "program" | "route" | "action" | "function";
  /** The program, the host, the AWS action, or the function. */
  system: string;
  /** Verbs and their objects, in order: a command's operands, or a request's method, RPC method and path. */
  words: string[];
  /** A command's options or a query's fields, each as `name` and, with a value, as `name=value` too. */
  flags: string[];
}
