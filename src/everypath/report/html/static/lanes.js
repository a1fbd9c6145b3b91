// How a run is drawn: a lane for each thread, and each event's text from its lane to the right.

import { button, element, fill, hue } from "./dom.js";

// In pixels. failure.css knows where the first lane is.
const LANES = { first: 58, narrowest: 72, widest: 190, indent: 14 };
const TEXT = { most: 340, least: 260, letter: 7.5, place: 100 };
const MARKS = { moved: "moved", only: "only here", value: "other value" };

export const laneOf = ({ story, left, lane }, event) =>
  left + LANES.first + lane * story.events[event].thread;

/** The room that the text of the later threads would like. */
export function textWidth({ events }, table) {
  const letters = ({ thread, verb, words, value = "" }) =>
    thread && (verb + words + value).length + 10;
  const longest = events.reduce((most, event) => Math.max(most, letters(event)), 0);
  return table.some(({ call }) => call) ? TEXT.most : Math.min(longest * TEXT.letter, TEXT.most);
}

/** Gives each run its `left`, `width` and `lane`. Runs with many threads get more than the room. */
export function layOutRuns(runs, room, wanted) {
  const share = Math.floor(room / runs.length);
  const text = wanted + (runs.length > 1 ? 0 : TEXT.place);
  let left = 0;
  for (const run of runs) {
    const gaps = run.story.threads.length - 1;
    const even = Math.floor((share - LANES.first - text) / Math.max(gaps, 1));
    run.lane = Math.max(LANES.narrowest, Math.min(even, LANES.widest));
    const last = LANES.first + gaps * run.lane;
    run.width = share - last >= Math.min(text, TEXT.least) ? share : last + text;
    run.left = left;
    left += run.width;
  }
  return left;
}

export function runHeading({ story, title, isTitled, lane, width }, runs) {
  const thread = ([name, label], index) =>
    element(
      `span.${hue(index)}`,
      { title: label, style: index < story.threads.length - 1 && `width: ${lane}px` },
      element("span.name", {}, element("bdi", {}, name)),
      lane > 150 && element("span.faint", {}, label.slice(name.length)),
    );
  const inputs = story.inputs.map((pair) => pair.join(" = ")).join(", ");
  const areAlike = runs.every((run) => String(run.story.inputs) === String(story.inputs));
  const caption = element(
    "p.caption",
    { title: `${story.message}\n${inputs}` },
    element(`span.badge.${story.tone}`, {}, story.word),
    element("b", {}, title),
    inputs && element(areAlike ? "code.faint" : "code.differs", {}, inputs),
    story.word !== "PASS" && element("span.faint", {}, story.message),
  );
  const threads = element("p.threads", {}, story.threads.map(thread));
  return element("div", { style: `width: ${width}px` }, isTitled && caption, threads);
}

/** One run's part of a row. jump(event) selects one, and swap(event, step), if given, moves one. */
export function runCell({ story, places, lane, width }, side, row, { isOpen, above, jump, swap }) {
  const number = row.events[side];
  const mark = row.marks?.[side] ?? "";
  const style = `width: ${width}px; --lane: ${lane}px; --lanes: ${story.threads.length - 1}`;
  const cell = element(`div.cell.${mark}`, { "data-side": side, style });
  if (number === null) return cell;

  const event = story.events[number];
  const [, , , place] = story.frames[story.stacks[event.stack].at(row.frame ?? -1)] ?? [];
  const remark = row.events.length === 1 ? place : above?.marks?.[side] !== mark && MARKS[mark];
  const dot = element(`span.dot.${hue(event.thread)}.${row.call ? "fold" : event.kind}`, {
    title: story.threads[event.thread][1],
  });
  if (row.call) cell.ariaExpanded = isOpen;
  else {
    dot.classList.toggle("racing", !story.cycle.length && Boolean(story.race?.includes(number)));
    dot.classList.toggle("quiet", event.step === null && event.kind !== "raise");
  }
  const margin = `margin-right: ${lane * event.thread}px`;
  const indent = `margin-left: ${LANES.indent * (row.indent ?? 0)}px`;
  return fill(
    cell,
    element("span.number", { style: margin }, !row.call && places.get(number).number),
    dot,
    element(
      "span.deed",
      { style: indent },
      row.call ? callWording(row) : eventWording(event, places, jump),
    ),
    swap && !row.call && event.step !== null && swapButtons((step) => swap(number, step)),
    element("span.place", {}, remark),
  );
}

function callWording({ call, note }) {
  return [
    element("span.twisty"),
    element("code.call", { title: call }, call),
    element("span.faint", {}, note),
  ];
}

function eventWording({ kind, verb, words, value, saw }, places, jump) {
  const title = verb + words + (value ?? "");
  const text = element(`code.words.${kind}`, { title }, element("span.verb", {}, verb), words);
  if (value === undefined && !places.has(saw)) return text;
  if (!places.has(saw)) return [text, element("code.value", { title: value }, value)];
  const where = `${value ?? ""}\nGo to step ${places.get(saw).number}, which wrote this (Enter)`;
  return [
    text,
    button("value", value ?? "↖", () => jump(saw), { title: where.trim(), tabindex: -1 }),
  ];
}

function swapButtons(swap) {
  const arrow = (step, label, title) =>
    button("quiet", label, () => swap(step), { title, "aria-label": title, tabindex: -1 });
  return element(
    "span.swaps",
    {},
    arrow(-1, "↑", "Run it before the other thread's step above (Alt+↑)"),
    arrow(1, "↓", "Run it after the other thread's step below (Alt+↓)"),
  );
}
