// The steps of a run, or of two side by side, and the ways to move among them.

import { drawArrows } from "./arrows.js";
import { byId, element, fill } from "./dom.js";
import { Folds } from "./folds.js";
import { laneOf, layOutRuns, runCell, runHeading, textWidth } from "./lanes.js";
import { Rows } from "./rows.js";

export class Trace {
  runs = [];
  #side = 0;
  #viewport = byId("trace");
  #rows = new Rows(this.#viewport, this);
  #table = [];
  #folds = new Folds([]);
  #painted = [0, 0];
  #textWidth = 0;
  #page;

  /** The page has showEvent(run, event, frame), and swap(run, one, other) if it can run tests. */
  constructor(page) {
    this.#page = page;
    if (page.swap)
      this.drag = (from, to) => page.swap(this.#run, this.#eventAt(from), this.#eventAt(to));
    byId("all-races").onchange = () => this.painted(...this.#painted);
    byId("fold-all").onclick = () => this.#foldAll();
    new ResizeObserver(() => this.#layOut()).observe(this.#viewport);
  }

  /** Each run has a story and a title. A row has an event for each, or folds the rows after it. */
  show(runs, table) {
    this.#table = table;
    this.#folds = new Folds(table);
    this.runs = runs.map((run, side) => {
      const places = new Map();
      for (const [row, { events, end }] of table.entries()) {
        if (!end && events[side] !== null)
          places.set(events[side], { row, number: places.size + 1 });
      }
      return { ...run, places };
    });
    this.#textWidth = textWidth(runs[0].story, table);
    this.#side = 0;
    this.#rows.selected = -1;
    this.#viewport.classList.toggle("paired", runs.length > 1);
    this.#viewport.scrollTo(0, 0);
    byId("fold-all").hidden = !table.some(({ end }) => end);
    this.#layOut();
  }

  /** To where two runs first differ, or else to what best explains the one. */
  jumpToCause() {
    const { race, raising, cycle, waits } = this.#run.story;
    const difference = this.#table.findIndex((row) => row.marks?.some(Boolean));
    if (difference >= 0) this.#rows.choose(this.#folds.positions[difference]);
    else this.jump([...cycle, ...waits][0]?.event ?? race?.[0] ?? raising ?? 0);
  }

  jump(event) {
    const { row } = this.#run.places.get(event) ?? {};
    if (row === undefined) return this.#page.showEvent(this.#run, null);
    if (this.#folds.reveal(row)) this.#layOut();
    this.#rows.choose(this.#folds.positions[row]);
  }

  /** To the next event on a line of the source, and round to the first. Says if there is one. */
  jumpToLine(path, line) {
    const { story, places } = this.#run;
    const isThere = (frame) => story.frames[frame][0] === path && story.frames[frame][1] === line;
    const there = [...places].filter(([event]) =>
      story.stacks[story.events[event].stack].some(isThere),
    );
    const found = there.find(([, { row }]) => row > this.#selectedRow) ?? there[0];
    if (found) this.jump(found[0]);
    return Boolean(found);
  }

  draw(index) {
    const number = this.#folds.visible[index];
    const row = this.#table[number];
    const isOpen = this.#folds.isOpen(number);
    if (row.end && !row.call) {
      return element(
        "div.stretch",
        { "aria-expanded": String(isOpen) },
        element("span.twisty"),
        row.note,
      );
    }
    const swap = this.#page.swap && ((event, step) => this.#swapWithNearest(event, step));
    const cell = (run, side) => {
      const jump = (event) => {
        this.#side = side;
        this.#viewport.focus();
        this.jump(event);
      };
      return runCell(run, side, row, { isOpen, above: this.#table[number - 1], jump, swap });
    };
    return element("div", {}, this.runs.map(cell));
  }

  select(index, press) {
    const { events, frame } = this.#table[this.#folds.visible[index]];
    this.#side = Number(press?.target.closest(".cell")?.dataset.side ?? this.#side);
    if (events[this.#side] === null && events.some((event) => event !== null))
      this.#side = 1 - this.#side;
    this.#viewport.dataset.side = this.#side;
    const dot = this.#viewport.querySelector(
      `[aria-selected=true] [data-side="${this.#side}"] .dot`,
    );
    dot?.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.painted(...this.#painted);
    this.#page.showEvent(this.#run, events[this.#side], frame);
  }

  activate(index, press) {
    const number = this.#folds.visible[index];
    if (this.#table[number].end) return this.#fold(number, !this.#folds.isOpen(number));
    const { saw } = this.#run.story.events[this.#eventAt(index)];
    if (!press && saw !== undefined) this.jump(saw);
  }

  key({ key, altKey, shiftKey }) {
    const upOrDown = (altKey || shiftKey) && { ArrowUp: -1, ArrowDown: 1 }[key];
    const across = !altKey && { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (upOrDown && this.#page.swap)
      this.#swapWithNearest(this.#eventAt(this.#rows.selected), upOrDown);
    else if (across && this.#table[this.#selectedRow].end)
      this.#fold(this.#selectedRow, across > 0);
    else if (across && this.runs.length > 1) {
      this.#side = Number(across > 0);
      this.select(this.#rows.selected);
    } else return false;
    return true;
  }

  painted(first, end) {
    this.#painted = [first, end];
    const ends = (side, event) => ({
      x: laneOf(this.runs[side], event),
      row: this.#folds.positions[this.runs[side].places.get(event)?.row],
    });
    const leftmost = (side, one, other) => {
      let least = Infinity;
      for (let index = Math.min(one, other); index <= Math.max(one, other); index++) {
        const event = this.#table[this.#folds.visible[index]].events[side];
        if (event !== null) least = Math.min(least, laneOf(this.runs[side], event));
      }
      return least;
    };
    const chosen = this.runs.map((run) =>
      run === this.#run ? this.#eventAt(this.#rows.selected) : null,
    );
    drawArrows(this.#rows.sheet, this.runs, chosen, { ends, leftmost }, first, end);
  }

  get #run() {
    return this.runs[this.#side];
  }

  get #selectedRow() {
    return this.#folds.visible[this.#rows.selected];
  }

  #eventAt(index) {
    return this.#table[this.#folds.visible[index]]?.events[this.#side] ?? null;
  }

  #swapWithNearest(event, step) {
    if (event === null) return;
    const { events } = this.#run.story;
    const order = [...this.#run.places.keys()];
    if (step < 0) order.reverse();
    const isRival = (other) =>
      events[other].step !== null && events[other].thread !== events[event].thread;
    this.#page.swap(this.#run, event, order.slice(order.indexOf(event)).find(isRival) ?? null);
  }

  #fold(number, isOpen) {
    this.#folds.set(number, isOpen);
    this.#layOut();
  }

  #foldAll() {
    const selected = this.#selectedRow;
    this.#folds.setAll(!this.#folds.areAllOpen);
    this.#layOut();
    this.#rows.choose(this.#folds.positions[selected] ?? 0);
  }

  #layOut() {
    const width = layOutRuns(this.runs, this.#viewport.clientWidth, this.#textWidth);
    fill(byId("fold-all"), this.#folds.areAllOpen ? "Fold all" : "Unfold all");
    fill(
      byId("trace-head"),
      this.runs.map((run) => runHeading(run, this.runs)),
    );
    byId("trace-head").style.width = this.#rows.sheet.style.width = `${width}px`;
    this.#rows.show(this.#folds.visible.length);
  }
}
