"""As much of the Hugging Face Hub as its clients need to publish and load one dataset."""

import base64
import hashlib
import json
import time

import yaml
from loopback import TOKEN, Loopback
from xet_format import files_of_shard

REPO = r"([^/]+/[^/]+)"
XET_TOKEN = "signed-secret-for-xet"


class Hub(Loopback):
    routes = (
        ("GET", "/api/whoami-v2", "whoami"),
        ("POST", "/api/repos/create", "create"),
        ("POST", "/api/validate-yaml", "validate"),
        ("PUT", f"/api/datasets/{REPO}/settings", "settings"),
        ("POST", f"/api/datasets/{REPO}/preupload/main", "preupload"),
        ("POST", rf"/datasets/{REPO}\.git/info/lfs/objects/batch", "batch"),
        ("PUT", "/blobs/(.+)", "put"),
        ("GET", f"/api/datasets/{REPO}/xet-write-token/[^/]+", "xet_token"),
        ("POST", "/cas/(?:v1/)?xorbs?/default/(.+)", "xorb"),
        ("POST", "/cas/(?:v1/)?shards?(?:/.+)?", "xet_shard"),
        ("POST", f"/api/datasets/{REPO}/commit/main", "commit"),
        ("GET", f"/api/datasets/{REPO}(?:/revision/[^/]+)?", "info"),
        ("GET", f"/api/datasets/{REPO}/tree/[^/]+/?(.*)", "tree"),
        ("GET HEAD", f"/datasets/{REPO}/resolve/[^/]+/(.+)", "resolve"),
    )

    def __init__(self):
        super().__init__()
        self.repo, self.private, self.files = None, None, {}
        self.commits, self.blobs, self.received = [], {}, []
        self.xorbs, self.cas_query = {}, ""
        self.account = {"name": "lab", "auth": {"accessToken": {"role": "write"}}}
        self.on_put = lambda: None

    @property
    def head(self):
        listing = repr(sorted((path, len(data)) for path, data in self.files.items()))
        return hashlib.sha1(f"{len(self.commits)}{listing}".encode()).hexdigest()

    def whoami(self, request):
        return (200, self.account) if TOKEN in request.headers["Authorization"] else (401, {})

    def create(self, request):
        asked = json.loads(request.body)
        assert asked["type"] == "dataset"
        self.repo = f"{asked['organization']}/{asked['name']}"
        self.private, self.files = _asks_for_private(asked), {".gitattributes": b"#"}
        return 200, {"url": f"{self.url}/datasets/{self.repo}"}

    def validate(self, request):
        header = yaml.safe_load(json.loads(request.body)["content"].split("---\n")[1])
        if header["license"] == "other" and not {"license_name", "license_link"} <= header.keys():
            return 400, {"errors": [{"message": '"license_name" is required'}]}
        return 200, {}

    def settings(self, request, repo):
        self.private = _asks_for_private(json.loads(request.body))
        return 200, {}

    def preupload(self, request, repo):
        def mode(path):
            return "lfs" if path.endswith((".parquet", ".jpg")) else "regular"

        paths = [file["path"] for file in json.loads(request.body)["files"]]
        files = [{"path": p, "uploadMode": mode(p), "shouldIgnore": False} for p in paths]
        return 200, {"files": files}

    def batch(self, request, repo):
        asked = json.loads(request.body)
        objects = asked["objects"]
        if "xet" in asked["transfers"]:  # Some versions of the client ask which to use.
            return 200, {"objects": objects, "transfer": "xet"}
        for wanted in objects:
            if wanted["oid"] not in self.blobs:
                href = f"{self.url}/blobs/{wanted['oid']}?signature=signed-secret"
                wanted["actions"] = {"upload": {"href": href}}
        return 200, {"objects": objects}

    def put(self, request, oid):
        assert hashlib.sha256(request.body).hexdigest() == oid
        self.blobs[oid] = request.body
        self.received.append(oid)
        self.on_put()
        return 200, {}

    def xet_token(self, request, repo):
        url, expiry = f"{self.url}/cas{self.cas_query}", int(time.time()) + 3600
        headers = {
            "X-Xet-Cas-Url": url,
            "X-Xet-Token-Expiration": expiry,
            "X-Xet-Access-Token": XET_TOKEN,
        }
        return 200, {"casUrl": url, "exp": expiry, "accessToken": XET_TOKEN}, headers

    def xorb(self, request, name):
        assert XET_TOKEN in request.headers["Authorization"]
        self.xorbs[name] = request.body
        return 200, {"was_inserted": True}

    def xet_shard(self, request):
        self.blobs |= files_of_shard(request.body, self.xorbs)
        return 200, {"result": 1}

    def commit(self, request, repo):
        header, *lines = map(json.loads, request.body.splitlines())
        if header["value"].get("parentCommit") != self.head:
            return 412, {"error": "A commit has happened since"}
        files = dict(self.files)
        for line in lines:
            value = line["value"]
            if line["key"] == "deletedFile":
                del files[value["path"]]
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.blobs[value["oid"]]
            else:
                files[value["path"]] = base64.b64decode(value["content"])
        self.files = files
        self.commits.append(files)
        url = f"{self.url}/datasets/{repo}/commit/{self.head}"
        return 200, {"commitUrl": url, "commitOid": self.head}

    def info(self, request, repo):
        if repo != self.repo:
            return 404, {}, {"X-Error-Code": "RepoNotFound"}
        return 200, {"id": repo, "sha": self.head, "private": self.private, "xetEnabled": True}

    def tree(self, request, repo, folder):
        prefix, entries = f"{folder}/" * bool(folder), {}
        for path, data in self.files.items():
            top, slash, _ = path.removeprefix(prefix).partition("/")
            if path.startswith(prefix) and slash:
                entries[top] = {"type": "directory", "path": prefix + top, "oid": "0" * 40}
            if path.startswith(prefix) and (not slash or "recursive=true" in request.path.lower()):
                entries[path] = {"type": "file", "path": path, "oid": "0" * 40, "size": len(data)}
        return (200, list(entries.values())) if entries else self._no_entry()

    def resolve(self, request, repo, path):
        if repo != self.repo or path not in self.files:
            return self._no_entry()
        data = self.files[path]
        headers = {"ETag": hashlib.sha256(data).hexdigest(), "X-Repo-Commit": self.head}
        if span := request.headers.get("Range"):
            first, last = span.removeprefix("bytes=").split("-")
            return 206, data[int(first) : int(last or len(data)) + 1], headers
        return 200, data, headers

    def _no_entry(self):
        return 404, {}, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": self.head}


def _asks_for_private(asked):
    """Older clients send `private`, and newer ones `visibility`."""
    return asked.get("private") is True or asked.get("visibility") == "private"
