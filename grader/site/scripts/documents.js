// Opens the file that the address names, and keeps each open file saved and in one tab only.
import { ROOT } from "./site.js";
import { alone, storedFile, storedFiles } from "./storage.js";
import { fileOf, isOutdated, takeCorrection } from "./work.js";

export async function saved(context) {
  if (context.model.dirty && !context.isDisposed) await context.save();
}

export async function openRequested(app, documents, site, warn) {
  const asked = new URLSearchParams(location.search).get("path");
  app.shell.currentPathChanged.connect((_, { newValue: path }) => {
    if (path) history.replaceState(null, "", `?path=${encodeURIComponent(path)}`); // for a reload
  });
  if (!asked) return;
  const files = await storedFiles();
  const lab = site.labs.find((it) => it.notebook === asked);
  const file = files.find((it) => it.path === asked) ?? (lab && fileOf(lab, files));
  if (!file) return warn(`This browser has no file ${asked}.`);
  app.shell.collapseLeft(); // small screens need the room
  documents.openOrReveal(file.path);
  await app.commands.execute("filebrowser:refresh");
}

export function keepDocuments(app, documents, site, warn) {
  const open = new Set();
  const createNew = (widget, context) => {
    if (open.has(context)) return;
    open.add(context);
    context.disposed.connect(() => open.delete(context));
    context.ready.then(() => hold(context, documents, warn));
    context.ready.then(() => offerCorrection(context, documents, site, warn));
  };
  for (const kind of ["Notebook", "Editor"]) app.docRegistry.addWidgetExtension(kind, { createNew });
  const saveAll = () => open.forEach(saved);
  addEventListener("blur", saveAll);
  document.addEventListener("visibilitychange", saveAll);
  // Without this, a browser may delete the site's data when its disk fills up.
  addEventListener("keydown", () => navigator.storage.persist?.(), { once: true, capture: true });
}

async function close(context, documents) {
  await saved(context);
  context.model.dirty = false; // a running cell may have printed more since
  await documents.closeFile(context.path);
}

/** Keeps other tabs from the file until it is closed here, also after it is renamed. */
async function hold(context, documents, warn) {
  let closing;
  const giveUp = () => {
    const { path } = context;
    closing ??= close(context, documents).then(
      () => warn(`${path} was saved and closed here, since another tab is using it now.`),
      () => setTimeout(() => (closing = undefined), 20000), // once that tab has stopped asking
    );
  };
  const keep = async () => {
    const ended = new Promise((resolve) => {
      context.disposed.connect(resolve);
      context.pathChanged.connect(resolve);
    });
    const stored = await storedFile(context.path);
    if (context.isDisposed) return;
    if (stored.last_modified !== context.contentsModel.last_modified) await context.revert();
    await ended;
  };
  try {
    while (!context.isDisposed) await alone(context.path, keep, giveUp);
  } catch (error) {
    warn(error.message);
  }
}

async function offerCorrection(context, documents, site, warn) {
  const { path } = context;
  const files = await storedFiles();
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
