// What the reader has chosen, such as the theme and each table's order. It lasts through a reload of the page.

const SETTINGS_KEY = `memreel ${location.pathname}`;

/** @type {Record<string, string>} */
const settings = loadSettings();

function loadSettings() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  try {
    if (navigation.type === "navigate") sessionStorage.removeItem(SETTINGS_KEY);
    return JSON.parse(sessionStorage.getItem(SETTINGS_KEY) || "{}");
  } catch {
    return {}; // a sandboxed frame, as CI services use for artifacts, has no storage
  }
}

/** @param {string} name @param {string} value */
function saveSetting(name, value) {
  settings[name] = value;
  try {
    sessionStorage.setItem(SETTINGS_KEY, JSON.stringify(settings));
  } catch {
    // The choice then lasts until the page is left.
  }
}
