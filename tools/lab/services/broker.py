"""RabbitMQ, by which Nova's processes talk when the guests are real."""

from ..guest_configuration import PROGRAMS
from ..settings import State
from .programs import run_together

ON_LOOPBACK = "-kernel inet_dist_use_interface {127,0,0,1} -start_epmd false"
NO_BUSY_WAITING = "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none"


def run(state: State, _: str) -> None:
    environment = {
        "HOME": state.folder,
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": state.ports["epmd"],
        "RABBITMQ_CONFIG_FILE": state.conf_file("rabbitmq"),
        "RABBITMQ_CONF_ENV_FILE": state.conf_file("rabbitmq-env"),
        "RABBITMQ_DIST_PORT": state.ports["erlang"],
        "RABBITMQ_ENABLED_PLUGINS_FILE": state.folder / "rabbitmq-plugins",
        "RABBITMQ_LOGS": "-",
        "RABBITMQ_LOG_BASE": state.folder / "rabbitmq",
        "RABBITMQ_MNESIA_BASE": state.folder / "rabbitmq",
        "RABBITMQ_NODENAME": "lab@localhost",
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": f"{ON_LOOPBACK} {NO_BUSY_WAITING}",
    }
    run_together([["epmd"], [PROGRAMS["rabbitmq"]]], {name: str(value) for name, value in environment.items()})
