const RECENT = { texts: 256, length: 4096 };

/** For a pure function of a text. One call has several stages read the same texts, and names recur from call to call. */
export function recently<Value>(compute: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, { value: Value }>();
  return (text) => {
    if (text.length > RECENT.length) return compute(text);
    const found = known.get(text);
    if (found) return found.value;
    if (known.size === RECENT.texts) known.clear();
    const value = compute(text);
    known.set(text, { value });
    return value;
  };
}

/** For a pure function of an object, for as long as that object lives. */
export function remembered<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, { value: Value }>();
  return (key) => {
    const found = known.get(key) ?? { value: compute(key) };
    known.set(key, found);
    return found.value;
  };
}
