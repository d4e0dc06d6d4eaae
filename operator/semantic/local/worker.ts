/** The thread that runs the built-in model. It says when it is ready, and then answers each call with an opinion. */
import { readFile } from "node:fs/promises";
import { parentPort, workerData } from "node:worker_threads";
import { loadEncoder } from "./encoder.ts";
import { featuresOf } from "./features.ts";
import { opinionOn } from "./head.ts";
import head from "./weights.json" with { type: "json" };

const encoder = await loadEncoder(workerData, await readFile(new URL("semantic/runtime.wasm", import.meta.url)));
parentPort?.on("message", async (call: string) => {
  parentPort?.postMessage(opinionOn(await featuresOf(call, encoder), head));
});
parentPort?.postMessage("ready");
