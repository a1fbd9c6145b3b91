// Scrolls an element on each of 120 frames, and gives the milliseconds between them.
async ([selector, pixels]) => {
  const scroller = document.querySelector(selector);
  const times = [];
  scroller.scrollTop = 0;
  for (let frame = 0; frame <= 120; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    const before = scroller.scrollTop;
    scroller.scrollTop += pixels;
    if (scroller.scrollTop === before) scroller.scrollTop = 0;
  }
  return times.slice(1).map((time, index) => time - times[index]);
}
