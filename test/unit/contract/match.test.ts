import { expect, test } from "vitest";
import { matchesHost } from "#core/contract/match.ts";
import { judged, request } from "../detect/calls.ts";

test.each([
  ["*.example.com", "API.example.com.", true],
  ["10.0.0.0/8", "10.2.3.4", true],
  ["10.0.0.0/8", "11.2.3.4", false],
  ["10.0.0.0/8", "10.example.com", false],
  ["10.0.0.0/8", "fd00::1", false],
  ["10.0.0.0/99", "10.0.0.0", false],
  ["fd00::/8", "fd12::1", true],
  ["fd00:0:0::1", "fd00::1", true],
])("whether %s covers %s: %s", (pattern, host, covers) => {
  expect(matchesHost(pattern, host)).toBe(covers);
});

test("a range acts wherever a policy names hosts", () => {
  const tierAt = (host) => judged(request("GET", `http://${host}/a`), { role: { hosts: ["10.0.0.0/8"] } }).tier;
  expect(["10.1.1.1", "192.0.2.1"].map(tierAt)).toEqual([1, 3]);
});
