"""A shop's API. Prints its port, and serves until its standard input closes."""

import os
import socket
import sys
import threading
from typing import Annotated, Any, Literal

import uvicorn
import yaml
from fastapi import (
    Cookie,
    Depends,
    FastAPI,
    Form,
    Header,
    HTTPException,
    Query,
    Response,
    UploadFile,
)
from fastapi.security import APIKeyQuery, HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field

app = FastAPI(generate_unique_id_function=lambda route: route.name)


class Category(BaseModel):
    name: str
    children: list["Category"] = []


class Book(BaseModel):
    kind: Literal["book"]
    pages: int


class Record(BaseModel):
    kind: Literal["record"]
    minutes: float


class Item(BaseModel):
    name: str
    price: float = Field(gt=0)
    note: str | None = "none yet"
    category: Category | None = None
    details: Annotated[Book | Record, Field(discriminator="kind")]


class Move(BaseModel):
    item_id: int


items: dict[int, Item] = {}


@app.post("/items", status_code=201)
def create_item(item: Item) -> dict[str, int]:
    items[len(items) + 1] = item
    return {"id": len(items)}


@app.get("/items/{item_id}")
def get_item(item_id: int) -> Item:
    """Look up an item."""
    if item_id not in items:
        raise HTTPException(404, "no such item")
    return items[item_id]


@app.put("/items/{item_id}/place")
def move_item(item_id: int, move: Move) -> list[int]:
    return [item_id, move.item_id]


@app.delete("/items/{item_id}", status_code=204)
def delete_item(item_id: int) -> None:
    del items[item_id]


@app.get("/shelves/{shelf}/")
def search(
    shelf: str,
    tags: Annotated[list[str] | None, Query(alias="tags[]")] = None,
    in_stock: bool = False,
    limit: Annotated[int, Query(le=50)] = 10,
    x_trace: Annotated[str | None, Header()] = None,
    theme: Annotated[str | None, Cookie()] = None,
) -> list[Any]:
    return [shelf, tags, in_stock, limit, x_trace, theme]


@app.post("/subscriptions")
def subscribe(email: Annotated[str, Form()], topics: Annotated[list[str], Form()]) -> list[Any]:
    return [email, topics]


@app.post("/uploads")
def upload(
    title: Annotated[str, Form()],
    pages: list[UploadFile],
    cover: UploadFile | None = None,
) -> list[Any]:
    files = [*pages, *([cover] if cover else [])]
    return [title, *([file.filename, file.file.read().hex()] for file in files)]


@app.get("/logo", response_class=Response)
def logo() -> Response:
    return Response(b"\x89PNG\r\n\x1a\n\0", media_type="image/png")


@app.get("/account")
def account(
    bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())],
    key: Annotated[str, Depends(APIKeyQuery(name="key"))],
) -> bool:
    return (bearer.credentials, key) == ("the-token", "the key+")


@app.get("/openapi.yaml", include_in_schema=False)
def as_yaml() -> Response:
    return Response(yaml.safe_dump(app.openapi(), sort_keys=False), media_type="application/yaml")


def exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=exit_with_parent, daemon=True).start()
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
