// The static site's side of the player: controls that choose among recordings made beforehand.
//
//   new Recordings(form, parent, { grid, defaults, presets, opening, files, links });
//
// Values are text, as they stand in an address. `files` has a script for the query of each point
// of the `grid`, and of each of the `presets`. The other settings of the grid are at `defaults`.

const WRITE_EVERY_MS = 120; // Safari allows 100 changes of address in ten seconds

/** A page on disk may not fetch a file, but may run one. This one leaves its data on its own tag. */
async function loadRecording(src) {
  const script = document.createElement("script");
  await new Promise((done) => document.head.append(Object.assign(script, { src, onload: done, onerror: done })));
  script.remove();
  const bytes = Uint8Array.from(atob(script.recording ?? ""), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function queryOf(values) {
  return new URLSearchParams(values).toString();
}

/** As in the app, case and outer spaces do not matter, nor how a number is written. */
function cleaned(text) {
  const word = text.trim().toLowerCase();
  const number = Number(word.replace(/(?<=\d)[, ](?=\d{3}\b)/g, "") || NaN);
  return Number.isFinite(number) ? String(number) : word;
}

/** The recorded settings that are nearest to `wanted`, and a notice for each that had to give way. */
function nearestRecorded(wanted, { grid, defaults, files }) {
  if (queryOf(wanted) in files) return { values: wanted, notices: [] };
  const [values, notices] = [{}, []];
  for (const [key, text] of Object.entries(wanted)) {
    const distance = (value) => (value === text ? 0 : Math.abs(value - (text || NaN)));
    const nearer = (best, value) => (value === text || distance(value) < distance(best) ? value : best);
    values[key] = (grid[key] ?? []).reduce(nearer, defaults[key]);
    if (values[key] === text) continue;
    notices.push(`This site has no recording with ${key}=${text} at these settings. Using ${values[key]}.`);
  }
  return { values, notices };
}

/** What an address asks for. Settings that it leaves out are those of its preset. */
function readAddress(search, { presets, opening }) {
  const entries = [...new URLSearchParams(search)].map(([key, text]) => [key, cleaned(text)]);
  const { preset = opening, frame = "", present, ...given } = Object.fromEntries(entries);
  const isKnown = Object.hasOwn(presets, preset);
  const notices = isKnown ? [] : [`This page has no preset '${preset}', so it was left out.`];
  const wanted = { ...presets[isKnown ? preset : opening] };
  for (const [key, text] of Object.entries(given)) {
    if (Object.hasOwn(wanted, key)) wanted[key] = text;
    else notices.push(`This page has no setting '${key}', so it was left out.`);
  }
  const presenting = ["on", "true", "yes", "1"].includes(present);
  return { wanted, notices, presenting, frame: /^\d+$/.test(frame) ? Number(frame) : null };
}

class Recordings {
  loaded = new Map(); // promises, by file
  cue = { id: 0 };

  constructor(form, parent, site) {
    Object.assign(this, { form, parent, site });
    this.fault = Object.assign(document.createElement("p"), { role: "alert" });
    parent.append(this.fault);
    this.player = cmdpLab.mount(parent, { ownsPage: true, onPreset: (step) => this.stepPreset(step) });
    this.presetLinks = [...document.querySelectorAll("a[data-preset]")];
    for (const link of this.presetLinks) link.onclick = (event) => this.followPreset(event);
    form.oninput = ({ target }) => this.choose({ ...this.values, [target.name]: target.value });
    form.onsubmit = (event) => event.preventDefault();
    const { wanted, notices, presenting, frame } = readAddress(location.search, site);
    this.player.present(presenting);
    this.cue.frame = frame;
    this.choose(wanted, notices);
    setInterval(() => this.writeAddress(), WRITE_EVERY_MS);
  }

  get preset() {
    return Object.keys(this.site.presets).find((key) => queryOf(this.site.presets[key]) === queryOf(this.values));
  }

  followPreset(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    this.openPreset(event.currentTarget.dataset.preset);
  }

  /** The next preset, or with −1 the one before. From no preset, it is the first. */
  stepPreset(step) {
    const keys = Object.keys(this.site.presets);
    this.openPreset(this.preset ? keys.at((keys.indexOf(this.preset) + step) % keys.length) : keys[0]);
  }

  openPreset(key) {
    this.cue = { id: this.cue.id + 1 };
    this.choose(this.site.presets[key]);
  }

  async choose(wanted, earlierNotices = []) {
    const { values, notices } = nearestRecorded(wanted, this.site);
    const turn = (this.turn = Symbol());
    this.values = values;
    this.drawControls();
    this.parent.ariaBusy = true;
    const query = queryOf(values);
    const file = this.site.files[query];
    const message = await this.load(file);
    if (turn !== this.turn) return; // files arrive in any order, and a later choice has been made
    this.parent.ariaBusy = false;
    const address = new URL(file, location.href);
    this.fault.textContent = message ? "" : `This recording could not be loaded from ${address}. Choose other settings, or reload the page.`;
    const around = { query, cue: this.cue, links: this.site.links, notices: [...earlierNotices, ...notices] };
    this.player.show(message && { ...message, ...around });
  }

  /** Null if the file is missing or damaged. It is asked for again the next time. */
  load(file) {
    const forget = () => (this.loaded.delete(file), null);
    if (!this.loaded.has(file)) this.loaded.set(file, loadRecording(file).catch(forget));
    return this.loaded.get(file);
  }

  drawControls() {
    for (const key in this.site.grid) this.form.elements[key].value = this.values[key];
    for (const output of this.form.querySelectorAll("output")) output.value = this.values[output.htmlFor.value];
    for (const link of this.presetLinks) link.ariaCurrent = link.dataset.preset === this.preset;
  }

  writeAddress() {
    const { player } = this;
    const asked = `${this.cue.frame == null ? "" : `&frame=${this.cue.frame}`}${player.presenting ? "&present=on" : ""}`;
    const search = `?${queryOf(this.values)}${player.message?.cue === this.cue ? player.place() : asked}`;
    if (search !== location.search) history.replaceState(null, "", search);
  }
}
