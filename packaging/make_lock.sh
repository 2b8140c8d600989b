#!/bin/sh
# Pin every package, for all systems and extras, in requirements.lock. Needs uv.
# Pins stay as they are unless pyproject.toml rules them out; pass --upgrade to renew them.
cd "$(dirname "$0")/.." || exit
exec uv pip compile pyproject.toml --all-extras --universal --python-version 3.15 --only-binary :all: --no-annotate \
    --custom-compile-command packaging/make_lock.sh --output-file requirements.lock --quiet "$@"
