// Streamlit's side of the player. It is mounted twice: at the top of the page, which starts the
// download while the scene is computed, and then with the scene. Only the first sends events,
// because one from the picture's fragment would have to wait for any scene that is under way.

function library(src) {
  return (window.cmdpLabLoading ??= new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload }));
  }));
}

export default function ({ data: bytes, parentElement: parent, setTriggerValue }) {
  const data = JSON.parse(new TextDecoder().decode(bytes));
  const loaded = library(data.library);
  // Replace the address, where st.query_params would add to the history at every change.
  history.replaceState(history.state, "", `?${data.query}`);
  if (!data.scene) {
    window.cmdpLabSend = setTriggerValue;
    if (data.present) document.body.classList.add("cmdp-presenting");
    return;
  }
  loaded.then(() => {
    if (!parent.isConnected) return;
    parent.player ??= window.cmdpLab.mount(parent, {
      ownsPage: true,
      busy: () => parent.closest('[data-stale="true"]'),
      onPreset: (step) => window.cmdpLabSend("preset", step),
      onOpen: (settings) => window.cmdpLabSend("open", settings),
    });
    parent.player.show(data);
  });
  return () => {
    parent.player?.destroy();
    parent.player = null;
  };
}
