// Light and dark. The page follows the system until its button is pressed.

/** @typedef {number[]} Rgb */

function startTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const root = document.documentElement;
  /** @param {boolean} dark */
  const apply = dark => {
    root.dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light theme" : "Dark theme";
    document.dispatchEvent(new Event("themechange"));
  };
  const applyChosen = () => apply(settings.theme ? settings.theme === "dark" : system.matches);
  system.addEventListener("change", applyChosen);
  byId("theme").addEventListener("click", () => {
    saveSetting("theme", root.dataset.theme === "dark" ? "light" : "dark");
    applyChosen();
  });
  applyChosen();
}

/**
 * Paints now, and again whenever the theme changes.
 * @param {() => void} paint
 */
function paintInTheme(paint) {
  paint();
  document.addEventListener("themechange", paint);
}

/** @param {string} name */
function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @returns {(heat: number) => Rgb} for a heat from 0 to 1 */
function heatColours() {
  const stops = themeValue("heat").split(" ").map(hex => [1, 3, 5].map(at => parseInt(hex.slice(at, at + 2), 16)));
  return heat => {
    const place = clamp(heat, 0, 1) * (stops.length - 1);
    const below = Math.min(Math.floor(place), stops.length - 2);
    return stops[below].map((from, channel) => Math.round(from + (stops[below + 1][channel] - from) * (place - below)));
  };
}

/**
 * Black or white, whichever reads better.
 * @param {Rgb} background
 */
function inkOn(background) {
  const [red, green, blue] = background.map(channel => (channel / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.18 ? "#000" : "#fff";
}

function heatRamp() {
  const ramp = element("span", { class: "ramp" });
  paintInTheme(() => {
    ramp.style.background = `linear-gradient(to right, ${themeValue("heat").split(" ").join()})`;
  });
  return ramp;
}
