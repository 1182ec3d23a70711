"""Where the listener's jar is."""

from __future__ import annotations

from pathlib import Path

from spark_lineage.errors import UsageError
from spark_lineage.listener import build_jar

LISTENER_CLASS = "sparklineage.LineageListener"
#: The properties that take it. With both set, a job can set either one in its own code.
CONTEXT_LISTENERS = "spark.extraListeners"
SESSION_LISTENERS = "spark.sql.queryExecutionListeners"


def jar_path() -> Path:
    """The jar, compiled now if there was no JDK at installation or the sources have changed."""
    if build_jar.is_current():
        return build_jar.JAR
    try:
        return build_jar.build()
    except build_jar.NoCompilerError as error:
        raise UsageError(
            f"the listener's jar is not built, as {error}. Install a JDK (11 or later) and run "
            "this again, or install a wheel that was built with one"
        ) from None
    except build_jar.BuildError as error:
        raise UsageError(f"the listener's jar did not compile:\n{error}") from None
    except OSError as error:
        raise UsageError(
            f"the listener's jar is not built, and {build_jar.HERE} cannot be written "
            f"({error.strerror}). Install spark-lineage again with a JDK on PATH"
        ) from None
