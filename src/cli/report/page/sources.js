// Annotated source, and links to its lines. The address of a line is #source-FILE-LINE, where FILE is an index.

/** @type {[title: string, key: "reads" | "writes" | "l1_misses" | "ll_misses"][]} */
const LINE_COUNTS = [["Reads", "reads"], ["Writes", "writes"], ["L1 misses", "l1_misses"], ["LL misses", "ll_misses"]];

class Sources {
  /** @param {SourceFile[]} files */
  constructor(files) {
    this.files = files;
    /** A name that several files have is null, since a row does not say which it means. */
    this.byName = /** @type {Map<string, {index: number, texts: Map<number, string>} | null>} */ (new Map());
    files.forEach(({ file, lines }, index) => {
      const texts = new Map(lines.map(({ line, text }) => [line, text]));
      this.byName.set(file, this.byName.has(file) ? null : { index, texts });
    });
    this.chooser = element("select", { "aria-label": "Source file" });
    this.listing = element("div", { class: "listing", tabindex: "0", role: "region", "aria-label": "Source lines" });
    /** @type {Map<number, HTMLElement>} */
    this.rows = new Map();
  }

  /** @param {Line} place */
  address(place) {
    const file = this.byName.get(place.file);
    return file && file.texts.has(place.line) ? `#source-${file.index}-${place.line}` : null;
  }

  /** A link if the page has the line, and text if not. @param {Line} place */
  link(place) {
    if (!place.file) return null;
    const address = this.address(place);
    const title = `${place.file}:${place.line}`;
    return address ? link(address, code(lineName(place)), title) : element("code", { title }, lineName(place));
  }

  /** "list.c:12 push" @param {CodeLine} place */
  label(place) {
    const kind = place.file ? "faint" : "";
    return [this.link(place), " ", element("code", { class: kind, title: place.function }, shortName(place.function))];
  }

  /** @param {Line} place */
  text(place) {
    const file = this.byName.get(place.file);
    return (file && file.texts.get(place.line)) || "";
  }

  build() {
    this.chooser.append(...this.files.map(({ file, accesses }) =>
      element("option", {}, accesses ? `${file} (${brief(accesses)} accesses)` : file)));
    this.chooser.addEventListener("change", () => this.show(this.chooser.selectedIndex));
    this.show(0);
    addEventListener("hashchange", () => this.follow());
    return [element("div", { class: "toolbar" }, this.chooser), this.listing];
  }

  /** Goes to the line that the page's address names, if any. */
  follow() {
    const match = /^#source-(\d+)-(\d+)$/.exec(location.hash);
    if (!match || !this.files[Number(match[1])]) return;
    this.show(Number(match[1]));
    const row = this.rows.get(Number(match[2]));
    if (!row) return;
    row.setAttribute("aria-current", "location");
    byId("source").scrollIntoView();
    this.listing.scrollTop = row.offsetTop - this.listing.clientHeight / 3;
    this.listing.focus({ preventScroll: true });
  }

  /** @param {number} index */
  show(index) {
    const { lines } = this.files[index];
    const greatest = LINE_COUNTS.map(([, key]) => greatestOf(lines.map(line => line[key] || 0)));
    const body = element("tbody");
    this.rows.clear();
    let next = 1;
    for (const line of lines) {
      if (line.line !== next)
        body.append(element("tr", { class: "skipped" }, element("td", { colspan: "5" }), element("td", {}, "⋯")));
      next = line.line + 1;
      const counts = LINE_COUNTS.map(([, key], column) => {
        const count = line[key];
        if (!count) return element("td");
        const cell = element("td", { class: "warmed", title: grouped(count) }, brief(count));
        return filled(cell, (0.5 * count) / greatest[column]);
      });
      const row = element("tr", {}, counts, element("td", {}, String(line.line)), element("td", {}, line.text));
      this.rows.set(line.line, body.appendChild(row));
    }
    const titles = [...LINE_COUNTS.map(([title]) => title), "Line", ""];
    const head = element("thead", {}, element("tr", {}, titles.map(title => element("th", { scope: "col" }, title))));
    this.chooser.selectedIndex = index;
    this.listing.replaceChildren(element("table", {}, head, body));
    this.listing.scrollTop = 0;
  }
}
