import { pipeline } from "node:stream/promises";
import { errorMessage, InvalidInput } from "#core/contract/errors.ts";
import type { Proposal } from "#core/contract/proposal.ts";
import type { Log } from "#runtime/log.ts";
import type { Exchange, ExchangeHandler } from "../capture/exchange.ts";
import { hostName } from "../capture/target.ts";
import type { Adapter, Stages } from "./adapter.ts";
import { MAX_HELD_BYTES, RequestBody, unread } from "./body.ts";

/** Gives each request to the first adapter that claims it, and otherwise to the one for plain HTTP. */
export function router(adapters: Adapter[], plainHttp: Adapter, stages: Stages, log: Log): ExchangeHandler {
  const room = { bytes: MAX_HELD_BYTES };
  return async (exchange) => {
    const body = new RequestBody(exchange, room);
    let adapter = plainHttp;
    try {
      for (const candidate of adapters) {
        if (!(await candidate.claims(exchange, body))) continue;
        adapter = candidate;
        break;
      }
      await adapter.serve(exchange, body);
    } catch (error) {
      if (error instanceof InvalidInput) return await serveUnreadable(exchange, body, error, adapter, stages);
      if (!exchange.signal.aborted)
        log.error({ host: exchange.url.host, cause: errorMessage(error) }, "a request failed");
      throw error;
    } finally {
      body.release();
    }
  };
}

/** What cannot be read is refused, unless no policy enforces: an audit never breaks traffic. */
async function serveUnreadable(
  exchange: Exchange,
  body: RequestBody,
  error: InvalidInput,
  adapter: Adapter,
  stages: Stages,
) {
  const { method, url, signal } = exchange;
  const proposal: Proposal = {
    protocol: "http",
    tool: { server: hostName(url), name: method },
    destination: url.origin + url.pathname,
    host: hostName(url),
    headers: {},
  };
  const { permit, outcome } = await stages.gate.admit(proposal, { signal, ...unread(error) });
  if (!permit) return adapter.refuse(exchange, outcome, body);
  const sent = await stages.executor.forward(permit, { ...exchange, body: await body.content() });
  if (!sent.upstream) return adapter.refuse(exchange, sent.outcome, body);
  const { status, headers } = sent.upstream;
  permit.finish({ result: status < 400 ? "succeeded" : "failed", status, uninspected: "the whole request" });
  await pipeline(sent.upstream.body, exchange.respond(status, headers));
}
