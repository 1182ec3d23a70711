"""Ordinary inputs whose cost could grow far faster than their size."""

WIDTH = 21


def _table(name, width=WIDTH):
    return f"CREATE TABLE {name} ({', '.join(f'c{n} int' for n in range(width))})"


def _script(statements):
    return "".join(f"{statement};\n" for statement in statements)


def joined_views(layers):
    """Four views a layer, each joining three of the layer below."""
    statements = [_table(f"v0_{n}") for n in range(4)]
    columns = ", ".join(["a.c0", *[f"{'abc'[n % 3]}.c{n}" for n in range(1, WIDTH)]])
    for layer in range(1, layers + 1):
        for n in range(4):
            a, b, c = (f"v{layer - 1}_{(n + further) % 4}" for further in range(3))
            statements.append(
                f"CREATE VIEW v{layer}_{n} AS SELECT {columns} "
                f"FROM {a} a JOIN {b} b ON a.c0 = b.c0 JOIN {c} c ON a.c0 = c.c0"
            )
    return _script(statements)


def united_views(layers):
    """Two views a layer, each a UNION ALL of both below."""
    statements = [_table(f"v0_{n}", 2) for n in range(2)]
    statements += [
        f"CREATE VIEW v{layer + 1}_{n} AS SELECT * FROM v{layer}_0 UNION ALL SELECT * FROM v{layer}_1"
        for layer in range(layers)
        for n in range(2)
    ]
    return _script(statements)


def chain_of_views(length):
    views = [f"CREATE VIEW v{n + 1} AS SELECT * FROM v{n} WHERE c0 > {n}" for n in range(length)]
    return _script([_table("v0", 2), *views])
