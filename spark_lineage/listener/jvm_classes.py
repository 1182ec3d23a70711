"""Calls the jar's static methods through py4j, whether or not the driver was started with it."""

from __future__ import annotations

from typing import Any
from weakref import WeakKeyDictionary

from spark_lineage.errors import UsageError
from spark_lineage.listener.jar import jar_path

_loaders: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


def spark_context(spark: Any) -> Any:
    if "sql.connect" in type(spark).__module__:
        raise UsageError(
            "a Spark Connect session has no JVM of its own: attach the listener to the server, "
            "with --jars and spark.sql.queryExecutionListeners"
        )
    context = getattr(spark, "sparkContext", None)
    if context is None or context._jsc is None:
        raise UsageError("this needs a running SparkSession")
    return context


def call_static(context: Any, class_name: str, method_name: str, *arguments: Any) -> Any:
    gateway = context._gateway
    methods = _loader(gateway).loadClass(class_name).getDeclaredMethods()
    method = next(method for method in methods if method.getName() == method_name)
    return method.invoke(None, _array(gateway, gateway.jvm.java.lang.Object, arguments))


def _loader(gateway: Any) -> Any:
    """A class loader that asks the driver's own first, so that a jar given with --jars is used."""
    if gateway not in _loaders:
        java = gateway.jvm.java
        urls = _array(gateway, java.net.URL, [java.io.File(str(jar_path())).toURI().toURL()])
        parent = java.lang.Thread.currentThread().getContextClassLoader()
        _loaders[gateway] = java.net.URLClassLoader(urls, parent)
    return _loaders[gateway]


def _array(gateway: Any, element_type: Any, items: Any) -> Any:
    array = gateway.new_array(element_type, len(items))
    for index, item in enumerate(items):
        array[index] = item
    return array
