"""The options of an OpenLineage client's transport, in the terms of our own transports."""

from __future__ import annotations

import re
from typing import Any

from spark_lineage.errors import UsageError
from spark_lineage.sinks.openlineage_environment import Transport, option, section
from spark_lineage.sinks.security.jaas import jaas_entry
from spark_lineage.sinks.security.keystores import read_store
from spark_lineage.sinks.security.tls import TlsOptions

# The Python client's properties are librdkafka's, and ours are the Java client's.
_JAVA_NAMES = {
    "sasl.mechanisms": "sasl.mechanism",
    "ssl.ca.location": "ssl.truststore.location",
    "ssl.ca.pem": "ssl.truststore.certificates",
    "ssl.key.pem": "ssl.keystore.key",
    "ssl.certificate.pem": "ssl.keystore.certificate.chain",
}
_JAAS_NAMES = {
    "sasl.username": "username",
    "sasl.password": "password",
    "sasl.kerberos.principal": "principal",
    "sasl.kerberos.keytab": "keyTab",
}


def api_key(transport: Transport) -> str | None:
    auth = section(transport, "auth")
    if (kind := auth.get("type")) is None:
        return None
    key = option(auth, "apiKey")
    if kind != "api_key" or key is None:
        raise UsageError(
            f"OpenLineage's auth of type {kind} gives no apiKey, and we fetch no tokens: "
            "put one in the file that openlineage.api_key_file names"
        )
    return _text(key)


def headers(transport: Transport) -> dict[str, str]:
    given = section(transport, "customHeaders", "headers")
    found = {str(name): _text(value) for name, value in given.items() if value is not None}
    for name, value in found.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+:[\t\x20-\x7e]*", f"{name}:{value}", re.ASCII):
            raise UsageError("a header of OpenLineage's transport holds a character that it cannot")
    return found


def tls(transport: Transport) -> TlsOptions:
    """`verify: false` is not obeyed: certificates are always verified."""
    context, verify = section(transport, "sslContext"), transport.get("verify")
    keystore = option(context, "clientCertPath", "keyStorePath")
    return TlsOptions(
        truststore=option(context, "caCertPath") or (verify if isinstance(verify, str) else None),
        keystore=_with_key(keystore, option(context, "clientKeyPath")),
        keystore_password=_optional(option(context, "storePassword")),
        key_password=_optional(option(context, "keyPassword")),
    )


def kafka_properties(transport: Transport) -> dict[str, str]:
    given = section(transport, "config", "properties")
    java = {_JAVA_NAMES.get(key, key): _text(value) for key, value in given.items()}
    if login := {name: java[key] for key, name in _JAAS_NAMES.items() if key in java}:
        java.setdefault("sasl.jaas.config", jaas_entry("Login", login))
    if keystore := _with_key(java.get("ssl.certificate.location"), java.get("ssl.key.location")):
        java["ssl.keystore.location"] = keystore
    return java


def _with_key(certificate: Any, key: Any) -> str | None:
    if certificate and key:
        return "\n".join(read_store(str(file), None, "") for file in (key, certificate))
    return _optional(certificate)


def _optional(value: Any) -> str | None:
    return None if value is None else _text(value)


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
