// One result: its headline and, if it has runs, their steps with the source and the variables.

import { address, goTo } from "./address.js";
import { byId, element, fill, notify, showTabs } from "./dom.js";
import { Inspector } from "./inspector.js";
import { showOutcome } from "./outcome.js";
import { addSplitter } from "./splitters.js";
import { Trace } from "./trace.js";

const TITLES = { failing: "Failing run", passing: "Nearest passing run", swapped: "Swapped run" };

export class FailureView {
  inspector = new Inspector(
    (path, line) => byId("trace").hidden || this.#trace.jumpToLine(path, line),
  );
  #trace;
  #live;

  /** `live` is for a page with a server. It has swap(run, one, other), and follow() for new tabs. */
  constructor(live) {
    this.#live = live;
    addSplitter("inspector", "left");
    this.#trace = new Trace({
      swap: live?.swap,
      showEvent: (...where) => this.inspector.showEvent(...where),
    });
  }

  /** `swapped` has the runs after the swaps in the address. Gives the name of the view shown. */
  show(entry, swapped) {
    showHeadline(entry);
    const hasRuns = Boolean(entry.stories);
    byId("trace-pane").hidden = byId("inspector").hidden = !hasRuns;
    fill(byId("details"), entry.details).hidden = hasRuns;
    byId("failure").classList.remove("wide");
    if (!hasRuns) return null;

    const fails = entry.word === "FAIL";
    const first = fails ? TITLES.failing : "Saved run";
    const labels = {
      failing: first,
      ...(fails && { passing: "Beside a passing run" }),
      ...(swapped && { swapped: TITLES.swapped, both: "What the swap changed" }),
      ...(entry.can_debug && { debugger: "Debugger" }),
    };
    const view = Object.hasOwn(labels, address().get("view")) ? address().get("view") : "failing";
    showTabs(byId("views"), labels, view, (name) => {
      goTo({ view: name === "failing" ? null : name });
      return this.#live ? this.#live.follow() : this.show(entry);
    });
    for (const id of ["trace", "outcome", "moment", "trace-tools"])
      byId(id).hidden = view === "debugger";
    const isUnmatched = view === "passing" && !entry.aligned;
    notify(byId("trace-notice"), isUnmatched && entry.unmatched, "doubtful");
    if (view === "debugger") return view;

    const told = view === "swapped" || view === "both" ? swapped : entry;
    const isPaired = (view === "passing" || view === "both") && !isUnmatched;
    const names = isPaired ? Object.keys(told.stories) : [view === "swapped" ? view : "failing"];
    const run = (name) => ({
      name,
      story: told.stories[name],
      sources: told.sources,
      title: { ...TITLES, failing: first }[name],
      isTitled: isPaired || name === "swapped",
    });
    byId("races-label").hidden = !names.some((name) => told.stories[name].races.length);
    byId("failure").classList.toggle("wide", isPaired);
    byId("outcome").hidden = isPaired;
    fill(byId("source"));
    fill(byId("source-name"));
    this.#trace.show(names.map(run), isPaired ? told.aligned : told.rows);
    const [shown] = this.#trace.runs;
    const swap = this.#live && ((one, other) => this.#live.swap(shown, one, other));
    showOutcome(shown, view !== "swapped" && this.#suspect(entry), this.#trace, swap);
    this.#trace.jumpToCause();
    return view;
  }

  /** Its line may have no row, as a branch on an input has none in a run of several threads. */
  #suspect({ suspect, sources }) {
    if (!suspect) return null;
    const { path, line } = suspect;
    const show = () =>
      this.#trace.jumpToLine(path, line) || this.inspector.showLine(sources, path, line);
    return { ...suspect, show };
  }
}

export function showHeadline({
  word,
  tone,
  message,
  how,
  command,
  stories,
  target,
  isOneOfSeveral,
}) {
  const inputs = stories?.failing.inputs.map((pair) => pair.join(" = ")).join(", ");
  fill(
    byId("headline"),
    element("h2", { title: message }, element(`span.badge.${tone}`, {}, word), message),
    element(
      "p",
      {},
      isOneOfSeveral && element("code", { title: target }, target),
      inputs && element("span", { title: inputs }, "Input ", element("code.value", {}, inputs)),
      how && element("span", {}, how),
      command && element("code.command", { title: "Runs this failure again" }, command),
    ),
  );
}
