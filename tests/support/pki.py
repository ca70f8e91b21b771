"""Certificates and stores, made anew for each run."""

from pathlib import Path

from . import host

PASSWORD = "st0re-s3cret"
NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")


class Pki:
    """NAME.crt and NAME.key for two authorities. The first has signed the rest, which also have NAME.pem and .p12."""

    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir()
        for name in ("authority", "stranger"):
            host.call("openssl", "req", "-x509", *NEW_KEY, "-subj", f"/CN={name}", "-days", 2,
                      "-keyout", root / f"{name}.key", "-out", root / f"{name}.crt")
        for name, days in (("broker", 2), ("expired", -1), ("client", 2)):
            self._issue(name, days)
        for path in root.iterdir():
            path.chmod(0o644)

    def __truediv__(self, name: str) -> Path:
        return self.root / name

    def _issue(self, name: str, days: int) -> None:
        key, request, certificate = (self / f"{name}.{kind}" for kind in ("key", "csr", "crt"))
        host.call("openssl", "req", *NEW_KEY, "-subj", f"/CN={name}", "-keyout", key, "-out", request,
                  "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost")
        host.call("openssl", "x509", "-req", "-in", request, "-CA", self / "authority.crt", "-CAkey",
                  self / "authority.key", "-days", days, "-copy_extensions", "copy", "-out", certificate)
        (self / f"{name}.pem").write_text(key.read_text() + certificate.read_text())
        host.call("openssl", "pkcs12", "-export", "-in", certificate, "-inkey", key, "-passout", f"pass:{PASSWORD}",
                  "-out", self / f"{name}.p12")
