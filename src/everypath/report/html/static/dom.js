// Makes elements. A string among the children is always text.

const HUES = 6;

export const byId = (id) => document.getElementById(id);

/** As in element("span.badge.good", { title }, "text"). An attribute "on..." is a listener. */
export function element(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  return furnished(document.createElement(tag), classes, attributes, children);
}

export function drawn(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return furnished(made, classes, attributes, children);
}

function furnished(made, classes, attributes, children) {
  made.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    // The page's policy forbids the attribute, but not this.
    else if (name === "style") made.style.cssText = value;
    else if (value !== undefined && value !== false) made.setAttribute(name, value);
  }
  return fill(made, children);
}

/** Replaces the children. Those that are false, empty or missing are left out. */
export function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(3)) if (child || child === 0) parent.append(child);
  return parent;
}

export function button(classes, label, onclick, attributes = {}) {
  return element(`button.${classes}`, { type: "button", onclick, ...attributes }, label);
}

/** The only markup that is parsed: a source view, which its template has escaped. */
export function sourceView(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  const view = document.adoptNode(template.content.firstElementChild);
  // The address holds the page's state, which a line's link would replace.
  view.addEventListener("click", (event) => event.preventDefault());
  return view;
}

export const hue = (index) => `hue-${index % HUES}`;

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function notify(notice, content, tone = "bad") {
  notice.className = `notice ${tone}`;
  notice.hidden = !content;
  fill(notice, content);
}

export const isTyping = (event) =>
  event.target.matches("textarea, select, input:not([type=checkbox])");

/** `labels` maps each tab's name to its label. The arrow keys go from tab to tab. */
export function showTabs(list, labels, current, pick) {
  const hadFocus = list.contains(document.activeElement);
  const names = Object.keys(labels);
  const tab = (name, index) =>
    button("", labels[name], () => pick(name), {
      role: "tab",
      "aria-selected": String(name === current),
      tabindex: name === current ? 0 : -1,
      onkeydown({ key }) {
        const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
        if (step) pick(names.at((index + step) % names.length));
      },
    });
  fill(list, names.map(tab));
  if (hadFocus) list.children[names.indexOf(current)]?.focus();
}

/** Each is a name, a value, and whether it has just changed. */
export function variableTable(variables) {
  const row = ([name, value, isChanged]) =>
    element(
      isChanged ? "tr.changed" : "tr",
      {},
      element("th", { scope: "row", title: name }, name),
      element("td", {}, value),
    );
  return element("table.variables", {}, variables.map(row));
}
