import type { MessagePort } from "node:worker_threads";
import type { PolicySource } from "#core/contract/link.ts";
import type { Packed } from "./crossing.ts";

/** What the main thread asks of the worker. It asks for one thing at a time. */
export interface Order {
  job: string;
  input: Packed;
  /** Where the input's parked parts come from. A source that the previous order had too comes without its input. */
  sources: { id: number; job: string; input?: Packed }[];
  /** The long texts of all those inputs. */
  texts: MessagePort;
  /** Set where the answer is to be an outline: the id under which the worker keeps the whole value. */
  keepAs?: number;
  /** Compiled policies hold functions, so the worker compiles its own. */
  policies?: { sources: PolicySource[]; at: Date };
}

export type Answer = { output: Packed; texts?: MessagePort } | { error: string; isInvalidInput: boolean };
