"""Gives a reading whole to our own server, which stands at an OpenLineage address.

The first event of a reading goes out with a header that other servers ignore. Ours takes nothing
that has it, and answers 426: it would rather have the process with its scope.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from spark_lineage.sinks.base import Deadline, Refused
from spark_lineage.sinks.http import HttpTransport
from spark_lineage.sinks.scopes import Json, ScopedProcess

OFFER = "Spark-Lineage-Scopes"
TAKEN_UP = 426
ROUTE = "/declarations"
# Whatever another server says to a GET, it has said that it is not ours.
_ANY_ANSWER = (*range(300, 408), *range(409, 429), 501)


class DeclarationSender:
    """`path` is that of the address for events."""

    def __init__(self, http: HttpTransport, path: str) -> None:
        self._http, self._path = http, path
        #: The reading for which the server last said whether it is ours, and what it said.
        self._answer: tuple[object, bool] = (None, False)

    def send(
        self,
        process: ScopedProcess,
        events: list[bytes],
        deadline: Deadline,
        tell: Callable[[Sequence[str]], None],
    ) -> list[bytes]:
        """Gives the events that are still to be posted, to a server that is not ours."""
        scope = process.scope
        reading, manifest = scope["reading"], scope.get("manifest")
        if self._answer[0] != reading and (events or manifest):
            status = self._http.request(
                "POST" if events else "GET",
                self._path,
                body=events[0] if events else None,
                headers={OFFER: "1"},
                timeout=deadline.left(),
                accept=(TAKEN_UP,) if events else _ANY_ANSWER,
            ).status
            self._answer = reading, status == TAKEN_UP
            if status != TAKEN_UP:
                return events[1:]
        if self._answer != (reading, True):
            return events
        refusal = None
        if events:
            part = {"reading": reading, "place": scope.get("place")}
            try:
                self._post({"scope": part, "process": process.to_dict()}, deadline)
            except Refused as error:  # the other processes must not wait for this one
                refusal = error
        if manifest:
            answer = self._post({"scope": {"reading": reading, "manifest": manifest}}, deadline)
            tell(answer.get("notes", ()))
        if refusal:
            raise refusal
        return []

    def _post(self, body: Json, deadline: Deadline) -> Json:
        path = self._path + ROUTE
        answer: Json = self._http.request("POST", path, json=body, timeout=deadline.left()).json()
        return answer
