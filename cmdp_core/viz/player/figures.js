// From a scene's JSON to the Plotly figure of one frame.

function parseScene(json) {
  return JSON.parse(json, (_, value) => (value?.$float32 ? unpack(value) : value));
}

function unpack({ $float32, shape }) {
  const text = atob($float32);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const split = (flat, [rows, ...rest]) => {
    if (!rest.length) return flat;
    const size = flat.length / rows;
    const row = (_, i) => split(flat.subarray(i * size, (i + 1) * size), rest);
    return Array.from({ length: rows }, row);
  };
  return split(new Float32Array(bytes.buffer), shape);
}

/** A fresh copy of `node` with its tracks at `frame`, and its hues as colours. */
function resolve(node, frame, look) {
  if (typeof node === "string") return look.paint(node);
  if (node === null || typeof node !== "object") return node;
  if (ArrayBuffer.isView(node)) return node.length <= 4 ? Array.from(node) : node;
  if (Array.isArray(node)) return node.map((item) => resolve(item, frame, look));
  if (node.$each) return resolve(node.$each[frame], frame, look);
  if (node.$upto) return resolve(node.$upto.slice(0, node.counts[frame]), frame, look);
  const entries = Object.entries(node).map(([key, item]) => [key, resolve(item, frame, look)]);
  return Object.fromEntries(entries);
}

function moves(node) {
  if (node === null || typeof node !== "object" || ArrayBuffer.isView(node)) return false;
  return Boolean(node.$each || node.$upto) || Object.values(node).some(moves);
}

function isSame(one, other) {
  if (!one || !other || typeof one !== "object") return Object.is(one, other);
  if (ArrayBuffer.isView(one)) return one.length === other.length && one.every((x, i) => Object.is(x, other[i]));
  const keys = Object.keys(one);
  return keys.length === Object.keys(other).length && keys.every((key) => isSame(one[key], other[key]));
}

/** The type and colours that the host gives `root`. Light text means a dark theme. */
function lookOf(root, hues, thick) {
  const { color, fontSize, fontFamily } = getComputedStyle(root);
  const dark = color.match(/[\d.]+/g).slice(0, 3).reduce((sum, c) => sum + Number(c), 0) > 384;
  const paint = (text) => {
    const [, hue, opacity = 1] = text.match(/^@([a-z]+)(?:\/([\d.e-]+))?$/) ?? [];
    if (!Object.hasOwn(hues, hue)) return text;
    const channels = hues[hue][Number(dark)].match(/\w\w/g).map((hex) => parseInt(hex, 16));
    return `rgba(${channels},${opacity})`;
  };
  const size = parseFloat(fontSize);
  const stroke = (thick ? 1.3 : 1) * Math.max(1, size / 15);
  return { key: [dark, size, thick].join(), dark, paint, size, stroke, font: fontFamily };
}

function figureOf(panel, frame, look) {
  const { data, layout } = resolve({ data: panel.data, layout: panel.layout }, frame, look);
  for (const trace of data) {
    if (trace.line?.width) trace.line.width *= look.stroke;
    if (typeof trace.marker?.size === "number") trace.marker.size *= look.stroke;
    // Plotly drops an empty label, and misses the next frame's too.
    if (trace.type === "scatter" && Array.isArray(trace.text)) trace.text = trace.text.map((text) => text || " ");
    else if (trace.type === "scatter" && trace.text === "") trace.text = " ";
  }
  return { data, layout };
}
