import { LRUCache } from "lru-cache";
import { bindingHeaders } from "#core/contract/headers.ts";
import { isJsonObject, type Json, type JsonObject } from "#core/contract/json.ts";
import type { ToolDefinition } from "#core/contract/proposal.ts";
import { holdsPlaceholder } from "#core/effect/http/placeholders.ts";

const MAX_CATALOG_BYTES = 16 * 2 ** 20;
const MAX_SERVERS = 1000;
const MAX_PAGES = 50;
/** How long a definition serves calls that need no approval. A gated call always has it fetched anew. */
const FRESH_MS = 300_000;

/** Fetches one page of a server's `tools/list` and has it learned, or gives nothing if the server will not. */
export type ListTools = (cursor: Json | undefined) => Promise<JsonObject | undefined>;

export interface ListedTool extends ToolDefinition {
  name: string;
  server: URL;
  /** The headers that a digest binds, as they were when the server last listed its tools. */
  headers: Record<string, string>;
}

/** The definitions of the tools that servers have listed. */
export class ToolCatalog {
  /** With no definition, the server was asked and did not list the tool. */
  readonly #tools = new LRUCache<string, { definition?: ToolDefinition; learnedAt: number }>({
    maxSize: MAX_CATALOG_BYTES,
    sizeCalculation: (entry, key) => key.length + JSON.stringify(entry).length,
  });
  readonly #headers = new LRUCache<string, Record<string, string>>({ max: MAX_SERVERS });
  readonly #listings = new Map<string, Promise<void>>();

  learn(server: URL, result: JsonObject, headers: Record<string, string>): void {
    // A digest binds the credential that a placeholder names, even in this header.
    const { authorization = "" } = headers;
    this.#headers.set(server.href, {
      ...bindingHeaders(headers),
      ...(holdsPlaceholder(authorization) && { authorization }),
    });
    for (const tool of Array.isArray(result.tools) ? result.tools : []) {
      if (!isJsonObject(tool) || typeof tool.name !== "string") continue;
      const { description, inputSchema, annotations } = tool;
      const definition = {
        description: typeof description === "string" ? description : undefined,
        inputSchema: isJsonObject(inputSchema) ? inputSchema : undefined,
        annotations: isJsonObject(annotations) ? annotations : undefined,
      };
      this.#tools.set(toolKey(server, tool.name), { definition, learnedAt: Date.now() });
    }
  }

  /** The tools whose names end this one, as they would under a framework's prefix. */
  namedLike(offeredName: string): ListedTool[] {
    return [...this.#tools.entries()].flatMap(([key, { definition }]) => {
      const [server, name] = [key.slice(0, key.indexOf(" ")), key.slice(key.indexOf(" ") + 1)];
      if (!definition || !offeredName.endsWith(name)) return [];
      return { ...definition, name, server: new URL(server), headers: this.#headers.get(server) ?? {} };
    });
  }

  /** The server says that its tools have changed. What is known still serves if it then fails to list them. */
  outdate(server: URL): void {
    for (const [key, entry] of this.#tools.entries()) if (key.startsWith(toolKey(server, ""))) entry.learnedAt = 0;
  }

  /** Clients may cache the list, or call without it, so the sidecar asks for itself where it must. */
  async lookUp(server: URL, name: string, list: ListTools, refresh: boolean): Promise<ToolDefinition | undefined> {
    const key = toolKey(server, name);
    const known = this.#tools.get(key);
    if (known && !refresh && Date.now() - known.learnedAt < FRESH_MS) return known.definition;

    const listing = this.#listings.get(server.href) ?? this.#listAll(list);
    this.#listings.set(server.href, listing);
    await listing.finally(() => this.#listings.delete(server.href));
    const { definition } = this.#tools.get(key) ?? {};
    this.#tools.set(key, { definition, learnedAt: Date.now() });
    return definition;
  }

  async #listAll(list: ListTools): Promise<void> {
    let cursor: Json | undefined;
    for (let page = 0; page < MAX_PAGES; page++) {
      const result = await list(cursor);
      cursor = result?.nextCursor;
      if (!cursor) return;
    }
  }
}

const toolKey = (server: URL, name: string): string => `${server.href} ${name}`;
