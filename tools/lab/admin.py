"""An administrator's access to a running lab: its APIs, projects and users."""

from .client import Client, Json, log_in
from .settings import LabError, State

HOST = "OS-EXT-SRV-ATTR:host"
TASK_STATE = "OS-EXT-STS:task_state"


class Admin:
    def __init__(self, state: State) -> None:
        self.state = state
        token = log_in(state)
        self.keystone = Client(state, "keystone", token)
        self.nova = Client(state, "nova", token)
        self.placement = Client(state, "placement", token)
        self.glance = Client(state, "glance", token)
        self._tokens = {"admin": token}

    @property
    def neutron(self) -> Client:
        return self.client_in("neutron", "admin")

    @property
    def cinder(self) -> Client:
        return self.client_in("cinder", "admin")

    def nova_in(self, project: str) -> Client:
        return self.client_in("nova", project)

    def client_in(self, service: str, project: str) -> Client:
        """A service, for creating things that belong to `project`."""
        if project not in self._tokens:
            self.grant("admin", "admin", project)
            self._tokens[project] = log_in(self.state, project)
        return Client(self.state, service, self._tokens[project])

    def grant(self, username: str, role: str, project: str) -> None:
        """Give a user a role in a project, creating whichever of the three is missing."""
        project_id = self.identity_id("project", project, domain_id="default")
        user_id = self.identity_id("user", username, domain_id="default", password=self.state.password)
        self.keystone.put(f"/projects/{project_id}/users/{user_id}/roles/{self.identity_id('role', role)}")

    def identity_id(self, kind: str, name: str, **fields_if_new: str) -> str:
        found = self.keystone.get(f"/{kind}s", name=name)[f"{kind}s"]
        record = found[0] if found else self.keystone.post(f"/{kind}s", {kind: {"name": name, **fields_if_new}})[kind]
        return str(record["id"])

    def servers(self) -> list[Json]:
        return self.nova.list_all("/servers/detail", "servers", all_tenants=1)

    def compute_services(self) -> dict[str, Json]:
        return {each["host"]: each for each in self.nova.get("/os-services", binary="nova-compute")["services"]}

    def update_service(self, host: str, **changes: object) -> None:
        services = self.compute_services()
        if host not in services:
            raise LabError(f"The lab has no host '{host}'. Its hosts are {', '.join(sorted(services))}.")
        self.nova.put(f"/os-services/{services[host]['id']}", changes)
