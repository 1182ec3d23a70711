"""What a call does with an argument, as far as its name tells."""

from __future__ import annotations

import builtins
import sys

from spark_lineage.sources.spark.driver.slots import Role


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PUTS: dict[tuple[Role, ...], str] = {
    ("column",): "withColumn withColumns select selectExpr agg groupBy groupby rollup cube "
    "fillna fill replace",
    ("condition",): "where join",
    ("condition", "code"): "filter",
    ("limit",): "limit offset",
    ("other",): "orderBy sort sortWithinPartitions update delete merge whenMatchedUpdate "
    "whenNotMatchedInsert",
    ("rows",): "createDataFrame parallelize range",
    ("code",): "map flatMap mapValues flatMapValues mapPartitions mapInPandas mapInArrow "
    "applyInPandas applyInArrow",
    ("query",): "option options jdbc",
    # These take a name, a path or another DataFrame, and put no value into a plan.
    (): "table load save saveAsTable insertInto writeTo parquet csv orc saveAsTextFile textFile "
    "createOrReplaceTempView withColumnRenamed partitionBy repartition coalesce unionByName "
    "unionAll crossJoin foreach foreachPartition observe drop "
    "dropDuplicates toDF withColumnsRenamed",
}
#: Where in a plan a method of Spark's puts its arguments.
PUTS = {name: roles for roles, names in _PUTS.items() for name in names.split()}
#: Strings, containers, pandas and models have these too, so the result may hold the argument.
ALSO_ELSEWHERE = _words(
    "agg groupby fillna fill replace where join filter sort update merge map load select drop"
)
#: They put an argument into their receiver.
STORES = _words("append appendleft add extend update insert setdefault put write")
LOGS = _words("print debug info warning warn error exception critical log")
IN_MEMORY = _words("StringIO BytesIO")
#: They give the error that is being handled.
LAST_ERROR = _words("format_exc exc_info")
#: Column's methods whose arguments become literals.
COLUMN_METHODS = _words(
    "isin between like ilike rlike contains startswith endswith substr when otherwise getItem "
    "eqNullSafe withField"
)
#: Their result is made of their receiver and arguments, and they keep nothing.
PURE_METHODS = (
    COLUMN_METHODS
    | _words("alias cast over getField broadcast strftime")
    | {name for kind in (str, list, dict, set) for name in dir(kind)}
)
PURE_BUILTINS = frozenset(dir(builtins)) - _words("exec eval setattr")
#: Their functions make no plan. A Column that one returns has yet to be given to a DataFrame.
PURE_PACKAGES = sys.stdlib_module_names | _words(
    "pyspark pandas numpy pyarrow dateutil scipy sklearn statsmodels matplotlib seaborn plotly "
    "requests boto3 yaml"
)
#: They give a scope's variables, or an object's attributes, without naming them.
ALL_VARIABLES = _words("locals globals vars eval")
ALL_ATTRIBUTES = _words("getattr vars asdict astuple")
#: Spark calls them on the job's own classes.
CALLED_BY_SPARK = _words("__call__ eval terminate read process")
FETCHES = _words("collect first head take tail toPandas toArrow toLocalIterator")
#: The calls behind a fetch for which Spark names no line of Python.
FETCHED_BY = {
    "fit": _words("fit fitMultiple train trainClassifier trainRegressor load evaluate corr test"),
    "runJob": _words("take first takeSample"),
    "observe": _words("Observation"),
}
#: They look at an RDD's first rows, and give the job none of them.
ONLY_LOOK = _words("toDF createDataFrame isEmpty")
