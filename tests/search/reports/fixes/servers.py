"""nginx and Apache with an ordinary site's settings: security headers, a redirect, a front controller."""

import http.client
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

NGINX = """daemon off; master_process off; pid {home}/pid; events {{}}
http {{
  access_log off; {temporary}
  add_header Strict-Transport-Security "max-age=60" always;
  add_header X-Frame-Options DENY always;
  {link_line}
  server {{
    listen 127.0.0.1:{port};
    root {home}/www;
    include {home}/rules;
    rewrite ^/legacy$ /modern permanent;
    location / {{ try_files $uri /front.html; }}
  }}
  server {{ listen 127.0.0.1:{port}; server_name neighbour.test; return 200; }}
}}"""
APACHE = """ServerName localhost
Listen 127.0.0.1:{port}
PidFile {home}/pid
ErrorLog {home}/log
{modules}
Header always set Strict-Transport-Security "max-age=60"
<VirtualHost 127.0.0.1:{port}>
  DocumentRoot {home}/www
  Include {home}/rules
  Header always set X-Frame-Options DENY
  RewriteRule ^/legacy$ /modern [R=301,L]
  <Directory {home}/www>
    AllowOverride All
    Options FollowSymLinks
  </Directory>
</VirtualHost>
"""
HTACCESS = "RewriteEngine On\nRewriteCond %{REQUEST_FILENAME} !-f\nRewriteRule ^ /front.html [L]\n"
APACHE_MODULES = Path("/usr/lib/apache2/modules")


@contextmanager
def applied(server, rules, home, *, with_link_line=True):
    """Yields a function that asks the server, and gives its redirect, its canonical or another header."""
    program = shutil.which(server) or pytest.skip(f"there is no {server} on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    modules = ("mpm_event", "authz_core", "rewrite", "headers")
    advised = [line.strip("# ") for line in rules.splitlines() if line.startswith("#   add_header")]
    config = (NGINX if server == "nginx" else APACHE).format(
        home=home,
        port=port,
        link_line="".join(advised) * with_link_line,
        temporary=" ".join(f"{kind}_temp_path {home}/{kind};" for kind in kinds),
        modules="\n".join(f"LoadModule {name}_module {APACHE_MODULES}/mod_{name}.so" for name in modules),
    )
    (home / "www").mkdir()
    files = {"rules": rules, "server.conf": config, "www/front.html": "A page", "www/.htaccess": HTACCESS}
    for name, text in files.items():
        (home / name).write_text(text)
    flags = ["-e", "stderr", "-c"] if server == "nginx" else ["-X", "-f"]

    def ask(url, method="GET", header=None):
        _, _, host, path = url.split("/", 3)
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
        connection.request(method, f"/{path}", headers={"Host": host, "Connection": "close"})
        with connection.getresponse() as reply:
            assert method != "GET" or reply.status in (200, 301), reply.status
            values = reply.headers.get_all(header or "Location") or reply.headers.get_all(header or "Link")
            return values and ", ".join(values)

    with subprocess.Popen([program, *flags, home / "server.conf"], stderr=subprocess.PIPE) as process:
        try:
            for _ in range(1000):
                with socket.socket() as probe:
                    if process.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.02)
            assert process.poll() is None, process.stderr.read()
            yield ask
        finally:
            process.kill()
