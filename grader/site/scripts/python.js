// Starts Pyodide, in a worker, with the libraries and the grader.
import { ROOT, fetched } from "./site.js";

export async function startPython(options = {}) {
  const site = await (await fetched("site.json", { cache: "no-cache" })).json();
  const archives = Promise.all(site.archives.map(gunzipped));
  const indexURL = new URL(`${site.pyodide}/`, ROOT).href;
  const { loadPyodide } = await import(`${indexURL}pyodide.mjs`);
  const [pyodide, unpacked] = await Promise.all([loadPyodide({ ...options, indexURL }), archives]);
  const packages = pyodide.runPython("__import__('site').getsitepackages()[0]");
  for (const archive of unpacked) unpack(pyodide.FS, packages, archive);
  pyodide.runPython("__import__('importlib').invalidate_caches()");
  const folder = `${packages}/${site.key_folder}`;
  const checks = site.checks.map((name) => lazyFile(pyodide, `${folder}/${name}`, `checks/${name}`));
  return { pyodide, checks };
}

async function gunzipped(path) {
  const stream = (await fetched(path)).body.pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** The archive has a line of JSON with each file's size, and then the files. */
function unpack(FS, folder, archive) {
  let at = archive.indexOf(10) + 1;
  for (const [name, size] of JSON.parse(new TextDecoder().decode(archive.subarray(0, at)))) {
    const path = `${folder}/${name}`;
    FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
    FS.writeFile(path, archive.subarray(at, (at += size)), { canOwn: true });
  }
}

/** Adds a file that is fetched when Python first opens it. Gives a function to fetch it sooner. */
function lazyFile({ FS, ERRNO_CODES }, path, address) {
  const node = FS.create(path);
  const fill = (data) => {
    Object.assign(node, { contents: new Uint8Array(data), usedBytes: data.byteLength });
  };
  const open = () => {
    if (node.usedBytes) return;
    const request = new XMLHttpRequest();
    request.open("GET", new URL(address, ROOT), false);
    request.responseType = "arraybuffer";
    try {
      request.send();
    } catch {
      // offline, which leaves the status at 0
    }
    if (request.status !== 200) throw new FS.ErrnoError(ERRNO_CODES.EIO);
    fill(request.response);
  };
  node.stream_ops = { ...node.stream_ops, open };
  return async () => node.usedBytes || fill(await (await fetched(address)).arrayBuffer());
}
