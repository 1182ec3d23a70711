"""Python's built-in functions, and the standard library's helpers for functions and classes."""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TYPE_CHECKING

from spark_lineage.sources.readers.imitation import NotFollowedError
from spark_lineage.sources.readers.python.language import calls, imports, objects, operators
from spark_lineage.sources.readers.python.language.calls import MORE
from spark_lineage.sources.readers.python.language.operators import is_known, iterate, known_items
from spark_lineage.sources.readers.python.language.registry import FUNCTIONS, function, guess
from spark_lineage.sources.readers.python.language.state import ABSENT
from spark_lineage.sources.readers.python.language.values import (
    MOST_ITEMS,
    Builtin,
    DefaultDict,
    Instance,
    OrderedSet,
    Partial,
    Unknown,
    UserClass,
    UserFunction,
    Value,
    key_of,
    label_of,
    record,
)
from spark_lineage.sources.readers.python.modules import locate, parse
from spark_lineage.sources.sql import gaps

if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from spark_lineage.sources.readers.python.language.evaluator import Evaluator

_DEEPEST_COPY = 8
#: The keywords for a function, and for its two kinds of arguments.
_TASKS = (("target", "args", "kwargs"), ("python_callable", "op_args", "op_kwargs"))
_TYPES = {"str": str, "int": int, "float": float, "bool": bool, "tuple": tuple, "dict": dict}


def _pure(native: Callable[..., Value]) -> Callable[..., Value]:
    """A function of plain values that are all known."""

    def imitation(run: Evaluator, /, *args: Value) -> Value:
        values = run.plain(args)
        if not is_known(values) or any(isinstance(v, range) and v[MOST_ITEMS:] for v in values):
            raise NotFollowedError
        return operators.bounded(run, native(*values))

    return imitation


FUNCTIONS.update({f.__name__: _pure(f) for f in (abs, float, int, max, min, range, round, sum)})


@function("print", "display", "displayHTML")
def _nothing(run: Evaluator, /, *args: Value, **kwargs: Value) -> None:
    return None


@function("exit", "quit", "sys.exit", "os._exit")
def _exit(run: Evaluator, /, *args: Value) -> None:
    run.end_path()


@function("str", "os.fspath")
def _str(run: Evaluator, value: Value = "") -> Value:
    return value if isinstance(value, Unknown) else operators.spelt(run, value)


@function("repr")
def _repr(run: Evaluator, value: Value) -> Value:
    return operators.spelt(run, value, is_repr=True)


@function("bool")
def _bool(run: Evaluator, value: Value = False) -> Value:
    answer = operators.truth(run, value)
    return answer if isinstance(answer, bool) else value


@function("len")
def _len(run: Evaluator, value: Value) -> int:
    if isinstance(value, str) and is_known(value):
        return len(value)
    return len(_listed(run, value))


def _listed(run: Evaluator, value: Value) -> list[Value]:
    items = known_items(run, value)
    if items is None:
        raise NotFollowedError
    run.spend(len(items) / 20)
    return items


@function("list", "iter")
def _list(run: Evaluator, value: Value = ()) -> Value:
    return value if isinstance(value, Unknown) else _listed(run, value)


@function("tuple")
def _tuple(run: Evaluator, value: Value = ()) -> Value:
    return value if isinstance(value, Unknown) else tuple(_listed(run, value))


@function("set", "frozenset")
def _set(run: Evaluator, value: Value = ()) -> Value:
    return operators.as_set(run.plain(_listed(run, value)))


@function("dict", "collections.OrderedDict", "types.MappingProxyType")
def _dict(run: Evaluator, given: Value = (), /, **more: Value) -> Value:
    pairs = given.items() if isinstance(given, dict) else run.plain(_listed(run, given))
    pairs = [*pairs, *((value if key == MORE else key, value) for key, value in more.items())]
    return {operators.as_key(run, key): value for key, value in pairs}


@function("collections.defaultdict")
def _default_dict(run: Evaluator, factory: Value, given: Value = ()) -> Value:
    made = DefaultDict(_dict(run, given))
    made.factory = factory
    return made


@function("type")
def _type(run: Evaluator, value: Instance) -> Value:
    return value.of


@function("sorted")
def _sorted(run: Evaluator, value: Value, key: Value = None, reverse: Value = False) -> Value:
    items = run.plain(_listed(run, value))
    keys = [run.plain(run.call(key, item)) for item in items] if key else items
    if not is_known([keys, reverse]):
        raise NotFollowedError
    return [items[n] for n in sorted(range(len(items)), key=keys.__getitem__, reverse=reverse)]


@function("reversed")
def _reversed(run: Evaluator, value: Value) -> Value:
    return _listed(run, value)[::-1]


@function("enumerate")
def _enumerate(run: Evaluator, value: Value, start: int = 0) -> Value:
    return list(enumerate(_listed(run, value), start))


@function("zip")
def _zip(run: Evaluator, /, *values: Value, strict: Value = False) -> Value:
    return list(zip(*[_listed(run, value) for value in values], strict=False))


@function("itertools.chain")
def _chain(run: Evaluator, /, *values: Value) -> Value:
    return operators.bounded(run, [item for value in values for item in iterate(run, value)])


@function("itertools.chain.from_iterable")
def _flattened(run: Evaluator, values: Value) -> Value:
    return _chain(run, *map(run.definite, iterate(run, values)))


@function("itertools.product")
def _product(run: Evaluator, /, *values: Value) -> Value:
    product = itertools.product(*[iterate(run, value) for value in values])
    return operators.bounded(run, list(itertools.islice(product, MOST_ITEMS + 1)))


@function("map")
def _map(run: Evaluator, callee: Value, /, *values: Value) -> Value:
    rows = zip(*[iterate(run, value) for value in values], strict=False)
    return [run.call(callee, *row) for row in rows]


@function("filter")
def _filter(run: Evaluator, callee: Value, value: Value) -> Value:
    items = run.plain(_listed(run, value))
    answers = [operators.truth(run, run.call(callee, item) if callee else item) for item in items]
    if not all(isinstance(answer, bool) for answer in answers):
        raise NotFollowedError
    return list(itertools.compress(items, answers))


@function("functools.reduce")
def _reduce(run: Evaluator, callee: Value, values: Value, /, *initial: Value) -> Value:
    result, *items = (*initial, *iterate(run, values))
    for item in items:
        result = run.call(callee, result, item)
    return result


@function("any")
def _any(run: Evaluator, values: Value) -> Value:
    return operators.any_of(run, run.plain(_listed(run, values)))


@function("all")
def _all(run: Evaluator, values: Value) -> Value:
    fails = [operators.unary(run, ast.Not(), each) for each in run.plain(_listed(run, values))]
    return operators.unary(run, ast.Not(), operators.any_of(run, fails))


@function("next")
def _next(run: Evaluator, values: Value, /, *default: Value) -> Value:
    return [*iterate(run, values), *default][0]


def _operator(op: ast.operator) -> Callable[..., Value]:
    return lambda run, left, right: operators.binary(run, op, left, right)


FUNCTIONS.update(
    {
        "operator.add": _operator(ast.Add()),
        "operator.mul": _operator(ast.Mult()),
        "operator.and_": _operator(ast.BitAnd()),
        "operator.or_": _operator(ast.BitOr()),
    }
)


@function("isinstance")
def _is_instance(run: Evaluator, value: Value, kinds: Value) -> bool:
    if isinstance(value, Unknown):
        raise NotFollowedError

    def is_of(kind: Value) -> bool:
        name = label_of(kind).rpartition(".")[2]
        if isinstance(kind, UserClass):
            return isinstance(value, Instance) and kind in value.of.lineage()
        if name in ("list", "set"):
            return type(value) is (list if name == "list" else OrderedSet)
        if name in _TYPES:
            return isinstance(value, _TYPES[name])
        own = getattr(value, "class_name", None)
        if own is None and name not in ("DataFrame", "Column", "DynamicFrame"):
            raise NotFollowedError
        return bool(own == name)

    return any(map(is_of, run.plain(kinds) if isinstance(kinds, tuple) else [kinds]))


@function("getattr")
def _get_attribute(run: Evaluator, owner: Value, name: Value, default: Value = ABSENT) -> Value:
    if not isinstance(name, str) or not is_known(name):
        raise NotFollowedError
    found = objects.attribute(run, owner, name)
    is_absent = (
        isinstance(owner, Instance) and isinstance(found, Unknown) and name not in owner.names
    )
    return default if is_absent and default is not ABSENT else found


@function("setattr", "object.__setattr__")
def _set_attribute(run: Evaluator, owner: Value, name: Value, value: Value) -> None:
    objects.set_attribute(run, owner, operators.spelt(run, name), value)


@function("vars", "dataclasses.asdict")
def _variables(run: Evaluator, owner: Value) -> Value:
    return owner if isinstance(owner, Unknown) else dict(owner.names)


@function("super")
def _super(run: Evaluator, /, *_: Value) -> Value:
    activation = run.activations[-1]
    if activation.function is None or activation.function.owner is None:
        raise NotFollowedError
    return objects.Super(activation.receiver, activation.function.owner)


def _binding(kind: str) -> Callable[..., Value]:
    return lambda run, given: replace(given, binding=kind)


FUNCTIONS.update({kind: _binding(kind) for kind in ("staticmethod", "classmethod", "property")})
FUNCTIONS["functools.cached_property"] = FUNCTIONS["property"]


@function("functools.cache", "functools.lru_cache")
def _cached(run: Evaluator, callee: Value = None, /, **_: Value) -> Value:
    if not isinstance(callee, UserFunction) or "self" in [
        each.arg for each in callee.node.args.args
    ]:
        return callee if isinstance(callee, UserFunction) else Builtin("cache", _cached)
    results: dict[Hashable, Value] = {}

    def call(run: Evaluator, /, *args: Value, **kwargs: Value) -> Value:
        if (key := key_of([args, kwargs])) not in results:
            run.state.put(results, key, run.call(callee, *args, **kwargs))
        return results[key]

    return Builtin(callee.name, call)


@function("functools.partial")
def _partial(run: Evaluator, callee: Value, /, *args: Value, **kwargs: Value) -> Value:
    return Partial(callee, args, kwargs)


@function("typing.cast")
def _cast(run: Evaluator, kind: Value, value: Value) -> Value:
    return value


@function("copy.copy")
def _copy(run: Evaluator, value: Value) -> Value:
    if isinstance(value, Instance):
        return Instance(value.of, dict(value.names))
    return copy.copy(value) if isinstance(value, list | dict) else value


@function("copy.deepcopy")
def _deep_copy(run: Evaluator, value: Value, depth: int = 0) -> Value:
    run.spend()
    value = _copy(run, run.definite(value))
    holder: Value = value.names if isinstance(value, Instance) else value
    if isinstance(holder, list | dict) and depth < _DEEPEST_COPY:
        keys: Value = range(len(holder)) if isinstance(holder, list) else holder
        for key in keys:
            holder[key] = _deep_copy(run, holder[key], depth + 1)
    return value


@function("exec", "eval")
def _execute(run: Evaluator, code: Value, /, *_: Value) -> Value:
    """Code that the job spells out is followed, at the line of the call."""
    body = parse(str.__str__(code).strip()) if isinstance(code, str) and is_known(code) else None
    if not isinstance(body, list) or run.scope is None:
        run.output.unread(gaps.unknown_source("exec()", run.origin), may_write=False)
        raise NotFollowedError
    origin = run.origin
    scope = replace(run.scope, code=run.scope.code._replace(place=lambda *_: origin))
    if len(body) == 1 and isinstance(body[0], ast.Expr):
        return run.evaluate(body[0].value, scope)
    return run.block(body, scope)


@function("dataclasses.replace")
def _replace(run: Evaluator, value: Instance, /, **changes: Value) -> Value:
    return Instance(value.of, value.names | changes)


@function("dataclasses.field", "pydantic.Field", "attr.ib", "attrs.field")
def _field(
    run: Evaluator, default: Value = ABSENT, default_factory: Value = None, **_: Value
) -> Value:
    if default is ABSENT and default_factory is None:
        raise NotFollowedError
    return objects.DefaultFactory(default_factory) if default_factory else default


@function("types.SimpleNamespace", "argparse.Namespace")
def _namespace(run: Evaluator, /, **names: Value) -> Value:
    return record("Namespace", **names)


@function("collections.namedtuple")
def _named_tuple(run: Evaluator, name: str, fields: Value) -> Value:
    names = fields.replace(",", " ").split() if isinstance(fields, str) else run.plain(fields)
    return UserClass(name, [imports.from_library(run, "typing.NamedTuple")], {}, list(names))


@function("importlib.import_module")
def _import_module(run: Evaluator, name: str) -> Value:
    if not is_known(name) or (stem := locate(run.file, name)) is None:
        raise NotFollowedError
    return imports.load(run, run.file, stem, name)


@guess
def _in_threads(
    run: Evaluator, callee: Unknown, args: Sequence[Value], kwargs: Mapping[str, Value]
) -> Value:
    """A thread, a task or a scheduler calls the function that it is given."""
    for function_, positional, named in _TASKS:
        if isinstance(task := run.definite(kwargs.get(function_)), UserFunction | Partial):
            more = run.definite(kwargs.get(named) or {})
            more = more if isinstance(more, dict) else {calls.MORE: more}
            run.call(task, *iterate(run, run.definite(kwargs.get(positional) or ())), **more)
            return run.derived("task", run.origin)
    if args and isinstance(run.definite(args[0]), UserFunction | Partial):
        if callee.path == "joblib.delayed":
            return args[0]
        if callee.path in ("asyncio.to_thread", "atexit.register") or callee.attribute == "do":
            return run.call(*args, **kwargs)
    if not args or not any(word in callee.path for word in ("Executor()", "Pool()")):
        return NotImplemented
    given = list(map(run.definite, args))
    if not isinstance(given[0], UserFunction | Partial | Builtin):
        return NotImplemented
    if callee.attribute == "submit":
        result = run.call(*given, **kwargs)
        return record("Future", result=Builtin("result", lambda *_, **__: result))
    if callee.attribute == "starmap":
        return [run.call(given[0], *iterate(run, row)) for row in run.plain(iterate(run, given[1]))]
    return _map(run, *given) if "map" in callee.attribute else NotImplemented
