/** AWS's access levels: Read and List, Write and Tagging, and Permissions management. */
export type AwsLevel = "read" | "write" | "privilege";

/** By service and then by action, in lower case. It holds only the actions whose names suggest another level. */
export type AwsLevels = Record<string, Record<string, AwsLevel>>;

const READ_NAME = /^(Batch|Admin|Transact)?(Get|List|Describe|Search|Query|Lookup|Scan|Head|Select|Filter)(?![a-z])/;

/** This is right for most actions, which keeps the table small, and it serves those that are newer than the table. */
export const levelByName = (action: string): AwsLevel =>
  READ_NAME.test(action) && !/(And|Or)(Create|Update|Delete|Put)/.test(action) ? "read" : "write";
