// The server counts code points, and JavaScript counts UTF-16 units. An emoji is one, or two.

/** Give a function that turns the server's offsets in a text into JavaScript's. */
export function offsetsIn(text) {
  const starts = [0];
  for (const letter of text) starts.push(starts.at(-1) + letter.length);
  return (offset) => starts[offset] ?? text.length;
}
