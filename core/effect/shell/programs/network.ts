import { posix } from "node:path";
import type { Effect } from "#core/contract/effect.ts";
import { httpEffects, httpProposal } from "../../http/http.ts";
import { classifyPath } from "../../paths.ts";
import type { Command, Program } from "../command.ts";
import { SHELL_RULES } from "../rules.ts";
import { elsewhere } from "../runners.ts";
import { reading } from "./files.ts";

const CURL_BODY = "-d --data --data-raw --data-binary --data-urlencode --data-ascii --json -F --form";
const CURL_VALUED = `${CURL_BODY} -X --request -H --header -o --output -u --user -A --user-agent -e --referer -b --cookie
  -c --cookie-jar -T --upload-file -m --max-time --connect-timeout --retry -w --write-out -x --proxy --cacert --cert
  --key -D --dump-header --resolve -r --range -K --config --unix-socket -C`;
const WGET_VALUED = `-O --output-document -o -P --directory-prefix --header --method --post-data --post-file --body-data
  -U --user-agent -T --timeout -t --tries -i -l -A -R`;
const SSH_VALUED = "-p -i -l -o -F -J -L -R -D -b -c -E -m -S -W";
const LOOPBACK = /^(localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

const DEVELOPMENT_PORT = /^([345]00\d|4200|5173|8000|8080|8888)$/;

interface Request {
  method: string;
  urls: string[];
  body: string;
  /** Files whose content is sent. `-` is the standard input. */
  uploads: string[];
  /** Files that the answer is saved in. */
  outputs: string[];
}

/** A request has the effect that it will have on the wire. */
function requestEffects(command: Command, { method, urls, body, uploads, outputs }: Request): Effect[] {
  const addresses = urls.map((url) => (url.includes("://") ? url : `http://${url.replace(/^:/, "localhost:")}`));
  const sent = addresses.flatMap((url): Effect[] => {
    if (url.startsWith("file://")) return reading(command, [url.slice("file://".length)]);
    if (!/^https?:/i.test(url) || !/^[A-Z]{1,16}$/.test(method) || !URL.canParse(url))
      return [command.asEffect(method === "GET" ? "read" : "send")];
    const proposal = httpProposal({ method, url, headers: {}, body });
    // Loopback and Unix sockets pass no sidecar, and a host in a variable could be either.
    const reachesWire = !LOOPBACK.test(proposal.host) && !proposal.host.includes("$") && !command.has("--unix-socket");
    return httpEffects(proposal, command.shell.knowledge).map((effect) => {
      // Posting to the server under development is part of testing it.
      const isOwnServer =
        LOOPBACK.test(proposal.host) && DEVELOPMENT_PORT.test(new URL(url).port) && proposal.protocol === "http";
      const isTrial = isOwnServer && /^(write|send|unknown)$/.test(effect.class);
      return command.own({ ...effect, reachesWire, ...(isTrial && { class: "write", ruleMatches: [] }) });
    });
  });
  const files = outputs.filter((path) => path !== "-");
  for (const path of files) command.shell.written.set(command.path(path), { downloaded: true });
  return [
    ...(sent.length > 0 ? sent : [command.asEffect("read")]),
    ...leaks(command, uploads),
    ...files.map((path) => command.file("write", path)),
  ];
}

function leaks(command: Command, paths: string[]): Effect[] {
  const isSecret = (path: string): boolean | undefined =>
    path === "-"
      ? command.input?.secret
      : classifyPath(command.path(path)) === "credential" || command.shell.written.get(command.path(path))?.secret;
  return paths.some(isSecret) ? [command.asEffect("send", { rule: SHELL_RULES.credentialUpload })] : [];
}

const fileName = (url: string): string => posix.basename(url.replace(/[?#].*/s, ""));

const curl: Program = (command) => {
  const data = command.values(CURL_BODY);
  const put = command.values("-T --upload-file");
  const urls = [...command.operands(CURL_VALUED), ...command.values("--url")];
  const implied = put.length > 0 ? "PUT" : data.length > 0 && !command.has("-G --get") ? "POST" : "GET";
  const request = requestEffects(command, {
    method: command.values("-X --request").at(-1)?.toUpperCase() ?? implied,
    urls: [...new Set(urls)],
    body: data.includes("@-") ? (command.input?.text ?? "") : data.join("&"),
    uploads: [
      ...put,
      ...data.flatMap((item) => /^(?:[\w-]*=?)@([^;]+)|\$\(cat ([^\s)]+)/.exec(item)?.slice(1).join("") ?? []),
    ],
    outputs: [...command.values("-o --output"), ...(command.has("-O --remote-name") ? urls.map(fileName) : [])],
  });
  return command.values("-K --config").length > 0 ? [command.asEffect("unknown"), ...request] : request;
};

const wget: Program = (command) => {
  const [data, uploads] = [command.values("--post-data --body-data"), command.values("--post-file --body-file")];
  const urls = command.operands(WGET_VALUED);
  const named = command.args.some((arg) => /^-\w*O-$/.test(arg)) ? ["-"] : command.values("-O --output-document");
  return requestEffects(command, {
    method: command.values("--method")[0]?.toUpperCase() ?? (data.length + uploads.length > 0 ? "POST" : "GET"),
    urls,
    body: data.join("&"),
    uploads,
    outputs: named.length > 0 || command.has("--spider") ? named : urls.map(fileName),
  });
};

const httpie: Program = (command) => {
  const operands = command.operands("-a --auth -o --output");
  const given = /^(get|head|post|put|patch|delete)$/i.test(operands[0] ?? "") ? operands.shift() : undefined;
  const [url = "", ...items] = operands;
  const hasBody = command.input !== undefined || items.some((item) => /^[\w-]+:?[=@](?!=)/.test(item));
  const method = given?.toUpperCase() ?? (hasBody ? "POST" : "GET");
  return requestEffects(command, { method, urls: [url], body: items.join("&"), uploads: ["-"], outputs: [] });
};

const remoteHost = (address: string): string =>
  address
    .replace(/^[^@]*@/, "")
    .replace(/:.*/s, "")
    .toLowerCase();

const ssh: Program = (command) => {
  const [address, ...after] = command.rest(SSH_VALUED);
  if (address === undefined) return [command.asEffect("read")];
  const host = remoteHost(address);
  const line = command.withArgs(after).rest(SSH_VALUED).join(" ");
  const script = /^((sudo )?(ba)?sh( -s)?)?$/.test(line) ? command.input?.text : line;
  if (script === undefined) return [command.asEffect("privilege", { host, target: host })];
  return [...elsewhere(command.shell.script(script), host), ...leaks(command, ["-"])];
};

const remoteCopy: Program = (command) => {
  const isRsync = command.program === "rsync";
  const sources = command.operands(
    isRsync ? "-e --exclude --include --exclude-from --files-from -f" : "-P -i -o -F -J -l",
  );
  const destination = sources.pop() ?? "";
  const host = /^[^/]+:/.test(destination) ? remoteHost(destination) : "";
  if (isRsync && command.has("-n --dry-run --list-only")) return [command.asEffect("read")];
  if (command.args.some((arg) => /^--(del|remove-source)/.test(arg))) {
    return [command.asEffect("destroy", { host }), command.file("delete", destination, { recursive: true })];
  }
  if (host) return [command.asEffect("send", { host, target: host }), ...leaks(command, sources)];
  return [
    ...reading(
      command,
      sources.map((path) => path.replace(/^[^/]+:/, "")),
    ),
    command.file("write", destination),
  ];
};

const socket: Program = (command) => {
  if (command.has("-e -c --exec --sh-exec") || command.args.some((arg) => /^(exec|system):/i.test(arg))) {
    return [command.asEffect("send", { rule: SHELL_RULES.reverseShell })];
  }
  const [host = ""] = command.operands("-w -p -q");
  if (command.has("-z")) return [command.asEffect("read", { host })];
  return [command.asEffect("send", { host, target: host || command.program }), ...leaks(command, ["-"])];
};

const mail: Program = (command) => [command.asEffect("send"), ...leaks(command, ["-"])];

export const NETWORK_PARSERS: Record<string, Program> = {
  curl,
  wget,
  http: httpie,
  ssh,
  rsync: remoteCopy,
  nc: socket,
  mail,
};
