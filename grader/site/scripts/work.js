// The student's work: which file is a lab's, giving them the lessons, and replacing a file.
//
// A file's `origin` says which `lab` it is and, if the site gave it, its `address` and `hash` then.
import { fetched } from "./site.js";
import { alone, ifClosed, store, storedFile, storedFiles } from "./storage.js";

export function sourceOf(cell) {
  return [cell.source ?? ""].flat().join("");
}

export async function hashOf(text) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return [...new Uint8Array(digest, 0, 6)].map((it) => it.toString(16).padStart(2, "0")).join("");
}

/** Of what a student types. Opening and running a notebook do not change it. */
export function typedHash({ content }) {
  return hashOf(JSON.stringify(content?.cells?.map(sourceOf) ?? content));
}

export async function isUntouched(file) {
  return Boolean(file.origin?.hash) && file.origin.hash === (await typedHash(file));
}

/** The stored files but the hidden ones. Each has `isBegun`, unless it is as the site gave it. */
export async function studentsFiles() {
  const files = (await storedFiles()).filter((it) => !it.path.startsWith("."));
  return Promise.all(files.map(async (it) => ({ ...it, isBegun: !(await isUntouched(it)) })));
}

/** Much as `use_earlier_labs` chooses: one that is begun, then the lab's own name, then the newest. */
export function fileOf(lab, files) {
  const stem = lab.notebook.replace(/\.ipynb$/, "");
  const isNamed = (it) => it.path.replace(/( ?\(\d+\))*\.ipynb$/, "") === stem;
  const copies = files.filter(
    (it) =>
      it.content?.cells &&
      !it.path.includes("/") &&
      (it.path.includes(stem) || it.origin?.lab === lab.id),
  );
  const order = (a, b) =>
    b.isBegun - a.isBegun ||
    isNamed(b) - isNamed(a) ||
    b.last_modified.localeCompare(a.last_modified);
  return copies.sort(order)[0];
}

export function isOutdated(lab, notebook) {
  return Boolean(lab.lesson) && notebook.metadata?.attnlab_lesson !== lab.lesson;
}

/** Stores the site's files that the student lacks, and renews those that they have not changed. */
export async function receiveGiven(site) {
  const files = await studentsFiles();
  const receiving = Object.entries(site.given).map(async ([name, address]) => {
    const lab = site.labs.find((it) => it.notebook === name);
    const present = (lab && fileOf(lab, files)) ?? files.find((it) => it.path === name);
    if (present && (present.origin?.address === address || present.isBegun)) return;
    const [response, isNotebook] = [await fetched(address), name.endsWith(".ipynb")];
    const file = {
      path: present?.path ?? name,
      format: isNotebook ? "json" : "text",
      content: await (isNotebook ? response.json() : response.text()),
    };
    const origin = { lab: lab?.id, address, hash: await typedHash(file) };
    await ifClosed(file.path, async () => {
      const now = await storedFile(file.path);
      if (now?.last_modified === present?.last_modified) await store({ ...file, origin });
    });
  });
  await Promise.all(receiving);
}

/** Keeps a copy of `present` first, and gives its path. The ending keeps it from being graded. */
export async function replace(present, file) {
  const time = new Date().toLocaleString("sv").replace(" ", "-").replaceAll(":", "");
  const path = `backups/${present.name}.${time}.bak`;
  const asText = present.format === "json" && {
    format: "text",
    content: JSON.stringify(present.content),
  };
  await store({ path, format: present.format, content: present.content, ...asText });
  await store({ ...file, path: present.path });
  return path;
}

/** Brings the site's lesson in around the student's answers. Gives the path of the backup. */
export async function takeCorrection(site, lab, path) {
  const lesson = await (await fetched(site.given[lab.notebook])).text();
  return alone(path, async () => {
    const present = await storedFile(path);
    const theirs = JSON.stringify(present.content);
    const content = await askPython("corrected", lab.notebook, theirs, lesson);
    return replace(present, { format: "json", content, origin: { lab: lab.id } });
  });
}

export function askPython(...request) {
  const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) =>
      data.problem ? reject(new Error(data.problem)) : resolve(data.result);
    worker.onerror = () => reject(new Error("Python could not be fetched. Are you online?"));
    worker.postMessage(request);
  }).finally(() => worker.terminate());
}
