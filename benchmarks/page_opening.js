// Gives the milliseconds from the start of navigation until such an element has been painted.
async (selector) => {
  do await new Promise(requestAnimationFrame);
  while (document.readyState === "loading" || !document.querySelector(selector));
  await new Promise(setTimeout);
  return performance.now();
}
