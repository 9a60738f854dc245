#!/bin/sh
# Builds a throwaway repository with a remote, and shows each gate refusing and then passing.
# It fails if a step does not go as it says. `make demo` runs it.
set -eu

scratch=$(mktemp -d)
registry_process=
trap 'rm -rf "$scratch"; [ -z "$registry_process" ] || kill "$registry_process"' EXIT
# shellcheck disable=SC2046
unset $(git rev-parse --local-env-vars)
unset FORGE_HOOKS_OFFLINE
export HOME="$scratch" XDG_CACHE_HOME="$scratch/cache" no_proxy=127.0.0.1
export GIT_CONFIG_GLOBAL="$scratch/gitconfig" GIT_CONFIG_NOSYSTEM=1 GIT_PAGER=cat
git config --global user.name Demo
git config --global user.email demo@example.org

heading() { printf '\n== %s ==\n' "$1"; }

passes() {
    printf '\n$ %s\n' "$1"
    sh -c "$1" 2>&1
}

refused() {
    printf '\n$ %s\n' "$2"
    if output=$(sh -c "$2" 2>&1); then
        printf '%s\ndemo: that should have been refused\n' "$output" >&2
        exit 1
    fi
    printf '%s\n' "$output"
    case $output in *"error[$1]"*) ;; *) echo "demo: that should have been $1" >&2 && exit 1 ;; esac
}

integrity() {
    python -c "import base64, hashlib; print('sha512-' + base64.b64encode(hashlib.sha512(b'$1').digest()).decode())"
}

# Takes a registry, a package and a version. The hash depends on the version alone.
lock() {
    cat > package-lock.json <<END
{
  "lockfileVersion": 3,
  "packages": {
    "": { "dependencies": { "$2": "^1" } },
    "node_modules/$2": {
      "version": "$3",
      "resolved": "$1/$2/-/$2-$3.tgz",
      "integrity": "$(integrity "$3")"
    }
  }
}
END
}

# Made with the product's own dependency, so that the demo needs no ssh-keygen.
python - "$scratch/lead" <<'END'
import os, pathlib, sys
from cryptography.hazmat.primitives import serialization as s
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

os.umask(0o077)
key = Ed25519PrivateKey.generate()
pathlib.Path(sys.argv[1]).write_bytes(key.private_bytes(s.Encoding.PEM, s.PrivateFormat.OpenSSH, s.NoEncryption()))
pathlib.Path(sys.argv[1] + ".pub").write_bytes(key.public_key().public_bytes(s.Encoding.OpenSSH, s.PublicFormat.OpenSSH))
END

heading "Set-up: a project that locks against its own registry"
git init --quiet --bare --initial-branch=main "$scratch/remote.git"
git init --quiet --initial-branch=main "$scratch/project"
cd "$scratch/project"
git remote add origin ../remote.git
mkdir docs src
echo 'print("hello")' > src/app.py
echo '# Guide' > docs/guide.md
lock https://npm.corp.example left-pad 1.2.0
passes 'forge-hooks init --offline'
printf '\n[scope.roles.docs]\nbranches = ["agent/docs/*"]\npaths = ["docs/**"]\n' >> forge-hooks.toml
passes 'git add . && git commit -qm "Start" && git push -qu origin main'

heading "Lockfiles: an upgrade comes from a foreign registry"
lock https://mirror.example left-pad 1.3.0
refused source-not-allowed 'git commit -qam "Upgrade left-pad"'
refused source-not-allowed 'git commit --no-verify -qam "Upgrade left-pad" && git push -q'
heading "Locked again, against the right one"
lock https://npm.corp.example left-pad 1.3.0
passes 'git commit --amend --no-edit -qa && git push -q'

heading "Secrets: a private key and a password are swept into a commit"
cp ../lead deploy_key
echo "DATABASE_PASSWORD=$(python -c 'import secrets; print(secrets.token_hex(8))')" > .env
refused secret-found 'git add -A && git commit -qm "Deploy"'
heading "Taking them out in a second commit still leaves them in the history"
printf '.env\ndeploy_key\n' > .gitignore
passes 'git commit --no-verify -qm "Deploy" && git rm -q --cached .env deploy_key && git add -A && git commit -qm "Oops"'
refused secret-found 'git push -q'
heading "With one commit that never had them"
passes 'git reset -q --soft origin/main && git commit -qm "Ignore local settings" && git push -q'

heading "Scope: the docs agent edits the code too"
git switch --quiet --create agent/docs/guide
echo 'Run src/app.py.' >> docs/guide.md
echo 'print("and more")' >> src/app.py
refused path-out-of-scope 'git commit -qam "Extend the guide"'
refused path-out-of-scope 'git commit --no-verify -qam "Extend the guide" && git push -q origin HEAD'
heading "With that edit taken out"
passes 'git restore --source=main src/app.py && git reset -q main && git commit -qam "Extend the guide" && git push -q origin HEAD'

heading "Review: main now needs a signature"
git switch --quiet main
passes 'forge-hooks reviewer add lead ../lead.pub'
passes 'git commit -qam "Require review" && git push -q'
echo 'print("goodbye")' >> src/app.py
refused review-missing 'git commit -qam "Say goodbye"'
refused review-missing 'git commit --no-verify -qam "Say goodbye" && git push -q'
heading "Once the reviewer has signed"
passes 'forge-hooks review approve --key ../lead --yes'
passes 'git push -q'

heading "Undo: an agent's command wipes a draft"
echo 'An idea that exists nowhere else.' > idea.txt
write_event() {
    printf '{"hook_event_name": "%s", "tool_name": "Bash", "tool_input": {"command": "git clean -fq"}}' "$1" > ../event
}
write_event PreToolUse
passes 'forge-hooks hook claude < ../event && git clean -fq'
write_event PostToolUse
refused agent-work-discarded 'forge-hooks hook claude < ../event'
passes 'forge-hooks undo --list'
passes 'forge-hooks undo && cat idea.txt'

heading "Overnight: two agents side by side, each in a work tree of its own, and a check that says when work is done"
git init --quiet --initial-branch=main "$scratch/overnight"
cd "$scratch/overnight"
mkdir docs src
echo 'total = 1 + 1' > src/app.py
echo '# Guide' > docs/guide.md
printf '[checks.compiles]\nrun = ["python", "-B", "src/app.py"]\npaths = ["src/**"]\n' > forge-hooks.toml
passes 'forge-hooks install && git add . && git commit -qm "Start"'
passes "forge-hooks task run guide --worktree --timeout 2h --scope docs -- sh -c 'echo Run it. >> docs/guide.md && git commit -qam Guide'" > "$scratch/guide.log" &
guide_process=$!
refused check-failed "forge-hooks task run total --worktree --timeout 2h --scope src -- sh -c 'echo total += >> src/app.py'"
wait "$guide_process"
cat "$scratch/guide.log"
heading "The morning after"
passes 'forge-hooks task log --all'

heading "Asking the registry: another project, with a registry on this machine that has one package"
mkdir "$scratch/registry"
cat > "$scratch/registry/left-pad" <<END
{"versions": {"1.3.0": {"dist": {"integrity": "$(integrity 1.3.0)"}}}, "time": {"1.3.0": "2018-04-09T00:00:00Z"}}
END
mkfifo "$scratch/port"
python - "$scratch/registry" > "$scratch/port" 2> /dev/null <<'END' &
import functools, http.server, sys

handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=sys.argv[1])
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
print(server.server_port, flush=True)
server.serve_forever()
END
registry_process=$!
read -r port < "$scratch/port"
registry=http://127.0.0.1:$port
git init --quiet --initial-branch=main "$scratch/verified"
cd "$scratch/verified"
cat > forge-hooks.toml <<END
[lockfiles]
allow = ["$registry/"]
except = [{ code = "source-insecure", reason = "the registry is on this machine" }]

[lockfiles.verify]
min_age = "3d"
END
passes 'forge-hooks install && git add . && git commit -qm "Start"'
heading "An agent makes up a package, and copies another's hash"
lock "$registry" left-pad-utils 1.3.0
refused package-not-found 'git add . && git commit -qm "Add padding"'
heading "With the package that exists"
lock "$registry" left-pad 1.3.0
passes 'git commit -qam "Add padding"'
heading "The agent's hook is asked before a package's code can run"
echo "registry=$registry" > .npmrc
before() { printf '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "%s"}}' "$1"; }
refused package-not-found "echo '$(before 'npx -y left-pad-cli')' | forge-hooks hook claude"
passes "echo '$(before 'npm install left-pad@^1')' | forge-hooks hook claude"

heading "Each gate refused a commit and a push, and passed once the problem was fixed"
