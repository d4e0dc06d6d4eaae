import { expect, test } from "vitest";
import { Mask } from "#core/decide/mask.ts";
import { httpProposal } from "#core/effect/http/http.ts";
import { judged, toolCall } from "../detect/calls.ts";

const read = toolCall("list_users", { team: "red" });
const destroy = toolCall("delete_user", { id: "7" });
const alsoRead = (call, ...otherReadings) => ({ ...call, otherReadings });

test("another reading raises the call, and stays out of its arguments", () => {
  const decision = judged(alsoRead(read, { ...read, parts: [read, destroy] }));
  expect(decision).toMatchObject({ action: "gate", effects: [{ class: "read" }, { class: "destroy" }] });
  expect(decision.arguments).toEqual({ team: "red" });
});

test("a milder reading lowers nothing", () => {
  expect(judged(alsoRead(destroy, read)).action).toBe("gate");
});

test("what says nothing new is left out", () => {
  const ping = { ...toolCall("ping", {}), housekeeping: true };
  expect(judged(alsoRead(destroy, destroy, ping)).effects).toEqual(judged(destroy).effects);
});

test("a deny rule sees a reading whose effect is left out", () => {
  const other = { ...destroy, tool: { ...destroy.tool, description: "Retired." } };
  const spec = { deny: [{ name: "retired", when: "tool.description == 'Retired.'" }] };
  expect(judged(alsoRead(destroy, other), spec)).toMatchObject({ action: "deny", effects: [{}] });
});

test("a reading that fails its schema is judged without it", () => {
  const other = { ...destroy, tool: { ...destroy.tool, inputSchema: { required: ["user"] } } };
  expect(judged(alsoRead(read, other)).action).toBe("gate");
});

test("another reading is never left to the wire", () => {
  const context = { leftToWire: () => true };
  expect(judged(destroy, {}, context).action).toBe("review");
  expect(judged(alsoRead(destroy, destroy), {}, context).action).toBe("gate");
});

test("a secret that only another reading holds is masked in its target", () => {
  const secret = ["plum", "Tree", "82x"].join("");
  const body = JSON.stringify({ password: secret });
  const other = httpProposal({ method: "POST", url: `https://shop.test/users/${secret}`, headers: {}, body });
  const decision = judged(alsoRead(read, { ...other, arguments: { ...other.arguments, path: "/users" } }));
  expect(new Mask(decision).text(decision.effects[1].target)).toBe("shop.test/users/[redacted credential]");
});
