"""Posts run events to a DataZone domain."""

from __future__ import annotations

import contextlib
import hashlib
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from spark_lineage.errors import LineageError, UsageError, require
from spark_lineage.model import Process
from spark_lineage.settings import Settings
from spark_lineage.settings.delivery import TIMEOUT
from spark_lineage.settings.openlineage import DATAZONE_REGION, DATAZONE_WAIT
from spark_lineage.sinks import exchanges
from spark_lineage.sinks.base import Deadline, Denied, Refused, Unavailable, spool_times
from spark_lineage.sinks.datazone.fitting import LIMIT, fitted
from spark_lineage.sinks.datazone.verdicts import Verdicts
from spark_lineage.sinks.http import retry_after
from spark_lineage.sinks.openlineage import events
from spark_lineage.sinks.openlineage_environment import option, transport_to

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10


class DataZoneSink:
    def __init__(self, domain: str, settings: Settings) -> None:
        self._domain = domain
        self._settings = settings
        self._client: Any = None
        self._asks = settings[DATAZONE_WAIT] > 0

    def send(self, processes: Sequence[Process], timeout: float) -> None:
        deadline = Deadline(timeout)
        verdicts = Verdicts(processes, self._status)
        try:
            for process, now in zip(processes, spool_times(processes), strict=True):
                deadline.left()
                verdicts.expect(self._post(process, now))
        except (Refused, Unavailable):
            # The sender blames the first process that is not confirmed.
            verdicts.wait(self._settings[DATAZONE_WAIT])
            raise
        verdicts.wait(self._settings[DATAZONE_WAIT])

    def _status(self, event_id: str) -> str | None:
        """None if there is no use in asking."""
        if not self._asks:
            return None
        try:
            with self._connected() as client:
                try:
                    answer = client.get_lineage_event(
                        domainIdentifier=self._domain, identifier=event_id
                    )
                except client.exceptions.AccessDeniedException:
                    log.warning(
                        "this role lacks datazone:GetLineageEvent, so an event that fails in "
                        "DataZone's processing goes unnoticed; datazone.wait=0 silences this"
                    )
                    self._asks = False
                    return None
                answer["event"].close()
        except (Refused, Unavailable):  # it is busy, or does not list the event yet
            return "REQUESTED"
        status: str | None = answer.get("processingStatus")
        return status

    def _post(self, process: Process, now: int) -> str | None:
        """Gives the id of the event that holds the lineage."""
        made, event_id = events(process, self._settings, now, datazone=True), None
        # All are fitted first, so that no run is started that cannot be ended.
        for body, dropped in [fitted(event) for event in made]:
            with self._connected() as client:
                token = hashlib.sha256(body).hexdigest()
                event_id = client.post_lineage_event(
                    domainIdentifier=self._domain, event=body, clientToken=token
                ).get("id")
            exchanges.note(200, wrote=True)
            if dropped:
                log.warning(
                    "%a went to DataZone without %s, to fit its limit of %d bytes",
                    made[0]["job"]["name"],
                    ", ".join(dropped),
                    LIMIT,
                )
        return event_id

    def check(self, timeout: float) -> None:
        # A role that may only post events cannot read the domain, but has been recognised.
        with (
            self._connected() as client,
            contextlib.suppress(client.exceptions.AccessDeniedException),
        ):
            client.get_domain(identifier=self._domain)

    def close(self) -> None:
        if self._client is not None:
            self._client.close()
            self._client = None

    @contextlib.contextmanager
    def _connected(self) -> Iterator[Any]:
        boto3 = require("boto3", "datazone")
        from botocore import exceptions
        from botocore.config import Config

        try:
            if self._client is None:
                timeout = self._settings[TIMEOUT]
                config = Config(
                    connect_timeout=min(timeout, _CONNECT_SECONDS),
                    read_timeout=timeout,
                    retries={"mode": "standard", "total_max_attempts": 1},  # the spool retries
                )
                given = transport_to(f"datazone://{self._domain}")
                region = self._settings[DATAZONE_REGION] or given.get("region")
                self._client = boto3.Session(region_name=region).client(
                    "datazone", config=config, endpoint_url=option(given, "endpointOverride")
                )
            yield self._client
        except exceptions.ClientError as error:
            raise _failure(error.response) from None
        except exceptions.NoRegionError:
            raise UsageError("DataZone needs a region: set datazone.region") from None
        except (exceptions.NoCredentialsError, exceptions.SSLError) as error:
            raise Denied(f"DataZone: {error}") from None
        except exceptions.BotoCoreError as error:
            raise Unavailable(f"DataZone: {error}") from None


def _failure(response: dict[str, Any]) -> LineageError:
    error, metadata = response.get("Error", {}), response.get("ResponseMetadata", {})
    code, status = str(error.get("Code")), metadata.get("HTTPStatusCode")
    # A signature error goes on to quote the request, with its session token.
    said = str(error.get("Message", "")).strip().partition("\n")[0][:400]
    message = f"DataZone answered {code}: {said}"
    if status in (401, 403, 404):
        return Denied(message)
    if status and status >= 500:
        exchanges.note(status)
    if status in (400, 409, 413) and "Throttl" not in code and "Expired" not in code:
        return Refused(message)
    wait = retry_after(metadata.get("HTTPHeaders", {}).get("retry-after"))
    return Unavailable(message, retry_after=wait)


def open_sink(url: str, settings: Settings) -> DataZoneSink:
    return DataZoneSink(url.partition("://")[2].rstrip("/"), settings)
