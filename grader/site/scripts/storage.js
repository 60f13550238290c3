// The student's files, as JupyterLite keeps them in IndexedDB, and which tab may change one.
import { ROOT } from "./site.js";

export const DATABASE = `attnlab ${ROOT.pathname}`; // other courses may share the host

export const WAIT_MILLISECONDS = 30000; // for another tab to give a file up

const requests = new BroadcastChannel(DATABASE);
const held = new Map(); // by path, how this tab gives a file up

requests.onmessage = ({ data: path }) => held.get(path)?.();

/** Does one request to the store, and gives its result once that is safely written. */
async function inStore(mode, ask) {
  const database = await new Promise((resolve, reject) => {
    const opening = indexedDB.open(DATABASE);
    opening.onupgradeneeded = () => {
      for (const name of ["files", "counters", "checkpoints"])
        opening.result.createObjectStore(name);
    };
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(refusal(opening.error));
  });
  return new Promise((resolve, reject) => {
    const transaction = database.transaction("files", mode);
    const request = ask(transaction.objectStore("files"));
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(refusal(transaction.error));
  }).finally(() => database.close());
}

function refusal(error) {
  return new Error(`This browser would not store the site's data. Is its disk full? (${error})`);
}

export async function storedFiles() {
  return (await inStore("readonly", (store) => store.getAll())).filter(
    (it) => it.type !== "directory",
  );
}

export function storedFile(path) {
  return inStore("readonly", (store) => store.get(path));
}

/** `file` has a path, a format and content. Its other fields stay with it when Jupyter saves it. */
export function store(file) {
  const now = new Date().toISOString();
  const entry = (path, type) => {
    const name = path.split("/").pop();
    return { name, path, type, created: now, last_modified: now, writable: true };
  };
  const mimetype = { json: "application/json", text: "text/plain" }[file.format];
  const model = {
    ...entry(file.path, file.format === "json" ? "notebook" : "file"),
    mimetype: mimetype ?? "application/octet-stream",
    ...file,
    size: bytesOf(file).length,
  };
  return inStore("readwrite", (files) => {
    for (const { index } of file.path.matchAll(/\//g)) {
      const folder = file.path.slice(0, index);
      files.put({ ...entry(folder, "directory"), format: "json", content: null, size: 0 }, folder);
    }
    return files.put(model, file.path);
  });
}

export function bytesOf({ format, content }) {
  if (format === "base64") return Uint8Array.from(atob(content), (it) => it.charCodeAt(0));
  const text = format === "json" ? `${JSON.stringify(content, null, 1)}\n` : content;
  return new TextEncoder().encode(text);
}

/** Does `work` while no other tab has the file open. One that has it saves and closes it first. */
export async function alone(path, work, giveUp) {
  const signal = AbortSignal.timeout(WAIT_MILLISECONDS);
  const asking = setInterval(() => requests.postMessage(path), 250);
  try {
    return await navigator.locks.request(`${DATABASE} ${path}`, { signal }, async () => {
      clearInterval(asking);
      held.set(path, giveUp);
      return work(path).finally(() => held.delete(path));
    });
  } catch (error) {
    if (error !== signal.reason) throw error;
    throw new Error(`${path} is open in another tab, which cannot save it. Look there first.`);
  } finally {
    clearInterval(asking);
  }
}

/** Does `work` unless some tab has the file open. */
export function ifClosed(path, work) {
  const name = `${DATABASE} ${path}`;
  return navigator.locks.request(name, { ifAvailable: true }, (lock) => lock && work());
}
