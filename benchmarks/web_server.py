"""nginx on loopback, in the place of a bucket. The tests of buckets use it too."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PORT, TLS_PORT = 8090, 8443
# The first folder of a URL, which is an S3 client's bucket, says how the files under it are served.
_CONFIGURATION = """
load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
daemon off; master_process off; user root; pid nginx.pid; error_log error.log;
events {{ worker_connections 1000; }}
http {{
  access_log access.log; sendfile on;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  split_clients $request_id $fault {{ 2.5% busy; 2.5% dropped; * ""; }}
  server {{
    listen 127.0.0.1:{port}; listen 127.0.0.1:{tls_port} ssl;
    ssl_certificate certificate.pem; ssl_certificate_key key.pem;
    location /plain/ {{ alias {files}/; }}
    location /slow/ {{ echo_sleep 0.05; echo_exec @serve; }}
    location /flaky/ {{
      if ($fault = busy) {{ return 503; }}
      if ($fault = dropped) {{ return 444; }}
      alias {files}/;
    }}
    location @serve {{ rewrite ^/slow/(.*) /plain/$1 last; }}
  }}
}}
"""


def bring_up_loopback() -> None:
    """Servers and clients of buckets run only where they can reach nothing else."""
    if Path("/proc/net/route").read_text().count("\n") > 1:
        raise SystemExit("run this in a network namespace of its own: unshare --map-root-user --net ...")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


def wait_for_port(port: int, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.05)
    raise RuntimeError(f"{server.args!r} did not start")


@contextmanager
def nginx(files: Path, scratch: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Serves `files`. Its access.log and certificate.pem are in `scratch`."""
    openssl = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem "
        "-subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    )
    subprocess.run(openssl.split(), cwd=scratch, check=True, capture_output=True)
    (scratch / "nginx.conf").write_text(_CONFIGURATION.format(files=files, port=PORT, tls_port=TLS_PORT))
    with subprocess.Popen(["/usr/sbin/nginx", "-p", scratch, "-c", "nginx.conf", "-e", "error.log"]) as server:
        try:
            wait_for_port(PORT, server)
            yield server
        finally:
            server.kill()
