"""Turns the transfers that a command made into processes."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from spark_lineage.model import Change, Dataset, Gap, Process, Resolver, Run, digest
from spark_lineage.model.identity import file_command_id
from spark_lineage.sources.hdfs.arguments import Request
from spark_lineage.sources.hdfs.capture import Capture
from spark_lineage.sources.hdfs.transfers import MOST_LISTED, Transfer

FROM_A_PIPE = Gap(
    "unknown_source",
    "the data came from standard input or a pipe",
    "put a file instead, so that it can be named as the source",
)
_TOO_MANY = Gap(
    "too_large",
    f"the removed folders held over {MOST_LISTED:,} paths, so Atlas may still show some as active",
    "send deletions to Atlas over REST, which finds what lies beneath a folder by itself",
)
PIPE = re.compile(r"-|file:///(?:dev/stdin|(?:dev|proc/self)/fd/\d+)")
# What engines write inside a dataset's folder. No job names these.
_INTERNAL = re.compile(r"[_.]|part-|\d{6}_\d")


class End(NamedTuple):
    """A path, and the dataset that it belongs to. They differ for a partition."""

    exact: Dataset
    dataset: Dataset

    @staticmethod
    def of(
        path: str,
        resolver: Resolver,
        home: str | None = None,
        *,
        globs: bool = False,
        file: str | None = None,
    ) -> End:
        return End(
            resolver.path(path, working_dir=home, folded=False, file=file),
            resolver.path(path, working_dir=home, globs=globs, file=file),
        )

    def changed(self, kind: str) -> Change:
        if self.exact != self.dataset:  # one partition came or went, and the dataset lives on
            return Change("ALTER", self.dataset)
        return Change("DROP" if kind == "DROP" else "CREATE", self.dataset)


class Contents:
    """The datasets that were beneath the sources before the command ran."""

    def __init__(self, paths: Sequence[str], resolver: Resolver, home: str | None) -> None:
        self.cut_short = len(paths) > MOST_LISTED
        found = {resolver.path(path, working_dir=home, globs=False) for path in paths}
        self._sorted = sorted(found)

    def beneath(self, folder: Dataset) -> list[Dataset]:
        start, end = (
            bisect_left(self._sorted, folder.name + after, key=str) for after in ("/", "0")
        )  # "0" is the character that follows "/"
        return self._sorted[start:end]


class TransferRecorder(NamedTuple):
    request: Request
    resolver: Resolver
    capture: Capture
    home: str | None
    job: str
    run: Run
    contents: Contents

    def processes(self, transfers: Iterable[Transfer]) -> list[Process]:
        """Files that fold into the same datasets make one process."""
        found = {process.id: process for t in transfers for process in self._of_transfer(t)}
        return [self._itemised(process) for process in found.values()]

    def _itemised(self, process: Process) -> Process:
        """The process, with a DROP for each dataset inside a folder that it removed."""
        folders = [change.dataset for change in process.changes if change.kind == "DROP"]
        if not folders:
            return process
        inside = [
            Change("DROP", path)
            for path in self.contents.beneath(folders[0])
            if not any(map(_INTERNAL.match, path.parts[len(folders[0].parts) :]))
        ]
        gaps = (_TOO_MANY,) if self.contents.cut_short else ()
        return replace(process, changes=(*process.changes, *inside), gaps=process.gaps + gaps)

    def unknown(self) -> Process:
        gap = Gap(
            "dropped",
            "hdfs dfs -ls did not answer, so the files that this command changed are not known",
            "check that hdfs dfs -ls -d works on the same paths",
        )
        return self._process(self.request.operation, (), (), (), (gap,))

    def _of_transfer(self, transfer: Transfer) -> Iterator[Process]:
        piped = self.request.operation == "PUT" and PIPE.fullmatch(transfer.source.path)
        source = None if piped else self._end(transfer.source.path)
        target = None if transfer.target is None else self._end(transfer.target)
        removed = source if self.request.removes_sources else None
        if not any(end and self.capture.includes(end.exact) for end in (source, target)):
            for folder in self.capture.included_beneath(removed.exact) if removed else ():
                yield self._deletion(self._end(folder.spelling or folder.name))
        elif target is None:
            assert source is not None
            yield self._deletion(source)
        else:
            changes = [target.changed("CREATE"), *([removed.changed("DROP")] if removed else [])]
            yield self._process(
                self.request.operation,
                (source.dataset,) if source else (),
                (target.dataset,),
                tuple(dict.fromkeys(changes)),
                () if source else (FROM_A_PIPE,),
            )

    def _deletion(self, end: End) -> Process:
        return self._process("DELETE", (), (end.dataset,), (end.changed("DROP"),), ())

    def _end(self, path: str) -> End:
        return End.of(path, self.resolver, self.home)

    def _process(
        self,
        operation: str,
        inputs: tuple[Dataset, ...],
        outputs: tuple[Dataset, ...],
        changes: tuple[Change, ...],
        gaps: tuple[Gap, ...],
    ) -> Process:
        identity = file_command_id(self.job, operation, inputs, outputs)
        return Process(
            id=identity,
            job=self.job,
            engine="hdfs",
            operation=operation,
            evidence="observed",
            inputs=inputs,
            outputs=outputs,
            changes=changes,
            gaps=gaps,
            run=self.run._replace(id=digest(self.run.id, identity)),
        )
