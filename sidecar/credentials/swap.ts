import { type IssuedCredential, placeholderOf } from "#core/contract/credential.ts";
import { type Placement, swapInHeader } from "#core/effect/http/placeholders.ts";
import type { Outgoing } from "../transport/messages.ts";

/** The request with its secrets, in the places that were judged and in no others. It is for the transport alone. */
export async function withSecrets(
  request: Outgoing,
  swapped: Placement[],
  issued: IssuedCredential[],
  now: Date,
): Promise<Outgoing> {
  const valueNamed = (name: string) => issued.find((credential) => credential.name === name)?.value;
  const tokenFor = (place: Placement["place"], field: string) => (name: string) => {
    const value = valueNamed(name);
    const isJudged = swapped.some((one) => one.name === name && one.place === place && one.field === field);
    return isJudged && value?.kind === "token" ? value.token : undefined;
  };

  const headers = { ...request.headers };
  let { path } = request;
  for (const field of fieldsIn(swapped, "header")) {
    if (field in headers) headers[field] = swapInHeader(headers[field] as string, tokenFor("header", field));
  }
  for (const field of fieldsIn(swapped, "query")) path = swapInQuery(path, field, tokenFor("query", field));

  const key = valueNamed(swapped.find(({ place }) => place === "signature")?.name ?? "");
  if (key?.kind !== "aws") return { ...request, headers, path };
  // Loaded on first use: most pods never sign.
  const { signAgain } = await import("./aws-signer.ts");
  return signAgain({ ...request, headers, path }, key, now);
}

const fieldsIn = (swapped: Placement[], place: Placement["place"]): Set<string> =>
  new Set(swapped.filter((one) => one.place === place).map(({ field }) => field));

/** The other parameters keep their bytes. */
function swapInQuery(target: string, field: string, tokenOf: (name: string) => string | undefined): string {
  const start = target.indexOf("?") + 1;
  const pairs = target
    .slice(start)
    .split("&")
    .map((pair) => {
      const value = new URLSearchParams(pair).get(field);
      const swapped = value && swapInHeader(value, tokenOf);
      return swapped && swapped !== value ? `${encodeURIComponent(field)}=${encodeURIComponent(swapped)}` : pair;
    });
  return target.slice(0, start) + pairs.join("&");
}

/** A server repeats the query in a redirect or a link to the next page. With the placeholder back, the link works. */
export function withPlaceholders(links: string, issued: IssuedCredential[]): string {
  return issued.reduce((text, { name, queryParameter, value }) => {
    if (!queryParameter || value.kind !== "token") return text;
    const pair = (given: string): string => `${encodeURIComponent(queryParameter)}=${encodeURIComponent(given)}`;
    return text.replaceAll(pair(value.token), pair(placeholderOf({ name })));
  }, links);
}
