# Programs for other environments, which ours cannot import.
collect_ignore = ["judges"]
