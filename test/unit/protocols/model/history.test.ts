import { expect, test } from "vitest";
import { HistoryScreen } from "#sidecar/protocols/model/history.ts";
import { thread } from "../../../support/thread.ts";
import { githubToken, policiesOf } from "../../detect/calls.ts";

test("a text that was sent before is not read again, and one that differs from it anywhere is", async () => {
  const [screen, policies] = [new HistoryScreen(thread), policiesOf()];
  const send = async (content) => {
    const screening = await screen.screen({ messages: [{ content }] }, [], policies, true);
    screen.sent(screening);
    return screening;
  };
  const clean = " ".repeat(400);
  for (let at = 0; at + githubToken.length <= clean.length; at += 20) {
    await send(clean);
    expect((await send(clean)).fresh).toEqual([]);
    expect((await send(clean.slice(0, at) + githubToken + clean.slice(at + githubToken.length))).removed).toHaveLength(
      1,
    );
  }
});
