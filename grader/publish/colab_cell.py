# @title On Google Colab, run this cell first. Anywhere else it does nothing.
def _set_up_colab(lab: str, lesson: str, *libraries: str) -> None:
    """Installs the hand-out, and works in the folder of Drive where Colab saves your notebooks."""
    import sys

    if "google.colab" not in sys.modules:
        return
    if "grader" in sys.modules:
        print("Already set up. To set up anew, choose Restart session in the Runtime menu.")
        return
    import importlib
    import os
    import subprocess
    import tempfile
    import zipfile
    from pathlib import Path

    from google.colab import drive, files

    folder = uploads = Path("/content")
    try:
        drive.mount(f"{uploads}/drive")
    except Exception as error:
        print(f"Going on without Drive ({error}). Upload the hand-out and any earlier labs")
        print("for each new runtime: in the box below, or in the Files pane on the left.")
    else:
        folder = uploads / "drive/MyDrive/Colab Notebooks"
        folder.mkdir(exist_ok=True)
        for upload in [*uploads.glob("attnlab*.whl"), *uploads.glob("*.ipynb")]:
            kept = folder / upload.name
            while kept.exists() and kept.read_bytes() != upload.read_bytes():
                kept = folder / f"Copy of {kept.name}"
            kept.write_bytes(upload.read_bytes())
            upload.unlink()
    os.chdir(folder)
    sys.path.sort(key=lambda entry: entry == "")  # so that no grader.py there hides the package

    def handouts() -> dict[Path, tuple[str, bool]]:
        """Those that can check this lab, oldest first: each one's name, and if it has this text."""
        found = {}
        for path in filter(zipfile.is_zipfile, sorted(folder.glob("*.whl"), key=os.path.getmtime)):
            with zipfile.ZipFile(path) as wheel:
                labs = [it for it in wheel.namelist() if "/released/" in it and ".ipynb" in it]
                if any(Path(it).name.partition("_")[0] >= lab for it in labs):
                    name = wheel.namelist()[-1].partition(".dist-info")[0]
                    found[path] = name, any(lesson.encode() in wheel.read(it) for it in labs)
        return found

    found, asked = handouts(), folder / ".attnlab-state" / f"asked-{lesson}"
    has_this_text = any(has_it for name, has_it in found.values())
    if not has_this_text and not (found and asked.exists()):
        print(f"Choose the .whl file of your newest hand-out of lab {lab}, or of a later one.")
        files.upload()
        before, found = found, handouts()
        if found != before:
            asked.parent.mkdir(exist_ok=True)
            asked.touch()
    if not found:
        raise FileNotFoundError(
            f"Lab {lab} needs the file attnlab-....whl of its hand-out, or of a later one. "
            "Unzip the hand-out, run this cell again and choose that file."
        )
    path, (name, has_it) = found.popitem()
    with tempfile.TemporaryDirectory() as spare:  # pip refuses a file that was renamed
        (copy := Path(spare, f"{name}-py3-none-any.whl")).write_bytes(path.read_bytes())
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
        ran = subprocess.run([*pip, copy, *libraries], cwd=spare, capture_output=True, text=True)
    if ran.returncode:
        raise RuntimeError(f"{path.name} could not be installed.\n{ran.stderr}")
    importlib.invalidate_caches()
    print(f"Ready, with {name}. Earlier labs and other files are looked for in {folder}.")
