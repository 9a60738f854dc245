"""What counts as a secret in one file."""

import base64
import json
import textwrap
from string import ascii_letters, ascii_lowercase, digits

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from forge_hooks.secrets.names import is_credential_file
from forge_hooks.secrets.search import has_secret, secrets_in
from forge_hooks.util.text import printable
from tests.secrets.samples import TOKENS, github_token, private_key, random_text

PASSWORD = random_text(12)
RSA = rsa.generate_private_key(65537, 2048)
KEYS = {
    "openssh": private_key(),
    "rsa": private_key(RSA, "TraditionalOpenSSL"),
    "pkcs8": private_key(RSA, "PKCS8"),
    "ed25519": private_key(ed25519.Ed25519PrivateKey.generate(), "PKCS8"),
    "ec": private_key(ec.generate_private_key(ec.SECP256R1()), "TraditionalOpenSSL"),
    "encrypted": private_key(RSA, "PKCS8", serialization.BestAvailableEncryption(b"x")),
    "dek-info": private_key(RSA, "TraditionalOpenSSL", serialization.BestAvailableEncryption(b"x")),
}
WRAPPINGS = {
    "plain": str,
    "crlf": lambda key: key.replace("\n", "\r\n"),
    "one line": lambda key: key.replace("\n", " "),
    "yaml": lambda key: "key: |\n" + textwrap.indent(key, "    "),
    "comment": lambda key: textwrap.indent(key, "# "),
    "json": lambda key: json.dumps({"private_key": key}),
    "json in json": lambda key: json.dumps(json.dumps(key).replace("/", "\\/")),
    "java": lambda key: " +\n".join(f'    "{line}\\n"' for line in key.splitlines()),
    "base64": lambda key: "tls.key: " + base64.b64encode(key.encode()).decode(),
}


def values(path, text):
    return [secret.value for secret in secrets_in(path, text)]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("kind", KEYS)
def test_a_private_key_is_the_same_secret_however_it_is_wrapped(kind, wrapping):
    [plain] = values("key", KEYS[kind])
    assert values("a.txt", WRAPPINGS[wrapping](KEYS[kind])) == [plain]


def test_keys_of_pgp_and_putty():
    body = "\n".join(random_text(64, seed) for seed in range(8))
    pgp = "-----{} PGP PRIVATE KEY BLOCK-----\n"
    assert values("a", f"{pgp.format('BEGIN')}Comment: Ana\n\n{body}\n=abcd\n{pgp.format('END')}")
    assert values("a", f"Private-Lines: 1\nAAAAI{random_text(43)}\nPrivate-MAC: 00\n")


def test_what_only_looks_like_a_key():
    header, *body, footer = KEYS["rsa"].splitlines()
    public = RSA.public_key().public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo)
    for text in (
        public.decode(),
        f"{header}\n{footer}\n{public.decode()}",
        f"{header}\n{body[0]}\n...\n{body[-2]}\n{footer}",
        f"{header}\n{'x' * 64}\n{'X' * 64}\n{footer}",
        f"{header}\n<paste your key here>\n{footer}",
        f"if line == '{header}':\n    raise UnsupportedPrivateKeyEncodingOrEncryptionAlgorithmConfigurationException",
        f"assert line == '{header}'\nexpected = b'" + "\\xE1\\x6f" * 20 + "'",
    ):
        assert values("README.md", text) == [], text


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
@pytest.mark.parametrize("line", ["{}", "t = '{}'", "Bearer {}.", "https://x:{}@host.example", '"a\\n{}"', "T_{}"])
def test_a_token_is_found_in_any_file_and_never_printed(token, line):
    assert values("app.py", line.format(token)) == [token]
    assert token[-12:] not in printable(line.format(token))


@pytest.mark.parametrize(
    ("prefix", "length", "alphabet"),
    [
        ("oy2", 43, ascii_lowercase + digits),
        ("rubygems_", 48, "0123456789abcdef"),
        ("glpat-", 20, ascii_letters + "-_"),
    ],
)
def test_random_tokens_are_not_taken_for_placeholders(prefix, length, alphabet):
    tokens = [prefix + random_text(length, seed, alphabet) for seed in range(300)]
    assert values("a", " ".join(tokens)) == tokens


@pytest.mark.parametrize(
    "text",
    [
        "ghp_" + "x" * 36,
        "ghp_" + "0123456789" * 3 + "abcdef",
        "ghp_" + "YourTokenGoesHere".ljust(36, "a"),
        "gho_" + "16C7e42F292c6912E7710c838347Ae178B4a",
        "AKIA" + "IOSFODNN7EXAMPLE",
        github_token()[:-1],
        github_token() + "a",
        "a" + github_token(),
        f"https://bucket.example/a.png?X-Amz-Credential=AKIA{random_text(16).upper()}%2F2024",
        f'{{apiKey: "AIza{random_text(35)}", authDomain: "app.firebaseapp.example"}}',
        f"pk_live_{random_text(24)}",
        "glpat-replace-this-with-the-real-one",
    ],
    ids=range(12),
)
def test_what_only_looks_like_a_token(text):
    assert values("README.md", text) == []


SETTINGS = [
    (".env", "DATABASE_PASSWORD={}"),
    ("api/.env.local", "export API_KEY='{}' # mine"),
    (".env.production.local", 'SECRET_KEY_BASE = "{}"'),
    (".ENV", "# dbPass: {}"),
    (".env", "PGPASSWORD={}"),
    (".env", "DATABASE_URL=postgres://app:{}@db.example/app"),
    (".env", "REDIS_URL=redis://:{}@cache.example"),
    (".netrc", "machine git.example login ana password {}"),
    (".netrc", "machine git.example\n  password\t{}"),
    (".pypirc", "[corp]\nusername = ana\npassword = {}"),
    (".git-credentials", "https://ana:{}@git.example"),
    (".npmrc", "//npm.example/:_authToken={}"),
    (".npmrc", '//npm.example/:_password="{}"'),
    (".npmrc", "_auth = {}"),
    (".npmrc", "https-proxy=http://ana:{}@proxy.example"),
    (".yarnrc", '"//npm.example/:_authToken" "{}"'),
    (".yarnrc.yml", "npmScopes:\n  corp:\n    npmAuthToken: {}"),
    (".yarnrc.yml", "npmAuthIdent: {}"),
    ("bunfig.toml", '[install.scopes]\ncorp = {{ token = "{}", url = "https://npm.example" }}'),
    (".cargo/config.toml", '[registries.corp]\ntoken = "{}"'),
    ("pyproject.toml", '[tool.uv]\npublish-password = "{}"'),
    ("NuGet.Config", '<add key="ClearTextPassword" value="{}" />'),
    (".bundle/config", 'BUNDLE_GEMS__EXAMPLE: "ana:{}"'),
    ("composer.json", '{{"config": {{"http-basic": {{"php.example": {{"username": "a", "password": "{}"}}}}}}}}'),
    ("composer.json", '{{"config": {{"gitlab-token": {{"git.example": "{}"}}}}}}'),
    ("nix.conf", "access-tokens = git.example={}"),
    ("gradle/wrapper/gradle-wrapper.properties", "systemProp.gradle.wrapperPassword={}"),
    ("package-lock.json", '"resolved": "https://ci:{}@npm.example/a.tgz"'),
]


@pytest.mark.parametrize(("path", "setting"), SETTINGS)
def test_a_credential_in_a_settings_file(path, setting):
    text = setting.format(PASSWORD) + "\n"
    assert values(path, text) == values(path, text.replace("\n", "\r\n")) == [PASSWORD]
    assert all(has_secret(path, text.encode(encoding)) for encoding in ("utf-8-sig", "utf-16"))
    assert values(path + ".example", text) == []
    for harmless in ("${TOKEN}", "$TOKEN", "%TOKEN%", "", "changeme", "<password>", "your-token-here", "xxxxxxxx"):
        assert values(path, setting.format(harmless) + "\n") == [], harmless


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".env", f"PORT=8080\nBUILD={PASSWORD}\nPASSWORD=\nNAME={PASSWORD}"),
        (".env", f"TOKEN_URL=https://id.example/\nPASSWORD_MIN_LENGTH=1024\nKEY_ID={PASSWORD}\nUSE_TOKEN=true"),
        (".env", f"NEXT_PUBLIC_API_KEY={PASSWORD}\nSSH_KEY=~/.ssh/deploy\nAPI_KEY=op://vault/item/field"),
        (".env", "DATABASE_URL=postgres://postgres:postgres@localhost/app\nAPP_SECRET=!ChangeMe!"),
        ("package.json", '{"dependencies": {"csrf-token": "a/b", "token": "^1.2"}, "bin": {"password": "./bin/p.js"}}'),
        ("pnpm-workspace.yaml", "catalog:\n  '@corp/auth-token': ^5.0.0\n"),
        ("pyproject.toml", '[project.scripts]\nnew-token = "app.cli:main"'),
        (".npmrc", "always-auth=true\nauth-type=web"),
        (".bundle/config", 'BUNDLE_PATH: "vendor/bundle"\nBUNDLE_BUILD__PG: "--with-pg-config=/opt/pg"'),
        ("yarn.lock", f'resolved "https://npm.example/auth/-/auth-1.0.0.tgz#{PASSWORD}"\n  token "1.0"'),
        ("package-lock.json", f'{{"integrity": "sha512-a/t/{random_text(24)}7/b=="}}'),
        (".env", "SECRET_KEY=changethis"),
        ("settings.py", f"PASSWORD = '{PASSWORD}'"),
    ],
)
def test_settings_that_are_not_credentials(path, text):
    assert values(path, text) == []


def test_credential_files_are_known_by_name():
    assert all(map(is_credential_file, [".env", "a/.env.local", ".Env.test.local", ".netrc", ".pypirc"]))
    assert not any(map(is_credential_file, [".env.example", "a.env", ".env.local.bak"]))


@pytest.mark.parametrize(
    "line",
    [
        "SORT_KEY=created_at",
        "VITE_STORAGE_KEY=app-state",
        "TOKEN_DURATION=15m",
        "PASSWORD_HASHER=bcrypt",
        "AUTH=ldap",
        "BYPASS=cache",
        "# To get a token: ask the team",
        "DB_PASSWORD=pre$OTHER_ONE",
    ],
)
def test_an_ordinary_setting_that_mentions_a_credential(line):
    assert values(".env", line) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [("DB_PASSWORD", "q7$Kd9!vR2"), ("DBPASS", PASSWORD), ("ACCESSKEY", PASSWORD), ("APP_KEY", random_text(32))],
)
def test_more_credentials_in_the_environment(name, value):
    assert values(".env", f"{name}='{value}'") == [value]


@pytest.mark.parametrize("value", ["Sup3rSecret!2024", "MyLatest9pw", "contest-winner-77", f"Bearer {PASSWORD}"])
def test_a_password_that_only_contains_a_plain_word_is_found(value):
    assert values(".env", f"AUTHORIZATION={value}") == [value]


@pytest.mark.parametrize(
    "value", ["mysecret", "SuperSecretPassword", "test_token", "Bearer ${TOKEN}", "4096", f"pk_live_{PASSWORD}"]
)
def test_a_value_of_plain_words_is_a_placeholder(value):
    assert values(".env", f"API_TOKEN={value}") == []
