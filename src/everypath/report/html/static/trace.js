// The steps of a run, or of two side by side: a lane for each thread, and a row for each event.

import { drawArrows } from "./arrows.js";
import { button, byId, element, fill, hue } from "./dom.js";
import { Rows } from "./rows.js";

// In pixels. An event's text starts at its lane, and may run over the lanes to its right.
const LANES = { first: 58, narrowest: 72, widest: 190, text: 370, leastText: 200, indent: 14 };
const MARKS = { moved: "moved", only: "only here", value: "other value" };

export class Trace {
  side = 0;
  runs = [];
  #viewport = byId("trace");
  #rows = new Rows(this.#viewport, this);
  #table = [];
  #isOpen = [];
  #visible = [];
  #positions = [];
  #painted = [0, 0];
  #page;

  /** The page has showEvent(run, event, frame), and swap(run, one, other) if it can run the test. */
  constructor(page) {
    this.#page = page;
    if (page.swap) this.drag = (from, to) => this.#swap(this.#eventAt(from), this.#eventAt(to));
    byId("all-races").onchange = () => this.painted(...this.#painted);
    byId("fold-all").onclick = () => this.#foldAll();
    new ResizeObserver(() => this.runs.length && this.#layOut()).observe(this.#viewport);
  }

  /** Each run has a story and a title. A row has an event for each, or folds the rows after it. */
  show(runs, table) {
    this.#table = table;
    this.#isOpen = table.map((row) => row.open);
    this.runs = runs.map((run, side) => {
      const places = new Map();
      for (const [row, { events, end }] of table.entries()) {
        if (!end && events[side] !== null) places.set(events[side], { row, number: places.size + 1 });
      }
      return { ...run, places };
    });
    this.side = 0;
    this.#viewport.classList.toggle("paired", runs.length > 1);
    this.#viewport.scrollTo(0, 0);
    this.#rows.selected = -1;
    this.#refold();
  }

  /** To where two runs first differ, or else to what best explains the one. */
  jumpToCause() {
    const { race, raising, cycle, waits } = this.runs[0].story;
    const difference = this.#table.findIndex((row) => row.marks);
    if (difference >= 0) this.#rows.choose(this.#positions[difference]);
    else this.jump([...cycle, ...waits][0]?.event ?? race?.[0] ?? raising ?? 0);
  }

  /** Selects an event of the current run, and opens the folds around it. */
  jump(event) {
    const { row } = this.runs[this.side].places.get(event) ?? {};
    if (row === undefined) return this.#page.showEvent(this.runs[this.side], null);
    const around = this.#table.map(({ end }, index) => index < row && row < end);
    if (around.some((is, index) => is && !this.#isOpen[index])) {
      this.#isOpen = this.#isOpen.map((is, index) => is || around[index]);
      this.#refold();
    }
    this.#rows.choose(this.#positions[row]);
  }

  /** To the next event on a line of the source, and round to the first. */
  jumpToLine(path, line) {
    const { story, places } = this.runs[this.side];
    const isThere = (frame) => story.frames[frame][0] === path && story.frames[frame][1] === line;
    const there = [...places].filter(([event]) => story.stacks[story.events[event].stack].some(isThere));
    const selected = this.#visible[this.#rows.selected];
    const found = there.find(([, { row }]) => row > selected) ?? there[0];
    if (found) this.jump(found[0]);
  }

  draw(index) {
    const number = this.#visible[index];
    const row = this.#table[number];
    if (row.end && !row.call) {
      return element("div.stretch", { "aria-expanded": String(Boolean(this.#isOpen[number])) }, element("span.twisty"), row.note);
    }
    return element("div", {}, this.runs.map((run, side) => this.#cell(run, side, row, number)));
  }

  select(index, press) {
    const { events, frame } = this.#table[this.#visible[index]];
    this.side = Number(press?.target.closest(".cell")?.dataset.side ?? this.side);
    if (events[this.side] === null && events.some((event) => event !== null)) this.side = 1 - this.side;
    this.#viewport.dataset.side = this.side;
    this.#viewport.querySelector(`[aria-selected=true] [data-side="${this.side}"] .dot`)?.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.painted(...this.#painted);
    this.#page.showEvent(this.runs[this.side], events[this.side], frame);
  }

  activate(index, press) {
    const number = this.#visible[index];
    if (this.#table[number].end) this.#setOpen(number, !this.#isOpen[number]);
    else if (!press) this.#jumpToWrite();
  }

  key({ key, altKey, shiftKey }) {
    const number = this.#visible[this.#rows.selected];
    const upOrDown = (altKey || shiftKey) && { ArrowUp: -1, ArrowDown: 1 }[key];
    const across = !altKey && { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (upOrDown && this.#page.swap) this.#swapWithNearest(this.#eventAt(this.#rows.selected), upOrDown);
    else if (across && this.#table[number].end) this.#setOpen(number, across > 0);
    else if (across && this.runs.length > 1) {
      this.side = Number(across > 0);
      this.select(this.#rows.selected);
    } else return false;
    return true;
  }

  painted(first, end) {
    this.#painted = [first, end];
    const selected = this.#eventAt(this.#rows.selected);
    const ends = (side, event) => {
      const { story, places, left, lane } = this.runs[side];
      const x = left + LANES.first + lane * story.events[event].thread;
      return { x, row: this.#positions[places.get(event)?.row] };
    };
    const chosen = this.runs.map((_, side) => (side === this.side ? selected : null));
    drawArrows(this.#rows.sheet, this.runs, chosen, ends, first, end);
  }

  #cell({ story, places, lane, width }, side, row, rowNumber) {
    const number = row.events[side];
    const mark = row.marks?.[side] ?? "";
    const style = `width: ${width}px; --lane: ${lane}px; --lanes: ${story.threads.length - 1}`;
    const cell = element(`div.cell.${mark}`, { "data-side": side, style });
    if (number === null) return cell;
    const event = story.events[number];
    const [, , , place] = story.frames[story.stacks[event.stack].at(row.frame ?? -1)] ?? [];
    const isNewMark = this.#table[rowNumber - 1]?.marks?.[side] !== mark;
    const isRacing = !row.call && !story.cycle.length && story.race?.includes(number);
    if (row.call) cell.ariaExpanded = Boolean(this.#isOpen[rowNumber]);
    const content = row.call
      ? [element("span.twisty"), element("code.call", { title: row.call }, row.call), element("span.faint", {}, row.note)]
      : this.#wording(event, side, places);
    return fill(
      cell,
      element("span.number", { style: `margin-right: ${lane * event.thread}px` }, !row.call && places.get(number).number),
      element(`span.dot.${hue(event.thread)}.${row.call ? "fold" : event.kind}.${isRacing ? "racing" : ""}.${event.step === null && event.kind !== "raise" ? "quiet" : ""}`, { title: story.threads[event.thread][1] }),
      element("span.deed", { style: `padding-left: ${6 + LANES.indent * (row.indent ?? 0)}px` }, content),
      this.#page.swap && !row.call && event.step !== null && this.#swapButtons(number),
      element("span.place", {}, this.runs.length > 1 ? isNewMark && MARKS[mark] : place),
    );
  }

  #wording({ kind, verb, words, value, saw }, side, places) {
    const text = element(`code.words.${kind}`, { title: verb + words + (value ?? "") }, element("span.verb", {}, verb), words);
    if (value === undefined) return text;
    if (!places.has(saw)) return [text, element("code.value", { title: value }, value)];
    const jump = () => {
      this.side = side;
      this.#viewport.focus();
      this.jump(saw);
    };
    const title = `${value}\nGo to step ${places.get(saw).number}, which wrote this (Enter)`;
    return [text, button("value", value, jump, { title, tabindex: -1 })];
  }

  #swapButtons(event) {
    const swap = (step, label, title) =>
      button("quiet", label, () => this.#swapWithNearest(event, step), { title, "aria-label": title, tabindex: -1 });
    return element(
      "span.swaps",
      {},
      swap(-1, "↑", "Run it before the other thread's step above (Alt+↑)"),
      swap(1, "↓", "Run it after the other thread's step below (Alt+↓)"),
    );
  }

  #swapWithNearest(event, step) {
    const { story, places } = this.runs[this.side];
    const order = step > 0 ? [...places.keys()] : [...places.keys()].reverse();
    const isRival = (other) =>
      story.events[other].step !== null && story.events[other].thread !== story.events[event].thread;
    if (event !== null) this.#swap(event, order.slice(order.indexOf(event)).find(isRival) ?? null);
  }

  #swap(one, other) {
    this.#page.swap(this.runs[this.side], one, other);
  }

  #eventAt(index) {
    return this.#table[this.#visible[index]]?.events[this.side] ?? null;
  }

  #jumpToWrite() {
    const { saw } = this.runs[this.side].story.events[this.#eventAt(this.#rows.selected)];
    if (saw !== undefined) this.jump(saw);
  }

  #setOpen(number, isOpen) {
    this.#isOpen[number] = isOpen;
    this.#refold();
  }

  get #isAllOpen() {
    return this.#table.every(({ end }, number) => !end || this.#isOpen[number]);
  }

  #foldAll() {
    const selected = this.#visible[this.#rows.selected];
    this.#isOpen.fill(!this.#isAllOpen);
    this.#refold();
    this.#rows.choose(this.#positions[selected]);
  }

  /** A hidden row has the position of the row that folds it, where its arrows then end. */
  #refold() {
    this.#visible = [];
    this.#positions = new Array(this.#table.length);
    for (let number = 0; number < this.#table.length; ) {
      const next = (!this.#isOpen[number] && this.#table[number].end) || number + 1;
      this.#positions.fill(this.#visible.push(number) - 1, number, next);
      number = next;
    }
    fill(byId("fold-all"), this.#isAllOpen ? "Fold all" : "Unfold all");
    byId("fold-all").hidden = !this.#table.some(({ end }) => end);
    this.#layOut();
  }

  #layOut() {
    const room = Math.floor(this.#viewport.clientWidth / this.runs.length);
    const text = LANES.text + (this.runs.length > 1 ? 0 : 70);
    let left = 0;
    for (const run of this.runs) {
      const gaps = run.story.threads.length - 1;
      const even = Math.floor((room - LANES.first - text) / Math.max(gaps, 1));
      run.lane = Math.max(LANES.narrowest, Math.min(even, LANES.widest));
      run.width = Math.max(room, LANES.first + gaps * run.lane + LANES.leastText);
      run.left = left;
      left += run.width;
    }
    fill(byId("trace-head"), this.runs.map((run) => this.#heading(run)));
    byId("trace-head").style.width = this.#rows.sheet.style.width = `${left}px`;
    this.#rows.show(this.#visible.length);
  }

  #heading({ story, title, isTitled, lane, width }) {
    const last = story.threads.length - 1;
    const thread = ([name, label], index) =>
      element(
        `span.${hue(index)}`,
        { title: label, style: index < last && `width: ${lane}px` },
        name,
        lane > 150 && element("span.faint", {}, label.slice(name.length)),
      );
    const inputs = story.inputs.map((pair) => pair.join(" = ")).join(", ");
    const caption = element(
      "p.caption",
      { title: `${story.message}\n${inputs}` },
      element(`span.badge.${story.tone}`, {}, story.word),
      element("b", {}, title),
      story.word !== "PASS" && element("span.faint", {}, story.message),
      element("code.faint", {}, inputs),
    );
    const threads = element("p.threads", {}, story.threads.map(thread));
    return element("div", { style: `width: ${width}px` }, isTitled && caption, threads);
  }
}
