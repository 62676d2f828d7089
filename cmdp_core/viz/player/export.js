// The panels as they stand on the screen, as one SVG or PNG file.

function svgElement(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}

/** Each line of a text node, and the box that the browser gave it. */
function linesOf(node) {
  const lines = [];
  for (const word of node.data.matchAll(/\S+/g)) {
    const range = new Range();
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    const last = lines.at(-1);
    const continues = last?.getBoundingClientRect().top === range.getBoundingClientRect().top;
    if (continues) last.setEnd(node, range.endOffset);
    else lines.push(range);
  }
  return lines.map((range) => [range.toString(), range.getBoundingClientRect()]);
}

async function toSvg(stage, look) {
  const origin = stage.getBoundingClientRect();
  const margin = 12;
  const [width, height] = [origin.width + 2 * margin, origin.height + 2 * margin].map(Math.ceil);
  const svg = svgElement("svg", { width, height, viewBox: `0 0 ${width} ${height}` });
  const corner = (box) => ({ x: box.x - origin.x + margin, y: box.y - origin.y + margin });
  const place = (source, copy) => {
    const box = source.getBoundingClientRect();
    const frame = svgElement("svg", { ...corner(box), width: box.width, height: box.height });
    svg.appendChild(frame).append(copy);
  };
  svg.append(svgElement("rect", { width, height, fill: look.paint("@paper") }));
  for (const node of stage.querySelectorAll(".cmdp-plot:not([hidden])")) {
    const size = { width: node.clientWidth, height: node.clientHeight };
    const text = await Plotly.toImage(node, { format: "svg", imageDataOnly: true, ...size });
    place(node, new DOMParser().parseFromString(text, "image/svg+xml").documentElement);
  }
  for (const node of stage.querySelectorAll(".cmdp-legend svg")) place(node, node.cloneNode(true));
  const walker = document.createTreeWalker(stage, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const parent = walker.currentNode.parentElement;
    if (parent.closest(".cmdp-plot, .cmdp-spacer, [hidden]")) continue;
    const { color, fontSize, fontWeight, fontStyle, fontFamily } = getComputedStyle(parent);
    const style = `font: ${fontStyle} ${fontWeight} ${fontSize} ${fontFamily}`;
    for (const [text, box] of linesOf(walker.currentNode)) {
      const { x, y } = corner(box);
      const fit = { textLength: box.width, lengthAdjust: "spacingAndGlyphs" };
      const where = { x, y: y + 0.75 * box.height };
      svg.append(svgElement("text", { ...where, ...fit, style, fill: color }, text));
    }
  }
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

async function toPng(stage, look) {
  const image = element("img", { src: URL.createObjectURL(await toSvg(stage, look)) });
  await image.decode();
  const canvas = element("canvas", { width: 2 * image.width, height: 2 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((done) => canvas.toBlob(done));
}

function download(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
