const RECENT = { texts: 256, characters: 512 * 1024 };

/**
 * For a pure function of a text. One call has several stages read the same texts, and names recur from call to call.
 * A text over the budget is kept only until the next one comes.
 */
export function recently<Value>(compute: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, Value>();
  let characters = 0;
  return (text) => {
    const found = known.get(text);
    if (found !== undefined || known.has(text)) return found as Value;
    characters += text.length;
    if (known.size === RECENT.texts || characters > RECENT.characters) {
      known.clear();
      characters = text.length;
    }
    const value = compute(text);
    known.set(text, value);
    return value;
  };
}

/** For a pure function of an object, for as long as that object lives. */
export function remembered<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}
