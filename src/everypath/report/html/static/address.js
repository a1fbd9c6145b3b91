// The page's state is in its address, after the #, so that reload, back and links work.

export const address = () => new URLSearchParams(location.hash.slice(1));

/** The address with these fields changed. An array is a repeated field, and null removes one. */
export function addressWith(changes) {
  const fields = address();
  for (const [name, value] of Object.entries(changes)) {
    fields.delete(name);
    for (const each of [value ?? []].flat()) fields.append(name, each);
  }
  return fields;
}

export function goTo(changes, { replace = false } = {}) {
  const text = addressWith(changes).toString();
  if (text === address().toString()) return;
  history[replace ? "replaceState" : "pushState"](
    history.state,
    "",
    `#${text.replaceAll("%3A", ":")}`,
  );
}
