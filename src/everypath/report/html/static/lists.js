// Neighbours, generated tests and proof obligations. An entry loads its path.

import { address, goTo } from "./address.js";
import { Asker } from "./asking.js";
import { button, byId, element, fill, hue, showTabs } from "./dom.js";
import { Rows } from "./rows.js";

const LISTS = { neighbours: "Neighbours", tests: "Tests", proof: "Proof" };
const DOING = { neighbours: "Finding neighbours", tests: "Generating tests", proof: "Proving" };
const PREVIEWED = 16;

export class Lists {
  #rows = new Rows(byId("entries"), this);
  #asker = new Asker(byId("list-busy"));
  #entries = [];
  #asked = "";
  #around = "";
  #nodeOf;
  #load;

  constructor(nodeOf, load) {
    this.#nodeOf = nodeOf;
    this.#load = load;
    byId("recentre").onclick = () => this.follow({ anew: true });
    byId("test-options").onsubmit = (event) => event.preventDefault();
    byId("test-options").onchange = ({ target }) => this.#go({ [target.id]: target.value });
  }

  /** Shows the list that the address names. */
  async follow({ anew = false } = {}) {
    const fields = address();
    const name = Object.hasOwn(LISTS, fields.get("list")) ? fields.get("list") : "neighbours";
    const path = fields.get("path") ?? "";
    // Loading a neighbour leaves the list as it is, so that the next one can be tried.
    const isBrowsing = !anew && this.#entries[this.#rows.selected]?.path === path;
    if (!isBrowsing || !this.#asked.startsWith("neighbours")) this.#around = path;
    this.#showControls(name, fields, path);
    for (const unused of ["list", "mode", "do", "path"]) fields.delete(unused);
    if (name === "neighbours") fields.set("path", this.#around);
    if (!anew && this.#asked === `${name} ${fields}`) return;
    const isRefresh = this.#asked.startsWith(name) && name === "neighbours";
    this.#asked = `${name} ${fields}`;
    if (name === "neighbours" && !this.#around) {
      this.#asker.cancel();
      return this.#show(
        {},
        "The paths next to yours: its other branches, and its steps in other orders.",
      );
    }
    if (!isRefresh) this.#show({}, "");
    byId("entries").inert = true;
    const asked = this.#asked;
    const answer = await this.#asker.ask(name, fields, DOING[name]);
    if (answer.isStale || asked !== this.#asked) return;
    const again =
      answer.isCancelled && button("link", "Try again", () => this.follow({ anew: true }));
    const nothing =
      name === "neighbours"
        ? "This path has no other branch and no other order."
        : "There are none.";
    this.#show(answer, answer.error ? [answer.error, " ", again] : nothing);
  }

  /** The entries' nodes are those of one program, and must not be drawn for another. */
  forget() {
    this.#asked = "";
    this.#show({}, "");
  }

  draw(index) {
    const { badge, tone, text, note, path } = this.#entries[index];
    const keys = path ? path.split(" ") : [];
    const chip = (key) =>
      element(`span.${hue(this.#nodeOf(key)?.column ?? 0)}`, { title: key }, key.split(":")[1]);
    const more = keys.length > PREVIEWED && element("i", {}, `+${keys.length - PREVIEWED}`);
    return element(
      "div.entry",
      {},
      element("span.kind", {}, element(`span.badge.${tone}`, {}, badge)),
      element(
        "span.text",
        { title: `${text}\n${note}`.trim() },
        element("code", {}, text),
        element("span.faint", {}, note),
      ),
      element("span.preview", {}, keys.slice(0, PREVIEWED).map(chip), more),
    );
  }

  activate(index) {
    this.#load(this.#entries[index].path);
  }

  #go(changes) {
    goTo(changes, { replace: true });
    this.follow();
  }

  #showControls(name, fields, path) {
    showTabs(byId("lists"), LISTS, name, (list) => this.#go({ list }));
    byId("recentre").hidden = name !== "neighbours" || this.#around === path;
    byId("test-options").hidden = name !== "tests";
    byId("criterion").value = fields.get("criterion") ?? "branch";
    byId("bound").value = fields.get("bound") ?? "2";
    byId("bound-label").hidden = byId("criterion").value !== "path";
  }

  #show({ entries = [], summary = "" }, otherwise) {
    this.#entries = entries;
    const longest = entries.reduce(
      (most, { path }) => Math.max(most, path.split(" ", PREVIEWED).length),
      0,
    );
    byId("entries").style.setProperty("--chips", longest + 1);
    fill(byId("list-summary"), summary).title = summary;
    fill(byId("list-hint"), otherwise).hidden = entries.length > 0;
    Object.assign(byId("entries"), { hidden: !entries.length, inert: false, scrollTop: 0 });
    this.#rows.selected = -1;
    this.#rows.show(entries.length);
  }
}
