// The program's files, each of which can be edited in place. Nothing is written to disk.

import { address } from "./address.js";
import { button, byId, element, fill, notify, sourceView } from "./dom.js";

const NEW_PROCESS = "begin\n  \nend\n";
const MOST_ROWS = 16;

export class Files {
  #host = byId("sources");
  #program = { sources: [] };
  #editors = new Map(); // by path; that of a new process is ""
  #edit;

  /** edit(path, text) tries a new text, or with null the file on disk. It gives any refusal. */
  constructor(edit, pick) {
    this.#edit = edit;
    byId("add-process").onclick = () => this.#add();
    this.#host.addEventListener("click", ({ target }) => {
      const keys = target.closest("mark")?.dataset.key;
      if (keys && getSelection().isCollapsed) pick(keys.split(" "));
    });
  }

  show(program) {
    const isFirst = !this.#program.sources.length;
    this.#program = program;
    byId("add-process").hidden = program.language !== "pet";
    this.#draw();
    if (isFirst) this.#host.querySelector("mark")?.scrollIntoView({ block: "center" });
  }

  /** For a step of a Python test, which has a line and no node. */
  markLine(line) {
    this.#host.querySelector(".here")?.classList.remove("here");
    const found = byId(`s0-${line}`);
    found?.classList.add("here");
    found?.scrollIntoView({ block: "nearest" });
  }

  #draw() {
    const { scrollTop } = this.#host;
    const files = this.#program.sources.map(
      (each) => this.#editors.get(each.path) ?? this.#file(each),
    );
    fill(this.#host, files, this.#editors.get("")).scrollTop = scrollTop;
  }

  #file(source) {
    const { path, text, html, added } = source;
    const name = path.split("/").at(-1);
    const revert = async () =>
      notify(byId("program-notice"), (await this.#edit(path, null))?.error);
    const whenEdited = () => [
      element("span.badge.doubtful", { title: "Only in this page" }, added ? "added" : "edited"),
      button("quiet.far", "↓", () => download(name, text), {
        title: "Download",
        "aria-label": "Download",
      }),
      button("quiet", added ? "Remove" : "Revert", revert),
    ];
    const edit = button("quiet.edit", "Edit", () => this.#open(source), {
      "aria-label": `Edit ${name}`,
    });
    const heading = element(
      "header",
      {},
      element("code", { title: path }, name),
      address().has(`file:${path}`) && whenEdited(),
      !this.#program.graphless && edit,
    );
    return element("article.file", { "data-path": path }, heading, sourceView(html));
  }

  #open({ path, text }) {
    const first = this.#host.querySelector(`[data-path="${CSS.escape(path)}"] mark`);
    const line = Number(first?.closest(".line").id.split("-")[1] ?? 1);
    const box = this.#editor(path, element("code", {}, path.split("/").at(-1)), text, () => path);
    placeCaret(box, line, 1);
  }

  #add() {
    if (this.#editors.has("")) return this.#editors.get("").querySelector("textarea").focus();
    const isTaken = (name) => this.#program.sources.some(({ path }) => path === `${name}.pet`);
    let number = 1;
    while (isTaken(`added${number}`)) number++;
    const name = element("input.mono", {
      "aria-label": "The process's name",
      value: `added${number}`,
      required: true,
      pattern: "\\w+",
      title: "Letters, digits and underscores",
      oninput: () => name.setCustomValidity(isTaken(name.value) ? "That name is taken." : ""),
    });
    placeCaret(
      this.#editor("", name, NEW_PROCESS, () => `${name.value}.pet`),
      2,
      3,
    );
  }

  /** Opens one, and gives its text box. */
  #editor(key, heading, text, path) {
    const rows = Math.min(text.split("\n").length + 1, MOST_ROWS);
    const box = element(
      "textarea",
      { "aria-label": "Source", spellcheck: "false", wrap: "off", rows },
      text,
    );
    const notice = element("div.notice", { role: "alert", hidden: true });
    const close = () => {
      this.#editors.delete(key);
      this.#draw();
      this.#host.querySelector(`[data-path="${CSS.escape(path())}"] .edit`)?.focus();
    };
    const onsubmit = async (event) => {
      event.preventDefault();
      const refusal = await this.#edit(path(), box.value);
      if (!refusal) return close();
      const isHere = refusal.path === path();
      notify(notice, isHere ? `Line ${refusal.line}: ${refusal.problem}.` : refusal.error);
      if (isHere) placeCaret(box, refusal.line, refusal.column, 1);
      notice.scrollIntoView({ block: "nearest" });
    };
    const onkeydown = ({ key: pressed, ctrlKey, metaKey }) =>
      pressed === "Enter" && (ctrlKey || metaKey) && form.requestSubmit();
    const apply = element("button.primary", { title: "Ctrl+Enter" }, "Apply");
    const bar = element("header", {}, heading, button("quiet.far", "Cancel", close), apply);
    const form = element("form.file", { onsubmit, onkeydown }, bar, box, notice);
    this.#editors.set(key, form);
    this.#draw();
    form.scrollIntoView({ block: "nearest" });
    return box;
  }
}

function placeCaret(box, line, column, length = 0) {
  const lines = box.value.split("\n");
  const before = [
    ...lines.slice(0, line - 1),
    [...(lines[line - 1] ?? "")].slice(0, column - 1).join(""),
  ];
  const at = before.join("\n").length;
  box.setSelectionRange(at, at + length);
  box.focus();
  box.scrollTop = ((line - 1) / lines.length) * box.scrollHeight - box.clientHeight / 2;
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text]));
  element("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
