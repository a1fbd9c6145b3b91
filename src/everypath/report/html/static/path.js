// The path: its steps, what can come next, and the condition under which it runs.

import { button, byId, element, fill, hue, isTyping } from "./dom.js";
import { markNodes, revealNode } from "./lighting.js";
import { Rows } from "./rows.js";
import { glyph, stepRow } from "./steps.js";

export class PathPanel {
  next = [];
  #rows = new Rows(byId("steps"), this);
  #view = { steps: [] };
  #nodeOf;
  #change;

  /** change(edit) sends an edit, which a function gives when its turn has come. */
  constructor(nodeOf, change) {
    this.#nodeOf = nodeOf;
    this.#change = change;
    byId("undo").onclick = () => this.#undo();
    byId("clear").onclick = () => change(() => ({ edit: "replace", with: "" }));
    byId("path-form").onsubmit = (event) => event.preventDefault();
    byId("path-text").onkeydown = ({ key, target }) =>
      key === "Enter" && change(() => ({ edit: "replace", with: target.value }));
    addEventListener("keydown", (event) => this.#shortcut(event));
  }

  /** Where several nodes share a place in the source, the one that can come next is meant. */
  extend(keys) {
    const best = () => keys.find((key) => key in this.#view.choices) ?? keys[0];
    this.#change(() => ({ edit: "extend", step: best() }));
  }

  show(view, selected) {
    const { steps, choices } = (this.#view = view);
    const started = new Set(steps.map((key) => this.#nodeOf(key).column));
    const isNext = (key) => started.has(this.#nodeOf(key).column) || key.endsWith(":0");
    this.next = Object.keys(choices).filter(isNext);
    byId("path-text").value = steps.join(" ");
    byId("undo").disabled = byId("clear").disabled = byId("steps").hidden = !steps.length;
    byId("path-hint").hidden = steps.length > 0;
    this.#showChoices();
    this.#showVerdict();
    markNodes("chosen", []);
    this.#rows.show(steps.length);
    const isAhead = (key) =>
      steps.length > 0 && this.#nodeOf(key).column === this.#nodeOf(steps.at(-1)).column;
    for (const key of this.next.filter(isAhead)) revealNode(key, byId("sources"));
    this.#rows.choose(selected ?? view.infeasible ?? steps.length - 1);
  }

  /** The steps' nodes are those of one program, and must not be drawn for another. */
  forget() {
    this.#rows.show(0);
  }

  draw(index) {
    const { steps, ways, infeasible } = this.#view;
    const swap = (step, label, title) =>
      button("quiet", label, () => this.drag(index, index + step), {
        title,
        "aria-label": title,
        tabindex: -1,
        disabled: !this.#canSwap(index, index + step),
      });
    const row = stepRow(
      index + 1,
      this.#nodeOf(steps[index]),
      ways[index] && element("span.way", {}, `is ${ways[index]}`),
      index === infeasible &&
        element("b.bad", { title: "Infeasible from here", "aria-label": "infeasible" }, "✕"),
      this.#nodeOf(steps[index]).columns > 1 &&
        element(
          "span.swaps",
          {},
          swap(-1, "↑", "Swap with the step above (Alt+↑)"),
          swap(1, "↓", "Swap with the step below (Alt+↓)"),
        ),
    );
    row.classList.toggle("impossible", index === infeasible);
    row.classList.toggle("beyond", infeasible !== null && index > infeasible);
    return row;
  }

  select(index) {
    markNodes("chosen", [this.#view.steps[index]]);
    revealNode(this.#view.steps[index]);
  }

  key({ key, altKey, shiftKey }) {
    const step = (altKey || shiftKey) && { ArrowUp: -1, ArrowDown: 1 }[key];
    if (!step) return false;
    this.#change(() => {
      const from = this.#rows.selected;
      return from + step in this.#view.steps && { edit: "move", from, to: from + step };
    });
    return true;
  }

  drag(from, to) {
    this.#change(() => ({ edit: "move", from, to }));
  }

  #canSwap(...indexes) {
    const [one, other] = indexes.map((index) => this.#view.steps[index]);
    return other && this.#nodeOf(one).column !== this.#nodeOf(other).column;
  }

  #undo() {
    this.#change(() => this.#view.steps.length && { edit: "pop" });
  }

  #shortcut(event) {
    if (isTyping(event) || byId("path").hidden || event.ctrlKey || event.metaKey || event.altKey)
      return;
    const { key } = event;
    if (key === "Backspace") this.#undo();
    if (/^[1-9]$/.test(key)) {
      this.#change(() => this.next[key - 1] && { edit: "extend", step: this.next[key - 1] });
    }
  }

  #showChoices() {
    const host = byId("choices");
    const focused = [...host.children].indexOf(document.activeElement);
    const choice = (key, index) => {
      const { shape, text, column } = this.#nodeOf(key);
      const way = this.#view.choices[key];
      const label = [glyph(shape), key, way && element("span.way", {}, `if ${way}`)];
      const title = index < 9 ? `${text} (key ${index + 1})` : text;
      return button(hue(column), label, () => this.extend([key]), { "data-key": key, title });
    };
    const heading = this.next.length ? "Next" : "Every process has ended";
    fill(host, element("span.faint", {}, heading), this.next.map(choice));
    if (focused > 0) (host.children[focused] ?? host.lastChild).focus();
  }

  #showVerdict() {
    const { condition, names, satisfiable, witness, infeasible, reason } = this.#view;
    const line = (label, ...content) => [element("dt", {}, label), element("dd", {}, content)];
    const outcome = () => {
      if (satisfiable)
        return line("Witness", element("code", { id: "witness" }, witness || "any values"));
      if (satisfiable === null) {
        const harder = button("", "Try harder", () => this.#change(() => ({ patient: 1 })));
        return line(element("b.doubtful", {}, "Undecided"), "The solver could not tell. ", harder);
      }
      const step = button("link", `step ${infeasible + 1}`, () => this.#rows.choose(infeasible));
      return line(element("b.bad", {}, "Infeasible"), "At ", step, `, ${reason}.`);
    };
    fill(
      byId("verdict"),
      element(
        "dl",
        {},
        line("Condition", element("code", { id: "condition" }, condition)),
        outcome(),
        names.length > 0 && line("where", element("code", {}, names.join("\n"))),
      ),
    );
  }
}
