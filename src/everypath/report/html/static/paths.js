// The page for a program: joins its source, its graphs, the path, the lists and the debugger.

import { address, addressWith, goTo } from "./address.js";
import { Asker } from "./asking.js";
import { Debugger } from "./debugger.js";
import { button, byId, notify, showTabs } from "./dom.js";
import { Files } from "./editing.js";
import { Graphs } from "./graphs.js";
import { lightOnHover, markNodes, revealNode } from "./lighting.js";
import { Lists } from "./lists.js";
import { PathPanel } from "./path.js";
import { addSplitter } from "./splitters.js";

const asker = new Asker(byId("path-busy"));
const nodes = new Map();
const nodeOf = (key) => nodes.get(key);
const panel = new PathPanel(nodeOf, changePath);
const graphs = new Graphs((key) => pickNode([key]));
const files = new Files(editFile, pickNode);
const lists = new Lists(nodeOf, loadPath);
const stepper = new Debugger({ nodeOf, showStrides });
let program = null;
let shownEdits = null;

const editsIn = (fields) => [...fields].filter(([name]) => name.startsWith("file:"));
const isDebugging = () => Boolean(program.graphless) || address().get("mode") === "debugger";

function showProgram(view) {
  program = view;
  shownEdits = JSON.stringify(editsIn(address()));
  lists.forget();
  panel.forget();
  nodes.clear();
  for (const [column, { name, nodes: own }] of view.processes.entries()) {
    for (const [number, node] of own.entries()) {
      const key = `${name}:${number}`;
      nodes.set(key, { ...node, key, label: key, column, columns: view.processes.length });
    }
  }
  byId("paths").classList.toggle("graphless", Boolean(view.graphless));
  byId("as-path").hidden = view.language !== "pet";
  files.show(view);
  graphs.show(view);
}

function showPath(view, selected) {
  panel.show(view, selected);
  const { steps, choices, infeasible } = view;
  graphs.mark({
    steps,
    open: Object.keys(choices),
    next: panel.next,
    impossible: steps[infeasible],
  });
  notify(byId("path-notice"), view.problem, "doubtful");
  lists.follow();
}

function showStrides(strides) {
  if (!isDebugging()) return;
  if (program.language !== "pet") {
    const { path = "", line } = strides.at(-1) ?? {};
    return files.markLine(path.endsWith(program.sources[0].path.split("/").at(-1)) && line);
  }
  const steps = strides.map(({ name }) => name);
  graphs.mark({ steps: [...program.processes.map(({ name }) => `${name}:0`), ...steps] });
  markNodes("chosen", steps.slice(-1));
  if (steps.length) revealNode(steps.at(-1));
}

/** Makes the page show what its address says. */
async function follow() {
  if (shownEdits !== JSON.stringify(editsIn(address()))) {
    const view = await asker.ask("program", address(), "Drawing the graphs");
    if (view.error) return refuseProgram(view.error);
    showProgram(view);
  }
  notify(byId("program-notice"), program.graphless, "doubtful");
  const modes = { ...(program.graphless ? {} : { path: "Path" }), debugger: "Debugger" };
  const mode = isDebugging() ? "debugger" : "path";
  showTabs(byId("modes"), modes, mode, (name) => navigate({ mode: name === "path" ? null : name }));
  byId("path").hidden = isDebugging();
  byId("debugger").hidden = !isDebugging();
  files.markLine(null);
  if (isDebugging()) {
    graphs.mark({ steps: [] });
    markNodes("chosen", []);
    stepper.follow();
    return program.graphless || lists.follow();
  }
  const view = await askAboutPath({});
  if (!view) return;
  if (view.error) return notify(byId("path-notice"), view.error);
  goTo({ path: view.steps.join(" ") || null }, { replace: true });
  showPath(view);
}

/** If a file has changed on disk, the page shows that instead, and this gives nothing. */
async function askAboutPath(edit) {
  const fields = addressWith({ ...edit, version: program.version });
  const view = await asker.ask("path", fields, "Deciding the condition");
  if (!view.is_outdated) return view;
  shownEdits = null;
  await follow();
  notify(byId("program-notice"), "A file had changed on disk, and was read again.", "doubtful");
}

function refuseProgram(error) {
  const edits = editsIn(address()).map(([name]) => [name, null]);
  const revert = button("link", "Drop the edits", () => navigate(Object.fromEntries(edits)));
  notify(byId("program-notice"), [error, "\n", edits.length > 0 && revert]);
}

function navigate(changes) {
  asker.inTurn(() => {
    goTo(changes);
    return follow();
  });
}

function loadPath(path) {
  navigate({ path: path || null, mode: null });
}

function pickNode(keys) {
  if (!isDebugging()) panel.extend(keys);
  else if (program.language === "pet") stepper.suggest(`F ${keys[0].replace(":", " at ")}`);
}

function changePath(editNow) {
  asker.inTurn(async () => {
    const edit = editNow();
    if (!edit) return;
    const view = await askAboutPath(edit);
    if (!view) return;
    if (view.error) return notify(byId("path-notice"), view.error);
    goTo({ path: view.steps.join(" ") || null });
    showPath(view, edit.to ?? (edit.edit === "extend" ? view.steps.length - 1 : undefined));
  });
}

function editFile(path, text) {
  return asker.inTurn(async () => {
    const changes = { [`file:${path}`]: text, do: null };
    const view = await asker.ask("program", addressWith(changes), "Drawing the graphs");
    if (view.error) return view;
    goTo(changes);
    showProgram(view);
    await follow();
  });
}

byId("as-path").onclick = () => loadPath(stepper.path.join(" "));
addEventListener("popstate", () => asker.inTurn(follow));
addSplitter("sources-pane", "right");
addSplitter("side-pane", "left");
addSplitter("lists-pane", "top");
lightOnHover();
asker.inTurn(follow);
