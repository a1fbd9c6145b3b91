// Arrows over a trace: its races, its waits for locks, and the write that the selected read saw.

import { byId, drawn, hue } from "./dom.js";
import { ROW_HEIGHT } from "./rows.js";

// How far each kind runs left of every dot that it passes, in pixels. Text is only right of a dot.
const SWERVES = { race: 12, wait: 9, saw: 17, other: 8 };
const DOT_RADIUS = 6;
const CORNER = 5;

/**
 * ends(side, event) gives an event's x and row, and leftmost(side, one, other) the least x in the
 * rows from one to the other. Only rows from `first` to `end` are drawn over.
 */
export function drawArrows(sheet, runs, selected, { ends, leftmost }, first, end) {
  const arrows = [];
  const isInView = ({ row }) => row >= first && row < end;
  for (const [side, { story }] of runs.entries()) {
    const add = (kind, pair, extra = 0, colour = "") => {
      const [from, to] = pair.map((event) => ends(side, event));
      const isWanted = kind !== "other" || isInView(from) || isInView(to);
      if (isWanted && Math.abs(from.row - to.row) > 0) {
        const x = leftmost(side, from.row, to.row) - SWERVES[kind] - extra - CORNER;
        arrows.push(arrow(`${kind}.${colour}`, x, from, to));
      }
    };
    const isShown = (pair) =>
      byId("all-races").checked || (!story.cycle.length && pair.includes(selected[side]));
    const isOther = (pair) => pair[0] !== story.race?.[0] || pair[1] !== story.race[1];
    for (const pair of story.races) if (isOther(pair) && isShown(pair)) add("other", pair);
    const saw = story.events[selected[side]]?.saw;
    if (saw !== undefined) add("saw", [saw, selected[side]]);
    for (const [index, { event, taken, thread }] of [...story.cycle, ...story.waits].entries()) {
      if (event !== null && taken !== null)
        add("wait", [event, taken], 4 * (index % 3), hue(thread));
    }
    if (story.race && !story.cycle.length) add("race", story.race);
  }
  const [top, height] = [first * ROW_HEIGHT, (end - first) * ROW_HEIGHT];
  const style = `top: ${top}px; height: ${height}px`;
  const shifted = drawn("g", { transform: `translate(0 ${-top})` }, arrows);
  sheet.querySelector(".arrows")?.remove();
  sheet.prepend(drawn("svg.arrows", { style, "aria-hidden": "true" }, shifted));
}

function arrow(classes, x, from, to) {
  const [fromY, toY] = [from, to].map(({ row }) => (row + 0.5) * ROW_HEIGHT);
  const [turn, tip] = [Math.sign(toY - fromY) * CORNER, to.x - DOT_RADIUS];
  const line =
    `M${from.x - DOT_RADIUS} ${fromY}H${x + CORNER}q${-CORNER} 0 ${-CORNER} ${turn}` +
    `V${toY - turn}q0 ${turn} ${CORNER} ${turn}H${tip - 4}`;
  return drawn(
    `g.${classes}`,
    {},
    drawn("path.shaft", { d: line }),
    drawn("path.tip", { d: `M${tip} ${toY}l-6 -3.5v7z` }),
  );
}
