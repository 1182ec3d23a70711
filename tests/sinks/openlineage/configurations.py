"""Ways to configure an OpenLineage client: (files, variables, [(destination, key)])."""

HTTP = "transport: {type: http, url: 'http://%s:5000'}"
KEYED = """
transport:
  type: http
  url: https://gms/openapi/openlineage/
  endpoint: api/v1/lineage
  auth: {type: api_key, apiKey: from-file}
"""
COMPOSITE = """
transport:
  type: composite
  transports:
    a: {type: http, url: 'http://a:5000', auth: {type: api_key, api_key: 12}}
    b: {type: console}
    c: {type: http, url: 'http://c:5000', priority: 2}
    d:
"""
HOME = "home/.openlineage/openlineage.yml"
HERE = "openlineage.yml"
NESTED = "OPENLINEAGE__TRANSPORT__"
SHORT = {"OPENLINEAGE_URL": "http://short:5000", "OPENLINEAGE_API_KEY": "short-key"}


def at(host, key=None):
    return f"openlineage+http://{host}:5000/api/v1/lineage", key


GMS = ("openlineage+https://gms/openapi/openlineage/api/v1/lineage", "from-file")
CASES = {
    "nothing": ({}, {}, []),
    "at home": ({HOME: HTTP % "home"}, {}, [at("home")]),
    "here before home": ({HOME: HTTP % "home", HERE: KEYED}, {}, [GMS]),
    "named before here": (
        {HERE: KEYED, "x.yml": HTTP % "named"},
        {"OPENLINEAGE_CONFIG": "x.yml"},
        [at("named")],
    ),
    "named but absent": ({HERE: KEYED}, {"OPENLINEAGE_CONFIG": "absent.yml"}, [GMS]),
    "an empty file hides the next": ({HERE: "", HOME: KEYED}, {}, []),
    "the file before the short variables": ({HERE: HTTP % "file"}, SHORT, [at("file")]),
    "no type": ({HERE: "transport: {url: 'http://file:5000'}"}, SHORT, [at("short", "short-key")]),
    "not YAML": ({HERE: "transport: [}"}, SHORT, [at("short", "short-key")]),
    "merged with variables": (
        {HERE: HTTP % "file"},
        {
            f"{NESTED}URL": "http://nested:5000",
            f"{NESTED}AUTH__TYPE": "api_key",
            f"{NESTED}AUTH__APIKEY": "1e5",
        },
        [at("file", "1e5")],
    ),
    "JSON in a variable": (
        {},
        {"OPENLINEAGE__TRANSPORT": '{"type": "async_http", "url": "http://json:5000"}'},
        [at("json")],
    ),
    "the last part of a path goes": (
        {HERE: "transport: {type: http, url: 'http://a/b/c', endpoint: d}"},
        {},
        [("openlineage+http://a/b/d", None)],
    ),
    "disabled": ({HERE: KEYED}, {"OPENLINEAGE_DISABLED": "True"}, []),
    "console": ({HERE: "transport: {type: console}"}, SHORT, []),
    "composite": ({HERE: COMPOSITE}, {}, [at("a", "12"), at("c")]),
    "composite and short": (
        {HERE: COMPOSITE},
        SHORT,
        [at("short", "short-key"), at("a", "12"), at("c")],
    ),
    "composite with a fall-back": (
        {HERE: COMPOSITE + "  continue_on_success: false\n  sort_transports: true"},
        {},
        [at("c")],
    ),
    "kafka": (
        {HERE: "transport: {type: kafka, topic: 2031, config: {bootstrap.servers: 'a:1, b:2'}}"},
        {},
        [("openlineage+kafka://a:1,b:2/2031", None)],
    ),
}


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
