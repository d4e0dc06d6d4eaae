import type { Proposal } from "#core/contract/proposal.ts";
import { request, toolCall } from "../unit/detect/calls.ts";

// Large bodies as agents really send and get them. All of it is made up, and no command or address is ever used.

let state = 1;
function below(limit: number) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}
const oneOf = (words: string) => {
  const list = words.split(/\s+/);
  return () => list[below(list.length)];
};
const times = (count: number, make, between = "") => Array.from({ length: count }, make).join(between);
const digits = (count: number) => times(count, () => below(10));
const hex = (count: number) => times(count, () => below(16).toString(16));

const first = oneOf("Ann Bob Carla Dmitri Elif Farid Grace Hiro Ines Jonas Kavya Liam Maria Noor Omar Priya Sofia Wei");
const last = oneOf("Smith Garcia Chen Okafor Novak Tanaka Silva Haddad Larsen Patel Rossi Kowalski Nguyen Dubois Kim");
const domain = oneOf("mail.example corp.example post.example uni.example shop.example");
const city = oneOf("Portland Leeds Hamburg Lyon Austin Toronto Pune Osaka Denver Bristol");
const word = oneOf(`the export is slow when a report has more than rows so we added an index please check that it works
  for your team and tell us by Friday customer order account invoice shipped late user renewal request`);
const name = oneOf("user order item cache value index result config token buffer handler request count node options");
const foreign = oneOf(`Größe für Änderung déjà être français 报告 导出 很慢 我们 添加了 索引。 отчёт экспорт медленно
  пожалуйста レポート 確認して ください。 تقرير بطيء “quoted” it’s 2024 👍`);
const area = oneOf("212 415 312 617 206 303 512 416 604 702");

const sentence = (words: number) => times(words, word, " ");
const time = () => new Date(1.7e12 + below(3e10)).toISOString();
const uuid = () => [8, 4, 4, 4, 12].map(hex).join("-");
const phone = () =>
  [
    () => `+1 ${area()} ${200 + below(800)} ${digits(4)}`,
    () => `(${area()}) ${200 + below(800)}-${digits(4)}`,
    () => `+44 20 7${digits(3)} ${digits(4)}`,
    () => `+49 30 ${2 + below(8)}${digits(7)}`,
    () => `+33 6 ${times(4, () => 10 + below(80), " ")}`,
  ][below(5)]();

function card() {
  const start = `4${digits(14)}`;
  const sum = [...start].reduce((all, digit, at) => all + Number(at % 2 ? digit : "0246813579"[digit]), 0);
  return `${start}${(10 - (sum % 10)) % 10}`.replace(/\d{4}(?!$)/g, "$& ");
}

function iban() {
  const account = digits(18);
  return `DE${String(98n - (BigInt(`${account}131400`) % 97n)).padStart(2, "0")}${account}`;
}

function contact(index: number) {
  const [given, family] = [first(), last()];
  return {
    id: index + 1,
    name: `${given} ${family}`,
    email: `${given}.${family}${below(1000)}@${domain()}`.toLowerCase(),
    phone: phone(),
    address: `${1 + below(9000)} ${last()} Street`,
    city: city(),
    zip: digits(5),
    card: index % 10 === 0 ? card() : null,
    iban: index % 10 === 5 ? iban() : null,
  };
}

const cells = (index: number) => Object.values(contact(index));
const logLine = () =>
  `${time()} INFO [${name()}-${below(16)}] 10.${below(256)}.${below(256)}.${below(256)} "GET /api/v1/${name()}s/${digits(7)}?page=${below(40)}" 200 ${below(90_000)} request_id=${uuid()} took=${below(900)}ms`;
const source = () => {
  const [one, other] = [name(), name()];
  return `/** ${sentence(9)}. */\nexport async function load${last()}${below(1000)}(${one}: string, ${other} = ${below(5000)}) {\n  const ${one}Key = \`${name()}:\${${one}}\`;\n  if (!${other}.has(${one}Key)) throw new Error("${sentence(4)}\\n");\n  return await this.${name()}Repository.findOne({ where: { ${name()}: ${one}Key }, limit: ${below(100)} });\n}\n`;
};
const minified = () =>
  `function ${name()[0]}${below(999)}(e,t){var n=e.${name()}||{},r=t&&t.${name()}Of${last()};return n.${name()}=r?"${word()}\\n":0x${hex(6)},e.length>${digits(3)}?n[r]%${below(64)}:void 0}`;
const nested = (depth: number) =>
  depth === 0 ? sentence(3) : { kind: name(), level: depth, [name()]: nested(depth - 1) };

/** Pieces, joined, until they come to `size` bytes. */
function fill(size: number, piece: (index: number) => string, between = "\n") {
  const pieces = [];
  for (let bytes = 0; bytes < size; bytes += Buffer.byteLength(pieces.at(-1)) + between.length)
    pieces.push(piece(pieces.length));
  return pieces.join(between);
}

const post = (type: string) => (text: string) =>
  request("POST", "https://crm.example/v1/import", { "content-type": type }, text);
const json = post("application/json");
const writeFile = (path: string) => (content: string) => toolCall("write_file", { path, content });
const createPage = (body: string) => toolCall("create_page", { title: "Report", body }, "wiki.example");

const SHAPES: Record<string, [make: (size: number) => string, send: (text: string) => Proposal]> = {
  "JSON rows of contacts": [(size) => `[${fill(size, (index) => JSON.stringify(contact(index)), ",")}]`, json],
  "CSV of contacts": [
    (size) => `${Object.keys(contact(0))}\n${fill(size, (index) => cells(index).join())}`,
    post("text/csv"),
  ],
  "a form of contacts": [
    (size) =>
      fill(
        size,
        (index) =>
          String(
            new URLSearchParams(
              Object.entries(contact(index)).map(([key, value]) => [`rows[${index}][${key}]`, value]),
            ),
          ),
        "&",
      ),
    post("application/x-www-form-urlencoded"),
  ],
  "an SQL INSERT of contacts": [
    (size) =>
      `INSERT INTO contacts (${Object.keys(contact(0))}) VALUES\n${fill(size, (index) => `(${cells(index).map((cell) => (typeof cell === "string" ? `'${cell}'` : String(cell)))})`, ",\n")};`,
    (sql) => toolCall("execute_sql", { sql }, "db.example"),
  ],
  "digits and phone-like numbers": [
    (size) =>
      fill(
        size,
        () => `${digits(16)} +${1 + below(9)}${digits(10)} ${digits(3)}-${digits(3)}-${digits(4)} ${digits(9)}`,
      ),
    post("text/plain"),
  ],
  logs: [(size) => fill(size, logLine), post("text/plain")],
  "source code": [(size) => fill(size, source), writeFile("src/store.ts")],
  "minified JavaScript": [(size) => fill(size, minified, ""), writeFile("public/app.min.js")],
  "a shell heredoc": [
    (size) => `cat > src/store.ts <<'END'\n${fill(size, source)}\nEND`,
    (command) => toolCall("bash", { command }),
  ],
  base64: [
    (size) => Buffer.from(Uint8Array.from({ length: size * 0.75 }, () => below(256))).toString("base64"),
    (content) => toolCall("upload_file", { name: "photo.jpg", content }, "files.example"),
  ],
  "prose that is not ASCII": [(size) => fill(size, () => `${times(30, foreign, " ")}.`), createPage],
  HTML: [
    (size) =>
      fill(
        size,
        () =>
          `<div class="card ${name()}-list"><a href="https://shop.example/${name()}s/${digits(6)}?from=${word()}%20${word()}&amp;page=2">${sentence(4)}</a><p>${sentence(20)} &#8212; <code>${name()}()</code></p></div>`,
      ),
    createPage,
  ],
  "wide JSON": [(size) => `{${fill(size, () => `"${name()}_${hex(10)}":"${sentence(4)}"`, ",")}}`, json],
  "deep JSON": [(size) => `[${fill(size, () => JSON.stringify(nested(100)), ",")}]`, json],
};

export const SHAPE_NAMES = Object.keys(SHAPES);

/** A body of about `size` bytes that is the same for the same seed, and the call that sends it. */
export function bodyOf(shape: string, size: number, seed = 1) {
  const [make, send] = SHAPES[shape];
  state = seed;
  // In one piece, as text from the wire is.
  const text = Buffer.from(make(size)).toString();
  return { text, call: () => send(text) };
}
