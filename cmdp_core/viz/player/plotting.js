// Have Plotly draw a figure, redoing as little as it can.

const CONFIG = { displayModeBar: false, showSendToCloud: false, scrollZoom: false, typesetMath: false };

// Python's figures read this too (viz/look.py), so it must stay JSON. Sizes of text are in ems.
const LOOK = {
  "axis": {
    "gridcolor": "@grey/0.16",
    "linecolor": "@grey/0.6",
    "zerolinecolor": "@grey/0.4",
    "showline": true,
    "showspikes": false
  },
  "axisIn3d": { "nticks": 4, "gridcolor": "@grey" },
  "camera": { "eye": { "x": 1.2, "y": -2, "z": 0.9 } },
  "tickSize": { "plain": 0.92, "powers": 0.76, "in3d": 0.8 }
};

// The releases of plotly.js whose private parts we use (docs/versions.md). Others draw more slowly.
const KNOWN_PLOTLY = ["2.35.2", "4.4.0"];
const knowsPlotly = () => KNOWN_PLOTLY.includes(Plotly.version);

async function plot(element, { data, layout }, look) {
  const dressed = dress(element, layout, look);
  for (const trace of data) shrinkToFit(trace, dressed, look);
  const before = element.shown;
  const ranges = { "xaxis.range": dressed.xaxis?.range, "yaxis.range": dressed.yaxis?.range };
  const now = { fixed: knowsPlotly() && fixedPart(data, dressed), ranges: JSON.stringify(ranges) };
  element.shown = now;
  if (now.fixed && now.fixed === before?.fixed) {
    movePoints(element, data);
    return now.ranges === before.ranges ? redrawTraces(element) : Plotly.relayout(element, ranges);
  }
  await Plotly.react(element, data, dressed, CONFIG);
  if (element.shown !== now || !data.some((trace) => trace.marker?.angleref)) return;
  // Plotly aimed the arrowheads before it had settled the margins.
  if (!now.fixed) return Plotly.redraw(element);
  movePoints(element, data);
  redrawTraces(element);
}

const SMALLEST_TEXT = 8;

/** Shrink the marks and text of a trace for which a unit of either axis is shorter than it `needs`. */
function shrinkToFit(trace, { xaxis, yaxis, width, height, margin }, look) {
  if (!trace.meta?.needs) return;
  const span = ({ range }, cells) => (range ? Math.abs(range[1] - range[0]) : cells.length);
  const units = [span(xaxis, trace.x), span(yaxis, trace.y)];
  const bar = trace.type === "heatmap" ? 3.5 * look.size : 0; // for its colours
  let pixels = [width - margin.l - margin.r - bar, height - margin.t - margin.b].map((all, i) => all / units[i]);
  if (yaxis.scaleanchor) pixels = pixels.map(() => Math.min(...pixels));
  const scale = Math.min(1, ...trace.meta.needs.map((ems, i) => pixels[i] / (ems * look.size)));
  if (trace.marker?.size) trace.marker.size *= scale;
  if (trace.line?.width) trace.line.width *= scale;
  const size = scale * look.size;
  trace.textfont = { ...trace.textfont, size };
  if (size < SMALLEST_TEXT) trace.texttemplate = " ";
}

/** The arrays that `movePoints` can change. Names along an axis are not among them. */
function pointsOf(trace) {
  const keys = ["x", "y", "z", "base"].filter((key) => typeof trace[key]?.[0] !== "string");
  const isList = (key) => typeof trace[key] === "object" && trace[key]?.length;
  return Object.fromEntries([...keys, "text"].filter(isList).map((key) => [key, trace[key]]));
}

/** All of a flat figure but its points and ranges; null for any other figure. */
function fixedPart(data, { xaxis, yaxis, ...layout }) {
  const isSet = (axis) => axis?.range || axis?.type === "category";
  const isKnown = (trace) => ["scatter", "bar", "heatmap"].includes(trace.type);
  if (!isSet(xaxis) || !isSet(yaxis) || !data.every(isKnown)) return null;
  const isTied = xaxis.automargin || yaxis.automargin || yaxis.scaleanchor; // ranges affect the rest
  const axes = [xaxis, yaxis].map((axis) => (isTied ? axis : { ...axis, range: null }));
  const blanks = (trace) => Object.keys(pointsOf(trace)).map((key) => [key, null]);
  const traces = data.map((trace) => ({ ...trace, ...Object.fromEntries(blanks(trace)) }));
  return JSON.stringify([layout, axes, traces]);
}

// Every public call that takes new points first checks each attribute of the figure again, which
// is half of its time. So these two functions work on Plotly's private copy of the figure.

function movePoints(element, data) {
  element._fullData.forEach((trace, i) => {
    const points = pointsOf(data[i]);
    Object.assign(element.data[i], points);
    if (trace.visible !== true) return;
    Object.assign(trace, points);
    trace._length &&= Math.min(trace.x.length, trace.y.length);
    element.calcdata[i] = trace._module.calc(element, trace);
    const [first] = element.calcdata[i];
    Object.assign(first, { t: first.t ?? {}, trace });
  });
  const { _visibleModules: kinds, _plots: plots } = element._fullLayout;
  for (const kind of kinds) kind.crossTraceCalc?.(element, plots.xy, "xy");
}

function redrawTraces(element) {
  const { _basePlotModules, _visibleModules: kinds } = element._fullLayout;
  _basePlotModules[0].plot(element);
  for (const kind of kinds) kind.style(element);
}

/** `layout` at the size of `element` and in its host's look, keeping any 3-D camera. */
function dress(element, layout, look) {
  const em = look.size;
  const room = (axis, ticks) => (!axis?.visible ? 4 : (ticks + (axis.title.text ? 1.4 : 0)) * em);
  const side = layout.scene ? 0 : 0.7 * em;
  const dressed = {
    width: element.clientWidth,
    height: element.clientHeight,
    margin: { l: room(layout.yaxis, 2.7), b: room(layout.xaxis, 1.7), r: side, t: 4 },
    font: { family: look.font, size: em, color: look.paint("@ink") },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    dragmode: layout.scene ? "turntable" : false,
    ...layout,
  };
  for (const holder of [dressed, dressed.scene ?? {}]) {
    for (const name of Object.keys(holder).filter((key) => /^[xyz]axis\d*$/.test(key))) {
      holder[name] = dressAxis(holder[name], look);
    }
  }
  // This far off, the title rests at the panel's edge, and stays there when the labels change.
  if (dressed.yaxis && !dressed.yaxis.automargin) dressed.yaxis.title.standoff = dressed.margin.l;
  if (dressed.yaxis?.scaleanchor) equalize(dressed);
  if (dressed.scene) {
    const sparse = { ...resolve(LOOK.axisIn3d, 0, look), tickfont: { size: LOOK.tickSize.in3d * em } };
    for (const name of ["xaxis", "yaxis", "zaxis"]) Object.assign(dressed.scene[name], sparse);
    // Plotly reports a camera only when a drag ends, so read the live one if it can be found.
    const camera = element._fullLayout?.scene?._scene?.getCamera?.() ?? element.layout?.scene?.camera;
    dressed.scene.camera = camera ?? dressed.scene.camera ?? structuredClone(LOOK.camera);
  }
  return dressed;
}

/** Widen one range until a unit is as long on both axes. Plotly would redraw all at each zoom. */
function equalize({ xaxis, yaxis, width, height, margin }) {
  const axes = [xaxis, yaxis];
  if (axes.some((axis) => !axis.range || axis.automargin || axis.constrain)) return;
  const pixels = [width - Math.round(margin.l) - Math.round(margin.r), height - margin.t - Math.round(margin.b)];
  const halves = axes.map(({ range: [low, high] }) => (high - low) / 2);
  const unit = Math.max(...halves.map((half, i) => Math.abs(half) / pixels[i]));
  axes.forEach((axis, i) => {
    const [middle, half] = [axis.range[0] + halves[i], Math.sign(halves[i]) * unit * pixels[i]];
    axis.range = [middle - half, middle + half];
  });
  delete yaxis.scaleanchor;
}

function dressAxis(axis, look) {
  const [low, high] = axis.range ?? [0, 1];
  const decades = axis.type === "log" && high - low;
  return {
    ...resolve(LOOK.axis, 0, look),
    ticklabeloverflow: "allow", // spares Plotly from measuring every label
    fixedrange: true,
    automargin: axis.type === "category" || Boolean(axis.ticktext),
    tickangle: axis.type === "category" || axis.ticktext ? "auto" : 0,
    tickfont: { size: LOOK.tickSize[decades > 1.5 ? "powers" : "plain"] * look.size }, // Plotly enlarges powers
    exponentformat: !decades && Math.max(-low, high) >= 1000 ? "SI" : "power",
    ...(decades > 0.7 && !axis.tickvals && logTicks(decades, high)),
    ...axis,
    title: { standoff: 6, font: { size: look.size }, ...axis.title },
  };
}

/** Powers of ten; or, on a short axis, 1, 2 and 5 times them. With no format, 0.02 would read "2". */
function logTicks(decades, high) {
  if (decades > 1.5) return { dtick: Math.ceil(decades / 6.5) };
  return { dtick: "D2", tickformat: high >= 3 ? "~s" : "~g" };
}
