"""`pair`, `join`, `machines` and `unpair`."""

import asyncio
import getpass
import itertools
import os
import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import psutil
import zmq
import zmq.asyncio

from schemas.machines import MachinesChanged
from schemas.settings import SettingsChanged
from services.cli.health import ANSWER_TIMEOUT_S, connect, survey
from services.cli.instance import sole_instance
from services.cli.output import Failure, advice, one_line, print_advice
from services.cli.tasks import run
from services.link import wire
from services.link.curve import EVERY_INTERFACE, listening, new_secret_key, public_key
from services.link.invitation import VALID_S, Invitation, accept, as_name, parse_address, receive
from services.link.placement import services_to_move
from services.runtime.command_name import command
from services.runtime.paths import Paths
from services.runtime.settings import Settings
from services.runtime.supervisor import NotRunning, Supervisor
from services.storage.pairing import LINK, Admitted, Pairing, read_pairing, write_pairing
from services.storage.uplink import uplink_file

PORTS = range(8766, 8782)
_MAX_INVITATION_CHARACTERS = 1000
_PASTE_PROMPT = "Paste the line that `deskmate pair` printed (it is not shown):"


def pair(settings: Settings, words: Sequence[str], name: str | None, address: str | None) -> None:
    services = services_to_move(words, settings, read_pairing(settings.paths))
    assignment = run(_invite(settings, services, name, address))
    print(f"Paired. {assignment.name} now runs {', '.join(services)}.")
    if not run(_apply_pairing(settings.paths, leaving=services)):
        print_advice("Start Deskmate here with `deskmate`.")


async def _invite(
    settings: Settings, services: tuple[str, ...], name: str | None, address: str | None
) -> wire.Assignment:
    networks = _own_addresses()
    host, port = parse_address(address) if address else (None, None)
    hosts = [host] if host else [it for it in networks if not it.startswith("127.")]
    if not hosts:
        raise Failure("This machine is on no network. Connect it, or give its --address.")
    interface = host if host and host in networks else EVERY_INTERFACE
    taken = {machine.port for machine in read_pairing(settings.paths).admitted}
    ports = [it for it in ([port] if port else PORTS) if it not in taken]
    our_key, one_time_key = new_secret_key(), new_secret_key()
    with _listen_on_free_port(interface, ports, our_key, public_key(one_time_key)) as (
        listener,
        port,
    ):
        print("On the other machine, run:")
        for host in hosts:
            label = f"  # if it is on the network of {networks[host]}\n" if len(hosts) > 1 else ""
            invitation = Invitation(host, port, public_key(our_key), one_time_key)
            print(f"\n{label}  {command()} join {invitation}")
        print(f"\nIt works once, for {VALID_S // 60} minutes. Waiting…", flush=True)
        endpoint = {"interface": interface, "port": port, "our_secret_key": our_key}
        return await receive(listener, partial(_admit, settings, services, name, endpoint))


def _own_addresses() -> dict[str, str]:
    """Map each IPv4 address of this machine to the name of its network interface."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return {
        address.address: interface
        for interface, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if address.family == socket.AF_INET and interface in up
    }


@contextmanager
def _listen_on_free_port(
    interface: str, ports: Sequence[int], secret_key: str, allowed: str
) -> Iterator[tuple[zmq.asyncio.Socket, int]]:
    with ExitStack() as stack:
        reason = "another paired machine has it"
        for port in ports:
            try:
                listener = stack.enter_context(listening(interface, port, secret_key, [allowed]))
            except zmq.ZMQError as error:
                reason = str(error)
            else:
                yield listener, port
                return
    raise Failure(f"The port cannot be opened: {reason}. Choose another with --address HOST:PORT.")


def _admit(
    settings: Settings,
    services: tuple[str, ...],
    name: str | None,
    endpoint: dict[str, object],
    request: wire.JoinRequest,
) -> wire.Assignment:
    pairing = read_pairing(settings.paths)
    # Validate again, because another `pair` command may have finished in the meantime.
    services_to_move(services, settings, pairing)
    stem = as_name(name or request.host_name)
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    name = next(it for it in names if it not in {machine.name for machine in pairing.admitted})
    machine = Admitted.model_validate(
        endpoint | {"name": name, "services": services, "their_public_key": request.public_key}
    )
    write_pairing(settings.paths, Pairing(admitted=(*pairing.admitted, machine)))
    return wire.Assignment.of(name, services, settings)


def join(settings: Settings, line: str | None) -> None:
    if read_pairing(settings.paths).runs_here(LINK):
        raise Failure("This machine is paired already. See `deskmate machines`, or `unpair` first.")
    with sole_instance(settings):
        invitation = Invitation.parse(line or _ask_for_invitation())
        joined = run(accept(invitation, socket.gethostname()))
        write_pairing(settings.paths, Pairing(joined=joined))
    print_advice("Paired. From now on, `deskmate` alone does the rest.")
    # Replace this process, so that the used invitation no longer shows in the process list.
    os.execv(sys.executable, [sys.executable, "-P", sys.argv[0], "up"])


def _ask_for_invitation() -> str:
    if not os.isatty(0):
        return sys.stdin.readline(_MAX_INVITATION_CHARACTERS) if sys.stdin else ""
    try:
        return getpass.getpass(f"{advice(_PASTE_PROMPT)} ")
    except EOFError:
        return ""


async def machines(paths: Paths) -> None:
    pairing = read_pairing(paths)
    if it := pairing.joined:
        work = f"As {it.name}, this machine runs {', '.join(it.services)} for {it.host}:{it.port}"
        print(one_line(f"{work}. Its key is {public_key(it.our_secret_key)}"))
        return
    if not pairing.admitted:
        print_advice(
            "No machine is paired. To give one some services, run `deskmate pair asr tts`."
        )
        return
    connected: set[str] = set()
    with suppress(NotRunning):
        connected = {
            machine.name for machine in (await survey(paths)).machines if machine.connected
        }
    for machine in pairing.admitted:
        state = "connected" if machine.name in connected else "not connected"
        print(
            f"{machine.name:<16} {state:<14} port {machine.port}  key {machine.their_public_key}  "
            f"{one_line(', '.join(machine.services))}"
        )


def unpair(paths: Paths, name: str | None) -> None:
    pairing = read_pairing(paths)
    if pairing.joined:
        _leave(paths)
        print_advice(
            "This machine is on its own again. If the main one still lists it, move its services "
            f"back with `deskmate unpair {pairing.joined.name}` there."
        )
        return
    if not pairing.admitted:
        raise Failure("No machine is paired.")
    chosen = [it for it in pairing.admitted if name is None or it.name == name.strip().lower()]
    if len(chosen) != 1:
        raise Failure(f"Name one of: {', '.join(machine.name for machine in pairing.admitted)}.")
    (machine,) = chosen
    write_pairing(paths, Pairing(admitted=tuple(it for it in pairing.admitted if it != machine)))
    run(_apply_pairing(paths, returning=machine.services))
    print(f"The key of {machine.name} is revoked. Back here: {', '.join(machine.services)}.")


def _leave(paths: Paths) -> None:
    with suppress(NotRunning):
        Supervisor(paths).shut_down()
    paths.pairing_file.unlink()
    uplink_file(paths).unlink(missing_ok=True)


async def _apply_pairing(
    paths: Paths, leaving: tuple[str, ...] = (), returning: tuple[str, ...] = ()
) -> bool:
    """Apply the pairing file to the running instance. Return False if none is running."""
    supervisor = Supervisor(paths)
    if not supervisor.answers():
        return False
    is_paired = bool(read_pairing(paths).admitted)
    change = (
        SettingsChanged(restarting=(LINK,), stopping=leaving, edited=False)
        if is_paired
        else SettingsChanged(stopping=(LINK,), edited=False)
    )
    with connect(paths, "pair") as bus:
        with suppress(TimeoutError):  # a broker that is down must not delay a revocation
            await asyncio.wait_for(bus.join(), ANSWER_TIMEOUT_S)
        bus.publish(change)
        supervisor.restart(LINK)  # this closes a revoked machine's port and connection
        if not is_paired:
            bus.publish(MachinesChanged(machines=()))
        for service in (*leaving, *returning):
            supervisor.restart(service)
    return True
