// Names of functions and lines, and going to a part of the page.

const LONG_NAME = 60;

/**
 * Leaves out the template arguments of a long name, but for so many levels.
 * @param {string} name
 */
function shortName(name, keptDepth = 0) {
  if (name.length <= LONG_NAME) return name || "unknown code";
  let bare = "";
  let depth = 0;
  for (const letter of name) {
    if (letter === "<" && (depth > 0 || !/operator<?$/.test(bare.slice(-9))))
      bare += ++depth <= keptDepth ? "<" : depth === keptDepth + 1 ? "<…>" : "";
    else if (letter === ">" && depth > 0) bare += depth-- <= keptDepth ? ">" : "";
    else if (depth <= keptDepth) bare += letter;
  }
  return depth === 0 ? bare : name;
}

/**
 * "list.c:12", without the folders.
 * @param {Line} place
 */
function lineName(place) {
  const file = place.file.slice(place.file.lastIndexOf("/") + 1);
  return place.line ? `${file}:${place.line}` : file;
}

/**
 * Where the reader was on leaving each entry of the browser's history, by the number in that entry's state.
 * @type {{scroll: number, focused: Element | null}[]}
 */
const departures = [];

/** Where the reader was, if this entry of the history is one that they have come back to. */
function departureFromHere() {
  return history.state && history.state.page === performance.timeOrigin && departures[history.state.departure];
}

/**
 * Unlike a plain link, also acts if the address is the current one, and lets Back return to the very same place.
 * @param {string} address
 */
function goTo(address) {
  const departure = departures.push({ scroll: scrollY, focused: document.activeElement }) - 1;
  history.replaceState({ page: performance.timeOrigin, departure }, "");
  if (location.hash !== address) {
    location.hash = address;
    return;
  }
  history.pushState(null, "", address);
  const section = document.getElementById(address.slice(1));
  if (section) section.scrollIntoView();
  dispatchEvent(new HashChangeEvent("hashchange"));
}

function restorePlaceOnReturn() {
  addEventListener("popstate", () => {
    const departure = departureFromHere();
    if (!departure) return;
    // The browser moves the focus to the address's target after this event.
    setTimeout(() => {
      if (departure.focused instanceof HTMLElement) departure.focused.focus({ preventScroll: true });
      scrollTo(0, departure.scroll);
    });
  });
}

/** @param {string} address @param {Child} label @param {string} title */
function link(address, label, title = "") {
  const made = element("a", title ? { href: address, title } : { href: address }, label);
  made.addEventListener("click", event => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    goTo(address);
  });
  return made;
}
