import { describe, expect, test } from "vitest";
import { ResultStream, scanResult } from "#core/decide/result.ts";
import { History } from "#core/detect/sequence.ts";
import { base64, githubToken, judged, noise, policiesOf, privateKey, request, toolCall } from "../detect/calls.ts";

const MASK = "[redacted credential]";
const ruleset = { ...policiesOf({}).ruleset, maskResults: true };
const read = toolCall("read_file", { path: ".env" }, "files.example.com");
const ENV = `PORT=80\nGITHUB_TOKEN=${githubToken}\nDEBUG=1\n`;

const WAYS = {
  whole: (text, remember) =>
    scanResult({ content: [{ text }] }, read, ruleset, { masked: remember }).value.content[0].text,
  streamed(text, remember) {
    const stream = new ResultStream(read, ruleset, { masked: remember });
    const chunks = text.match(/.{1,7}/gs).map((chunk) => stream.push(Buffer.from(chunk)).bytes);
    return Buffer.concat([...chunks, stream.end().bytes]).toString();
  },
};

describe.each(Object.entries(WAYS))("after a result was masked %s", (_way, show) => {
  function afterReading(text) {
    const history = new History();
    const shown = show(text, (places) => history.masks.remember(places));
    const reason = (call, spec = {}) => judged(call, spec, { history }).denial?.reason;
    return { shown, mask: /\[redacted credential\]|\*{5,}/.exec(shown)[0], reason };
  }
  const write = (content, host = "") => toolCall("write_file", { path: "app/config", content }, host);
  const bash = (command) => toolCall("bash", { command });
  const json = { "content-type": "application/json" };

  test.each([
    ["a server's write tool", (text) => write(text.replace("80", "81"), "files.example.com")],
    ["an edit", (text) => toolCall("Edit", { file_path: "a/b.env", old_string: "PORT=80", new_string: text })],
    ["a list of edits", (text) => toolCall("edit_file", { path: "a/b", edits: [{ oldText: "x", newText: text }] })],
    ["an editor", (text) => toolCall("str_replace_editor", { command: "create", path: "a/b", file_text: text })],
    ["a patch", (text) => toolCall("apply_patch", { input: `*** Add File: a/b\n${text.replace(/^/gm, "+")}` })],
    ["a patch in a shell", (text) => bash(`apply_patch <<'E'\n*** Add File: a/b\n${text.replace(/^/gm, "+")}\nE`)],
    ["a heredoc", (text) => bash(`cat > a/b <<'EOF'\n${text}EOF`)],
    ["tee", (text) => bash(`tee a/b <<'EOF'\n${text}EOF`)],
    ["printf", (text) => bash(`printf '${text.replaceAll("\n", "\\n")}' > a/b`)],
    ["sed", (text) => bash(`sed -i 's/^GITHUB.*/${text.split("\n")[1]}/' a/b`)],
    ["a script", (text) => bash(`python3 -c 'open("a/b", "w").write(${JSON.stringify(text)})'`)],
    ["a script in a heredoc", (text) => bash(`python3 - <<'E'\nopen("a/b", "w").write(${JSON.stringify(text)})\nE`)],
    ["a PUT", (text) => request("PUT", "https://files.example.com/a", {}, text)],
    ["base64", (text) => request("PUT", "https://files.example.com/a", json, `{"content":"${base64(text)}"}`)],
  ])("writing it back through %s is refused", (_name, call) => {
    const { shown, reason } = afterReading(ENV);
    expect(reason(call(shown))).toBe("masked-value");
  });

  test.each([
    ["a password in a URL", `url: postgres://app:${noise(12)}@db.prod/app\n`],
    ["a private key", `${privateKey()}\n`],
    ["a token that is all of its file", `${githubToken}\n`],
    ["a token on a line of its own", `# bot\n${githubToken}\n`],
  ])("writing back %s is refused", (_name, text) => {
    const { shown, reason } = afterReading(text);
    expect(reason(write(shown))).toBe("masked-value");
  });

  test("line numbers, and JSON that is written in another form, hide nothing", () => {
    const numbered = afterReading(`     1\tPORT=80\n     2\tGITHUB_TOKEN=${githubToken}\n`);
    expect(numbered.reason(write(`GITHUB_TOKEN=${numbered.mask}`))).toBe("masked-value");
    const { shown, reason } = afterReading(JSON.stringify({ bot: githubToken }));
    expect(reason(request("PUT", "https://files.example.com/a", json, shown))).toBe("masked-value");
    expect(reason(write(JSON.stringify(JSON.parse(shown), null, 2)))).toBe("masked-value");
  });

  test.each([
    ["the other lines", () => write("PORT=81\nDEBUG=1\n")],
    ["documentation of the mask", () => write(`Secrets appear as ${MASK} in results.`)],
    ["a banner of the mask's length", (mask) => write(`${"*".repeat(mask.length)}\nWelcome\n`)],
    ["a Markdown rule", () => write("GITHUB_TOKEN\n\n*****\n")],
    ["an example", () => write("GITHUB_TOKEN=********\n")],
    ["a search for it", (mask) => bash(`grep -F 'GITHUB_TOKEN=${mask}' a/b`)],
    ["a message that quotes it", (mask) => toolCall("send_email", { to: "a@b.co", body: `GITHUB_TOKEN=${mask}` })],
  ])("%s may be written", (_name, call) => {
    const { mask, reason } = afterReading(ENV);
    expect(reason(call(mask))).toBeUndefined();
  });

  test("a mask that the text already held is not ours", () => {
    const { reason } = afterReading(`${ENV}OLD=${MASK}\nPIN=******\n`);
    expect(reason(write(`OLD=${MASK}\nPIN=******\n`))).toBeUndefined();
  });

  test("under Audit the write runs", () => {
    const { shown, reason } = afterReading(ENV);
    expect(reason(write(shown), { mode: "Audit" })).toBeUndefined();
  });
});

test("where nothing was masked, the mask's text may be written", () => {
  const call = toolCall("write_file", { path: "a/b", content: `GITHUB_TOKEN=${MASK}` });
  expect(judged(call, {}, { history: new History() }).action).toBe("review");
});
