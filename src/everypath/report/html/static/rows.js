// A list with one selected row. Only the rows in view exist, so its length costs nothing.

import { element } from "./dom.js";

export const ROW_HEIGHT = 24;
const SPARE_ROWS = 8;
const DRAG_PIXELS = 6;

export class Rows {
  count = 0;
  selected = -1;
  #viewport;
  #owner;
  #shown = new Map();
  #range = "";

  /**
   * The owner has draw(index) and perhaps select(index, event), activate(index) for a click or
   * Enter, key(event), drag(from, to) and painted(first, end).
   */
  constructor(viewport, owner) {
    this.#viewport = viewport;
    this.#owner = owner;
    this.sheet = viewport.appendChild(element("div.rows"));
    Object.assign(viewport, { tabIndex: 0, role: "listbox" });
    viewport.addEventListener("scroll", () => this.#paint(), { passive: true });
    viewport.addEventListener("keydown", (event) => this.#key(event));
    this.sheet.addEventListener("pointerdown", (event) => this.#press(event));
    new ResizeObserver(() => this.#paint()).observe(viewport);
  }

  show(count = this.count) {
    this.count = count;
    this.selected = Math.min(this.selected, count - 1);
    this.sheet.style.height = `${count * ROW_HEIGHT}px`;
    for (const row of this.#shown.values()) row.remove();
    this.#shown.clear();
    this.#range = "";
    this.#paint();
  }

  /** Selects a row and brings it into view. */
  choose(index, event) {
    this.selected = Math.max(Math.min(index, this.count - 1), this.count ? 0 : -1);
    if (this.selected < 0) return;
    const top = this.selected * ROW_HEIGHT - this.#viewport.scrollTop;
    const room = this.#height - ROW_HEIGHT;
    const isFar = top < -2 * ROW_HEIGHT || top > room + 2 * ROW_HEIGHT;
    const wanted = isFar ? room / 2 : Math.max(0, Math.min(top, room));
    this.#viewport.scrollTop += top - wanted;
    this.#paint();
    this.#markSelected();
    this.#owner.select?.(this.selected, event);
  }

  /** What is left of the viewport under its sticky heading, if it has one. */
  get #height() {
    return this.#viewport.clientHeight - this.sheet.offsetTop;
  }

  #paint() {
    const block = Math.floor(this.#viewport.scrollTop / ROW_HEIGHT / SPARE_ROWS);
    const first = Math.max((block - 1) * SPARE_ROWS, 0);
    const end = Math.min(first + Math.ceil(this.#height / ROW_HEIGHT) + 3 * SPARE_ROWS, this.count);
    if (this.#range === `${first} ${end}`) return;
    this.#range = `${first} ${end}`;
    for (const [index, row] of this.#shown) {
      if (index < first || index >= end) this.#shown.delete(index) && row.remove();
    }
    for (let index = end - 1; index >= first; index--) {
      if (this.#shown.has(index)) continue;
      const row = this.#owner.draw(index);
      row.classList.add("row");
      row.style.top = `${index * ROW_HEIGHT}px`;
      Object.assign(row, { id: `${this.#viewport.id}-${index}`, role: "option" });
      Object.assign(row, { ariaPosInSet: index + 1, ariaSetSize: this.count });
      this.sheet.insertBefore(row, this.#shown.get(index + 1) ?? null);
      this.#shown.set(index, row);
    }
    this.#markSelected();
    this.#owner.painted?.(first, end);
  }

  #markSelected() {
    for (const [index, row] of this.#shown) row.ariaSelected = index === this.selected;
    this.#viewport.setAttribute("aria-activedescendant", this.#shown.get(this.selected)?.id ?? "");
  }

  #key(event) {
    if (event.target !== this.#viewport || !this.count) return;
    const page = Math.floor(this.#height / ROW_HEIGHT) - 1;
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page };
    const step = { ...steps, Home: -this.count, End: this.count }[event.key];
    if (this.selected >= 0 && this.#owner.key?.(event)) event.stopPropagation();
    else if (event.altKey || event.ctrlKey || event.metaKey) return;
    else if (step) this.choose(this.selected + step);
    else if (event.key === "Enter" && this.selected >= 0) this.#owner.activate?.(this.selected);
    else return;
    event.preventDefault();
  }

  #indexAt({ clientY }) {
    const index = Math.floor((clientY - this.sheet.getBoundingClientRect().top) / ROW_HEIGHT);
    return Math.max(0, Math.min(index, this.count - 1));
  }

  #press(press) {
    if (press.button || press.target.closest("button")) return;
    const from = this.#indexAt(press);
    const gesture = new AbortController();
    const listen = (type, listener) => addEventListener(type, listener, { signal: gesture.signal });
    let isDrag = false;
    const markTarget = (to) => {
      for (const [index, row] of this.#shown) {
        row.classList.toggle("drop-above", index === to && to < from);
        row.classList.toggle("drop-below", index === to && to > from);
      }
    };
    listen("pointermove", (move) => {
      if (!this.#owner.drag || (!isDrag && Math.abs(move.clientY - press.clientY) < DRAG_PIXELS))
        return;
      if (!isDrag) this.choose(from, press);
      isDrag = true;
      markTarget(this.#indexAt(move));
    });
    listen("pointercancel", () => {
      gesture.abort();
      markTarget(from);
    });
    listen("pointerup", (release) => {
      gesture.abort();
      markTarget(from);
      const to = this.#indexAt(release);
      if (isDrag) return to !== from && this.#owner.drag(from, to);
      this.choose(from, press);
      this.#owner.activate?.(from, press);
    });
  }
}
