import { expect, test } from "vitest";
import { HistoryScreen } from "#sidecar/protocols/model/history.ts";
import { githubToken, policiesOf } from "../../detect/calls.ts";

test("a text that was sent before is not read again, and one that differs from it anywhere is", () => {
  const [screen, { ruleset }] = [new HistoryScreen(), policiesOf()];
  const send = (content) => {
    const screening = screen.screen({ messages: [{ content }] }, [], ruleset, true);
    screen.sent(screening);
    return screening;
  };
  const clean = " ".repeat(400);
  for (let at = 0; at + githubToken.length <= clean.length; at += 20) {
    send(clean);
    expect(send(clean).fresh).toEqual([]);
    expect(send(clean.slice(0, at) + githubToken + clean.slice(at + githubToken.length)).removed).toHaveLength(1);
  }
});
