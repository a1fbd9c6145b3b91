// Lights the calls of the function under the pointer, and opens a file before jumping into it.

function lightCalls(node) {
  for (const call of document.querySelectorAll(".call")) {
    call.classList.toggle("lit", call.dataset.ends.split(" ").includes(node));
  }
}

for (const kind of ["pointerover", "focusin"]) {
  document.addEventListener(kind, (event) => lightCalls(event.target.closest(".node")?.dataset.node));
}

document.addEventListener("click", (event) => {
  const target = event.target.closest("a")?.getAttribute("href");
  const file = target && document.getElementById(target.slice(1))?.closest("details");
  if (file) file.open = true;
});
