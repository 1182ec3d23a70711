"""A running job's Python source: its script, and the modules beside it that it imports."""

from __future__ import annotations

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

MOST_FILES = 300
MOST_BYTES = 4 << 20

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
_SCOPES = (Function, ast.Module, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
#: A variable, by the scope that binds it.
Variable = tuple[ast.AST, str]


class JobProgram:
    """Parses files and indexes their names. It imports and runs nothing."""

    def __init__(self, roots: Sequence[Path], started: float) -> None:
        self._roots = roots
        self._started = started
        self._size = 0
        self.files: dict[Path, ast.Module] = {}
        self.parents: dict[ast.AST, ast.AST] = {}
        self.calls: dict[str, list[ast.Call]] = defaultdict(list)
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
        self.assigned_attributes: dict[str, list[ast.AST]] = defaultdict(list)
        self.definitions: dict[str, list[ast.stmt]] = defaultdict(list)
        self.handlers: list[ast.ExceptHandler] = []
        self.loads: dict[Variable, list[ast.Name]] = defaultdict(list)
        #: Every place that gives a variable a value.
        self.stores: dict[Variable, list[ast.AST]] = defaultdict(list)
        #: The dotted name that each imported variable stands for.
        self.imported: dict[Variable, str] = {}

    def add(self, file: Path) -> bool:
        """Reads a file and all that it imports. Returns whether the file itself could be read."""
        waiting = [file]
        while waiting:
            path = waiting.pop()
            if path not in self.files and (tree := self._parsed(path)):
                self.files[path] = tree
                waiting += self._index(tree, path)
        return file in self.files

    def _parsed(self, path: Path) -> ast.Module | None:
        try:
            facts = path.stat()
            # A file that changed after the job began may not be the code that ran.
            if facts.st_mtime > self._started or not path.is_file():
                return None
            if len(self.files) >= MOST_FILES or self._size + facts.st_size > MOST_BYTES:
                return None
            self._size += facts.st_size
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return ast.parse(path.read_bytes())
        except (OSError, SyntaxError, ValueError, RecursionError):
            return None

    def _index(self, tree: ast.Module, path: Path) -> list[Path]:
        nodes = list(ast.walk(tree))
        self.parents |= {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        shared = {
            (self.scope_of(node), name)
            for node in nodes
            if isinstance(node, ast.Global | ast.Nonlocal)
            for name in node.names
        }
        modules: list[Path] = []
        bound: list[tuple[ast.AST, str]] = []
        for node in nodes:
            match node:
                case ast.Name(name, ast.Store()) | ast.arg(name) | ast.MatchAs(_, str(name)):
                    bound.append((node, name))
                case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                    self.definitions[name].append(node)
                    if not isinstance(self.parents[node], ast.ClassDef):
                        bound.append((node, name))
                case ast.ExceptHandler(_, str(name)):
                    self.handlers.append(node)
                    bound.append((node, name))
                case ast.Call():
                    self.calls[called_name(node)].append(node)
                case ast.Attribute(_, name, ast.Load()):
                    self.attributes[name].append(node)
                case ast.Attribute(_, name):
                    self.assigned_attributes[name].append(node)
                case ast.Import() | ast.ImportFrom():
                    for name, dotted, files in self._imports(node, path):
                        self.imported[self.scope_of(node), name] = dotted
                        bound.append((node, name))
                        modules += files
        for node, name in sorted(bound, key=lambda b: (self.scope_of(b[0]), b[1]) in shared):
            own = (self.scope_of(node), name)
            self.stores[self.variable(node, name) if own in shared else own].append(node)
        for node in nodes:
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                self.loads[self.variable(node, node.id)].append(node)
        return modules

    def _imports(
        self, node: ast.Import | ast.ImportFrom, path: Path
    ) -> Iterator[tuple[str, str, list[Path]]]:
        """Each variable that it binds, what that stands for, and the files that may be meant."""
        module, level = ("", 0) if isinstance(node, ast.Import) else (node.module or "", node.level)
        roots = path.parents[level - 1 : level] if level else [path.parent, *self._roots]
        for alias in node.names:
            parts = f"{module}.{alias.name}".strip(".").split(".")
            stems = [root.joinpath(*parts[: n + 1]) for root in roots for n in range(len(parts))]
            files = [f for stem in stems for f in (Path(f"{stem}.py"), stem / "__init__.py")]
            whole = alias.asname or isinstance(node, ast.ImportFrom)
            dotted = "." * level + ".".join(parts if whole else parts[:1])
            yield alias.asname or alias.name.split(".")[0], dotted, files

    def calls_of(self, names: Iterable[str]) -> list[ast.Call]:
        return [call for name in sorted(names) for call in self.calls.get(name, ())]

    def enclosing(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def scope_of(self, node: ast.AST) -> ast.AST:
        return next(outer for outer in self.enclosing(node) if isinstance(outer, _SCOPES))

    def variable(self, node: ast.AST, name: str) -> Variable:
        """The variable that a name means at this node. An unbound one is the module's."""
        scopes = [outer for outer in self.enclosing(node) if isinstance(outer, _SCOPES)]
        return next((s for s in scopes if (s, name) in self.stores), scopes[-1]), name

    def file_of(self, node: ast.AST) -> Path:
        *_, module = self.enclosing(node)
        return next(path for path, tree in self.files.items() if tree is module)

    def dotted(self, node: ast.expr) -> str | None:
        """What an expression such as `F.lit` stands for, if it is rooted in an import."""
        if isinstance(node, ast.Attribute):
            owner = self.dotted(node.value)
            return owner and f"{owner}.{node.attr}"
        if not isinstance(node, ast.Name):
            return None
        scope, name = variable = self.variable(node, node.id)
        if variable in self.stores or (scope, "*") not in self.imported:
            return self.imported.get(variable)
        stars = {module for at, module in self._stars() if at is scope}
        return f"{stars.pop()}.{name}" if len(stars) == 1 else None

    def _stars(self) -> Iterator[tuple[ast.AST, str]]:
        for scope, name in self.imported:
            for node in self.stores[scope, name] if name == "*" else ():
                assert isinstance(node, ast.ImportFrom)
                yield scope, (node.module or "").split(".")[0]

    def definitions_of(self, node: ast.expr) -> list[ast.AST]:
        """The functions and classes of the program that an expression may name."""
        node = self.sole_value(node)
        if isinstance(node, ast.Lambda):
            return [node]
        if not isinstance(node, ast.Name | ast.Attribute):
            return []
        name = self.dotted(node) or (node.id if isinstance(node, ast.Name) else node.attr)
        return [*self.definitions.get(name.rpartition(".")[2], ())]

    def sources_of(self, target: ast.AST) -> list[ast.expr]:
        """The expressions whose own objects a name may be given, as an alias or an argument."""
        match self.parents[target]:
            case (
                ast.Assign(_, value) | ast.For(_, value) | ast.AnnAssign(value=ast.expr() as value)
            ):
                return [value]
            case ast.arguments(args=parameters) as signature if isinstance(target, ast.arg):
                function = self.parents[signature]
                name = getattr(function, "name", "")
                name = getattr(self.parents[function], "name", name) if name == "__init__" else name
                own = [each for each in parameters if each.arg not in ("self", "cls")]
                at = own.index(target) if target in own else len(own)
                return [
                    given
                    for call in self.calls.get(name, ())
                    for given in call.args[at : at + 1]
                    + [keyword.value for keyword in call.keywords if keyword.arg == target.arg]
                ]
        return []

    def sole_value(self, node: ast.expr) -> ast.expr:
        """The expression that a variable is given, if it is given only one; else the node."""
        seen = set()
        while isinstance(node, ast.Name) and node not in seen:
            seen.add(node)
            stores = self.stores.get(self.variable(node, node.id), [])
            statement = self.parents[stores[0]] if len(stores) == 1 else None
            if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
                node = statement.value
        return node


def called_name(call: ast.Call) -> str:
    match call.func:
        case ast.Attribute(_, name) | ast.Name(name):
            return name
    return ""


def text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
