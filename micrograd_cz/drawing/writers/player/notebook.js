/** In an iframe: follow the notebook's theme, show the keyboard focus, and release it on Escape. */
export function connectNotebook() {
  if (window === top) return;
  const root = document.documentElement;
  const iframe = window.frameElement; // null if the notebook has another origin
  addEventListener("focus", () => root.classList.add("focused"));
  addEventListener("blur", () => root.classList.remove("focused"));
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    parent.focus();
    iframe?.closest("[tabindex]")?.focus(); // Jupyter's cell, which takes the notebook's shortcuts
  });

  const hasFixedTheme = getComputedStyle(root).colorScheme !== "light dark";
  if (!iframe || hasFixedTheme) return;
  const copyColorScheme = () => {
    const { colorScheme } = parent.getComputedStyle(iframe);
    root.style.colorScheme = ["light", "dark"].includes(colorScheme) ? colorScheme : "";
  };
  new MutationObserver(copyColorScheme).observe(parent.document.body, { attributes: true });
  copyColorScheme();
}
