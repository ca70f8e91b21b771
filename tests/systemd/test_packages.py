"""The packages as files, and `make install`. Nothing here is installed on the host."""

import gzip
import re
import subprocess

import pytest

from sample import storage
from support import host
from support.run import scratch

from . import built
from .built import SOURCE, shell


def assert_gate_works(binary):
    with scratch() as path:
        node = storage.write_node(path / "server.properties", [path / "data"])
        gate = [binary, "gate", node.config, "--kafka-version=4.1.0", "--config=/dev/null",
                f"--state-dir={path}/state", "--set=agent.io_timeout=60s"]
        assert subprocess.run(gate).returncode == 0
        (path / "data/meta.properties").write_text("")
        assert subprocess.run(gate).returncode == 2


def missing_from(prefix):
    return [name for name in built.INSTALLED if not (prefix / name).exists() and not (prefix / f"{name}.gz").exists()]


def test_lintian_finds_no_error():
    shell(f"{host.tool('lintian')} --allow-root --fail-on error {built.package('deb')}")


def test_rpmlint_finds_no_error():
    output = shell(f"{host.tool('rpmlint')} --rpmlintrc {SOURCE}/packaging/rpm/kwarden.rpmlintrc "
                   f"{built.package('rpm')} {SOURCE}/packaging/rpm/kwarden.spec")
    assert "1 packages and 1 specfiles checked; 0 errors" in output


def test_the_packages_have_the_version_of_the_tarball():
    version = built.package("tar.gz").name.removeprefix("kwarden-").removesuffix(".tar.gz")
    assert built.package("deb").name.startswith(f"kwarden_{version}-")
    assert built.package("rpm").name.startswith(f"kwarden-{version}-")


@pytest.mark.parametrize("library", ["libarchive", "libcurl", "libevent", "libmount", "librdkafka", "ssl"])
def test_the_packages_depend_on_what_is_loaded_with_dlopen(library):
    assert library in shell(f"dpkg-deb --field {built.package('deb')} Depends")
    assert library in shell(f"rpm --query --package --requires {built.package('rpm')}")


def test_the_deb_holds_every_file(tmp_path):
    shell(f"mkdir -p usr/lib; ln -s usr/lib lib; dpkg-deb --fsys-tarfile {built.package('deb')} | "
          "tar --extract --keep-directory-symlink", tmp_path)
    assert missing_from(tmp_path / "usr") == []
    assert b".Dt KWARDEN 8" in gzip.decompress((tmp_path / "usr/share/man/man8/kwarden.8.gz").read_bytes())


def test_the_rpm_holds_every_file_and_keeps_an_edited_config(tmp_path):
    shell(f"rpm2cpio {built.package('rpm')} | {host.tool('cpio')} --extract --make-directories", tmp_path)
    assert missing_from(tmp_path / "usr") == []
    flags = shell(f"rpm --query --package --queryformat '[%{{FILEFLAGS:fflags}} %{{FILENAMES}}\\n]' "
                  f"{built.package('rpm')}")
    assert "cn /etc/kwarden/kwarden.conf" in flags.splitlines()


def test_make_install_gives_a_working_program(tmp_path):
    """From a clone. Both packages and `make distcheck` install from the tarball."""
    if not (SOURCE / ".git").exists():
        host.unavailable("needs a git checkout")
    shell(f"git clone --quiet --depth=1 file://{SOURCE} source; autoreconf --install source", tmp_path)
    source, prefix = tmp_path / "source", tmp_path / "prefix"
    settings = prefix / "etc/kwarden/kwarden.conf"

    shell(f"./configure --prefix={prefix} --disable-dependency-tracking CFLAGS=-O0; make -j$(nproc); make install",
          source)
    assert missing_from(prefix) == []
    assert re.search(f"^ExecStart={prefix}/bin/kwarden run ", (prefix / built.INSTALLED[1]).read_text(), re.M)
    assert settings.read_text() == (source / "packaging/kwarden.conf").read_text()

    settings.write_text("[gate]\nrepair = yes\n")
    shell(f"make install; cp {prefix}/bin/kwarden {tmp_path}; make uninstall; rm -r {source}", source)
    assert [path for path in prefix.rglob("*") if path.is_file()] == [settings]
    assert settings.read_text() == "[gate]\nrepair = yes\n"
    assert_gate_works(tmp_path / "kwarden")
