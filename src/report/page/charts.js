// Line charts, drawn by Chart.js. The arrow keys go through their points.

/**
 * @typedef {object} LineChart
 * @property {string} title
 * @property {string} caption
 * @property {Point[]} points
 * @property {"time" | "size"} across accesses so far, or bytes on a logarithmic scale
 * @property {"bytes" | "share"} up
 * @property {(index: number) => string} describe a point
 * @property {{label: string, x: number}[]} [marks]
 */

/**
 * A round step in binary units, where Chart.js would choose a decimal one.
 * @param {number} greatest
 */
function byteStep(greatest) {
  return 2 ** Math.max(0, Math.ceil(Math.log2(greatest / 5)));
}

/** @param {LineChart} chart */
function chartScales({ points, across, up }) {
  const [first, last] = [points[0].x, points[points.length - 1].x];
  const color = themeValue("faint");
  const grid = { color: themeValue("rule"), borderColor: themeValue("rule") };
  const x = across === "time" ?
    { type: "linear", min: 0, max: last, ticks: { color, callback: brief, maxTicksLimit: 6, includeBounds: false } } :
    {
      type: "logarithmic", min: first, max: last, ticks: { color, callback: byteSize, maxRotation: 0 },
      /** @param {{ticks: {value: number}[]}} axis */
      afterBuildTicks(axis) {
        axis.ticks = [];
        for (let value = 16; value <= last; value *= 4) if (value >= first) axis.ticks.push({ value });
      },
    };
  const ticks = up === "bytes" ?
    { color, callback: byteSize, stepSize: byteStep(greatestOf(points.map(point => point.y))) } :
    { color, callback: (/** @type {number} */ share) => `${Number((100 * share).toPrecision(3))}%`, maxTicksLimit: 6 };
  const title = { display: true, color, text: across === "time" ? "time, in accesses" : "cache size" };
  return { x: { ...x, title, grid: { ...grid, display: false } }, y: { min: 0, ticks, grid } };
}

/**
 * Draws a labelled upright line at each mark.
 * @param {{label: string, x: number}[]} marks
 */
function marksPlugin(marks) {
  return {
    id: "marks",
    /** @param {Chart} drawn */
    beforeDatasetsDraw({ ctx: context, chartArea: area, scales }) {
      context.save();
      context.fillStyle = context.strokeStyle = themeValue("faint");
      context.textAlign = "right";
      context.setLineDash([2, 3]);
      for (const { label, x } of marks) {
        const pixel = Math.round(scales.x.getPixelForValue(x)) + 0.5;
        if (pixel < area.left || pixel > area.right + 1) continue;
        context.beginPath();
        context.moveTo(pixel, area.top);
        context.lineTo(pixel, area.bottom);
        context.stroke();
        context.fillText(label, pixel - 4, area.top + 13);
      }
      context.restore();
    },
  };
}

/** @param {LineChart} chart */
function lineChart(chart) {
  const { title, points, describe } = chart;
  const label = `${title}; arrow keys read it`;
  const canvas = element("canvas", { tabindex: "0", role: "application", "aria-label": label });
  const spoken = element("div", { class: "spoken", role: "status" });
  const frame = element("div", { class: "chart" }, canvas, spoken);
  /** @type {Chart | null} */
  let drawn = null;
  let current = -1;

  const draw = () => {
    if (drawn) drawn.destroy();
    const accent = themeValue("accent");
    Chart.defaults.font.family = getComputedStyle(frame).fontFamily;
    const line = {
      data: points, borderColor: accent, backgroundColor: `${accent}1f`, borderWidth: 1.5, fill: true,
      pointRadius: points.length === 1 ? 3 : 0, pointBackgroundColor: accent,
    };
    const describeItem = (/** @type {{dataIndex: number}} */ item) => describe(item.dataIndex);
    const callbacks = { title: () => "", label: describeItem };
    drawn = new Chart(canvas, {
      type: "line",
      data: { datasets: [line] },
      plugins: [marksPlugin(chart.marks || [])],
      options: {
        animation: false, maintainAspectRatio: false, scales: chartScales(chart),
        interaction: { mode: "nearest", axis: "x", intersect: false },
        plugins: { legend: { display: false }, tooltip: { displayColors: false, callbacks } },
      },
    });
  };

  /** @param {number} index of a point, or -1 */
  const pointAt = index => {
    if (!drawn) return;
    const active = index < 0 ? [] : [{ datasetIndex: 0, index }];
    current = index;
    spoken.textContent = index < 0 ? "" : describe(index);
    drawn.setActiveElements(active);
    drawn.tooltip.setActiveElements(active, { x: 0, y: 0 });
    drawn.update();
  };
  canvas.addEventListener("blur", () => pointAt(-1));
  canvas.addEventListener("keydown", event => {
    const direction = ["ArrowLeft", "", "ArrowRight"].indexOf(event.key) - 1;
    if (Math.abs(direction) !== 1 || event.altKey) return;
    event.preventDefault();
    pointAt(clamp(current + direction * (event.shiftKey ? 10 : 1), 0, points.length - 1));
  });

  // Chart.js measures its canvas, which is not in the page yet.
  queueMicrotask(() => paintInTheme(draw));
  return element("div", {}, element("h3", {}, title), paragraph("faint small", chart.caption), frame);
}
