// Beside the menus: whether the work is saved, the way to the front page, and the download.
import { saved } from "./documents.js";
import { download } from "./downloads.js";

export function addBar(app, documents, Widget) {
  const bar = Object.assign(new Widget(), { id: "attnlab-bar" });
  bar.node.innerHTML =
    '<span></span><a href="../">All labs</a><button>Download to hand in</button>';
  const [state, home, button] = bar.node.children;
  const current = () =>
    app.shell.currentWidget && documents.contextForWidget(app.shell.currentWidget);

  button.onclick = () => {
    // From the editor itself, so that it has the last keystroke even if saving fails.
    const { path, model } = current();
    download({ path, format: "json", content: model.toJSON() });
  };
  home.onclick = async (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const contexts = [...app.shell.widgets("main")].map((it) => documents.contextForWidget(it));
    for (const context of contexts.filter(Boolean)) await saved(context);
    location.assign(home.href);
  };

  const show = () => {
    const context = current();
    const isNotebook = Boolean(context?.isReady && context.model.cells);
    const isStarting =
      isNotebook &&
      ["initializing", "starting", "connecting", "unknown", "restarting"].includes(
        context.sessionContext.kernelDisplayStatus,
      );
    const text = isStarting
      ? "Python is starting…"
      : context?.model.dirty
        ? "Saving…"
        : "Saved in this browser";
    if (state.textContent !== text) state.textContent = text;
    button.disabled = !isNotebook;
  };
  setInterval(show, 250);
  app.shell.add(bar, "top", { rank: 900 });
}
