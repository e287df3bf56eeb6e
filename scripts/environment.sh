# Sourced by the other scripts: makes and activates .venv in the checkout. Repeating it costs a checksum.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

# Use the sourced ROS, or else the last one installed.
if [[ -z ${ROS_DISTRO:-} ]]; then
    for setup in /opt/ros/*/setup.bash; do :; done
    if [[ -f $setup ]]; then
        set +u
        source "$setup"
        set -u
    fi
fi

make_venv() {
    local create=(python3 -m venv)
    # ROS's extensions load only into the interpreter they were built for, and need its apt packages.
    [[ -z ${ROS_DISTRO:-} ]] || create=(/usr/bin/python3 -m venv --system-site-packages)
    "${create[0]}" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
        { echo "rio_ros needs Python 3.10 or later as ${create[0]}."; return 1; }
    "${create[@]}" "$venv"
    touch "$venv/COLCON_IGNORE"
}

install_cpu_torch() {
    # On Linux, pip's default torch brings gigabytes of CUDA. Try for a CPU build: first from
    # the sources that pip is configured with, then through uv, which knows where PyTorch keeps them.
    [[ $(uname) == Linux ]] || return 0
    python -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("torch"))' && return
    python -m pip install --quiet torch==2.13.0+cpu 2>/dev/null && return
    python -m pip install --quiet uv && python -m uv pip install --quiet --torch-backend cpu torch && return
    echo "No CPU build of torch could be fetched. Taking the default build, which is several GB."
}

# install_package [EXTRA]: the checkout as an editable package, with one of setup.py's extras.
install_package() {
    local stamp=$venv/.installed-${1:-base} digest keep=()
    digest=$(cat "$root/setup.py" "$root/package.xml" | cksum)
    [[ $(cat "$stamp" 2>/dev/null) != "$digest" ]] || return 0
    echo "Installing into $venv. This happens once."
    install_cpu_torch
    # Extensions from apt break under another major version of NumPy.
    if [[ -n ${ROS_DISTRO:-} ]]; then
        keep=("$(/usr/bin/python3 -c 'import numpy; print(f"numpy=={numpy.__version__[0]}.*")')")
    fi
    python -m pip install --quiet --editable "$root${1:+[$1]}" ${keep[@]+"${keep[@]}"}
    echo "$digest" >"$stamp"
}

[[ -f $venv/COLCON_IGNORE ]] || make_venv >&2
export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
