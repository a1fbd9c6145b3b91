// The selected event's line in its source, its variables, and the calls that led to it.

import { button, byId, element, fill, sourceView, variableTable } from "./dom.js";

export class Inspector {
  #views = new Map();
  #path = null;
  #here = null;

  /** pickLine(path, line) is told of a click in the source. */
  constructor(pickLine) {
    byId("source").addEventListener("click", ({ target }) => {
      const line = target.closest(".line")?.id.split("-")[1];
      if (line && getSelection().isCollapsed) pickLine(this.#path, Number(line));
    });
  }

  showLine(sources, path, line) {
    const host = byId("source");
    this.#here?.classList.remove("here");
    if (!sources[path]) return;
    const { name, html } = sources[path];
    if (!this.#views.has(html)) this.#views.set(html, sourceView(html));
    if (host.firstChild !== this.#views.get(html)) fill(host, this.#views.get(html));
    fill(byId("source-name"), name).title = this.#path = path;
    const found = (this.#here = byId(`line-${line}`));
    found?.classList.add("here");
    const { top, bottom } = host.getBoundingClientRect();
    const box = found?.getBoundingClientRect();
    if (box && (box.top < top + 20 || box.bottom > bottom - 20))
      found.scrollIntoView({ block: "center" });
  }

  /** `frame` is the one whose line is shown, counted from the outermost; by default the last. */
  showEvent({ story, places, sources }, number, frame) {
    if (number === null) {
      fill(byId("moment-name"));
      this.showLine(sources);
      return fill(byId("variables"), element("p.empty", {}, "No step is selected."));
    }
    const event = story.events[number];
    const stack = story.stacks[event.stack].map((each) => story.frames[each]);
    const current = frame ?? stack.length - 1;
    this.showLine(sources, ...(stack[current] ?? []));
    fill(
      byId("moment-name"),
      `at step ${places.get(number).number}, in ${story.threads[event.thread][0]}`,
    );

    const scope = (of) => story.scopes[of.scope].map((pair) => story.pairs[pair]);
    const earlier = story.events.findLast(
      ({ thread }, each) => each < number && thread === event.thread,
    );
    const before = new Map(earlier ? scope(earlier) : []);
    const variables = scope(event).map(([name, text]) => [
      name,
      text,
      (before.get(name) ?? text) !== text,
    ]);
    const call = ([, , name, place], index) =>
      button(
        "frame",
        [element("code", {}, name), element("span.far.faint", {}, place)],
        () => {
          this.showEvent({ story, places, sources }, number, index);
          byId("variables").querySelector("[aria-current=true]").focus();
        },
        { "aria-current": String(index === current) },
      );
    fill(
      byId("variables"),
      variables.length
        ? variableTable(variables)
        : element("p.faint", {}, "None were recorded here."),
      stack.length > 1 && [element("h3", {}, "Calls"), stack.map(call).reverse()],
    );
  }
}
