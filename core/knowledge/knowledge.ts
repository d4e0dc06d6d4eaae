import type { Endpoint, ToolDeclaration } from "#crds/policy.ts";
import { Packs } from "./packs.ts";

/** What is known of programs, servers and tools: the built-in packs, and what policy adds. */
export interface Knowledge {
  packs: Packs;
  endpoints: Endpoint[];
  trustedServers: string[];
  tools: ToolDeclaration[];
}

export const BUILT_IN_KNOWLEDGE: Knowledge = { packs: new Packs(), endpoints: [], trustedServers: [], tools: [] };
