"""Installation from a wheel, outside the checkout and as a non-root user, and `scripts/try`."""

import os
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from emulated_terminal import EmulatedTerminal
from executables import require_executable
from packaging.requirements import Requirement
from user_home import (
    UserHome,
    type_and_accept_ghost,
    type_and_enter_line,
    type_keys,
    wait_for_empty_prompt,
)

REPOSITORY_ROOT = Path(__file__).parents[1]
PIP_ARGV = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


@pytest.fixture
def wheel(tmp_path):
    source = tmp_path / "source"
    for directory in ("termkb", "model"):
        shutil.copytree(
            REPOSITORY_ROOT / directory, source / directory, ignore=shutil.ignore_patterns("*.pyc")
        )
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY_ROOT / file, source)
    build_args = ["wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, source]
    subprocess.run([*PIP_ARGV, *build_args], check=True)
    return next(tmp_path.glob("*.whl"))


def find_python(user_options):
    """Return an interpreter of this version that the user may execute, which root's may not be."""
    name = f"python3.{sys.version_info.minor}"
    for python in (os.path.realpath(sys.executable), shutil.which(name, path=os.defpath)):
        if python and subprocess.run(["env", python, "-c", ""], **user_options).returncode == 0:
            return python
    pytest.skip(f"no {name} that another user may run")


def copy_requirements(distribution, site_packages):
    """Copy the transitive requirements of `distribution` from this environment."""
    for requirement in map(Requirement, distribution.requires or []):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        dependency = metadata.distribution(requirement.name)
        top_level_names = {file.parts[0] for file in dependency.files} - {"..", "__pycache__"}
        for name in top_level_names:
            source, destination = dependency.locate_file(name), site_packages / name
            if not destination.exists():
                copy_path = shutil.copytree if source.is_dir() else shutil.copy
                copy_path(source, destination)
        copy_requirements(dependency, site_packages)


def test_installed_wheel_suggests_and_learns_for_a_non_root_user(wheel, unprivileged_user):
    user_options, directory = unprivileged_user
    venv = directory / "venv"
    subprocess.run([find_python(user_options), "-m", "venv", "--without-pip", venv], check=True)
    install_args = ["--python", venv / "bin/python", "install", "--no-deps", "--no-index", wheel]
    subprocess.run([*PIP_ARGV, *install_args, "--no-compile"], check=True)  # as uv installs
    site_packages = next(venv.glob("lib/*/site-packages"))
    (dist_info,) = site_packages.glob("termkb-*.dist-info")
    copy_requirements(metadata.Distribution.at(dist_info), site_packages)

    def list_files(package):
        paths = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(package) for path in paths}

    assert list_files(REPOSITORY_ROOT / "termkb") <= list_files(site_packages / "termkb")

    user = UserHome(directory / "home")
    del user.env["TERMKB_HOME"]  # use the platform's default directories
    for path in [user.home, *user.home.rglob("*")]:
        os.chown(path, user_options.get("user", -1), -1)
    switch_user_code = (
        f"import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], **{user_options}))"
    )
    termkb_argv = [sys.executable, "-c", switch_user_code, venv / "bin/termkb"]
    with user.open_terminal(*termkb_argv, "bash") as terminal:
        wait_for_empty_prompt(terminal)
        type_and_enter_line(terminal, "echo I am $UID")
        assert f"I am {user_options.get('user', os.getuid())}" in terminal.lines
        type_keys(terminal, "git sta")
        terminal.wait_for("status")
        terminal.send("\x15exit\r")
        assert terminal.wait_for_exit() == 0
    with user.open_terminal(*termkb_argv, require_executable("dash"), PS1="me$ ") as terminal:
        wait_for_empty_prompt(terminal)
        type_and_accept_ghost(terminal, "echo I", " am $UID")
    bytecode_directory = (
        user.home / ".cache" if user_options else site_packages
    )  # root's installation is read-only
    assert any(bytecode_directory.rglob("relay.*.pyc"))


def test_try_script_forwards_arguments_and_preserves_the_environment(tmp_path):
    clone = tmp_path / "a clone"
    shutil.copytree(REPOSITORY_ROOT / "scripts", clone / "scripts")
    (clone / "scripts/setup").write_text("#!/bin/sh\n")
    (clone / ".venv").symlink_to(sys.prefix)
    report_argv = [
        "sh",
        "-c",
        "pwd; env | grep -v -e ^TERMKB_ -e ^_= -e ^SHLVL= | sort | cksum; exit 3",
    ]
    screens = []
    for argv in (report_argv, [clone / "scripts/try", *report_argv]):
        with EmulatedTerminal(*argv, cwd=tmp_path, env={"PWD": str(tmp_path)}) as terminal:
            assert terminal.wait_for_exit() == 3
            screens.append(terminal.text)
    assert screens[1].endswith(screens[0])
