// The one-file report. Its data is in the page.

import { address, goTo } from "./address.js";
import { button, byId, element, fill } from "./dom.js";
import { FailureView } from "./failure.js";
import { matrixView } from "./matrix.js";

const report = JSON.parse(byId("data").textContent);
const failureView = new FailureView(null);

function pick(index) {
  goTo({ test: index || null, view: null });
  follow();
}

function listResults() {
  const item = ({ word, tone, target, message }, index) => {
    const [file, ...names] = target.split("::");
    const label = [
      element("span.name", {}, element(`span.badge.${tone}`, {}, word), names.join("::") || file),
      element("span.faint", {}, tone === "bad" || !names.length ? message : file),
    ];
    return button("result", label, () => pick(index), { title: target });
  };
  fill(byId("results"), report.entries.map(item)).hidden = report.entries.length < 2;
}

function follow() {
  const entry = report.entries[Number(address().get("test"))] ?? report.entries[0];
  for (const [index, item] of [...byId("results").children].entries()) {
    item.ariaCurrent = report.entries[index] === entry;
  }
  for (const source of Object.values(entry.sources)) source.html = report.sources[source.shared];
  const open = (cause) =>
    pick(report.entries.findIndex((each) => each.target === entry.target && each.cause === cause));
  const details = entry.matrix ? matrixView(entry.matrix, open) : entry.details;
  failureView.show({ ...entry, details, isOneOfSeveral: report.entries.length > 1 });
}

addEventListener("popstate", follow);
listResults();
follow();
