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

/** Whether a generator made it: letters and digits alternate more often than they do in any word or identifier. */
export function looksRandom(value: string): boolean {
  const runs = value.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [];
  return value.length >= 16 && /\d/.test(value) && runs.length >= value.length / 3.5;
}
