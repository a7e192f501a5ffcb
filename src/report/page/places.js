// Names of functions and lines, and going to a part of the page.

const LONG_NAME = 60;

/**
 * Leaves out the template arguments of a long name.
 * @param {string} name
 */
function shortName(name) {
  if (name.length <= LONG_NAME) return name || "unknown code";
  let bare = "";
  let depth = 0;
  for (const letter of name) {
    if (letter === "<" && (depth > 0 || !/operator<?$/.test(bare.slice(-9)))) bare += depth++ ? "" : "<…>";
    else if (letter === ">" && depth > 0) depth--;
    else if (depth === 0) bare += letter;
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
 * Unlike a plain link, also acts if the address is the current one.
 * @param {string} address
 */
function goTo(address) {
  if (location.hash === address) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}

/** @param {string} address @param {Child} label @param {string} title */
function link(address, label, title = "") {
  const made = element("a", title ? { href: address, title } : { href: address }, label);
  made.addEventListener("click", () => location.hash === address && goTo(address));
  return made;
}
