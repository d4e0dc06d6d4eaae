import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { REPORTS_HEADER } from "#core/contract/link.ts";
import { readReports } from "#operator/api/stream-reports.ts";
import { createAuthority, issueCertificate } from "#runtime/certificates.ts";
import { listen } from "#runtime/listen.ts";
import { OperatorClient } from "#sidecar/link/operator-client.ts";

const authority = await createAuthority("operator", 3_600_000);
const certificate = await issueCertificate(authority, ["127.0.0.1"], 3_600_000);
const report = { policies: [{ namespace: "agents", name: "coders", generation: 2 }] };

async function subscribe(handle, patienceMs = 5000) {
  const [server, folder, leaving] = [
    createServer(certificate, handle),
    mkdtempSync(join(tmpdir(), "cb4a-link-")),
    new AbortController(),
  ];
  onTestFinished(() => {
    server.close().closeAllConnections();
    rmSync(folder, { recursive: true });
  });
  writeFileSync(join(folder, "token"), "token");
  const url = `https://127.0.0.1:${await listen(server, 0, "127.0.0.1")}`;
  const subscription = await new OperatorClient(url, join(folder, "token"), authority.cert).subscribe(
    "run",
    patienceMs,
    leaving.signal,
  );
  subscription.messages.on("error", () => {});
  return subscription;
}

test("a sidecar confirms on its stream, with no further request", async () => {
  const [paths, reports] = [[], []];
  const { confirm } = await subscribe((request, response) => {
    paths.push(request.url);
    response.writeHead(200, { [REPORTS_HEADER]: "true" }).write("\n");
    readReports(
      request,
      (one) => reports.push(one),
      (cause) => reports.push(cause),
    );
  });
  await confirm(report);
  await confirm({ policies: "none" });
  await vi.waitFor(() => expect(reports).toEqual([report, expect.stringContaining("policies")]));
  expect(paths).toEqual(["/v1/snapshots?start=run"]);
});

test("it confirms with a request to an operator that does not read the stream", async () => {
  const posted = [];
  const { confirm } = await subscribe(async (request, response) => {
    if (request.method === "GET") return response.write("\n");
    posted.push([request.url, JSON.parse(await text(request))]);
    response.end("{}");
  });
  await confirm(report);
  expect(posted).toEqual([["/v1/standing", report]]);
});

test("it gives up on an operator that does not answer", async () => {
  await expect(subscribe(() => {}, 100)).rejects.toThrow("silent");
});
