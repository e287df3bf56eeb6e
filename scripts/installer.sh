# Sourced by the other scripts: getting a Python and installing packages. What it fetches stays in .venv-tools.
tools=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.venv-tools

make_tools() {
    mkdir -p "$tools"
    touch "$tools/COLCON_IGNORE"
}

# uv installs torch several times faster than pip, and knows where its CPU builds are.
run_uv() {
    local program
    program=$(type -P uv) || program=$tools/bin/uv
    if [[ ! -x $program ]]; then
        make_tools
        # Outside the checkout, where pyenv's python3 would insist on .python-version.
        (cd / && python3 -m venv "$tools") && "$tools/bin/python" -m pip install --quiet uv || return
    fi
    "$program" --quiet "$@"
}

# install_into VENV ARGUMENT...: pip's arguments. pip steps in where uv fails, since only it reads pip.conf.
install_into() {
    run_uv pip install --python "$1/bin/python" "${@:2}" || "$1/bin/python" -m pip install --quiet "${@:2}"
}

# find_python VERSION: prints an interpreter of that version, from the system, conda-forge or uv.
find_python() {
    local candidate
    for candidate in "python$1" python3 "$tools/conda/bin/python"; do
        if "$candidate" -c "import ensurepip, sys; sys.exit('%d.%d' % sys.version_info[:2] != '$1')" 2>/dev/null; then
            echo "$candidate"
            return
        fi
    done
    echo "Fetching Python $1 into $tools." >&2
    make_tools
    for candidate in micromamba mamba conda; do
        if type -P "$candidate" >/dev/null &&
            "$candidate" create --quiet --yes --prefix "$tools/conda" --override-channels -c conda-forge "python=$1" >&2
        then
            echo "$tools/conda/bin/python"
            return
        fi
    done
    local -x UV_PYTHON_INSTALL_DIR=$tools/python
    run_uv python install --no-bin "$1" >&2 && run_uv python find --system "$1"
}
