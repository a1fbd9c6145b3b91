// A node is in the source, in its graph and in the path. Pointing at one lights them all.

const DWELL_MS = 400;

const withKey = (key) => document.querySelectorAll(`[data-key~="${CSS.escape(key)}"]`);

/** Moves a class to all that stands for these nodes. */
export function markNodes(name, keys) {
  for (const each of document.querySelectorAll(`.${name}`)) each.classList.remove(name);
  for (const key of keys) for (const each of withKey(key)) each.classList.add(name);
}

/** Scrolls the source and the graphs to a node, except the one that `from` is in. */
export function revealNode(key, from) {
  for (const each of withKey(key)) {
    const pane = each.closest("#sources, #graphs");
    if (pane && !each.matches(".connector") && !pane.contains(from))
      each.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

export function lightOnHover() {
  let timer;
  const light = ({ target }) => {
    const keys = target.closest?.("[data-key]")?.dataset.key.split(" ") ?? [];
    markNodes("lit", keys);
    clearTimeout(timer);
    // Not at once, or the graphs would scroll as the pointer crosses the source to reach them.
    if (keys.length) timer = setTimeout(() => revealNode(keys[0], target), DWELL_MS);
  };
  addEventListener("pointerover", light);
  addEventListener("focusin", light);
}
