// The program's files, each of which can be edited in place. Nothing is written to disk.

import { address } from "./address.js";
import { button, byId, element, fill, notify, sourceView } from "./dom.js";

const NEW_PROCESS = "begin\n  \nend\n";

export class Files {
  #host = byId("sources");
  #sources = [];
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

  show({ sources, language, graphless }) {
    this.#sources = sources;
    byId("add-process").hidden = language !== "pet";
    fill(this.#host, sources.map((source) => this.#file(source, !graphless)));
    this.#host.querySelector("mark")?.scrollIntoView({ block: "center" });
  }

  /** For a step of a Python test, which has a line and no node. */
  markLine(line) {
    this.#host.querySelector(".here")?.classList.remove("here");
    const found = byId(`s0-${line}`);
    found?.classList.add("here");
    found?.scrollIntoView({ block: "nearest" });
  }

  #file(source, canEdit) {
    const { path, text, html, added } = source;
    const isEdited = address().has(`file:${path}`);
    const name = path.split("/").at(-1);
    const revert = async () => notify(byId("program-notice"), (await this.#edit(path, null))?.error);
    const file = element(
      "article.file",
      {},
      element(
        "header",
        {},
        element("code", { title: path }, name),
        isEdited && element("span.badge.doubtful", { title: "Only in this page" }, added ? "added" : "edited"),
        element("span.far"),
        isEdited && button("quiet", "Save", () => download(name, text), { title: "Download it" }),
        isEdited && button("quiet", added ? "Remove" : "Revert", revert),
        canEdit && button("quiet", "Edit", () => this.#open(source, file), { "aria-label": `Edit ${name}` }),
      ),
      sourceView(html),
    );
    return file;
  }

  #open({ path, text }, file) {
    const heading = element("code", {}, path.split("/").at(-1));
    const editor = this.#editor(heading, text, () => path, () => editor.replaceWith(file));
    const line = file.querySelector("mark")?.closest(".line").id.split("-")[1] ?? 1;
    file.replaceWith(editor);
    placeCaret(editor.querySelector("textarea"), Number(line), 1);
  }

  #add() {
    const isTaken = (name) => this.#sources.some(({ path }) => path === `${name}.pet`);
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
    const editor = this.#editor(name, NEW_PROCESS, () => `${name.value}.pet`, () => editor.remove());
    this.#host.append(editor);
    editor.scrollIntoView({ block: "nearest" });
    placeCaret(editor.querySelector("textarea"), 2, 3);
  }

  #editor(heading, text, path, close) {
    const box = element("textarea.mono", { "aria-label": "Source", spellcheck: "false", wrap: "off" }, text);
    box.rows = Math.min(text.split("\n").length + 1, 16);
    const notice = element("div.notice", { role: "alert", hidden: true });
    const apply = async (event) => {
      event.preventDefault();
      const refusal = await this.#edit(path(), box.value);
      const isHere = refusal?.path === path();
      notify(notice, isHere ? `Line ${refusal.line}: ${refusal.problem}.` : refusal?.error);
      if (isHere) placeCaret(box, refusal.line, refusal.column, 1);
      notice.scrollIntoView({ block: "nearest" });
    };
    const form = element(
      "form.file",
      {
        onsubmit: apply,
        onkeydown: ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && form.requestSubmit(),
      },
      element(
        "header",
        {},
        heading,
        button("quiet.far", "Cancel", close),
        element("button.primary", { title: "Ctrl+Enter" }, "Apply"),
      ),
      box,
      notice,
    );
    return form;
  }
}

function placeCaret(box, line, column, length = 0) {
  const lines = box.value.split("\n");
  const before = [...lines.slice(0, line - 1), [...(lines[line - 1] ?? "")].slice(0, column - 1).join("")];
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
