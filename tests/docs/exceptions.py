"""The blocks that cannot run here: by page, a piece of the block's text and the reason."""

INSTALLS = "It installs packages"
SERVES = "It starts or stops a server or a worker of its own"
ENDLESS = "It follows events for ever"
NODE = "It needs packages from npm"
MAKE = "It runs the project's own targets"

NOT_RUN = {
    "README": {"make run": MAKE},
    "architecture": {"─►": "A diagram"},
    "backups": {
        "pg_restore": "It needs Postgres's client programs and a second database",
        "taskflow restore": "It needs a stopped home with an embedded database",
    },
    "cli": {
        "start --detach": SERVES,
        "taskflow login": "It needs a remote host, and a person to type a password",
        "completion fish": "It belongs in the start-up files of two different shells",
    },
    "clients": {"npm install": INSTALLS, "createClient": NODE, "npx tsx": NODE},
    "events": {"client.events(": ENDLESS, "curl -N": ENDLESS, "socket.on": NODE},
    "grpc": {"pip install": INSTALLS, "grpcurl": "It needs grpcurl"},
    "http": {"taskflow worker": SERVES},
    "monitoring": {"sum by": "It needs a Prometheus server", "pip install": INSTALLS},
    "production": {
        "docker compose": "It needs Docker",
        "services:": "It needs Docker",
        "pip install": INSTALLS,
        "proxy_pass": "It needs nginx and a certificate",
    },
}

# Their blocks are the commands behind their figures, which take minutes.
MEASUREMENTS = {"guarantees", "performance"}


def is_excepted(page, block):
    if page in MEASUREMENTS:
        return block.language == "sh"
    return any(piece in block.text for piece in NOT_RUN.get(page, ()))
