// anywidget's side of the player. The library and the scene arrive as messages from the kernel,
// not as widget state, so that neither is ever saved in the notebook. The still picture is the
// next output, and shows until the player has drawn.

const PATIENCE_MS = 3000;
const WAITING = "The player is waiting for Python. If no cell is running, run this one again.";

/** Players in one document share a library. Colab gives each cell a document of its own. */
const shared = (window.cmdpLabLoading ??= { asked: -Infinity });

async function install(gzipped) {
  const unzipped = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  // Given the `define` of Notebook 6 or Colab, plotly.js would register there and never run.
  const parts = ["((define) => {", await new Response(unzipped).blob(), "\n})();"];
  const src = URL.createObjectURL(new Blob(parts, { type: "text/javascript;charset=utf-8" }));
  await new Promise((end) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload: end, onerror: end }));
  });
  URL.revokeObjectURL(src);
  if (!window.cmdpLab) throw new Error("its script did not run");
}

/** The rule stands inside the player's element, so the still returns if that goes. */
function hideStill(el, model) {
  const still = `.${model.get("_still_class")}, img[src*="${model.get("_still_class")}"]`;
  const output = `:is(.jp-OutputArea-child, .output_area):has(${still}):not(:has(.cmdp-player))`;
  const textContent = `${still}, ${output} { display: none !important; }`;
  el.append(Object.assign(document.createElement("style"), { textContent }));
  if (window !== top && !el.getRootNode().querySelector(still)) model.send({ want: "no still" });
}

function render({ model, el }) {
  const note = Object.assign(document.createElement("p"), { role: "status" });
  let player, latest, asked, drawn;

  const onDrawn = () => {
    if (drawn) return;
    drawn = true;
    hideStill(el, model);
    window.google?.colab?.output?.setIframeHeight?.(0, true, { maxHeight: 5000 }); // or it scrolls
  };
  const explorer = {
    around: () => el.closest(".cmdp-explorer"),
    onOpen: (open) => model.send({ open }),
    onPress: (open) => model.send({ open }),
    onPreset: (step) => model.send({ step }),
  };
  const stopWaiting = () => {
    clearInterval(timer);
    clearTimeout(patience);
  };
  const fail = (error) => {
    stopWaiting();
    const textContent = `The player could not be loaded: ${error.message}. Reload the page to try again.`;
    el.prepend(Object.assign(note, { role: "alert", textContent }));
  };
  const update = async () => {
    if (!latest) return;
    if (window.cmdpLab) {
      stopWaiting();
      note.remove();
      player ??= window.cmdpLab.mount(el, { onDrawn, ...(latest.cue && explorer) });
      player.show(latest);
      await player.refresh();
    } else if (shared.installed) {
      await shared.installed;
    } else if (!asked && performance.now() - shared.asked > 5000) {
      // Another player may have asked a kernel that has since gone.
      [asked, shared.asked] = [true, performance.now()];
      model.send({ want: "library" });
    }
  };
  const receive = (message, buffers) => {
    if (message.library) shared.installed ??= install(buffers[0]);
    else latest = message;
    update().catch(fail);
  };

  const timer = setInterval(() => update().catch(fail), 30);
  const patience = setTimeout(() => el.prepend(Object.assign(note, { textContent: WAITING })), PATIENCE_MS);
  // Colab's widgets define Jupyter's colour too, as black in either theme.
  el.style.color = "var(--colab-primary-text-color, var(--jp-ui-font-color0))";
  model.on("msg:custom", receive);
  model.send({ want: "scene" });
  return () => {
    stopWaiting();
    model.off("msg:custom", receive);
    player?.destroy();
    el.replaceChildren();
  };
}

export default { render };
