// The temporal debugger. The address holds the commands that made its stack.

import { address, addressWith, goTo } from "./address.js";
import { Asker } from "./asking.js";
import { button, byId, counted, element, fill, hue, notify, variableTable } from "./dom.js";
import { Rows } from "./rows.js";
import { stepRow } from "./steps.js";

export class Debugger {
  #rows = new Rows(byId("stack"), this);
  #asker = new Asker(byId("debugger-busy"));
  #view = { stack: [], processes: [], sources: {} };
  #lines = [];
  #strides = [];
  #wanted = 0;
  #page;

  /** The page has showStrides(those up to the selected one, sources), and perhaps nodeOf(key). */
  constructor(page) {
    this.#page = page;
    const onSubmit = (id, command) => {
      byId(`${id}-form`).onsubmit = (event) => {
        event.preventDefault();
        if (byId(id).value.trim()) this.#obey(command(byId(id).value), byId(id));
      };
    };
    onSubmit("formula", (text) => `step ${text}`);
    onSubmit("let", (text) => `let ${text.replace(/^\s*let\s+/, "")}`);
    byId("other").onclick = () => this.#obey("other");
    byId("pop").onclick = () => this.#obey("pop");
    byId("show-options").onclick = ({ target }) => {
      target.ariaExpanded = byId("options").hidden;
      byId("options").hidden = !byId("options").hidden;
    };
    byId("options").onsubmit = (event) => event.preventDefault();
    byId("options").onchange = ({ target: { name, type, checked, value } }) =>
      this.#obey(`set ${name}=${type === "checkbox" ? checked : value}`);
  }

  get path() {
    return this.#strides.map(({ name }) => name);
  }

  /** Shows the stack that the address describes. */
  follow() {
    this.#asker.cancel();
    return this.#obey("");
  }

  suggest(formula) {
    byId("formula").value = formula;
    byId("formula").focus();
  }

  draw(index) {
    const { at, stride, title, note, depth } = this.#lines[index];
    if (!stride) {
      const badge = element("span.number", {}, depth && `#${depth}`);
      return element(
        "div.step.heading",
        {},
        badge,
        element("code.text", { title }, title),
        element("span.way.far", {}, note),
      );
    }
    const { processes } = this.#view;
    const plain = { label: stride.name, text: stride.text, columns: processes.length };
    const column = Math.max(processes.indexOf(stride.process), 0);
    const step = (stride.path ? null : this.#page.nodeOf?.(stride.name)) ?? { ...plain, column };
    const changes = element("code.changes", { title: stride.changes }, stride.changes);
    return stepRow(at, step, stride.changes && changes);
  }

  select(index) {
    const at = (this.#wanted = this.#lines[index].at);
    this.#page.showStrides(this.#strides.slice(0, at), this.#view.sources);
    this.#asker.inTurn(async () => {
      if (at !== this.#wanted) return;
      const state = await this.#asker.ask("state", addressWith({ at }), "Reading the variables");
      this.#showState(at, state);
    });
  }

  #obey(command, input) {
    return this.#asker.inTurn(async () => {
      const doing = command ? "Searching" : "Starting the debugger";
      notify(byId("debugger-notice"), "");
      const answer = await this.#asker.ask("stack", addressWith({ command }), doing);
      if (answer.error) return this.#refuse(answer, command, input);
      goTo({ do: answer.commands }, { replace: !command });
      if (input && !answer.miss) input.value = "";
      notify(byId("debugger-notice"), answer.miss, "doubtful");
      this.#show(answer);
    });
  }

  #refuse({ error, problem, column, path, isCancelled }, command, input) {
    const notice = byId("debugger-notice");
    if (!command && address().has("do")) {
      const restart = () => {
        goTo({ do: null });
        this.follow();
      };
      return notify(notice, [error, " ", button("link", "Start afresh", restart)]);
    }
    if (input?.id !== "formula" || path !== "") {
      return notify(notice, (path === "" && problem) || error, isCancelled ? "doubtful" : "bad");
    }
    const characters = [...input.value];
    const before = characters.slice(0, column - 1).join("");
    const [, culprit, after] = characters
      .slice(column - 1)
      .join("")
      .match(/^(\w+|.?)(.*)/);
    notify(notice, [
      element("code", {}, before, element("mark", {}, culprit || " "), after),
      problem,
    ]);
    input.focus();
    input.setSelectionRange(before.length, before.length + culprit.length);
  }

  #show(view) {
    const { stack, options, processes } = (this.#view = view);
    this.#strides = stack.flatMap(({ strides }) => strides);
    this.#lines = [{ at: 0, title: "start" }];
    let at = 0;
    for (const [index, { formula, strides }] of stack.entries()) {
      const note = strides.length ? counted(strides.length, "step") : "holds already";
      this.#lines.push({ at, title: formula, note, depth: index + 1 });
      for (const stride of strides) this.#lines.push({ at: ++at, stride });
    }
    byId("other").disabled = byId("pop").disabled = byId("stack").hidden = !stack.length;
    byId("as-path").disabled = !at;
    byId("guide").hidden = stack.length > 0;
    byId("let-form").hidden = !view.can_let;
    for (const field of byId("options").elements) {
      field.checked = options[field.name] === "on";
      field.value = options[field.name];
    }
    const mover = (name, column) =>
      button(hue(column), name, () => this.#obey(`next ${name}`), { title: `One step of ${name}` });
    const focused = [...byId("movers").children].indexOf(document.activeElement);
    fill(byId("movers"), element("span.faint", {}, "Next"), processes.map(mover));
    byId("movers").children[focused]?.focus();
    this.#rows.show(this.#lines.length);
    this.#rows.choose(this.#lines.length - 1);
  }

  #showState(at, { variables, places, ending, error }) {
    fill(byId("state-title"), at ? `State after step ${at}` : "State at the start");
    if (error) return fill(byId("state"), element("p.empty", {}, error));
    const place = ([name, doing], column) =>
      element(
        `p.place.${hue(column)}`,
        { title: doing },
        element("span.label", {}, name),
        ` ${doing}`,
      );
    fill(
      byId("state"),
      ending &&
        element(`p.place.${ending === "terminated" ? "good" : "bad"}`, { title: ending }, ending),
      variableTable(variables),
      places.map(place),
    );
  }
}
