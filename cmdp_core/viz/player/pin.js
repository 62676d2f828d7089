// Compare a pinned scene with the present one: like with like, or not at all.

function describe(settings) {
  return settings.map(({ label, value }) => `${label}: ${value}`).join(" · ");
}

/** What must be equal for two panels to share their axes; false if this one cannot share. */
function axesOf({ data, layout }) {
  const axes = [layout?.xaxis, layout?.yaxis];
  const isFlat = data?.every((trace) => trace.type === "scatter");
  const names = (axis) => [axis.type, axis.title.text, axis.ticktext];
  return isFlat && axes.every((axis) => axis?.visible && axis.range) && JSON.stringify(axes.map(names));
}

/** For each panel of `scene` its twin in `pinned`, if it has one; and a note on what is compared. */
function compare(pinned, scene) {
  const alone = (note) => ({ twins: [], note });
  if (!pinned) return alone("");
  const isOwn = (own) => !scene.settings.some((now) => now.label === own.label && now.value === own.value);
  const changes = describe(pinned.settings.filter(isOwn));
  if (!changes) return alone("Pinned. Now change a setting to compare.");
  const twins = scene.panels.map((panel) => {
    const twin = pinned.panels.find(({ title }) => title === panel.title);
    return twin && { ...twin, overlays: Boolean(axesOf(twin)) && axesOf(twin) === axesOf(panel) };
  });
  if (!twins[0]) return alone(`Pinned, but not shown, as it has other panels: ${changes}`);
  if (pinned.frames.join() !== scene.frames.join()) {
    return alone(`Pinned, but not shown, as its frames are other moments: ${changes}`);
  }
  const drawn = twins.filter((twin) => twin?.overlays).length;
  if (!drawn) return { twins, note: `Pinned, in grey words only, as these plots cannot share axes: ${changes}` };
  return { twins, note: `Pinned, drawn faint${drawn < twins.length ? " where the axes agree" : ""}: ${changes}` };
}

/** A pinned figure, faint, under the current one. */
function overlay(pinned, current) {
  for (const name of ["xaxis", "yaxis"]) {
    const [old, now] = [pinned.layout[name].range, current.layout[name].range];
    current.layout[name].range = [Math.min(old[0], now[0]), Math.max(old[1], now[1])];
  }
  const faint = pinned.data.map((trace) => ({ ...trace, opacity: 0.35 * (trace.opacity ?? 1) }));
  return { data: [...faint, ...current.data], layout: current.layout };
}
