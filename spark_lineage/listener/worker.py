"""The process that the tap starts beside a driver, to turn its snapshots into delivered lineage.

Worker.java gives it a mode and the spool as arguments and the application's facts as one line of
standard input, and closes that when the application ends. Whatever it prints after "ready" goes
to the driver's log. It holds nothing that is not in the spool, so it may be killed at any time.
"""

from __future__ import annotations

import gc
import json
import logging
import os
import select
import signal
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

from spark_lineage.errors import LineageError, UsageError
from spark_lineage.listener.harvest import Harvester, HarvestReport
from spark_lineage.listener.job_settings import job_settings
from spark_lineage.settings import Settings
from spark_lineage.settings.general import SPOOL, TO
from spark_lineage.settings.listener import EXIT_WAIT
from spark_lineage.sinks.delivery import Delivery, check_destinations
from spark_lineage.sinks.registry import destinations

# A round has a fixed cost, so a busy job gets fewer and larger ones.
_ROUND_SECONDS, _BUSY_ROUND_SECONDS = 1.0, 5.0
_CHECK_SECONDS = 10.0
# Left for saying what went wrong, before the tap stops waiting.
_LAST_WORDS_SECONDS = 0.7
_WAITING = 3

log = logging.getLogger("spark_lineage")


def main() -> NoReturn:
    # Ctrl-C reaches the whole process group, and the driver's last writes are yet to come.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logging.raiseExceptions = False
    logging.getLogger().addHandler(logging.NullHandler())
    log.addHandler(logging.StreamHandler(sys.stdout))
    log.setLevel(logging.WARNING)
    mode, spool = sys.argv[1:]
    header = json.loads(sys.stdin.buffer.readline())
    log.warning("ready")
    try:
        settings = _settings(header, spool)
        status = _check(settings) if mode == "check" else _work(settings, header["run"])
    except LineageError as error:
        log.warning("%s", error)
        status = UsageError.exit_status
    # The job is waiting, and a sender may be stuck on a destination that hangs.
    os._exit(status)


def _settings(header: dict[str, Any], spool: str) -> Settings:
    settings = job_settings(header, warn=True)
    urls = destinations(settings, Path(header["directory"]))
    if not urls:
        raise UsageError("no destination is set in spark.lineage.to")
    return settings.updated({SPOOL.name: spool, TO.name: urls})


def _check(settings: Settings) -> int:
    results = check_destinations(settings, _CHECK_SECONDS)
    if problems := [f"{url}: {problem}" for url, problem in results.items() if problem]:
        log.warning("%s", "; ".join(problems).replace("\n", " "))
    return _WAITING if problems else 0


def _work(settings: Settings, run: str) -> int:
    # Plans are many small objects without cycles, which the collector would only scan in vain.
    gc.freeze()
    gc.set_threshold(100_000, 20, 100)
    harvester, delivery = Harvester(settings), Delivery(settings)
    urls = list(settings[TO])
    report = HarvestReport()
    pause = _ROUND_SECONDS
    while not select.select([sys.stdin], [], [], pause)[0]:
        report = _harvest(harvester, run, report)
        if report.processes:
            delivery.deliver(0, urls=urls)
        pause = min(pause * 2, _BUSY_ROUND_SECONDS) if report.processes else _ROUND_SECONDS

    deadline = time.monotonic() + settings[EXIT_WAIT] - _LAST_WORDS_SECONDS
    # If the driver was killed, nothing else would end a worker that hangs.
    signal.alarm(min(int(settings[EXIT_WAIT]), 86_400) + 60)
    report = _harvest(harvester, run, report)
    result = delivery.deliver(max(deadline - time.monotonic(), 0.1), urls=urls)
    if not result.complete:
        for line in result.lines():
            log.warning("%s", line)
    return 0 if result.complete and not report.waiting else _WAITING


def _harvest(harvester: Harvester, run: str, previous: HarvestReport) -> HarvestReport:
    report = harvester.run(only=run)
    if not previous.problems:
        for problem in report.problems:
            log.warning("%s", problem)
    return report
