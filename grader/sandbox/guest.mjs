// Runs Pyodide under Deno, which lets it read a few folders and do nothing else.
//
// With `code`, it imports all that a notebook may use and saves its memory as a snapshot.
// Without, it starts from that snapshot and serves one notebook over its standard streams.

const job = JSON.parse(Deno.args[0]);
const { loadPyodide } = await import(`${job.runtimeUrl}/pyodide.mjs`);
const { default: createModule } = await import(`${job.runtimeUrl}/pyodide.asm.mjs`);
const snapshot = job.code ? undefined : Deno.readFileSync(job.snapshot);

function mount(FS, folder, at) {
  FS.mkdirTree(at);
  FS.mount(FS.filesystems.NODEFS, { root: folder }, at);
}

// A snapshot does not hold compiled modules. Linked in the same order before Python starts,
// they get the same addresses each time.
function link(module) {
  mount(module.FS, job.packages, job.packagesAt);
  for (const name of job.extensions) {
    module.loadDynamicLibrary(`${job.packagesAt}/${name}`, { global: false, nodelete: true }, {});
  }
  if (snapshot) module.growMemory(snapshot.length);
}

// Past the cap, Python raises MemoryError.
function capMemory(bytes) {
  const grow = WebAssembly.Memory.prototype.grow;
  WebAssembly.Memory.prototype.grow = function (pages) {
    if (this.buffer.byteLength + pages * 65536 > bytes) throw new RangeError("over the cap");
    return grow.call(this, pages);
  };
}

const pyodide = await loadPyodide({
  indexURL: job.runtime,
  stdLibURL: `${job.packages}/empty.zip`, // the standard library is among the packages
  env: job.environment,
  jsglobals: {},
  _makeSnapshot: !snapshot,
  _loadSnapshot: snapshot,
  createPyodideModule: (settings) =>
    createModule({
      ...settings,
      preRun: [link, ...settings.preRun],
      locateFile: (name) => name.replace(job.packagesAt, () => job.packages),
    }),
});

if (snapshot) {
  const names = JSON.parse(Deno.readTextFileSync(`${job.scratch}/names`));
  for (const [number, name] of names.entries()) {
    pyodide.FS.writeFile(name, Deno.readFileSync(`${job.scratch}/${number}`));
  }
  capMemory(snapshot.length + job.memoryBytes);
  pyodide.setStdin({ read: (buffer) => Deno.stdin.readSync(buffer) ?? 0 });
  pyodide.setStdout({ write: (buffer) => Deno.stdout.writeSync(buffer) });
  for (const event of ["error", "unhandledrejection"]) {
    addEventListener(event, ({ error, reason }) =>
      Deno.exit(/call stack/.test(error ?? reason) ? job.stackCode : job.crashCode),
    );
  }
  // Called in this way, Python can wait for a promise, as `await` in a cell needs.
  await pyodide.pyimport("grader.sandbox.guest").main.callPromising(job.diskMb, Deno.exit);
} else {
  mount(pyodide.FS, job.code, "/attnlab");
  pyodide.runPython(`
import sys
sys.path.append("/attnlab")
from grader.sandbox import guest
guest.warm_up(${JSON.stringify(job.libraries)})`);
  Deno.writeFileSync(job.snapshot, pyodide.makeMemorySnapshot());
}
