name: forge-hooks
description: Check the lockfiles, scope and signed reviews of a pull request, merge group or push.

inputs:
  only:
    description: The gates to run, separated by commas.
    default: lockfiles,scope,review
  sarif-file:
    description: Also write the findings to this file, as SARIF.
    default: ""
  python:
    description: A Python of version 3.11 or newer.
    default: python3
  token:
    description: A token for fetching the branches and history that the checkout lacks. If empty, git's own credentials are used.
    default: ${{ github.token }}
  import-pr:
    description: In place of the check, sign the reviews of this pull request with `host-key`.
    default: ""
  host-key:
    description: The private key of a reviewer of the kind `host`.
    default: ""

runs:
  using: composite
  steps:
    # -I keeps the checkout, which the change controls, off Python's import path.
    - name: Install forge-hooks
      id: install
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        folder=$(mktemp -d "$RUNNER_TEMP/forge-hooks.XXXXXX")
        "$PYTHON" -I -m venv "$folder"
        installed=$folder/bin/python
        [ -e "$installed" ] || installed=$folder/Scripts/python.exe
        pip_install() { "$installed" -I -m pip install --quiet --disable-pip-version-check "$@"; }
        pip_install --require-hashes --only-binary :all: --requirement "$GITHUB_ACTION_PATH/requirements-ci.txt"
        pip_install --no-index --no-build-isolation "$GITHUB_ACTION_PATH"
        echo "python=$installed" >>"$GITHUB_OUTPUT"

    - name: Check the change
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        ONLY: ${{ inputs.only }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        TOKEN: ${{ inputs.token }}
        IMPORT_PR: ${{ inputs.import-pr }}
        HOST_KEY: ${{ inputs.host-key }}
      run: |
        if [ -n "$TOKEN" ]; then
          # For this step's git alone. The empty value drops a header that the checkout kept, since two are refused.
          key=http.${GITHUB_SERVER_URL%/}/.extraheader
          header="Authorization: basic $(printf 'x-access-token:%s' "$TOKEN" | base64 | tr -d '\r\n')"
          n=${GIT_CONFIG_COUNT:-0}
          export "GIT_CONFIG_KEY_$n=$key" "GIT_CONFIG_VALUE_$n="
          export "GIT_CONFIG_KEY_$((n + 1))=$key" "GIT_CONFIG_VALUE_$((n + 1))=$header" "GIT_CONFIG_COUNT=$((n + 2))"
        fi
        if [ -n "$IMPORT_PR$HOST_KEY" ]; then
          key_file=$(mktemp "$RUNNER_TEMP/host-key.XXXXXX")
          trap 'rm -f -- "$key_file"' EXIT
          printf '%s\n' "${HOST_KEY:?the input host-key is empty}" >"$key_file"
          unset HOST_KEY
          GITHUB_TOKEN=$TOKEN "$PYTHON" -I -m forge_hooks review import "--pr=$IMPORT_PR" --key "$key_file"
          exit
        fi
        check() { "$PYTHON" -I -m forge_hooks check --ci "--only=$ONLY" --format "$1"; }
        status=0
        if [ -n "$SARIF_FILE" ]; then
          # The change may have put a link there.
          rm -f -- "$SARIF_FILE"
          check sarif >"$SARIF_FILE" || status=$?
        fi
        check github
        exit "$status"
