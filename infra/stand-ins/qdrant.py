"""A stand-in for Qdrant's server, for tests: its makers' engine, with one shard, behind the routes the adapter uses.

Like a server in strict mode, it refuses a filter on a field that has no index. It reads and validates vectors as the
server's REST API does.
"""

import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import qdrant_edge as q

Json = dict[str, Any]
Update = q.UpdateOperation
COMPLETED = {"status": "completed"}
VERSION = {"title": "qdrant - vector search engine", "version": "1.18.3"}
MAX_REQUEST = 32 * 2**20
MAX_MULTIVECTOR = 2**20
COMPARATORS = {"max_sim": q.MultiVectorComparator.MaxSim}
MODES = {"upsert": q.UpdateMode.Upsert, "insert_only": q.UpdateMode.InsertOnly, "update_only": q.UpdateMode.UpdateOnly}


class Invalid(Exception):
    """A request that parses and fails validation."""


class Collection:
    def __init__(self, path: Path, config: Json) -> None:
        path.mkdir(parents=True)
        self.path = path
        self.indexes: Json = {}
        self.params: Json = {"replication_factor": 1, "write_consistency_factor": 1}
        dense = {name: dense_params(it) for name, it in config["vectors"].items()}
        sparse = {name: q.EdgeSparseVectorParams() for name in config.get("sparse_vectors", [])}
        self.shard = q.EdgeShard.create(str(path), q.EdgeConfig(dense, sparse, wal_enabled=False))

    def index(self, body: Json) -> Json:
        name, schema = body["field_name"], body["field_schema"]
        options = {"type": schema} if isinstance(schema, str) else dict(schema)
        params = getattr(q, f"{options.pop('type').title()}IndexParams")(**options)
        self.shard.update(Update.create_field_index(name, params))
        self.indexes[name] = schema
        return COMPLETED

    def filter(self, given: Json | None) -> q.Filter | None:
        if given is None:
            return None
        return q.Filter(**{clause: [self.condition(it) for it in given[clause]] for clause in given})

    def condition(self, given: Json) -> Any:
        match given:
            case {"has_vector": name}:
                return q.HasVectorCondition(name)
            case {"key": key} if key not in self.indexes:
                raise ValueError(f"Index required but not found for {key}")
            case {"key": key, "match": {"value": value}}:
                return q.FieldCondition(key, match=q.MatchValue(value))
            case {"key": key, "match": {"any": values}}:
                return q.FieldCondition(key, match=q.MatchAny(values))
            case {"key": key, "range": bounds}:
                return q.FieldCondition(key, range=q.RangeFloat(**bounds))
        return self.filter(given)

    def update(self, operation: Json) -> Json:
        [(kind, body)] = operation.items()
        where = self.filter(body.get("filter") or body.get("update_filter"))
        match kind:
            case "upsert":
                points = [q.Point(it["id"], vectors(it["vector"]), it["payload"]) for it in body["points"]]
                update = Update.upsert_points(points, where, MODES[body["update_mode"]])
            case "set_payload":
                update = Update.set_payload_by_filter(where, body["payload"])
            case "delete_vectors":
                update = Update.delete_vectors_by_filter(where, body["vector"])
            case "delete":
                update = Update.delete_points_by_filter(where)
        self.shard.update(update)
        return COMPLETED

    def query(self, given: Json) -> Json:
        request = q.QueryRequest(
            limit=given["limit"],
            query=scoring(given.get("query"), given.get("using")),
            filter=self.filter(given.get("filter")),
            params=q.SearchParams(**given.get("params", {})),
            with_payload=given["with_payload"],
        )
        points = self.shard.query(request)
        return {"points": [{"id": str(it.id), "score": it.score, "payload": it.payload} for it in points]}

    def answer(self, route: str, body: Json) -> Any:
        match route:
            case "GET ":
                return {"config": {"params": self.params}, "payload_schema": self.indexes}
            case "PATCH ":
                self.params |= body["params"]
                return True
            case "PUT index":
                return self.index(body)
            case "POST points/batch":
                return [self.update(operation) for operation in body["operations"]]
            case "POST points":
                records = self.shard.retrieve(body["ids"], body["with_payload"], False)
                return [{"id": str(it.id), "payload": it.payload} for it in records]
            case "POST points/query":
                return self.query(body)
            case "POST points/query/batch":
                return [self.query(search) for search in body["searches"]]
            case "POST points/count":
                return {"count": self.shard.count(q.CountRequest(body["exact"], self.filter(body["filter"])))}
        raise ValueError(f"the stand-in has no route {route}")


def dense_params(given: Json) -> q.EdgeVectorParams:
    multivector = q.MultiVectorConfig(COMPARATORS[given["multivector_config"]["comparator"]])
    return q.EdgeVectorParams(given["size"], getattr(q.Distance, given["distance"]), multivector_config=multivector)


def vector(given: Any) -> Any:
    """The server takes the first type that parses. Sparse comes before multivector, and may be [indices, values]."""
    match given:
        case {"indices": indices, "values": values}:
            return sparse(indices, values)
        case [indices, values] if all(isinstance(it, int) and 0 <= it < 2**32 for it in indices):
            return sparse(indices, values)
    if (size := sum(map(len, given))) >= MAX_MULTIVECTOR:
        raise Invalid(f"Total size of all vectors ({size}) must be less than {MAX_MULTIVECTOR}")
    return [[float(value) for value in row] for row in given]


def sparse(indices: list[int], values: list[float]) -> q.SparseVector:
    if len(set(indices)) < len(indices):
        raise Invalid("indices: must be unique")
    # The server sorts them too.
    pairs = sorted(zip(indices, values, strict=True))
    return q.SparseVector([index for index, _ in pairs], [value for _, value in pairs])


def vectors(named: Json) -> Json:
    return {name: vector(it) for name, it in named.items()}


def scoring(given: Any, using: str | None) -> Any:
    match given:
        case None:
            return None
        case {"order_by": key}:
            return q.OrderBy(key)
    return q.Query.Nearest(vector(given), using)


collections: dict[str, Collection] = {}
lock = threading.Lock()


def answer(method: str, path: str, body: Json) -> tuple[int, Json]:
    if path == "/":
        return 200, VERSION
    status, result = answer_collections(method, path.split("/")[2:], body)
    return status, {"result": result} if status == 200 else {"status": {"error": result}}


def answer_collections(method: str, path: list[str], body: Json) -> tuple[int, Any]:
    if not path:
        return 200, {"collections": [{"name": name} for name in collections]}
    name, route = path[0], f"{method} {'/'.join(path[1:])}"
    if route == "GET exists":
        return 200, {"exists": name in collections}
    if route == "PUT " and name in collections:
        return 409, f"Collection {name} already exists"
    if route == "PUT ":
        collections[name] = Collection(Path(sys.argv[2], name), body)
        return 200, True
    if name not in collections:
        return 404, f"Collection {name} doesn't exist"
    if route == "DELETE ":
        collections[name].shard.close()
        shutil.rmtree(collections.pop(name).path)
        return 200, True
    return 200, collections[name].answer(route, body)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self) -> None:
        given = self.rfile.read(int(self.headers.get("content-length", 0)))
        try:
            if len(given) > MAX_REQUEST:
                raise ValueError("JSON payload is larger than allowed")
            with lock:
                status, result = answer(self.command, urlparse(self.path).path, json.loads(given or "{}"))
        except Invalid as error:
            status, result = 422, {"status": {"error": f"Validation error in JSON body: {error}"}}
        except Exception as error:
            status, result = 400, {"status": {"error": repr(error)}}
        reply = json.dumps(result).encode()
        self.send_response_only(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = serve


ThreadingHTTPServer.request_queue_size = 128
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
