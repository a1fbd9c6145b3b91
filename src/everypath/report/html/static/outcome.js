// How a run ended: its race, its cycle of waits or its traceback, and what it printed.

import { button, byId, element, fill, hue } from "./dom.js";

const RACE = "The race";

/** swap(one, other), if given, runs them the other way round. */
export function showOutcome({ story, places }, suspect, trace, swap) {
  const who = (thread) => element(`b.${hue(thread)}`, {}, story.threads[thread][0]);
  const link = (event, text) => button("link", text, () => trace.jump(event));
  const section = (title, ...content) =>
    element(title === RACE ? "section.race" : "section", {}, element("h3", {}, title), content);
  const stepLink = (event) => link(event, `step ${places.get(event).number}`);

  const racer = (number) => {
    const { thread, verb, words, value = "" } = story.events[number];
    const deed = element("code", {}, verb + words + value);
    return element("li", {}, who(thread), " ", deed, " at ", stepLink(number));
  };
  const waiter = ({ thread, subject, holding, event, taken }) =>
    element(
      "li",
      {},
      [who(thread), " waits for ", element("code", {}, subject)],
      event !== null && [" at ", stepLink(event)],
      holding && `, which ${holding}`,
      holding && taken !== null && [" since ", stepLink(taken)],
    );

  const { race, cycle, waits, traceback, values, raising, output, limits } = story;
  const sections = [
    cycle.length > 0 &&
      section(
        "A cycle of waits",
        element("ol.cycle", {}, cycle.map(waiter)),
        element("ul.faint", {}, waits.map(waiter)),
      ),
    !cycle.length &&
      waits.length > 0 &&
      section("Waits that nothing can end", element("ul", {}, waits.map(waiter))),
    race &&
      !cycle.length &&
      section(
        RACE,
        element("ul", {}, race.map(racer)),
        element("p.faint", {}, "The other order avoids this failure."),
        swap && button("", "Swap them", () => swap(...race)),
      ),
    traceback &&
      section(
        ["Traceback in ", link(raising, story.threads[story.events[raising].thread][0])],
        element("pre", {}, traceback),
        element("pre.faint", {}, values.map((pair) => `  ${pair.join(" = ")}`).join("\n")),
      ),
    suspect &&
      element(
        "p.suspect",
        {},
        element("b", {}, "Suspect "),
        element("code", {}, suspect.name),
        " at ",
        button("link", suspect.place, suspect.show),
        `: ${suspect.reason}.`,
      ),
    limits.length > 0 &&
      section(
        "Limits",
        element(
          "ul",
          {},
          limits.map((limit) => element("li", {}, limit)),
        ),
      ),
    output && section("Output", element("pre", {}, output)),
  ];
  const otherwise = element("p.empty", {}, `${story.word}: ${story.message}.`);
  fill(byId("outcome"), sections.some(Boolean) ? sections : otherwise);
}
