"""A workflow's actions, in an order in which they can run."""

from __future__ import annotations

import posixpath
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from spark_lineage.model import Gap
from spark_lineage.sources import readers
from spark_lineage.sources.files import SQL_SUFFIXES
from spark_lineage.sources.mapped_text import MappedText
from spark_lineage.sources.readers.oozie.elements import Element, root_of
from spark_lineage.sources.readers.oozie.properties import Properties
from spark_lineage.sources.readers.source_file import SourceFile
from spark_lineage.sources.readers.spark_code import passed_over
from spark_lineage.sources.readers.steps import Call, EngineSession, Step, Unread

_MOVE_NO_DATA = ("ok", "error", "info", "email", "git")


def in_order(workflow: Element) -> list[Element]:
    """Each action after all that lead to it. Every branch of a decision counts."""
    nodes = {node.attributes.get("name", node.tag): node for node in workflow.children}

    def following(name: str) -> list[str]:
        targets = (e.attributes.get("to") or e.attributes.get("start") for e in nodes[name].walk())
        return [target for target in targets if target in nodes]

    ordered: list[str] = []
    seen: set[str] = set()
    for first in sorted(nodes, key=lambda name: nodes[name].tag != "start"):
        finished, path = [], [] if first in seen else [(first, following(first))]
        seen.add(first)
        while path:
            waiting = path[-1][1]
            if not waiting:
                finished.append(path.pop()[0])
            elif (target := waiting.pop()) not in seen:
                seen.add(target)
                path.append((target, following(target)))
        ordered += reversed(finished)
    return [nodes[name] for name in ordered if nodes[name].tag == "action"]


class Workflow:
    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._root = root_of(file)
        self._properties = Properties(file, self._root)
        self._global = self._root.properties("global", "configuration")

    def steps(self) -> Iterator[Step]:
        kinds: dict[str, Callable[[Element], Iterator[Step]]] = {
            "hive": self._hive,
            "hive2": self._hive,
            "shell": self._shell,
            "ssh": self._shell,
            "sqoop": self._sqoop,
            "distcp": self._distcp,
            "fs": self._moves,
            "sub-workflow": self._sub_workflow,
        }
        for action in in_order(self._root):
            for body in action.children:
                if body.tag not in _MOVE_NO_DATA:
                    yield from kinds.get(body.tag, self._program)(body)

    def _hive(self, action: Element) -> Iterator[Step]:
        configuration = self._global | action.properties("configuration")
        words = ["hive"]
        if url := action.text_of("jdbc-url"):
            words = ["beeline", "-u", self._properties.evaluate(url)]
        for name, value in self._evaluated(configuration).items():
            words += ["--hiveconf", f"{name}={value}"]
        for name, value in self._pairs(action, "param").items():
            words += ["--hivevar", f"{name}={value}"]
        command = self._line(action, [*words, *self._texts(action, "argument")])
        for script in action.all("script"):
            path = self._shipped(action, self._properties.evaluate(script.text))
            yield from self._run(command + self._line(script, ["-f", path]))
        for query in action.all("query"):
            text = self._properties.evaluate_mapped(MappedText.joined(query.pieces))
            opening, closing = (MappedText.made(x, query.origin) for x in (" -e '", "'"))
            yield from self._run(command + opening + text.sub("'", lambda _: "'\\''") + closing)

    def _shell(self, action: Element) -> Iterator[Step]:
        [program] = self._texts(action, "exec", "command")[:1] or [""]
        words = [*program.split(), *self._texts(action, "argument", "arg", "args")]
        words = [self._shipped(action, word) for word in words]
        if words and readers.offered_to(words[0]) == ["shell"] and "." in words[0]:
            words.insert(0, "bash")
        steps = list(self._run(self._line(action, words), self._pairs(action, "env-var")))
        yield from steps or [passed_over(f"Oozie's {action.tag} action's", action.origin)]

    def _sqoop(self, action: Element) -> Iterator[Step]:
        # Oozie splits a command at every space, quoted or not.
        words = " ".join(self._texts(action, "command")).split() or self._texts(action, "arg")
        yield from self._run(self._line(action, ["sqoop", *words[words[:1] == ["sqoop"] :]]))

    def _distcp(self, action: Element) -> Iterator[Step]:
        yield from self._run(self._line(action, ["hadoop", "distcp", *self._texts(action, "arg")]))

    def _moves(self, action: Element) -> Iterator[Step]:
        for move in action.all("move"):
            ends = (move.attributes.get(end, "") for end in ("source", "target"))
            words = ["hdfs", "dfs", "-mv", *map(self._properties.evaluate, ends)]
            yield from self._run(self._line(move, words))

    def _sub_workflow(self, action: Element) -> Iterator[Step]:
        path = self._properties.evaluate(action.text_of("app-path")).rstrip("/")
        path += "" if path.endswith(".xml") else "/workflow.xml"
        name = self._file.find(path, action.origin, anywhere=True)
        if isinstance(name, str) and name.split("/")[-2:] != path.split("/")[-2:]:
            # Nearly all have one name, so the folder's must agree too.
            name = self._file.find(path, action.origin)
        if isinstance(name, Gap):
            yield Unread(name)
            return
        values = self._properties.all() if action.all("propagate-configuration") else {}
        values |= self._evaluated(action.properties("configuration"))
        yield Call(name, action.origin, EngineSession(), values, kind="oozie")

    def _program(self, action: Element) -> Iterator[Step]:
        """A program is not read. One that is handed a SQL file is taken to run it."""
        words = self._texts(action, "arg", "argument")
        scripts = [word for word in words if word.lower().endswith(SQL_SUFFIXES)]
        if not scripts:
            yield passed_over(f"Oozie's {action.tag} action's", action.origin)
        values = {flag[2:]: value for flag, value in pairwise(words) if flag.startswith("--")}
        session = EngineSession("spark" if action.tag == "spark" else None, variables=values)
        for script in scripts:
            name = self._file.find(self._shipped(action, script), action.origin, anywhere=True)
            yield Unread(name) if isinstance(name, Gap) else Call(name, action.origin, session)

    def _run(self, command: MappedText, environment: Mapping[str, str] = {}) -> Iterator[Step]:
        """The shell's reader knows what each command's options mean."""
        file = replace(self._file, given_text=command, passed=environment, arguments=())
        return readers.reader("shell").read(file)

    @staticmethod
    def _line(element: Element, words: Sequence[str]) -> MappedText:
        return MappedText.made(f" {shlex.join(words)}", element.origin)

    def _shipped(self, action: Element, word: str) -> str:
        """`<file>path#name</file>` puts a file in the action's folder under another name."""
        for shipped in self._texts(action, "file"):
            path, _, link = shipped.partition("#")
            if word.removeprefix("./") == (link or posixpath.basename(path)):
                return path
        return word

    def _texts(self, action: Element, *tags: str) -> list[str]:
        return [self._properties.evaluate(e.text) for e in action.children if e.tag in tags]

    def _pairs(self, action: Element, tag: str) -> dict[str, str]:
        pairs = (element.text.partition("=") for element in action.all(tag))
        return self._evaluated({name.strip(): value.strip() for name, _, value in pairs})

    def _evaluated(self, values: Mapping[str, str]) -> dict[str, str]:
        return {name: self._properties.evaluate(value, name) for name, value in values.items()}
