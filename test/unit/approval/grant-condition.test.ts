import { describe, expect, test } from "vitest";
import { assertGrantCondition, whyUnmet } from "#core/decide/grant-condition.ts";
import { showCall } from "#core/decide/show.ts";
import { cardNumber } from "../../support/secrets.ts";
import { judged, request, toolCall } from "../detect/calls.ts";

const origin = { namespace: "agents", serviceAccount: "coder", workload: "Deployment/coder" };
const shown = (proposal) => showCall(judged(proposal), { key: "key", origin, traceId: "0".repeat(32) });
const refund = (args) => shown(toolCall("create_refund", { order: "7", ...args }, "pay.example.com"));
const post = (body, type = "application/json") =>
  shown(request("POST", "https://pay.example.com/refunds", { "content-type": type }, body));

const LONG = "lorem ipsum ".repeat(3000);
const MANY = Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [`field${index}`, "x"]));
const HIDDEN = "which is redacted or not shown whole";

describe("a condition holds", () => {
  test.each([
    { name: "at its bound", where: "args.amount <= 50", args: { amount: 50 } },
    { name: "for a fraction", where: "args.amount <= 50", args: { amount: 49.99 } },
    { name: "over a list", where: "args.items.all(one, one.price < 5)", args: { items: [{ price: 1 }, { price: 4 }] } },
    { name: "beside a redacted value", where: "args.amount <= 50", args: { amount: 5, note: `card ${cardNumber()}` } },
    { name: "beside a cut value", where: 'args["amount"] <= 50 && !has(args.bcc)', args: { amount: 5, note: LONG } },
    { name: "for the agent's own ellipsis", where: "size(args.note) < 10", args: { note: "well…" } },
  ])("$name", ({ where, args }) => expect(whyUnmet(where, refund(args))).toBeUndefined());

  test("over the body of an HTTP request", () => {
    expect(whyUnmet("args.body.amount <= 50", post('{"amount": 50}'))).toBeUndefined();
    expect(
      whyUnmet("int(args.body.amount) <= 50", post("amount=5&to=7", "application/x-www-form-urlencoded")),
    ).toBeUndefined();
  });
});

describe("a condition does not hold", () => {
  test.each([
    { name: "past its bound", where: "args.amount <= 50", args: { amount: 50.01 }, why: "it is false" },
    { name: "without its argument", where: "!(args.amount > 50)", args: {}, why: "it fails" },
    { name: "for another type", where: "args.amount <= 50", args: { amount: "5" }, why: "it fails" },
    { name: "where it is no truth value", where: "args.amount", args: { amount: 1 }, why: "it fails" },
    { name: "where it was stored unchecked", where: "args.amount <=", args: { amount: 1 }, why: "bad CEL" },
  ])("$name", ({ where, args, why }) => expect(whyUnmet(where, refund(args))).toContain(why));

  // Each is true of what is shown, and false of what was sent.
  const note = `card ${cardNumber()}`;
  test.each([
    { name: "a masked text", where: '!args.note.matches("[0-9]")', args: { note } },
    { name: "a masked text in a list", where: 'args.notes.all(one, !one.matches("[0-9]"))', args: { notes: [note] } },
    { name: "a masked text under a computed key", where: '!args["no" + "te"].matches("[0-9]")', args: { note } },
    { name: "a masked text as a map's key", where: '{args.note: 1}.all(key, !key.matches("[0-9]"))', args: { note } },
    { name: "a masked key", where: 'args.to.all(key, !key.matches("[0-9]"))', args: { to: { [note]: 1 } } },
    { name: "a cut text", where: "size(args.note) < 10000", args: { note: LONG } },
    { name: "a cut list", where: "!(9 in args.ids)", args: { ids: [...Array(9000).fill(1), 9] } },
    { name: "an argument that was left out", where: "!has(args.zz)", args: { ...MANY, zz: "x" } },
  ])("because of $name", ({ where, args }) => expect(whyUnmet(where, refund(args))).toContain(HIDDEN));

  test("because no argument at all is shown", () => {
    expect(whyUnmet("!has(args.bcc)", { ...refund({}), arguments: "{}", cut: ["arguments"] })).toContain(HIDDEN);
  });

  test("because the body is an upload", () => {
    const upload = post("\0binary", "application/octet-stream");
    expect(whyUnmet("!has(args.body)", upload)).toContain(HIDDEN);
    expect(whyUnmet("args.upload.bytes < 100", upload)).toBeUndefined();
  });
});

test.each([
  { where: "args.amount <=", message: "bad CEL expression" },
  { where: "arg.amount <= 50", message: "unknown name 'arg'" },
  { where: 'effect.class == "spend"', message: "reads only args" },
  { where: "args.ids.all(a, args.ids.all(b, a == b))", message: "a loop inside a loop" },
  { where: "args.amount <= 10", message: "must hold for this call, and it is false" },
  { where: "args.amonut <= 50", message: "must hold for this call, and it fails" },
  { where: `args.amount <= 50 || args.card == "${cardNumber()}"`, message: "which CB4A does not store" },
])("a grant is refused with: $message", ({ where, message }) => {
  expect(() => assertGrantCondition(where, refund({ amount: 20, ids: [1] }))).toThrow(message);
});
