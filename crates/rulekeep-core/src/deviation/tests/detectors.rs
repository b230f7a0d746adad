use super::{edit, listed};
use crate::deviation::{detect::in_files, imports};
use crate::effect::FileEffect;

fn found(files: &[FileEffect]) -> String {
    listed(in_files(&files.iter().collect::<Vec<_>>(), |_| false).into_iter().map(|(_, change)| change))
}

#[test]
fn a_new_table_is_found_in_sql_and_in_each_framework() {
    for (path, text) in [
        ("db/2.sql", "create table if not exists public.\"filters\" (id int);"),
        ("db/2.sql", "\u{feff}CREATE\r\n  TABLE [dbo].[filters]\r\n(id int)"),
        ("db/2.sql", "CREATE TABLE filters AS SELECT 1; ALTER TABLE filters DROP COLUMN a;"),
        ("app/store.py", "db.execute(\"\"\"\n  create table filters (id int)\"\"\")"),
        ("src/store.go", "db.Exec(\"BEGIN;\\nCREATE TABLE `filters` (id int)\")"),
        (
            "alembic/versions/a.py",
            "def upgrade():\n  op.create_table(\n 'filters')\ndef downgrade():\n  op.drop_table('old')",
        ),
        ("shop/migrations/0002.py", "operations = [migrations.CreateModel(\n name='filters', fields=[])]"),
        ("shop/models.py", "class filters(models.Model):\n  pass"),
        ("shop/models.py", "class Filter(Base):\n  __tablename__ = \"filters\""),
        ("shop/tables.py", "t = Table('filters', metadata, Column('id'))"),
        ("db/migrate/1_add.rb", "def change\n  create_table :filters do |t|\n  end\nend"),
        (
            "migrations/1.js",
            "exports.up = k => k.schema.createTable('filters')\nexports.down = k => k.schema.dropTable('x')",
        ),
        ("src/migration/1.ts", "await runner.createTable(new Table({ name: \"filters\" }))"),
        ("src/entity.ts", "@Entity('filters')\nclass Filter {}"),
        ("src/schema.ts", "export const f = pgTable(\"filters\", {})"),
        ("prisma/schema.prisma", "model filters {\n id Int @id\n}"),
        ("database/migrations/1.php", "Schema::create('filters', function () {});"),
        ("priv/repo/migrations/1.exs", "create table(:filters) do\nend"),
        ("Migrations/1.cs", "migrationBuilder.CreateTable(\n name: \"filters\","),
        ("db/changelog.xml", "<createTable tableName=\"filters\">"),
        ("db/changelog.yaml", "- createTable:\n    tableName: filters"),
        ("src/schema.rs", "diesel::table! {\n filters (id) { id -> Int4, } }"),
    ] {
        assert_eq!(found(&[edit(path, "", text)]), "table:filters", "{path}: {text}");
    }
}

#[test]
fn only_dropping_renaming_and_retyping_are_major() {
    for (path, text, expected) in [
        ("a.sql", "DROP TABLE IF EXISTS users;", "schema:users"),
        ("a.sql", "alter table users add column a int, drop column b;", "schema:users"),
        ("a.sql", "ALTER TABLE users ALTER COLUMN a TYPE text;", "schema:users"),
        ("a.sql", "ALTER TABLE users ADD COLUMN a int;", "column:users"),
        ("a.sql", "ALTER TABLE users ALTER COLUMN a DROP NOT NULL; ALTER TABLE users DROP CONSTRAINT c;", ""),
        ("a.sql", "CREATE INDEX i ON users (a);", ""),
        (
            "a.sql",
            "-- +goose Up\nALTER TABLE users ADD a int;\n-- +goose Down\nALTER TABLE users DROP a;",
            "column:users",
        ),
        ("migrations/1.down.sql", "DROP TABLE users;", ""),
        ("alembic/a.py", "op.drop_column('users', 'a')", "schema:users"),
        ("migrations/1.js", "k.schema.alterTable('users', t => t.dropColumn('a'))", "schema:users"),
        ("Migrations/1.cs", "b.DropColumn(name: \"A\", table: \"users\");", "schema:users"),
    ] {
        assert_eq!(found(&[edit(path, "", text)]), expected, "{text}");
    }
    assert_eq!(found(&[edit("s.prisma", "model A {}\nmodel B {}", "model A {}")]), "schema:B");
}

#[test]
fn talk_of_a_table_is_no_table() {
    for (path, text) in [
        ("a.sql", "-- CREATE TABLE a (id int);\n/* DROP TABLE b; */"),
        ("a.sql", "CREATE TEMP TABLE scratch (id int);"),
        ("README.md", "CREATE TABLE a (id int);"),
        ("tests/test_db.py", "db.execute('CREATE TABLE a (id int)')"),
        ("src/db.test.ts", "db.exec('DROP TABLE a')"),
        (
            "app/db.py",
            "# CREATE TABLE a (id int)\nraise Error('failed to create table users: drop table first')",
        ),
        ("src/grid.js", "function createTable(rows) {}\ncreateTable('grid')"),
    ] {
        assert_eq!(found(&[edit(path, "", text)]), "", "{path}: {text}");
    }
}

#[test]
fn what_was_there_or_only_moves_is_not_new() {
    let table = "CREATE TABLE a (id int);";
    assert_eq!(found(&[edit("s.sql", table, "CREATE TABLE a (id int, b text);")]), "");
    assert_eq!(found(&[edit("old.sql", table, ""), edit("new.sql", "", table)]), "");
    let drop = "ALTER TABLE a DROP COLUMN b;";
    assert_eq!(found(&[edit("s.sql", drop, &format!("{drop}ALTER TABLE a DROP COLUMN c;"))]), "schema:a");
}

#[test]
fn services_and_packages_are_found() {
    let compose = "services:\n  web:\n    image: a\nvolumes:\n  data:\n";
    let workload = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  labels:\n    name: x\n  name: mailer\nspec:\n  image: {{ .Image }}\n";
    for (path, before, after, expected) in [
        (
            "docker-compose.yml",
            compose,
            compose.replace("volumes:", "  redis: {image: r}\nvolumes:"),
            "service:redis",
        ),
        ("compose.yaml", compose, compose.replace("image: a", "image: b\n    ports: [80]") + "  logs:\n", ""),
        ("k8s/mail.yaml", "", format!("kind: ConfigMap\n---\n{workload}"), "service:mailer"),
        ("k8s/patch.yaml", "", workload.replace("image", "replicas"), ""),
        (".github/workflows/ci.yml", "", compose.to_owned(), ""),
        ("crates/mail/Cargo.toml", "", "[package]\nname = \"mail\"".into(), "package:crates/mail"),
        ("web/package.json", "{\"name\": \"a\"}", "{\"name\": \"b\"}".into(), ""),
        ("pyproject.toml", "", "[tool.ruff]".into(), ""),
    ] {
        assert_eq!(found(&[edit(path, before, &after)]), expected, "{path}");
    }
}

#[test]
fn an_api_contract_changes_with_its_meaning_and_not_its_prose() {
    let spec = "openapi: 3.1.0\npaths:\n  /a:\n    get:\n      description: One\nproperties:\n  title: {type: string}\n";
    let proto = "message A {\n  int32 id = 1;\n}\n";
    for (path, before, after, changes) in [
        ("spec.yaml", spec, spec.replace("get", "post"), true),
        ("spec.yaml", spec, spec.replace("string", "number"), true),
        ("spec.yaml", spec, spec.replace("One", "Two # better"), false),
        ("settings.yaml", "a: 1", "a: 2".into(), false),
        ("a.proto", proto, proto.replace("int32", "int64"), true),
        ("a.proto", proto, String::new(), true),
        ("a.proto", proto, proto.replace("1;", "1; // the key").replace('\n', "\r\n"), false),
        ("schema.graphql", "type A { id: ID }", "type A { id: ID! }".into(), true),
        ("schema.graphql", "type A { id: ID }", "\"\"\"An A\"\"\"\ntype A { id: ID }".into(), false),
        ("list.graphql", "query { a }", "query { a b }".into(), false),
    ] {
        assert_eq!(
            found(&[edit(path, before, &after)]),
            if changes { format!("api:{path}") } else { String::new() },
            "{after}"
        );
    }
}

#[test]
fn an_import_is_more_than_a_mention() {
    for (package, path, text, expected) in [
        ("date-fns", "a.ts", "import { add } from 'date-fns/add'", true),
        ("date-fns", "a.js", "const d = require(\"date-fns\")", true),
        ("@types/lodash", "a.ts", "import _ from 'lodash'", true),
        ("date-fns", "a.ts", "// import x from 'date-fns'\nconst name = 'date-fns'", false),
        ("date", "a.ts", "import x from 'date-fns'", false),
        ("PyYAML", "a.py", "import os, yaml", true),
        ("python-dateutil", "a.py", "    from dateutil.parser import parse", true),
        ("requests", "a.py", "import requests_mock\n# import requests\nfrom . import requests", false),
        ("serde-json", "a.rs", "let v = serde_json::json!(1);", true),
        ("rand", "a.rs", "let rand: u8 = crate::rand::next();", false),
        ("github.com/a/b", "a.go", "import (\n \"fmt\"\n x \"github.com/a/b/c\"\n)", true),
        ("requests", "README.md", "import requests", false),
    ] {
        assert_eq!(imports(package, path, text), expected, "{package} in {text}");
    }
}
