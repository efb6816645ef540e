"""The subcommand check-engine. Run as a module, this is the process that checks one file."""

import json
import os
import subprocess
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from ..checking.engines.check import check_engine
from ..symbolic.style import Style
from ..utils.files import validate_output_path, write_atomic
from ..utils.formatting import encode_for_console, format_table, truncate_text
from ..utils.spreadsheets import encode_csv
from ..utils.validation import validate_integer, validate_positive

MAX_FILES, MAX_CELL_LENGTH = 2000, 200


class FileResult(NamedTuple):
    status: str  # that of `check_engine`, "timeout" or "error"
    cause: str
    report: str


def run_check_engine(
    files: list[str],
    path: str | None = None,
    class_name: str = "",
    timeout: float = 10,
    seed: int = 0,
    lang: str = "en",
) -> int:
    style, timeout = Style(lang), validate_positive("--timeout", timeout)
    arguments = [class_name, str(validate_integer("--seed", seed, 0)), lang]
    sources = _find_sources(files)
    is_csv = Path(path or "").suffix.lower() == ".csv"
    if path and is_csv:
        validate_output_path(path)
    elif path and Path(path).suffix and not Path(path).is_dir():
        raise ValueError(f"-o must be a .csv file or a directory; got {path}")
    elif path:
        Path(path).mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        results = list(pool.map(partial(_run_process, arguments, timeout, style), sources))
    root = os.path.commonpath([source.parent for source in sources])
    names = [source.relative_to(root) for source in sources]
    rows = [style.translate("engine.header").split("|")] + [
        [name.as_posix(), style.translate(f"checking.{result.status}"), result.cause]
        for name, result in zip(names, results)
    ]
    table = format_table([[truncate_text(x, MAX_CELL_LENGTH) for x in row] for row in rows], "<<<")
    print(encode_for_console(table if len(results) > 1 else results[0].report))
    if path and is_csv:
        write_atomic(path, encode_csv(rows, style.translate("steps.decimal mark")))
    elif path:
        for name, result in zip(names, results):
            destination = Path(path, f"{name}.txt")
            destination.parent.mkdir(parents=True, exist_ok=True)
            write_atomic(destination, f"{result.report}\n".encode(errors="replace"))
    return int(any(result.status != "pass" for result in results))


def _find_sources(files: list[str]) -> list[Path]:
    sources: list[Path] = []
    for path in map(Path, files):
        found = sorted(path.rglob("[!.]*.py")) if path.is_dir() else [path]
        if not found or not path.exists():
            raise ValueError(f"there is no Python file at {path}")
        if path.suffix == ".ipynb":
            raise ValueError(f"{path} is a notebook; export its class to a .py file")
        sources += (Path(os.path.normpath(source.absolute())) for source in found)
    if len(sources) > MAX_FILES:
        raise ValueError(f"at most {MAX_FILES} files can be checked at once; got {len(sources)}")
    return list(dict.fromkeys(sources))


def _run_process(arguments: list[str], timeout: float, style: Style, source: Path) -> FileResult:
    """Check `source` in an empty directory, so that the files that it writes are discarded."""
    import_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    environment = os.environ | {"PYTHONPATH": import_path, "MPLBACKEND": "agg"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        result_path = Path(directory, "result.json")
        command = [sys.executable, "-B", "-m", __name__, str(result_path), str(source), *arguments]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        try:
            process = subprocess.run(
                command, cwd=directory, env=environment, timeout=timeout, **streams
            )  # type: ignore[call-overload]
            status, cause = "error", style.translate("engine.crash", process.returncode)
        except subprocess.TimeoutExpired:
            status, cause = "timeout", style.translate("engine.no result", f"{timeout:g}")
        if result_path.exists():
            return FileResult(*json.loads(result_path.read_bytes()))
    return FileResult(status, cause, cause)


def check_file(source: Path, class_name: str, seed: int, style: Style) -> FileResult:
    """Run `source` as a module, and check its class, even if the code after it raises."""
    module = sys.modules["submission"] = ModuleType("submission")
    module.__file__, error_note = str(source), ""
    sys.path.insert(0, str(source.parent))
    try:
        exec(compile(source.read_bytes(), source, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(source)]
        line = lines[-1] if lines else getattr(error, "lineno", None) or 1
        message = truncate_text(f"{type(error).__name__}: {error}".rstrip(": "), MAX_CELL_LENGTH)
        error_note = style.translate("engine.script error", line, message)
    classes = {
        name: cls
        for name, cls in vars(module).items()
        if isinstance(cls, type) and cls.__module__ == module.__name__
    }
    engines = [name for name, cls in classes.items() if hasattr(cls, "backward")]
    class_name = class_name or (engines[0] if len(engines) == 1 else "Value")
    if class_name not in classes:
        cause = error_note or style.translate("engine.no class", class_name)
        return FileResult("error", cause, cause)
    report = check_engine(classes[class_name], seed, lang=style.lang)
    text = f"{report.to_text()}\n{error_note}".rstrip()
    return FileResult(report.status, report.format_causes() or error_note, text)


if __name__ == "__main__":
    result_path, source, class_name, seed, lang = sys.argv[1:]
    result = check_file(Path(source), class_name, int(seed), Style(lang))
    write_atomic(result_path, json.dumps(result).encode())
