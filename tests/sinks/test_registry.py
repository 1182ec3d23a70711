import pytest

from spark_lineage.errors import UsageError
from spark_lineage.settings import Settings
from spark_lineage.sinks.registry import destinations


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("out.jsonl, ./x/../out.jsonl", ["/job/out.jsonl"]),
        ("file:///a%20b/out.jsonl,file:/c,file://localhost/d", ["/a b/out.jsonl", "/c", "/d"]),
        ("sqlite:///l.db,sqlite:////l.db", ["sqlite:////job/l.db", "sqlite:////l.db"]),
        ("ATLAS+Kafka://a:1,b:2/HOOK,out.jsonl", ["atlas+kafka://a:1,b:2/HOOK", "/job/out.jsonl"]),
        ("./a:1,postgresql://db/x?sslkey=k", ["/job/a:1", "postgresql://db/x?sslkey=k"]),
        ("atlas+kafka://,atlas+https://", ["atlas+kafka://", "atlas+https://"]),
        ("postgresql+psycopg://me@db:5432/x", ["postgresql+psycopg://me@db:5432/x"]),
        ("openlineage+https://[::1]:65535/x", ["openlineage+https://[::1]:65535/x"]),
    ],
)
def test_each_destination_has_one_spelling(given, expected):
    assert list(destinations(Settings({"to": given}), "/job")) == expected


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("kafka://host:9092/topic", "no destination of the kind kafka://"),
        ("openlineage+kafka://host:9092", "such as openlineage.kafka://host:9092/topic"),
        ("atlas+kafka://host:port/HOOK", "such as"),
        ("atlas+kafka://host:9092/a topic", "such as"),
        ("openlineage+http://host:99999", "such as"),
        ("openlineage+http://host:0", "such as"),
        ("openlineage+http://hunter2@host", "must not hold a password"),
        ("datazone://bad", "such as datazone://dzd_"),
        ("sqlite://", "such as"),
        ("openlineage+http://host..example", "such as"),
        ("broker:9092", "is not a URL"),
        ("atlas+kafka:/broker:9092/HOOK", "is not a URL"),
        ("jdbc:postgresql://me:hunter2@host/db", "is not a URL"),
        ("~nobody-at-all/x", "to: cannot use '~nobody-at-all/x': ~nobody-at-all is not the home"),
        ("sqlite:///~nobody-at-all/x", "~nobody-at-all is not the home"),
        pytest.param("a/" + "b" * 400 + "/x", "cannot use 'a/b+...b+/x': .* name 255", id="long"),
        ("file:///a%00b", "null character"),
        ("-", "use --format json"),
        ("/data/lineage.db", "use sqlite:////data/lineage.db"),
        ("etl/daily.sql", "is a script"),
        ("openlineage+https://host/x?a=1&api-key=hunter2", "must not hold a password"),
        ("openlineage+https://host/x?sig=hunter2", "must not hold a password"),
        ("atlas+https://admin:hunter2@host", "must not hold a password"),
        ("postgresql://admin:hunter2/x@host/db", "must not hold a password"),
        ("postgresql://host/db?password=hunter2", "must not hold a password"),
        ("openlineage+https://host/x?api_key=hunter2", "must not hold a password"),
    ],
)
def test_a_wrong_url_is_explained_without_its_secret(url, message):
    with pytest.raises(UsageError, match=message) as raised:
        destinations(Settings({"to": [url]}))
    assert "hunter2" not in str(raised.value)


def test_openlineage_url_serves_when_no_destination_is_given(monkeypatch):
    monkeypatch.setenv("OPENLINEAGE_URL", "https://marquez/prefix")
    assert destinations(Settings()) == ("openlineage+https://marquez/prefix/api/v1/lineage",)
    assert destinations(Settings({"to": "/out"})) == ("/out",)
    monkeypatch.setenv("OPENLINEAGE_ENDPOINT", "/events")
    assert destinations(Settings()) == ("openlineage+https://marquez/prefix/events",)
    monkeypatch.setenv("OPENLINEAGE_DISABLED", "true")
    assert destinations(Settings()) == ()
    assert destinations(Settings({"to": "/out,openlineage+https://other"})) == ("/out",)
