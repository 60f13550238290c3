// The front page. All text goes in as text nodes, so nothing of a student's is read as HTML.
import { download, downloadZip } from "./downloads.js";
import { ROOT, isolate } from "./site.js";
import { inWords, mostOf, points, standingIn } from "./standing.js";
import { alone, store, storedFile } from "./storage.js";
import {
  askPython,
  fileOf,
  isOutdated,
  isUntouched,
  replace,
  studentsFiles,
  takeCorrection,
  typedHash,
} from "./work.js";

const MAX_FILE_BYTES = 100 * 2 ** 20;
const find = (selector) => document.querySelector(selector);
const tell = (text) => (find("#notice").textContent = text);
let site;
let shown; // which versions of the files the page shows

export async function start(manifest) {
  site = manifest;
  find("#backup").onclick = () => act(backUp);
  find("#load").onclick = () => find("#file").click();
  find("#file").onchange = ({ target }) => {
    const files = [...target.files];
    target.value = "";
    act(() => load(files));
  };
  addEventListener("focus", show); // back from a lab
  addEventListener("pageshow", show);
  await Promise.all([show(), isolate()]);
  find("#backup").disabled = find("#load").disabled = false;
}

/** Does one thing at a time, and tells what came of it. */
function act(action) {
  navigator.locks.request(`acting ${ROOT}`, async () => {
    tell(await action().catch((error) => error.message));
    await show();
  });
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function link(path, text) {
  return element("a", { href: `${ROOT}?path=${encodeURIComponent(path)}` }, text);
}

function downloadButton(path, className = "") {
  const onclick = async () => download(await storedFile(path));
  return element("button", { onclick, className, ariaLabel: `Download ${path}` }, "Download");
}

function savedAt(time) {
  return `saved ${new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
}

async function show() {
  const files = await studentsFiles();
  const versions = JSON.stringify(files.map((it) => [it.path, it.last_modified]));
  if (versions === shown) return; // new rows would take the focus, or a click, from the old
  shown = versions;
  const labs = await Promise.all(site.labs.map((lab) => describe(lab, fileOf(lab, files))));
  const listed = labs.filter(({ lab, file }) => lab.lesson || file);
  find("#labs").replaceChildren(...listed.map(labRow));
  const sum = (part) => listed.reduce((total, it) => total + part(it), 0);
  const total = points(
    sum((it) => it.standing?.score ?? 0),
    sum((it) => mostOf(it.lab)),
  );
  const lacking = labs
    .filter((it) => !listed.includes(it) && it.lab.needed)
    .map((it) => it.lab.notebook);
  const advice = ` These labs build on your earlier work, so load your ${lacking.join(", ")} above.`;
  find("#total").textContent = `In all: ${total}.${lacking.length ? advice : ""}`;

  const stored = new Map(files.map((it) => [it.path, it]));
  const lookups = Object.keys(site.given).filter(
    (path) => !site.labs.some((lab) => lab.notebook === path),
  );
  const others = [...new Set([...lookups, ...stored.keys()])].filter(
    (path) => !labs.some(({ file }) => file?.path === path),
  );
  find("#others ul").replaceChildren(...others.map((path) => fileRow(path, stored.get(path))));
  find("#others").hidden = !others.length;
}

async function describe(lab, file) {
  return { lab, file, standing: file?.isBegun ? await standingIn(lab, file.content) : null };
}

function labRow({ lab, file, standing }) {
  const title = element(
    "p",
    {},
    link(file?.path ?? lab.notebook, lab.heading),
    lab.optional && " (optional)",
  );
  if (!standing) {
    return element(
      "li",
      {},
      element("div", {}, title),
      element("span", { className: "quiet" }, "Not begun"),
    );
  }
  const bar = element("progress", {
    max: mostOf(lab) || 1,
    value: standing.score,
    ariaHidden: true,
  });
  const saved = element(
    "p",
    { className: "quiet" },
    `${file.path}, ${savedAt(file.last_modified)}`,
  );
  const onclick = () => act(() => correct(lab, file.path));
  const correction =
    isOutdated(lab, file.content) && element("button", { onclick }, "Take the corrected lesson");
  const about = element("div", {}, title, element("p", {}, bar, inWords(lab, standing)), saved);
  const buttons = [correction, downloadButton(file.path, "main")];
  return element("li", {}, about, element("span", { className: "buttons" }, ...buttons));
}

function fileRow(path, file) {
  const name = path.endsWith(".bak") ? path : link(path, path);
  return element("li", {}, element("div", {}, name), file?.isBegun && downloadButton(path));
}

async function backUp() {
  const files = (await studentsFiles()).filter((it) => it.isBegun);
  if (!files.length) return "There is no work to back up yet.";
  const name = `attnlab-work-${new Date().toLocaleDateString("sv")}.zip`;
  downloadZip(name, files);
  return `Your browser is downloading ${name}, with all your work. Keep it somewhere safe.`;
}

async function correct(lab, path) {
  tell("Bringing in the corrected lesson. This takes a few seconds…");
  const backup = await takeCorrection(site, lab, path);
  return `${path} has the corrected lesson, with your answers. Your earlier copy is ${backup}.`;
}

async function load(chosen) {
  const lines = [];
  for (const each of chosen) {
    tell(`Reading ${each.name}. This takes a few seconds…`);
    try {
      if (each.size > MAX_FILE_BYTES) throw new Error("It is larger than the limit of 100 MB.");
      const data = new Uint8Array(await each.arrayBuffer());
      for (const file of await askPython("files_in", each.name, data))
        lines.push(await take(file, each));
    } catch (error) {
      lines.push(`${each.name} was not loaded. ${error.message}`);
    }
  }
  navigator.storage.persist?.();
  return lines.join("\n");
}

/** Stores one file of the `source`, unless the student would rather keep what is here. */
async function take({ lab: id, ...given }, source) {
  const lab = site.labs.find((it) => it.id === id);
  const path = lab ? (fileOf(lab, await studentsFiles())?.path ?? lab.notebook) : given.path;
  const file = { ...given, path, origin: { lab: id } };
  return alone(path, async () => {
    const present = await storedFile(path);
    if (!present || (await isUntouched(present))) {
      await store(file);
      return `Loaded ${path}.`;
    }
    if (await isSame(present, file)) return `${path} has that work already.`;
    if (!(await mayReplace(lab, present, file, source))) return `Kept ${path} as it was.`;
    return `Loaded ${path}. Your earlier copy is ${await replace(present, file)}.`;
  });
}

async function isSame(one, other) {
  return (await typedHash(one)) === (await typedHash(other));
}

async function mayReplace(lab, present, file, source) {
  const about = async (it, time) =>
    [lab && inWords(lab, await standingIn(lab, it.content)), savedAt(time)]
      .filter(Boolean)
      .join("; ");
  find("#question").textContent = `This browser has other work in ${present.path}`;
  find("#comparison").textContent = [
    `Here: ${await about(present, present.last_modified)}.`,
    `In ${source.name}: ${await about(file, source.lastModified)}.`,
  ].join("\n");
  const dialog = find("dialog");
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  return dialog.returnValue === "replace";
}
