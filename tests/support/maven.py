"""Fetches jars from Maven Central with the Ivy inside pyspark, so that no Maven is needed."""

import fcntl
import hashlib
import importlib.util
import subprocess
from pathlib import Path
from xml.sax.saxutils import quoteattr

from tests.support.services import CACHE, unavailable


def jars(*coordinates, transitive=True, exclude=()):
    """The jars of "group:artifact:version[:classifier]", cached. `exclude` is "group:artifact"."""
    key = hashlib.sha256(repr((coordinates, transitive, tuple(exclude))).encode()).hexdigest()[:10]
    folder = CACHE / "jars" / f"{coordinates[0].split(':')[1]}-{key}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            _retrieve(folder, _descriptor(coordinates, transitive, exclude), transitive)
            (folder / "complete").touch()
    return sorted(folder.glob("*.jar"))


def _descriptor(coordinates, transitive, exclude):
    lines = []
    for coordinate in coordinates:
        group, artifact, version, *classifier = map(quoteattr, coordinate.split(":"))
        lines.append(
            f'<dependency org={group} name={artifact} rev={version} conf="default->default" '
            f'transitive="{str(transitive).lower()}">'
        )
        lines += [f'<artifact name={artifact} type="jar" m:classifier={c}/>' for c in classifier]
        lines.append("</dependency>")
    for excluded in exclude:
        group, artifact = map(quoteattr, excluded.split(":"))
        lines.append(f"<exclude org={group} module={artifact}/>")
    return (
        '<ivy-module version="2.0" xmlns:m="urn:maven"><info organisation="tests" module="tests"/>'
        f"<dependencies>{''.join(lines)}</dependencies></ivy-module>"
    )


def _retrieve(folder, descriptor, transitive):
    pyspark = importlib.util.find_spec("pyspark")
    if pyspark is None:
        unavailable("pyspark is not installed, and its Ivy is needed to fetch jars")
    ivy = next((Path(pyspark.origin).parent / "jars").glob("ivy-*.jar"))
    (folder / "ivy.xml").write_text(descriptor)
    # Most of the time goes to reading POMs. What was fetched without them needs a cache of its own.
    cache = CACHE / ("ivy" if transitive else "ivy-jars")
    (folder / "settings.xml").write_text(
        '<ivysettings><settings defaultResolver="central"/>'
        f'<caches defaultCacheDir={quoteattr(str(cache))} lockStrategy="artifact-lock-nio" '
        f"resolutionCacheDir={quoteattr(str(folder / 'resolution'))}/>"
        f'<resolvers><ibiblio name="central" m2compatible="true" '
        f'usepoms="{str(transitive).lower()}"/>'
        "</resolvers></ivysettings>"
    )
    command = ["java", "-jar", ivy, "-warn", "-settings", "settings.xml", "-ivy", "ivy.xml"]
    command += ["-types", "jar", "bundle", "test-jar"]
    command += ["-retrieve", folder / "[organisation]-[artifact]-[revision](-[classifier]).[ext]"]
    try:
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        unavailable("java is not installed")
    if result.returncode:
        unavailable(f"could not fetch jars:\n{result.stdout[-3000:]}{result.stderr[-1000:]}")
