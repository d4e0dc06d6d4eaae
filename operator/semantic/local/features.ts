import { DIMENSIONS, type Encoder } from "./encoder.ts";
import { passagesOf, type Token } from "./passages.ts";

/** What a value looks like. The encoder is blind to case, and sees little in digits and signs. */
const SHAPES = Object.values({
  lettersWithDigits: /[a-z]{3}[-_.]?\d|\d[a-z]{3}/i,
  longNumber: /\d{4}|\d,\d{3}|\dk\b/,
  hyphenated: /[a-z\d]-[a-z\d]+-[a-z\d]/i,
  signInWord: /[a-z][!#$@*&]\w/i,
  maskedValue: /\[redacted (?!email|phone)/,
  digit: /\d/,
  fullName: /[A-Z][a-z]+ [A-Z][a-z]/,
});
/** Puts a shape on the scale of a vector, so that one penalty suits both in training. */
const SHAPE_SCALE = 3;

/** For each passage of a call: its mean vector, the mean vector of its cues, and the shapes in it. */
export async function featuresOf(call: string, encoder: Encoder): Promise<number[][]> {
  const rows: number[][] = [];
  for (const passage of passagesOf(call, encoder.tokenize)) {
    const vectors = await encoder.embed(passage.map(({ id }) => id));
    const cues = vectors.filter((_, index) => passage[index]?.isCue);
    rows.push([...mean(vectors), ...mean(cues), ...shapesIn(passage)]);
  }
  return rows;
}

const mean = (vectors: Float32Array[]): number[] =>
  Array.from({ length: DIMENSIONS }, (_, at) => vectors.reduce((sum, one) => sum + (one[at] ?? 0), 0) / vectors.length);

function shapesIn(passage: Token[]): number[] {
  const words = passage.map(({ word }) => word).filter((word, index, all) => word !== all[index - 1]);
  return SHAPES.map((shape) => (shape.test(words.join(" ")) ? SHAPE_SCALE : 0));
}
