// Where a student stands in a lab, from what `check` left in the saved notebook's outputs.
// See grader/live/recording.py.
import { hashOf, sourceOf } from "./work.js";

const RECORD = "application/vnd.attnlab.verdicts+json";

/** A verdict counts only while the cells that it rests on are as they were. */
export async function standingIn(lab, notebook) {
  const cells = notebook.cells.filter((cell) => cell.cell_type === "code");
  const present = new Set(await Promise.all(cells.map((cell) => hashOf(sourceOf(cell).trim()))));
  const records = cells.flatMap((cell) => cell.outputs ?? []).map((it) => it?.data?.[RECORD]);
  const latest = new Map();
  for (const { verdicts } of records.filter((it) => it?.verdicts).sort((a, b) => a.time - b.time)) {
    for (const verdict of verdicts) latest.set(verdict.name, verdict);
  }
  const standing = { score: 0, passed: 0, changed: 0, checked: 0 };
  for (const [name, most] of Object.entries(lab.tasks)) {
    const verdict = latest.get(name);
    if (verdict?.cells.every((hash) => present.has(hash))) {
      standing.score += verdict.share * most;
      standing.passed += verdict.status === "passed";
      standing.checked += verdict.status !== "todo";
    } else if (verdict) {
      standing.changed += 1;
    }
  }
  return standing;
}

export function mostOf(lab) {
  return Object.values(lab.tasks).reduce((sum, most) => sum + most, 0);
}

export function points(score, most) {
  return `${+score.toFixed(2)} of ${+most.toFixed(2)} points`;
}

export function inWords(lab, { score, passed, changed, checked }) {
  if (!checked && !changed) return "No task is checked yet";
  const tasks = `${passed} of ${Object.keys(lab.tasks).length} tasks pass`;
  const edited = changed ? `; ${changed} edited since the last check` : "";
  return `${points(score, mostOf(lab))}, ${tasks}${edited}`;
}
