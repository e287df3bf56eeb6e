# Sourced by the other scripts: makes and activates .venv in the checkout. Repeating it costs a checksum.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
source "$root/scripts/installer.sh"

# Use the sourced ROS, or else the last one installed.
if [[ -z ${ROS_DISTRO:-} ]]; then
    for setup in /opt/ros/*/setup.bash; do :; done
    if [[ -f $setup ]] && /usr/bin/python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
        set +u
        source "$setup"
        set -u
    fi
fi

# require_python PYTHON REMEDY
require_python() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 12))' ||
        { echo "rio_ros needs Python 3.12 or later, and $1 is older. $2" >&2; return 1; }
}

make_venv() {
    local version python
    if [[ -n ${ROS_DISTRO:-} ]]; then
        # ROS's extensions load only into the interpreter they were built for, and need its apt packages.
        require_python /usr/bin/python3 "Use ROS 2 Jazzy or later, or a shell in which ROS is not sourced."
        /usr/bin/python3 -m venv --system-site-packages "$venv"
    else
        version=$(<"$root/.python-version")
        python=$(find_python "$version") ||
            { echo "Python $version could not be fetched. Install it as python$version and try again."; return 1; }
        "$python" -m venv "$venv"
    fi
}

install_cpu_torch() {
    # On Linux, the default torch brings gigabytes of CUDA.
    [[ $(uname) == Linux ]] || return 0
    python -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("torch"))' && return
    run_uv pip install --python "$venv/bin/python" --torch-backend cpu torch 2>/dev/null ||
        echo "No CPU build of torch could be fetched. Taking the default build, which is several GB."
}

# install_package [EXTRAS]: the checkout as an editable package, with some of setup.py's extras.
install_package() {
    local stamp=$venv/.installed-${1:-base} digest numpy
    digest=$(cat "$root/setup.py" "$root/package.xml" | cksum)
    [[ $(cat "$stamp" 2>/dev/null) != "$digest" ]] || return 0
    echo "Installing into $venv. This happens once."
    install_cpu_torch
    if [[ -n ${ROS_DISTRO:-} ]]; then
        # Extensions from apt break under another major version of NumPy. Unlike uv, pip sees apt's packages.
        numpy=$(/usr/bin/python3 -c 'import numpy; print(f"numpy=={numpy.__version__[0]}.*")')
        python -m pip install --quiet --editable "$root${1:+[$1]}" "$numpy"
    else
        install_into "$venv" --editable "$root${1:+[$1]}"
    fi
    echo "$digest" >"$stamp"
}

[[ -x $venv/bin/python && -f $venv/bin/activate ]] || make_venv >&2
require_python "$venv/bin/python" "Delete $venv, and it will be made anew."
touch "$venv/COLCON_IGNORE"
export VIRTUAL_ENV=$venv PATH=$venv/bin:$PATH
