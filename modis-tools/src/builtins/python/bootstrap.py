"""Runs the source on stdin as `__main__`. Any arguments are the modules of safe mode."""

from __future__ import annotations

import builtins
import sys

FILENAME = "<code>"
UNSAFE_BUILTINS = ("breakpoint", "compile", "eval", "exec", "help", "input", "open")


def safe_builtins(modules: list[str]) -> dict[str, object]:
    def safe_import(
        name: str,
        _globals: object = None,
        _locals: object = None,
        fromlist: tuple[str, ...] | list[str] | None = None,
        level: int = 0,
    ) -> object:
        if isinstance(fromlist, list):
            # C code passes a list when it imports a helper, as `strptime` does. It then takes
            # the module from `sys.modules`, so there is no need to hand it out.
            __import__(name)
            return None
        if level or name.partition(".")[0] not in (*modules, "__future__"):
            raise ImportError(f"safe mode cannot import {name!r}, only {', '.join(modules)}")
        return __import__(name, fromlist=fromlist or ())

    kept = {name: value for name, value in vars(builtins).items() if name not in UNSAFE_BUILTINS}
    return {**kept, "__import__": safe_import, "__loader__": None, "__spec__": None}


def report(error: BaseException, source: str) -> None:
    """Prints a traceback with the lines of `source`, and without the frames of this file."""
    import linecache
    import traceback

    linecache.cache[FILENAME] = (len(source), None, source.splitlines(True), FILENAME)
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename != FILENAME:
        frames = frames.tb_next
    traceback.print_exception(type(error), error, frames)


def run(source: str, namespace: dict[str, object]) -> None:
    try:
        code = compile(source, FILENAME, "eval", dont_inherit=True)
    except SyntaxError:
        code = None
    value = eval(code or compile(source, FILENAME, "exec", dont_inherit=True), namespace)
    if value is not None:
        print(value)


def main() -> None:
    source = sys.stdin.buffer.read().decode("utf-8-sig")
    module = type(sys)("__main__")
    vars(module)["__builtins__"] = safe_builtins(sys.argv[1:]) if sys.argv[1:] else builtins
    del sys.argv[1:]
    # Pickle and multiprocessing look for the code's classes and functions under this name.
    sys.modules["__bootstrap__"], sys.modules["__main__"] = sys.modules["__main__"], module
    try:
        run(source, vars(module))
    except Exception as error:  # noqa: BLE001 (whatever the code raises is reported)
        report(error, source)
        sys.exit(1)


main()
