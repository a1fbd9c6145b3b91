// An edge between panes can be dragged, or moved with the arrow keys.

import { byId, element } from "./dom.js";

const KEY_PIXELS = 24;

/** Sets the CSS variable --ID, from which the page's grid takes the size of that pane. */
export function addSplitter(id, edge) {
  const pane = byId(id);
  const isUpright = edge !== "top";
  const moveTo = (at) => {
    const { left, right, bottom } = pane.getBoundingClientRect();
    const size = { left: right - at, right: at - left, top: bottom - at }[edge];
    pane.parentElement.style.setProperty(`--${id}`, `${size}px`);
  };
  const splitter = element(`div.splitter.${edge}`, {
    role: "separator",
    tabindex: 0,
    "aria-label": "Resize",
    "aria-orientation": isUpright ? "vertical" : "horizontal",
    onpointerdown(event) {
      event.preventDefault();
      splitter.setPointerCapture(event.pointerId);
    },
    onpointermove({ pointerId, clientX, clientY }) {
      if (splitter.hasPointerCapture(pointerId)) moveTo(isUpright ? clientX : clientY);
    },
    onkeydown({ key }) {
      const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
      if (step) moveTo(pane.getBoundingClientRect()[edge] + step * KEY_PIXELS);
    },
  });
  pane.append(splitter);
}
