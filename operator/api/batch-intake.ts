import { promisify } from "node:util";
import express, { type Request, type RequestHandler, type Response } from "express";
import * as z from "zod";
import { parseInput } from "#core/contract/errors.ts";
import { RecordBatch } from "#core/contract/record.ts";
import { Capacity } from "#runtime/capacity.ts";
import type { RecordWriter } from "../database/record-writer.ts";
import { HttpError } from "./http.ts";

export const MAX_BODY_BYTES = 2 * 2 ** 20;
/** Enough for the writer to have its next group ready. A sidecar waits 8 s for its answer, and then sends again. */
const LIMITS = { size: 2 * MAX_BODY_BYTES, maxWaiting: 1000, maxWaitMs: 3000 };
/** So that a node which vanishes in the middle of a batch does not keep its room. */
const UPLOAD_MS = 5000;
/** A batch this small may hold only a hello or a goodbye, which needs no PostgreSQL. */
const SMALL_BYTES = 16 * 1024;

/** Takes and refuses the same as `RecordBatch`, in a fraction of the time. */
const CompiledBatch = z.compile(RecordBatch);

/** A body that is chunked or compressed may be as large as any. */
const bodyBytes = ({ headers }: Request): number =>
  Math.min(MAX_BODY_BYTES, headers["content-encoding"] ? Infinity : Number(headers["content-length"] ?? Infinity));

/**
 * Reads a batch only once there is room to store it. So an operator that is offered too much spends neither time nor
 * memory on what it refuses, which waits in its sidecar.
 */
export function batchIntake(
  writer: Pick<RecordWriter, "checkRoom">,
  store: (batch: RecordBatch, response: Response) => Promise<void>,
): RequestHandler {
  const room = new Capacity(LIMITS, () => new HttpError(503, "operator-failed", "too many records wait to be stored"));
  const readJson = promisify(express.json({ limit: MAX_BODY_BYTES }));
  return (request, response) =>
    room.use(bodyBytes(request), async () => {
      if (request.destroyed) return;
      if (bodyBytes(request) > SMALL_BYTES) writer.checkRoom();
      const deadline = setTimeout(() => request.complete || request.destroy(), UPLOAD_MS);
      await readJson(request, response).finally(() => clearTimeout(deadline));
      const batch = parseInput(CompiledBatch, request.body);
      // The batch is a copy, and the garbage collector would move both about for as long as it waits.
      request.body = undefined;
      await store(batch, response);
    });
}
