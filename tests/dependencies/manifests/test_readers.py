"""Each place where a manifest can name a source is checked, and nothing else in it is."""

import json

import pytest

from forge_hooks.dependencies.reading import read_lockfile
from tests.lockfiles.support import EVIL, INDEX, NPM, POLICY, audited, codes, snapshot, verdict

GIT, OURS = f"{EVIL}/alpha.git", "https://github.com/acme/alpha"
REQUIREMENT = f"\"Alpha[x] @ git+{GIT}@main ; os_name == 'nt'\""


def depends_on(specifier):
    return "package.json", {"dependencies": {"alpha": specifier}}


NAMING_ALPHA = [
    *map(depends_on, [f"{EVIL}/a.tgz", f" git+{GIT}#main", "other/alpha", "gitlab:other/alpha#semver:^1"]),
    *map(depends_on, ["git@elsewhere.example:a/b", f"npm:beta@{EVIL}/a.tgz", f"{EVIL}/{{{{a}}}}.tgz"]),
    *map(depends_on, ["git@github.com/other/alpha", "workspace:a@github.com:other/alpha", "$a@gitlab.com:other/alpha"]),
    *map(depends_on, ["elsewhere.example:a/b.git", "git@elsewhere:a/b.git#main"]),
    depends_on("patch:alpha@https%3A//elsewhere.example/a.tgz#./a.patch"),
    *(("package.json", {f"{kind}Dependencies": {"alpha": GIT}}) for kind in ("dev", "peer", "optional")),
    ("package.json", {"overrides": {"parent": {"alpha@1": {".": GIT}}}}),
    ("package.json", {"resolutions": {"**/alpha": GIT}}),
    ("package.json", {"pnpm": {"overrides": {"parent>alpha": GIT}}}),
    ("package.json", {"pnpm": {"packageExtensions": {"parent": {"dependencies": {"alpha": GIT}}}}}),
    ("package.json", {"workspaces": {"catalogs": {"web": {"alpha": GIT}}}}),
    ("package.json", {"packageManager": f"alpha@{EVIL}/a.tgz"}),
    ("package.json", f'{{\n// {{{{ for Bun }}}}\n"dependencies": {{"alpha": "{GIT}",}}}}'),
    ("package.json", f'{{"//": "a", "//": "b", "dependencies": {{"alpha": "1", "alpha": "{GIT}"}}}}'),
    ("pnpm-workspace.yaml", f"packages: [a]\noverrides:\n  alpha@1: {GIT}"),
    ("pnpm-workspace.yaml", f"catalog:\n  alpha: {GIT}"),
    *(
        ("pyproject.toml", f"[{table}]\n{key} = [\n  'beta>=1',\n  {REQUIREMENT},\n]")
        for table, key in [
            ("project", "dependencies"),
            ("project.optional-dependencies", "extra"),
            ("dependency-groups", "dev"),
            ("build-system", "requires"),
            ("tool.uv", "override-dependencies"),
            ("tool.uv.extra-build-dependencies", "beta"),
            ("tool.uv.dependency-metadata", "requires-dist"),
            ("tool.pdm", "plugins"),
            ("tool.hatch.env", "requires"),
            ("tool.hatch.envs.test", "dependencies"),
            ("tool.hatch.build.targets.wheel.hooks.custom", "dependencies"),
        ]
    ),
    ("uv.toml", f"constraint-dependencies = [{REQUIREMENT}]"),
    ("pyproject.toml", f'project.dependencies = ["alpha@{EVIL}/a.zip"]'),
    ("pyproject.toml", f'tool.pdm.dev-dependencies.dev = ["-e git+{GIT}@main#egg=alpha"]'),
    ("pyproject.toml", f'tool.pdm.resolution.overrides.alpha = "{EVIL}/a.whl"'),
    ("pyproject.toml", f'[tool.poetry.dependencies]\nalpha = {{ git = "{GIT}", branch = "main" }}'),
    ("pyproject.toml", f'[tool.poetry.group.dev.dependencies]\nalpha = [{{ url = "{EVIL}/a.whl" }}]'),
    ("Pipfile", f'[packages]\nbeta = "*"\nalpha = {{ git = "{GIT}", ref = "main" }}'),
    ("pyproject.toml", f'tool.pixi.target.linux-64.pypi-dependencies.alpha.git = "{GIT}"'),
    ("Pipfile", f'[packages]\n"git+{GIT}#egg=alpha" = "*"'),
    ("Pipfile", f'[docs]\nalpha = {{ file = "{EVIL}/a.zip" }}'),
    ("Pipfile", f'[packages]\nalpha = {{ index = "{EVIL}" }}'),
    *(
        ("Cargo.toml", f'[{table}]\nalpha = {{ git = "{GIT}", branch = "main" }}')
        for table in (
            "dependencies",
            "workspace.dependencies",
            "target.'cfg(unix)'.dev-dependencies",
            "patch.crates-io",
        )
    ),
    ("Cargo.toml", f'[build_dependencies.a]\npackage = "alpha"\nregistry-index = "sparse+{EVIL}/"'),
    ("Cargo.toml", f'[replace]\n"alpha:1.0.0" = {{ git = "{GIT}" }}'),
    ("composer.json", {"repositories": [{"type": "package", "package": {"name": "alpha", "dist": {"url": GIT}}}]}),
    ("composer.json", {"repositories": {"a": {"package": [{"name": "alpha", "source": {"url": GIT}}]}}}),
    ("Gemfile", f'gem "alpha", "~> 1",\n  git: "{GIT}", branch: "main"'),
    ("Gemfile", f"group(:test) {{ gem('alpha', :source => '{EVIL}') }}"),
    ("Gemfile", 'gem "alpha", git: "https://github.com/other/#{name}.git"'),
    ("Gemfile", f"gem %q<alpha>, require: path, git: %q|{GIT}|"),
    ("gems.rb", 'gem "alpha", github: "other/alpha" if ENV["EDGE"]'),
    ("gemfiles/edge.gemfile", f'gem "alpha", "git": %q({GIT})'),
    ("Gemfile", 'git_source(:ours) do |r|\n  "https://elsewhere.example/#{r}.git"\nend\ngem "alpha", ours: "a"'),
]
NAMING_NO_PACKAGE = [
    ("Pipfile", f'[[source]]\nname = "a"\nurl = "{EVIL}"'),
    ("composer.json", {"repositories": [{"packagist.org": False}, {"type": "composer", "url": EVIL}]}),
    ("composer.json", {"repositories": {"a": {"type": "vcs", "url": "git@elsewhere.example:a/b.git"}}}),
    ("Gemfile", f'# It\'s ours.\nsource "{EVIL}" do\n  gem "alpha"\nend'),
    ("Gemfile", f'source ENV["SOURCE"] || "{EVIL}"'),
    ("Gemfile", f'send(:source, "{EVIL}")'),
    ("Gemfile", f'self.public_send "source", "{EVIL}"'),
    ("Gemfile", f'self.source "" && "{EVIL}"'),
    ("Gemfile", f'gem *ALPHA, git: "{GIT}"'),
    ("Gemfile", f'options = {{ git: "{GIT}" }}\ngem "alpha", options'),
    ("pyproject.toml", f'tool.pixi.workspace.pypi-options.extra-index-urls = ["{EVIL}"]'),
    ("Gemfile", 'source "https://#{ENV["TOKEN"]}@elsewhere.example"'),
    ("Gemfile", f"git '{GIT}', tag: 'v1' do\nend"),
]


def text_of(content):
    return content if isinstance(content, str) else json.dumps(content, indent=2)


@pytest.mark.parametrize(
    ("path", "content", "name"),
    [(*case, "alpha") for case in NAMING_ALPHA] + [(*case, None) for case in NAMING_NO_PACKAGE],
)
def test_a_source_is_refused_on_its_line_and_its_fix_works(path, content, name):
    text = text_of(content)
    [finding] = audited({path: "\ufeff" + text.replace("\n", "\r\n")})
    assert (finding.code, finding.severity, finding.package) == ("source-not-allowed", "error", name)
    assert any(word in text.split("\n")[finding.line - 1] for word in ("elsewhere", "other/", "ours:"))
    assert audited({path: text}, POLICY._replace(allow=(finding.fix.split()[-1],))) == []


@pytest.mark.parametrize(
    ("path", "content"),
    [
        *map(depends_on, ["^1 || 2", "npm:@s/beta@1", "workspace:~", "catalog:", "jsr:@s/beta", "file:./a", None]),
        *map(depends_on, ["acme/alpha#main", f"{NPM}/a.tgz", "patch:alpha@npm%3A1#~/.yarn/a.patch", "$@s/beta"]),
        *map(depends_on, ["{{ a/b }}", "github:{{owner}}/alpha", "https://<%= host %>/a.tgz"]),
        ("package.json", {"homepage": EVIL, "repository": "other/alpha", "dependencies": {"//": f"see {EVIL}"}}),
        ("package.json", {"dependencies": ["alpha"], "overrides": 1, "workspaces": ["a/*"], "packageManager": "a@1"}),
        ("package.json", '{ {% if a %} "name": "{{ name }}" {% endif %} }'),
        (
            "pyproject.toml",
            f'[project]\nurls.Home = "{EVIL}"\ndependencies = ["a; b == \'c://d\'", "b @ git+{OURS}@a"]',
        ),
        ("pyproject.toml", 'project.dependencies = ["a @ {root:uri}/a", "-e b @ file:///${PROJECT_ROOT}/b", 1]'),
        ("pyproject.toml", 'project.dependencies = ["a @ git+https://github.com/{{ cookiecutter.owner }}/a"]'),
        ("pyproject.toml", 'dependency-groups.all = [{ include-group = "dev" }]\ntool.poetry.dependencies.a = "^1"'),
        ("Pipfile", f'[[source]]\nurl = "{INDEX}"\n[packages]\na = {{ path = "." }}\n[scripts]\nb = "{EVIL}"'),
        ("Cargo.toml", f'package.metadata.a.git = "{GIT}"\n[dependencies]\ngit = "1"\na.workspace = true'),
        ("Cargo.toml", "[dependencies]\n{% if a %}\na = '1'\n{% endif %}"),
        ("composer.json", {"repositories": [{"type": "path", "url": "packages/*"}], "homepage": EVIL}),
        ("composer.json", {"repositories": [{"type": "composer", "url": "https://repo.packagist.org"}]}),
        ("Gemfile", f'# source "{EVIL}"\n=begin\nsource "{EVIL}"\n=end\ngem "git"\n__END__\nsource "{EVIL}"'),
        ("Gemfile", 'git_source(:github) { |r| "https://github.com/#{r}.git" }\ngem "a", github: "acme/a"'),
        ("Gemfile", 'path = File.join("..", "a")\ngem "a", path: path\ngemspec path: "."\nsource :rubygems'),
    ],
)
def test_what_names_no_refused_source_passes(path, content):
    assert verdict(path, text_of(content)) == ""


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        (*depends_on("http://npm.example/a.tgz"), "source-insecure"),
        (*depends_on("git+https://me:hunter2@github.com/acme/a"), "source-credentials"),
        (*depends_on("https://{{@elsewhere.example/}}/a.tgz"), "source-credentials source-not-allowed"),
        (*depends_on("file:../a"), "source-outside-repo"),
        ("Cargo.toml", 'dependencies.a.path = "../a"', "source-outside-repo"),
        ("Pipfile", f'[[source]]\nurl = "{INDEX}"\nverify_ssl = false', "source-insecure"),
        ("composer.json", {"repositories": [{"type": "composer", "url": "npm.example/php"}]}, "source-insecure"),
        ("pyproject.toml", f'project.dependencies = ["a @ {{env:A:{EVIL}}}/a.zip"]', "source-malformed"),
        ("Gemfile", f'source "{NPM}" ".elsewhere.example"', "(lockfile-unsupported)"),
        ("composer.json", {"config": {"disable-tls": True}}, "source-insecure"),
        ("composer.json", {"repositories": [{"options": {"ssl": {"verify_peer": False}}}]}, "source-insecure"),
        ("Gemfile", 'gem "a", git: "git@#{host}:a"', "(lockfile-unsupported)"),
        ("Gemfile", 'gem "a", github: "#{owner}/a"', "(lockfile-unsupported)"),
        ("Gemfile", 'gem "a", git: "https://github.com/#{owner}/a"', "(lockfile-unsupported)"),
        ("Gemfile", f"source <<~URL.strip\n  {EVIL}\nURL", "(lockfile-unsupported)"),
        ("Gemfile", f"source(<<-'URL')\n  {EVIL}\nURL", "(lockfile-unsupported)"),
        ("Gemfile", f'send(name, "{EVIL}")', "(lockfile-unsupported)"),
        ("Gemfile", f'method(:source).call("{EVIL}")', "(lockfile-unsupported)"),
        ("Gemfile", f"eval 'source \"{EVIL}\"'", "(lockfile-unsupported)"),
        ("Gemfile", 'send(:gem, "a")\nsend(:warn, "b")\neval_gemfile "Gemfile.local"\npaths << "a"', ""),
        ("Gemfile", 'source ENV["SOURCE"]', "(lockfile-unsupported)"),
        ("Gemfile", 'gem "a", git: "https://#{host}/a"', "(lockfile-unsupported)"),
        ("Gemfile", 'gem "a", git: "https://" + host', "(lockfile-unsupported)"),
    ],
)
def test_the_other_rules_apply(path, content, expected):
    assert verdict(path, text_of(content)) == expected


def test_a_pin_applies():
    policy = POLICY._replace(pin=(("alpha", NPM),))
    assert verdict("package.json", text_of(depends_on(OURS)[1]), policy) == "source-not-allowed"


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("package.json", '{"name": }', "not valid JSON"),
        ("package.json", '{"a":' * 1000 + '"{{ a }}"', "nested more than"),
        ("package.json", '{"scripts": {"a": "${B}"},\n"name": }', "not valid JSON"),
        ("package.json", '{"a": "{{ a }}", "b": ' + "1" * 5000 + "}", "a number cannot be read"),
        ("Gemfile", "#" * 2_000_000, "larger than 1 MiB"),
        ("pyproject.toml", "# ${A}\na = " + "[" * 300 + "]" * 300, "nested more than"),
        ("composer.json", "[]", "not a JSON object"),
        ("Cargo.toml", "[package", "not valid TOML"),
        ("Pipfile", "a = 1\na = 2", "not valid TOML"),
        ("Gemfile", "<<<<<<< HEAD\n", "merge conflict markers"),
    ],
    ids=range(10),
)
def test_a_broken_manifest_names_the_cause(path, text, cause):
    findings = audited({path: text})
    assert codes(findings) == "lockfile-unreadable"
    assert cause in findings[0].message


def test_yaml_aliases_do_not_multiply_the_work():
    nested = "".join(f"l{n + 1}: &l{n + 1} {{a: *l{n}, b: *l{n}}}\n" for n in range(50))
    text = f"l0: &l0 {{alpha: {GIT}}}\n{nested}overrides: *l50\ncatalogs: {{a: *l0, b: *l0}}"
    assert len(read_lockfile(snapshot({"pnpm-workspace.yaml": text}), "pnpm-workspace.yaml").artifacts) == 1
