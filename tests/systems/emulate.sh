#!/usr/bin/env bash
# Runs bigtwo on Windows under Wine, and on Arm under QEMU, from Debian 12 on x86-64. It takes over an hour.
#
# usage: tests/systems/emulate.sh FOLDER [SYSTEM COMMAND...]
# FOLDER keeps both systems between runs. With a system, `windows` or `arm`, only that command runs there.
# It needs micromamba, uv, and Debian's wine, wine64, gcc-mingw-w64-x86-64-win32 and locales.
set -euo pipefail
project=$(realpath "$(dirname "$0")/../..")
work=$(realpath -m "$1")
windows_clone="$work/windows/drive_c/鋤大弟 work"
export BIGTWO_STOPPED_RUNS="$work/stopped"

copy_project() {
  mkdir -p "$1"
  git -C "$project" ls-files -z --cached --others --exclude-standard | tar -C "$project" --null -T - -c | tar -C "$1" -x
}

# Wine takes its code page from the locale. numpy needs the C library that comes with Python, and torch cannot pin
# threads. Output must go to a pipe.
windows() {
  (cd "$windows_clone" && env -u PIP_FIND_LINKS WINEPREFIX="$work/windows" WINEDEBUG=-all WINEPATH='C:\python' \
    WINEDLLOVERRIDES='ucrtbase=n,b;mscoree,mshtml,winedbg.exe=' KMP_AFFINITY=disabled \
    BIGTWO_STOPPED_RUNS="Z:$BIGTWO_STOPPED_RUNS" LOCPATH="$work/locales" \
    LC_ALL="${LOCALE:-zh_TW}.UTF-8" wine "$@" </dev/null 2>&1 | cat)
}

set_up_windows() {
  mkdir -p "$work/locales" "$windows_clone"
  for locale in zh_TW zh_CN en_US; do localedef -i $locale -f UTF-8 "$work/locales/$locale.UTF-8"; done
  windows winecfg -v win10
  # Wheels that are written in Rust need this function, which Wine 8 lacks.
  x86_64-w64-mingw32-gcc -shared -x c - -o "$work/windows/drive_c/windows/system32/bcryptprimitives.dll" <<'C'
unsigned char SystemFunction036(void *buffer, unsigned long size);
__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long size) { return SystemFunction036(buffer, size); }
C
  micromamba create -qy -p "$work/windows/drive_c/python" -c conda-forge --platform win-64 python=3.11
}

# pip is slow under Wine, so make.cmd finds the large packages installed.
install_on_windows() {
  windows python -m venv .venv
  uv pip install --quiet --target "$windows_clone/.venv/Lib/site-packages" --python 3.11 \
    --python-platform x86_64-pc-windows-msvc --constraint "$project/constraints.txt" \
    --requirements "$project/pyproject.toml" --extra clients
}

arm() {
  (cd "$work/arm/project" && NUMBA_CACHE_DIR="$work/arm/kernels" "$work/arm/python/bin/emulated" -P "$@")
}

# The emulator is called by name, so no setting of the kernel changes. Python takes the wrapper for its own program.
set_up_arm() {
  mkdir -p "$work/arm" && (cd "$work/arm" && apt-get download qemu-user-static && dpkg-deb -x qemu-*.deb qemu)
  CONDA_OVERRIDE_GLIBC=2.28 micromamba create -qy -p "$work/arm/python" -c conda-forge --platform linux-aarch64 \
    python=3.11 sysroot_linux-aarch64=2.28 libstdcxx
  cat >"$work/arm/python/bin/emulated" <<SH
#!/bin/sh
exec "$work/arm/qemu/usr/bin/qemu-aarch64-static" -cpu neoverse-n1 -L "$work/arm/python/aarch64-conda-linux-gnu/sysroot" \\
  -0 "\$0" "$work/arm/python/bin/python3.11" "\$@"
SH
  chmod +x "$work/arm/python/bin/emulated"
}

# Later builds of torch for Arm bring gigabytes of CUDA libraries.
install_on_arm() {
  uv pip install --quiet --target "$work/arm/python/lib/python3.11/site-packages" --compile-bytecode --python 3.11 \
    --python-platform aarch64-manylinux_2_28 --constraint <(grep -v '^torch=' "$project/constraints.txt") \
    --reinstall-package bigtwo "$work/arm/project" torch==2.9.1 pytest hypothesis
}

[ -d "$work/windows/drive_c/python" ] || set_up_windows
[ -x "$work/arm/python/bin/emulated" ] || set_up_arm
copy_project "$windows_clone"
copy_project "$work/arm/project"
install_on_windows
install_on_arm
if [ $# -gt 1 ]; then "${@:2}"; exit; fi

# The jobs leave a stopped run for the other systems, and resume those that they find.
rm -rf "$BIGTWO_STOPPED_RUNS"
here() { (cd "$project" && make .venv/.installed-dev && .venv/bin/pytest tests/systems); }
here
windows cmd /c make train
windows cmd /c make test
for LOCALE in zh_TW zh_CN en_US; do windows '.venv\Scripts\pytest.exe' tests/systems; done
arm -m pytest tests/systems tests/test_kernels.py tests/train/test_compiled.py tests/env/test_frozen.py
here
