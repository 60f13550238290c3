// Opens the file that the address names, and keeps each open file saved and in one tab only.
import { ROOT } from "./site.js";
import { DATABASE, WAIT_MILLISECONDS, alone, storedFile } from "./storage.js";
import { fileOf, isOutdated, studentsFiles, takeCorrection } from "./work.js";

const PAUSE_MILLISECONDS = 500;
const LONGEST_UNSAVED_MILLISECONDS = 2500;

export async function saved(context) {
  if (!context.isDisposed && context.model.dirty) await context.save();
}

export async function openRequested(app, documents, site, warn) {
  const asked = new URLSearchParams(location.search).get("path");
  app.shell.currentPathChanged.connect((_, { newValue: path }) => {
    if (path) history.replaceState(null, "", `?path=${encodeURIComponent(path)}`); // for a reload
  });
  if (!asked) return;
  const files = await studentsFiles();
  const lab = site.labs.find((it) => it.notebook === asked);
  const file = files.find((it) => it.path === asked) ?? (lab && fileOf(lab, files)); // it was renamed
  if (!file) return warn(`This browser has no file ${asked}.`);
  app.shell.collapseLeft(); // small screens need the room
  documents.openOrReveal(file.path);
  await app.commands.execute("filebrowser:refresh");
}

export function keepDocuments(app, documents, site, warn) {
  const open = new Set();
  const createNew = (widget, context) => {
    if (widget.content.activeCellChanged) {
      keepPlace(widget, context);
      typeAfterDoubleClick(widget);
    }
    if (open.has(context)) return;
    open.add(context);
    context.disposed.connect(() => open.delete(context));
    hold(context, documents, warn);
    saveSoonAfterChanges(context);
    context.ready.then(() => offerCorrection(context, documents, site, warn));
  };
  for (const kind of ["Notebook", "Editor"])
    app.docRegistry.addWidgetExtension(kind, { createNew });
  const saveAll = () => open.forEach(saved);
  addEventListener("blur", saveAll);
  document.addEventListener("visibilitychange", saveAll);
  // Without this, a browser may delete the site's data when its disk fills up.
  addEventListener("keydown", () => navigator.storage.persist?.(), { once: true, capture: true });
}

/** A lesson links to the next lab, which may not be out yet. Jupyter would say nothing. */
export function explainDeadLinks(app, warn) {
  app.commands.commandExecuted.connect((_, { id, args, result }) => {
    if (id === "rendermime:handle-local-link")
      result.catch(() => warn(`${args.path} is not here. If it is added, a reload brings it.`));
  });
}

/** A notebook opens at the cell where the student left it. */
async function keepPlace({ content: notebook, revealed }, context) {
  const key = () => `${DATABASE} place in ${context.path}`;
  await revealed;
  const index = notebook.widgets.findIndex((cell) => cell.model.id === localStorage.getItem(key()));
  const cell = notebook.widgets[index];
  if (cell) notebook.activeCellIndex = index;
  notebook.activeCellChanged.connect((_, now) => now && localStorage.setItem(key(), now.model.id));
  await Promise.all(notebook.widgets.slice(0, index + 1).map((it) => it.ready));
  if (notebook.activeCell === cell) cell.node.scrollIntoView({ block: "center" });
}

/** Jupyter shows the text but stays in command mode, where typing an x would cut the cell. */
function typeAfterDoubleClick({ node, content: notebook }) {
  node.addEventListener("dblclick", ({ target }) => {
    const { rendered, editor, model } = notebook.activeCell ?? {};
    if (rendered !== false || notebook.mode === "edit" || target.closest(".jp-Toolbar")) return;
    notebook.mode = "edit";
    // Below the label by which a written answer is found.
    editor.setCursorPosition(editor.getPositionAt(model.sharedModel.getSource().length));
  });
}

async function close(context, documents) {
  await saved(context);
  context.model.dirty = false; // a running cell may have printed more since
  await documents.closeFile(context.path);
}

/** Jupyter's own autosave waits longer on a slow computer, and would not wait for a pause. */
function saveSoonAfterChanges(context) {
  let timer, due;
  context.model.contentChanged.connect(() => {
    due ??= performance.now() + LONGEST_UNSAVED_MILLISECONDS;
    const save = () => {
      due = undefined;
      saved(context).catch(console.warn); // Jupyter has shown the reason
    };
    clearTimeout(timer);
    timer = setTimeout(save, Math.min(PAUSE_MILLISECONDS, due - performance.now()));
  });
}

/**
 * Lets one save run at a time, and none before the function that this gives is called. On a slow
 * computer Jupyter would start the next too soon, and take its own save for another program's.
 */
function saveInTurn(context) {
  const save = context.save.bind(context);
  let begin, waiting;
  let last = new Promise((resolve) => (begin = resolve));
  const next = () => {
    waiting = undefined;
    return context.isDisposed ? undefined : save();
  };
  context.save = () => (waiting ??= last = last.then(next, next));
  return begin;
}

/** Keeps other tabs from the file until it is closed here, also after it is renamed. */
async function hold(context, documents, warn) {
  const allowSaving = saveInTurn(context);
  let closing, isHeld;
  const giveUp = () => {
    const { path } = context;
    closing ??= close(context, documents).then(
      () => warn(`${path} was saved and closed here, since another tab is using it now.`),
      () => setTimeout(() => (closing = undefined), WAIT_MILLISECONDS), // that tab gives up first
    );
  };
  const keep = async (path) => {
    const ended = new Promise((resolve) => {
      context.disposed.connect(resolve);
      context.pathChanged.connect(resolve);
    });
    const stored = await storedFile(path);
    if (context.isDisposed || context.path !== path) return;
    // The tab that had it may have saved since it was read here.
    if (!isHeld && stored.last_modified !== context.contentsModel.last_modified)
      await context.revert();
    isHeld = true;
    allowSaving();
    await ended;
  };
  try {
    await context.ready;
    while (!context.isDisposed) await alone(context.path, keep, giveUp);
  } catch (error) {
    warn(error.message);
  }
  allowSaving();
}

async function offerCorrection(context, documents, site, warn) {
  const { path } = context;
  const files = await studentsFiles();
  const lab = site.labs.find((it) => fileOf(it, files)?.path === path);
  if (!lab || !isOutdated(lab, fileOf(lab, files).content)) return;
  const callback = async () => {
    try {
      await close(context, documents);
      warn("Bringing in the corrected lesson. This takes a few seconds…");
      await takeCorrection(site, lab, path);
      location.assign(`${ROOT}?path=${encodeURIComponent(path)}`);
    } catch (error) {
      warn(error.message);
    }
  };
  warn("This lesson has been corrected. Your answers and notes stay if you take the new one.", {
    label: "Take the corrected lesson",
    callback,
  });
}
