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
from spark_lineage.settings.openlineage import DATAZONE_REGION
from spark_lineage.sinks import exchanges
from spark_lineage.sinks.base import Denied, Refused, Unavailable, one_by_one, spool_times
from spark_lineage.sinks.datazone.fitting import LIMIT, fitted
from spark_lineage.sinks.http import retry_after
from spark_lineage.sinks.openlineage import events

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10


class DataZoneSink:
    def __init__(self, domain: str, settings: Settings) -> None:
        self._domain = domain
        self._settings = settings
        self._client: Any = None

    def send(self, processes: Sequence[Process], timeout: float) -> None:
        times = iter(spool_times(processes))
        one_by_one(processes, timeout, lambda process, _: self._post(process, next(times)))

    def _post(self, process: Process, now: int) -> None:
        made = events(process, self._settings, now, datazone=True)
        # All are fitted first, so that no run is started that cannot be ended.
        for body, dropped in [fitted(event) for event in made]:
            with self._connected() as client:
                token = hashlib.sha256(body).hexdigest()
                client.post_lineage_event(
                    domainIdentifier=self._domain, event=body, clientToken=token
                )
            exchanges.note(200, wrote=True)
            if dropped:
                log.warning(
                    "%a went to DataZone without %s, to fit its limit of %d bytes",
                    made[0]["job"]["name"],
                    ", ".join(dropped),
                    LIMIT,
                )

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
                session = boto3.Session(region_name=self._settings[DATAZONE_REGION])
                self._client = session.client("datazone", config=config)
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
