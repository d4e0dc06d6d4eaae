import { pause } from "#runtime/backoff.ts";
import { sendJson, serve } from "../support/servers.ts";
import type { World } from "../support/world.ts";
import { megabytes, prose, report } from "./measure.ts";

const ROUNDS = 3;
const THINKING_MS = 3000;
const TURN_BYTES = 4000;

/** A curly quote makes V8 keep the whole text at two bytes a character, as real histories do. */
const modelRequest = (size: number) =>
  JSON.stringify({
    model: "m",
    messages: Array.from({ length: size / TURN_BYTES }, () => ({ role: "user", content: `’${prose(TURN_BYTES)}` })),
  });

/** The sidecar's peak memory while many large model requests wait for a slow provider. */
export async function largeBodies(world: World) {
  const provider = await serve(async (_request, response) => {
    await pause(THINKING_MS);
    sendJson(response, { choices: [] });
  });
  for (const [count, size] of [
    [4, 2],
    [16, 2],
    [64, 2],
    [64, 15],
  ]) {
    const agent = await world.agent(`bodies-${count}-${size}`);
    const request = {
      method: "POST",
      body: Buffer.from(modelRequest(size * 1e6)),
      headers: { "content-type": "application/json" },
    };
    let passed = 0;
    for (let round = 0; round < ROUNDS; round++) {
      const send = () => agent.fetch(`${provider.url}/v1/chat/completions`, request).then((reply) => reply.text());
      await Promise.allSettled(Array.from({ length: count }, send));
      passed += provider.requests.splice(0).length;
    }
    report(
      `sidecar memory, ${count} model requests of ${size} MB at once`,
      `${megabytes(agent.sidecar.child.pid, "VmHWM")} MB; ${passed} of ${count * ROUNDS} passed`,
    );
    await agent.sidecar.child.stop();
  }
}
