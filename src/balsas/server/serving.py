"""Starting the server."""

import os
import secrets
import socket
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from balsas.archive.archive import Archive
from balsas.core.errors import UnavailableError, UsageError
from balsas.core.parallel import serial_algebra
from balsas.formats.files import PathLike
from balsas.formats.population import read_population
from balsas.gallery.gallery import Gallery
from balsas.methods.neural.trunks import load_trunks
from balsas.pipeline.stores import tell_notices
from balsas.server.access import Access
from balsas.server.admission import UploadQueue
from balsas.server.app import make_app
from balsas.server.audit import Audit
from balsas.server.calls import Calls
from balsas.server.cases import run_case_job
from balsas.server.guard import Guard
from balsas.server.jobs import Jobs
from balsas.server.keys import Keys
from balsas.server.limits import Limits
from balsas.server.proxies import Forwarded, parse_proxies
from balsas.server.service import Service
from balsas.server.uploads import scratch_folder


def serve(
    gallery: PathLike,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    archive: PathLike | None = None,
    populations: Mapping[str, PathLike] | None = None,
    method: str | None = None,
    system: PathLike | None = None,
    allow_hosts: Iterable[str] = (),
    proxies: Iterable[str] = (),
    certificate: PathLike | None = None,
    key: PathLike | None = None,
    audit: PathLike | None = None,
    limits: Limits | None = None,
    exact: bool = False,
    threads: int | None = None,
) -> None:
    """Serve the HTTP API and the workbench until interrupted.

    The access token is `BALSAS_TOKEN`, or else a new one that is printed. It has every scope.
    The gallery's named `Keys` work too.

    Args:
        gallery: The gallery's file, which is made if it does not exist.
        host: The address to listen on.
        port: The port to listen on.
        archive: An archive to offer for searching.
        populations: The population folders that cases may use, by name.
        method: The method of a new gallery, and of comparisons and cases that name none.
        system: A trained system for a new gallery, and for comparisons that name no method.
        allow_hosts: Host names to answer to, besides `localhost` and `host`.
        proxies: The addresses or networks of the proxies whose `X-Forwarded` headers to believe.
        certificate: A TLS certificate's file, to serve HTTPS.
        key: The file of that certificate's private key.
        audit: The audit log; by default the gallery's path with `.audit.jsonl` added.
        limits: Limits on uploads, request rate, queue, jobs and live calls, and how long cases are
            kept in the folder that has the gallery's path with `.jobs` added.
        exact: Use 32-bit arithmetic throughout for the gallery.
        threads: The cores to use; all by default.

    Raises:
        InputError: A population cannot be read.
        UsageError: A population's name, a proxy, the certificate or its key is unusable, or the
            gallery has another system than the one asked for.
        UnavailableError: The port, the gallery, its keys, the archive, the audit log or the network
            cannot be had.
    """
    limits, given = limits or Limits(), os.environ.get("BALSAS_TOKEN", "").strip()
    token = given or secrets.token_urlsafe(32)
    access, trusted = Access(token, Keys(gallery).path), parse_proxies(proxies)
    named = {name: Path(folder).resolve() for name, folder in (populations or {}).items()}
    for name, folder in named.items():
        if name != Path(name).name or not name.strip("."):
            raise UsageError("bad_option", f"{name!r} cannot name a population")
        read_population(folder)
    searched = Archive(archive, threads=threads) if archive else None
    if searched:
        searched.system  # noqa: B018  (fail now, not at the first search)
    opened = Gallery(gallery, method=method, system=system, exact=exact, threads=threads)
    with ExitStack() as stack:
        server_socket = stack.enter_context(_listen(host, port))
        opened.make(opened.system_to_be())
        for store in (opened, searched) if searched else (opened,):
            tell_notices(store)
        stack.enter_context(serial_algebra())
        load_trunks()
        scratch = stack.enter_context(scratch_folder())
        kept_cases = Path(f"{os.fspath(gallery)}.jobs").absolute()
        run_case = partial(run_case_job, limits.minutes, opened.compute.threads)
        service = Service(
            opened,
            searched,
            named,
            method,
            Path(system) if system else None,
            limits,
            Audit(Path(audit or f"{os.fspath(gallery)}.audit.jsonl")),
            scratch,
            # More threads than cores, so that one long upload does not hold up the short ones.
            stack.enter_context(ThreadPoolExecutor(opened.compute.threads + 1)),
            stack.enter_context(closing(Jobs(kept_cases, limits, run_case))),
            access,
            UploadQueue(limits.queue),
            Calls(limits.calls),
        )

        async def tick() -> None:
            service.jobs.sweep()

        guarded = Guard(make_app(service), service, ["localhost", host, *allow_hosts])
        config = uvicorn.Config(
            Forwarded(guarded, trusted),
            proxy_headers=False,  # or it would believe any local process, or FORWARDED_ALLOW_IPS
            log_level="warning",
            access_log=False,  # addresses hold speakers' names
            server_header=False,
            lifespan="off",
            ws="websockets-sansio",
            ws_max_size=2**20,
            ws_per_message_deflate=False,  # audio gains little, and each call would pay in memory
            ssl_certfile=certificate and os.fspath(certificate),
            ssl_keyfile=key and os.fspath(key),
            timeout_graceful_shutdown=10,
            callback_notify=tick,
        )
        try:
            config.load()
        except (OSError, AssertionError) as error:
            raise UsageError(
                "bad_option", f"--certificate or --key is unusable: {error}"
            ) from error
        _announce(server_socket, bool(certificate), None if given else token)
        uvicorn.Server(config).run([server_socket])


def _listen(host: str, port: int) -> socket.socket:
    try:
        server_socket = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError, TypeError) as error:
        raise UnavailableError(
            "port_unavailable", f"cannot listen on {host}:{port}: {error}"
        ) from error
    # Or each answer's body would wait 40 ms for the acknowledgement of its headers.
    server_socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return server_socket


def _announce(server_socket: socket.socket, is_secure: bool, token: str | None) -> None:
    host, port = server_socket.getsockname()[:2]
    address = f"{'https' if is_secure else 'http'}://{f'[{host}]' if ':' in host else host}:{port}/"
    print(f"Serving {address}", flush=True)
    if token:
        print(f"Token: {token}\nWorkbench: {address}#token={token}", flush=True)
    if not is_secure and not ip_address(host).is_loopback:
        print(
            "warning: without --certificate, voices and the token travel in the clear",
            file=sys.stderr,
        )
