// Annotated source, and links to its lines. The address of a line is #source-FILE-LINE, where FILE is an index.

const LINE_COUNTS = ["Reads", "Writes", "L1 misses", "LL misses"];

class Sources {
  /** @param {SourceFile[]} files */
  constructor(files) {
    this.files = files;
    /** A name that several files have is null, since a row does not say which it means. */
    this.byName = /** @type {Map<string, {index: number, texts: Map<number, string>} | null>} */ (new Map());
    files.forEach(({ file, lines }, index) => {
      const texts = new Map(lines.map(([line, text]) => [line, text]));
      this.byName.set(file, this.byName.has(file) ? null : { index, texts });
    });
    this.chooser = element("select", { "aria-label": "Source file" });
    this.notice = element("p", { class: "notice", hidden: "" });
    this.listing = element("div", { class: "listing", tabindex: "0", role: "region", "aria-label": "Source lines" });
    this.shown = -1;
    /** @type {Map<number, HTMLElement>} */
    this.rows = new Map();
  }

  /** @param {Line} place */
  address(place) {
    const file = this.byName.get(place.file);
    return file && file.texts.has(place.line) ? `#source-${file.index}-${place.line}` : null;
  }

  /**
   * A link if the page has the line, and text if not.
   * @param {Line} place
   */
  link(place) {
    if (!place.file) return null;
    const address = this.address(place);
    const title = `${place.file}:${place.line}`;
    return address ? link(address, code(lineName(place)), title) : element("code", { title }, lineName(place));
  }

  /**
   * "list.c:12 push"
   * @param {CodeLine} place
   */
  label(place, templateDepth = 0) {
    const kind = place.file ? "faint" : "";
    const name = shortName(place.function, templateDepth);
    return [this.link(place), " ", element("code", { class: kind, title: place.function }, name)];
  }

  /** @param {Line} place */
  text(place) {
    const file = this.byName.get(place.file);
    return (file && file.texts.get(place.line)) || "";
  }

  build() {
    if (!this.files.length) return [paragraph("lead", "There is no source to show without debug information.")];
    this.chooser.append(...this.files.map(({ file, directory, accesses }) => element("option", {},
      file, !this.byName.get(file) && ` in ${directory}`, accesses > 0 && ` (${brief(accesses)} accesses)`)));
    this.chooser.addEventListener("change", () => this.showBusiest(this.chooser.selectedIndex));
    addEventListener("hashchange", () => departureFromHere() || this.follow());
    addEventListener("beforeprint", () => this.shown < 0 && this.showBusiest(0));
    // A long listing is slow to lay out, so it waits until it is near.
    const onApproach = (/** @type {IntersectionObserverEntry[]} */ seen) => {
      if (this.shown < 0 && seen.some(entry => entry.isIntersecting)) this.showBusiest(0);
    };
    new IntersectionObserver(onApproach, { rootMargin: "600px" }).observe(this.listing);
    const busiest = button("Go to the busiest line", () => this.showBusiest(this.chooser.selectedIndex));
    return [element("div", { class: "toolbar" }, this.chooser, busiest), this.notice, this.listing];
  }

  /** Goes to the line that the page's address names, if any. */
  follow() {
    const match = /^#source-(\d+)-(\d+)$/.exec(location.hash);
    if (!match || !this.files[Number(match[1])]) return;
    this.show(Number(match[1]), Number(match[2]));
    byId("source").scrollIntoView();
    this.listing.focus({ preventScroll: true });
  }

  /** @param {number} index */
  showBusiest(index) {
    const { lines } = this.files[index];
    const accesses = lines.map(([line, , reads = 0, writes = 0]) => (line ? reads + writes : 0));
    this.show(index, lines[accesses.indexOf(greatestOf(accesses))][0]);
  }

  /** @param {number} index @param {number} line */
  show(index, line) {
    if (index !== this.shown) this.list(this.files[index]);
    this.shown = this.chooser.selectedIndex = index;
    for (const marked of this.listing.querySelectorAll("[aria-current]")) marked.removeAttribute("aria-current");
    const row = this.rows.get(line);
    if (!row) return;
    row.setAttribute("aria-current", "location");
    this.listing.scrollTo(0, row.offsetTop - this.listing.clientHeight / 3);
  }

  /** @param {SourceFile} file */
  list({ file, lines, readable, goes_on: goesOn }) {
    this.notice.hidden = readable;
    this.notice.replaceChildren(code(file), " is missing or has changed since it was compiled, so only its " +
      "counts are shown. Make the report where the program was built.");
    const greatest = LINE_COUNTS.map((_, column) => greatestOf(lines.map(([, , ...counts]) => counts[column] || 0)));
    const gap = () => element("tr", { class: "skipped" }, element("td", { colspan: "5" }), element("td", {}, "⋯"));
    const body = element("tbody");
    this.rows.clear();
    let next = 1;
    for (const [line, text, ...counts] of lines) {
      if (readable && line > next) body.append(gap());
      next = line + 1;
      const cells = greatest.map((most, column) => {
        const count = counts[column];
        if (!count) return element("td");
        return filled(element("td", { class: "warmed", title: grouped(count) }, brief(count)), (0.5 * count) / most);
      });
      const content = line ? text : element("span", { class: "faint" }, "Code that the compiler gave no line");
      const row = element("tr", {}, cells, element("td", {}, line > 0 && String(line)), element("td", {}, content));
      this.rows.set(line, body.appendChild(row));
    }
    if (goesOn) body.append(gap());
    const titles = [...LINE_COUNTS, "Line", "Text"].map(title => element("th", { scope: "col" }, title));
    this.listing.replaceChildren(element("table", {}, element("thead", {}, element("tr", {}, titles)), body));
  }
}
