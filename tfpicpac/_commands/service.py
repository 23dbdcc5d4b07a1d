"""`tfpicpac service`: the servers of TensorFlow's tf.data service, in a process that has our ops."""

import socket

from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.command_line import ended_by_signals
from tfpicpac._commands.declaring import argument, command, flag
from tfpicpac._remote import downloader


@command(
    "service",
    "worker --dispatcher 10.0.0.1:5050 --listen-on-all-interfaces",
    argument("role", choices=("dispatcher", "worker")),
    argument("--port", "N", "default: any free one", type=int, default=0),
    argument("--dispatcher", "HOST:PORT", "for a worker: where the dispatcher is"),
    argument("--address", "HOST:PORT", "for a worker: where clients reach it (default: localhost)"),
    argument("--work-dir", "FOLDER", "for the dispatcher: keeps its state there, to survive a restart"),
    flag("--listen-on-all-interfaces", "accept that anyone who can reach the port can run code here"),
)
@ended_by_signals()
def service(
    role: str,
    port: int,
    dispatcher: str | None,
    address: str | None,
    work_dir: str | None,
    listen_on_all_interfaces: bool,
) -> None:
    """Run a tf.data service dispatcher or worker. It listens on every interface, without authentication."""
    port = check.integer("--port", port, 0, 65535)
    if (role == "worker") != bool(dispatcher):
        raise ValueError("a worker, and only a worker, needs --dispatcher HOST:PORT")
    if (address and role != "worker") or (work_dir and role != "dispatcher"):
        raise ValueError("--address is for a worker, and --work-dir for the dispatcher")
    if not listen_on_all_interfaces and [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise ValueError(
            "TensorFlow's servers listen on every interface, and run the code of anyone who can reach them; "
            "on a network that you trust, pass --listen-on-all-interfaces"
        )

    import tensorflow as tf

    service = tf.data.experimental.service
    custom_ops.library()
    downloader.start()  # for datasets in buckets
    try:
        if dispatcher:
            config = service.WorkerConfig(dispatcher.removeprefix("grpc://"), worker_address=address, port=port)
            server = service.WorkerServer(config)
        else:
            config = service.DispatcherConfig(port=port, work_dir=work_dir, fault_tolerant_mode=bool(work_dir))
            server = service.DispatchServer(config)
    except (tf.errors.OpError, RuntimeError) as error:
        raise OSError(f"the {role} could not start on port {port}; is that port taken? {error}") from None
    place = f"serves {dispatcher}" if dispatcher else f"is at {server.target}"
    print(f"The {role} {place}. It listens on every interface, without authentication.", flush=True)
    server.join()  # until a signal ends the process
