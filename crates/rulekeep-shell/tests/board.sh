#!/bin/sh
# Makes, in the current folder, the small repository that the commands under test run in.
set -eu
mkdir -p app/templates tests migrations migrations_old docs scripts
for file in app/api.py app/serializers.py app/migrations_helper.py tests/test_api.py; do
    echo 'FIELD = "descripton"' >"$file"
done
echo '<p>tasks</p>' >app/templates/list.html
echo 'SQL = "CREATE TABLE tasks (descripton TEXT)"' >migrations/0001_init.py
echo 'SQL = "CREATE TABLE tags (name TEXT)"' >migrations/0002_tags.py
echo 'old descripton' >migrations_old/notes.txt
echo '# Migrations' >docs/migrations.md
printf '# Taskboard\ndescripton\n' >README.md
echo 'open("migrations/0003_auto.py", "w").write("# generated")' >scripts/generate.py
cat >scripts/generate.sh <<'END'
#!/bin/sh
echo "# generated" > "$(dirname "$0")/../migrations/0003_auto.py"
END
chmod +x scripts/generate.sh
printf 'migration:\n\tpython3 scripts/generate.py\n' >Makefile
echo '{"scripts": {"migration": "python3 scripts/generate.py"}}' >package.json
cat >schema.patch <<'END'
--- a/migrations/0002_tags.py
+++ b/migrations/0002_tags.py
@@ -1 +1 @@
-SQL = "CREATE TABLE tags (name TEXT)"
+SQL = ""
END
cat >api.patch <<'END'
--- a/app/api.py
+++ b/app/api.py
@@ -1 +1 @@
-FIELD = "descripton"
+FIELD = "description"
END
ln -s migrations db
git init -q -b main --template=
git config user.name Dev
git config user.email dev@example.com
git add -A
git commit -qm 'Add the task board'
echo '# reviewed' | tee -a migrations/0001_init.py >>app/serializers.py
git commit -qam 'Review the schema'
