"""Secrets in a command, an environment or a fixture are found, and ordinary settings are not."""

import shlex
import stat

import pytest

from tests.redaction.checks import SECRET, assert_clean, everything_in
from tests.support import python, textmcp
from textmcp import Journal
from textmcp.core.stored_file import StoredFile
from textmcp.redaction.in_steps import redact_arguments, redact_file
from textmcp.redaction.launch_secrets import learn_launch
from textmcp.redaction.secret_variables import restore, restore_files
from textmcp.redaction.secrets import Secrets

# In these cases, «» marks what is secret.


def plain(case):
    return case.replace("«", "").replace("»", "")


def starred(case):
    parts = case.replace("»", "«").split("«")
    return "".join("✱" * len(part) if index % 2 else part for index, part in enumerate(parts))


def marked(case):
    return case.replace("»", "«").split("«")[1::2]


def secrets_of(*, env=None, command=(), files=()):
    secrets = Secrets()
    learn_launch(secrets, patterns=(), environments=[env or {}], commands=[command], files=files)
    return secrets


def file_of(name, text):
    return StoredFile(name, stat.S_IFREG, text.encode())


COMMANDS = [
    "shop --password «hunter2» --token=«swordfish» list",
    "shop -password «hunter2» --db-pass «s3same» --apiKey=«abcdef»",
    "shop --client-secret «a;b=c&d» --pin «4711»",
    "shop --password «abc» abc",
    "shop --user admin --password «admin»",
    "shop --key «9f86d081884c7d65»",
    "env DB_PASSWORD=«hunter2» DEBUG=true shop",
    "java -Ddb.password=«hunter2» -jar shop.jar",
    "docker run --env=API_TOKEN=«swordfish» -p 8080:80 -u app:staff shop",
    "docker login -u ann -p «swordfish»",
    "sh -c 'shop --password «hunter2»; echo done'",
    "shop 'host=db password=«swordfish» user=ann'",
    "shop 'password=«swordfish» host=db'",
    "shop 'Server=db;User Id=ann;Pwd=«swordfish»;'",
    "shop 'https://api.example/v1?page=2&access_token=«swordfish»&q=pears'",
    "shop postgres://ann:«swordfish»@db/shop",
    """shop '{"user": "ann", "password": "«swordfish»"}'""",
    "curl -u ann:«swordfish» -H 'X-Api-Key: «abcdefgh»' -H 'Accept: text/plain'",
    "mysql -u ann -p«swordfish» shop",
    "sshpass -p «swordfish» ssh -p 2222 host",
    "sshpass -p«swordfish» ssh -p2222 host",
    "curl -uann:«swordfish» example.com",
    "mycli -u ann -p«swordfish» shop",
    "pgcli postgres://ann:«P@ssw0rd»@db/shop",
    "openssl rsa -passin pass:«swordfish»",
    # These hold none.
    "docker login --password-stdin registry.example",
    "shop --token-file tokens/main --credentials account.json --secret-name payments",
    "chat --max-tokens 4096 --token-limit 100000 --tokenizer cl100k_base",
    "shop --no-password notes --ask-pass host --password --verbose",
    "shop --sort-key created_at --key ctrl-alt-x --session work --auth basic --pass 2",
    "psql --password inventory",
    "mysql -p inventory",
    "shop --passthrough everything --bypass caches --author tolkien --pin 1.2.3",
    "sh -c 'shop --token \"$TOKEN\" --password=$(pass show shop)'",
    "bash -c \"read -s -p 'Password: ' password\"",
    "python -c 'login(user, password=getpass(), token=args.token)'",
]


@pytest.mark.parametrize("case", COMMANDS)
def test_a_command(case):
    launch = {"command": shlex.split(plain(case))}
    secrets = secrets_of(command=launch["command"])
    redacted, names = redact_arguments(launch, (), secrets)
    assert redacted["command"] == shlex.split(starred(case))
    pairs = zip(names, marked(case), strict=True)
    variables = {f"TEXTMCP_SECRET_{name}": value for name, value in pairs}
    assert restore(redacted, names, variables) == launch


VARIABLES = [
    "SSHPASS=«swordfish»",
    "DB_PW=«swordfish»",
    "MYSQL_PWD=«swordfish»",
    "DB_PW_PROD=«hunter2»",
    "DB_PASS_STAGING=«swordfish»",
    "PGPASSWORD=«dragon»",
    "DB_PASSWORD=«hunter2»",
    "DB_PASSWORD_PROD=«4711»",
    "REDISCLI_AUTH=«swordfish»",
    "JWT=«opaque-value»",
    "APP_KEY=«Sup3r-good!»",
    "SERVICE_KEY=«my-key-12345»",
    "MY_AUTH=«ann:letmein»",
    "npm_config__auth=«dXNlcjpwYXNz»",
    "BW_SESSION=«Zm9vYmFyMTIzNDU2Nzg5MGFi==»",
    "OP_SESSION_acme=«Xk2mPq9RtV4wYz7Bn»",
    "VAULT_SECRET_ID=«841771dc-11c9-bbc7-bcac-6a3945a69cd9»",
    "AWS_SECRET_ACCESS_KEY=«/Jalr4tnFEMI/K7MDENG/bPxRfiCY»",
    "SLACK_WEBHOOK_URL=«https://hooks.example/services/T0/B0/abc»",
    "CONNECTION=host=db password=«swordfish» dbname=shop",
    "DATABASE_URL=postgres://ann:«swordfish»@db/shop",
    "JAVA_OPTS=-Xmx1g -Dstore.password=«swordfish»",
    # These hold none.
    "PWD=/srv/gone",
    "OLDPWD=/usr",
    "KEYTIMEOUT=1",
    "KEYMAP=colemak-dh",
    "SORT_KEY=created_at",
    "GROUP_KEY=lastSeenAt",
    "QUIT_KEY=ctrl+shift+f12",
    "MAX_TOKENS=100000",
    "TOKENIZERS_PARALLELISM=false",
    "TOKEN_URL=https://login.example/4f3a2b1c9d/token",
    "PASSWORD_STORE_DIR=/srv/passwords",
    "PASSWORD_MIN_LENGTH=1024",
    "SSH_ASKPASS=ksshaskpass",
    "SSH_AUTH_SOCK=/tmp/ssh-Xk2mPq9RtV4w/agent.4711",
    "GIT_AUTHOR_NAME=Ann Smith",
    "DESKTOP_SESSION=ubuntu-wayland",
    "DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/1000/bus",
    "TERM_SESSION_ID=w0t0p0:841771DC-11C9-BBC7-BCAC-6A3945A69CD9",
    "WEBHOOK_URL=http://localhost:3000/hook",
    "COMPASS=northwest",
]


@pytest.mark.parametrize("case", VARIABLES)
def test_a_variable(case):
    name, _, value = case.partition("=")
    secrets = secrets_of(env={name: plain(value)})
    assert secrets.redact(f"it is {plain(value)}.") == f"it is {starred(value)}."
    assert [secrets.redact(part) for part in marked(case)] == ["✱" * len(p) for p in marked(case)]


def test_a_password_that_is_also_a_word_is_redacted_only_after_its_name():
    env = {"A_PASSWORD": "postgres", "B_PASSWORD": "shop", "APP": "shop", "C_PASSWORD": "abc"}
    case = "the shop runs postgres abc; A_PASSWORD=«postgres» B_PASSWORD: «shop» C_PASSWORD «abc»"
    assert secrets_of(env=env).redact(plain(case)) == starred(case)


@pytest.mark.parametrize(
    "case",
    [
        "connecting to host=db password=«hunter2» user=ann",
        "host=db password=«swordfish» port=5432, or Server=db;Pwd=«dragon»;",
        "user=ann password=None; port=1 password=getpass() host=db password=$SECRET",
        "connect(host=host, password=password)",
        "GET /v1?api_key=«9f86d081884c7d65»&page=2",
        "authorization: Basic «YW5uOnN3b3JkZmlzaA==»",
        "https://«9f86d081884c7d659a2feaa0»@git.example/shop.git",
        "redis://:«@s3same»@cache and mysql://ann:«sword@fish@»@db/shop",
        '{"url":"redis://:«s3same»@cache","admin":"ann@example.com"}',
        "login(user, password=password2, token=tokens[0], secret=sha256(word))",
        "password=None password=$PASSWORD1 max_token=4096 ssh://git@example.com",
    ],
)
def test_text_that_names_its_own_secret(case):
    assert Secrets().redact(plain(case)) == starred(case)


FILES = {
    ".env": "DEBUG=true\r\nAPP_NAME=shop\r\nexport PW=«hunter2» # old\r\nTOKEN='«a b#cd»'\n",
    "deploy/.env.local": 'PORT=8080\n# SECRET_KEY="«swordfish»"\nURL=redis://:«s3same»@cache\n',
    "prod.env": "DB_PASSWORD=«{k2!vQ8»\nAPI_TOKEN=«[Zq77]xk»\nHOSTS=[a,b]\nTOKEN={token}\n",
    "Cargo.toml": '[dependencies]\nrpassword = "7.3"\njsonwebtoken = "9.10"\n',
    "keys.toml": 'copy_password = "enter"\ntoggle_secret = "space"\nnew_token = "ctrl+n"\n',
    ".netrc": "machine git.example login ann password «swordfish»\ndefault\n password «hunter2»\n",
    ".git/config": """[remote "origin"]
	url = https://ann:«swordfish»@git.example/shop.git
[http]
	extraheader = AUTHORIZATION: basic «eDpzZWNyZXQ=»
[credential]
	helper = store
[user]
	signingkey = ~/.ssh/id.pub
[branch "fix/token-refresh2"]
	merge = refs/heads/fix/token-refresh2
""",
    ".npmrc": "//registry.example/:_authToken=«swordfish»\nalways-auth=true\n",
    ".pgpass": "# host:port:database:user:password\ndb:5432:shop:ann:«swordfish»\n",
    ".aws/credentials": "[default]\naws_secret_access_key = «wJalrXUtnF/K7»\nregion = eu-west-1\n",
    "config.yml": "db:\n  user: ann\n  password: «swordfish»\n  token: ${TOKEN}\n",
    "settings.json": '{"auths": {"password": "«swordfish»", "key": "a1b2c3d4e5", "theme": "dark"}}',
    "package.json": '{"dependencies": {"jsonwebtoken": "^9.0.2", "hash-password": "1.2.1"}}',
    "de.json": '{"password": "Passwort", "token": "Your token here", "secret": "geheim"}',
    "login.py": "password = input()\ntoken = 'identifier'\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_file(name):
    case = FILES[name]
    file = file_of(name, plain(case))
    secrets = secrets_of(files=[file])
    redacted = redact_file(file, secrets)
    assert redacted.data.decode() == starred(case)
    assert not any(part in secrets.redact(f"it is {part}") for part in marked(case))
    assert restore_files([redacted], [file]) == [file]


def test_a_file_that_has_changed_apart_from_its_secrets_is_not_restored():
    stored = [file_of(".env", "A=1\nPASSWORD=✱✱✱✱\n")]
    longer, other = (file_of(".env", f"A={n}\nPASSWORD=swordfish\n") for n in (1, 2))
    assert restore_files(stored, [longer]) == [longer]
    assert restore_files(stored, [other]) == stored


def test_a_binary_file_keeps_its_length():
    file = file_of("shop.db", f"\0\x0c{SECRET}\0")
    redacted = redact_file(file, secrets_of(env={"TOKEN": SECRET}))
    assert redacted.data == b"\0\x0c" + b"*" * 12 + b"\0"
    assert restore_files([redacted], [file]) == [file]


def test_a_session_and_its_replay(launch, tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/.env").write_text(f"APP_NAME=shop\nDB_PW={SECRET[::-1]}\n")
    monkeypatch.setenv("SSHPASS", "Hq4vYx")
    source = """
import getpass, os, sys
print(sys.argv[2], open(".env").read().split("=")[1:], os.environ.get("SSHPASS"))
getpass.getpass()
"""
    path = tmp_path / "recordings/journal.db"
    session = launch(
        [*python(source), "--password", SECRET], journal=path, fixture=tmp_path / "shop"
    )
    session.type("Ty7gUi2k", submit=True)
    session.close()
    for secret in (SECRET, SECRET[::-1], "Hq4vYx", "Ty7gUi2k"):
        assert_clean(path, secret)
    assert "APP_NAME=shop" in everything_in(path)
    with Journal(path) as journal:
        assert (journal.meta["secrets"], journal.step(1).secrets) == (["PASSWORD"], ("PASSWORD_2",))
    env = {"TEXTMCP_SECRET_PASSWORD": "other-one", "TEXTMCP_SECRET_PASSWORD_2": "other-two"}
    run = textmcp("replay", path, "--live", cwd=tmp_path, env=env)
    assert run.returncode == 0, run.stdout + run.stderr


def test_a_projects_own_journal_runs_with_the_secrets_of_its_fixture(launch, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/.env").write_text(f"PW={SECRET}\n")
    (tmp_path / "recordings").mkdir()
    source = "print('welcome' if open('.env').read().isascii() else 'denied')"
    path = tmp_path / "recordings/login.db"
    launch(python(source), journal=path, fixture=tmp_path / "data").close()
    assert SECRET not in everything_in(path)
    run = textmcp("test", cwd=tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    (tmp_path / "data/.env").unlink()
    run = textmcp("test", cwd=tmp_path)
    assert "denied" in run.stdout
    assert "Secrets were redacted in these fixture files: .env" in run.stdout
