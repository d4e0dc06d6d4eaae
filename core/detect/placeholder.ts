const TEMPLATE = /^[$%<[{(*]|\$[{(]|\{\{|\.\.\.|…|\*\*\*/;
const SAYS_SO = /example|placeholder|redacted|change_?me|replace_?me|your[_-]|[_-]here\b|dummy|sample|xxxxx/i;
const COUNTING = /abcdefgh|12345678/i;
/** Passwords that manuals and local set-ups use, which protect nothing. */
const STOCK_WORDS = new Set(
  `my your the a db user username name pass password passwd pwd pw secret token key api test testing dev demo fake foo
  bar baz admin root guest postgres mysql mongo redis rabbit tiger local super top some new old string none null
  mysecretpassword mypassword mypass mysecret yourpassword dbpassword dbpass testpass testpassword supersecret`.split(
    /\s+/,
  ),
);

/** Whether a value stands in for a secret: a variable, a blank to fill in, or a manual's example. */
export function isPlaceholder(value: string): boolean {
  if (TEMPLATE.test(value) || SAYS_SO.test(value) || COUNTING.test(value)) return true;
  if (value.length >= 16 && new Set(value).size <= 5) return true;
  if (/^[A-Z]+(?:_[A-Z]+)+$/.test(value)) return true;
  const words = value.toLowerCase().split(/[\d_-]+/);
  return words.every((word) => word === "" || STOCK_WORDS.has(word)) && !/\d{7}/.test(value);
}

const STOCK_PART = /pass|pwd|secret|letmein|hunter2|qwerty|changeit|welcome|admin|test|dev|demo|local|abcde|12345/;
const LOOK_ALIKES: Record<string, string> = { "@": "a", "4": "a", $: "s", "5": "s", "0": "o", "3": "e" };

/** Whether it is built on a word that manuals use, as `devpassword` and `s3cr3t` are. */
export function isStockPassword(password: string): boolean {
  const folded = password.toLowerCase().replaceAll("%40", "@");
  return STOCK_PART.test(folded) || STOCK_PART.test(folded.replace(/[@4$503]/g, (sign) => LOOK_ALIKES[sign] ?? sign));
}

const share = (value: string, kind: RegExp): number => (value.match(kind)?.length ?? 0) / value.length;

/** Whether kinds of character alternate more often than they do in any word or identifier. */
function alternates(value: string): boolean {
  const runs = share(value, /[A-Z]?[a-z]+|[A-Z]+|\d+/g);
  const mixesCases = Math.min(share(value, /[A-Z]/g), share(value, /[a-z]/g) * 1.5) >= 0.3 && !/[\s_.]/.test(value);
  return (/\d/.test(value) && runs >= 1 / 3.5) || (mixesCases && runs >= 1 / 5);
}

export const looksRandom = (value: string): boolean => value.length >= 16 && alternates(value);

/** For a password, which is often shorter than a key. */
export const looksGenerated = (value: string): boolean =>
  value.length >= 12 && alternates(value) && (value.length >= 20 || !isStockPassword(value));

/** Whether what follows a credential's prefix is only more of an identifier, as in `pypi-publish-action-v2`. */
export function readsAsWords(value: string): boolean {
  const parts = value.split(/[_./-]+/);
  if (parts.length >= 3 && parts.every((part) => /^(?:[A-Z]?[a-z]*|[A-Z]*)\d{0,4}$/.test(part))) return true;
  return share(value, /\d/g) === 0 && share(value, /[A-Z]/g) < 0.25 && share(value, /[aeiou]/gi) >= 0.28;
}
