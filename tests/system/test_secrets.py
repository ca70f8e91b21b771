"""No password from a config appears in any output, however the config is mangled."""

import pytest

SECRET = "hunter2.x9"


def assert_kept_secret(node, *options):
    for result in (node.check(*options), node.gate(*options, text=True)):
        assert str(node.config) in result.stdout or str(node.data) in result.stdout
        assert SECRET not in result.stdout + result.stderr


@pytest.mark.parametrize("lines", [
    [f"ssl.key.password={SECRET} # rotated"],
    [f"ssl.key.password={SECRET}", f"ssl.key.password={SECRET}!"],
    [f"ssl.key.password={SECRET}\\u12"],
    ["ssl.key.password=\\ ", f"  {SECRET} is # here"],
    ["sasl.jaas.config=Module required \\ ", f'  password="{SECRET}" \\ ', f'  password="{SECRET}"; # admin'],
    ["num.partitions=3\\", f"ssl.key.password={SECRET}"],
], ids=["comment", "duplicate", "bad escape", "value on its own line", "broken JAAS", "swallowed by a number"])
def test_a_finding_about_a_line_with_a_password_does_not_show_it(node, lines):
    node.configure(*lines)

    assert_kept_secret(node)


@pytest.mark.parametrize("key", ["log.dirs", "listeners", "process.roles", "controller.quorum.voters",
                                 "controller.listener.names"])
def test_a_value_that_swallows_a_password_line_does_not_show_it(node, key):
    line = next(line for line in node.config.read_text().splitlines() if line.startswith(key))
    node.configure(line + ",\\", f"ssl.key.password=a,{SECRET}", without=key)

    assert_kept_secret(node)


@pytest.mark.parametrize("separator", [" = ", ":", ": ", " ", "\t"])
def test_a_swallowed_password_is_hidden_after_every_separator_that_java_takes(node, separator):
    node.configure(f"log.dirs={node.dirs[0]}\\", f"ssl.key.password{separator}{SECRET}", without="log.dirs")

    assert_kept_secret(node)


def test_a_password_in_an_override_or_a_providers_file_is_not_shown(node):
    (node.root / "values").write_text(f"password={SECRET}\nbroken=\\u1\n")
    node.configure("config.providers=file",
                   "config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider",
                   f"ssl.key.password=${{file:{node.root}/values:password}}")

    assert_kept_secret(node, "--override", f"ssl.keystore.password={SECRET}")


@pytest.mark.parametrize("key", ["ssl.key.password", "listener.name.x.ssl.key.password"])
@pytest.mark.parametrize("separator", [" ", ":"])
def test_an_override_without_its_equals_sign_is_not_shown_as_a_key(node, key, separator):
    node.configure("config.providers=file",
                   "config.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider")

    for text in (False, True):
        result = node.check("--override", f"{key}{separator}{SECRET}=${{file:{node.root}/absent:x}}", text=text)

        assert result.status == 3 and SECRET not in result.stdout + result.stderr


@pytest.mark.parametrize("line", ["override ssl.key.password hunter2==", "controller_token hunter2=", "hunter2==",
                                  "hunter2="])
def test_a_password_that_ends_in_equals_signs_is_not_shown_as_a_setting(node, line):
    node.settings.write_text(f"{node.settings.read_text()}[broker]\n{line}\n")

    result = node.gate()

    assert "settings.invalid" in result.ids and "hunter2" not in result.stdout + result.stderr


def test_a_misspelt_option_does_not_show_its_value(node):
    result = node.check(f"--overide=ssl.key.password={SECRET}")

    assert result.status == 3
    assert "--overide" in result.stderr and SECRET not in result.stderr


@pytest.mark.parametrize("key", ["rsm.config.storage.aws.secret.access.key", "ldap.java.naming.security.credentials",
                                 "vendor.plugin.passphrase"])
def test_a_swallowed_line_is_hidden_whatever_its_key(node, key):
    node.configure("listeners=PLAINTEXT://127.0.0.1:0,\\", f"{key}={SECRET}", without="listeners")

    assert_kept_secret(node)


def test_a_host_name_that_ends_like_a_secret_key_is_left_whole(node):
    node.configure("advertised.listeners=PLAINTEXT://kafka1.corp.secret:9092")

    assert node.gate().ids == []


def test_a_value_that_is_cut_for_fear_of_a_secret_is_named_and_never_blocks(node):
    place = node.configure("advertised.listeners=PLAINTEXT://kafka1:9092,\\", f"confluent.license: {SECRET}")

    result = node.gate()

    assert (result.status, result.only("config.unresolved").subject) == (0, place)
    assert SECRET not in result.stdout + result.stderr


def test_server_properties_given_in_place_of_kwarden_conf_is_not_echoed(node):
    node.configure("ssl.keystore.key=\\", f"  {SECRET}==")

    result = node.run("check", "--config", node.config)

    assert result.status == 3 and "no [section]" in result.stderr and SECRET.lower() not in result.stderr.lower()
