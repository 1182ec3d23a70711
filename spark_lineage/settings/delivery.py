"""Settings of the spool and the transports."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from spark_lineage.model.secrets import is_secret
from spark_lineage.settings.base import Setting, file_path, flag, seconds, size, table, text

# These were released under this module's name.
from spark_lineage.settings.openlineage import (  # noqa: F401
    DATAZONE_REGION,
    OPENLINEAGE_API_KEY,
    OPENLINEAGE_DECLARED_RUNS,
    OPENLINEAGE_METASTORE,
    OPENLINEAGE_NAMESPACE,
)


def _client_properties(value: Any, prefix: str = "") -> Mapping[str, str]:
    properties: dict[str, str] = {}
    for key, item in table(value).items():
        name = prefix + key
        if isinstance(item, Mapping):  # TOML reads an unquoted dotted key as nested tables
            properties.update(_client_properties(item, f"{name}."))
        elif is_secret(name):
            raise ValueError(f"{name} is a secret: put it in the file that kafka.config names")
        else:
            properties[name] = str(item).lower() if isinstance(item, bool) else text(item)
    return properties


def _text(name: str, help: str, *, secret: bool = False) -> Setting[str | None]:
    return Setting(name, text, default=None, help=help, secret=secret)


def _file(name: str, help: str) -> Setting[str | None]:
    return Setting(name, file_path, None, help)


SPOOL_LIMIT = Setting(
    "spool_limit", size, 1 << 30, "The size at which the spool refuses new lineage."
)
SPOOL_SHARED = Setting(
    "spool_shared", flag, False, "Let the folder's group read and write the spool."
)
SELECTS = Setting(
    "selects",
    flag,
    False,
    "Record a Spark job's reads, and send queries that write nothing to catalogs too.",
)
PATIENCE = Setting(
    "delivery.patience",
    seconds,
    6.0,
    "How long a command waits for a destination that takes nothing, before leaving it to `flush`.",
)
TIMEOUT = Setting("delivery.timeout", seconds, 30.0, "How long one attempt to send may take.")

KAFKA_CONFIG = _file("kafka.config", "A Java client's properties file, as Kafka's own tools read.")
KAFKA_PROPERTIES: Setting[Mapping[str, str]] = Setting(
    "kafka.properties",
    _client_properties,
    {},
    "Java client properties, such as `security.protocol`, on top of any file's. No secrets.",
)
KAFKA_USER = _text("kafka.user", "The user for SASL PLAIN or SCRAM.")
KAFKA_PASSWORD = _text("kafka.password", "The password for SASL PLAIN or SCRAM.", secret=True)

KERBEROS_PRINCIPAL = _text(
    "kerberos.principal", "Who to log in as. `_HOST` stands for this machine's name."
)
KERBEROS_KEYTAB = _file("kerberos.keytab", "The keytab. Without one, the ticket cache is used.")

TRUSTSTORE = _file(
    "tls.truststore", "Certificates to trust besides the system's: PEM, JKS or PKCS#12."
)
TRUSTSTORE_PASSWORD = _text("tls.truststore_password", "The truststore's password.", secret=True)
KEYSTORE = _file("tls.keystore", "Our key and certificate, for mutual TLS: PEM, JKS or PKCS#12.")
KEYSTORE_PASSWORD = _text("tls.keystore_password", "The keystore's password.", secret=True)
KEY_PASSWORD = _text(
    "tls.key_password", "The key's password, if it is not the keystore's.", secret=True
)
