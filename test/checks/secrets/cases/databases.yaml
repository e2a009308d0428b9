# What database tools return.
mask:
  - kind: mysql's table
    text: |
      +----+-----------+--------------+---------------------+
      | id | username  | passwd       | created             |
      +----+-----------+--------------+---------------------+
      |  1 | root      | {P} | 2026-01-04 09:00:00 |
      |  2 | reporting | {P} | 2026-02-11 17:30:00 |
      +----+-----------+--------------+---------------------+
      2 rows in set (0.00 sec)
    keep: [reporting, "17:30:00"]
  - kind: mysql's vertical rows
    text: |
      *************************** 1. row ***************************
                   Host: %
                   User: app
      authentication_string: *{H40}
              api_token: {a40}
    keep: app
  - kind: psql's unaligned output
    text: "id|email|api_key\n1|a@example.com|{a32}\n2|b@example.com|{a32}\n(2 rows)"
    keep: b@example.com
  - kind: psql with hashes
    text: |2
       usename  |                passwd
      ----------+--------------------------------------
       postgres | SCRAM-SHA-256$4096:{a22}==${a43}=:{a43}=
       app      | md5{h32}
    keep: postgres
  - kind: sqlite's columns
    text: "id  name    secret            \n--  ------  ------------------\n1   stripe  {a18}\n2   mail    {a18}"
    keep: stripe
  - kind: DuckDB's box with a row of types
    text: |
      ┌───────┬─────────┬───────────────┐
      │  id   │  login  │   password    │
      │ int32 │ varchar │    varchar    │
      ├───────┼─────────┼───────────────┤
      │     1 │ ops     │ {P} │
      └───────┴─────────┴───────────────┘
    keep: [ops, "│ int32 │ varchar │ varchar │"]
  - kind: sqlcmd's columns
    text: "Id          Login      Password\n----------- ---------- --------------\n          1 sa         {P}\n          2 etl        {P}\n\n(2 rows affected)"
    keep: etl
  - kind: CSV with quotes, a byte order mark and CRLF
    text: "\ufeff\"name\",\"url\",\"username\",\"password\",\"note\"\r\n\"Mail\",\"https://mail.example.com\",\"ann\",\"{P}\",\"two\r\nlines\"\r\n\"VPN\",\"\",\"ann\",\"{P}\",\"\"\r\n"
    keep: mail.example.com
  - kind: CSV with semicolons after a sentence
    text: "Query returned 2 rows:\nBenutzer;Passwort;Rolle\nanna;{P};admin\nbernd;{P};gast"
    keep: gast
  - kind: CSV with the secret first
    text: "password,user\n{P},ann\n{P},bob"
    keep: bob
  - kind: CSV with spaces after the commas
    text: "id, user, password\n1, ann, {P}\n2, bob, {P}"
    keep: bob
  - kind: CSV with qualified and computed headings
    text: "u.id,u.password,count(*),2fa_enabled\n1,{P},3,true"
  - kind: CSV with an index that has no heading, as pandas writes it
    text: ",user,password\n0,ann,{P}\n1,bob,{P}"
  - kind: CSV with a blank line between rows
    text: "user,password\nann,{P}\n\nbob,{P}\n"
  - kind: a data frame
    text: "   id   user       password\n0   1    ann  {P}\n1   2  bobby  {P}"
    keep: bobby
  - kind: TSV with Korean headings
    text: "아이디\t비밀번호\t부서\nkim\t{P}\t영업"
    keep: 영업
  - kind: Markdown with code cells and no outer bars
    text: "Service | Login | **Password**\n:--|:--|:--\nGrafana | `admin` | `{P}`"
    keep: Grafana
  - kind: an HTML table
    text: "<table><tr><th>user</th><th>password</th><th>role</th></tr>\n<tr><td>ann</td><td>{P}</td><td>admin</td></tr></table>"
    keep: admin
  - kind: Python's rows
    text: "[{'id': 1, 'created': datetime.datetime(2026, 1, 4, 9, 0), 'password': '{P}', 'active': True}]"
  - kind: Python's tuples under their columns
    text: "Columns: ['id', 'login', 'password']\nRows: [(1, 'ann', '{P}'), (2, 'bob', '{P}')]"
    keep: bob
  - kind: a header and tuples on lines of their own
    text: "('id', 'login', 'password')\n(1, 'ann', '{P}')\n(2, 'bob', '{P}')"
    keep: bob
  - kind: a spreadsheet's range
    json: { range: "Sheet1!A1:C3", values: [[System, Account, Password], [ERP, etl, "{P}"], [CRM, sync, "{P}"]] }
    keep: sync
  - kind: ClickHouse's compact JSON
    json: { meta: [{ name: login, type: String }, { name: password, type: String }], data: [[ann, "{P}"]], rows: 1 }
  - kind: Snowflake's result set
    json: { resultSetMetaData: { rowType: [{ name: LOGIN }, { name: PASSWORD }] }, data: [[ann, "{P}"]] }
  - kind: BigQuery's rows
    json: { schema: { fields: [{ name: login }, { name: api_key }] }, rows: [{ f: [{ v: ann }, { v: "{a32}" }] }] }
  - kind: Databricks' result
    json:
      {
        manifest: { schema: { columns: [{ name: login }, { name: password }] } },
        result: { data_array: [[ann, "{P}"]] },
      }
  - kind: a Python cursor's description, after a long query
    json:
      query: &query >-
        select id, login, password from accounts join members using (id) join teams using (team_id) where accounts.active
        and members.joined_at > now() - interval '90 days' and teams.region in ('north', 'south', 'east', 'west') and
        teams.archived_at is null order by accounts.created_at desc, accounts.id limit 100
      description: [[id, 23, null], [password, 25, null]]
      rows: [[1, "{P}"]]
  - kind: Trino's result, whose columns hold lists
    json:
      query: *query
      columns: [{ name: id, typeSignature: { arguments: [] } }, { name: password, typeSignature: { arguments: [] } }]
      data: [[1, "{P}"]]
  - kind: a printed dict of keys and rows
    text: "{'keys': ['login', 'password'],\n 'rows': [['ann', '{P}']]}"
  - kind: columns as a list of YAML
    text: "columns:\n  - name: login\n    default: null\n  - name: password\n    default: null\nrows:\n  - [ann, {P}]\n"
    keep: ann
  - kind: the same with dashes below the key
    text: "result:\n  columns:\n  - login\n  - password\n  rows:\n  - [ann, {P}]\n"
    keep: ann
  - kind: a pair in protobuf's text format whose opening brace is cut off
    text: "  name: \"DB_PASSWORD\"\n  value: \"{P}\"\n}\n"
  - kind: the same with quoted keys
    text: "  \"name\": \"DB_PASSWORD\"\n  \"value\": \"{P}\"\n}\n"
  - kind: the RDS Data API's records
    json:
      {
        columnMetadata: [{ name: login }, { name: password }],
        records: [[{ stringValue: ann }, { stringValue: "{P}" }]],
      }
  - kind: the same as indented text, whose lines are no YAML
    text: |
      {
        "columnMetadata": [
          {
            "name": "login"
          },
          {
            "name": "password"
          }
        ],
        "records": [
          [
            {
              "stringValue": "ann-marsh"
            },
            {
              "stringValue": "{P}"
            }
          ]
        ]
      }
    keep: [ann-marsh]
  - kind: data by column
    json: { login: [ann, bob], password: ["{P}", "{P}"] }
  - kind: a data frame's JSON
    json: { login: { "0": ann, "1": bob }, password: { "0": "{P}", "1": "{P}" } }
  - kind: DynamoDB's items
    json: { Items: [{ login: { S: ann }, password: { S: "{P}" } }] }
  - kind: mongosh's documents
    text: "[\n  {\n    _id: ObjectId('65a1f0c2e4b0a1b2c3d4e5f6'),\n    user: 'ann',\n    pwd: '{P}'\n  }\n]"
    keep: 65a1f0c2e4b0a1b2c3d4e5f6
  - kind: Redis' HGETALL
    text: "1) \"user\"\n2) \"ann\"\n3) \"password\"\n4) \"{P}\""
    keep: ann
  - kind: a dump with several rows
    text: "INSERT INTO `users` (`id`, `name`, `password`) VALUES\n(1, 'O''Neil, Ann', '{P}'),\n(2, 'bob', '{P}');"
  - kind: a dump whose columns are in CREATE TABLE
    text: "CREATE TABLE users (\n  id int NOT NULL,\n  login varchar(40),\n  password varchar(80),\n  PRIMARY KEY (id)\n);\nINSERT INTO users VALUES (1,'ann','{P}'),(2,'bob','{P}');"
    keep: bob
  - kind: an update
    text: "UPDATE users SET password = '{P}' WHERE id = 7;"
  - kind: replication and a foreign server
    text: "CHANGE MASTER TO MASTER_USER='repl', MASTER_PASSWORD='{P}';\nCREATE USER MAPPING FOR app SERVER s OPTIONS (user 'etl', password '{P}');"
  - kind: a settings table in psql
    text: "      name      |     value\n----------------+---------------\n smtp_host      | mail.internal\n smtp_password  | {P}"
    keep: mail.internal
  - kind: a column called PWD
    json: { columns: [USER, PWD], data: [[ann, "{P}"]] }
  - kind: a header with a label before it
    text: "Columns: id, login, password\n1, ann, {P}\n2, bob, {P}"
leave:
  - kind: the shell's working directory
    text: "PWD=/Volumes/Work2\nOLDPWD=/srv-7"
  - kind: a table's description
    text: "  Column  |          Type          | Nullable\n----------+------------------------+----------\n id       | integer                | not null\n password | character varying(128) | not null\n api_key  | text                   |"
  - kind: a list of columns
    json: { columns: [column_name, data_type], rows: [[password, varchar], [api_key, text], [token, uuid]] }
  - kind: counts by column
    text: "day,password_resets,tokens\n2026-01-04,131,88120\n2026-01-05,97,91004"
  - kind: a table of options
    text: "| Parameter | Description | Default |\n|---|---|---|\n| `auth.password` | Password for the user | `\"\"` |\n| `auth.existingSecret` | Name of a secret | `nil` |"
  - kind: a schema
    text: "CREATE TABLE users (\n  id serial,\n  password text NOT NULL,\n  token char(32) DEFAULT NULL\n);"
