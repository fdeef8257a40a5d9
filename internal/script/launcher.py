"""Calls a script's typed main(...) with the JSON object on stdin, and prints its result."""

import sys

# -c puts the script's folder first, where a script named token.py would shadow a module needed here.
sys.path[:] = [folder for folder in sys.path if folder]

import inspect
import io
import json
import os
import types
import typing

VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Spelled(float):
    """A number that prints as the caller wrote it, where a float would not: 1.10."""

    text: "str | None" = None
    used = False

    def __repr__(self) -> str:
        """Give the caller's digits."""
        return self.text or float.__repr__(self)


def read_number(text: str) -> float:
    """Read a JSON number that has a fraction or an exponent."""
    if repr(float(text)) == text:
        return float(text)
    number = Spelled(text)
    number.text, Spelled.used = text, True
    return number


def convert(value: object, hint: object) -> object:
    """Turn a JSON value into the path, date, enum or collection that a hint names."""
    if hint is int and isinstance(value, float):
        return int(value)
    if value is None or hint in (None, str, int, float, bool):
        return value
    origin, members = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(value, list) and (origin or hint) in (list, tuple, set, frozenset):
        uniform = len(members) == 1 or members[1:] == (...,)
        collect = typing.cast("type", origin or hint)
        return collect(convert(item, members[0] if uniform else None) for item in value)
    if origin is not None:
        others = [member for member in members if member is not type(None)]
        optional = len(others) == 1 and len(members) == 2
        return convert(value, others[0]) if optional else value
    if not isinstance(hint, type):
        return value
    if hasattr(hint, "fromisoformat"):
        return hint.fromisoformat(value)
    if hasattr(hint, "model_validate"):
        return hint.model_validate(value)
    if hasattr(hint, "__dataclass_fields__") and isinstance(value, dict):
        fields = typing.get_type_hints(hint)
        return hint(**{name: convert(item, fields.get(name)) for name, item in value.items()})
    if hasattr(hint, "__members__"):
        return hint(value)
    if hint.__module__.startswith(("pathlib", "decimal")):
        return hint(str(value))
    return value


def encode(value: object) -> object:
    """Give JSON a form of what it has none for."""
    for method in ("isoformat", "model_dump", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    if isinstance(value, (set, frozenset, types.GeneratorType)):
        return list(value)
    return getattr(value, "value", str(value))


def dump(value: object) -> str:
    """Write JSON. The json module would write a Spelled as any float."""
    if not Spelled.used or value is None or isinstance(value, (str, int)) or type(value) is float:
        return json.dumps(value, ensure_ascii=False, default=encode)
    if isinstance(value, float):
        return getattr(value, "text", None) or json.dumps(value)
    if isinstance(value, dict):
        named = ((key if isinstance(key, str) else dump(key), item) for key, item in value.items())
        return "{" + ", ".join(f"{dump(name)}: {dump(item)}" for name, item in named) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ", ".join(map(dump, value)) + "]"
    return dump(encode(value))


def load(path: str) -> types.ModuleType:
    """Run the file as an import would, so that its __main__ block stays still."""
    sys.argv = [path]
    sys.path.append(os.path.dirname(path))
    module = sys.modules["__script__"] = types.ModuleType("__script__")
    module.__file__ = path
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), module.__dict__)
    return module


def call(main: types.FunctionType, arguments: "dict[str, object]") -> object:
    """Call main, and wait for it if it is async."""
    try:
        hints = typing.get_type_hints(main)
    except (NameError, TypeError):
        hints = {}
    by_position = []
    for name, parameter in inspect.signature(main).parameters.items():
        if name in arguments:
            arguments[name] = convert(arguments[name], hints.get(name))
        elif type(parameter.default).__module__.startswith(("typer", "pydantic")):
            arguments[name] = parameter.default.default
        elif parameter.default is parameter.empty and parameter.kind not in VARIADIC:
            arguments[name] = None
        if parameter.kind is parameter.POSITIONAL_ONLY:
            by_position.append(arguments.pop(name, parameter.default))
    result = main(*by_position, **arguments)
    if inspect.iscoroutine(result):
        import asyncio

        return asyncio.run(result)
    return result


def launch(path: str, result_is: str) -> None:
    """Run the script at path; its result is its "output" or its exit "status"."""
    text = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8")
    result = call(load(path).main, json.loads(text, parse_float=read_number))
    if result_is == "status" and isinstance(result, int):
        sys.exit(result)
    if isinstance(result, bytes):
        sys.stdout.buffer.write(result)
    elif isinstance(result, str):
        print(result)
    elif result is not None:
        print(dump(result))


def report(
    kind: "type[BaseException]", error: BaseException, trace: "types.TracebackType | None"
) -> None:
    """Print a traceback from the script's own code on."""
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    sys.__excepthook__(kind, error.with_traceback(trace), trace)


sys.excepthook = report
launch(sys.argv[1], sys.argv[2])
