//! Tables and schema changes in SQL, in migration frameworks and in model classes.

use super::change::{Change, Kind};
use super::source::{self, Token};

const SQL: [&str; 4] = ["sql", "ddl", "psql", "cql"];
const CODE: [&str; 21] = [
    "py", "rb", "js", "mjs", "cjs", "ts", "mts", "go", "rs", "java", "kt", "scala", "cs", "php", "ex", "exs",
    "swift", "dart", "sh", "groovy", "prisma",
];

/// Calls of Alembic, Django, Rails, Knex, Kysely, Sequelize, TypeORM, Entity Framework and Liquibase,
/// in lower case without underscores.
const CALLS: [(Kind, &str); 3] = [
    (Kind::Table, "createtable createtableifnotexists createjointable createmodel"),
    (
        Kind::Schema,
        "droptable droptableifexists renametable deletemodel renamemodel dropcolumn dropcolumns removecolumn \
         removecolumns renamecolumn changecolumn removefield renamefield modifydatatype dropprimarykey",
    ),
    (Kind::Column, "addcolumn addfield addreference"),
];

/// Whether a file of this name can define tables.
pub(super) fn may_hold(path: &str) -> bool {
    let extension = source::extension(path);
    SQL.contains(&extension.as_str())
        || CODE.contains(&extension.as_str())
        || matches!(extension.as_str(), "xml" | "yml" | "yaml" | "json") && is_migration(path)
}

/// Whether the file is about the schema as a whole, so that a line means little without the others.
pub(super) fn is_schema_file(path: &str) -> bool {
    let extension = source::extension(path);
    SQL.contains(&extension.as_str()) || extension == "prisma" || is_migration(path)
}

fn is_migration(path: &str) -> bool {
    let path = path.to_lowercase();
    ["migrat", "alembic", "changelog", "liquibase", "schema", "db/", "database"]
        .iter()
        .any(|s| path.contains(s))
}

/// What the text does to tables. The same change may be there more than once.
pub(super) fn changes(path: &str, text: &str) -> Vec<Change> {
    let name = source::file_name(path);
    let is_down = name.strip_suffix("down.sql").is_some_and(|start| !start.ends_with(char::is_alphanumeric));
    if !may_hold(path) || is_down || name.contains("rollback") {
        return Vec::new();
    }
    let text = source::without_comments(path, &forward_part(text));
    let tokens = source::tokens(&text);
    let extension = source::extension(path);
    let (is_sql, is_migration) = (SQL.contains(&extension.as_str()), is_migration(path));
    let mut found = Vec::new();
    let mut altered = None;
    for at in 0..tokens.len() {
        let (before, rest) = tokens.split_at(at);
        found.extend(statement(rest, is_sql || is_migration));
        found.extend(model(rest, &extension));
        altered = altered_table(rest).or(altered);
        let receiver = before.iter().rev().nth(1);
        if is_migration
            || receiver.is_some_and(|r| r.is_any(&["op", "schema", "queryInterface", "migrations"]))
        {
            found.extend(call(rest, altered.as_deref()));
        }
    }
    found
}

/// A migration's way back drops what its way forward made, and is no change of its own.
fn forward_part(text: &str) -> String {
    let mut forward = true;
    let is_forward = |line: &&str| {
        let words: Vec<&str> = line
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|w| !w.is_empty())
            .take(6)
            .collect();
        let opens = |names: [&str; 2]| {
            let is_name = |word: &str| names.iter().any(|name| word.eq_ignore_ascii_case(name));
            words.first().is_some_and(|word| is_name(word) && line.contains([':', '(']))
                || words.windows(2).any(|pair| {
                    const OPENERS: [&str; 10] = [
                        "def", "fn", "function", "async", "exports", "const", "void", "goose", "migrate",
                        "self",
                    ];
                    matches!(pair, [opener, word] if OPENERS.contains(opener) && is_name(word))
                })
        };
        forward = !opens(["down", "downgrade"]) && (forward || opens(["up", "upgrade"]));
        forward
    };
    text.split_inclusive('\n').filter(is_forward).collect()
}

fn skip<'a, 'b>(tokens: &'b [Token<'a>], words: &[&str]) -> &'b [Token<'a>] {
    tokens.split_at(tokens.iter().take_while(|token| token.is_any(words)).count()).1
}

/// A table's name without its schema, and what follows it.
fn table_name<'a, 'b>(tokens: &'b [Token<'a>]) -> Option<(&'a str, &'b [Token<'a>])> {
    let mut tokens = skip(tokens, &["if", "not", "exists", "only"]);
    loop {
        match tokens {
            [_, dot, rest @ ..] if dot.is(".") => tokens = rest,
            [name, rest @ ..] if name.is_word() => return Some((name.text, rest)),
            _ => return None,
        }
    }
}

fn statement(tokens: &[Token<'_>], any_case: bool) -> Option<Change> {
    let (verb, rest) =
        tokens.split_first().filter(|(verb, _)| verb.is_any(&["create", "drop", "alter", "rename"]))?;
    let (table, rest) = skip(rest, &["or", "replace", "unlogged", "virtual", "foreign"]).split_first()?;
    if !table.is("table") {
        return None;
    }
    // Ecto writes `create table(:name)`.
    if rest.first()?.is("(") {
        let kind = if verb.is("create") { Kind::Table } else { Kind::Schema };
        return first_name(rest)
            .filter(|_| any_case && !verb.is("alter"))
            .map(|name| Change::new(kind, name));
    }
    let (name, rest) = table_name(rest)?;
    // In code, "failed to create table users" is a message and not SQL.
    let is_sql = any_case || verb.text.chars().all(char::is_uppercase);
    let kind = if verb.is("create") {
        let body = rest.first()?;
        (body.is("(") || is_sql && body.is_any(&["as", "like", "using", "partition"]))
            .then_some(Kind::Table)?
    } else if verb.is("alter") {
        alteration(rest).filter(|_| is_sql)?
    } else {
        is_sql.then_some(Kind::Schema)?
    };
    Some(Change::new(kind, name))
}

fn alteration(tokens: &[Token<'_>]) -> Option<Kind> {
    const MINOR: [&str; 9] =
        ["constraint", "index", "key", "default", "not", "foreign", "check", "unique", "primary"];
    let end = tokens.iter().take(200).take_while(|t| !t.is(";") && !t.is_any(&["table", "execute"])).count();
    let clauses = tokens.split_at(end).0.split(|token| token.is(","));
    let kinds = clauses.filter_map(|clause| match clause {
        [verb, key, ..] if verb.is("drop") && key.is("primary") => Some(Kind::Schema),
        [_, object, ..] if object.is_any(&MINOR) => None,
        [verb, ..] if verb.is_any(&["drop", "rename", "modify", "change"]) => Some(Kind::Schema),
        [verb, rest @ ..] if verb.is("alter") => {
            rest.iter().take(5).any(|t| t.is("type")).then_some(Kind::Schema)
        }
        [verb, ..] if verb.is("add") => Some(Kind::Column),
        _ => None,
    });
    kinds.min()
}

/// The first string or symbol among a call's arguments.
fn first_name<'a>(arguments: &[Token<'a>]) -> Option<&'a str> {
    const LEAD_IN: [&str; 10] =
        ["(", "{", ":", "=", "new", "Table", "name", "model_name", "tableName", "table_name"];
    let lead_in =
        arguments.iter().take_while(|token| token.is_any(&LEAD_IN) && !(token.quoted && token.is("name")));
    let (keys, rest) = arguments.split_at(lead_in.count());
    let is_keyed = keys.iter().any(|key| key.is("tableName"));
    rest.first().filter(|name| name.is_word() && (name.quoted || is_keyed)).map(|name| name.text)
}

/// The table that later column calls are about, as in `alterTable('users', t => t.dropColumn('age'))`.
fn altered_table(tokens: &[Token<'_>]) -> Option<String> {
    let (call, arguments) = tokens.split_first()?;
    let opens = call.is_any(&["table", "alterTable", "batch_alter_table", "change_table", "createTable"]);
    (opens && arguments.first()?.is_any(&["(", ":"])).then(|| first_name(arguments))?.map(str::to_owned)
}

fn call(tokens: &[Token<'_>], altered: Option<&str>) -> Option<Change> {
    let (call, arguments) = tokens.split_first().filter(|(call, _)| call.text.len() >= 8)?;
    let key = call.text.replace('_', "").to_lowercase();
    let (kind, _) = CALLS.iter().find(|(_, calls)| calls.split(' ').any(|known| known == key))?;
    let own = arguments.iter().take(12).position(|token| token.is("table")).and_then(|at| {
        match arguments.get(at + 1..)? {
            [colon, name, ..] if colon.is(":") && name.quoted => Some(name.text),
            _ => None,
        }
    });
    let name = match altered {
        Some(table) if key.contains("column") && own.is_none() => table,
        _ => own.or_else(|| first_name(arguments))?,
    };
    Some(Change::new(*kind, name))
}

/// Declarations that make a table once migrations are generated from them.
fn model(tokens: &[Token<'_>], extension: &str) -> Option<Change> {
    let name = match (extension, tokens) {
        ("prisma", [model, name, open, ..]) if model.text == "model" && open.is("{") => name.text,
        ("py", [key, equals, name, ..]) if key.is("__tablename__") && equals.is("=") && name.quoted => {
            name.text
        }
        ("py", [class, name, _, module, _, base, ..])
            if class.text == "class" && module.text == "models" && base.text == "Model" =>
        {
            name.text
        }
        ("py", [table, open, name, comma, owner, ..])
            if table.text == "Table"
                && open.is("(")
                && name.quoted
                && comma.is(",")
                && owner.is_any(&["metadata", "Base"]) =>
        {
            name.text
        }
        ("php", [schema, _, _, verb, arguments @ ..]) if schema.text == "Schema" => {
            let drops = verb.is_any(&["drop", "dropIfExists", "rename"]);
            let kind = if drops { Kind::Schema } else { verb.is("create").then_some(Kind::Table)? };
            return Some(Change::new(kind, first_name(arguments)?));
        }
        ("rs", [table, bang, open, name, ..]) if table.text == "table" && bang.is("!") && open.is("{") => {
            name.text
        }
        ("rs", [table, _, _, create, rest @ ..]) if table.text == "Table" && create.is("create") => {
            skip(rest, &["(", ")", ".", "table", "if_not_exists"]).first()?.text
        }
        (_, [at, note, arguments @ ..]) if at.is("@") && matches!(note.text, "Entity" | "Table") => {
            first_name(arguments)?
        }
        (_, [call, arguments @ ..]) if matches!(call.text, "pgTable" | "mysqlTable" | "sqliteTable") => {
            first_name(arguments)?
        }
        _ => return None,
    };
    Some(Change::new(Kind::Table, name))
}
