# `lock` and `baseline` are what the last release of format 1 wrote for the `files`, under the rule no-gaps.
# `edit` is a real change that the check must still see: the file, the text, and its replacement.

a view that could not be read, after its DROP:
  files:
    a.sql: |
      -- Databricks notebook source
      DROP VIEW IF EXISTS v;
      CREATE VIEW v AS SELECT id FROM <db>.t;
      CREATE TABLE w.a AS SELECT id FROM v;
  lock: |
    format 1

    dataset default.v
      write DROP -

    dataset w.a
      write CREATE_TABLE_AS_SELECT 813c0f42fa9f
      read default.v
      column id
        from default.v.id identity
        logic 5bac82ea78e4
  baseline: |
    {"format": 1, "violations": [
      {"rule": "unreadable", "target": "sql/a.sql", "source": "syntax_error b0cd2679"}
    ]}

a view in a cell that could not be read:
  files:
    a.sql: |
      -- Databricks notebook source
      SELECT 1

      -- COMMAND ----------

      CREATE VIEW w.v AS SELECT id FROM <db>.t
    b.sql: |
      CREATE TABLE w.ids AS SELECT id FROM w.v;
  edit: ["b.sql", "w.ids", "w.keys"]
  lock: |
    format 1

    dataset query://sql/a.sql
      write SELECT e3b0c44298fc
      column _c0
        logic 6b86b273ff34

    dataset w.ids
      write CREATE_TABLE_AS_SELECT 13c09514f32a
      read w.v
      column id
        from w.v.id identity
        logic cadf9dbdf740
  baseline: |
    {"format": 1, "violations": [
      {"rule": "unreadable", "target": "sql/a.sql", "source": "syntax_error d4238c5f"}
    ]}

a script outside the project was read:
  files:
    a.hql: |
      source ../../outside.hql;
      CREATE TABLE w.a AS SELECT id FROM raw.t;
    ../../outside.hql: |
      CREATE TABLE w.far AS SELECT id FROM raw.t;
  edit: ["a.hql", "id FROM", "a AS id FROM"]
  lock: |
    format 1

    dataset w.a
      write CREATE_TABLE_AS_SELECT a756e10648ab
      read raw.t
      column id
        from raw.t.id identity
        logic 6ebec0177a72

    dataset w.far
      write CREATE_TABLE_AS_SELECT a756e10648ab
      read raw.t
      column id
        from raw.t.id identity
        logic 6ebec0177a72
  baseline: |
    {"format": 1, "violations": [
    ]}

a dbt model was taken for a query:
  files:
    dbt_project.yml: |
      name: shop
    models/ids.sql: |
      select id from raw.t
  lock: |
    format 1

    dataset query://sql/models/ids.sql
      write SELECT a756e10648ab
      read raw.t
      column id
        from raw.t.id identity
        logic 6ebec0177a72
  baseline: |
    {"format": 1, "violations": [
    ]}

a bare variable was taken for a name:
  files:
    a.sql: |
      CREATE TABLE w.a_$year AS SELECT id FROM raw.t;
      CREATE TABLE w.b AS SELECT id FROM $db.t;
  edit: ["a.sql", "id FROM $db", "id AS key FROM $db"]
  lock: |
    format 1

    dataset w.a_$year
      write CREATE_TABLE_AS_SELECT a756e10648ab
      read raw.t
      column id
        from raw.t.id identity
        logic 6ebec0177a72

    dataset w.b
      write CREATE_TABLE_AS_SELECT a291de7793a7
      read $db.t
      column id
        from $db.t.id identity
        logic 0ca37a30c094
  baseline: |
    {"format": 1, "violations": [
    ]}

SCHEMA EVOLUTION added no column:
  files:
    a.sql: |
      CREATE TABLE raw.t (id INT, a INT);
      CREATE TABLE w.a (id INT);
      MERGE WITH SCHEMA EVOLUTION INTO w.a USING raw.t ON a.id = t.id
      WHEN NOT MATCHED THEN INSERT *;
  lock: |
    format 1

    dataset raw.t
      column id int
      column a int

    dataset w.a
      write MERGE 498a089946e9
      read raw.t
      read w.a
      rows raw.t.id join
      rows w.a.id join
      column id int
        from raw.t.id identity
        logic 6ebec0177a72
  baseline: |
    {"format": 1, "violations": [
    ]}

DISTINCT(*) was one column:
  files:
    a.sql: |
      CREATE TABLE raw.t (id INT, a INT);
      CREATE TABLE w.a AS SELECT DISTINCT(*) FROM raw.t;
    b.sql: |
      CREATE TABLE w.b AS SELECT * FROM w.a;
  lock: |
    format 1

    dataset raw.t
      column id int
      column a int

    dataset w.a
      write CREATE_TABLE_AS_SELECT 40e4ed4b9a6c
      gap unsupported_syntax
      read raw.t
      rows raw.t.a group_by
      rows raw.t.id group_by
      column (*)
        from raw.t.a transformation
        from raw.t.id transformation
        logic fb44182335bc

    dataset w.b
      write CREATE_TABLE_AS_SELECT c6ad77dd54f5
      gap unknown_schema
      read w.a
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "w.a", "source": "unsupported_syntax 527c95a3"},
      {"rule": "no-gaps", "target": "w.b", "source": "unknown_schema c55442d0"}
    ]}

a view that steps rebuild was a conflict:
  files:
    step1.sql: |
      CREATE VIEW w.v AS SELECT id FROM raw.t;
    step2.sql: |
      CREATE OR REPLACE VIEW w.v AS SELECT id, a FROM raw.t;
    step3.sql: |
      CREATE TABLE w.a AS SELECT * FROM w.v;
  edit: ["step1.sql", "SELECT id", "SELECT a AS id"]
  lock: |
    format 1

    dataset w.a
      write CREATE_TABLE_AS_SELECT 42a2ce2d1441
      gap conflicting_schema
      read w.v

    dataset w.v
      write CREATE_VIEW a756e10648ab
      write CREATE_VIEW a756e10648ab
      pairing 34162b38b7d3
      read raw.t
      column id
        from raw.t.id identity
        logic 6ebec0177a72
      column a
        from raw.t.a identity
        logic aafa302b18fa
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "w.a", "source": "conflicting_schema 70d828c1"}
    ]}

a widget had no value:
  files:
    a.sql: |
      -- Databricks notebook source
      CREATE WIDGET TEXT db DEFAULT 'live';
      CREATE TABLE w.a AS SELECT id FROM ${db}.t WHERE a = '${db}';
  lock: |
    format 1

    dataset w.a
      write CREATE_TABLE_AS_SELECT 84959b0b5912
      gap unbound_variable
      column id
        logic b8074fab9c4f
        partial
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "w.a", "source": "unbound_variable 1f094b38"},
      {"rule": "unreadable", "target": "sql/a.sql", "source": "syntax_error e364f084"}
    ]}

a partition column after a star had no name:
  files:
    a.hql: |
      INSERT INTO w.a PARTITION (day) SELECT *, a FROM vendor.t;
  edit: ["a.hql", "vendor.t", "vendor.u"]
  lock: |
    format 1

    dataset w.a
      write INSERT ae9e2737d3ab
      gap unknown_schema
      read vendor.t
      uses vendor.t.a
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "w.a", "source": "unknown_schema f817107c"}
    ]}

a variable put every value into the digest of the rows:
  files:
    a.hql: |
      CREATE TABLE raw.t (id INT, a INT);
      CREATE TABLE w.a AS SELECT id, a + 1 AS b FROM raw.t WHERE a > ${least};
  edit: ["a.hql", "a > ", "a < "]
  lock: |
    format 1

    dataset raw.t
      column id int
      column a int

    dataset w.a
      write CREATE_TABLE_AS_SELECT 946d6e470c0c
      gap unbound_variable
      read raw.t
      rows raw.t.a filter
      column id int
        from raw.t.id identity
        logic 6ebec0177a72
      column b
        from raw.t.a transformation
        logic 58e348527d53
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "w.a", "source": "unbound_variable eb6dc3cd"}
    ]}

the name of a column held a variable:
  files:
    a.hql: |
      CREATE TABLE raw.t (id INT, a INT);
      CREATE TABLE w.a AS SELECT id, a AS a_${year} FROM raw.t;
  edit: ["a.hql", "SELECT id", "SELECT a AS id"]
  lock: |
    format 1

    dataset raw.t
      column id int
      column a int

    dataset w.a
      write CREATE_TABLE_AS_SELECT da20ae2a0bd8
      gap unbound_variable
      read raw.t
      uses raw.t.a
      column id
        from raw.t.id identity
        logic 6ebec0177a72
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "w.a", "source": "unbound_variable 4df33c5c"}
    ]}

an earlier statement now tells whose column a name is:
  files:
    a.sql: |
      CREATE TABLE w.a AS SELECT x FROM vendor.a;
      CREATE TABLE w.b AS SELECT x, b.y FROM vendor.a JOIN vendor.b ON a.id = b.id;
  edit: ["a.sql", "b.y", "b.z AS y"]
  lock: |
    format 1

    dataset w.a
      write CREATE_TABLE_AS_SELECT 812642710379
      read vendor.a
      column x
        from vendor.a.x identity
        logic 1c8e1e3aa494

    dataset w.b
      write CREATE_TABLE_AS_SELECT 2608c5b26814
      read vendor.a
      read vendor.b
      rows vendor.a.id join
      rows vendor.b.id join
      column x
        logic 145a1e8568c0
        partial
      column y
        from vendor.b.y identity
        logic 723317951912
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "w.b", "source": "ambiguous_column df9929a7"}
    ]}

an undeclared alias was taken for a struct:
  files:
    a.sql: |
      CREATE TABLE w.a AS SELECT o.id, o.x FROM vendor.orders;
      CREATE TABLE w.b AS SELECT rp.id, p.x FROM vendor.result_projects JOIN vendor.project p ON p.id = rp.project;
  edit: ["a.sql", "p.x", "p.y AS x"]
  lock: |
    format 1

    dataset w.a
      write CREATE_TABLE_AS_SELECT 7d583f82b831
      read vendor.orders
      column id
        from vendor.orders.o.id identity
        logic 4e9651601a25
      column x
        from vendor.orders.o.x identity
        logic 61b64050da93

    dataset w.b
      write CREATE_TABLE_AS_SELECT 77e3f3bcbb1b
      gap ambiguous_column
      read vendor.project
      read vendor.result_projects
      rows vendor.project.id join
      column id
        logic 43c8252a6987
        partial
      column x
        from vendor.project.x identity
        logic 08ac8e548d80
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "w.b", "source": "ambiguous_column 1ea20bbb"}
    ]}

dbt's analyses, tests and output were read:
  files:
    dbt_project.yml: |
      name: shop
    models/ids.sql: |
      select id from raw.t
    analyses/count.sql: |
      select count(id) as n from raw.t
    tests/positive.sql: |
      select id from raw.t where id < 0
    target/run/gone.sql: |
      create view w.gone as select id from raw.t
    setup.sql: |
      CREATE TABLE raw.t (id INT, a INT);
  edit: ["setup.sql", "raw.t", "raw.u"]
  lock: |
    format 1

    dataset query://sql/analyses/count.sql
      write SELECT a756e10648ab
      read raw.t
      column n
        from raw.t.id aggregation
        logic 21c0fb7cb149

    dataset query://sql/models/ids.sql
      write SELECT a756e10648ab
      read raw.t
      column id
        from raw.t.id identity
        logic 6ebec0177a72

    dataset query://sql/tests/positive.sql
      write SELECT 469499f28d9a
      read raw.t
      rows raw.t.id filter
      column id
        from raw.t.id identity
        logic 6ebec0177a72

    dataset raw.t
      column id int
      column a int

    dataset w.gone
      write CREATE_VIEW a756e10648ab
      read raw.t
      column id int
        from raw.t.id identity
        logic 6ebec0177a72
  baseline: |
    {"format": 1, "violations": [
    ]}

a statement with gaps may still break:
  files:
    a.sql: |
      INSERT INTO w.a
      WITH q AS (SELECT id, x AS y FROM vendor.a)
      SELECT q.y, b.z FROM q JOIN vendor.b ON q.id = b.id;
  edit: ["a.sql", "AS y", "AS yy"]
  lock: |
    format 1

    dataset w.a
      write INSERT b385f100f9ca
      gap unknown_schema
      read vendor.a
      read vendor.b
      rows vendor.a.id join
      rows vendor.b.id join
      uses vendor.a.x
      uses vendor.b.z
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "w.a", "source": "unknown_schema f817107c"}
    ]}

STREAM was taken for a table:
  files:
    a.sql: |
      CREATE TABLE w.a (id INT);
      INSERT INTO w.a SELECT id FROM STREAM raw_t;
      CREATE TABLE w.b AS SELECT id FROM STREAM (raw.t);
  lock: |
    format 1

    dataset w.a
      write INSERT ca8c0b7c6415
      read default.stream
      column id int
        from default.stream.id identity
        logic bb9892c3de14

    dataset w.b
      write CREATE_TABLE_AS_SELECT a756e10648ab
      read raw.t
      column id
        from raw.t.id identity
        logic 6ebec0177a72
  baseline: |
    {"format": 1, "violations": [
    ]}

a star of one query is now known beside another's columns:
  files:
    a.sql: |
      CREATE TABLE w.a AS SELECT id FROM <db>.t;
    b.sql: |
      SELECT * FROM w.a;
      SELECT id FROM raw.t;
  edit: ["b.sql", "id FROM", "a AS id FROM"]
  lock: |
    format 1

    dataset query://sql/b.sql
      write SELECT a756e10648ab
      write SELECT c6ad77dd54f5
      pairing 6c30fabafa57
      gap unknown_schema
      read raw.t
      read w.a
      column id
        from raw.t.id identity
        logic 6ebec0177a72
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "query://sql/b.sql", "source": "unknown_schema c55442d0"},
      {"rule": "unreadable", "target": "sql/a.sql", "source": "syntax_error 008a678a"}
    ]}

a wrong count of columns is now put down to a variable:
  files:
    a.hql: |
      CREATE TABLE raw.t (id INT, a INT);
      INSERT INTO raw.t SELECT '${hivevar:day}' FROM raw.t;
  lock: |
    format 1

    dataset raw.t
      write INSERT 7a4f9ae620ef
      read raw.t
      column id int
        logic 491913c4d5b6
        partial
      column a int
        logic 491913c4d5b6
        partial
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "raw.t", "source": "column_count e969fa59"}
    ]}

a location held a variable:
  files:
    a.hql: |
      CREATE EXTERNAL TABLE w.a (id INT) LOCATION '${root}/a';
      CREATE EXTERNAL TABLE w.b (id INT) LOCATION '/data/$zone/b';
      CREATE EXTERNAL TABLE w.c (id INT) LOCATION '/data/{zone}/c';
  edit: ["a.hql", "id INT", "id STRING"]
  lock: |
    format 1

    dataset w.a
      gap unbound_variable
      column id int

    dataset w.b
      location file:///data/$zone/b
      column id int

    dataset w.c
      location file:///data
      column id int
  baseline: |
    {"format": 1, "violations": [
      {"rule": "no-gaps", "target": "w.a", "source": "unbound_variable 6811cd7d"}
    ]}

a table that steps rebuild had the columns of both:
  files:
    step1.sql: |
      CREATE TABLE w.t AS SELECT id, a FROM raw.t;
    step2.sql: |
      CREATE OR REPLACE TABLE w.t (id INT, b INT);
    step3.sql: |
      ALTER TABLE w.t RENAME COLUMN b TO c;
  lock: |
    format 1

    dataset w.t
      write CREATE_TABLE_AS_SELECT a756e10648ab
      read raw.t
      column id int
        from raw.t.id identity
        logic 6ebec0177a72
      column a
        from raw.t.a identity
        logic aafa302b18fa
      column b int
  baseline: |
    {"format": 1, "violations": [
    ]}

a view was read as another step left it:
  files:
    step1.sql: |
      CREATE VIEW w.v AS SELECT id FROM raw.t;
    step2.sql: |
      ALTER VIEW w.v AS SELECT a AS id FROM raw.t;
    step3.sql: |
      CREATE TABLE w.a AS SELECT id FROM w.v;
  lock: |
    format 1

    dataset w.a
      write CREATE_TABLE_AS_SELECT a756e10648ab
      read raw.t
      read w.v
      column id
        from raw.t.id identity via w.v.id
        logic 6ebec0177a72

    dataset w.v
      write ALTER_VIEW a756e10648ab
      write CREATE_VIEW a756e10648ab
      pairing 80741d67ee55
      read raw.t
      column id
        from raw.t.a identity
        from raw.t.id identity
        logic 6ebec0177a72
        logic aafa302b18fa
  baseline: |
    {"format": 1, "violations": [
    ]}

a bare variable in a string had no value:
  files:
    a.sql: |
      -- Databricks notebook source
      SET day = 5;
      CREATE TABLE w.a AS SELECT id, '$day' AS day FROM raw.t WHERE a = '$day';
  edit: ["a.sql", "SELECT id", "SELECT a AS id"]
  lock: |
    format 1

    dataset w.a
      write CREATE_TABLE_AS_SELECT 22c750bbef8f
      read raw.t
      rows raw.t.a filter
      column id
        from raw.t.id identity
        logic 6ebec0177a72
      column day string
        logic 3bbf96716401
  baseline: |
    {"format": 1, "violations": [
    ]}

an added partition is no rival definition:
  files:
    a.hql: |
      CREATE TABLE w.a (id INT) PARTITIONED BY (day STRING);
    b.hql: |
      ALTER TABLE w.a ADD PARTITION (day = '$day');
  edit: ["a.hql", "id INT", "key INT"]
  lock: |
    format 1

    dataset w.a
      column id int
      column day string
  baseline: |
    {"format": 1, "violations": [
    ]}

a column that Spark names after a literal:
  files:
    a.sql: |
      CREATE TABLE s.t (a string, b string);
      CREATE TABLE s.u AS SELECT a, concat(a, 'made-up-key') FROM s.t;
    b.sql: |
      CREATE VIEW s.v AS SELECT * FROM s.u;
  lock: |
    format 1

    dataset s.t
      column a string
      column b string

    dataset s.u
      write CREATE_TABLE_AS_SELECT df4ee0217848
      read s.t
      column a string
        from s.t.a identity
        logic ad4b708324cd
      column "concat(a, made-up-key)"
        from s.t.a transformation
        logic 2982a794a4dd

    dataset s.v
      write CREATE_VIEW 0082c65a23eb
      read s.u
      column a string
        from s.u.a identity
        logic 454e5a499891
      column "concat(a, made-up-key)"
        from "s.u.concat(a, made-up-key)" identity
        logic 7afb3c077dd0
  baseline: |
    {"format": 1, "violations": []}

each part of a collection came from all its arguments:
  files:
    a.sql: |
      CREATE TABLE w.t (k STRING, x INT, y INT, xs ARRAY<INT>, ys ARRAY<INT>);
      CREATE VIEW w.v AS SELECT map(k, x) AS m, arrays_zip(xs, ys) AS z FROM w.t;
      CREATE TABLE w.tall AS SELECT stack(2, 'x', x, 'y', y) AS (label, n) FROM w.t;
      CREATE TABLE w.labels AS SELECT label FROM w.t LATERAL VIEW explode(map('x', x)) e AS label, n;
    b.sql: |
      CREATE TABLE w.pairs AS SELECT explode(m) FROM w.v;
      CREATE TABLE w.zipped AS SELECT inline(z) FROM w.v;
  edit: ["a.sql", "'x', x, 'y', y", "'x', x, 'y', x"]
  lock: |
    format 1

    dataset w.labels
      write CREATE_TABLE_AS_SELECT 11c108fe774c
      read w.t
      rows w.t.x join
      column label string
        from w.t.x transformation
        logic faf516e63f0a

    dataset w.pairs
      write CREATE_TABLE_AS_SELECT e4bcf3cba074
      read w.t
      read w.v
      rows w.t.k join via w.v.m
      rows w.t.x join via w.v.m
      column key string
        from w.t.k transformation via w.v.m
        from w.t.x transformation via w.v.m
        logic a326cdcc1ee4
      column value int
        from w.t.k transformation via w.v.m
        from w.t.x transformation via w.v.m
        logic a3eece08a27e

    dataset w.t
      column k string
      column x int
      column y int
      column xs array<int>
      column ys array<int>

    dataset w.tall
      write CREATE_TABLE_AS_SELECT f81dfab3a88f
      read w.t
      column label
        from w.t.x transformation
        from w.t.y transformation
        logic 1c2818616751
      column n
        from w.t.x transformation
        from w.t.y transformation
        logic ef4de7cb7af8

    dataset w.v
      write CREATE_VIEW c356d8aeb96a
      read w.t
      column m map<string,int>
        from w.t.k transformation
        from w.t.x transformation
        logic 6b0fbd40bb7c
      column z array<struct>
        from w.t.xs transformation
        from w.t.ys transformation
        logic abd74374dfea
      column z.xs int
      column z.ys int

    dataset w.zipped
      write CREATE_TABLE_AS_SELECT 94ce6bf8026b
      read w.t
      read w.v
      rows w.t.xs join via w.v.z
      rows w.t.ys join via w.v.z
      column xs int
        from w.t.xs transformation via w.v.z
        from w.t.ys transformation via w.v.z
        logic 81ed87141e0d
      column ys int
        from w.t.xs transformation via w.v.z
        from w.t.ys transformation via w.v.z
        logic 43aa72a47b3f
  baseline: |
    {"format": 1, "violations": []}

an Avro schema gave no columns:
  files:
    a.sql: |
      CREATE TABLE raw.t (stale INT) STORED AS AVRO
      TBLPROPERTIES ('avro.schema.literal' = '{"fields": [{"name": "id", "type": "int"}]}');
      CREATE TABLE w.a AS SELECT * FROM raw.t;
  lock: |
    format 1

    dataset raw.t
      column stale int

    dataset w.a
      write CREATE_TABLE_AS_SELECT a756e10648ab
      read raw.t
      column stale int
        from raw.t.stale identity
        logic 6afddf5dcd41
  baseline: |
    {"format": 1, "violations": [
    ]}

a branch was a table of its own:
  files:
    a.sql: |
      CREATE TABLE lake.raw.t (id INT);
      CREATE TABLE w.a AS SELECT id FROM lake.raw.t.branch_audit;
  lock: |
    format 1

    dataset lake.raw.t
      column id int

    dataset w.a
      write CREATE_TABLE_AS_SELECT 43b297d41061
      read lake.raw.t.branch_audit
      column id
        from lake.raw.t.branch_audit.id identity
        logic e06cce9dee98
  baseline: |
    {"format": 1, "violations": [
    ]}

a field lost its struct in a made-up name:
  files:
    a.sql: |
      CREATE TABLE raw.t (s STRUCT<f: INT>);
      CREATE TABLE w.a AS SELECT s.f + 1, CAST(s.f AS STRING) FROM raw.t;
  lock: |
    format 1

    dataset raw.t
      column s struct
      column s.f int

    dataset w.a
      write CREATE_TABLE_AS_SELECT a756e10648ab
      read raw.t
      column "(f + 1)"
        from raw.t.s.f transformation
        logic 53d12a8c1e42
      column f string
        from raw.t.s.f transformation
        logic 703203453433
  baseline: |
    {"format": 1, "violations": [
    ]}

a field's name as a lateral alias beside an unknown table:
  files:
    a.sql: |
      CREATE TABLE w.t (s STRUCT<x: INT>);
      CREATE TABLE w.o AS SELECT s.x, x + 1 AS n FROM w.t, w.events;
  lock: |
    format 1

    dataset w.o
      write CREATE_TABLE_AS_SELECT e62d92929a3e
      read w.events
      read w.t
      column x int
        from w.t.s.x identity
        logic a852a1b8ee3b
      column n
        from w.events.x transformation
        logic 446d802f5eb7

    dataset w.t
      column s struct
      column s.x int
  baseline: |
    {"format": 1, "violations": []}

a plus sign before a column:
  files:
    a.sql: |
      CREATE TABLE w.t (n INT);
      CREATE TABLE w.o AS SELECT +n FROM w.t;
  lock: |
    format 1

    dataset w.o
      write CREATE_TABLE_AS_SELECT c356d8aeb96a
      read w.t
      column n int
        from w.t.n identity
        logic 4fddd7ac20b8

    dataset w.t
      column n int
  baseline: |
    {"format": 1, "violations": []}

names that depend on an unknown type:
  files:
    a.sql: |
      CREATE TABLE w.o AS SELECT d + 1, m['k'] FROM w.events;
  lock: |
    format 1

    dataset w.o
      write CREATE_TABLE_AS_SELECT 9dbe2dd78d0e
      read w.events
      column "(d + 1)"
        from w.events.d transformation
        logic e0c0782bacaf
      column m[k]
        from w.events.m transformation
        logic af4bb19ec789
  baseline: |
    {"format": 1, "violations": []}

a query's names that depend on an unknown type:
  files:
    a.sql: |
      SELECT d + e, m['k'], m.k * d FROM w.events;
      CREATE VIEW w.v AS SELECT * FROM (SELECT d + e FROM w.events);
  lock: |
    format 1

    dataset query://sql/a.sql
      write SELECT 9dbe2dd78d0e
      read w.events
      column _c0
        from w.events.d transformation
        from w.events.e transformation
        logic 1a55bd9bbd43
      column _c1
        from w.events.m transformation
        logic af4bb19ec789
      column _c2
        from w.events.d transformation
        from w.events.m.k transformation
        logic d4c4bfcda6a3

    dataset w.v
      write CREATE_VIEW 9dbe2dd78d0e
      read w.events
      column "(d + e)"
        from w.events.d transformation
        from w.events.e transformation
        logic 1a55bd9bbd43
  baseline: |
    {"format": 1, "violations": []}

an Avro schema at a URL:
  files:
    a.sql: |
      CREATE TABLE w.t (a INT) STORED AS AVRO TBLPROPERTIES ('avro.schema.url' = '/t.avsc');
      CREATE TABLE w.o AS SELECT * FROM w.t;
  lock: |
    format 1

    dataset w.o
      write CREATE_TABLE_AS_SELECT c356d8aeb96a
      read w.t
      column a int
        from w.t.a identity
        logic f2825920130a

    dataset w.t
      column a int
  baseline: |
    {"format": 1, "violations": []}

a lambda over built structs, and fields that share a name:
  files:
    a.sql: |
      CREATE TABLE w.t (a INT, b INT, xs ARRAY<INT>, ys ARRAY<INT>);
      CREATE TABLE w.u (a INT, xs ARRAY<INT>);
      CREATE TABLE w.o AS SELECT transform(collect_list(struct(a, b)), z -> z.a) AS c FROM w.t;
      CREATE TABLE w.p AS SELECT inline(arrays_zip(t.xs, u.xs)) AS (p, q) FROM w.t t, w.u u;
  lock: |
    format 1

    dataset w.o
      write CREATE_TABLE_AS_SELECT c356d8aeb96a
      read w.t
      column c array<int>
        from w.t.a aggregation
        from w.t.b aggregation
        logic d04be16468f2

    dataset w.p
      write CREATE_TABLE_AS_SELECT f4af5d4030fa
      read w.t
      read w.u
      rows w.t.xs join
      rows w.u.xs join
      column p int
        from w.t.xs transformation
        from w.u.xs transformation
        logic 48dd2342bad0
      column q int
        from w.t.xs transformation
        from w.u.xs transformation
        logic 48dd2342bad0

    dataset w.t
      column a int
      column b int
      column xs array<int>
      column ys array<int>

    dataset w.u
      column a int
      column xs array<int>
  baseline: |
    {"format": 1, "violations": []}

a cast of fields that share a name:
  files:
    a.sql: |
      CREATE TABLE w.t (a INT);
      CREATE TABLE w.u (a INT);
      CREATE TABLE w.o AS SELECT CAST(struct(t.a, u.a) AS STRUCT<p: INT, q: INT>) AS s FROM w.t t, w.u u;
  lock: |
    format 1

    dataset w.o
      write CREATE_TABLE_AS_SELECT 752f39d96d07
      read w.t
      read w.u
      column s struct
        from w.t.a transformation
        from w.u.a transformation
        logic 07714cca8041
      column s.p int
        from w.t.a transformation
        from w.u.a transformation
      column s.q int
        from w.t.a transformation
        from w.u.a transformation

    dataset w.t
      column a int

    dataset w.u
      column a int
  baseline: |
    {"format": 1, "violations": []}

a table named stream, and one without columns:
  files:
    a.sql: |
      CREATE TABLE w.e;
      CREATE TABLE w.o AS SELECT k FROM stream s;
  lock: |
    format 1

    dataset w.o
      write CREATE_TABLE_AS_SELECT ca8c0b7c6415
      read default.stream
      column k
        from default.stream.k identity
        logic 2dbc0dc3b7b2
  baseline: |
    {"format": 1, "violations": [{"rule": "unreadable", "target": "sql/a.sql", "source": "syntax_error 275846ae"}]}
