"""How options, clouds.yaml and OS_* variables combine."""

import json
import os

import pytest
from ansible_collections.evenkeel.cloud.plugins.module_utils._model.errors import InputError
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.secrets import mask, secrets_in
from ansible_collections.evenkeel.cloud.plugins.module_utils._openstack.settings import resolve

AUTH = {"auth_url": "https://127.0.0.1/v3", "username": "admin", "password": "hunter2", "project_name": "admin"}


@pytest.fixture(autouse=True)
def clouds_yaml(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("OS_")]:
        monkeypatch.delenv(name)
    file = tmp_path / "clouds.yaml"
    file.write_text(json.dumps({"clouds": {"prod": {"auth": AUTH, "interface": "internal", "insecure": True}}}))
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(file))
    return file


def test_unset_options_leave_clouds_yaml_in_force():
    settings = resolve({"cloud": "prod"})
    assert (settings.get_interface("compute"), settings.get_requests_verify_args()) == ("internal", (False, None))


def test_options_override_clouds_yaml():
    tls = {"validate_certs": True, "ca_cert": "/ca", "client_cert": "/cert", "client_key": "/key"}
    settings = resolve({"cloud": "prod", "interface": "admin", **tls})
    assert settings.get_interface("compute") == "admin"
    assert settings.get_requests_verify_args() == ("/ca", ("/cert", "/key"))


def test_a_mapping_takes_nothing_from_another_cloud(monkeypatch):
    monkeypatch.setenv("OS_CLOUD", "prod")
    assert resolve({"cloud": {"auth": AUTH}}).get_requests_verify_args() == (True, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cloud": {"auth": {**AUTH, "pasword": "hunter2"}}}, "the key 'pasword'"),
        ({"cloud": {"auth": AUTH, "auth_type": "magic"}}, "magic"),
        ({"cloud": {"auth": "hunter2"}}, "wrong shape"),
    ],
)
def test_bad_settings_are_named_without_their_secrets(options, message):
    with pytest.raises(InputError, match=message) as caught:
        resolve(options)
    assert "hunter2" not in str(caught.value)


def test_a_broken_clouds_yaml_is_not_quoted(clouds_yaml):
    clouds_yaml.write_text("clouds:\n  prod:\n    auth:\n      password: *hunter2\n")
    with pytest.raises(InputError, match=r"clouds\.yaml") as caught:
        resolve({"cloud": "prod"})
    assert "hunter2" not in str(caught.value)


def test_only_real_secrets_are_masked():
    settings = {"auth_type": "token", "auth": {**AUTH, "client_secret": 1234, "access_token_type": "bearer"}}
    assert secrets_in(settings) == {"hunter2", "1234"}
    assert mask("hunter2 at https://me:pw@host/v3", ["hunter2"]) == "******** at https://********@host/v3"
