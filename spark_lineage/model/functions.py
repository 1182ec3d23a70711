"""What the engines' built-in functions do with their arguments, for SQL and plans alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from spark_lineage.model import contents
from spark_lineage.model.flow import Dependency, Flow

_ALL, _FIRST, _REST = slice(None), slice(1), slice(1, None)


class Function(NamedTuple):
    """A built-in's traits. One that is not listed computes its result from all its arguments.

    >>> Function.named("sum").aggregates, Function.named("sha2").masks
    (True, True)
    """

    aggregates: bool = False
    #: OpenLineage's Spark agent counts it as masking. A policy names its own, in `masked_by`.
    masks: bool = False
    #: The arguments of whose values, or elements, the result is made, with their fields intact.
    picks: tuple[slice, ...] = ()
    #: The arguments that only decide which value is picked.
    tests: slice | None = None
    #: It takes elements out of what it picks, or decides by them how many there are.
    repacks: bool = False
    #: Its own rule, if it builds a collection or takes one apart.
    builds: Callable[[Sequence[Flow]], Flow] | None = None

    @staticmethod
    def named(name: str) -> Function:
        return _FUNCTIONS.get(name, _SCALAR)

    def flow(
        self,
        args: Sequence[Flow],
        step: Dependency = Dependency.TRANSFORMATION,
        *,
        label: str | None = None,
    ) -> Flow:
        """Where a call's result comes from. `label` is the name that its sources pass through."""
        if self.builds and args:
            return self.builds(args).through(step, keeps_shape=True, function=label)
        if not self.picks:
            return Flow.merge(args).through(step, function=label)
        places = range(len(args))
        picked = {place for part in self.picks for place in places[part]}
        flow = Flow.merge([args[place] for place in sorted(picked)])
        flow = (flow.plain() if self.repacks else flow).through(
            step, keeps_shape=True, function=label
        )
        if self.tests:
            others, step = args[self.tests], Dependency.CONDITIONAL
        else:
            others = [args[place] for place in places if place not in picked]
        return Flow.merge([flow, Flow.merge(others).through(step, function=label)])


_SCALAR = Function()
_FUNCTIONS: dict[str, Function] = {}


def _declare(names: str, **facts: Any) -> None:
    for name in names.split():
        _FUNCTIONS[name] = Function.named(name)._replace(**facts)


_declare(
    """any any_value approx_count_distinct approx_distinct approx_percentile approx_top_k
    approx_top_k_accumulate approx_top_k_combine appx_median array_agg avg bit_and bit_or bit_xor
    bitmap_and_agg bitmap_construct_agg bitmap_or_agg bloom_filter bool_and bool_or collect_list
    collect_set collect_union compute_bit_vector compute_bit_vector_fm compute_bit_vector_hll
    compute_stats context_ngrams corr count count_if count_min_sketch covar_pop covar_samp
    distinctpc distinctpcsa ds_cpc_sketch ds_cpc_sketch_and_estimate ds_cpc_union ds_freq_sketch
    ds_freq_union ds_hll_sketch ds_hll_sketch_and_estimate ds_hll_union ds_kll_sketch ds_kll_union
    ds_theta_intersect ds_theta_sketch ds_theta_sketch_and_estimate ds_theta_union every first
    first_value group_concat histogram histogram_numeric hll_sketch_agg hll_union_agg
    kll_merge_agg_bigint kll_merge_agg_double kll_merge_agg_float kll_sketch_agg_bigint
    kll_sketch_agg_double kll_sketch_agg_float kurtosis last last_value listagg max max_by mean
    measure median min min_by mode ndv ngrams percentile percentile_approx percentile_cont
    percentile_disc regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope regr_sxx
    regr_sxy regr_syy sample sampled_ndv schema_of_variant_agg skewness some std stddev stddev_pop
    stddev_samp string_agg sum theta_intersection_agg theta_sketch_agg theta_union_agg try_avg
    try_sum tuple_intersection_agg_double tuple_intersection_agg_integer tuple_sketch_agg_double
    tuple_sketch_agg_integer tuple_union_agg_double tuple_union_agg_integer var_pop var_samp
    variance variance_pop variance_samp vector_avg vector_sum""",
    aggregates=True,
)
_declare("count crc32 hash mask mask_hash md5 sha sha1 sha2 xxhash64", masks=True)
_declare(
    """coalesce nvl ifnull flatten reverse shuffle concat array_append array_prepend array_compact
    map_concat""",
    picks=(_ALL,),
)
_declare(
    """element_at try_element_at get slice array_repeat max_by min_by first last first_value
    last_value any_value collect_list collect_set array_agg nth_value""",
    picks=(_FIRST,),
)
_declare("lag lead", picks=(_FIRST, slice(2, None)))
_declare("if iff nvl2", picks=(_REST,), tests=_FIRST)
_declare("nullif", picks=(_FIRST,), tests=_ALL)
_declare("filter map_filter array_sort", picks=(_FIRST,), tests=_REST)
_declare(
    "element_at try_element_at get flatten array_append array_prepend array_compact", repacks=True
)
_declare("array", builds=contents.array)
_declare("array_repeat collect_list collect_set array_agg", builds=contents.gathered)
_declare("map", builds=contents.map_of_pairs)
_declare("map_from_arrays", builds=contents.map_from_arrays)
_declare("map_keys", builds=contents.map_keys)
_declare("map_values", builds=contents.map_values)
_declare("map_entries", builds=contents.map_entries)
_declare("map_contains_key", builds=contents.has_key)
