// The answer of `check`: which operations fail together, with a way to each cause's failure.

import { button, element } from "./dom.js";

/** open(index) shows the failure with that cause. */
export function matrixView({ names, rows, causes, notes }, open) {
  const mark = (index, title) => button("cause", causes[index].letter, () => open(index), { title });
  const cell = (name) => (value, column) => {
    const pair = `${name} with ${names[column]}`;
    const content = Number.isInteger(value) ? mark(value, `${pair}: ${causes[value].text}`) : value;
    return element("td", { title: pair }, content);
  };
  const row = (name, index) =>
    element("tr", {}, element("th", { scope: "row" }, name), rows[index].map(cell(name)));
  const column = (name) => element("th", { scope: "col" }, element("span", {}, name));
  const cause = ({ text, scenario, gil }, index) =>
    element(
      "li",
      {},
      mark(index, "Show its failing run"),
      element("div", {}, element("b", {}, text), element("code", {}, scenario), element("span.faint", {}, gil)),
    );
  return element(
    "div.matrix",
    {},
    element(
      "table",
      {},
      element("tbody", {}, names.map(row)),
      element("tfoot", {}, element("tr", {}, element("td"), names.map(column))),
    ),
    element("div", {}, element("ul", {}, causes.map(cause)), notes.map((note) => element("p.faint", {}, note))),
  );
}
