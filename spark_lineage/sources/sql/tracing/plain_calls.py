"""The calls that Spark spells in a column's name just as they were written.

Many others are spelt with arguments that were left out, or under another name.
"""

from __future__ import annotations

from spark_lineage.sources.sql.vocabulary import word_set

VARIADIC = word_set(
    """array arrays_zip coalesce concat concat_ws count elt format_string greatest hash least map
    named_struct printf struct xxhash64"""
)
BY_ARGUMENTS = {
    0: word_set(
        """current_catalog current_date current_schema current_timestamp current_user e
        input_file_name monotonically_increasing_id now pi rand randn spark_partition_id uuid"""
    ),
    1: word_set(
        """abs acos any any_value approx_count_distinct array_compact array_distinct array_max
        array_min array_size ascii asin atan avg base64 bin bit_and bit_or bool_and bool_or btrim
        cardinality cbrt ceil ceiling char_length chr collect_list collect_set cos count_if crc32
        day dayname dayofmonth dayofweek dayofyear degrees every exp first first_value floor hex
        hour initcap isnan kurtosis last last_day last_value lcase len length ln log10 log2 lower
        ltrim map_entries map_keys map_values max md5 mean median min minute mode month monthname
        nullifzero parse_json quarter radians rand reverse rtrim second sha sha1 sign signum sin
        size skewness soundex sqrt std stddev stddev_pop stddev_samp sum tan timestamp_millis
        timestamp_seconds to_csv to_date to_json to_timestamp trim try_avg try_sum typeof ucase
        unbase64 unix_date unix_millis unix_seconds upper url_decode url_encode var_pop var_samp
        variance weekday weekofyear year zeroifnull"""
    ),
    2: word_set(
        """add_months array_join array_repeat atan2 bround btrim contains corr covar_pop covar_samp
        date_add date_diff date_format date_part date_sub date_trunc datediff decode encode endswith
        find_in_set format_number from_unixtime from_utc_timestamp get_json_object ifnull instr left
        levenshtein listagg log map_from_arrays max_by min_by nanvl next_day nullif nvl parse_url
        pmod pow power regexp_like regexp_substr repeat right round sha2 sort_array startswith
        string_agg to_char to_date to_number to_timestamp to_unix_timestamp to_utc_timestamp trunc
        try_add try_divide try_multiply try_subtract try_to_timestamp unix_timestamp"""
    ),
    3: word_set(
        """array_join conv locate lpad months_between nvl2 parse_url regexp_extract
        regexp_extract_all replace rpad slice split split_part str_to_map substr substring
        substring_index translate"""
    ),
    4: word_set("overlay regexp_replace width_bucket"),
}


def is_spelt_as_called(name: str, arguments: int) -> bool:
    return name in VARIADIC or name in BY_ARGUMENTS.get(arguments, ())
