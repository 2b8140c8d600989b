#!/usr/bin/env bash
# Usage: packaging/check_windows.sh [PYTEST_ARGUMENT...]
# Runs this checkout on Windows CPython under Wine: --self-test, then the tests that touch
# processes, files and reports. With arguments, runs only pytest, with those arguments.
# Requires Debian 12 on x86-64, micromamba and uv, and root if Wine is not installed yet.
# WINE_DIRECTORY holds the installation, which later runs and other checkouts reuse.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
wine_directory=${WINE_DIRECTORY:-${TMPDIR:-/tmp}/wine}
# conda-forge has no win-64 build of Python 3.15.
python_version=${PYTHON_VERSION:-3.14}
system_packages=(binutils-mingw-w64-x86-64 fonts-dejavu-core wine wine64 xauth xvfb)
test_paths=(
    tests/cli/test_{corrections,describe,index,platform,report}.py
    tests/index/test_{indexing,listing,relocation}.py
    tests/measures/test_precompilation.py tests/runtime/test_process_pool.py
    tests/storage/test_record_log.py tests/workspace/test_work_file.py
)
# Parts of the names of tests that run no platform-dependent code that the others do not. Each would
# start processes, which import every library on Python 3.14, and so take seconds under Wine.
portable_tests=(
    changes_scores missed_mark text_output json_has coloured_overlay workspace_option
    long_note still_listed share_case filters_restrict private_notes declared_types
    identical_files unexpected_exception new_extractor new_detector stored_image
)

install_python() {
    rm -rf cpython prefix installed-*
    micromamba create -y -q -r "$PWD/mamba" -p "$PWD/cpython" --platform win-64 \
        --override-channels -c conda-forge "python=$python_version" icu

    # Wine 8 lacks VariantToString, which _wmi calls, and CopyFile2. CPython has fallbacks for both.
    rm cpython/DLLs/_wmi.pyd
    echo 'import _winapi; del _winapi.CopyFile2' > cpython/Lib/site-packages/wine.pth

    # Builds cpython/$1.dll from the export definitions on stdin.
    build_dll() {
        { echo EXPORTS; cat; } > "$1.def"
        x86_64-w64-mingw32-ld --shared -e 0 -o "cpython/$1.dll" "$1.def" stub.o
        rm "$1.def"
    }
    echo '.globl return_zero; return_zero: xor %eax, %eax; ret' | x86_64-w64-mingw32-as -o stub.o
    # Qt imports unversioned ICU symbols from the system DLL; conda-forge exports versioned symbols.
    x86_64-w64-mingw32-objdump -p cpython/Library/bin/icuuc.dll |
        sed -nE 's/.*\] ((ucnv|UCNV)_\w+)_([0-9]+)$/\1 = icuuc\3.\1_\3/p' | build_dll icuuc
    # Rust extension modules import ProcessPrng.
    echo 'ProcessPrng = advapi32.SystemFunction036' | build_dll bcryptprimitives
    # Qt calls WcsCreateIccProfile, which Wine 8 lacks. These stubs report no colour profile.
    printf '%s = return_zero\n' OpenColorProfileW CloseColorProfile GetColorProfileFromHandle \
        WcsCreateIccProfile | build_dll mscms
    rm -r stub.o mamba

    cat > python <<'LAUNCHER'
#!/bin/bash
set -o pipefail
output_directory=$(dirname "$(realpath "$0")")
export WINEPREFIX=$output_directory/prefix WINEPATH=Z:$output_directory/cpython/Library/bin
export WINEDEBUG=${WINEDEBUG:--all} LC_ALL=C.UTF-8
export WINEDLLOVERRIDES='ucrtbase,mscms=n,b;mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
# Under Wine 8, CPython fails with WinError 6 if a standard stream is a regular Unix file.
[[ -f /dev/stdin ]] && exec < <(cat)
{ wine "$output_directory/cpython/python.exe" "$@" 2>&1 >&3 | cat >&2; } 3>&1 | cat
LAUNCHER
    chmod +x python
    ./python -c 'import subprocess; subprocess.run(["winecfg", "-v", "win10"], check=True)' \
        < /dev/null
    touch "installed-$python_version"
}

install_packages() {
    # The project's dependencies and test tools, without its requires-python check.
    (cd "$checkout" && python3 -c 'import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
print(*project["dependencies"], *project["optional-dependencies"]["dev"], sep="\n")'
    ) > requirements.txt
    cat requirements.txt "$checkout/requirements.lock" > pins.txt
    cmp --silent pins.txt installed-pins.txt && return
    uv pip install -q --python-platform windows --python-version "$python_version" \
        --only-binary :all: --link-mode copy --target cpython/Lib/site-packages \
        --requirements requirements.txt --constraints "$checkout/requirements.lock"
    mv pins.txt installed-pins.txt
}

if ! dpkg --status "${system_packages[@]}" >/dev/null 2>&1; then
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends "${system_packages[@]}"
fi
mkdir -p "$wine_directory"
cd "$wine_directory"
[[ -e installed-$python_version ]] || install_python
install_packages
if [[ $python_version == 3.14 ]]; then
    # Python 3.14 has no lazy imports, so the extras' packages must exist. No test here uses them.
    (cd cpython/Lib/site-packages && mkdir -p distributed && touch {dask,safetensors,transformers}.py
    echo 'class Tensor: ...' > torch.py
    echo 'Tokenizer = None' > tokenizers.py
    echo 'Client = KilledWorker = ClosedClientError = None' |
        tee distributed/client.py > distributed/__init__.py)
fi
# The package metadata. The source itself is imported from the working directory.
(cd "$checkout" && uv pip install -q --python python3 --no-deps --link-mode copy \
    --target "$wine_directory/cpython/Lib/site-packages" --editable .)

cd "$checkout"
export PYTHONPATH=Z:$checkout
# uv installs no bytecode. Without a cache, each of the tests' processes compiles every library.
unset PYTHONDONTWRITEBYTECODE
# Qt's "windows" platform requires a display.
python=(xvfb-run -a "$wine_directory/python")
if (($#)); then
    exec "${python[@]}" -m pytest "$@" < /dev/null
fi
"${python[@]}" -m tmviewer --self-test < /dev/null
selection=$(printf 'not %s and ' "${portable_tests[@]}")
rm -f "$wine_directory/results.xml"
"${python[@]}" -m pytest -q --numprocesses=2 --dist=worksteal --durations=5 -k "${selection% and }" \
    --junitxml="Z:$wine_directory/results.xml" "${test_paths[@]}" < /dev/null
# Wine exits with 0 if its server is killed.
[[ -e $wine_directory/results.xml ]]
echo "The Windows check passed."
