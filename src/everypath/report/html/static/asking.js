// Questions to the server. One that takes a while says so, and can be cancelled.

import { button, element, fill } from "./dom.js";

const PATIENCE_MS = 300;

export class Asker {
  #status;
  #controller = null;
  #queue = Promise.resolve();

  constructor(status) {
    this.#status = status;
    addEventListener("keydown", ({ key }) => key === "Escape" && this.cancel());
  }

  /** Gives the answer, or one with an `error`. It cancels the question before it. */
  async ask(name, fields, doing) {
    this.cancel();
    const controller = (this.#controller = new AbortController());
    const timer = setTimeout(() => this.#showBusy(doing), PATIENCE_MS);
    try {
      const request = { method: "POST", body: fields, signal: controller.signal };
      const response = await fetch(`/${name}${location.search}`, request);
      return response.ok ? await response.json() : { error: await response.text() };
    } catch {
      if (!controller.signal.aborted) return { error: "everypath ui has stopped. Start it again." };
      return { error: "Cancelled.", isCancelled: true, isStale: this.#controller !== controller };
    } finally {
      clearTimeout(timer);
      if (this.#controller === controller) fill(this.#status).hidden = true;
    }
  }

  /** For work that starts from the result of the work before it, as quick clicks do. */
  inTurn(work) {
    this.#queue = this.#queue.then(work).catch(reportError);
    return this.#queue;
  }

  cancel() {
    this.#controller?.abort();
    fill(this.#status).hidden = true;
  }

  #showBusy(doing) {
    const cancel = button("far", "Cancel", () => this.cancel(), { title: "Escape" });
    fill(this.#status, element("span.spinner"), `${doing}…`, cancel).hidden = false;
  }
}
