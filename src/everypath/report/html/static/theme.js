// The page follows the system's theme until its button is pressed.

{
  const root = document.documentElement;
  // The history keeps the choice over a reload, even where a page is allowed no storage.
  if (history.state?.theme) root.dataset.theme = history.state.theme;
  document.getElementById("theme").addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
    history.replaceState({ theme: root.dataset.theme }, "");
  });
}
