// One step in a list of them: its number, and then, indented by process, its shape and its text.

import { drawn, element, hue } from "./dom.js";

const INDENTS_PIXELS = 96;

/** The path of a node's outline, around the origin. */
export function outline(shape, width, height) {
  const [x, y] = [width / 2, height / 2];
  const inset = Math.min(0.2 * width, 0.6 * y + 4);
  return {
    box: `M${-x} ${-y}H${x}V${y}H${-x}Z`,
    diamond: `M${-x} 0L0 ${-y}L${x} 0L0 ${y}Z`,
    hexagon: `M${-x} 0l${inset} ${-y}H${x - inset}L${x} 0l${-inset} ${y}H${inset - x}Z`,
    oval: `M${y - x} ${-y}H${x - y}a${y} ${y} 0 0 1 0 ${height}H${y - x}a${y} ${y} 0 0 1 0 ${-height}Z`,
  }[shape];
}

export function glyph(shape) {
  const height = shape === "diamond" ? 12 : 9;
  const path = drawn("path", { d: outline(shape, 14, height) });
  return drawn("svg.glyph", { viewBox: "-8 -7 16 14", role: "img", "aria-label": shape }, path);
}

/** `step` has key, label, text, column and columns, and perhaps shape. */
export function stepRow(number, step, ...after) {
  const indent = Math.min(28, INDENTS_PIXELS / Math.max(step.columns - 1, 1)) * step.column;
  return element(
    `div.step.${hue(step.column)}`,
    { "data-key": step.key },
    element("span.number", { style: `margin-right: ${indent}px` }, String(number)),
    step.shape && glyph(step.shape),
    element("span.label", {}, step.label),
    element(`code.text.${step.kind ?? ""}`, { title: step.text }, step.text),
    after,
  );
}
