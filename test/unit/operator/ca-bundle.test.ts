import { rootCertificates } from "node:tls";
import { expect, test } from "vitest";
import { privateCertificates } from "#runtime/outbound.ts";
import { privateTls } from "../../support/servers.ts";

test("a whole trust store reaches a sidecar as its private certificates alone", async () => {
  const { ca } = await privateTls();
  const store = [...rootCertificates, ca, ca].join("\r\n");
  expect(store.length).toBeGreaterThan(128 * 1024);
  expect(privateCertificates(store).trim()).toBe(ca.trim());
});
