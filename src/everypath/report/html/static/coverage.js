// Steps from one miss to the next, by button or by the keys n and p.

const isMissed = (line) => line?.matches(".missed, .partly");
const sourceLines = [...document.querySelectorAll(".source .line")];
const misses = sourceLines.filter((line, at) => isMissed(line) && !isMissed(sourceLines[at - 1]));

function stepToMiss(direction) {
  const here = document.querySelector(":target");
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const inOrder = direction > 0 ? misses : misses.toReversed();
  const next = inOrder.find((line) => here?.compareDocumentPosition(line) & side) ?? inOrder[0];
  if (next) location.replace(`#${next.id}`);
}

function openTarget() {
  const file = document.querySelector(":target")?.closest("details");
  if (file) file.open = true;
}

document.getElementById("next")?.addEventListener("click", () => stepToMiss(1));
document.getElementById("previous")?.addEventListener("click", () => stepToMiss(-1));
addEventListener("keydown", (event) => {
  const direction = { n: 1, p: -1 }[event.key];
  if (direction && !event.ctrlKey && !event.metaKey && !event.altKey) stepToMiss(direction);
});
addEventListener("hashchange", openTarget);
openTarget();
