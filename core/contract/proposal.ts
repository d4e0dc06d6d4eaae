import type { EffectClass, Protocol } from "#crds/scalars.ts";
import type { GitDetail } from "./effect.ts";
import type { JsonObject, TextField } from "./json.ts";

/** What a server says about a tool. None of it is trusted unless policy trusts the server. */
export interface ToolDefinition {
  description?: string;
  inputSchema?: JsonObject;
  annotations?: JsonObject;
}

export interface Tool extends ToolDefinition {
  /** The host that serves it, or `pod` for a tool that a model proposed and the agent runs itself. */
  server: string;
  name: string;
}

/** A call that an agent wants to make, in the same shape whatever protocol carried it. */
export interface Proposal {
  protocol: Protocol;
  tool: Tool;
  /** The URL that the call goes to, or `pod`. */
  destination: string;
  /** The destination's host name, in lower case and with no port. Empty inside the pod. */
  host: string;
  /** Absent only when a tool is judged by its definition alone. */
  arguments?: JsonObject;
  /** The request's headers, with names in lower case. The digest binds all but the volatile ones. */
  headers: Record<string, string>;
  /** The names of the policy's credentials that the sidecar will put in, sorted. Absent if there are none. */
  credentials?: string[];
  /** Content that travels with the call, and that the arguments bind by hash: an upload, or the files of a push. */
  attachments?: TextField[];
  /** True for a message that only keeps a protocol going, such as MCP's `initialize`. It is scanned, and is a read. */
  housekeeping?: boolean;
  /** What the adapter knows that the tool does. A policy's declaration comes first. */
  knownClass?: EffectClass;
  /** The calls of a batch, which runs whole or not at all. */
  parts?: Proposal[];
  /**
   * Other things that the same bytes may do, where it is not certain who reads them. They add effects and findings,
   * and never lower a tier. The digest binds this proposal alone, so it must hold all that they are read from.
   */
  otherReadings?: Proposal[];
  /** What the wire showed of a git push. */
  git?: GitDetail;
  /** The conversation. Calls that share it form a sequence. */
  session?: string;
  /** What the user asked for, as the application reports it. */
  goal?: string;
}
