// Which rows of a table are in sight. A row with `end` folds the rows after it, up to that one.

export class Folds {
  visible = [];
  /** For each row, its place among those. A hidden row has that of the row that folds it. */
  positions = [];
  #table;
  #isOpen;

  constructor(table) {
    this.#table = table;
    this.#isOpen = table.map((row) => Boolean(row.open));
    this.#count();
  }

  get areAllOpen() {
    return this.#table.every(({ end }, number) => !end || this.#isOpen[number]);
  }

  isOpen(number) {
    return this.#isOpen[number];
  }

  set(number, isOpen) {
    this.#isOpen[number] = isOpen;
    this.#count();
  }

  setAll(isOpen) {
    this.#isOpen.fill(isOpen);
    this.#count();
  }

  /** Opens the folds around a row, and says whether it was hidden. */
  reveal(row) {
    if (this.visible[this.positions[row]] === row) return false;
    for (let number = 0; number < row; number++)
      this.#isOpen[number] ||= row < this.#table[number].end;
    this.#count();
    return true;
  }

  #count() {
    this.visible = [];
    this.positions = new Array(this.#table.length);
    for (let number = 0; number < this.#table.length;) {
      const next = (!this.#isOpen[number] && this.#table[number].end) || number + 1;
      this.positions.fill(this.visible.push(number) - 1, number, next);
      number = next;
    }
  }
}
