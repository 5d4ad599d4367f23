"""A long-lived container as the C oracle's workplace."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import docker
from docker.errors import DockerException, ImageNotFound
from docker.utils import kwargs_from_env
from docker.utils.socket import consume_socket_output, demux_adaptor, frames_iter

from oracles.c.workplace import Command, Ended
from oracles.errors import HarnessError

#: Every container of Trine's has this label.
LABEL = "trine.oracle"

_FOLDER = "/scratch"
_NOBODY = 65534
_CONFINEMENT = {
    "network_mode": "none",
    "mem_limit": "2g",
    "pids_limit": 64,
    "nano_cpus": 1_000_000_000,
    "read_only": True,
    "tmpfs": {_FOLDER: f"exec,size=1g,uid={_NOBODY}"},
    "cap_drop": ["ALL"],
    "security_opt": ["no-new-privileges"],
    "user": f"{_NOBODY}:{_NOBODY}",
}
# All the input is taken in before any output is made, so neither side waits for the other.
_FEED = ("sh", "-c", 'cat > "$0" && exec "$@" < "$0"')


@contextmanager
def _engine_errors(image: str) -> Iterator[None]:
    try:
        yield
    except ImageNotFound:
        raise HarnessError(f"the Docker engine has no image {image}; pull or build it") from None
    except (DockerException, OSError) as error:
        raise HarnessError(f"the Docker engine cannot run {image}: {error}") from None


def require_image(image: str) -> None:
    with _engine_errors(image):
        # A command's input ends by closing half of the connection, which these cannot do.
        address = kwargs_from_env()
        if address.get("tls") or address.get("base_url", "").startswith(("ssh:", "https:")):
            raise HarnessError("the Docker engine must be on a Unix socket or plain TCP")
        client = docker.from_env()
        try:
            client.images.get(image)
        finally:
            client.close()


class Container:
    """Its main process waits on a connection to us, so it goes even if we are killed."""

    def __init__(self, image: str):
        self._image = image
        self._client: Any = None
        self._container: Any = None
        self._lifeline: Any = None

    def _start(self) -> None:
        self._client = self._client or docker.from_env()
        self._container = self._client.containers.create(
            self._image,
            entrypoint=["cat"],
            stdin_open=True,
            auto_remove=True,
            working_dir=_FOLDER,
            environment={"TMPDIR": _FOLDER, "LC_ALL": "C"},
            labels=[LABEL],
            **_CONFINEMENT,
        )
        self._lifeline = self._container.attach_socket(params={"stdin": 1, "stream": 1})
        self._container.start()

    def execute(self, command: Command) -> Ended:
        with _engine_errors(self._image):
            if self._container is None:
                self._start()
            api, container = self._client.api, self._container
            words = [*_FEED, command.file, *command.words]
            execution = api.exec_create(container.id, words, stdin=True)
            stream = api.exec_start(execution, socket=True)
            # The engine cannot end one command, so a late one takes its container with it.
            timer = threading.Timer(command.seconds, self._remove)
            timer.start()
            try:
                stdout, stderr = _converse(stream, command.contents)
            finally:
                timer.cancel()
                timer.join()
                stream.close()
            if self._container is None:
                return Ended(None)
            return Ended(api.exec_inspect(execution)["ExitCode"], stdout or b"", stderr or b"")

    def _remove(self) -> None:
        container, self._container = self._container, None
        if container is not None:
            with suppress(DockerException, OSError):
                container.remove(force=True)
        if self._lifeline is not None:
            self._lifeline.close()

    def close(self) -> None:
        self._remove()
        if self._client is not None:
            self._client.close()


def _converse(stream: Any, stdin: bytes) -> tuple[bytes | None, bytes | None]:
    with socket.socket(fileno=socket.dup(stream.fileno())) as writer, suppress(BrokenPipeError):
        writer.settimeout(60)
        writer.sendall(stdin)
        writer.shutdown(socket.SHUT_WR)
    frames = (demux_adaptor(*frame) for frame in frames_iter(stream, tty=False))
    output: tuple[bytes | None, bytes | None] = consume_socket_output(frames, demux=True)
    return output
