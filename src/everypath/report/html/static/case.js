// The page for a saved case, whose server can run the test again. The address holds the swaps.

import { address, addressWith, goTo } from "./address.js";
import { Asker } from "./asking.js";
import { Debugger } from "./debugger.js";
import { byId, notify } from "./dom.js";
import { FailureView, showHeadline } from "./failure.js";

const asker = new Asker(byId("trace-busy"));
const failureView = new FailureView({ swap: swapSteps, follow: () => asker.inTurn(follow) });
const stepper = new Debugger({ showStrides });
let caseEntry = null;
let swappedRuns = { of: "", runs: null };

const swapsIn = (fields) => [fields.get("from"), ...fields.getAll("swap")].join(" ");

/** Gives what went wrong, if anything did. */
async function runSwaps(fields) {
  if (swappedRuns.of === swapsIn(fields)) return "";
  const runs = fields.has("swap") ? await asker.ask("swap", fields, "Running the test") : null;
  if (!runs?.error) swappedRuns = { of: swapsIn(fields), runs };
  return runs?.error;
}

async function follow() {
  if (!caseEntry?.word) caseEntry = await asker.ask("case", address(), "Running the case");
  if (caseEntry.error)
    return showHeadline({ word: "ERROR", tone: "bad", message: caseEntry.error });
  const problem = await runSwaps(address());
  const view = failureView.show(caseEntry, problem ? null : swappedRuns.runs);
  if (problem) notify(byId("trace-notice"), `Not swapped: ${problem}`);
  byId("debugger").hidden = view !== "debugger";
  if (view === "debugger") stepper.follow();
}

function swapSteps({ name, story }, ...events) {
  const refuse = (why) => notify(byId("trace-notice"), `Not swapped: ${why}`, "doubtful");
  if (events.includes(null)) return refuse("there is no step of another thread there.");
  const steps = events.map((event) => story.events[event].step);
  if (steps.includes(null)) return refuse("threads can switch only at the steps with a solid dot.");
  const isFurther = name === "swapped";
  const changes = {
    from: isFurther ? address().get("from") : name,
    swap: [...(isFurther ? address().getAll("swap") : []), steps.join("-")],
    view: "both",
  };
  asker.inTurn(async () => {
    const problem = await runSwaps(addressWith(changes));
    if (problem) return refuse(problem);
    goTo(changes);
    await follow();
  });
}

function showStrides(strides, sources) {
  const { path, line } = strides.at(-1) ?? {};
  if (!byId("debugger").hidden) failureView.inspector.showLine(sources, path, line);
}

addEventListener("popstate", () => asker.inTurn(follow));
asker.inTurn(follow);
